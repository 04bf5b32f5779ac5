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

_UPPER, _LOWER, _CASING, _NUMERAL = map(int64, range(4))
_ALPHA, _DIGIT, _SPACE, _CAPITAL, _SMALL, _PROPERTIES = map(int64, range(4, 10))
_ZERO, _MINUS, _PLUS, _UNDERSCORE, _SIGMA, _FINAL_SIGMA = map(ord, "0-+_Σς")
_UNCASED, _IGNORABLE, _CASED = range(3)  # Unicode's terms, in its rule for a final sigma
_BLANK, _OTHER = 10, 11  # to `int`, a character that is no digit
_CASE_BITS = 17  # enough for any letter that has a case
_SAFE_DIGITS = sys.int_info.str_digits_check_threshold  # `int` may be set to refuse more
_LAST_CHARACTER = sys.maxunicode


@cache
def character_table(size: int) -> NDArray[np.float64]:
    """What Python says of each of the first code points, and a last row for all the others."""

    def packed(c: str, changed: str) -> int:
        """Up to three characters, as ß becomes SS, or 0 if there is no change."""
        return changed != c and sum(ord(to) << _CASE_BITS * at for at, to in enumerate(changed))

    def properties(c: str) -> tuple[float, ...]:
        casing = (f"{c}Σ".lower()[-1] == "ς") + (f"A{c}Σ".lower()[-1] == "ς")
        is_blank = c.isspace() and not "\x1c" <= c <= "\x1f"
        numeral = int(c) if c.isdecimal() else _BLANK if is_blank else _OTHER
        tests = c.isalpha(), c.isdigit(), c.isspace(), c.isupper(), not f"A{c}".isupper()
        return packed(c, c.upper()), packed(c, c.lower()), casing, numeral, *tests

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
def _meets_cased(m: Machine, a: float, at: int, step: int) -> bool:
    """Whether the next character in this direction has a case, apart from accents and the like."""
    for index in range(at + step, length(a) if step > 0 else -1, step):
        casing = _property(m, cells(m, a)[index], _CASING)
        if casing != _IGNORABLE:
            return casing == _CASED
    return False


@inner
def _translated(m: Machine, a: float, column: int) -> float:
    if failed(_tally(m, a, column)):
        return UNKNOWN
    given, size = cells(m, a), length(a)
    for index in range(length(a)):
        packed = int64(_property(m, given[index], column))
        size += (packed >> _CASE_BITS > 0) + (packed >> 2 * _CASE_BITS > 0)
    result = allocate(m, size)
    if failed(result):
        return result
    to, at = cells(m, result), 0
    for index in range(length(a)):
        packed = int64(_property(m, given[index], column))
        if not packed:
            to[at], at = given[index], at + 1
        elif given[index] == _SIGMA and _meets_cased(m, a, index, int64(-1)):
            packed = packed if _meets_cased(m, a, index, int64(1)) else _FINAL_SIGMA
        while packed:
            to[at], at, packed = packed % 2**_CASE_BITS, at + 1, packed >> _CASE_BITS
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


@inner
def _stripped(m: Machine, a: float, column: int, value: int) -> float:
    """Without the characters at its ends whose property has this value."""
    given, start, stop = cells(m, a), int64(0), length(a)
    while start < stop and _property(m, given[start], column) == value:
        start += 1
    while start < stop and _property(m, given[stop - 1], column) == value:
        stop -= 1
    return part(a, start, stop - start)


@operation("a.strip()", (str, str))
def strip(m: Machine, a: float) -> float:
    return UNKNOWN if failed(_tally(m, a, _SPACE)) else _stripped(m, a, _SPACE, int64(1))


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
    """Blanks, a sign, digits of any script with single underscores between them, and blanks."""
    if failed(_tally(m, a, _NUMERAL)):
        return UNKNOWN
    a = _stripped(m, a, _NUMERAL, int64(_BLANK))
    given, result, after_digit = cells(m, a), 0.0, False
    for index in range(length(a)):
        code, digit = given[index], _property(m, given[index], _NUMERAL)
        if digit < _BLANK:
            result = 10 * result + digit
        elif not (after_digit if code == _UNDERSCORE else index == 0 and code in (_PLUS, _MINUS)):
            return RAISES
        after_digit = digit < _BLANK
    if not after_digit:
        return RAISES
    if length(a) > _SAFE_DIGITS:
        return UNKNOWN
    return exact(m, -result if given[0] == _MINUS else result)
