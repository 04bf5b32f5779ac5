"""Python's operations on strings."""

import sys
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64
from primitives.generic.runtime.memory import (
    RAISES,
    UNKNOWN,
    Machine,
    allocate,
    cells,
    compare,
    copy_into,
    failed,
    item,
    length,
    part,
)
from primitives.generic.runtime.numbers import exact
from primitives.generic.runtime.operations import operation
from primitives.generic.runtime.sequences import count, find, head, singleton, tail

_UPPER, _LOWER, _ALPHA, _DIGIT, _SPACE, _CAPITAL, _SMALL, _PROPERTIES = map(int64, range(8))
_ZERO, _MINUS, _PLUS, _UNDERSCORE, _BLANK, _TILDE = map(ord, "0-+_ ~")
_LAST_CHARACTER = sys.maxunicode


@cache
def character_table(size: int) -> NDArray[np.float64]:
    """What Python says of each of the first code points, and a last row for all the others."""

    def properties(c: str) -> tuple[float, ...]:
        # Some change their length with their case, and a sigma's depends on its neighbours.
        cases = [ord(to) if len(to) == 1 and c != "Σ" else UNKNOWN for to in (c.upper(), c.lower())]
        return *cases, c.isalpha(), c.isdigit(), c.isspace(), c.isupper(), not f"A{c}".isupper()

    rows = [properties(chr(code)) for code in range(min(size, _LAST_CHARACTER + 1))]
    return np.array([*rows, (UNKNOWN,) * _PROPERTIES])


@inner
def _property(m: Machine, code: float, column: int) -> float:
    return pointer(m.characters, 0.0)[min(int64(code), m.character_count) * _PROPERTIES + column]


@inner
def _tally(m: Machine, a: float, column: int) -> float:
    """The sum of a property over the characters, which is `UNKNOWN` if that of any is."""
    total, given = 0.0, cells(m, a)
    m.steps -= length(a)
    for index in range(length(a)):
        total += _property(m, given[index], column)
    return total


@inner
def _translated(m: Machine, a: float, column: int) -> float:
    result = allocate(m, length(a))
    if failed(result + _tally(m, a, column)):
        return UNKNOWN
    to, given = cells(m, result), cells(m, a)
    for index in range(length(a)):
        to[index] = _property(m, given[index], column)
    return result


@inner
def _all_are(m: Machine, a: float, column: int) -> float:
    total = _tally(m, a, column)
    return total if failed(total) else 0 < total == length(a)


@operation("a.upper()", (str, str))
def upper(m: Machine, a: float) -> float:
    return _translated(m, a, _UPPER)


@operation("a.lower()", (str, str))
def lower(m: Machine, a: float) -> float:
    return _translated(m, a, _LOWER)


@operation("a.isalpha()", (str, bool))
def is_alpha(m: Machine, a: float) -> float:
    return _all_are(m, a, _ALPHA)


@operation("a.isdigit()", (str, bool))
def is_digit(m: Machine, a: float) -> float:
    return _all_are(m, a, _DIGIT)


@operation("a.isupper()", (str, bool))
def is_upper(m: Machine, a: float) -> float:
    capitals = _tally(m, a, _CAPITAL)
    return capitals if failed(capitals) else capitals > 0 and _tally(m, a, _SMALL) == 0


@operation("a.strip()", (str, str))
def strip(m: Machine, a: float) -> float:
    if failed(_tally(m, a, _SPACE)):
        return UNKNOWN
    given, start, stop = cells(m, a), int64(0), length(a)
    while start < stop and _property(m, given[start], _SPACE):
        start += 1
    while start < stop and _property(m, given[stop - 1], _SPACE):
        stop -= 1
    return part(a, start, stop - start)


@operation("a.startswith(b)", (str, str, bool))
def starts_with(m: Machine, a: float, b: float) -> bool:
    return compare(m, head(m, a, float(length(b))), b) == 0


