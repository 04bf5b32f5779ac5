"""CSV and its relatives, read by Arrow."""

import codecs
import csv
import re
from collections.abc import Callable, Collection
from functools import reduce
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from gp.reports.formatting import counted, listed
from gp.tables import names
from gp.tables.dialect import Dialect
from gp.tables.header import is_comment
from gp.tables.layout import OPEN_QUOTE, Bytes, Layout, layout_of, single_spaced_body
from gp.tables.notation import NA_VALUES, Notation, notation_of
from gp.tables.table import Table, check_shape

_MIN_BLOCK_BYTES = 2**20
_BLOCK_BYTES_PER_COLUMN = 2**12  # or a wide table would have millions of tiny chunks


def read_delimited(
    data: Bytes, dialect: Dialect, wanted: Collection[str], as_text: Collection[str]
) -> Table:
    """The table in these UTF-8 bytes. The columns named in `as_text` keep their spelling."""
    layout = layout_of(data, wanted, dialect.header)
    header, separator = layout.header, layout.separator
    check_shape(header, layout.width, len(layout.sample))
    body = memoryview(data)[layout.start :]
    if layout.width > 1:  # in a single column, a blank line at the end may be an empty cell
        tail = bytes(body[-_MIN_BLOCK_BYTES:])
        body = body[: len(body) - len(tail) + len(tail.rstrip(b"\r\n "))]
    if separator == " ":
        body = memoryview(single_spaced_body(bytes(body)))
    notation = notation_of([*zip_longest(*layout.sample, fillvalue="")], dialect.decimal, separator)
    quoted, comments, short = data.find(b'"', layout.start) >= 0, list[int](), list[int]()
    try:
        numbers = _likely_numbers(layout, notation, as_text)
        cells = _read(body, layout, quoted, numbers, notation.decimal)
        if all(each.null_count for each in cells.columns) and (
            pc.any(reduce(pc.and_, map(pc.is_null, cells.columns))).as_py()
        ):
            cells = _read(body, layout, quoted)  # as text, to tell "NA,NA" from an empty row
        rows = np.arange(header.end + 1, header.end + 1 + cells.num_rows)
    except pa.ArrowInvalid:
        cells, rows, comments, short = _read_ragged(body, layout)
    for column in cells.columns if quoted else ():
        _check_quotes_close(column, rows, layout)
    if cells[0].type == pa.string() and len(marked := _comments(cells)):
        comments, kept = sorted([*comments, *rows[marked]]), ~np.isin(rows, rows[marked])
        cells, rows = cells.filter(kept), rows[kept]
    notes = [f"Passed over the comments in rows {listed(comments)}."] * bool(comments)
    if short:
        count = counted(len(short), "short row")
        notes.append(f"Took the last cells of {count} as empty: {listed(short)}.")
    for column in cells.columns[len(header.names) :]:
        if (filled := np.flatnonzero(column.to_pandas().str.strip() != "")).size:
            raise _wrong_length(rows[filled[0]], "more", layout)
    columns = cells.columns[: len(header.names)]
    table = Table.from_cells(header, columns, rows, notation, dialect, notes, separator)
    return table.without_empty_rows() if _has_only_blank_lines(table, body, layout) else table


def _comments(cells: pa.Table) -> list[int]:
    """The places of the comments that have as many cells as a row."""
    marked = np.flatnonzero(pc.starts_with(pc.utf8_ltrim_whitespace(cells[0]), "#").to_numpy())
    firsts = zip(marked.tolist(), cells[0].take(marked).to_pylist(), strict=True)
    return [at for at, first in firsts if is_comment([first, ""][: cells.num_columns])]


def _has_only_blank_lines(table: Table, body: memoryview, layout: Layout) -> bool:
    """Among several columns, a blank line is only spacing, and ",," is a row of empty cells."""
    if layout.width == 1 or not all(each.cells.null_count for each in table.columns):
        return False
    edge = re.escape(layout.separator).encode()
    return not re.search(rb'(?<![^\r\n])[ "]*%b[ "%b]*(?![^\r\n])' % (edge, edge), body)


def _likely_numbers(layout: Layout, notation: Notation, as_text: Collection[str]) -> set[int]:
    """The columns that start with nothing but bare numbers."""
    spelt = set(map(names.key, as_text))
    columns = zip(layout.header.names, zip_longest(*layout.sample, fillvalue=""), strict=False)
    places = set()
    for place, (name, cells) in enumerate(columns):
        filled = [cell for cell in map(str.strip, cells) if cell and cell.lower() not in NA_VALUES]
        bare = filled and notation.plain_numbers(pa.chunked_array([filled])) is not None
        if bare and spelt.isdisjoint(names.keys_of(name)):
            places.add(place)
    return places


