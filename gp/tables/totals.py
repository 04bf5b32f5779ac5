"""Last rows that sum up the others, and so are no observations."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gp.tables.column import Kind
from gp.tables.table import Table

_MARK = re.compile(
    r"(grand )?(totaa?le?|sum|summe|gesamt|somme|suma|итого|合计|合計|average|avg|mean)s?:?", re.I
)
_LAST_ROWS = 6  # footnotes may follow
_ROUNDING = 5e-3


def without_totals(table: Table) -> Table:
    """The numbers must bear a word out, since "Average" may be a grade and "Total" a company."""
    count = len(table.rows)
    marked = [at for at in range(max(2, count - _LAST_ROWS), count) if _is_marked(table, at)]
    totals = [at for at in marked if _sums_up(table, at, marked[0])]
    if not marked and _ends_in_sums(table):
        totals = [count - 1]
    notes = [
        f"Left out row {table.rows[at]}, which sums up the rows above."
        if at in totals
        else f"Kept row {table.rows[at]}: it is named like a total, but its numbers are none."
        for at in marked or totals
    ]
    table = replace(table, notes=[*table.notes, *notes])
    return table.filtered(~np.isin(np.arange(count), totals)) if totals else table


def _is_marked(table: Table, at: int) -> bool:
    """By a word that is in no row above."""
    return any(
        _MARK.fullmatch(str(each.cells[at])) and each.cells.index(each.cells[at]).as_py() == at
        for each in table.columns
    )


def _sums_up(table: Table, at: int, end: int) -> bool:
    """Whether most of a row's numbers are sums or means of the rows before `end`."""
    agree = [
        np.isclose(each[at], [np.nansum(each[:end]), np.nanmean(each[:end])], _ROUNDING).any()
        for each in _numbers(table, at)
        if np.isfinite(each[:end]).any()
    ]
    return bool(2 * sum(agree) > len(agree))


def _ends_in_sums(table: Table) -> bool:
    """One column that does, or several in proportion, may be chance: 1, 2, 3, 4, 10."""
    summed = []
    for each in _numbers(table, -1):
        if len(each) <= 4 or not np.isclose(each[-1], np.nansum(each[:-1]), 1e-6, 0):
            return False
        summed.append(np.nan_to_num(each / (each[-1] or 1)))
    return len(summed) > 1 and bool(np.linalg.matrix_rank(np.array(summed), rtol=1e-3) > 1)


def _numbers(table: Table, at: int) -> Iterator[NDArray[np.float64]]:
    """The columns with a number in this row."""
    columns = (each.readable_numbers for each in table.columns if each.kind is Kind.NUMBERS)
    return (each for each in columns if np.isfinite(each[at]))
