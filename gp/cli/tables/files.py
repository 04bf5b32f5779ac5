"""Opening a table, whatever its format."""

import gzip
import mmap
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError

from gp.cli.tables.delimited import read_delimited
from gp.cli.tables.layout import Bytes
from gp.cli.tables.notation import Notation
from gp.cli.tables.table import Table, check_width
from gp.cli.tables.workbook import read_workbook
from gp.engine import checks

MOST_BYTES = 2_000_000_000

_BUILT_IN = {"planets": Path(__file__).with_name("planets.csv")}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_UNREAD = (".numbers", ".zip", ".bz2", ".xz", ".json", ".pdf")
_DAMAGE = (gzip.BadGzipFile, zlib.error, EOFError, OSError, pa.ArrowException, CalamineError)


@dataclass(frozen=True)
class Dialect:
    """What a file may not tell about itself."""

    encoding: str = "utf-8"
    decimal: str | None = None
    sheet: str | None = None


def read_table(
    path: Path, wanted: Collection[str], dialect: Dialect, as_text: Collection[str] = ()
) -> Table:
    """The table in a file, or the built-in one of that name.

    The `wanted` names help to find the header. Columns named in `as_text` keep their spelling,
    such as the zeros of "007".
    """
    as_text = [*as_text, *",".join(as_text).split(",")]
    if dialect.decimal is not None:
        checks.choice("--decimal", dialect.decimal, (".", ","))
    if not path.is_file():
        path = _BUILT_IN.get(str(path), path)
    suffix = path.suffix.lower()
    if suffix in _UNREAD:
        raise ValueError(f"cannot read {suffix} files; save {path} as CSV, xlsx or Parquet")
    if dialect.sheet is not None and suffix not in _WORKBOOKS:
        raise ValueError(f"--sheet is for workbooks, and {path} is none")
    with path.open("rb") as file:
        try:
            if suffix in _WORKBOOKS:
                return read_workbook(file, wanted, dialect.sheet, dialect.decimal)
            if suffix in (".parquet", ".pq"):
                return _read_parquet(file, dialect.decimal)
            data = _as_utf8(_content(file, path), dialect.encoding)
            return read_delimited(data, wanted, as_text, dialect.decimal)
        except UnicodeError:
            raise ValueError(
                f"{path} is not {dialect.encoding} text; name its encoding, "
                "such as --encoding cp1252 (Excel on Windows) or --encoding utf-16"
            ) from None
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged, or is no {suffix} file: {error}") from None


def _content(file: IO[bytes], path: Path) -> Bytes:
    data: Bytes
    if path.suffix.lower() == ".gz":
        data = gzip.GzipFile(fileobj=file).read(MOST_BYTES + 1)
    elif path.stat().st_size:  # mapped, since copying it would keep all cores but one waiting
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    else:  # empty, or a pipe
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise ValueError(f"a text table may have {MOST_BYTES:,} bytes; save {path} as Parquet")
    return data


def _as_utf8(data: Bytes, encoding: str) -> Bytes:
    try:
        return data if encoding == "utf-8" else str(data, encoding).encode()
    except LookupError:
        raise ValueError(f"--encoding must be one such as cp1252, not {encoding!r}") from None


def _read_parquet(file: IO[bytes], decimal: str | None) -> Table:
    from pyarrow.parquet import ParquetFile

    source = ParquetFile(file)
    check_width(len(source.schema_arrow))
    table = source.read()
    if not table.num_columns:
        raise ValueError("the table has no columns")
    header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    cells = list(map(_numbers_or_text, table.columns))
    return Table.from_cells(header, cells, np.arange(table.num_rows) + 1, Notation(decimal or "."))


def _numbers_or_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return cells
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:  # lists, structures and raw bytes
        return pa.chunked_array([[None if c is None else str(c) for c in cells.to_pylist()]], "str")
