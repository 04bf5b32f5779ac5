"""A classifier's probabilities along each input, with the others at typical values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gp.engine.genome import Floats, Indices
from gp.estimators.frames import Table
from gp.estimators.inputs import Column
from gp.estimators.outcome import Outcome
from gp.formulas import classification
from gp.formulas.sensitivity import values_of
from gp.reports.runs.slices import MAX_INPUTS, Cells, Sweeper, spaced

_MAX_CLASSES = 6  # as many as there are colours
_MAX_BINS = 12
_ROWS_IN_A_BIN = 12  # with fewer, a share is mostly noise
_POINTS = 121  # of a curve


class Sweep(NamedTuple):
    """Along one input. `fitted` and `observed` have a column for each class that is drawn."""

    column: Column
    is_log: bool
    x: Floats
    fitted: Floats
    bins: Floats
    """The median input of each bin of rows."""
    observed: Floats
    """The share of its rows that are of the class, moved as holding the others moves the fit."""


class Probabilities(NamedTuple):
    classes: Sequence[str]
    """Of two, the one whose log-odds the formula is. Of many, the commonest."""
    inputs: Sequence[Sweep]
    typical: Sequence[tuple[Column, Any]]
    """The value at which each input is held on the others' charts."""
    used: int
    """How many columns the formulas use."""
    rows: int


class ClassSweeper(Sweeper):
    """`actual` has each row's position among the classes, or one past them for another label."""

    def __init__(self, outcome: Outcome, tables: Sequence[Table], actual: Indices) -> None:
        super().__init__(outcome.inputs, outcome.programs, tables, {})
        self._outcome, self._count = outcome, len(actual)
        is_of_class = actual[:, None] == np.arange(len(outcome.classes))
        commonest = np.argsort(-is_of_class.sum(axis=0), kind="stable")[:_MAX_CLASSES]
        self._classes = [1] if len(outcome.classes) == 2 else sorted(commonest.tolist())
        self._residuals = is_of_class[:, self._classes] - self._fitted(self._cells, self._count)

    def probabilities(self) -> Probabilities:
        """Of too many inputs, those that move them most."""
        sweeps = list(map(self._sweep, self._used))
        effects = [np.ptp(each.fitted, axis=0).max() for each in sweeps]
        shown = [sweeps[index] for index in sorted(np.argsort(effects)[-MAX_INPUTS:])]
        held = self._used if self._used[1:] else []
        typical = [(self._inputs.columns[index], self._typical[index]) for index in held]
        names = list(map(str, self._outcome.classes[self._classes].tolist()))
        return Probabilities(names, shown, typical, len(self._used), self._count)

    def _sweep(self, index: int) -> Sweep:
        column, cells, is_log = self._inputs.columns[index], self._cells[index], self._is_log(index)
        x = np.unique(cells) if column.labels else spaced(cells.astype(float), _POINTS, is_log)
        fitted = self._fitted(self._typical | {index: x}, len(x))
        adjusted = self._fitted(self._typical | {index: cells}, self._count) + self._residuals
        bins = _bins(cells, bool(column.labels))
        medians = np.array([np.median(cells[rows].astype(float)) for rows in bins])
        observed = np.array([adjusted[rows].mean(axis=0) for rows in bins])
        return Sweep(column, is_log, x.astype(float), fitted, medians, observed)

    def _fitted(self, cells: Cells, count: int) -> Floats:
        columns, _ = self._columns(cells, count)
        log_odds = np.array([values_of(each, columns) for each in self._outcome.programs])
        scores = classification.class_scores(log_odds, self._outcome.base_rates)
        return classification.probabilities(scores)[:, self._classes]


def _bins(cells: Any, are_labels: bool) -> list[Any]:
    """Masks of about equally many rows, or one for each of few values. Equal values share one."""
    values, codes = np.unique(cells, return_inverse=True)
    if not are_labels and len(values) > _MAX_BINS:
        count = int(np.clip(len(cells) // _ROWS_IN_A_BIN, 2, _MAX_BINS))
        codes = np.searchsorted(np.sort(cells), cells) * count // len(cells)
    return [codes == code for code in np.unique(codes)]
