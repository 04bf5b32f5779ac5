"""From a user's table to the inputs of a formula."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api import types

from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators.frames import Table, as_pandas, column_names, require_finite_rows, row_name
from gp.formulas.column_units import require_unit
from gp.formulas.table import as_columns, require_resolved
from gp.formulas.times import TimeScale
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.program import Program

MAX_LABELS = 100

_KINDS = dict.fromkeys(("integer", "floating", "mixed-integer-float"), "numbers")
_KINDS |= {"string": "text", "boolean": "truths"}
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}]?[$€£]?[.,]?\d[\d.,'\s]*([eE][-+]?\d+)?[%€]?")
"""A number as people write it, such as "1,5" or "12 %"."""


class Grouping(NamedTuple):
    constants: tuple[str, ...] = ()
    """The names of those that differ among the groups, which formulas read as their last inputs."""
    kind: str = "text"
    """What the labels were: "text", "numbers", "truths" or "other", such as dates."""


class Column(NamedTuple):
    name: str
    labels: tuple[str, ...] = ()
    """Of a categorical column, as text. Each has an indicator: an input that is 1 or 0."""
    time: TimeScale | None = None
    """Of a column of dates or durations."""
    unit: str = ""
    """Of a column of numbers, if its table stated one."""
    grouping: Grouping | None = None
    """Of the column whose labels are groups. It has no indicators."""

    @property
    def inputs(self) -> list[str]:
        if self.grouping:
            return list(self.grouping.constants)
        return [f"{self.name}={label}" for label in self.labels] or [self.name]

    def read(self, cells: pd.Series) -> NDArray[Any]:
        """Its numbers, not yet known to be finite, or the position of each cell's label."""
        if self.time:
            try:
                return self.time.numbers(cells)
            except ValueError as error:
                raise ValueError(f"column {self.name!r} {error}") from None
        if not self.labels:
            return _numbers(cells, self.name)
        codes, found = _factorized(cells, self.name)
        positions = pd.Index(self.labels).get_indexer(found)
        if positions.min() < 0:  # a file's 1.0 or TRUE may have been fitted as it was spelt
            spelt = {_plain(label): place for place, label in enumerate(self.labels)}
            known = [spelt.get(_plain(each), -1) for each in found]
            positions = (
                np.where(positions < 0, known, positions)
                if len(spelt) == len(self.labels)
                else positions
            )
        if positions.min() < 0:
            seen = f"it knows {', '.join(map(repr, self.labels[:MAX_LABELS]))}"
            raise ValueError(
                f"column {self.name!r} has the label {found[positions.argmin()]!r}, which was not "
                f"seen in training; {'add_groups fits a new group' if self.grouping else seen}"
            )
        return positions[codes]


