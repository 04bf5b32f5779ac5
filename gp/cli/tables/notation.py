"""How numbers are written: the decimal mark, and marks between thousands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

_SPACERS = (
    " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
)
_OTHER = {".": ",", ",": "."}
_WITNESSES = 5000
_MINUS = "\N{MINUS SIGN}"

NO_NUMBER = ("na", "n/a", "#n/a", "nan", "-nan", "null")
"""In any letter case, these stand for an empty cell among numbers."""

AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
"""Such as 1,234: a little over one, or over a thousand."""


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    settled: bool = True
    """Whether the table shows its decimal mark. If not, the other mark is never accepted."""

    @property
    def pattern(self) -> str:
        mark = re.escape(self.decimal)
        grouped = rf"[1-9][0-9]{{0,2}}(?:[{self._between}][0-9]{{3}})+(?:{mark}[0-9]*)?"
        plain = rf"(?:[0-9]+{mark}?[0-9]*|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"
        return rf"^[-+{_MINUS}]?(?:{grouped}|{plain})$"

    @property
    def _between(self) -> str:
        return _SPACERS + _OTHER[self.decimal] * self.settled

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

    def numbers(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        """The cells' values, with null for each that is no number."""
        cells = pc.if_else(pc.match_substring_regex(cells, self.pattern), cells, None)
        cells = pc.replace_substring_regex(cells, f"[{self._between}]", "")
        cells = pc.replace_substring(pc.replace_substring(cells, _MINUS, "-"), self.decimal, ".")
        return pc.cast(cells, pa.float64())


def notation_of(cells: Iterable[str], given: str | None, usual: str) -> Notation:
    """The notation that reads most of the cells which only one of the two can read."""
    if given is not None:
        return Notation(given)
    marked = (cell.strip() for cell in cells if "." in cell or "," in cell)
    witnesses = pa.array(islice(marked, _WITNESSES), pa.string())
    point, comma = (pc.match_substring_regex(witnesses, Notation(mark).pattern) for mark in ".,")
    lead = point.true_count - comma.true_count
    return Notation("." if lead > 0 else ",") if lead else Notation(usual, settled=False)
