"""The nats that it takes to write a system down."""

import math
from collections.abc import Sequence

import numpy as np

from gp.dynamics import tuning
from gp.dynamics.shooting import Path
from gp.dynamics.system import System
from gp.dynamics.terms import terms_of
from gp.dynamics.trajectories import Trajectories
from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import is_number
from gp.formulas.selection.description_length import criterion_for, description_lengths


class Prices:
    """A term costs what a formula does. A monomial costs less, as rates are so often their sums."""

    def __init__(self, spaces: Sequence[Formulas], data: Trajectories) -> None:
        self._spaces, self._data, self._known = spaces, data, dict[tuple[int, bytes], float]()
        times = np.arange(len(data), dtype=float)
        table = Dataset(times[None], times, np.ones(len(times)))  # only its length counts
        self._criteria = [
            criterion_for(table, each)._replace(hidden_price=tuning.HIDDEN_PRICE) for each in spaces
        ]

    def of_system(self, system: System, path: Path) -> float:
        data, count = self._data, len(system.values)
        nats = sum(
            self.of_term(index, term)
            for index, row in enumerate(system.rows)
            for term in terms_of(row, self._spaces[index])
        )
        freedom = data.count - count - len(system.rows) * len(data.parts)
        # As in the corrected AIC, but one value to spare can bear out an exact fit.
        nats += count * (count + 1) / max(freedom - 1, 0.5 if freedom > 0 else 0.1)
        luck = tuning.FEW_TIMES / max(len(data), tuning.FEWEST_TIMES)
        return nats * (close_fit_factor(path, len(data)) + luck)

    def of_term(self, index: int, term: Genes) -> float:
        """With its coefficient, in the equation with this index."""
        if len(term) == 1 and term["op"][0] == self._spaces[index].ops.fixed:
            return 0.0
        if (key := (index, term["op"].tobytes())) not in self._known:
            space, criterion = self._spaces[index], self._criteria[index]
            if (degree := _degree(term, space)) < len(tuning.DEGREE_NATS):
                choices = math.comb(int(space.ops.constant + degree) - 1, int(degree))
                nats = (
                    math.log(choices * math.sqrt(len(self._data))) + tuning.DEGREE_NATS[int(degree)]
                )
            else:
                job = space.padded([term]), np.array([criterion.baseline]), space.ops, criterion
                functions = np.isin(term["op"], space.nonlinear) & (term["op"] != space.ops.square)
                nats = description_lengths(*job)[0] + tuning.CURVE_NATS
                nats += tuning.FUNCTION_NATS * max(functions.sum() - 1, 0)
            self._known[key] = nats + tuning.TERM_NATS
        return self._known[key]


def closeness(path: Path) -> float:
    """From 0 for a fit to measurements, to 1 for one whose residuals are very small.

    Those are mostly the smooth error of whatever solver made the data, which some further term
    always fits a little.
    """
    logs = np.log([tuning.VERY_CLOSE_FIT, tuning.CLOSE_FIT])
    return float(np.interp(np.log(path.noise_levels + 1e-300), logs, [1, 0]).mean())


def close_fit_factor(path: Path, times: int) -> float:
    """By how much the likelihood then overstates the evidence."""
    return 1 + closeness(path) * min(times, tuning.SAMPLED_TIMES) / tuning.TIMES_PER_PRICE


def _degree(term: Genes, space: Formulas) -> float:
    """Infinite unless it is a monomial."""
    ops, stack = space.ops, list[float]()
    for op in term["op"][::-1].tolist():
        if op < ops.constant or is_number(op, ops):
            stack.append(float(op < ops.constant))
        elif op == ops.mul:
            stack.append(stack.pop() + stack.pop())
        elif op in (ops.square, ops.cube):
            stack.append(stack.pop() * (2 if op == ops.square else 3))
        else:
            return math.inf
    return stack[0]
