"""Columns' names: when two are the same, and which row of a file holds them."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence

from gp.engine import checks

HEAD_ROWS = 200
"""The header must be among this many rows."""

_NUMBER = re.compile(r"[-+.,]*\d[-+\d.,e]*")
_UNIT = re.compile(r"(?<=.)(\((?:[^()]|\([^()]*\))*\)|\[[^][]*\])$")


def tidy(text: str) -> str:
    """The text with single plain spaces, and its accents in one form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(name: str) -> str:
    """What is left of a name when spaces and letter case do not matter."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", "").split())


def without_unit(name: str) -> str:
    """Such as "Rate" of "Rate (µM/min)" or of "Rate [1/s]"."""
    return _UNIT.sub("", name).rstrip() if name.endswith((")", "]")) else name


def keys_of(name: str) -> set[str]:
    """The keys of the names that a column answers to."""
    return {key(name), without_unit(key(name))}


def hint(name: str, names: Sequence[str]) -> str:
    """A sentence for someone who asked for a column that is not among `names`."""
    spellings = {short: each for each in names if each for short in keys_of(each)}
    if all(map(_NUMBER.fullmatch, spellings)):
        return "The table's first row must name its columns."
    near = dict.fromkeys(
        spellings[each] for each in difflib.get_close_matches(key(name), spellings)
    )
    return (
        f"Did you mean {' or '.join(map(repr, near))}?"
        if near
        else checks.suggestion(name, dict.fromkeys(spellings.values()))
    )


def header_of(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, int]:
    """Which row is the header, and how many of the wanted names it has.

    Of the rows with the most of those names, it is the first that leads from words to numbers
    with the most words. That passes over titles, export details and rows of group names.
    """
    keys = set(map(key, wanted)) - {""}
    keyed = (set(key("\0".join(row)).split("\0")) - {""} for row in rows)  # a row at a time
    filled = {place: cells for place, cells in enumerate(keyed) if cells}
    if not filled:
        return 0, 0
    numbers = [len(list(filter(_NUMBER.fullmatch, cells))) for cells in filled.values()]
    merits = {
        place: (
            len(keys & {*cells, *map(without_unit, cells)}),
            bool(below and not own),
            len(cells) - own,
        )
        for (place, cells), own, below in zip(
            filled.items(), numbers, [*numbers[1:], 0], strict=True
        )
    }
    best = max(merits, key=merits.__getitem__)
    if matches := merits[best][0]:
        return best, matches
    widest = max(map(len, filled.values()))
    return next(place for place, cells in filled.items() if 2 * len(cells) > widest), 0
