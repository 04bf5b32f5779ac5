"""How numbers are written: the decimal mark, marks between thousands, currencies and percent."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_SPACERS = f"{_SPACES}'\N{RIGHT SINGLE QUOTATION MARK}"
_MINUS = "\N{MINUS SIGN}"
_SIGN = f"[-+{_MINUS}]?"

SYMBOL = r"%|[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|kr|zł|Kč"

NA_VALUES = ("na", "n/a", "#n/a", "nan", "-nan", "nat", "null")
"""In any letter case, these stand for an empty cell among numbers."""

AMBIGUOUS = re.compile(r"\D*[1-9][0-9]{0,2}[.,][0-9]{3}\D*")
"""Such as 1,234: a little over one, or over a thousand."""


class Notation(NamedTuple):
    decimal: str = "."
    grouped: bool = True
    """Whether the other mark is known to stand between thousands. If not, it is refused."""

    def pattern(self, symbol: str = SYMBOL) -> str:
        """The regular expression for a number, with or without a currency or percent `symbol`."""
        mark, space = re.escape(self.decimal), f"[{_SPACES}]?"
        grouped = rf"[1-9]\d{{0,2}}(?:[{self._between}]\d{{3}})+(?:{mark}\d*)?"
        plain = rf"(?:\d+{mark}?\d*|{mark}\d+)(?:(?:[eE][-+]?|[dD][-+])\d+)?|\d*{mark}\d+[dD]\d+"
        digits, symbol = f"(?:{grouped}|{plain})", f"(?:{symbol})"
        before = f"(?:{_SIGN}{symbol}{space}|{symbol}{space}{_SIGN}){digits}"
        return f"^(?:{before}|{_SIGN}{digits}(?:{space}{symbol})?)$"

    @property
    def _between(self) -> str:
        return _SPACERS + ",.".replace(self.decimal, "") * self.grouped

    def plain_numbers(self, cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
        """The fast way, for a column of nothing but bare numbers and empty cells."""
        if self.decimal == ",":
            if pc.any(pc.match_substring(cells, ".")).as_py():
                return None
            cells = pc.replace_substring(cells, ",", ".")
        try:
            return pc.cast(cells, pa.float64())
        except pa.ArrowInvalid:
            return None

    def numbers(self, cells: pa.ChunkedArray, symbol: str) -> pa.ChunkedArray:
        """The cells' values, with null for each that is no number or has another symbol."""
        fits = pc.match_substring_regex(cells, self.pattern(re.escape(symbol)))
        if symbol == "%":  # 7 among percentages could be 7% or 700%
            fits = pc.and_(fits, pc.match_substring(cells, symbol))
        cells = pc.if_else(fits, cells, None)
        cells = pc.replace_substring_regex(cells, f"[{self._between}{symbol}]", "")
        for written, plain in (_MINUS, "-"), (self.decimal, "."), ("D", "e"), ("d", "e"):
            cells = pc.replace_substring(cells, written, plain)
        return pc.divide(pc.cast(cells, pa.float64()), 100.0 if symbol == "%" else 1.0)

    def of_column(self, sample: pa.ChunkedArray) -> "Notation":
        """One column's notation: its cells may settle the thousands, or show the other mark."""
        shown, other = decimal_evidence(sample), ",.".replace(self.decimal, "")
        if not shown[self.decimal] and 2 * shown[other] > len(sample):
            return Notation(other)
        return Notation(self.decimal, self.grouped or bool(shown[self.decimal]))


def decimal_evidence(cells: pa.ChunkedArray) -> dict[str, int]:
    """For each decimal mark, how many of the cells are numbers with that one only."""
    cells = cells.combine_chunks()
    point, comma = (pc.match_substring_regex(cells, Notation(mark).pattern()) for mark in ".,")
    return {".": pc.and_not(point, comma).true_count, ",": pc.and_not(comma, point).true_count}


def notation_of(
    columns: Sequence[Sequence[str]], given: str | None, separator: str = ""
) -> Notation:
    """The mark that most of a table's cells show.

    Only where all show a point is "1,234" over a thousand. "1.234" beside decimal commas is as
    often a column pasted from another program.
    """
    if given is not None:
        return Notation(given)
    most = max(5, 5000 // max(1, len(columns)))
    marked = [
        [*islice((c.strip() for c in each if "." in c or "," in c), most)] for each in columns
    ]
    shown = decimal_evidence(pa.chunked_array(marked, pa.string()))
    is_open = separator != "," and not any(shown.values())
    usual = "," if separator == ";" or (is_open and _points_may_group(columns)) else "."
    mark = max(usual + ".,", key=shown.__getitem__)
    return Notation(mark, usual == "." and bool(shown["."]) and not shown[","])


def _points_may_group(columns: Sequence[Sequence[str]]) -> bool:
    """Whether 1.500 may mean 1500: beside 31.01.2024 or 5 €, or in a column that also has 980."""
    texts = ["\n".join(map(str.strip, each)) for each in columns]

    def having(pattern: str) -> set[int]:
        return {at for at, text in enumerate(texts) if re.search(pattern, text, re.MULTILINE)}

    return bool(having(r"^\D*\d+\.\d{3}\b")) and bool(
        having(r"^\d\d?\.\d\d?\.(\d\d){1,2}( |$)|\d\s?€$")
        or having(r"^-?[1-9]\d{0,2}$") & having(r"^-?\d+\.\d\d0$")
    )
