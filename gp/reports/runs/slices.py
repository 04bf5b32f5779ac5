"""A regressor's formula along each input, with the others at typical values, and rows around it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats, Indices
from gp.estimators.frames import Table
from gp.estimators.inputs import Column, Inputs
from gp.formulas.prediction_intervals import interval
from gp.formulas.sensitivity import values_of
from gp.reports.runs.run import Fit
from gp.trees import Program

Cells = Mapping[int, NDArray[Any]]
"""By column: numbers, or the positions of labels."""

MAX_INPUTS = 12
_MAX_WITH_UNUSED = 8  # columns; in a wider table, most of the unused ones are of no interest
_MAX_CURVES = 12
_LEVEL = 0.95
_COARSE, _MEDIUM, _FINE = 41, 201, 601  # points of a curve
_FROM_ZERO = 10  # points on the linear part of a symlog axis
_VISIBLE = 0.002  # of a curve's height
_LOG_FROM_RATIO = 30


class Rows(NamedTuple):
    """The rows that are drawn."""

    actual: Floats
    sigma: Floats
    """0 where there is no error bar."""
    is_held_out: NDArray[np.bool_]
    outlier: NDArray[np.str_]
    """An outlier's label, and otherwise empty."""


class Curve(NamedTuple):
    label: str
    rows: NDArray[np.bool_]
    """Which of the rows belong to it."""
    x: Floats
    y: Floats
    bands: Sequence[tuple[Floats, Floats]]
    """The ends of the curve's confidence interval, and perhaps those of a new observation's."""


class Slice(NamedTuple):
    column: Column
    x: Floats
    sigma_x: Floats
    is_log: bool
    y: Floats
    """Each row's target, or with other inputs its partial residual."""
    on_curve: Floats
    curves: Sequence[Curve]
    """There is none if the formula does not use the column."""
    is_partial: bool


class Slices(NamedTuple):
    target: Column
    rows: Rows
    residuals: Floats
    inputs: Sequence[Slice]
    typical: Sequence[tuple[Column, Any]]
    """The value at which each input is held on the others' charts."""
    coloured: str
    """The column of labels that gives each curve, if there are several."""
    used: int
    """How many columns the formula uses."""
    front: Sequence[Curve] = ()
    """Each formula of the front, if they all use the same one column of numbers, or none."""


