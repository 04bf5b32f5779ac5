"""Spreadsheets' own files, read by Calamine."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine as calamine

from gp.engine import checks
from gp.tables.dialect import Dialect
from gp.tables.header import HEAD_ROWS, Header, find_header
from gp.tables.notation import Notation, notation_of
from gp.tables.table import Table, check_shape

_NUMBERS = {float, int, type(None)}


def read_workbook(
    file: IO[bytes], dialect: Dialect, wanted: Collection[str], merges: bool
) -> Table:
    """The dialect's sheet, or else the first visible one with the most of the wanted columns."""
    book, title = calamine.CalamineWorkbook.from_filelike(file), dialect.sheet
    found = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
    titles = [each.name for each in found]
    if title is not None and title not in titles:
        raise ValueError(f"there is no sheet {title!r}. {checks.suggestion(str(title), titles)}")
    visible = [each.name for each in found if each.visible == calamine.SheetVisibleEnum.Visible]
    chosen = [title] if title else visible
    sheets = (book.get_sheet_by_name(each, load_merged_cells=merges) for each in chosen)
    headed = [(each, _header(each, wanted, dialect.header)) for each in sheets if each.height]
    if not headed:
        raise ValueError("the sheet is empty")
    sheet, header = max(headed, key=lambda each: (each[1].matches, _holds_numbers(*each)))
    rows = _rows(sheet)[header.end :]
    check_shape(header, len(header.names), len(rows))
    columns = list(zip(*rows, strict=True))
    notation = notation_of(
        [[c for c in each if type(c) is str] for each in columns], dialect.decimal
    )
    cells = [_cells(column, notation) for column in columns]
    notes = [f"Read the sheet {sheet.name!r}; --sheet picks another."] * (len(titles) > 1)
    numbers = np.arange(len(rows)) + header.end + 1
    return Table.from_cells(header, cells, numbers, notation, dialect, notes)


def _rows(sheet: calamine.CalamineSheet, most: int | None = None) -> list[list[Any]]:
    """A cell that is merged down several rows is in each of them."""
    rows = sheet.to_python(False, most, preserve_errors=True, empty_as_none=True)
    with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _header(sheet: calamine.CalamineSheet, wanted: Collection[str], given: int | None) -> Header:
    head = [[_text(cell, ".") for cell in row] for row in _rows(sheet, HEAD_ROWS + 20)]
    return find_header(head, wanted, given)


def _holds_numbers(sheet: calamine.CalamineSheet, header: Header) -> bool:
    """Whether there are numbers below the header, as a sheet of notes has none."""
    below = _rows(sheet, header.end + 10)[header.end :]
    return sum(any(type(cell) is float for cell in row) for row in below) > 1


def _cells(column: Sequence[Any], notation: Notation) -> pa.ChunkedArray:
    kinds = set(map(type, column))
    if kinds <= _NUMBERS:
        return pa.chunked_array([pa.array(np.array(column, float), from_pandas=True)])
    texts = column if kinds == {str} else [_text(cell, notation.decimal) for cell in column]
    return pa.chunked_array([texts], pa.string())


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return (f"{cell:.0f}" if cell.is_integer() else repr(cell)).replace(".", decimal)
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    if isinstance(cell, calamine.CellError):
        return cell.value
    return "" if cell is None else str(cell)
