"""A table as its file has it, before any column is put to use."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gp.cli.tables import names
from gp.cli.tables.column import Column
from gp.cli.tables.notation import Notation

MOST_COLUMNS = 10_000
NO_ROWS = "the table has a header, but no rows below it"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: NDArray[np.int64]
    """The numbers that its rows have in the file."""
    notes: list[str]
    """What the user should know about how it was read."""

    @classmethod
    def from_cells(
        cls,
        header: Sequence[str],
        cells: Sequence[pa.ChunkedArray],
        rows: NDArray[np.int64],
        notation: Notation,
        notes: Sequence[str] = (),
    ) -> Self:
        """The table without spaces around its cells, empty rows, or columns with nothing at all."""
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            texts = pool.map(_trimmed, (each for each in cells if each.type == pa.string()))
            cells = [next(texts) if each.type == pa.string() else each for each in cells]
        if all(each.null_count for each in cells):
            filled = reduce(pc.or_, (each.is_valid() for each in cells)).to_numpy()
            cells, rows = [each.filter(filled) for each in cells], rows[filled]
        if not len(rows):
            raise ValueError(NO_ROWS)
        columns = [
            Column(name, each, rows, notation)
            for name, each in zip(map(names.tidy, header), cells, strict=True)
            if name or each.null_count < len(each)
        ]
        return cls(columns, rows, list(notes))

    def __getitem__(self, name: str) -> Column:
        places = self._places.get(names.key(name), [])
        exact = [place for place in places if self.columns[place].name == names.tidy(name)]
        places = exact or places  # the exact spelling wins: `M` and `m` may both exist
        if len(places) == 1:
            return self.columns[places[0]]
        if places:
            found = " and ".join(repr(self.columns[place].name) for place in places)
            raise ValueError(f"the columns {found} could each be {name!r}; rename them")
        raise ValueError(
            f"there is no column {name!r}. {names.hint(name, [c.name for c in self.columns])}"
        )

    def __contains__(self, name: str) -> bool:
        return names.key(name) in self._places

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, column in enumerate(self.columns):
            if column.name:
                places[names.key(column.name)].append(place)
        return dict(places)

    def pick(self, lists: Sequence[str]) -> list[Column]:
        """The columns named in an option's values, each one name or several with commas."""
        parts = ([each] if each in self else each.split(",") for each in lists)
        return list(dict.fromkeys(self[name] for part in parts for name in part))

    def without_last_row(self, note: str) -> Self:
        rows = self.rows[:-1]
        columns = [replace(each, cells=each.cells[:-1], rows=rows) for each in self.columns]
        return replace(self, columns=columns, rows=rows, notes=[*self.notes, note])


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise ValueError(f"a table may have {MOST_COLUMNS:,} columns, not {columns:,}")


def _trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = pc.utf8_trim_whitespace(cells)
    has_empty = pc.min(pc.binary_length(cells)).as_py() == 0
    return pc.if_else(pc.equal(cells, ""), None, cells) if has_empty else cells
