"""`fit --dynamics` and `predict`, for differential equations."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import gp
from gp.cli.knowledge import Knowledge, pairs
from gp.cli.labels import checked_labels
from gp.cli.output import Outputs
from gp.cli.selection import Roles
from gp.cli.terminal import show
from gp.dynamics.exports import template_lines
from gp.formulas.column_units import unit_in
from gp.reports.constants import constant_text, unnamed_constants
from gp.reports.formatting import counted, listed, share
from gp.reports.reporting import write_page
from gp.tables.column import Column, Kind
from gp.tables.dialect import Dialect
from gp.tables.files import open_table
from gp.tables.table import Table
from gp.tables.writing import Cells
from gp.trees.structure import unique_name
from gp.trees.text.tokens import QUOTED, unquoted
from primitives.compiler.jit import announce_compilation

_TIMES = Kind.DATES, Kind.DURATIONS


@dataclass(frozen=True)
class SeriesRoles:
    """The roles that only a time series gives to columns."""

    time: str
    inputs: Sequence[str]


def fit_dynamics(
    path: Path,
    dialect: Dialect,
    series: SeriesRoles,
    roles: Roles,
    knowledge: Knowledge,
    settings: dict[str, Any],
    outputs: Outputs,
) -> int:
    names = [series.time, *series.inputs, *roles.names]
    table = open_table(path, names, dialect, roles.labelled).without_empty_rows()
    time, inputs = table[series.time], table.pick(series.inputs)
    groups = [table[roles.groups]] if roles.groups else []
    if (as_spelt := table.pick(roles.categorical)) not in ([], groups):
        raise ValueError("with --dynamics, --categorical is only for the column of --groups")
    states, notes = _states(table, roles, [time, *inputs, *groups])
    frame = pd.DataFrame({e.name: e.numbers() for e in (*states, *inputs)}, table.rows)
    frame[time.name] = time.times() if time.kind in _TIMES else time.numbers()
    labels = checked_labels(groups[0], bool(as_spelt), True) if groups else np.zeros(len(frame))
    for column in (time, *inputs, *groups):
        if (empty := pd.isna(labels if column in groups else frame[column.name].array)).any():
            row = table.rows[empty.argmax()]
            raise ValueError(
                f"row {row}, column {column.name!r} is empty, which only a state may be"
            )
    by_label = dict(list(frame.groupby(labels, sort=False, observed=True)))
    parts = list(by_label.values())
    for part in parts:
        _require_rising(part[time.name], bool(groups))
    settings |= _known(knowledge, table, time, [*states, *inputs])
    if not outputs.as_json:
        count = f"{len(parts):,} trajectories" if parts[1:] else "1 trajectory"
        show(f"{counted(len(frame), 'row')}, {counted(len(states), 'state')} and {count}.", *notes)
    announce_compilation()
    from sklearn.exceptions import ConvergenceWarning  # slow, so the table is checked first

    with warnings.catch_warnings():
        for said_in_remarks in gp.PoorFitWarning, ConvergenceWarning:
            warnings.simplefilter("ignore", said_in_remarks)
        ode = gp.SymbolicODE(**settings).fit(parts, time.name, [e.name for e in inputs] or None)

    def report(to: Path) -> None:
        from gp.reports.page.dynamics import dynamics_page

        title = f"Differential equations from {path.name}"
        write_page(dynamics_page(ode, title, list(map(str, by_label)), notes), to)

    return outputs.write(ode, _facts(ode, notes), _lines(ode), report)


def rates(
    saved: Path, path: Path, dialect: Dialect, keep: Sequence[str]
) -> tuple[Table, dict[str, Cells]]:
    """The table, and each state's rate of change on its rows."""
    announce_compilation()
    dynamics = gp.load(saved).dynamics_
    variables = dynamics.variables
    table = open_table(path, [*variables.names, *keep], dialect, keep)
    scale = variables.time_scale if variables.reads_time else None
    columns = [
        scale.numbers(table[name].values())
        if scale and name == variables.time
        else table[name].numbers()
        for name in variables.names
    ]
    written: dict[str, Cells] = {each.name: each.text() for each in table.pick(keep)}
    for state, program in zip(variables.states, dynamics.programs, strict=True):
        values = program(*columns)
        written[unique_name(f"rate of {state}", set(written))] = pa.array(
            values, mask=np.isnan(values)
        )
    return table, written


