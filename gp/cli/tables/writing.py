"""Columns as CSV. Arrow's own writer quotes all text, and gives a lone empty cell a blank line."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

Cells: TypeAlias = pa.Array | pa.ChunkedArray

_ROWS_AT_ONCE = 2**16
_RUN_BY_SPREADSHEETS = r"^[-+=@\t\r]"
_SIGNED_NUMBER = r"^[-+][\d.,]*(?:[eE][-+]?\d+)?$"


def csv_blocks(columns: Mapping[str, Cells], separator: str = ",") -> Iterator[bytes]:
    """The file in pieces. Text that a spreadsheet would run gets an apostrophe in front."""

    def lines(batch: pa.RecordBatch) -> bytes:
        empty = '""' if batch.num_columns == 1 else ""  # readers pass over a blank line
        fields = [_fields(cells, separator).fill_null(empty) for cells in batch.columns]
        rows = pc.binary_join_element_wise(*fields, separator)
        [text] = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")
        return bytes(text.as_buffer()) + b"\n"

    header = pa.table({name: [name] for name in columns})
    batches = [*header.to_batches(), *pa.table(columns).to_batches(_ROWS_AT_ONCE)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        yield from pool.map(lines, filter(len, batches))


def _fields(cells: pa.Array, separator: str) -> pa.Array:
    if not pa.types.is_string(cells.type):
        return cells.cast(pa.string())
    if (risky := pc.match_substring_regex(cells, _RUN_BY_SPREADSHEETS)).true_count:
        risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
        cells = pc.if_else(risky, pc.binary_join_element_wise("'", cells, ""), cells)
    if (breaking := pc.match_substring_regex(cells, f'["\\r\\n{separator}]')).true_count:
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(breaking, quoted, cells)
    return cells
