"""One column's cells, and what they are: numbers, labels, times or names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from gp.tables import times
from gp.tables.dialect import option
from gp.tables.names import tidy
from gp.tables.notation import AMBIGUOUS, NA_VALUES, SYMBOL, Notation

MAX_LABELS = 20
FRACTION = "fraction"
"""The unit of cells such as 5%, which are read as 0.05."""
_SAMPLE = 1000
_MAX_LISTED = 10

_BOOLEANS = ["false", "true"]
_NUMBER = "|".join(Notation(mark).pattern() for mark in ".,")
_BOUND = r"^[<>≤≥]=? ?-?[\d.,]+([eE][-+]?\d+)?$"
_QUANTITY = r"^([A-Z]{3} )?[^\pL\d\[{#]{0,3}\d[\d.,\s']*([eE][-+]?\d+)?(\D{1,12}\d?)?$"
"""A number with something around it, such as "(5)" or "5 m/s2"."""

Values: TypeAlias = NDArray[np.float64] | ExtensionArray
"""Numbers, or else labels or times."""


class Kind(Enum):
    NUMBERS = auto()
    BOOLEANS = auto()
    LABELS = auto()
    DATES = auto()
    DURATIONS = auto()
    NAMES = auto()
    EMPTY = auto()


@dataclass(eq=False)
class Column:
    name: str
    cells: pa.ChunkedArray
    """Trimmed text, or numbers or times if the file has types; null where a cell is empty."""
    rows: NDArray[np.int64]
    """Each cell's row in the file, counted from 1 as a spreadsheet does."""
    notation: Notation
    """How the table as a whole writes numbers."""
    date_format: str | None = None
    stated_unit: str = ""

    @cached_property
    def kind(self) -> Kind:
        if self.cells.null_count == len(self.cells):
            return Kind.EMPTY
        if pa.types.is_temporal(self.cells.type):
            return Kind.DURATIONS if pa.types.is_duration(self.cells.type) else Kind.DATES
        if self._plain_numbers is not None:
            return Kind.NUMBERS
        if not len(sample := self._sample):
            return Kind.EMPTY
        if _match_rate(sample, _NUMBER) >= 0.5:
            return Kind.NUMBERS
        if _match_rate(sample, f"(?i)^({'|'.join(_BOOLEANS)})$") == 1:
            return Kind.BOOLEANS
        for kind, pattern in (Kind.DURATIONS, times.DURATION), (Kind.DATES, times.DATE):
            if _match_rate(sample, pattern) >= 0.5:
                return kind
        spellings = sample.unique()
        if few := len(spellings) <= MAX_LABELS:  # then include those that the sample missed
            spellings = _missing_as_null(pa.array(self._labels.categories)).drop_null()
        # Measurements remain so, however many of them are "<0.5" or "n.d.".
        if _match_rate(spellings, _NUMBER) and _match_rate(spellings, f"{_NUMBER}|{_BOUND}") > 0.5:
            return Kind.NUMBERS
        most = min(MAX_LABELS, max(2, (len(self.cells) - self.cells.null_count) * 2 // 3))
        if few and len(self._labels.categories) <= most:
            return Kind.LABELS
        # Leaving out "12 kg" as if it were a name would hide an input that the user meant to give.
        return Kind.NUMBERS if _match_rate(sample, _QUANTITY) >= 0.5 else Kind.NAMES

    @property
    def gaps(self) -> int:
        """How many cells have no value."""
        if self._plain_numbers is not None:
            return int(np.count_nonzero(np.isnan(self._plain_numbers.to_numpy())))
        as_written = self.kind is Kind.LABELS or self.cells.type != pa.string()
        return int((self.cells if as_written else _missing_as_null(self.cells)).null_count)

    @property
    def unit(self) -> str:
        """From the row of units, or else the currency in the cells."""
        return FRACTION if self._symbol == "%" else self.stated_unit or self._symbol

    @property
    def readable_numbers(self) -> NDArray[np.float64]:
        """With NaN for each cell that is no number."""
        return self._parsed[0]

    @property
    def is_text(self) -> bool:
        """Whether it is free text, such as names, or IP addresses that only look like dates."""
        looks_like_dates = self.kind is Kind.DATES and self.cells.type == pa.string()
        return self.kind is Kind.NAMES or (
            looks_like_dates and not self._parsed_times[1][0].count()
        )

    def values(self) -> Values:
        """The cells as times, labels or numbers, according to the column's kind."""
        if self.kind in (Kind.DATES, Kind.DURATIONS):
            return self.times()
        return self.labels() if self.kind in (Kind.LABELS, Kind.NAMES) else self.numbers()

    def numbers(self) -> NDArray[np.float64]:
        """The values, with NaN for an empty cell. Any other cell that is no number is refused."""
        require_numbers([self])
        if np.isinf(values := self._parsed[0]).any():
            raise self.error(int(np.isinf(values).argmax()), "is not a finite number")
        return values

    def times(self) -> ExtensionArray:
        """Dates or durations, with NaT for an empty cell."""
        if pa.types.is_temporal(self.cells.type):
            return self.cells.to_pandas().array
        cells, (parsed, *others) = self._parsed_times
        form, ways = "%d/%m/%Y", "the day or the month first, or a short year"
        if parsed.dtype.kind == "m":
            form, ways = "%M:%S", "hours or minutes first"
        advice = f"give the format, such as {form!r}, with {option('date_format')}"
        if (invalid := parsed.isna() & cells.notna()).any():
            raise self.error(
                int(invalid.argmax()),
                f"is not a date or time like the first; correct it, or {advice}",
            )
        for other in others:
            if (differs := (parsed != other) & cells.notna()).any():
                raise self.error(int(differs.argmax()), f"could have {ways}; {advice}")
        return parsed.array

    def labels(self) -> pd.Categorical:
        """The cells as text, with NaN for an empty one."""
        if self.kind is Kind.BOOLEANS:
            return _categorical(pc.utf8_lower(_missing_as_null(self.cells)))
        return self._labels

    def text(self) -> pa.ChunkedArray:
        cells = self.cells
        if pa.types.is_temporal(cells.type):
            return pa.chunked_array([pa.array(cells.to_pandas().astype("string"), pa.string())])
        if pa.types.is_floating(cells.type):  # a code of 13 digits would get an exponent
            whole = pc.cast(cells, pa.int64(), safe=False)
            is_whole = pc.equal(pc.cast(whole, cells.type, safe=False), cells)
            text = pc.if_else(is_whole, whole.cast(pa.string()), cells.cast(pa.string()))
            return pc.if_else(pc.is_nan(cells), None, text)
        return cells.cast(pa.string())

    def error(self, place: int, problem: str) -> ValueError:
        return ValueError(f"{self._cell(place)} {problem}")

    def _cell(self, place: int) -> str:
        cell = str(self.cells[place].as_py())
        shown = cell if len(cell) <= 60 else f"{cell[:57]}..."
        return f"row {self.rows[place]}, column {self.name!r}: {shown!r}"

    @cached_property
    def _sample(self) -> pa.ChunkedArray:
        """A sample of the filled cells as text. It is random, as a table's rows often cycle."""
        filled = self.text().drop_null()
        drawn = _missing_as_null(_random_sample(filled)).drop_null()
        return drawn if len(drawn) else _random_sample(_missing_as_null(filled).drop_null())

    @cached_property
    def _symbol(self) -> str:
        """The usual currency or percent sign, if the cells have any."""
        if self.kind is not Kind.NUMBERS or self._plain_numbers is not None:
            return ""
        return next(iter(_symbols(self._sample).drop_null().to_pandas().mode()), "")

    @cached_property
    def _parsed(self) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """The numbers, and the places of the cells that hold something else."""
        if self._plain_numbers is not None:
            return self._plain_numbers.to_numpy(), np.empty(0, np.intp)
        cells = _missing_as_null(self.text())
        if self.kind is Kind.BOOLEANS:
            numbers = pc.cast(pc.index_in(pc.utf8_lower(cells), pa.array(_BOOLEANS)), "float64")
        else:
            numbers = self.notation.of_column(self._sample).numbers(cells, self._symbol)
        invalid = pc.and_(cells.is_valid(), numbers.is_null())
        return numbers.to_numpy(), np.flatnonzero(invalid.to_numpy())

    @cached_property
    def _parsed_times(self) -> tuple[pd.Series, list[pd.Series]]:
        """The text, and the times that it may stand for."""
        cells = _missing_as_null(self.text()).to_pandas()
        stated = f"{self.stated_unit} {self.name}"
        if self.kind is Kind.DURATIONS:
            return cells, times.duration_candidates(cells, stated)
        return cells, times.date_candidates(cells, self.date_format, stated)

    @cached_property
    def _labels(self) -> pd.Categorical:
        return _categorical(self.text())

    @cached_property
    def _plain_numbers(self) -> pa.ChunkedArray | None:
        if pa.types.is_temporal(self.cells.type):
            return None
        if not pa.types.is_string(self.cells.type):
            return pc.cast(self.cells, pa.float64(), safe=False)
        # A cast that fails is slow, so it is tried on the first cells.
        if self.notation.plain_numbers(self.cells[:_SAMPLE]) is None:
            return None
        return self.notation.plain_numbers(self.cells)


def require_numbers(columns: Iterable[Column]) -> None:
    """Raise a `ValueError` that lists these columns' non-numeric cells in row order, if any."""
    places = {column: column._parsed[1] for column in columns}
    invalid = [(int(place), each) for each in places for place in places[each][:_MAX_LISTED]]
    if not invalid:
        return
    (place, column), *others = sorted(invalid, key=lambda each: each[0])[:_MAX_LISTED]
    cell, problem = column.text()[place : place + 1], "is not a number"
    if _match_rate(cell, _NUMBER):
        if (_symbols(cell)[0].as_py() or "") != column._symbol:
            problem += f" in {column._symbol or 'the same unit'}, as the column's others are"
        elif AMBIGUOUS.fullmatch(cell[0].as_py()):
            advice = f"say whether its decimal mark is . or , with {option('decimal')}"
            raise column.error(place, f"could have decimals or thousands; {advice}")
        else:
            problem += f" where the decimal mark is {column.notation.decimal!r} (see --decimal)"
    advice = "correct the cell or empty it"
    if more := sum(map(len, places.values())) - 1:
        cells = [each._cell(at) for at, each in others] + ["..."] * (more > len(others))
        problem += f", like {more:,} more ({'; '.join(cells)})"
        advice = "write bare numbers there, or empty the cells"
    if not any(at for at, _ in invalid):
        advice += "; if it holds units, put them in brackets"
    elif len(places) <= 2 and max(at for at, _ in invalid) < _MAX_LISTED:  # key,value details
        advice += f"; if the header is further down, give its row with {option('header')}"
    raise column.error(place, f"{problem}; {advice}")


def notes_on_units(columns: Sequence[Column]) -> list[str]:
    """Notes on the units that these columns are read in."""
    units = [f"{each.name!r} in {each.unit}" for each in columns if each.unit not in ("", FRACTION)]
    shares = [repr(each.name) for each in columns if each._symbol == "%"]
    notes = [f"Units: {', '.join(units)}."] * bool(units)
    return notes + [f"Read 5% as 0.05 in {', '.join(shares)}."] * bool(shares)


def _match_rate(cells: pa.ChunkedArray, pattern: str) -> float:
    return float(pc.mean(pc.match_substring_regex(cells, pattern)).as_py() or 0)


def _symbols(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.struct_field(pc.extract_regex(cells, f"(?P<symbol>{SYMBOL})"), [0])


def _random_sample(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if len(cells) <= _SAMPLE:
        return cells
    rng, step = np.random.default_rng(0), len(cells) // _SAMPLE
    parts = [each.take(rng.choice(len(each), len(each) // step, False)) for each in cells.chunks]
    return pa.chunked_array([pa.concat_arrays(parts)])  # a pattern is compiled for each chunk


def _categorical(cells: pa.ChunkedArray) -> pd.Categorical:
    encoded = cells.dictionary_encode().combine_chunks()
    tidied = [tidy(spelling) for spelling in encoded.dictionary.to_pylist()]
    labels = pd.Index(sorted(set(tidied)))
    codes = np.append(labels.get_indexer(tidied), -1).astype(np.min_scalar_type(-len(labels) - 2))
    places = codes.take(encoded.indices.fill_null(-1).to_numpy())
    return pd.Categorical.from_codes(places, labels, validate=False)


def _missing_as_null(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(NA_VALUES)), None, cells)