@dataclass(frozen=True)
class Inputs:
    """The columns that a model was fitted on."""

    columns: tuple[Column, ...]
    named: bool
    """Whether the names are the table's own, which takes all its labels to be text."""
    labelled: bool
    """Whether the table was a frame. An array's columns are known only by their positions."""

    @classmethod
    def of(cls, table: Table, labelled: bool, groups: Any = None) -> "Inputs":
        """`groups` is the name or the position of a column."""
        names = column_names(table)
        if groups is not None:
            return cls._of_groups(table, labelled, _position_of(groups, names, labelled))
        if isinstance(table, pd.DataFrame):
            units = map(_units(table).get, names, repeat(""))
            columns = tuple(map(_column, names, (cells for _, cells in table.items()), units))
            named = labelled and all(isinstance(label, str) for label in table.columns)
        else:
            columns, named = tuple(map(Column, names)), False
        inputs = cls(columns, named, labelled)
        require_distinct([column.name for column in columns])
        require_distinct(inputs.names)
        return inputs

    @classmethod
    def _of_groups(cls, table: Table, labelled: bool, index: int) -> "Inputs":
        frame = pd.DataFrame(table).copy(deep=False)
        frame.attrs, cells = getattr(table, "attrs", {}), frame.iloc[:, index]
        frame.isetitem(index, np.zeros(len(frame)))
        inputs = cls.of(frame, labelled)
        labels = labels_in(cells, name := inputs.columns[index].name)
        if len(labels) < 2 or len(inputs.columns) < 2:
            raise ValueError(f"groups={name!r} needs two groups or more, and another column in X")
        grouping = Grouping(kind=_KINDS.get(types.infer_dtype(cells.astype(object)), "other"))
        labels = tuple(sorted(labels, key=float if grouping.kind == "numbers" else str))
        columns = list(inputs.columns)
        columns[index] = Column(name, labels, grouping=grouping)
        return replace(inputs, columns=tuple(columns))

    def with_groups(self, labels: Sequence[str]) -> "Inputs":
        return self._with_groups_column(lambda column: column._replace(labels=tuple(labels)))

    def with_group_constants(self, names: Sequence[str]) -> "Inputs":
        return self._with_groups_column(
            lambda c: c._replace(
                grouping=c.grouping and c.grouping._replace(constants=tuple(names))
            )
        )

    def _with_groups_column(self, change: Callable[[Column], Column]) -> "Inputs":
        return replace(self, columns=tuple(change(c) if c.grouping else c for c in self.columns))

    @cached_property
    def groups(self) -> int | None:
        """Which column holds them, if any does."""
        return next((index for index, each in enumerate(self.columns) if each.grouping), None)

    @cached_property
    def names(self) -> list[str]:
        columns = sorted(self.columns, key=lambda each: each.grouping is not None)
        return [name for column in columns for name in column.inputs]

    @cached_property
    def sources(self) -> list[tuple[int, int | None]]:
        """For each input, its column and, for an indicator, which label it stands for."""
        return [
            (index, label if column.labels and not column.grouping else None)
            for index, column in sorted(enumerate(self.columns), key=lambda e: e[0] == self.groups)
            for label in range(len(column.inputs))
        ]

    def read_by(self, program: Program) -> list[int]:
        """Which of `names` a formula uses."""
        return sorted({op for op in program.row["op"].tolist() if op < len(self.names)})

    def aligned(self, X: Any) -> Any:
        """A frame as just the model's columns, in order, if their names tell which they are."""
        wanted = [column.name for column in self.columns]
        X = as_pandas(X, frozenset(wanted if self.labelled else ()))
        if self.labelled and isinstance(X, pd.DataFrame):
            given, units = column_names(X), _units(X)
            for column in self.columns if units else ():
                require_unit(column.name, column.unit, units.get(column.name, ""))
            needed = set(wanted) & set(given)
            if given != wanted and needed and (self.named or len(needed) == len(wanted)):
                require_distinct([name for name in given if name in needed])
                places = dict(zip(given, range(len(given)), strict=True))
                return X.iloc[:, [places[name] for name in wanted if name in needed]]
        return X

    def read(self, table: Table, index: int) -> NDArray[Any]:
        """`Column.read` of one of the table's columns. Floats are not copied."""
        column = self.columns[index]
        if isinstance(table, pd.DataFrame):
            return column.read(table.iloc[:, index])
        cells = table[:, index]
        return column.read(pd.Series(cells)) if column.labels or column.time else cells

    def encoded(self, table: Table) -> Floats:
        """A contiguous row of finite numbers for each input."""
        numeric = not any(column.labels or column.time for column in self.columns)
        if isinstance(table, np.ndarray) and numeric:
            return as_columns(table, self.names)
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
        columns = list(map(Column.read, self.columns, (cells for _, cells in frame.items())))
        rows = aligned_rows(len(self.names), len(table), np.empty(0))[:, : len(table)]
        for row, name, (column, label) in zip(rows, self.names, self.sources, strict=True):
            row[:] = columns[column] if label is None else columns[column] == label
            require_finite_rows(row, f"column {name!r}", table)
            require_resolved(columns[column], f"column {name!r}")
        return rows


def require_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"X has {count} columns named {name!r}; give each its own name")


def _position_of(groups: Any, names: list[str], labelled: bool) -> int:
    if isinstance(groups, str):
        if groups not in names:
            raise ValueError(
                f"groups={groups!r} is no column of X. {checks.suggestion(groups, names)}"
            )
        return names.index(groups)
    if not isinstance(groups, Integral):
        raise TypeError(f"groups must be the name or position of a column of X, not {groups!r:.80}")
    if labelled and f"x{groups}" in names:
        return names.index(f"x{groups}")
    return checks.whole_number("groups", groups, -len(names), len(names) - 1) % len(names)


