"""From a user's states, times and inputs to checked trajectories."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gp.dynamics.result import Variables
from gp.dynamics.trajectories import Trajectory
from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators.frames import as_pandas, column_names, require_finite_rows, row_name
from gp.estimators.inputs import Column, require_distinct
from gp.formulas.table import require_resolved
from gp.formulas.times import TimeScale

MAX_STATES = 30

_LARGEST = 1e100  # products of squares must be finite
_LEAST_MEASURED = 3  # values of each state


class Series(NamedTuple):
    """One trajectory's arguments, with any columns that `t` and `u` name taken out of X."""

    states: pd.DataFrame
    times: Any
    inputs: Any


def is_several(X: Any, t: Any) -> bool:
    """Whether X is a list of trajectories, and not the rows of one."""
    if not isinstance(X, list | tuple | np.ndarray) or not len(X):
        return False
    has_own_times = isinstance(t, list | tuple) and len(t) > 0 and np.ndim(t[0]) == 1
    return has_own_times or np.ndim(_as_table(X[0])) == 2


def split(X: Any, t: Any, u: Any) -> list[Series]:
    if not is_several(X, t):
        return [_series(X, t, u)]
    own_times = isinstance(t, list | tuple | np.ndarray) and len(t) and np.ndim(t[0]) == 1
    own_inputs = not (u is None or callable(u) or _names_in(u))
    for name, given, is_own in ("t", t, own_times), ("u", u, own_inputs):
        if is_own and len(given) != len(X):
            raise ValueError(
                f"X has {len(X)} trajectories, so {name} must be a list of {len(X)}, not of "
                f"{len(given)}"
            )
    return [
        _series(each, t[at] if own_times else t, u[at] if own_inputs else u)
        for at, each in enumerate(X)
    ]


def variables_of(series: Series, reads_time: bool) -> Variables:
    states, times, inputs = series
    name, scale = getattr(times, "name", None), TimeScale.of(times) if np.ndim(times) == 1 else None
    variables = Variables(
        tuple(states), (), name if isinstance(name, str) else "t", reads_time, scale
    )
    if callable(inputs):
        inputs = [np.ravel(inputs(times_of(times, len(states), variables)[0]))]
    if inputs is not None:
        variables = variables._replace(inputs=tuple(_frame(inputs, "u")))
    checks.whole_number("the number of states", len(variables.states), 1, MAX_STATES)
    require_distinct(variables.names)
    return variables


def trajectories_of(given: list[Series], variables: Variables) -> list[Trajectory]:
    parts = []
    for index, (X, t, u) in enumerate(given):
        about = f" of trajectory {index}" * (len(given) > 1)
        states = states_of(X, variables, f"X{about}")
        times = times_of(t, len(states), variables, f"t{about}")
        if len(times) < 2:
            raise ValueError(f"X{about} must have a row for each of 2 or more times, not {len(X)}")
        parts.append(Trajectory(times, states, inputs_of(u, times, variables, f"u{about}")))
    return parts


def require_measured(parts: list[Trajectory], variables: Variables) -> None:
    counts = sum(np.isfinite(each.states).sum(axis=0) for each in parts)
    for name, count in zip(variables.states, np.ravel(counts).tolist(), strict=True):
        if count < _LEAST_MEASURED:
            found = f"measured only {count} time(s)" if count else "never measured"
            raise ValueError(
                f"the state {name!r} is {found}, but each needs {_LEAST_MEASURED} values or more; "
                "drop its column"
            )


def starts_in(part: Trajectory) -> Floats:
    """The states, interpolated across their gaps if no row before the last has them all."""
    inside = pd.DataFrame(part.states, part.times).interpolate("index", limit_area="inside")
    for states in part.states, inside.to_numpy():
        if np.isfinite(states[:-1]).all(axis=1).any():
            return states
    raise ValueError("X needs a stretch of time in which every state is measured, to simulate from")


def states_of(X: Any, variables: Variables, name: str = "X") -> Floats:
    """NaN marks a gap."""
    states = _numbers(X, variables.states, "x", name)
    for row, column in np.argwhere(np.abs(states) > _LARGEST)[:1].tolist():
        raise ValueError(
            f"{name} has {states[row, column]:g} for {variables.states[column]!r} in row "
            f"{row_name(X, row)}; rescale it, or write NaN for a gap"
        )
    return states


def times_of(t: Any, rows: int | None, variables: Variables, name: str = "t") -> Floats:
    """If `rows` says how many there are, `t` may be the step between them."""
    if isinstance(t, Real) and rows is not None:
        if not 0 < checks.real_number(name, t) < math.inf:
            raise ValueError(f"{name} must be the times, or a step above 0, not {t}")
        return np.arange(rows, dtype=np.float64) * float(t)
    times = plain_times(t, rows, variables, name)
    for row in np.flatnonzero(np.diff(times) <= 0)[:1].tolist():
        before, after = pd.Series(t).iloc[row : row + 2]
        remedy = "sort the rows by time, or pass a list if they are several trajectories"
        problem = f"runs backwards from {before} to {after}"
        if times[row] == times[row + 1]:
            problem, remedy = (
                f"repeats {after}",
                "average such rows, or pass a list of trajectories",
            )
        raise ValueError(f"{name} must rise, but {problem} in row {row_name(t, row + 1)}; {remedy}")
    return times


