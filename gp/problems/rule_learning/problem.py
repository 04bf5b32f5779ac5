"""The rule-learning problem, with the discretisation of its columns, and the MONK-1 data."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gp.chromosomes import Rules, RuleSet
from gp.chromosomes.rules.attributes import NUMBER, Interval, default_names, is_missing
from gp.engine import Problem, checks
from gp.engine.genome import Indices
from gp.engine.utils.frames import frame_columns
from gp.problems.domains import BoundView
from gp.problems.rule_learning.fitness import SquaredAccuracy, prune_rules

_MAX_DISCRETE_NUMBERS = 10
_INTERVALS = 6
_MAX_VALUES = 100


def learn_rules(
    X: ArrayLike,
    y: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    max_rules: int = 12,
    parsimony: float = 0.5,
    adaptive: bool = False,
    local_search: bool = True,
) -> Problem:
    """Rules that give each row of `X` its class in `y`. Print `result.best` to read them.

    The fitness is the square of the accuracy, after a penalty for each rule and condition.
    Rows that no rule matches get the most common class.

    Args:
        X: A table or a data frame. A column of more than 10 different numbers is cut into 6
            intervals, and a missing or masked cell is a value of its own.
        y: Each row's class.
        names: The columns' names; by default a data frame's own, or x0, x1, ...
        max_rules: The most rules in a set.
        parsimony: What each rule and each condition costs, in rows.
        adaptive: As in `Rules`.
        local_search: Whether each new set goes through `prune_rules`.
    """
    columns = frame_columns(X)
    if columns:
        table = np.column_stack([np.fromiter(each.to_list(), object) for each in columns.values()])
    else:
        table = _cells(X)
    labels = _cells(y)
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"X must be a table with rows and columns, not of shape {table.shape}")
    if labels.shape != (len(table),) or any(map(is_missing, labels)):
        raise ValueError(f"y must have one class for each of the {len(table)} rows, none missing")
    if names is None:
        names = list(columns) if columns else default_names(table.shape[1])
    names = [str(name) for name in names]
    if len(names) != table.shape[1] or len(set(names)) != len(names):
        raise ValueError(f"names must be {table.shape[1]} different ones, not {names}")
    values, codes = zip(*map(_discretise, names, table.T.tolist()), strict=True)
    classes, outcomes = _categories("y", labels.tolist())
    genome = Rules(
        dict(zip(names, values, strict=True)),
        classes,
        otherwise=classes[Counter(outcomes.tolist()).most_common(1)[0][0]],
        max_rules=max_rules,
        adaptive=adaptive,
    )
    parsimony = checks.real_number("parsimony", parsimony, 0, len(table))
    fitness = SquaredAccuracy(genome, codes, outcomes, parsimony)
    return Problem(
        genome,
        fitness,
        "max",
        1,
        local_search=prune_rules(fitness) if local_search else None,
        name=f"Rules for {len(table)} rows",
        view=BoundView(rules_view, genome, fitness.domain),
    )


def rules_view(rules: RuleSet) -> dict[str, Any]:
    """Kind "rules": `rules` is a list of {"if": [condition, ...], "then": class}, of which the
    first that matches decides, and `otherwise` is the class if none does. All are text.
    """
    return {
        "kind": "rules",
        "rules": [{"if": rule.tests(), "then": str(rule.outcome)} for rule in rules.rules],
        "otherwise": str(rules.genome.otherwise),
    }


def monk1() -> tuple[list[tuple[str, ...]], list[bool], list[str]]:
    """Rows, classes and names of all 432 robots of Thrun's first MONK problem.

    The class is true if head and body have one shape, or the jacket is red.
    """
    shapes = ["round", "square", "octagon"]
    attributes = {
        "head": shapes,
        "body": shapes,
        "smile": ["yes", "no"],
        "holding": ["sword", "balloon", "flag"],
        "jacket": ["red", "yellow", "green", "blue"],
        "tie": ["yes", "no"],
    }
    rows = list(product(*attributes.values()))
    return rows, [row[0] == row[1] or row[4] == "red" for row in rows], list(attributes)


def _cells(values: ArrayLike) -> NDArray[np.object_]:
    """An array of objects, with `None` for each masked cell."""
    cells: Any = np.ma.asarray(values, object)
    return np.where(cells.mask, np.array(None), cells.data)


def _discretise(name: str, cells: list[Any]) -> tuple[list[Any], Indices]:
    """A column's categories or quantile intervals, and the index of each row's."""
    cells = [None if is_missing(cell) else cell for cell in cells]
    known = {cell for cell in cells if cell is not None}
    if len(known) <= _MAX_DISCRETE_NUMBERS or not all(isinstance(cell, NUMBER) for cell in known):
        return _categories(f"the column {name!r}", cells)
    numbers = np.array(cells, np.float64)
    if np.isinf(numbers).any():
        raise ValueError(f"the column {name!r} must hold finite numbers, not infinity")
    quantiles = np.arange(1, _INTERVALS) / _INTERVALS
    edges = np.unique(np.nanquantile(numbers, quantiles, method="lower"))
    values: list[Any] = [
        Interval(*ends) for ends in pairwise([-math.inf, *edges.tolist(), math.inf])
    ]
    codes = np.where(np.isnan(numbers), len(values), edges.searchsorted(numbers))
    return values + [None] * (None in cells), codes


def _categories(name: str, cells: list[Any]) -> tuple[list[Any], Indices]:
    values = sorted(
        set(cells), key=lambda cell: (0, cell) if isinstance(cell, Real) else (1, repr(cell))
    )
    if len(values) > _MAX_VALUES:
        raise ValueError(f"{name} must have at most {_MAX_VALUES} values, not {len(values)}")
    positions = {value: position for position, value in enumerate(values)}
    return values, np.array([positions[cell] for cell in cells])
