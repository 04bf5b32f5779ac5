"""Opening a table, whatever its format."""

import codecs
import gzip
import mmap
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from gp.engine import checks
from gp.tables.delimited import read_delimited
from gp.tables.dialect import Dialect, option
from gp.tables.header import Header
from gp.tables.layout import Bytes
from gp.tables.names import tidy
from gp.tables.notation import Notation
from gp.tables.table import Table, check_shape
from gp.tables.workbook import read_workbook

MAX_BYTES = 2_000_000_000

# Programs written for 0.1.0 read it from there, with importlib.resources.
_BUILT_IN = {"planets": Path(__file__).parents[1] / "cli" / "tables" / "planets.csv"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNSUPPORTED = (".numbers", ".zip", ".bz2", ".xz", ".json", ".pdf")
_READ_ERRORS = (gzip.BadGzipFile, zlib.error, EOFError, OSError, pa.ArrowException, CalamineError)


def open_table(
    path: Path, wanted: Collection[str], dialect: Dialect, as_text: Collection[str] = ()
) -> Table:
    """The table in a file, or the built-in one of that name, with its empty rows.

    The `wanted` names help to find the header. Columns named in `as_text` keep their spelling,
    such as the zeros of "007".
    """
    as_text = [*as_text, *",".join(as_text).split(",")]
    if dialect.decimal is not None:
        checks.choice(option("decimal"), dialect.decimal, (".", ","))
    if not path.is_file():
        path = _BUILT_IN.get(str(path), path)
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise ValueError(f"cannot read {suffix} files; save {path} as CSV, xlsx or Parquet")
    if dialect.sheet is not None and suffix not in _WORKBOOKS:
        raise ValueError(f"{option('sheet')} is for workbooks, and {path} is none")
    with path.open("rb") as file:
        try:
            if suffix in _WORKBOOKS:
                return read_workbook(file, dialect, wanted, merges=suffix != ".ods")
            if suffix in (".parquet", ".pq"):
                return _read_parquet(file, dialect)
            data = _content(file, path)
        except _READ_ERRORS as error:
            raise ValueError(f"{path} is damaged, or is no {suffix} file: {error}") from None
    is_utf16 = data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    usual = ["utf-16"] if is_utf16 else ["utf-8", "cp1252"]
    for encoding in [dialect.encoding] if dialect.encoding else usual:
        with suppress(UnicodeError):
            table = read_delimited(_as_utf8(data, encoding), dialect, wanted, as_text)
            if encoding == "cp1252" != dialect.encoding:
                table.notes.append("Read the text as cp1252; --encoding names another.")
            return table
    tried = dialect.encoding or " or ".join(usual)
    raise ValueError(f"{path} is not {tried} text; name its encoding with {option('encoding')}")


def _content(file: IO[bytes], path: Path) -> Bytes:
    data: Bytes
    if path.suffix.lower() == ".gz":
        data = gzip.GzipFile(fileobj=file).read(MAX_BYTES + 1)
    elif path.stat().st_size:  # mapped, since reading it into memory would be a serial step
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    else:  # empty, or a pipe
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"a text table may have {MAX_BYTES:,} bytes; save {path} as Parquet")
    return data


def _as_utf8(data: Bytes, encoding: str) -> Bytes:
    try:
        return data if encoding == "utf-8" else str(data, encoding).encode()
    except LookupError:
        problem = f"must be one such as cp1252, not {encoding!r}"
        raise ValueError(f"{option('encoding')} {problem}") from None


def _read_parquet(file: IO[bytes], dialect: Dialect) -> Table:
    from pyarrow.parquet import ParquetFile

    source = ParquetFile(file)
    header = Header([], [], 0, 0, 0, False)
    check_shape(header, len(source.schema_arrow), rows := source.metadata.num_rows)
    table = _as_pandas_saved(source.read())
    header.names.extend(
        "" if n.startswith("__index_level_") else tidy(n) for n in table.schema.names
    )
    cells, notation = list(map(_typed_or_text, table.columns)), Notation(dialect.decimal or ".")
    return Table.from_cells(header, cells, np.arange(rows) + 1, notation, dialect)


def _as_pandas_saved(table: pa.Table) -> pa.Table:
    """Restore what pandas keeps only in its metadata: periods, and a named `RangeIndex`."""
    metadata = table.schema.pandas_metadata or {}
    periods = {each.get("field_name"): each["numpy_type"] for each in metadata.get("columns", ())}
    for at, name in enumerate(table.schema.names):
        if str(dtype := periods.get(name)).startswith("period["):
            ordinals = table[at].cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
            starts = pd.arrays.PeriodArray(ordinals, dtype=dtype).to_timestamp()
            table = table.set_column(at, name, pa.array(pd.Series(starts)))
    for index in metadata.get("index_columns", ()):
        if isinstance(index, dict) and index["name"] is not None:
            steps = range(index["start"], index["stop"], index["step"])
            table = table.add_column(0, str(index["name"]), pa.array(steps))
    return table


def _typed_or_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    kept = pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_duration
    if any(is_kept(cells.type) for is_kept in kept):
        return cells
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # lists, structures and raw bytes
        return pa.chunked_array([[None if c is None else str(c) for c in cells.to_pylist()]], "str")