class Sweeper:
    """Makes formulas' inputs from the rows, which `tables` hold in turn, or from typical values."""

    def __init__(
        self,
        inputs: Inputs,
        programs: Sequence[Program],
        tables: Sequence[Table],
        group_constants: Mapping[str, Floats],
    ) -> None:
        self._inputs, self._group_constants = inputs, group_constants
        self._ops = sorted({op for program in programs for op in inputs.read_by(program)})
        self._used = sorted({inputs.sources[op][0] for op in self._ops})
        self._cells: dict[int, NDArray[Any]] = {}
        count = len(inputs.columns)
        for index in range(count) if count <= _MAX_WITH_UNUSED else self._used:
            with suppress(ValueError, TypeError):  # an unused column may hold anything
                self._cells[index] = np.concatenate([inputs.read(each, index) for each in tables])
        self._typical = {index: self._typical_value(index) for index in self._used}

    def _typical_value(self, index: int) -> Any:
        cells = self._cells[index]
        if self._inputs.columns[index].labels:
            return np.bincount(cells).argmax()
        return np.sort(cells)[len(cells) // 2]  # one that occurs, also where there are only two

    def _is_log(self, index: int) -> bool:
        column = self._inputs.columns[index]
        return not column.labels and not column.time and _is_log(self._cells[index].astype(float))

    def _columns(self, cells: Cells, count: int) -> tuple[list[Floats], Indices | None]:
        """The formula's inputs, and each row's group. One value stands for a whole column."""
        inputs, own, groups = self._inputs, self._group_constants, None
        columns = [np.zeros(count)] * len(inputs.names)
        for op in self._ops:
            source, label = inputs.sources[op]
            values = np.broadcast_to(cells[source], count)
            if source == inputs.groups:
                groups, values = values, own[inputs.names[op]][values]
            columns[op] = np.array(values if label is None else values == label, float)
        return columns, groups


class Slicer(Sweeper):
    """`sigma_x` has a row for each of the formula's inputs."""

    def __init__(
        self, inputs: Inputs, fit: Fit, tables: Sequence[Table], rows: Rows, sigma_x: Floats
    ) -> None:
        super().__init__(inputs, [fit.formula.program], tables, fit.formula.own_constants)
        self._fit, self._rows, self._sigma_x = fit, rows, sigma_x
        self._coloured = self._column_of_curves()
        self._residuals = fit.residuals(rows.actual, self._values(self._cells, len(rows.actual)))

    def slices(self, name: str, unit: str) -> Slices:
        """Of too many inputs, those that move the formula most."""
        columns = self._inputs.columns
        shown = [i for i, cells in self._cells.items() if i in self._used or len(set(cells)) > 1]
        if len(shown) > MAX_INPUTS:
            effects = [np.nan_to_num(np.ptp(self._on_curve(index))) for index in shown]
            shown = sorted(np.array(shown)[np.argsort(effects)[-MAX_INPUTS:]].tolist())
        inputs = list(map(self._slice, shown))
        held = {other for index in shown if index in self._used for other in self._held(index)}
        typical = [(columns[index], self._typical[index]) for index in sorted(held)]
        coloured = "" if self._coloured is None else columns[self._coloured].name
        target, used, front = Column(name, unit=unit), len(self._used), self._front(inputs)
        return Slices(target, self._rows, self._residuals, inputs, typical, coloured, used, front)

    def _front(self, inputs: Sequence[Slice]) -> list[Curve]:
        programs = [each.program for each in self._fit.search.front]
        read = {op for program in programs for op in self._inputs.read_by(program)}
        drawn = [each for each in inputs if each.curves and not each.column.labels]
        if len(read) != 1 or not drawn:
            return []
        [curve], is_log = drawn[0].curves, drawn[0].is_log
        x = np.union1d(curve.x, spaced(curve.x, _MEDIUM, is_log))
        columns, _ = self._columns({self._used[0]: x}, len(x))
        return [Curve("", curve.rows, x, values_of(each, columns), ()) for each in programs]

    def _column_of_curves(self) -> int | None:
        """The groups, or else the first column of labels, if they are few enough to tell apart."""
        columns = self._inputs.columns
        few = [
            index
            for index in sorted(self._used, key=lambda index: index != self._inputs.groups)
            if columns[index].labels and len(np.unique(self._cells[index])) <= _MAX_CURVES
        ]
        return few[0] if few and len(self._used) > 1 else None

    def _held(self, index: int) -> list[int]:
        return [other for other in self._used if other not in (index, self._coloured)]

    def _on_curve(self, index: int) -> Floats:
        typical = {other: self._typical[other] for other in self._held(index)}
        return self._values(self._cells | typical, len(self._residuals))

    def _slice(self, index: int) -> Slice:
        column, x = self._inputs.columns[index], self._cells[index].astype(float)
        is_log, sigma_x = self._is_log(index), np.zeros(len(x))
        if not column.labels:
            sigma_x = self._sigma_x[self._inputs.names.index(column.name)]
        if index not in self._used:
            return Slice(column, x, sigma_x, is_log, x * np.nan, x * np.nan, [], False)
        on_curve, y, is_partial = self._on_curve(index), self._rows.actual, bool(self._held(index))
        if is_partial:
            y = on_curve + self._residuals * (abs(on_curve) if self._fit.is_relative else 1)
        codes: list[Any] = [None]
        if self._coloured not in (None, index):
            codes = np.unique(self._cells[self._coloured]).tolist()
        curves = [self._curve(index, code, is_log) for code in codes]
        return Slice(column, x, sigma_x, is_log, y, on_curve, curves, is_partial)

    def _curve(self, index: int, code: int | None, is_log: bool) -> Curve:
        """For the rows whose label has this position, or for all."""
        cells, label, rows = dict(self._typical), "", np.ones(len(self._residuals), bool)
        if code is not None and self._coloured is not None:
            cells[self._coloured], rows = code, self._cells[self._coloured] == code
            label = self._inputs.columns[self._coloured].labels[code]
        x = np.unique(self._cells[index])
        if not self._inputs.columns[index].labels:
            x = self._grid(cells, index, x.astype(float), is_log)
        cells[index], formula = x, self._fit.formula
        kinds = [False]
        # Where the rows are as they were measured, and share one noise, its band applies too.
        if self._used == [index] and not self._fit.reduced_chi_squared:
            kinds.append(True)
        columns, groups = self._columns(cells, len(x))
        bands = [
            interval(formula, columns, groups, self._fit.search.loss, _LEVEL, is_new)
            for is_new in (kinds if formula.noise else ())
        ]
        return Curve(label, rows, x, values_of(formula.program, columns), bands)

    def _grid(self, cells: Cells, index: int, x: Floats, is_log: bool) -> Floats:
        """Evenly spaced points, and more where lines between those would miss the curve."""
        coarse, fine = spaced(x, _COARSE, is_log), np.union1d(spaced(x, _FINE, is_log), x)
        rough, exact = (self._values({**cells, index: at}, len(at)) for at in (coarse, fine))
        is_near = abs(exact - np.interp(fine, coarse, rough)) <= _VISIBLE * np.ptp(exact)
        return np.union1d(coarse, fine[~is_near])

    def _values(self, cells: Cells, count: int) -> Floats:
        return values_of(self._fit.formula.program, self._columns(cells, count)[0])


def spaced(x: Floats, count: int, is_log: bool) -> Floats:
    """From the least of `x` to the greatest, evenly on their axis."""
    if not is_log:
        return np.linspace(x.min(), x.max(), count)
    low = x[x > 0].min()
    return np.union1d(np.linspace(x.min(), low, _FROM_ZERO), np.geomspace(low, x.max(), count))


def _is_log(x: Floats) -> bool:
    """Whether a logarithmic axis would bring the median nearer to the middle, zeros aside."""
    if not 0 <= x.min() < x.max():
        return False
    low, median, high = np.quantile(x[x > 0], [0, 0.5, 1])
    if not _LOG_FROM_RATIO * low < high:
        return False
    linear, log = (median - low) / (high - low), np.log(median / low) / np.log(high / low)
    return bool(abs(log - 0.5) < abs(linear - 0.5))
