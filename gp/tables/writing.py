"""Columns as CSV or as a workbook.

Arrow's own CSV writer quotes all text, and gives a lone empty cell a blank line.
"""

import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import IO, Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from gp.reports.formatting import printable

Cells: TypeAlias = pa.Array | pa.ChunkedArray

_ROWS_AT_ONCE = 2**16
_MAX_SHEET_ROWS = 2**20 - 1
_INFINITE = (math.inf, -math.inf)
_FORMULA_START = r"^[-+=@\t\r]"
_SIGNED_NUMBER = r"^[-+][\d.,]*(?:[eE][-+]?\d+)?$"


def csv_blocks(columns: Mapping[str, Cells], separator: str, decimal: str) -> Iterator[bytes]:
    """The file in pieces. Text that a spreadsheet would run gets an apostrophe in front."""

    def lines(batch: pa.RecordBatch) -> bytes:
        empty = '""' if batch.num_columns == 1 else ""  # readers pass over a blank line
        fields = [_fields(cells, separator, decimal).fill_null(empty) for cells in batch.columns]
        rows = pc.binary_join_element_wise(*fields, separator)
        [text] = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
        return bytes(text.as_buffer()) + b"\n"

    header = pa.table({name: [name] for name in columns})
    batches = [*header.to_batches(), *pa.table(columns).to_batches(_ROWS_AT_ONCE)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        yield from pool.map(lines, filter(len, batches))


def write_workbook(columns: Mapping[str, Cells], file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    table = pa.table(columns)
    if len(table) > _MAX_SHEET_ROWS:
        raise ValueError(f"a sheet may have {_MAX_SHEET_ROWS:,} rows, not {len(table):,}; use .csv")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def text(value: str) -> Any:
        cell = WriteOnlyCell(sheet, printable(value))
        cell.data_type = "s"  # or "=1+1" would be a formula
        return cell

    for row in chain([list(columns)], zip(*table.to_pydict().values(), strict=True)):
        # A sheet has no infinite number, and would get an empty cell.
        sheet.append([text(str(v)) if isinstance(v, str) or v in _INFINITE else v for v in row])
    book.save(file)


def _fields(cells: pa.Array, separator: str, decimal: str) -> pa.Array:
    if not pa.types.is_string(cells.type):
        texts = cells.cast(pa.string())
        return texts if decimal == "." else pc.replace_substring(texts, ".", decimal)
    if (risky := pc.match_substring_regex(cells, _FORMULA_START)).true_count:
        risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
        cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    if (breaking := pc.match_substring_regex(cells, f'["\\r\\n{separator}]')).true_count:
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(breaking, quoted, cells)
    return cells
