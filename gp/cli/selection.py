"""Which of a table's columns and rows a formula is fitted on."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gp.cli.labels import MAX_NAMED_LABELS, checked_labels
from gp.cli.missing import complete_rows
from gp.reports.formatting import listed
from gp.tables.column import MAX_LABELS, Column, Kind, Values, notes_on_units, require_numbers
from gp.tables.table import Table
from gp.tables.totals import without_totals

FEWEST_TO_SPLIT = 40

_DEFAULT_HELD_OUT = 0.25
_DATE_NAME = re.compile(r"^day$|(?<!to.)(?<![a-z])date$", re.IGNORECASE)  # not "sales to date"
_SERIAL_DAYS = (18_000, 73_000)  # about 1950 to 2100
_DATES = "holds dates or times (--use takes it as time)"
_DAY_NUMBERS = "holds a spreadsheet's day numbers (--use takes it all the same)"
_UNUSABLE = {
    Kind.DATES: "holds dates or times",
    Kind.NAMES: "holds names, not a few repeated labels",
    Kind.EMPTY: "is empty",
}


@dataclass(frozen=True)
class Roles:
    """The roles that the user's options give to columns."""

    targets: Sequence[str]
    use: Sequence[str] = ()
    drop: Sequence[str] = ()
    categorical: Sequence[str] = ()
    sigma: Sequence[str] = ()
    """The error bars of each target."""
    task: str | None = None
    sigma_x: Mapping[str, str] = field(default_factory=dict)
    """Those of inputs."""
    groups: str | None = None
    needed: Sequence[str] = ()
    """The inputs that a template or a shape refers to."""

    @property
    def labelled(self) -> list[str]:
        """The columns whose cells are labels, whatever they look like."""
        return [*self.categorical, *filter(None, [self.groups])]

    @property
    def names(self) -> list[str]:
        bars = [*self.sigma, *self.sigma_x, *self.sigma_x.values()]
        return [*self.targets, *self.use, *self.drop, *self.labelled, *bars]


@dataclass(frozen=True)
class Selection:
    """Complete rows, indexed by their numbers in the file."""

    inputs: pd.DataFrame
    targets: list[pd.Series]
    sigma: list[pd.Series]
    sigma_x: dict[str, pd.Series]
    groups: str | None
    classify: bool
    columns_left_out: dict[str, str]
    rows_left_out: list[int]
    notes: list[str]

    @property
    def target(self) -> pd.Series:
        """The first."""
        return self.targets[0]

    def examples(self, rows: NDArray[np.bool_]) -> tuple[pd.DataFrame, Any]:
        """X and y for these rows."""
        y = pd.concat(self.targets, axis=1) if self.targets[1:] else self.target
        return self.inputs[rows], y[rows]

    def error_bars(self, rows: NDArray[np.bool_]) -> dict[str, Any]:
        """The arguments of `fit` for these rows."""
        bars = {t.name: each[rows] for t, each in zip(self.targets, self.sigma, strict=False)}
        given = {"sigma": bars if self.targets[1:] else bars.get(self.target.name)} if bars else {}
        of_inputs = {name: each[rows] for name, each in self.sigma_x.items()}
        return given | ({"sigma_x": of_inputs} if of_inputs else {})


