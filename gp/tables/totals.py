"""Summary rows, such as totals and means, which are not observations."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gp.reports.formatting import listed
from gp.tables.column import Kind
from gp.tables.table import Table

_SUM = "(sub)?totaa?le?|sum|summe|gesamt|(gesamt)?ergebnis|somme|suma|итого|合计|合計"
_STATISTICS: dict[str, Callable[[NDArray[np.float64]], Any]] = {
    f"(.* )?({_SUM})": np.sum,
    f"(.* )?({_SUM}|average|avg|mean|mittelwert)": np.mean,
    "(.* )?median": np.median,
    r"sd|(.* )?(std?[. ]*dev|std|standard deviation)": lambda x: [x.std(), x.std(ddof=len(x) > 1)],
    "n|(.* )?count": len,
    "min|minimum": np.min,
    "max|maximum": np.max,
}
_ENDING = r"s?[.:]?$"
_LABEL = f"(?i)^({'|'.join(_STATISTICS)}){_ENDING}"
_ALSO_NAMES = ("n", "min", "max")
_LAST_ROWS = 12  # footnotes may follow
_ROUNDING = 5e-3


def without_totals(table: Table) -> Table:
    """Drop the summary rows. Their numbers are checked, since "Average" may be a grade."""
    count = len(table.rows)
    last = max(1, count - _LAST_ROWS)
    words = _summary_labels(table, 1) if _summary_labels(table, last) else {}
    totals, times = _totals(table, words), Counter(words.values())
    named = [at for at in words if at >= last and times[words[at]] == 1]
    if not totals and not named and _ends_in_sums(table):
        totals = [count - 1]
    notes = [
        f"Kept row {table.rows[at]}: it is named like a total, but its numbers are none."
        for at in named
        if at not in totals
    ]
    if totals:
        rows, verb = ("rows", "sum") if totals[1:] else ("row", "sums")
        notes.append(
            f"Left out {rows} {listed(table.rows[totals])}, which {verb} up the rows above."
        )
    table = replace(table, notes=[*table.notes, *notes])
    return table.filtered(~np.isin(np.arange(count), totals)) if totals else table


def _summary_labels(table: Table, start: int) -> dict[int, str]:
    """By position, the label of each row from `start` on that is named like a summary."""
    words: dict[int, str] = {}
    for cells in (each.cells[start:] for each in table.columns if each.cells.type == pa.string()):
        places = np.flatnonzero(pc.match_substring_regex(cells, _LABEL).fill_null(False).to_numpy())
        words |= zip((places + start).tolist(), cells.take(places).to_pylist(), strict=True)
    return {
        at: word
        for at, word in sorted(words.items())
        if word.lower() not in _ALSO_NAMES or at - 1 in words or at + 1 in words
    }


def _totals(table: Table, words: dict[int, str]) -> list[int]:
    """The labelled rows that summarise the block before them or, near the end, all rows above."""
    count, start, run = len(table.rows), 0, np.arange(0)
    last = count - _LAST_ROWS
    totals, of_runs, labels = list[int](), set[int](), set[str]()
    for at, word in words.items():
        run, start = np.arange(start, at) if start < at else run, at + 1
        if word in labels:
            continue
        if _is_summary(table, at, word, run):
            of_runs.add(at)
        elif at < last or not _is_summary(table, at, word, np.delete(range(at), totals)):
            labels.add(word)  # wherever else it stands
            continue
        totals.append(at)
    if totals := [at for at in totals if words[at] not in labels]:
        end = max(of_runs.intersection(totals), default=totals[0])
        below = [at for at in range(end, count) if at not in totals and [*_numbers(table, at)]]
        if below:
            raise ValueError(
                f"row {table.rows[end]} sums up the rows above, so the numbers below it, in rows "
                f"{listed(table.rows[below])}, could be data or summaries; delete the summaries"
            )
    return totals


def _is_summary(table: Table, at: int, word: str, rows: NDArray[np.intp]) -> bool:
    """Whether most of a row's numbers are what its word says of these rows, perhaps rounded."""
    named = [each for name, each in _STATISTICS.items() if re.match(f"(?i)({name}){_ENDING}", word)]
    agree = []
    for numbers in _numbers(table, at):
        if len(known := numbers[rows][np.isfinite(numbers[rows])]) and named:
            exact = np.hstack([statistic(known) for statistic in named])
            agree.append(
                np.isclose(numbers[at], [exact, exact.round(1), exact.round(2)], _ROUNDING).any()
            )
    return bool(2 * sum(agree) > len(agree))


def _ends_in_sums(table: Table) -> bool:
    """Whether the last row holds sums. Two independent columns must agree, to rule out chance."""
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
