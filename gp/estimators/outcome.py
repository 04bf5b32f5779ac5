"""All that a fitted estimator knows. It holds no inputs of the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats
from gp.engine.utils.versions import installed_versions
from gp.estimators.inputs import Inputs
from gp.formulas.dataset import Dataset
from gp.formulas.result import Formula, SearchResult
from gp.trees.program import Program

_SAMPLE_ROWS = 1000


class FitSample(NamedTuple):
    """At most 1,000 training rows. For a classifier: positions in `classes_`, and log-odds."""

    actual: Floats
    predicted: Floats
    """A row for each row of `front_`."""


@dataclass(frozen=True, eq=False)
class Outcome:
    inputs: Inputs
    findings: tuple[SearchResult, ...]
    """One search's, or one for each of three or more classes."""
    selected: tuple[int, ...]
    """Which member of each front is in use."""
    seed: int
    sample: FitSample
    classes: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    base_rates: tuple[float, ...] = ()
    """The log-odds in the training rows of each search's class."""
    reduced_chi_squared: tuple[float, ...] = ()
    """Of each member of the front, if there were error bars."""
    features: tuple[Program, ...] = ()
    versions: Mapping[str, str] = field(default_factory=installed_versions)
    """Of the packages that made the fit."""
    outliers: tuple[int, ...] = ()
    """The positions in X of the rows that lie far off a formula which fits all the others."""

    @property
    def formulas(self) -> list[Formula]:
        return [each.front[row] for each, row in zip(self.findings, self.selected, strict=True)]

    @property
    def programs(self) -> list[Program]:
        return [formula.program for formula in self.formulas]

    @property
    def searched_classes(self) -> list[Any]:
        """The class whose log-odds each search is for; empty for a regression."""
        return self.classes.tolist()[-len(self.findings) :]

    @property
    def members(self) -> list[tuple[int, int]]:
        """For each row of `front_`, its search and its place on that search's front."""
        return [(i, row) for i, each in enumerate(self.findings) for row in range(len(each.front))]


def fit_sample(data: Dataset, findings: tuple[SearchResult, ...], seed: int) -> FitSample:
    if findings[0].dropped:
        data = data.without(np.array(findings[0].outliers, np.int64))
    rows = np.random.default_rng(seed).choice(
        len(data), min(len(data), _SAMPLE_ROWS), replace=False
    )
    sample = data[np.sort(rows)]
    programs = [formula.program for each in findings for formula in each.front]
    return FitSample(sample.target, np.stack([program(*sample.columns) for program in programs]))
