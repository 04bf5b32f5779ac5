"""Evolving a signal: a program of time series whose values correlate with a target."""

from functools import partial
from typing import Any, Self

import numpy as np

from gp.engine.evaluation.domain import Domain
from gp.engine.genome import Floats, Genome
from gp.engine.problem import Problem
from gp.problems.domains import BoundView
from gp.trees import PrimitiveSet, Program, Trees
from gp.trees.arrays.functions import read_only
from gp.trees.arrays.inputs import aligned, in_order
from gp.trees.arrays.sharing import SharedCalls
from gp.trees.evaluation.fitness import ProgramFitness
from gp.trees.genome import MEMORY
from gp.trees.nodes import Nodes
from gp.trees.symbols import Kind
from primitives.compiler.jit import kernel, summing

_ROUNDING = 1e-12  # a relative spread below this is taken for a constant
_PLOTTED = 500


class InformationCoefficient(ProgramFitness):
    """The mean of each day's correlation across a panel, or the correlation along one series."""

    __name__ = "information_coefficient"
    genome: Trees

    def __init__(self, genome: Trees, X: Any, y: Any, memory: float) -> None:
        self.genome, vocabulary = genome, genome.vocabulary
        description = f"gp.Trees of the inputs {vocabulary.inputs}, with output=np.ndarray"
        self.domain = Domain(description, partial(_gives_arrays, vocabulary.inputs))
        values = in_order("X", X, vocabulary)
        self._shared = SharedCalls(genome, values, memory)
        named = zip(vocabulary.symbols, values, strict=False)
        arrays = {f"X[{s.label}]": value for s, value in named if s.gives is np.ndarray}
        shape = next(iter(aligned(arrays).values())).shape
        if np.shape(y) != shape:
            raise ValueError(f"y must have the inputs' shape, {shape}, not {np.shape(y)}")
        self._y = aligned(arrays | {"y": y})["y"].copy()
        self._targets = _standardised(self._y.reshape(shape[0] if self._is_panel else 1, -1))
        self._scored = int(np.isfinite(self._targets).any(axis=1).sum())
        if not self._scored:
            where = "among the series on some day" if self._is_panel else "from day to day"
            raise ValueError(f"y must have finite values that differ {where}")
        self.thread_safe = all(
            s.rolling or ((s.lifted or np.ndarray not in s.takes) and not s.scalar.obstacle)
            for s in vocabulary.symbols
            if s.kind is Kind.FUNCTION
        )

    @property
    def _is_panel(self) -> bool:
        return self._y.size > len(self._y)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.genome, self._shared.inputs, self._y, self._shared.memory)

    def _made_for(self, genome: Any) -> Self:
        return type(self)(genome, self._shared.inputs, self._y, self._shared.memory)

    def score_rows(self, rows: Nodes) -> Floats:
        self.genome.check_output(rows)
        signals = map(self._shared.result_of, rows)
        means = np.array([self._by_day(each).sum() for each in signals]) / self._scored
        return means.round(12)  # so that no rescaling or shift wins by its rounding errors

    def view(self, program: Program) -> dict[str, Any]:
        """Kind "plot": the running total of the daily correlations, or a series' scatter plot."""
        values = program(*self._shared.inputs)
        if self._is_panel:
            points = np.column_stack((range(len(self._y)), self._by_day(values).cumsum()))
            marks, labels = "lines", {"x_label": "day", "y_label": "cumulative correlation"}
        else:
            points = np.column_stack((values, self._y))
            marks, labels = "points", {"x_label": "signal", "y_label": "target"}
        shown = points[np.isfinite(points).all(axis=1)][:: -(-len(points) // _PLOTTED)]
        return {"kind": "plot", marks: {"the best signal": shown.tolist()}, **labels}

    def _by_day(self, values: Any) -> Floats:
        values = np.broadcast_to(values, self._y.shape)
        signals = np.ascontiguousarray(values, np.float64).reshape(self._targets.shape)
        return _correlations(read_only(signals), self._targets)


def _gives_arrays(inputs: list[str], genome: Genome) -> bool:
    if not isinstance(genome, Trees) or np.ndarray not in genome.pset.ins:
        return False
    return genome.vocabulary.inputs == inputs and genome.vocabulary.output is np.ndarray


def _standardised(rows: Floats) -> Floats:
    """Each row with a mean of 0 and a length of 1. It is NaN where missing, or if constant."""
    known = np.ma.masked_invalid(rows)
    shifted = known - known.min(axis=1, keepdims=True)
    centred = shifted - shifted.mean(axis=1, keepdims=True)
    return (centred / np.ma.sqrt((centred**2).sum(axis=1, keepdims=True))).filled(np.nan)


@summing
def _correlation(signal: Floats, target: Floats) -> float:
    """A missing signal counts as the others' mean, so that gaps cannot flatter a program."""
    count = total = squares = products = 0.0
    for at in range(len(signal)):
        value = signal[at]
        is_known = abs(value + target[at]) < np.inf
        count += np.float64(is_known)
        total += value if is_known else 0.0
    mean = total / count
    for at in range(len(signal)):
        deviation, product = signal[at] - mean, (signal[at] - mean) * target[at]
        is_known = abs(product) < np.inf
        squares += deviation * deviation if is_known else 0.0
        products += product if is_known else 0.0
    varies = count * (_ROUNDING * mean) ** 2 < squares < np.inf
    return products / np.sqrt(squares) if varies else 0.0


@kernel
def _correlations(signals: Floats, targets: Floats) -> Floats:
    found = np.empty(len(signals))
    for day in range(len(signals)):
        found[day] = _correlation(signals[day], targets[day])
    return found


def signal(
    pset: PrimitiveSet | Trees,
    X: Any,
    y: Any,
    *,
    target: float | None = None,
    max_size: int = 20,
    memory: float = MEMORY,
) -> Problem:
    """Find the program of time series that correlates best with `y`.

    For a panel, the fitness is the information coefficient: the mean over the days of Pearson's
    correlation across the series. For a single series, it is the correlation over the days.

    Args:
        pset: A primitive set of `np.ndarray`, or `gp.Trees` of one with their own limits.
        X: Each input's series or panel, with a row for each day: a dict, a data frame or a list.
        y: What each day's signal should predict, such as the next day's return. NaN is left out.
        target: A correlation to stop at.
        max_size: The most nodes, if `pset` is a set.
        memory: The megabytes in which the results of subtrees are kept for other programs.
    """
    genome = pset if isinstance(pset, Trees) else Trees(pset, max_size)
    if not _gives_arrays(genome.vocabulary.inputs, genome):
        raise TypeError(f"pset must have inputs and an output of type np.ndarray, not {pset!r}")
    fitness = InformationCoefficient(genome, X, y, memory)
    view = BoundView(fitness.view, genome, fitness.domain)
    return Problem(genome, fitness, "max", target, name="A signal in time series", view=view)
