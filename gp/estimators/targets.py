"""A regressor's targets, each with its loss and its error bars."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators.frames import as_pandas, row_name
from gp.estimators.inputs import Inputs
from gp.estimators.training import per_row
from gp.formulas.dataset import Dataset
from gp.formulas.table import require_unmasked

MAX_TARGETS = 100


def split_targets(y: Any) -> dict[str, Any]:
    """Each by its name. A single one is called y, and stays as it was given."""
    table = y if y is None or isinstance(y, pd.Series | list) else as_pandas(y)
    if not isinstance(table, pd.DataFrame):
        require_unmasked(y, "y")
        table = y if isinstance(y, pd.Series) else np.asarray(y)
    if table.ndim != 2 or table.shape[1] < 2:
        return {"y": y}
    if table.shape[1] > MAX_TARGETS:
        raise ValueError(f"y may have {MAX_TARGETS} columns, not {table.shape[1]:,}")
    pairs = list(pd.DataFrame(table).items())
    targets = {name if isinstance(name, str) else f"y{name}": cells for name, cells in pairs}
    if len(targets) < len(pairs):
        raise ValueError("y has two columns of one name; give each its own")
    return targets


def for_target(argument: str, value: Any, names: list[str], name: str) -> Any:
    """One value for all targets, or with several a dict by their names."""
    if not isinstance(value, Mapping) or len(names) == 1:
        return value
    for key in (key for key in value if key not in names):
        hint = checks.suggestion(str(key), names)
        raise ValueError(f"{argument} names {key!r}, which is no target. {hint}")
    return value.get(name)


def sigma_of(sigma: Any, names: list[str], name: str) -> Any:
    """With several targets, it may also be a table with a column for each."""
    if len(names) > 1 and not isinstance(sigma, Mapping) and np.ndim(sigma) == 2:
        if (table := pd.DataFrame(as_pandas(sigma))).shape[1] != len(names):
            raise ValueError(
                f"sigma must have {len(names)} columns, as y has, not {table.shape[1]}"
            )
        return table[name] if set(table) == set(names) else table.iloc[:, names.index(name)]
    return for_target("sigma", sigma, names, name)


def with_error_bars(data: Dataset, sigma: Any, sigma_x: Any, inputs: Inputs) -> Dataset:
    if not (bars := per_row("sigma", sigma, len(data))).all():
        raise ValueError(f"sigma must be above 0, but row {row_name(sigma, bars.argmin())} has 0")
    data = data.with_sigma(bars)
    if sigma_x is None or not (parts := _bars_of_inputs(sigma_x, inputs, len(data))).any():
        return data
    return replace(data, sigma_parts=np.vstack((parts, bars)))


def _bars_of_inputs(sigma_x: Any, inputs: Inputs, rows: int) -> Floats:
    """From a dict or a frame by column, or an array that goes with X."""
    columns = [each.name for each in inputs.columns]
    numeric = [each.name for each in inputs.columns if not each.labels]
    if isinstance(sigma_x := as_pandas(sigma_x), Mapping | pd.DataFrame):
        given = {key if isinstance(key, str) else f"x{key}": bars for key, bars in sigma_x.items()}
    elif (shape := np.shape(sigma_x)) == () or (shape == (rows,) and len(numeric) == 1):
        given = dict.fromkeys(numeric, sigma_x)
    elif shape in ((len(columns),), (rows, len(columns))):
        pairs = zip(columns, np.asarray(sigma_x).T, strict=True)
        given = {name: bars for name, bars in pairs if name in numeric or np.any(bars)}
    else:
        raise ValueError(
            f"sigma_x must be a dict by column, or have the shape {(rows, len(columns))} or "
            f"{(len(columns),)}, not {shape}"
        )
    parts = np.zeros((len(inputs.names), rows))
    for name, bars in given.items():
        if name not in numeric:
            hint = checks.suggestion(name, numeric)
            raise ValueError(f"sigma_x names {name!r}, which is no column of numbers. {hint}")
        parts[inputs.names.index(name)] = per_row(f"sigma_x[{name!r}]", bars, rows)
    return parts
