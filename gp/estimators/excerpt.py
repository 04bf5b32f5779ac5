"""The few training rows that a model keeps in memory, for its report to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import NoneType
from typing import Any

import numpy as np

from gp.engine.genome import Floats, Indices
from gp.estimators.frames import Table
from gp.formulas.dataset import Dataset

MAX_DOTS = 300
_MAX_OUTLIERS = 50


@dataclass(frozen=True)
class Excerpt:
    rows: Indices
    """Their positions among the rows that were fitted."""
    table: Table
    targets: Sequence[Floats]
    sigma: Sequence[Floats]
    """For each target, and 0 without error bars."""
    sigma_x: Floats | None
    """A row for each input."""
    target_name: str

    def __reduce__(self) -> tuple[Any, ...]:
        """It is pickled as `None`: a pickle is passed on as a saved model is, with no row of X."""
        return NoneType, ()


def drawn_rows(count: int) -> Indices:
    if count <= MAX_DOTS:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, MAX_DOTS, replace=False)


def excerpt_of(table: Table, y: Any, data: Sequence[Dataset], outliers: Sequence[int]) -> Excerpt:
    rows = np.union1d(drawn_rows(len(table)), np.array(outliers[:_MAX_OUTLIERS], np.int64))
    targets, parts = [each.target[rows] for each in data], data[0].sigma_parts
    sigma = [np.zeros(len(rows)) if each.sigma is None else each.sigma[rows] for each in data]
    sigma_x = None if parts is None else parts[:-1, rows]
    return Excerpt(rows, table.take(rows, axis=0), targets, sigma, sigma_x, name_of_target(y))


def name_of_target(y: Any) -> str:
    return name if isinstance(name := getattr(y, "name", None), str) and name else "y"
