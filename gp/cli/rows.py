"""Rows that are no observations: totals, and rows with an empty cell."""

import re

import numpy as np
import pandas as pd

from gp.cli.tables import Table
from gp.cli.tables.table import listed
from gp.reports.wording import counted

_SUMMARY = re.compile(r"(grand )?(total|sum|average|mean)s?:?", re.IGNORECASE)


def without_summaries(table: Table) -> Table:
    """Leave out last rows that start with a word such as "Total", found nowhere above."""
    while len(table.rows) > 1:
        column = next(each for each in table.columns if each.cells[-1].is_valid)
        word = column.cells[-1].as_py()
        if not _SUMMARY.fullmatch(str(word)) or column.cells[:-1].index(word).as_py() >= 0:
            break
        table = table.without_last_row(f"Left out row {table.rows[-1]}, which is marked {word!r}.")
    return table


def without_sums(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out a last row of totals, whatever it is called."""

    def ends_in_its_sum(values: pd.Series) -> bool:
        last = values.iloc[-1]
        return bool(last and np.isclose(values.iloc[:-1].sum(), last, rtol=1e-6, atol=0))

    numbers = [values for _, values in frame.items() if values.dtype == float]
    if len(frame) <= 4 or len(numbers) <= 1 or not all(map(ends_in_its_sum, numbers)):
        return frame
    notes.append(f"Left out row {frame.index[-1]}, which sums the rows above.")
    return frame.iloc[:-1]


def complete_rows(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    gaps = frame.isna()
    incomplete = gaps.any(axis=1)
    rows = frame.index[incomplete]
    where = listed([f"{count:,} in {name!r}" for name, count in gaps.sum().items() if count])
    if (left := len(frame) - len(rows)) < 2:
        cause = f"; cells are empty: {where}" if where else ""
        raise ValueError(f"a fit needs at least 2 complete rows, not {left}{cause}")
    if not len(rows):
        return frame
    count = counted(len(rows), "row")
    notes.append(f"Left out {count} with an empty cell ({where}): {listed(rows)}.")
    return frame[~incomplete]
