"""Python's comprehensions, and ordering by a key. Each is given the results of its body."""

# Signatures are values here, in which mypy sees unbound type variables.
# mypy: disable-error-code="valid-type"

from collections.abc import Callable, Sequence
from typing import Any

from primitives.compiler.jit import inner, int64
from primitives.generic.runtime.memory import (
    RAISES,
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
def _order(m: Machine, keys: float, own: bool, first: int, second: int) -> float:
    """How the keys at two positions compare. They are numbers, or else the items' `own` values."""
    m.steps -= 1
    if own and m.takes == STRS:
        return compare(m, cells(m, keys)[first], cells(m, keys)[second])
    return cells(m, keys)[first] - cells(m, keys)[second]


@inner
def _extreme(m: Machine, keys: float, b: float, sign: float) -> float:
    checked = collect(m, keys, b)
    if failed(checked):
        return checked
    best = int64(0)
    for index in range(1, length(b)):
        if m.steps >= 0 and sign * _order(m, keys, keys == b, index, best) > 0:
            best = index
    return item(m, b, best) if length(b) else RAISES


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
    """An insertion sort of the positions, which is stable as Python's is."""
    checked, result = collect(m, keys, b), allocate(m, length(b))
    if failed(checked + result):
        return checked + result
    to = cells(m, result)
    for index in range(length(b)):
        at = index
        while at and m.steps >= 0 and _order(m, keys, keys == b, index, int64(to[at - 1])) < 0:
            to[at], at = to[at - 1], at - 1
        to[at] = index
    for index in range(length(b)):
        to[index] = item(m, b, int64(to[index]))
    return result


@operation("sorted(a)", (_Items, list[Item]))
def in_order(m: Machine, a: float) -> float:
    return sorted_by(m, a, a)
