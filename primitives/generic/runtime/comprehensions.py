"""Python's comprehensions, and ordering by a key. Each is given the results of its body."""

# Signatures are values here, in which mypy sees unbound type variables.
# mypy: disable-error-code="valid-type"

from collections.abc import Callable, Sequence
from typing import Any

from primitives.compiler.jit import inner, int64
from primitives.generic.runtime.memory import (
    RAISES,
    VECTOR,
    Machine,
    allocate,
    cells,
    compare,
    failed,
    item,
    length,
    part,
)
from primitives.generic.runtime.operations import declare, operation
from primitives.generic.types import STRS, Item, Number, Other, Value

MAX_TURNS = 1000

_Items: Any = Sequence[Item]
_Test: Any = Callable[[Item], bool]
_Key: Any = Callable[[Item], Number]

_FOLD = """
value = c
for x in b:
    value = a(value, x)
return value
"""
_WHILE = f"""
value = c
for _ in range({MAX_TURNS}):
    if not a(value):
        break
    value = b(value)
return value
"""
declare("fold", _FOLD, (Callable[[Value, Item], Value], _Items, Value, Value))
declare("while", _WHILE, (Callable[[Value], bool], Callable[[Value], Value], Value, Value))


@operation(
    "[a(x) for x in b] | [a(i, x) for i, x in enumerate(b)]",
    (Callable[[Item], Other], _Items, list[Other]),
    (Callable[[int, Item], Other], _Items, list[Other]),
)
def collect(m: Machine, results: float, _: float) -> float:
    given, failure = cells(m, results), 0.0
    for index in range(length(results)):
        if failed(given[index]):
            failure += abs(given[index])
    return failure if failed(failure) else results


@operation(
    "[a(x, y) for x, y in zip(b, c)]", (Callable[[Item, Item], Other], _Items, _Items, list[Other])
)
def collect_pairs(m: Machine, results: float, b: float, _: float) -> float:
    return collect(m, results, b)


@operation(
    "[x for x in b if a(x)] | [x for i, x in enumerate(b) if a(i, x)]",
    (_Test, _Items, list[Item]),
    (Callable[[int, Item], bool], _Items, list[Item]),
)
def compress(m: Machine, results: float, b: float) -> float:
    checked, result = collect(m, results, b), allocate(m, length(b))
    if failed(checked + result):
        return checked + result
    to, passed, kept = cells(m, result), cells(m, results), int64(0)
    for index in range(length(b)):
        to[kept] = item(m, b, index)
        kept += passed[index] != 0
    return part(result, int64(0), kept)


@inner
def _first_other_than(m: Machine, results: float, usual: float) -> float:
    """Python stops there, so a later failure does not count."""
    for index in range(length(results)):
        if cells(m, results)[index] != usual:
            return cells(m, results)[index]
    return usual


@operation("all(a(x) for x in b)", (_Test, _Items, bool))
def every(m: Machine, results: float, _: float) -> float:
    return _first_other_than(m, results, 1.0)


@operation("any(a(x) for x in b)", (_Test, _Items, bool))
def some(m: Machine, results: float, _: float) -> float:
    return _first_other_than(m, results, 0.0)


@inner
def _are_strings(m: Machine, keys: float, b: float) -> bool:
    """Keys are numbers, unless they are the items of a list of strings themselves."""
    return keys == b and m.takes == STRS


@inner
def _checked_keys(m: Machine, keys: float, b: float) -> float:
    m.steps -= length(b)
    return keys if keys == b else collect(m, keys, b)


@inner
def _extreme(m: Machine, keys: float, b: float, sign: float) -> float:
    checked = _checked_keys(m, keys, b)
    if failed(checked) or not length(b):
        return checked if length(b) else RAISES
    given, best = cells(m, keys), int64(0)
    if _are_strings(m, keys, b):
        for index in range(1, length(b)):
            if m.steps >= 0 and sign * compare(m, given[index], given[best]) > 0:
                best = index
        return given[best]
    most = sign * given[0]
    for index in range(1, length(b)):
        key = sign * given[index]
        best, most = index if key > most else best, max(most, key)
    return item(m, b, best)


@operation("min(b, key=lambda x: a(x))", (_Key, _Items, Item))
def least_by(m: Machine, keys: float, b: float) -> float:
    return _extreme(m, keys, b, -1.0)


@operation("max(b, key=lambda x: a(x))", (_Key, _Items, Item))
def greatest_by(m: Machine, keys: float, b: float) -> float:
    return _extreme(m, keys, b, 1.0)


@operation("min(a)", (_Items, Item))
def least(m: Machine, a: float) -> float:
    return _extreme(m, a, a, -1.0)


@operation("max(a)", (_Items, Item))
def greatest(m: Machine, a: float) -> float:
    return _extreme(m, a, a, 1.0)


@operation("sorted(b, key=lambda x: a(x))", (_Key, _Items, list[Item]))
def sorted_by(m: Machine, keys: float, b: float) -> float:
    """Stable, as Python's is. Counting the keys before each needs no branch, so it vectorises."""
    checked, result = _checked_keys(m, keys, b), allocate(m, length(b))
    if failed(checked + result):
        return checked + result
    to, given, count = cells(m, result), cells(m, keys), length(b)
    for index in range(count):
        key, at = given[index], int64(0)
        if _are_strings(m, keys, b):
            at = index
            while at and m.steps >= 0 and compare(m, key, to[at - 1]) < 0:
                to[at], at = to[at - 1], at - 1
        else:
            m.steps -= count // VECTOR
            for other in range(count if m.steps >= 0 else 0):
                at += (given[other] < key) | ((given[other] == key) & (other < index))
        to[at] = item(m, b, index)
    return result


@operation("sorted(a)", (_Items, list[Item]))
def in_order(m: Machine, a: float) -> float:
    return sorted_by(m, a, a)