def _states(table: Table, roles: Roles, taken: list[Column]) -> tuple[list[Column], list[str]]:
    """Those that are named or else all other columns of numbers, and notes on the table."""
    named, dropped = table.pick([*roles.targets, *roles.use]), table.pick(roles.drop)
    for column in (each for each in [*named, *taken] if [*named, *taken].count(each) > 1):
        raise ValueError(f"{column.name!r} has two roles among the time, states, inputs and groups")
    others = [each for each in named or table.columns if each not in (*taken, *dropped)]
    states = named or [e for e in others if e.name and e.kind in (Kind.NUMBERS, Kind.EMPTY)]
    if not states:
        raise ValueError("the table has no column of numbers to take as a state")
    notes = [
        f"Left out column {each.name!r}: it is no state."
        + " If it tells trajectories apart, name it with --groups."
        * (not roles.labelled and _has_repeated_labels(each))
        for each in others
        if each not in states
    ]
    return states, [*table.notes, *notes]


def _has_repeated_labels(column: Column) -> bool:
    counts = column.labels().value_counts()
    return not column.gaps and len(counts) > 1 and bool(counts.min() > 1)


def _require_rising(times: pd.Series, is_grouped: bool) -> None:
    """As the estimator does, but by the file's rows and the command's options."""
    for at in np.flatnonzero(times.array[1:] <= times.array[:-1])[:1].tolist():
        before, after = times.iloc[at : at + 2]
        problem = (
            f"repeats {after}" if before == after else f"runs backwards from {before} to {after}"
        )
        remedy = "merge such rows" if before == after else "sort the rows by time"
        if not is_grouped:
            remedy += ", or name the column of trajectories with --groups"
        raise ValueError(
            f"row {times.index[at + 1]}, column {times.name!r}: the time {problem}; {remedy}"
        )


def _known(
    knowledge: Knowledge, table: Table, time: Column, columns: list[Column]
) -> dict[str, Any]:
    known = knowledge.arguments(table)
    if knowledge.template:
        known["template"] = {
            state: knowledge.with_full_names(rate, table)
            for state, rate in _equations(knowledge.template, table).items()
        }
    units = {e.name: e.unit or unit_in(e.name) for e in (*columns, time) if knowledge.header_units}
    units |= {table[name].name: unit for name, unit in pairs("--unit", knowledge.units)}
    if units or knowledge.dimensionless_constants:
        time_unit = units.pop(time.name, None) or None
        if time_unit is None and time.kind not in _TIMES:
            raise ValueError(f"the time needs a unit: add --unit {f'{time.name}=UNIT'!r}")
        strict = knowledge.dimensionless_constants
        known |= {"units": units, "time_unit": time_unit, "dimensionless_constants": strict}
    return known


def _equations(template: str, table: Table) -> dict[str, str]:
    """A name in backticks may hold any sign, on either side."""
    rates: dict[str, str] = {}
    for text in filter(str.strip, re.findall(rf"(?:{QUOTED}|[^;])+", template)):
        sides = re.fullmatch(rf"({QUOTED}|[^=]+?)\s*=\s*(.+)", text.strip(), re.DOTALL)
        if not sides or (state := table[unquoted(sides[1])].name) in rates:
            raise ValueError(f"--template takes STATE = RATE, once for each state, not {text!r}")
        rates[state] = sides[2]
    return rates


def _facts(ode: Any, notes: list[str]) -> dict[str, Any]:
    dynamics, variables = ode.dynamics_, ode.dynamics_.variables
    return {
        "task": "dynamics",
        "time": variables.time,
        "time_scale": variables.time_scale and str(variables.time_scale),
        "states": list(variables.states),
        "inputs": list(variables.inputs),
        "equations": ode.programs_,
        "latex": ode.latex(),
        "constants": ode.constants_.to_dict("records"),
        "parameters": ode.parameters_.reset_index().to_dict("records"),
        "starts": dynamics.starts,
        "simulated_r2": dict(zip(variables.states, dynamics.r_squared.tolist(), strict=True)),
        "notes": [*notes, *dynamics.remarks],
        **{name: getattr(dynamics, name) for name in ("stopped_by", "seconds", "seed")},
    }


def _lines(ode: Any) -> list[str]:
    dynamics, variables = ode.dynamics_, ode.dynamics_.variables
    constants = [f"{each.name} = {constant_text(each)}" for each in dynamics.parameters]
    constants += [constant_text(c) for each in dynamics.formulas for c in unnamed_constants(each)]
    scores = [f"{n} {share(r)}" for n, r in zip(variables.states, dynamics.r_squared, strict=True)]
    return [
        "",
        *(f"  {line}" for line in template_lines(dynamics, ode.template)),
        *(f"  {line}" for line in ode.text().split("\n")),
        "",
        *[f"Constants: {listed(constants, 40)}"] * bool(constants),
        *[f"{variables.time!r} counts {variables.time_scale}."] * bool(variables.time_scale),
        f"R² of the simulated paths: {', '.join(scores)}",
        *dynamics.remarks,
    ]