def select(table: Table, roles: Roles) -> Selection:
    table = table.without_empty_rows()
    rows, table = table.rows, without_totals(table)
    targets, named = [table[each] for each in roles.targets], table.pick(roles.labelled)
    sigma = [table[each] for each in roles.sigma]
    sigma_x = {table[name].name: table[bars] for name, bars in roles.sigma_x.items()}
    groups = None if roles.groups is None else table[roles.groups]
    bars, target = [*sigma, *sigma_x.values()], targets[0]
    _check_roles(targets, sigma, bars, groups)
    used, left_out = _inputs(table, roles, [*targets, *bars], named)
    task = "regression" if targets[1:] else roles.task
    is_numeric = task == "regression" or (
        target.kind in (Kind.NUMBERS, Kind.DURATIONS) and target not in named
    )
    read = {*used, *bars} - {*named} | {*targets * is_numeric}
    require_numbers(each for each in table.columns if each in read and each.kind is Kind.NUMBERS)
    values = {each.name: _target_values(each, task, each in named, is_numeric) for each in targets}
    as_spelt = table.pick(roles.categorical)
    inputs = {e.name: _input(e, e in as_spelt, e is groups) for e in used}
    values = inputs | values | {each.name: _error_bars(each, each in sigma) for each in bars}
    notes = [*table.notes, *(f"Left out column {n!r}: it {why}." for n, why in left_out.items())]
    notes += notes_on_units([*(each for each in used if each not in named), *targets * is_numeric])
    for each in (each for each in targets if is_numeric and each.kind is Kind.DURATIONS):
        notes.append(f"The target {each.name!r} is counted in seconds.")
    shown = {name: each for name, each in inputs.items() if not (groups and name == groups.name)}
    needed = {*(each.name for each in table.pick(roles.needed)), *sigma_x}
    optional = [name for name in shown if name not in needed and len(shown) > 1]
    kept, row_notes = complete_rows(values, table.rows, optional)
    taken = slice(None) if kept.all() else kept  # a slice copies nothing
    frame = pd.DataFrame(
        {name: each[taken] for name, each in values.items()},
        pd.Index(table.rows[taken], copy=False),
        copy=False,
    )
    others = {name: frame.pop(name) for name in values if name not in inputs}
    frame.attrs["units"] = {each.name: each.unit for each in (*used, *targets) if each.unit}
    classify = _is_classification(others[target.name], task)
    if classify and (bars or groups):
        raise ValueError(
            f"{'--sigma' if bars else '--groups'} is for regression; add --task regression if the "
            "target is numbers"
        )
    return Selection(
        frame,
        [_as_classes(others[each.name]) if classify else others[each.name] for each in targets],
        [others[each.name] for each in sigma],
        {name: others[each.name] for name, each in sigma_x.items()},
        None if groups is None else groups.name,
        classify,
        left_out,
        rows[~np.isin(rows, table.rows[taken])].tolist() if len(frame) < len(rows) else [],
        [*notes, *_notes_on_inputs(shown), *row_notes],
    )


def _check_roles(
    targets: list[Column], sigma: list[Column], bars: list[Column], groups: Column | None
) -> None:
    if len(sigma) not in (0, len(targets)):
        raise ValueError(f"--sigma must be given once for each of {len(targets)} targets, or never")
    for place, target in enumerate(targets):
        roles: dict[str, Any] = {"--sigma": bars, "--groups": [groups], "--target": targets[:place]}
        for option in (option for option, columns in roles.items() if target in columns):
            raise ValueError(f"{option} and --target both name {target.name!r}")


def held_out_rows(selection: Selection, share: float | None, seed: int) -> NDArray[np.bool_]:
    """A random test set, which leaves at least one training row for each label and class."""
    count = len(selection.target)
    if share is None:
        share = _DEFAULT_HELD_OUT if count >= FEWEST_TO_SPLIT else 0.0
    order = np.random.default_rng(seed).permutation(count)
    labelled = [each for _, each in selection.inputs.select_dtypes("category").items()]
    spare = np.ones(count, bool)
    for labels in labelled + [selection.target] * selection.classify:
        spare &= labels.iloc[order].duplicated().to_numpy()
    held = np.zeros(count, bool)
    held[order[spare][: round(share * count)]] = True
    if share and min(held.sum(), count - held.sum()) < 2:
        raise ValueError(
            f"--held-out {share} would test on {held.sum():,} of the {count:,} rows and fit on the "
            "rest, and each needs at least 2; give another share, or 0 to fit them all"
        )
    return held


def _inputs(
    table: Table, roles: Roles, outputs: list[Column], named: list[Column]
) -> tuple[list[Column], dict[str, str]]:
    """The input columns, and the reason for leaving out each that the user did not exclude."""
    wanted = table.pick([*roles.use, *filter(None, [roles.groups])] if roles.use else [])
    excluded = {*outputs, *table.pick(roles.drop)}
    reasons: dict[Column, str | None] = {}
    for column in wanted or table.columns:
        if column in excluded:
            continue
        reason = (
            None if column in named or column.kind is Kind.DATES else _UNUSABLE.get(column.kind)
        )
        if reason and wanted:
            advice = "" if column.kind is Kind.EMPTY else "; --categorical takes them as labels"
            raise ValueError(f"--use has {column.name!r}, which {reason}{advice}")
        reasons[column] = (
            None if wanted or column in named else reason or _reason_to_leave_out(column)
        )
    if all(reasons.values()):  # a series in time
        reasons |= {each: None for each, why in reasons.items() if why in (_DATES, _DAY_NUMBERS)}
    used = [each for each in table.columns if each in reasons and not reasons[each]]
    left_out = {
        each.name or f"#{place}": why
        for place, each in enumerate(table.columns, 1)
        if (why := reasons.get(each))
    }
    if not used:
        causes = "".join(f"; {name!r} {why}" for name, why in left_out.items())
        raise ValueError(f"the table has no column to use as an input{causes}")
    spellings = Counter(each.name for each in table.columns)
    for name in (each.name for each in used if spellings[each.name] > 1):
        raise ValueError(f"{spellings[name]} columns are named {name!r}; rename them")
    return used, left_out


