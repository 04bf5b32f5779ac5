"""Excel workbooks."""

import warnings
from collections.abc import Collection, Sequence
from itertools import islice, zip_longest
from typing import IO, Any

import numpy as np
import openpyxl
import pyarrow as pa

from gp.cli.tables import names
from gp.cli.tables.notation import Notation, notation_of
from gp.cli.tables.table import Table, check_width
from gp.engine import checks

Row = Sequence[Any]


def read_workbook(
    file: IO[bytes], wanted: Collection[str], sheet: str | None, decimal: str | None
) -> Table:
    """The named sheet, or else the first of those that have the most of the wanted columns."""
    with warnings.catch_warnings(action="ignore"):  # about styles and other parts that go unread
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheets = {each.title: each for each in book.worksheets}
        if not sheets:
            raise ValueError("the workbook has no sheet of cells")
        if sheet is not None and sheet not in sheets:
            raise ValueError(f"there is no sheet {sheet!r}. {checks.suggestion(sheet, sheets)}")
        headers = {
            title: _header(sheets[title], wanted) for title in ([sheet] if sheet else sheets)
        }
        title = max(headers, key=lambda title: headers[title][0])
        (_, width), place = headers[title]
        if not width:
            raise ValueError("the sheet is empty")
        check_width(width)
        rows = list(sheets[title].iter_rows(min_row=place + 1, values_only=True))
    columns = list(zip_longest(*rows))
    words = (cell for column in columns for cell in column[1:] if isinstance(cell, str))
    notation = notation_of(words, decimal, usual=".")
    return Table.from_cells(
        [_text(column[0], Notation()) for column in columns],
        [_cells(column[1:], notation) for column in columns],
        np.arange(1, len(rows)) + place + 1,
        notation,
        [f"Read the sheet {title!r}; --sheet picks another."] * (len(headers) > 1),
    )


def _header(sheet: Any, wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """How many wanted names and how many cells the sheet's header has, and its place."""
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    head = islice(sheet.iter_rows(values_only=True), names.HEAD_ROWS)
    rows = [[_text(cell, Notation()) for cell in row] for row in head] or [[]]
    place, matches = names.header_of(rows, wanted)
    return (matches, sum(map(bool, rows[place]))), place


def _cells(column: Row, notation: Notation) -> pa.ChunkedArray:
    if all(cell is None or type(cell) in (int, float) for cell in column):
        return pa.chunked_array([[c if c is None else float(c) for c in column]], pa.float64())
    return pa.chunked_array([[_text(cell, notation) for cell in column]], pa.string())


def _text(cell: Any, notation: Notation) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", notation.decimal)
    return "" if cell is None else str(cell)
