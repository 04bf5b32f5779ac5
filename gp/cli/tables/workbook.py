"""Spreadsheets' own files, read by Calamine."""

from collections.abc import Collection, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from gp.cli.tables import names
from gp.cli.tables.notation import Notation, notation_of
from gp.cli.tables.table import NO_ROWS, Table, check_width
from gp.engine import checks

_NUMBERS = {float, int, type(None)}


class _Candidate(NamedTuple):
    sheet: CalamineSheet
    header: list[str]
    header_row: int
    matches: int
    """How many of the wanted names the header has."""


def read_workbook(
    file: IO[bytes], wanted: Collection[str], title: str | None, decimal: str | None
) -> Table:
    """The sheet of this title, or else the first of those with the most of the wanted columns."""
    book = CalamineWorkbook.from_filelike(file)
    titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    if not titles:
        raise ValueError("the workbook has no sheet of cells")
    if title is not None and title not in titles:
        raise ValueError(f"there is no sheet {title!r}. {checks.suggestion(title, titles)}")
    titles = [title] if title else titles
    sheet, header, header_row, _ = max(
        (_candidate(book, each, wanted) for each in titles),
        key=lambda each: (each.matches, sum(map(bool, each.header))),
    )
    if not any(header):
        raise ValueError("the sheet is empty")
    check_width(len(header))
    if not (rows := _rows(sheet)[header_row:]):
        raise ValueError(NO_ROWS)
    columns = list(zip(*rows, strict=True))
    words = (cell for column in columns for cell in column if type(cell) is str)
    notation = notation_of(words, decimal, usual=".")
    return Table.from_cells(
        header,
        [_cells(column, notation) for column in columns],
        np.arange(len(rows)) + header_row + 1,
        notation,
        [f"Read the sheet {sheet.name!r}; --sheet picks another."] * (len(titles) > 1),
    )


def _rows(sheet: CalamineSheet, most: int | None = None) -> Sequence[Sequence[Any]]:
    return sheet.to_python(False, most, preserve_errors=True, empty_as_none=True)


def _candidate(book: CalamineWorkbook, title: str, wanted: Collection[str]) -> _Candidate:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    head = [[_text(cell, ".") for cell in row] for row in _rows(sheet, names.HEAD_ROWS)] or [[]]
    place, matches = names.header_of(head, wanted)
    return _Candidate(sheet, head[place], place + 1, matches)


def _cells(column: Sequence[Any], notation: Notation) -> pa.ChunkedArray:
    kinds = set(map(type, column))
    if kinds <= _NUMBERS:
        return pa.chunked_array([pa.array(np.array(column, float), from_pandas=True)])
    texts = column if kinds == {str} else [_text(cell, notation.decimal) for cell in column]
    return pa.chunked_array([texts], pa.string())


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else str(cell)
