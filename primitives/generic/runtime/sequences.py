"""Python's operations on lists, and those that strings share with them."""

# Signatures are values here, in which mypy sees unbound type variables.
# mypy: disable-error-code="valid-type"

import math
import sys
from collections.abc import Sequence

from primitives.compiler.jit import inner, int64
from primitives.generic.primitive_set import LARGEST_INTEGER
from primitives.generic.runtime.memory import (
    MAX_LENGTH,
    RAISES,
    UNKNOWN,
    VECTOR,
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
from primitives.generic.runtime.operations import operation
from primitives.generic.types import FLOAT, STR, STRS, Item, Number, Series

_COMPENSATED_SUM = sys.version_info >= (3, 12)  # from which `sum` uses Neumaier's method


@operation("len(a)", (Series, int))
def size(m: Machine, a: float) -> int:
    return length(a)


@operation("a[b]", (Sequence[Item], int, Item))
def subscript(m: Machine, a: float, b: float) -> float:
    index = int64(b) + (length(a) if b < 0 else 0)
    return item(m, a, index) if 0 <= index < length(a) else RAISES


@inner
def _clamped(a: float, bound: float) -> int:
    return min(max(int64(bound) + (length(a) if bound < 0 else 0), 0), length(a))


@operation("a[b:c]", (Series, int, int, Series))
def between(m: Machine, a: float, b: float, c: float) -> float:
    return part(a, _clamped(a, b), max(0, _clamped(a, c) - _clamped(a, b)))


@operation("a[:b]", (Series, int, Series))
def head(m: Machine, a: float, b: float) -> float:
    return between(m, a, 0.0, b)


@operation("a[b:]", (Series, int, Series))
def tail(m: Machine, a: float, b: float) -> float:
    return between(m, a, b, float(MAX_LENGTH))


@operation("a[::b]", (Series, int, Series))
def strided(m: Machine, a: float, b: float) -> float:
    result = allocate(m, math.ceil(length(a) / abs(b))) if b else RAISES
    if not failed(result):
        to, given, start = cells(m, result), cells(m, a), length(a) - 1 if b < 0 else 0
        for index in range(length(result)):
            to[index] = given[start + index * int64(b)]
    return result


@operation("a + b", (Series, Series, Series))
def concatenate(m: Machine, a: float, b: float) -> float:
    result = allocate(m, length(a) + length(b))
    if not failed(result):
        copy_into(m, result, copy_into(m, result, int64(0), a), b)
    return result


@operation("a * b", (Series, int, Series))
def repeat(m: Machine, a: float, b: float) -> float:
    result = allocate(m, length(a) * int64(min(max(b, 0), MAX_LENGTH + 1)))
    if not failed(result):
        done = int64(0)
        while done < length(result):
            done = copy_into(m, result, done, a)
    return result


@operation("[a]", (Item, list[Item]))
def singleton(m: Machine, a: float) -> float:
    result = allocate(m, int64(1))
    if not failed(result):
        cells(m, result)[0] = a
    return result


@operation("list(range(a, b, c))", (int, int, int, list[int]))
def in_steps(m: Machine, a: float, b: float, c: float) -> float:
    result = allocate(m, max(0, math.ceil((b - a) / c))) if c else RAISES
    if not failed(result):
        to = cells(m, result)
        for index in range(length(result)):
            to[index] = a + index * c
    return result


@operation("list(range(a, b))", (int, int, list[int]))
def from_to(m: Machine, a: float, b: float) -> float:
    return in_steps(m, a, b, 1.0)


@operation("list(range(a))", (int, list[int]))
def up_to(m: Machine, a: float) -> float:
    return in_steps(m, 0.0, a, 1.0)


@operation("a == b", (Series, Series, bool))
def equal(m: Machine, a: float, b: float) -> bool:
    if length(a) != length(b) or m.takes != STRS:
        return length(a) == length(b) and compare(m, a, b) == 0
    index = 0
    while (
        index < length(a) and m.steps >= 0 and not compare(m, item(m, a, index), item(m, b, index))
    ):
        index, m.steps = index + 1, m.steps - 1
    return index == length(a)


@operation("a != b", (Series, Series, bool))
def unequal(m: Machine, a: float, b: float) -> bool:
    return not equal(m, a, b)


@operation("a < b | b > a", (str, str, bool))
def less(m: Machine, a: float, b: float) -> bool:
    return compare(m, a, b) < 0


@inner
def find(m: Machine, a: float, b: float, start: int) -> int:
    """Where the item or substring `b` next is, or -1."""
    width, given, at = length(b) if m.takes == STR else 1, cells(m, a), start
    end = length(a) - width + 1
    while at < end and m.steps >= 0:
        if width and m.takes != STRS:  # skip to the number, or to the first character
            wanted, before = cells(m, b)[0] if m.takes == STR else b, at
            while at < end and given[at] != wanted:
                at += 1
            m.steps -= at - before + 1
            if at == end or width == 1:
                return at if at < end else -1
        if compare(m, given[at] if m.takes == STRS else part(a, at, width), b) == 0:
            return at
        at += 1
    return -1


@operation("b in a", (Sequence[Item], Item, bool))
def contains(m: Machine, a: float, b: float) -> bool:
    return find(m, a, b, int64(0)) >= 0


@operation("a.index(b)", (Sequence[Item], Item, int))
def position(m: Machine, a: float, b: float) -> float:
    at = find(m, a, b, int64(0))
    return RAISES if at < 0 else at


@operation("a.count(b)", (Sequence[Item], Item, int))
def count(m: Machine, a: float, b: float) -> int:
    found, at, width = 0, find(m, a, b, int64(0)), max(1, length(b)) if m.takes == STR else 1
    while at >= 0:
        found, at = found + 1, find(m, a, b, at + width)
    return found


@operation("list(dict.fromkeys(a))", (Sequence[Item], list[Item]))
def unique(m: Machine, a: float) -> float:
    result = allocate(m, length(a))
    if failed(result):
        return result
    to, given, kept = cells(m, result), cells(m, a), int64(0)
    for index in range(length(a)):
        to[kept], is_new = item(m, a, index), True
        if m.takes == STRS:
            is_new = find(m, part(result, int64(0), kept), given[index], int64(0)) < 0
        else:
            m.steps -= index // VECTOR
            for earlier in range(index if m.steps >= 0 else 0):  # without a branch, it vectorises
                is_new &= given[earlier] != given[index]
        kept += is_new
    return part(result, int64(0), kept)


@operation("sum(a)", (list[Number], Number))
def total(m: Machine, a: float) -> float:
    given, result, lost, reach = cells(m, a), 0.0, 0.0, 0.0
    m.steps -= length(a)
    for index in range(length(a)):
        x, before = given[index], result
        result, reach = result + x, reach + abs(x)
        if _COMPENSATED_SUM:
            lost += (before - result) + x if abs(before) >= abs(x) else (x - result) + before
    is_exact = not failed(result) if m.gives == FLOAT else reach < LARGEST_INTEGER
    return result + lost if is_exact else UNKNOWN
