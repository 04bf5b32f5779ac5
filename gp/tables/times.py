"""Dates, times of day and durations that are written as text, read by pandas."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"

DATE = (
    r"(?i)^(\d{1,4}(-\d\d?-|/\d\d?/|\.\d\d?\.)\d{1,4}(\D|$)|[12]\d{3}-(0\d|1[012])$|\d+:\d\d"
    rf"|\d\d?[-. ]+{_MONTH}\b|{_MONTH}[-. ]+\d)"
)
"""Or a time of day."""
DURATION = r"^(-?\d+ days?,? \+?\d\d?:\d\d|-?P(\d+D)?T[\d.]+[HMS])"

_CLOCK = r"\d+:\d\d(:\d\d)?(\.\d+)?"
_CLOCK_UNITS = re.compile(r"(?i)\b(?:(h+:m+(?:in)?)|m+(?:in)?:s+(?:ec)?)\b")
_ZONE = r":\d\d(?:\.\d+)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)$"
_SHORT_YEAR = re.compile(r"^(\d\d?[/.]\d\d?[/.]|\d\d?[- ][A-Za-z]+[- ])(\d\d)\b")


def duration_candidates(cells: pd.Series, stated: str) -> list[pd.Series]:
    """9:30 has hours, as in a spreadsheet, unless `stated` has mm:ss. 59:59 is read both ways."""
    cells = cells.where(cells.str.fullmatch(f"{_CLOCK}|{DURATION}.*", na=False))
    short = cells.str.fullmatch(r"\d+:[\d.]+", na=False)
    hours, minutes = cells.mask(short, cells + ":00"), cells.mask(short, "0:" + cells)
    if units := _CLOCK_UNITS.search(stated.replace("%", "").replace("_", " ")):
        candidates = [hours if units[1] else minutes]
    elif cells[short].str.contains(".", regex=False).any():  # only seconds have decimals
        candidates = [minutes]
    else:
        is_open = (cells[short].str.replace(r":.*", "", regex=True).astype(float) > 24).any()
        candidates = [hours, minutes] if is_open else [hours]
    return [pd.to_timedelta(each, errors="coerce") for each in candidates]


def date_candidates(cells: pd.Series, given: str | None, stated: str) -> list[pd.Series]:
    """The cells in each format that parses the most, with NaT for the rest. Zones become UTC."""
    first = cells.dropna().iloc[0]
    if re.fullmatch(_CLOCK, first):
        return duration_candidates(cells, f"{stated} {given or ''}")
    if re.match(r"\d+:", first) and not given:
        return duration_candidates(cells, stated)
    fits = given and pd.notna(pd.to_datetime(first, format=given, errors="coerce"))
    formats = [given] if fits else _formats(first)
    zoned = bool(re.search(_ZONE, first))
    cells = cells.where(cells.str.contains(_ZONE, na=zoned) == zoned)
    parsed = [pd.to_datetime(cells, format=each, errors="coerce", utc=zoned) for each in formats]
    most = max(each.count() for each in parsed)
    return [each for each in parsed if each.count() == most]


def _formats(cell: str) -> list[str]:
    """With the month first, with the day first, and for 24/01/13 with the year first."""
    bare = re.sub(r"(?i) [ap]m$", "", cell)  # pandas infers neither this nor a short year
    full, year_first = _SHORT_YEAR.sub(r"\g<1>20\2", bare), cell[:4].isdigit()
    with warnings.catch_warnings(action="ignore"):  # that only one order fits this cell
        found = [guess_datetime_format(full, dayfirst) for dayfirst in (False, not year_first)]
    formats = [each for each in found if each and "%Y" in each]
    if full != bare:
        formats = [each.replace("%Y", "%y") for each in formats]
        if re.match(r"\d\d/\d\d/", cell):
            formats += ["%y/%m/%d" + each[8:] for each in formats]
    if bare != cell:
        formats = [each.replace("%H", "%I") + " %p" for each in formats]
    elif year_first:
        formats = []  # ISO's own allows for a time in only some of the cells
    formats += [each.replace("%B", "%b") for each in formats]  # "May" is both
    return list(dict.fromkeys(formats)) or (["ISO8601"] if year_first else ["%b %Y", "%B %Y"])