def _reason_to_leave_out(column: Column) -> str | None:
    if not column.name:
        return "has no name"
    if 2 * column.gaps > len(column.rows):
        return "is mostly empty (--use takes it all the same)"
    if column.kind is Kind.LABELS and len(column.labels().categories) == 1:
        return "has one label only"
    if column.kind is Kind.NUMBERS and _DATE_NAME.search(column.name):
        days = column.numbers()
        if _SERIAL_DAYS[0] < np.nanmin(days) and np.nanmax(days) < _SERIAL_DAYS[1]:
            return _DAY_NUMBERS
    return _DATES if column.kind is Kind.DATES else None


def _input(column: Column, is_named: bool, is_groups: bool) -> Values:
    is_labels = is_named or is_groups or column.kind is Kind.LABELS
    return checked_labels(column, is_named, is_groups) if is_labels else column.values()


def _as_numbers(column: Column) -> NDArray[np.float64]:
    if column.kind is Kind.DURATIONS:
        return np.asarray(column.times() / pd.Timedelta(seconds=1))
    return column.numbers()


def _target_values(target: Column, task: str | None, is_named: bool, is_numeric: bool) -> Values:
    if target.kind is Kind.EMPTY:
        raise ValueError(f"the target {target.name!r} is empty")
    if is_numeric:
        return _as_numbers(target)
    if target.kind in _UNUSABLE and task is None and not is_named:
        raise ValueError(
            f"the target {target.name!r} {_UNUSABLE[target.kind]}; "
            "choose another, or add --task classification"
        )
    return checked_labels(target, is_named)


def _is_classification(target: pd.Series, task: str | None) -> bool:
    if task is None:
        few = target.head(100).nunique() <= 2  # counting a million different values is slow
        classify = target.dtype == "category" or (few and len(target) > 4 and target.nunique() == 2)
    else:
        classify = task == "classification"
    if classify and not 2 <= (classes := target.nunique()) <= MAX_NAMED_LABELS:
        limits = f"from 2 to {MAX_NAMED_LABELS} classes"
        raise ValueError(f"the target {target.name!r} must have {limits}, not {classes:,}")
    return classify


def _as_classes(target: pd.Series) -> pd.Series:
    """scikit-learn takes whole numbers or text for classes, but no fractions."""
    if target.dtype == "category":
        return target
    is_whole = (target % 1 == 0).all() and target.abs().max() < 2**53
    return target.astype(int if is_whole else str)


def _error_bars(sigma: Column, is_of_target: bool) -> NDArray[np.float64]:
    """An input may be exact in some rows."""
    errors = _as_numbers(sigma)
    if (wrong := errors <= 0 if is_of_target else errors < 0).any():
        raise sigma.error(int(wrong.argmax()), "is no error bar, which must be above 0")
    return errors


def _notes_on_inputs(inputs: Mapping[str, Values]) -> Iterator[str]:
    for name, values in inputs.items():
        if isinstance(values, pd.Categorical):
            yield f"Column {name!r} is categorical: {listed(values.categories, MAX_LABELS)}."
        elif (
            isinstance(values, np.ndarray)
            and len(values) > 3
            and values[0] % 1 == 0
            and _is_row_counter(values)
        ):
            yield f"Column {name!r} only counts the rows; unless that matters, add --drop {name!r}."


def _is_row_counter(values: NDArray[np.float64]) -> bool:
    return bool(values[-1] - values[0] == len(values) - 1 and (np.diff(values) == 1).all())