def stated_units(inputs: Inputs, y: Any) -> tuple[dict[str, str], str]:
    """The units that the tables state beside the names, y's among them, and y's name."""
    stated = dict(_units(y)) if isinstance(y, pd.Series) else {}
    for column in inputs.columns:
        if (unit := column.time.unit if column.time else column.unit) or column.labels:
            stated |= dict.fromkeys(column.inputs, unit)
    return stated, str(getattr(y, "name", ""))


def _units(table: pd.DataFrame | pd.Series) -> dict[str, str]:
    """As `read_table` leaves them. Other programs put other things there."""
    units = table.attrs.get("units")
    return {n: u for n, u in units.items() if type(u) is str} if isinstance(units, Mapping) else {}


def _column(name: str, cells: pd.Series, unit: str) -> Column:
    if not (declared := _is_categorical(cells.dtype)):
        if time := TimeScale.of(cells):
            return Column(name, time=time)
        if types.infer_dtype(cells) != "string":
            return Column(name, unit=unit)
        texts = cells.dropna().unique()
        if 2 * sum(bool(_NUMERAL.fullmatch(text.strip())) for text in texts) > len(texts):
            return Column(name, unit=unit)  # numbers as text; `_numbers` points out any stray word
    labels = _factorized(cells, name)[1]
    if len(labels) > MAX_LABELS:
        raise ValueError(
            f"column {name!r} has {len(labels):,} different labels, but a categorical column may "
            f"have {MAX_LABELS}; drop it, or group its labels"
        )
    if not declared and len(labels) > max(2, len(cells) * 2 // 3):
        raise ValueError(
            f"column {name!r} has {len(labels)} different values in {len(cells)} rows, as names or "
            "IDs do; drop it, or give it the dtype 'category' if each should have an indicator"
        )
    return Column(name, tuple(sorted(set(labels))))


def _is_categorical(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        return pa.types.is_dictionary(dtype.pyarrow_dtype)
    return isinstance(dtype, pd.CategoricalDtype)


def _factorized(cells: pd.Series, name: str) -> tuple[NDArray[Any], list[str]]:
    codes, found = pd.factorize(cells)
    if codes.min() < 0:
        row = row_name(cells, codes.argmin())
        raise ValueError(f"column {name!r} has NaN in row {row}; drop or fill such rows")
    return codes, [label_text(label) for label in found]


def labels_in(cells: pd.Series, name: str) -> tuple[str, ...]:
    """In the order in which they first come."""
    return tuple(dict.fromkeys(_factorized(cells, name)[1]))


def _plain(label: str) -> str:
    return label.title() if label.title() in ("True", "False") else label.removesuffix(".0")


def label_text(label: Any) -> str:
    """3 and 3.0 are one label, since a gap in a column turns its whole numbers into floats."""
    return str(label).removesuffix(".0") if isinstance(label, float | np.floating) else str(label)


def _numbers(cells: pd.Series, name: str) -> NDArray[Any]:
    if cells.dtype.kind in "mMc":
        raise ValueError(
            f"column {name!r} holds {cells.dtype} where real numbers are needed; convert it"
        )
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
        return cells.to_numpy()
    if types.infer_dtype(cells) == "integer" and not cells.hasnans:
        with suppress(OverflowError):
            return cells.to_numpy(np.int64)  # as floats, large ones would round unnoticed
    try:
        return cells.to_numpy(np.float64, na_value=np.nan)
    except TypeError as error:
        raise TypeError(f"column {name!r} must hold numbers or labels: {error}") from None
    except ValueError:
        raise ValueError(
            f"column {name!r} holds numbers, but {stray(cells, cells)}, or give the column the "
            "dtype 'category'"
        ) from None


def stray(values: Any, table: Any) -> str:
    """The first value that is no number, and what to do about it."""
    cells = pd.Series(np.asarray(values, object).ravel(), dtype=object)
    row = int((pd.to_numeric(cells, errors="coerce").isna() & cells.notna()).argmax())
    has_comma = "," in (text := str(cells[row]).strip()) and _NUMERAL.fullmatch(text)
    remedy = "read the table with decimal=',' or thousands=','" if has_comma else "correct it"
    return f"has {cells[row]!r} in row {row_name(table, row)}; {remedy}"
