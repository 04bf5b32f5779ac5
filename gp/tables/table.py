"""A table as its file has it, before any column is put to use."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain, repeat
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gp.reports.formatting import listed
from gp.tables import names
from gp.tables.column import Column
from gp.tables.dialect import Dialect, option
from gp.tables.header import Header
from gp.tables.notation import Notation

MAX_COLUMNS = 10_000
_NO_ROWS = "the table has a header, but no rows below it"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: NDArray[np.int64]
    """The numbers that its rows have in the file."""
    notes: list[str]
    """What the user should know about how it was read."""
    separator: str | None = None
    """What stands between the cells, in a text file."""

    @classmethod
    def from_cells(
        cls,
        header: Header,
        cells: Sequence[pa.ChunkedArray],
        rows: NDArray[np.int64],
        notation: Notation,
        dialect: Dialect,
        notes: Sequence[str] = (),
        separator: str | None = None,
    ) -> Self:
        """The table without spaces around its cells, or columns with nothing at all."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            texts = pool.map(_trimmed, (each for each in cells if each.type == pa.string()))
            cells = [next(texts) if each.type == pa.string() else each for each in cells]
        units = chain(header.units, repeat(""))
        columns = [
            Column(name, each, rows, notation, dialect.date_format, unit * (unit != name))
            for name, each, unit in zip(header.names, cells, units, strict=False)
            if name or each.null_count < len(each)
        ]
        skipped = [f"Passed over rows {listed(header.skipped)}, above the data."]
        return cls(columns, rows, [*skipped * bool(header.skipped), *notes], separator)

    def __getitem__(self, name: str) -> Column:
        fitting = self._by_key.get(names.key(name), [])
        fitting = (  # the closest spelling wins: `M`, `m` and `m (error)` may all exist
            [each for each in fitting if each.name == names.tidy(name)]
            or [each for each in fitting if names.key(each.name) == names.key(name)]
            or [each for each in fitting if names.without_unit(each.name) == names.tidy(name)]
            or fitting
        )
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            found = [repr(each.name) for each in fitting]
            advice = "rename them" if len(set(found)) == 1 else "give the name in full"
            raise ValueError(f"the columns {' and '.join(found)} could each be {name!r}; {advice}")
        raise ValueError(
            f"there is no column {name!r}. {names.hint(name, [c.name for c in self.columns])}"
        )

    def __contains__(self, name: str) -> bool:
        return names.key(name) in self._by_key

    @cached_property
    def _by_key(self) -> dict[str, list[Column]]:
        columns = defaultdict(list)
        for column in self.columns:
            for key in names.keys_of(column.name) - {""}:
                columns[key].append(column)
        return dict(columns)

    def pick(self, lists: Sequence[str]) -> list[Column]:
        """The columns named in an option's values, each one name or several with commas."""
        parts = ([each] if each in self else each.split(",") for each in lists)
        return list(dict.fromkeys(self[name] for part in parts for name in part))

    def without_empty_rows(self) -> Self:
        if not all(each.cells.null_count for each in self.columns):
            return self
        filled = reduce(pc.or_, (each.cells.is_valid() for each in self.columns)).to_numpy()
        if not filled.any():
            raise ValueError(_NO_ROWS)
        return self.filtered(filled)

    def filtered(self, kept: NDArray[np.bool_]) -> Self:
        rows = self.rows[kept]
        columns = [replace(each, cells=each.cells.filter(kept), rows=rows) for each in self.columns]
        return replace(self, columns=columns, rows=rows)


def check_shape(header: Header, columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"a table may have {MAX_COLUMNS:,} columns, not {columns:,}")
    if header.doubt:
        raise ValueError(f"{header.doubt}; give the row of names with {option('header')}")
    if not rows:
        raise ValueError(_NO_ROWS)


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    has_empty = pc.min(pc.binary_length(cells)).as_py() == 0
    return pc.if_else(pc.equal(cells, ""), None, cells) if has_empty else cells
