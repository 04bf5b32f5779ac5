"""Matching a column's name, whatever its case, spaces and unit."""

import difflib
import unicodedata
from collections.abc import Sequence

from gp.engine import checks
from gp.formulas.column_units import UNIT_IN_NAME


def tidy(text: str) -> str:
    """The text with single plain spaces, and its accents in one form."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def key(name: str) -> str:
    """A name without its spaces, underscores, letter case and leading `#`."""
    bare = "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", "").split())
    return bare.lstrip("#") or bare


def without_unit(name: str) -> str:
    """Such as "Rate" of "Rate (µM/min)" or of "Rate [1/s]"."""
    return UNIT_IN_NAME.sub("", name).rstrip() if name.endswith((")", "]")) else name


def keys_of(name: str) -> set[str]:
    """The keys of the names that a column answers to."""
    return {key(name), without_unit(key(name))}


def hint(name: str, names: Sequence[str]) -> str:
    """A sentence for someone who asked for a column that is not among `names`."""
    spellings = {short: each for each in names if each for short in keys_of(each)}
    near = dict.fromkeys(map(spellings.get, difflib.get_close_matches(key(name), spellings)))
    if near:
        return f"Did you mean {' or '.join(map(repr, near))}?"
    return checks.suggestion(name, dict.fromkeys(spellings.values()))
