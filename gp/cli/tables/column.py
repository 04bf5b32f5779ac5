"""One column's cells, and what they are: numbers, labels, dates or names."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gp.cli.tables.names import tidy
from gp.cli.tables.notation import AMBIGUOUS, NO_NUMBER, Notation

MOST_LABELS = 20
_SAMPLE = 1000
_MOST_STRAYS = 10
_RARE, _COMMON = 2, 5  # rows with a label
_CODE = re.compile(r"\d+|\b\w\b")

_TRUTHS = ["false", "true"]
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NUMBER = re.compile("|".join(Notation(mark).pattern for mark in ".,"))
_DATE = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}(?!\d)|\d{{4}}-\d\d$|\d\d?:\d\d"
    rf"|\d\d?[-. ]+{_MONTH}\b|{_MONTH}[-. ]+\d",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"(?:[A-Z]{3} )?[^\w\[{]{0,3}\d[\d.,\s']*(?:[eE][-+]?\d+)?(?:\D{1,12}\d?)?$")
"""A number with something around it, such as "$5", "(5)" or "5 m/s2"."""


class Kind(Enum):
    NUMBERS = auto()
    TRUTHS = auto()
    LABELS = auto()
    DATES = auto()
    NAMES = auto()
    EMPTY = auto()


@dataclass(eq=False)
class Column:
    name: str
    cells: pa.ChunkedArray
    """Trimmed text, or numbers if the file has types; null where a cell is empty."""
    rows: NDArray[np.int64]
    """Each cell's row in the file, counted from 1 as a spreadsheet does."""
    notation: Notation

    @cached_property
    def kind(self) -> Kind:
        if self.cells.null_count == len(self.cells):
            return Kind.EMPTY
        if self._plain_numbers is not None:
            return Kind.NUMBERS
        filled = self.cells.drop_null()
        drawn = _without_placeholders(_drawn(filled)).drop_null()
        if not len(drawn):
            drawn = _drawn(_without_placeholders(filled).drop_null())
        if not (sample := drawn.to_pylist()):
            return Kind.EMPTY

        def mostly(pattern: re.Pattern[str]) -> bool:
            return 2 * len(list(filter(pattern.match, sample))) >= len(sample)

        if mostly(_NUMBER):
            return Kind.NUMBERS
        if {cell.lower() for cell in sample} <= set(_TRUTHS):
            return Kind.TRUTHS
        if mostly(_DATE):
            return Kind.DATES
        most = min(MOST_LABELS, max(2, len(filled) * 2 // 3))
        if len(set(sample)) <= most and len(self._labels.categories) <= most:
            return Kind.LABELS
        # Leaving out "12 kg" as if it were a name would hide an input that the user meant to give.
        return Kind.NUMBERS if mostly(_QUANTITY) else Kind.NAMES

    @property
    def gaps(self) -> int:
        """How many cells have no value."""
        if self._plain_numbers is not None:
            return int(np.count_nonzero(np.isnan(self._values)))
        cells = self.cells if self.kind is Kind.LABELS else _without_placeholders(self.cells)
        return int(cells.null_count)

    def numbers(self) -> NDArray[np.float64]:
        """The values, with NaN for an empty cell. Any other cell that is no number is refused."""
        if np.isinf(self._values).any():
            raise self.error(int(np.isinf(self._values).argmax()), "is not a finite number")
        return self._values

    def labels(self) -> pd.Categorical:
        """The cells as text, with NaN for an empty one."""
        if self.kind is Kind.TRUTHS:
            return _categorical(pc.utf8_lower(_without_placeholders(self.cells)))
        return self._labels

    def text(self) -> pa.ChunkedArray:
        return pc.cast(self.cells, pa.string())

    def check_spelling(self, labels: pd.Categorical) -> None:
        """Refuse "Steel" or a rare "stele" beside "steel". Neither is merged: it may be meant."""
        seen: dict[str, str] = {}
        counts = labels.value_counts().sort_values(ascending=False, kind="stable")
        for label, count in counts.items():
            bare = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if bare in seen:
                problem = f"is {seen[bare]!r} in other rows"
            elif count <= _RARE and (
                meant := _misspelt(bare, [each for each in seen if counts[seen[each]] >= _COMMON])
            ):
                problem = f"is rare, and may be a slip for {seen[meant]!r}"
            else:
                seen[bare] = label
                continue
            raise self.error(
                int((labels == label).argmax()),
                f"{problem}; spell them alike, or keep them apart with --categorical {self.name!r}",
            )

    def error(self, place: int, problem: str) -> ValueError:
        return ValueError(f"{self._cell(place)} {problem}")

    def _cell(self, place: int) -> str:
        cell = str(self.cells[place].as_py())
        shown = cell if len(cell) <= 60 else f"{cell[:57]}..."
        return f"row {self.rows[place]}, column {self.name!r}: {shown!r}"

    @cached_property
    def _values(self) -> NDArray[np.float64]:
        refuse_strays([self])
        return np.asarray(self._parsed[0].to_numpy())

    @cached_property
    def _parsed(self) -> tuple[pa.ChunkedArray, NDArray[np.intp]]:
        """The numbers, and the places of the cells that hold something else."""
        if self._plain_numbers is not None:
            return self._plain_numbers, np.empty(0, np.intp)
        cells = _without_placeholders(self.cells)
        if self.kind is Kind.TRUTHS:
            numbers = pc.cast(pc.index_in(pc.utf8_lower(cells), pa.array(_TRUTHS)), "float64")
        else:
            numbers = self.notation.numbers(cells)
        return numbers, np.flatnonzero(pc.and_(cells.is_valid(), numbers.is_null()).to_numpy())

    @cached_property
    def _labels(self) -> pd.Categorical:
        return _categorical(self.text())

    @cached_property
    def _plain_numbers(self) -> pa.ChunkedArray | None:
        if self.cells.type == pa.float64():
            return self.cells
        if not pa.types.is_string(self.cells.type):
            return pc.cast(self.cells, pa.float64(), safe=False)
        # A cast that fails is slow, so the first cells go ahead.
        if self.notation.plain_numbers(self.cells[:_SAMPLE]) is None:
            return None
        return self.notation.plain_numbers(self.cells)


def refuse_strays(columns: Iterable[Column]) -> None:
    """Name the cells of these columns that are no numbers, together and in row order."""
    places = {column: column._parsed[1] for column in columns}
    strays = [(int(place), each) for each in places for place in places[each][:_MOST_STRAYS]]
    if not strays:
        return
    (place, column), *others = sorted(strays, key=lambda stray: stray[0])[:_MOST_STRAYS]
    cell = column.cells[place].as_py()
    if AMBIGUOUS.fullmatch(cell):
        advice = "give the table's decimal mark with --decimal . or --decimal ,"
        raise column.error(place, f"could have decimals or thousands; {advice}")
    problem = "is not a number"
    if _NUMBER.match(cell):
        problem += f" where the decimal mark is {column.notation.decimal!r} (see --decimal)"
    advice = "correct the cell or empty it"
    if more := sum(map(len, places.values())) - 1:
        cells = [each._cell(at) for at, each in others] + ["..."] * (more > len(others))
        problem += f", like {more:,} more ({'; '.join(cells)})"
        advice = "write bare numbers there, or empty the cells"
    if not any(at for at, _ in strays):
        advice += "; or delete the row, if it holds units"
    raise column.error(place, f"{problem}; {advice}")


def _misspelt(label: str, usual: list[str]) -> str | None:
    """Which it is a slip for. "S235" is none for "S275", nor "type A" for "type B"."""
    alike = [
        each
        for each in usual
        if abs(len(each) - len(label)) <= 1 and _CODE.findall(each) == _CODE.findall(label)
    ]
    return next(iter(get_close_matches(label, alike, 1, 0.75)), None)


def _drawn(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A sample, at random because a table's rows often come in cycles."""
    if len(cells) <= _SAMPLE:
        return cells
    rng, step = np.random.default_rng(0), len(cells) // _SAMPLE
    parts = [each.take(rng.choice(len(each), len(each) // step, False)) for each in cells.chunks]
    return pa.chunked_array(parts, cells.type)


def _categorical(cells: pa.ChunkedArray) -> pd.Categorical:
    encoded = cells.dictionary_encode().combine_chunks()
    tidied = [tidy(spelling) for spelling in encoded.dictionary.to_pylist()]
    labels = pd.Index(sorted(set(tidied)))
    codes = np.append(labels.get_indexer(tidied), -1).astype(np.min_scalar_type(-len(labels) - 2))
    places = codes.take(encoded.indices.fill_null(-1).to_numpy())
    return pd.Categorical.from_codes(places, labels, validate=False)


def _without_placeholders(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(NO_NUMBER)), None, cells)
