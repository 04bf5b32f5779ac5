"""Which of a file's first rows name the columns and give their units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate, islice
from typing import NamedTuple, TypeAlias

from gp.reports.formatting import listed
from gp.tables.names import key, tidy, without_unit
from gp.tables.notation import NA_VALUES

HEAD_ROWS = 200
"""The header must be among this many rows."""

_MAX_METADATA_ROWS = 30
"""Above a header, more numeric rows than this are data."""

Row: TypeAlias = Sequence[str]

_VALUE = re.compile(r"(?:[A-Z]{1,2}\$)?[^\w#[]*\d(?:\d|[^\w^])*(?:[eEdDT][-+]?[\d:.+Z-]+)?\s*")
_WORD = re.compile(r"[^=]*[^\W\d][^=]*(?<![:.])")
_SYMBOL = re.compile(r"..?|.*[_(\[].*|\w*[^\W\d]\d+")
"""A name that is no word of a sentence, such as "x", "v_max" or "ch1"."""
_UNIT = re.compile(
    r"""[(\[].*[)\]]
    | [hm]+(:[ms]+)+
    | .* ([°%‰$€£¥²³^·] | \w[ ]?/[ ]?\w) .*
    | ([pnuµμmcdhkMGT]? ([mgslLAKNJWVCFHTSMΩÅ]|mol|Hz|Pa|bar|eV|Wh|cal|rad|[oO]hm)
       (-?\d)? [ *.]?){1,2}
    | (?i: (h|hr|hour|min|minute|sec|second|day|week|month|yr|year|deg(ree)?[ ]?[cfk]?|kelvin
        |in|inch|ft|mi|lb|oz|ha|gal|psi|atm|torr|rpm|mph|pp[mb]|db|au|a\.u\.|count|unit|percent
        |met(er|re)|gram|volt|celsius|usd|eur|gbp) s?)""",
    re.VERBOSE,
)


class Header(NamedTuple):
    names: list[str]
    units: list[str]
    row: int
    """Counted from 1."""
    end: int
    """How many rows lie above the data."""
    matches: int
    """How many of the wanted names it has."""
    is_data: bool
    """Whether it may be the first row of a table that has no header."""
    doubt: str = ""
    """Why another row may be the header."""
    skipped: Sequence[int] = ()
    """The other rows above the data that hold numbers."""


def find_header(rows: Sequence[Row], wanted: Collection[str], given: int | None) -> Header:
    """The row with the most wanted names, and then with the most words above the data's columns.

    That passes over titles, comments, export details and rows of group names.
    """
    numeric, used, width = _data_columns(rows)

    def is_data(row: Row) -> bool:
        return not is_comment(row) and all(
            at < len(row) and (is_value(row[at]) or _is_missing(row[at])) for at in numeric
        )

    def is_wide(row: Row) -> bool:
        return 2 * len(_cells(row, used)) >= len(used) + (not numeric)

    first = next((at for at, row in enumerate(rows) if is_data(row) and is_wide(row)), len(rows))
    keys, blanks = set(map(key, wanted)) - {""}, [*accumulate(not any(row) for row in rows)]

    def score(at: int) -> tuple[int, ...]:
        row = rows[at]
        names = {*key("\0".join(row)).split("\0")}  # a row at a time, as it may be long
        matches = len(keys & {*names, *map(without_unit, names)})
        if at >= first or not is_wide(row):
            return matches, at == first
        words = len({c for c in _cells(row, used) if _WORD.fullmatch(c) and not _is_missing(c)})
        order = at if is_comment(row) else HEAD_ROWS - at  # a header is the last of the comments
        named = not (at and is_comment(row) and _is_units(row, numeric))
        plain = not is_comment(row) or all(map(_SYMBOL.fullmatch, _uncommented(row)))
        return matches, 2 * bool(words), words, len(row) <= width, named, blanks[at], plain, order

    scores = [*map(score, range(min(len(rows), HEAD_ROWS)))]
    place = scores.index(max(scores)) if given is None else given - 1
    if not 0 <= place < len(rows):
        raise ValueError(f"header must be a row from 1 to {len(rows)}, not {given!r}")
    names, units, end = _uncommented(rows[place]), [""] * len(rows[place]), place + 1
    read = {place}
    for at in range(place + 1, first):
        row = _uncommented(rows[at])
        if not any(units) and len(row) <= max(width, len(names)) and _is_units(row, numeric):
            units = [re.sub(r"^\((.*)\)$|^\[(.*)\]$|^-$", r"\1\2", each) for each in row]
            units = [each * (not _is_missing(each)) for each in units]
            read.add(at)
        elif not any(row):
            continue
        elif not is_comment(rows[at]) or is_data(row):
            break
        end = at + 1
    matches = score(place)[0]
    unnamed = bool(numeric) and is_data(names) and not matches and given is None
    unread = (at for at in range(end) if at not in read)
    skipped = [at + 1 for at in unread if re.search(r"\d", "".join(rows[at]))]
    doubt = "" if given else _data_above(rows[:place], names)
    if not given and not matches and is_comment(rows[place]):
        for at in range(place):
            if scores[at][:-1] == scores[place][:-1] and rows[at] != rows[place]:
                doubt = f"the comments in rows {at + 1} and {place + 1} could each name the columns"
    if unnamed or not any(names):
        doubt = f"the table's first row must name its columns, but row {place + 1} looks like data"
    return Header(names, units, place + 1, end, matches, unnamed, doubt, skipped)


def _data_above(rows: Sequence[Row], names: Row) -> str:
    """A message if the rows above a header are data: many, all numeric or under the same names."""
    filled = {at: [c for c in map(tidy, row) if c] for at, row in enumerate(rows, 1)}
    data = [at for at, row in filled.items() if any(map(is_value, row)) and not is_comment(row)]
    if len(data) > _MAX_METADATA_ROWS or any(
        (len(filled[at]) > 1 and all(map(is_value, filled[at])))
        or any(row and row[:2] == names[: len(row[:2])] for row in map(filled.get, range(at)))
        for at in data
    ):
        return f"row {len(rows) + 1} looks like a header, but rows {listed(data)} above hold data"
    return ""


def is_comment(row: Row) -> bool:
    """Whether a row starts with a comment's `#`, which "#N/A,5" and "#1,5" do not."""
    return bool(row and re.match(r"\s*#+\s" if len(row) > 1 else r"\s*#(?!N/A|\S+!)", row[0]))


