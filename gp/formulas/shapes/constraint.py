"""The estimators' `monotonic` and `output_range`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gp.engine import checks
from gp.engine.genome import Floats, Genes
from gp.formulas.constraints import Constraint
from gp.formulas.shapes.enclosure import functions_of
from gp.formulas.shapes.proof import VALUE, Claims, proved
from gp.trees.nodes import NODE

if TYPE_CHECKING:
    from gp.formulas.dataset import Dataset
    from gp.formulas.expression.genome import Formulas
    from gp.formulas.fitting.objective import Objective


@dataclass(frozen=True)
class Shape(Constraint):
    """Bars each formula that is not proved to have this shape all over the box."""

    directions: tuple[tuple[int, int], ...] = ()
    """Inputs, each with 1 if the formula may not fall as it grows, or -1 if it may not rise."""
    low: float = -math.inf
    high: float = math.inf
    box: tuple[tuple[float, float], ...] = ()
    """Each input's least and greatest value in all the rows, of which a search sees a sample."""

    def penalised(self, genes: Genes, losses: Floats, objective: "Objective") -> Floats:
        functions = objective.formulas.vocabulary.cached(functions_of)
        claims = [(VALUE, 1, self.low), (VALUE, -1, -self.high)]
        claims = [each for each in claims if each[2] > -math.inf]
        claims += [(index, sign, 0.0) for index, sign in self.directions]
        inputs, signs, least = np.array(claims, float).reshape(-1, 3).T.copy()
        box, fitted = np.array(self.box, float), losses < math.inf
        job = functions, Claims(inputs.astype(np.int64), signs, least), box, objective.probes.table
        return np.where(fitted & ~proved(genes, fitted, *job), math.inf, losses)

    def starts(self, formulas: "Formulas", data: "Dataset") -> Genes:
        """The ends of the range, as numbers that are not fitted. The mean may lie beyond them."""
        ends = [each for each in (self.low, self.high) if math.isfinite(each)]
        parts = [np.array([(formulas.ops.fixed, 1, each)], NODE) for each in ends]
        return formulas.structure.around(formulas.padded(parts * formulas.has_constants))


def shape_constraints(
    monotonic: Any, output_range: Any, names: Sequence[str], columns: Floats
) -> list[Shape]:
    """One, or none if the arguments ask for nothing. Each input has a name and a column."""
    shape = Shape(_directions(monotonic, list(names)), *_ends(output_range))
    if shape == Shape():
        return []
    return [replace(shape, box=tuple((float(each.min()), float(each.max())) for each in columns))]


def _directions(monotonic: Any, names: list[str]) -> tuple[tuple[int, int], ...]:
    if not isinstance(monotonic, Mapping | None):
        raise TypeError(f"monotonic must be a dict such as {{{names[0]!r}: 1}}, not {monotonic!r}")
    directions = []
    for name, direction in (monotonic or {}).items():
        if name not in names:
            hint = checks.suggestion(str(name), names)
            raise ValueError(f"monotonic names {name!r}, which is not an input. {hint}")
        if sign := checks.whole_number(f"monotonic[{name!r}]", direction, -1, 1):
            directions.append((names.index(name), sign))
    return tuple(sorted(directions))


def _ends(output_range: Any) -> tuple[float, float]:
    ends = (None, None) if output_range is None else output_range
    if not isinstance(ends, tuple | list | np.ndarray) or len(ends) != 2:
        raise TypeError(f"output_range must be a pair such as (0, None), not {output_range!r}")
    low, high = (
        default if end is None else checks.real_number("each end of output_range", end)
        for end, default in zip(ends, (-math.inf, math.inf), strict=True)
    )
    if not low < high:
        raise ValueError(f"output_range must go from low to high, not {output_range!r}")
    return low, high
