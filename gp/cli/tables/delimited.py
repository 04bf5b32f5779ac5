"""CSV and its relatives, read by Arrow."""

import codecs
import csv
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import chain, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gp.cli.tables import names
from gp.cli.tables.layout import OPEN_QUOTE, Bytes, Layout, layout_of
from gp.cli.tables.notation import NO_NUMBER, Notation, notation_of
from gp.cli.tables.table import NO_ROWS, Table
from gp.reports.wording import counted, listed

_LEAST_BLOCK_BYTES = 2**20
_BLOCK_BYTES_PER_COLUMN = 2**12  # or a wide table would come in millions of scraps


def read_delimited(
    data: Bytes, wanted: Collection[str], as_text: Collection[str], decimal: str | None
) -> Table:
    """The table in these UTF-8 bytes. The columns named in `as_text` keep their spelling."""
    layout = layout_of(data, wanted)
    if not layout.sample:
        raise ValueError(NO_ROWS)
    usual = "," if layout.separator == ";" else "."
    notation = notation_of(chain.from_iterable(layout.sample), decimal, usual)
    cells, notes = None, list[str]()
    with suppress(pa.ArrowInvalid):
        cells = _read(data, layout, _likely_numbers(layout, notation, as_text), notation.decimal)
    if cells is None:
        cells, notes = _read_untidy(data, layout)
    for cell in (column[-1].as_py() for column in cells.columns):
        has_break = isinstance(cell, str) and {"\n", "\r"} & set(cell)
        if has_break and data[-40:].endswith(cell[-9:].encode()):
            raise ValueError(f"row {layout.header_row + cells.num_rows}: {OPEN_QUOTE}")
    for column in cells.columns[len(layout.header) :]:
        if (filled := np.flatnonzero(column.to_pandas().str.strip() != "")).size:
            raise _too_long(int(filled[0]), layout)
    rows = np.arange(layout.header_row + 1, layout.header_row + 1 + cells.num_rows)
    columns = cells.columns[: len(layout.header)]
    return Table.from_cells(layout.header, columns, rows, notation, notes, layout.separator)


def _likely_numbers(layout: Layout, notation: Notation, as_text: Collection[str]) -> set[int]:
    """The columns that start with nothing but bare numbers."""
    spelt = set(map(names.key, as_text))
    columns = zip(layout.header, zip_longest(*layout.sample, fillvalue=""), strict=False)
    places = set()
    for place, (name, cells) in enumerate(columns):
        filled = [cell for cell in map(str.strip, cells) if cell and cell.lower() not in NO_NUMBER]
        bare = filled and notation.plain_numbers(pa.chunked_array([filled])) is not None
        if bare and spelt.isdisjoint(names.keys_of(name)):
            places.add(place)
    return places


def _read(
    data: Bytes,
    layout: Layout,
    numbers: Collection[int] = (),
    decimal: str = ".",
    on_ragged: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
) -> pa.Table:
    """A row for each row below the header, empty ones too."""
    types = {str(at): pa.float64() if at in numbers else pa.string() for at in range(layout.width)}
    return pyarrow.csv.read_csv(
        pa.py_buffer(data)[layout.start :],
        pyarrow.csv.ReadOptions(
            use_threads=on_ragged is None,  # threads do not number the rows
            block_size=max(_LEAST_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * layout.width),
            column_names=list(types),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=data.find(b'"', layout.start) >= 0,  # which costs a serial pass
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            decimal_point=decimal,
            null_values=["", *NO_NUMBER, *map(str.upper, NO_NUMBER)],
        ),
    )


def _read_untidy(data: Bytes, layout: Layout) -> tuple[pa.Table, list[str]]:
    """Every cell as text, also in rows with fewer cells than the rest, or empty ones too many."""
    codecs.decode(data)  # for its error, since Arrow's is the same as for any other fault
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    try:
        cells = _read(data, layout, on_ragged=set_aside)
    except pa.ArrowInvalid:
        raise ValueError(f"{OPEN_QUOTE}, or a row is over {_LEAST_BLOCK_BYTES:,} bytes") from None
    if not ragged:
        return cells, []
    rows = {place: _split(line, place, layout) for place, line in ragged.items()}
    short = [
        layout.header_row + place + 1
        for place, row in rows.items()
        if len(row) < len(layout.header) and "".join(row).strip()
    ]
    padded = ((row + [""] * layout.width)[: layout.width] for row in rows.values())
    mended = pa.table(list(zip(*padded, strict=True)), schema=cells.schema)
    is_ragged = np.zeros(cells.num_rows + len(rows), bool)
    is_ragged[list(rows)] = True
    order = np.argsort(np.argsort(is_ragged, kind="stable"), kind="stable")
    note = f"Took the last cells of {counted(len(short), 'short row')} as empty: {listed(short)}."
    return pa.concat_tables([cells, mended]).take(order), [note] * bool(short)


def _split(line: str, place: int, layout: Layout) -> list[str]:
    reader = csv.reader([line], delimiter=layout.separator, skipinitialspace=True, strict=True)
    try:
        row = next(reader)
    except csv.Error:
        raise ValueError(f"row {layout.header_row + place + 1}: {OPEN_QUOTE}") from None
    if "".join(row[layout.width :]).strip():
        raise _too_long(place, layout)
    return row


def _too_long(place: int, layout: Layout) -> ValueError:
    return ValueError(
        f"row {layout.header_row + place + 1} has more cells than the header's "
        f"{len(layout.header)}; put quotation marks around a cell that holds {layout.separator!r}"
    )