def _read(
    body: memoryview,
    layout: Layout,
    quoted: bool = True,
    numbers: Collection[int] = (),
    decimal: str = ".",
    on_ragged: Callable[[pyarrow.csv.InvalidRow], str] | None = None,
) -> pa.Table:
    """A row for each row of the data, empty ones too."""
    types = {str(at): pa.float64() if at in numbers else pa.string() for at in range(layout.width)}
    return pyarrow.csv.read_csv(
        pa.py_buffer(body or b"\n"),
        pyarrow.csv.ReadOptions(
            use_threads=on_ragged is None,  # threads do not number the rows
            block_size=max(_MIN_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * layout.width),
            column_names=list(types),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=quoted,  # which costs a serial pass
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            decimal_point=decimal,
            null_values=["", *NA_VALUES, *map(str.upper, NA_VALUES)],
        ),
    )


def _read_ragged(
    body: memoryview, layout: Layout
) -> tuple[pa.Table, NDArray[np.int64], list[int], list[int]]:
    """Every cell as text and each row's number, and which rows are comments and too short."""
    codecs.decode(body)  # for its error, since Arrow's is the same as for any other fault
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[layout.header.end + row.number] = row.text
        return "skip"

    try:
        cells = _read(body, layout, on_ragged=set_aside)
    except pa.ArrowInvalid:
        raise ValueError(f"{OPEN_QUOTE}, or a row is over {_MIN_BLOCK_BYTES:,} bytes") from None
    rows = np.arange(cells.num_rows + len(ragged)) + layout.header.end + 1
    rows = rows[~np.isin(rows, list(ragged))]
    comments = [at for at, line in ragged.items() if is_comment(line.split(layout.separator))]
    lines = sorted(ragged.keys() - comments)
    if not (split := {at: _split(ragged[at], at, layout) for at in lines}):
        return cells, rows, comments, []
    width = len(layout.header.names)
    short = [at for at, row in split.items() if len(row) < width and "".join(row).strip()]
    if short and layout.separator == " ":  # any of its cells could be the missing one
        raise _wrong_length(short[0], "fewer", layout)
    padded = ((row + [""] * layout.width)[: layout.width] for row in split.values())
    repaired = pa.table(list(zip(*padded, strict=True)), schema=cells.schema)
    order = np.argsort(rows := np.append(rows, list(split)), kind="stable")
    return pa.concat_tables([cells, repaired]).take(order), rows[order], comments, short


def _split(line: str, row: int, layout: Layout) -> list[str]:
    reader = csv.reader([line], delimiter=layout.separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        raise ValueError(f"row {row}: {OPEN_QUOTE}") from None
    if layout.separator in cells:  # from two ditto marks side by side
        raise ValueError(f"row {row}: {OPEN_QUOTE}")
    if "".join(cells[layout.width :]).strip():
        raise _wrong_length(row, "more", layout)
    return cells


def _check_quotes_close(cells: pa.ChunkedArray, rows: NDArray[np.int64], layout: Layout) -> None:
    """Refuse a quoted cell of several lines that look like rows: its quote was never closed."""
    texts = [chunk.buffers()[2] for chunk in cells.chunks] if cells.type == pa.string() else []
    if all(np.frombuffer(text, np.uint8).min(initial=255) > ord("\r") for text in texts):
        return  # much faster than a look at each cell
    edge = rf"[{layout.separator}\r\n]"
    row_like = rf"^{edge}|{edge}[-+]?[\d.,]*\d({edge}|$)|\n[-+]?[\d.,]*\d{edge}"
    for at in np.flatnonzero(pc.match_substring_regex(cells, r"[\r\n]").to_numpy()):
        cell = cells[at].as_py()
        if layout.separator * (layout.width > 1) in cell and re.search(row_like, cell):
            raise ValueError(f"row {rows[at]}: {OPEN_QUOTE}")


def _wrong_length(row: int, comparison: str, layout: Layout) -> ValueError:
    on_names = "; if the rows start with names, as from R, give that column a name too"
    return ValueError(
        f"row {row} has {comparison} cells than the header's {len(layout.header.names)}; write NA "
        f"for an empty cell, and put quotation marks around one that holds {layout.separator!r}"
        + (on_names if comparison == "more" and row == layout.header.end + 1 else "")
    )
