"""Columns' names: when two are the same, and which row of a file holds them."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from gp.engine import checks

HEAD_ROWS = 200
"""The header must be among this many rows."""


def tidy(text: str) -> str:
    """The text with single plain spaces, and its accents in one form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(name: str) -> str:
    """What is left of a name when spaces and letter case do not matter."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find(name: str, names: Sequence[str]) -> int:
    """The place of `name` among `names`. The exact spelling wins, so `M` and `m` may both exist."""
    places = [place for place, each in enumerate(names) if each == tidy(name)]
    places = places or [place for place, each in enumerate(names) if key(each) == key(name) != ""]
    if len(places) > 1:
        numbers = " and ".join(str(place + 1) for place in places)
        raise ValueError(f"columns {numbers} could each be {name!r}; give them different names")
    if not places:
        hint = checks.suggestion(name, filter(None, names))
        if all(re.fullmatch(r"[-+\d.,eE]*", each) for each in names):
            hint = "The table's first row must name its columns."
        raise ValueError(f"there is no column {name!r}. {hint}")
    return places[0]


def header_of(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, int]:
    """Which row is the header, and how many of the wanted names it has.

    It is the first row with the most of those names and then the most different words, which
    passes over titles, export details and rows of group names.
    """
    keys = set(map(key, wanted)) - {""}

    def merit(row: Sequence[str]) -> tuple[int, int]:
        cells = set(map(key, row))
        return len(keys & cells), sum(any(map(str.isalpha, cell)) for cell in cells)

    merits = list(map(merit, rows))
    best = max(merits)
    if best[0]:
        return merits.index(best), best[0]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next(
        place for place, count in enumerate(filled) if 2 * count >= max(filled) + bool(count)
    ), 0
