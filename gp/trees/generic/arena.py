"""Python's values to and from the cells in which compiled code holds them."""

from typing import Any

from gp.engine.genome import Floats
from primitives.generic.runtime.memory import LENGTH_BITS, MAX_LENGTH
from primitives.generic.types import FLOAT, INT, INTS, STR, TYPES


def encode(value: Any, cells: list[float], start: int = 0) -> float:
    """A sequence's items are added to `cells`, which will lie at `start` in the arena."""
    if not isinstance(value, str | list):
        return float(value)
    if len(value) > MAX_LENGTH:
        raise ValueError(f"a string or list may have {MAX_LENGTH:,} items, not {len(value):,}")
    is_text = isinstance(value, str)
    cells += list(map(ord, value)) if is_text else [encode(each, cells, start) for each in value]
    return float(start + len(cells) - len(value) << LENGTH_BITS | len(value))


def decode(value: float, code: int, cells: Floats) -> Any:
    if code <= FLOAT:
        return TYPES[code](value)
    start, count = divmod(int(value), MAX_LENGTH + 1)
    items = cells[start : start + count].tolist()
    if code == STR:
        return "".join(map(chr, map(int, items)))
    return [decode(each, code - INTS + INT, cells) for each in items]
