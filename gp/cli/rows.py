"""Rows that are no observations: totals, and rows with an empty cell."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gp.cli.tables import Table
from gp.reports.wording import counted, listed

_SUMMARY = re.compile(r"(grand )?(total|sum|average|mean)s?:?", re.IGNORECASE)

Values: TypeAlias = NDArray[np.float64] | pd.Categorical


def without_summaries(table: Table) -> Table:
    """Leave out last rows that start with a word such as "Total", found nowhere above."""
    while len(table.rows) > 1:
        column = next(each for each in table.columns if each.cells[-1].is_valid)
        word = column.cells[-1].as_py()
        if not _SUMMARY.fullmatch(str(word)) or column.cells[:-1].index(word).as_py() >= 0:
            break
        table = table.without_last_row(f"Left out row {table.rows[-1]}, which is marked {word!r}.")
    return table


def observations(
    columns: Mapping[str, Values], rows: NDArray[np.int64], inputs: Sequence[str]
) -> tuple[NDArray[np.bool_], list[str]]:
    """Which of the rows to fit, and what to say about the others."""
    kept, notes = np.ones(len(rows), bool), []
    if _ends_in_sums(columns):
        kept[-1] = False
        notes.append(f"Left out row {rows[-1]}, which sums the rows above.")
    incomplete, places = np.zeros_like(kept), []
    for name, values in columns.items():
        if (gaps := pd.isna(values) & kept).any():
            incomplete |= gaps
            places.append(f"{np.count_nonzero(gaps):,} in {name!r}")
    kept &= ~incomplete
    if (left := np.count_nonzero(kept)) < 2:
        cause = f"; cells are empty: {listed(places)}" if places else ""
        raise ValueError(f"a fit needs at least 2 complete rows, not {left}{cause}")
    if places:
        count, which = counted(int(incomplete.sum()), "row"), listed(rows[incomplete])
        notes.append(f"Left out {count} with an empty cell ({listed(places)}): {which}.")
        notes[-1] += _on_dropping(columns, inputs, incomplete)
    return kept, notes


def _on_dropping(
    columns: Mapping[str, Values], inputs: Sequence[str], incomplete: NDArray[np.bool_]
) -> str:
    """The input whose gaps alone cost the most rows, if the fit could do without it."""
    gaps = {name: pd.isna(values[incomplete]) for name, values in columns.items()}
    alone = np.sum(list(gaps.values()), axis=0) == 1
    saved, name = max((np.count_nonzero(gaps[name] & alone), name) for name in inputs)
    return f" --drop {name!r} would keep {saved:,} of them." if saved and len(inputs) > 1 else ""


def _ends_in_sums(columns: Mapping[str, Values]) -> bool:
    """Whether the last row is one of totals, whatever it is called."""

    def ends_in_its_sum(values: NDArray[np.float64]) -> bool:
        if len(values) <= 4 or not values[-1]:
            return False
        above = values[:-1].sum()
        above = np.nansum(values[:-1]) if np.isnan(above) else above
        return bool(np.isclose(above, values[-1], rtol=1e-6, atol=0))

    numbers = [values for values in columns.values() if isinstance(values, np.ndarray)]
    return len(numbers) > 1 and all(map(ends_in_its_sum, numbers))