def plain_times(t: Any, rows: int | None, variables: Variables, name: str = "t") -> Floats:
    """In any order. After a fit to dates, numbers count in its unit from its origin."""
    if t is None:
        raise ValueError(f"{name} must give the times, since there is no index of dates, not None")
    if np.ndim(t) != 1 or not len(t) or len(t) != (rows or len(t)):
        wanted = f"a time for each of {rows} rows" if rows else "one or more times"
        raise ValueError(f"{name} must have {wanted}, not the shape {np.shape(t)}")
    cells = pd.Series(t)
    scale = variables.time_scale if TimeScale.of(cells) else None
    require_resolved(times := Column(variables.time, time=scale).read(cells), name)
    require_finite_rows(times, name, t)
    return np.array(times, float)


def inputs_of(u: Any, times: Floats, variables: Variables, name: str = "u") -> Floats:
    """At these times, and with them last if the formulas read them."""
    if u is None and variables.inputs:
        raise ValueError(f"{name} must give the inputs {', '.join(variables.inputs)}, not None")
    if u is not None and not variables.inputs:
        raise ValueError(f"{name} must be None, since the fit had no inputs")
    if callable(u):
        u = np.array([np.ravel(u(time)) for time in times.tolist()])
    inputs = np.empty((len(times), 0)) if u is None else _numbers(u, variables.inputs, "u", name)
    if len(inputs) != len(times):
        raise ValueError(
            f"{name} must have a row for each of {len(times)} times, not {len(inputs)}"
        )
    for label, column in zip(variables.inputs, inputs.T, strict=True):
        require_finite_rows(column, f"the input {label!r}", u)
    return np.column_stack([inputs, *[times] * variables.reads_time])


def _series(X: Any, t: Any, u: Any) -> Series:
    frame, time = _frame(X, "x"), [t] if isinstance(t, str) else []
    for argument, names in ("t", time), ("u", _names_in(u)):
        for name in (each for each in names if each not in frame):
            hint = checks.suggestion(name, frame.columns)
            raise ValueError(f"{argument} names {name!r}, which is no column of X. {hint}")
    if t is None and isinstance(frame.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        t = frame.index
    if np.ndim(t) == 1 and frame.shape[1] == len(t) > len(frame):
        raise ValueError(
            f"X must have a row for each of {len(t)} times, but has a column for each; transpose it"
        )
    states = frame.drop(columns=[*time, *_names_in(u)])
    return Series(states, frame[t] if time else t, frame[_names_in(u)] if _names_in(u) else u)


def _names_in(u: Any) -> list[str]:
    names = list(u) if isinstance(u, list | tuple) else [u]
    return names if all(isinstance(each, str) for each in names) else []


def _as_table(table: Any) -> Any:
    has_columns = isinstance(table, Mapping) and any(map(np.ndim, table.values()))
    return pd.DataFrame(dict(table)) if has_columns else as_pandas(table)


def _frame(table: Any, letter: str) -> pd.DataFrame:
    """Columns that have no names get this letter and their position."""
    if np.ndim(table := _as_table(table)) not in (1, 2):
        raise ValueError(
            f"{letter.replace('x', 'X')} must have a row for each time and a column for each "
            f"variable, not the shape {np.shape(table)}"
        )
    frame = pd.DataFrame(table)
    pairs = zip(frame.columns, column_names(frame), strict=True)
    names = [name if isinstance(label, str) else letter + name[1:] for label, name in pairs]
    require_distinct(names)
    return frame.set_axis(names, axis="columns")


def _numbers(table: Any, names: tuple[str, ...], letter: str, argument: str) -> Floats:
    """The columns of these names or, if it has no names, all in order."""
    frame = _frame(table, letter)
    is_named = list(frame.columns) != [f"{letter}{at}" for at in range(frame.shape[1])]
    if set(names) <= set(frame.columns) and is_named:
        frame = frame[list(names)]
    elif frame.shape[1] != len(names) or (is_named and names[0] != f"{letter}0"):
        found = ", ".join(frame.columns) if is_named else f"{frame.shape[1]} of them"
        raise ValueError(f"{argument} must have the columns {', '.join(names)}, not {found}")
    for name, (_, cells) in zip(names, frame.items(), strict=True):
        is_text = cells.dtype.kind == "O" and cells.notna().any()
        if is_text and pd.to_numeric(cells.astype(object), errors="coerce").isna().all():
            raise ValueError(
                f"{argument} has no numbers in its column {name!r}; drop it, or if it labels "
                "trajectories, pass a list with a table for each"
            )
    columns = [Column(name).read(frame.iloc[:, at]) for at, name in enumerate(names)]
    return np.column_stack(columns).astype(float)