@operation("a.endswith(b)", (str, str, bool))
def ends_with(m: Machine, a: float, b: float) -> bool:
    return compare(m, tail(m, a, float(length(a) - length(b))), b) == 0


@operation("a.split()", (str, list[str]))
def words(m: Machine, a: float) -> float:
    spaces = _tally(m, a, _SPACE)
    result = spaces if failed(spaces) else allocate(m, int64(spaces) + 1)
    if failed(result):
        return UNKNOWN
    to, given, found, start = cells(m, result), cells(m, a), int64(0), int64(0)
    for stop in range(length(a) + 1):
        if stop == length(a) or _property(m, given[stop], _SPACE):
            to[found] = part(a, start, stop - start)
            found, start = found + (stop > start), stop + 1
    return part(result, int64(0), found)


@operation("a.split(b)", (str, str, list[str]))
def split(m: Machine, a: float, b: float) -> float:
    result = allocate(m, count(m, a, b) + 1) if length(b) else RAISES
    if not failed(result):
        start = int64(0)
        for index in range(length(result)):
            at = find(m, a, b, start)
            stop = length(a) if at < 0 else at
            cells(m, result)[index] = part(a, start, max(0, stop - start))
            start = stop + length(b)
    return result


@operation("b.join(a)", (Sequence[str], str, str))
def join(m: Machine, a: float, b: float) -> float:
    size, at = length(b) * max(0, length(a) - 1), int64(0)
    m.steps -= length(a)
    for index in range(length(a)):
        size += length(item(m, a, index))
    result = allocate(m, size)
    if not failed(result):
        for index in range(length(a)):
            at = copy_into(
                m, result, copy_into(m, result, at, b) if index else at, item(m, a, index)
            )
    return result


@operation("a.replace(b, c)", (str, str, str, str))
def replace(m: Machine, a: float, b: float, c: float) -> float:
    found = count(m, a, b)
    if found == 0:
        return a
    result = allocate(m, length(a) + found * (length(c) - length(b)))
    if failed(result):
        return result
    start, at = int64(0), int64(0)
    for index in range(found):
        stop = find(m, a, b, start) if length(b) else index
        if stop < 0:
            return UNKNOWN  # it is out of steps
        at = copy_into(m, result, copy_into(m, result, at, part(a, start, stop - start)), c)
        start = stop + length(b)
    copy_into(m, result, at, part(a, start, length(a) - start))
    return result


@operation("ord(a)", (str, int))
def code_point(m: Machine, a: float) -> float:
    return cells(m, a)[0] if length(a) == 1 else RAISES


@operation("chr(a)", (int, str))
def character(m: Machine, a: float) -> float:
    return singleton(m, a) if 0 <= a <= _LAST_CHARACTER else RAISES


@operation("str(a)", (int, str))
def to_text(m: Machine, a: float) -> float:
    rest, digits, power = int64(abs(a)), 1, 10
    while power <= rest:
        digits, power = digits + 1, power * 10
    result = allocate(m, digits + (a < 0))
    if not failed(result):
        to = cells(m, result)
        to[0] = _MINUS
        for index in range(digits):
            to[length(result) - 1 - index], rest = _ZERO + rest % 10, rest // 10
    return result


@operation("int(a)", (str, int))
def to_int(m: Machine, a: float) -> float:
    given, result = cells(m, a), 0.0
    signed = length(a) > 1 and given[0] == _MINUS
    for index in range(int64(signed), length(a)):
        code = given[index]
        if not 0 <= code - _ZERO < 10:
            # Python also takes blanks, a plus, underscores and the digits of other scripts.
            is_wrong = _BLANK < code <= _TILDE and code != _PLUS and code != _UNDERSCORE
            return RAISES if is_wrong else UNKNOWN
        if index > 20:
            return UNKNOWN
        result = 10 * result + (code - _ZERO)
    return exact(m, -result if signed else result) if length(a) else RAISES
