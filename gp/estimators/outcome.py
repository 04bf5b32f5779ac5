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
from gp.formulas.groups.uncertainty import columns_for
from gp.formulas.result import Formula, SearchResult, Verdict
from gp.formulas.sensitivity import values_of
from gp.trees.program import Program

_SAMPLE_ROWS = 1000


class FitSample(NamedTuple):
    """At most 1,000 training rows. For a classifier: positions in `classes_`, and log-odds."""

    actual: Floats
    """With a column for each target, if there are several."""
    predicted: Floats
    """A row for each row of `front_`."""


@dataclass(frozen=True, eq=False)
class Outcome:
    inputs: Inputs
    findings: tuple[SearchResult, ...]
    """One search's, or one for each of several targets or of three or more classes."""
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
    targets: tuple[str, ...] = ()
    """Their names, if there are several."""
    verdicts: tuple[Verdict, ...] = ()
    """On each member of a regressor's front."""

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
    def labels(self) -> list[Any]:
        """The class or the target that each search is for; empty for one target."""
        return list(self.targets) or self.searched_classes

    @property
    def members(self) -> list[tuple[int, int]]:
        """For each row of `front_`, its search and its place on that search's front."""
        return [(i, row) for i, each in enumerate(self.findings) for row in range(len(each.front))]

    @property
    def selected_rows(self) -> list[int]:
        """The row of `front_` of each formula in use."""
        return list(map(self.members.index, enumerate(self.selected)))

    @property
    def selected_chi_squared(self) -> list[float]:
        rows = self.selected_rows if self.reduced_chi_squared else []
        return [self.reduced_chi_squared[row] for row in rows]

    @property
    def selected_verdicts(self) -> list[Verdict]:
        return [self.verdicts[row] if self.verdicts else "unknown" for row in self.selected_rows]


def outcome_of(
    inputs: Inputs, data: Dataset, findings: tuple[SearchResult, ...], seed: int
) -> Outcome:
    """With several targets, the data's has a row for each."""
    dropped = [row for each in findings if each.dropped for row in each.outliers]
    rows = np.delete(np.arange(data.columns.shape[1]), dropped)
    if len(rows) > _SAMPLE_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _SAMPLE_ROWS, replace=False))
    sample = data if len(rows) == data.columns.shape[1] else data[rows]
    formulas = [formula for each in findings for formula in each.front]
    predicted = [
        values_of(each.program, columns_for(each.program, each.own_constants, sample))
        for each in formulas
    ]
    chosen = tuple(each.chosen for each in findings)
    if names := formulas[0].program.vocabulary.inputs[len(data.columns) :]:
        inputs = inputs.with_group_constants(names)
    return Outcome(
        inputs, findings, chosen, seed, FitSample(sample.target.T.copy(), np.stack(predicted))
    )
