"""A table as a DataFrame."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gp.engine import checks
from gp.engine.utils.files import FilePath
from gp.reports.formatting import counted
from gp.tables.column import Column, Kind, notes_on_units, require_numbers
from gp.tables.dialect import Dialect
from gp.tables.files import open_table
from gp.tables.totals import without_totals


def read_table(
    path: FilePath,
    *,
    columns: Sequence[str] = (),
    categorical: Sequence[str] = (),
    header: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read a text file, a workbook or a Parquet file as it was saved, ready for an estimator.

    Numbers become floats, a few repeated labels a category, dates `datetime64` and durations
    `timedelta64`. `attrs["units"]` has the columns' units, and `attrs["notes"]` says how the file
    was read. A cell that is wrong or reads two ways raises a `ValueError` that names it.

    Args:
        path: The file, or "planets" for the built-in table.
        columns: The only columns to read, in this order.
        categorical: Columns whose cells are labels as they are spelt, such as numeric codes.
        header: The row with the columns' names, counted from 1. By default it is found.
        encoding: Of a text file that is not UTF-8, UTF-16 or cp1252.
        decimal: "." or ",", where the table leaves it open.
        date_format: Such as "%d/%m/%Y", where the table leaves it open.
        sheet: A workbook's sheet. By default, the first visible one that holds a table.
    """
    columns, categorical = ([n] if isinstance(n, str) else [*n] for n in (columns, categorical))
    header = None if header is None else checks.whole_number("header", header, 1)
    dialect = Dialect(encoding, decimal, sheet, date_format, header)
    table = open_table(Path(path).expanduser(), [*columns, *categorical], dialect, categorical)
    count = len(table.rows)
    if len(table.columns) > 1:  # or an empty row is a missing value
        table = table.without_empty_rows()
    empty = count - len(table.rows)
    rows, table = table.rows, without_totals(table)
    if len(table.rows) < len(rows):
        warnings.warn(" ".join(table.notes), stacklevel=2)
    chosen, named = table.pick(columns) or table.columns, table.pick(categorical)
    require_numbers(each for each in chosen if each.kind is Kind.NUMBERS and each not in named)
    cells = {
        at: each.labels() if each in named else _values(each) for at, each in enumerate(chosen)
    }
    frame = pd.DataFrame(cells, copy=False)
    frame.columns = [each.name or f"#{at}" for at, each in enumerate(chosen, 1)]
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise ValueError(f"several columns are named {twice[0]!r}; rename them")
    frame.attrs["units"] = {each.name: each.unit for each in chosen if each.unit}
    skipped = [f"Skipped {counted(empty, 'empty row')}."] * bool(empty)
    frame.attrs["notes"] = [*table.notes, *skipped, *notes_on_units(chosen)]
    return frame


def _values(column: Column) -> object:
    if column.is_text:
        return column.cells.to_pandas()
    return column.values().copy()  # Arrow's memory is read-only