def _data_columns(rows: Sequence[Row]) -> tuple[list[int], list[int], int]:
    """Which columns hold numbers or dates, which hold anything, and how long the rows are."""
    filled = [row for row in reversed(rows) if "".join(row).strip() and not is_comment(row)]
    last = [*islice((row for row in filled if any(map(is_value, row))), 10)] or filled[:10]
    values = Counter(at for row in last for at, cell in enumerate(row) if is_value(cell))
    used = Counter(at for row in last for at, cell in enumerate(row) if cell.strip())
    numeric = [at for at in values if 2 * values[at] >= max(len(last), min(3, len(filled) - 1))]
    return numeric, list(used), max(map(len, last), default=0)


def _is_units(row: Row, numeric: Collection[int]) -> bool:
    cells = [cell for cell in _cells(_uncommented(row), numeric) if cell not in ("-", "1")]
    cells = [cell for cell in cells if not _is_missing(cell)]
    units = sum(bool(_UNIT.fullmatch(cell)) for cell in cells)
    return 2 * units >= len(cells) > 0 and not any(map(is_value, cells))


def is_value(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell))


def _is_missing(cell: str) -> bool:
    """Whether a cell near the header is a missing value. "Na" and "nA" are a name and a unit."""
    return cell.strip().lower() in NA_VALUES and cell.strip() not in ("Na", "nA")


def _cells(row: Row, places: Collection[int]) -> list[str]:
    return [cell for at in places if at < len(row) and (cell := row[at].strip())]


def _uncommented(row: Row) -> list[str]:
    """The row's tidied cells without a leading `#`, unless it is as in "# of rooms"."""
    return [
        tidy(re.sub(r"^\s*#+\s*(?!of )(?=[^\s#])", "", c) if at == 0 else c)
        for at, c in enumerate(row)
    ]
