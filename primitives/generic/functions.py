"""The generic built-ins: what Python itself offers for numbers, strings and lists.

Each is written here only. Its source is inlined in an exported program, and lowered to the
runtime's operations in a compiled one. None is protected: where Python raises, so does the program.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from primitives.generic.types import Item, Number, Other, Series, Value

Function = TypeVar("Function", bound=Callable[..., Any])
Convertible = TypeVar("Convertible", bool, float, str)

FUNCTIONS: dict[str, list[Callable[..., Any]]] = defaultdict(list)
"""By the name that a set and a printed program use. Those of one name differ in their types."""


def _named(name: str) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        FUNCTIONS[name].append(function)
        return function

    return register


# Numbers


@_named("+")
def add(a: Number, b: Number) -> Number:
    return a + b


@_named("-")
def subtract(a: Number, b: Number) -> Number:
    return a - b


@_named("*")
def multiply(a: Number, b: Number) -> Number:
    return a * b


@_named("/")
def divide(a: float, b: Number) -> float:
    return a / b


@_named("/")
def ratio(a: int, b: int) -> float:
    return a / b


@_named("//")
def floor_divide(a: int, b: int) -> int:
    return a // b


@_named("%")
def remainder(a: int, b: int) -> int:
    return a % b


@_named("neg")
def negate(a: Number) -> Number:
    return -a


@_named("abs")
def absolute(a: Number) -> Number:
    return abs(a)


@_named("min")
def smaller(a: Number, b: Number) -> Number:
    return min(a, b)


@_named("max")
def larger(a: Number, b: Number) -> Number:
    return max(a, b)


@_named("sqrt")
def root(a: float) -> float:
    return math.sqrt(a)


@_named("round")
def nearest(a: float) -> int:
    return round(a)


@_named("int")
def to_int(a: Convertible) -> int:
    return int(a)


@_named("float")
def to_float(a: int) -> float:
    return float(a)


# Truth values


@_named("if")
def choose(test: bool, then: Value, otherwise: Value) -> Value:
    return then if test else otherwise


@_named("and")
def both(a: bool, b: bool) -> bool:
    return a and b


@_named("or")
def either(a: bool, b: bool) -> bool:
    return a or b


@_named("not")
def opposite(a: bool) -> bool:
    return not a


@_named("==")
def equal(a: Value, b: Value) -> bool:
    return a == b


@_named("!=")
def unequal(a: Item, b: Item) -> bool:
    return a != b


@_named("<")
def less(a: Item, b: Item) -> bool:
    return a < b


@_named("<=")
def at_most(a: Number, b: Number) -> bool:
    return a <= b


# Strings and lists alike


@_named("len")
def length(xs: Series) -> int:
    return len(xs)


@_named("at")
def at(xs: Sequence[Item], i: int) -> Item:
    return xs[i]


@_named("first")
def first(xs: Sequence[Item]) -> Item:
    return xs[0]


@_named("last")
def last(xs: Sequence[Item]) -> Item:
    return xs[-1]


@_named("take")
def take(xs: Series, stop: int) -> Series:
    return xs[:stop]


@_named("drop")
def drop(xs: Series, start: int) -> Series:
    return xs[start:]


@_named("slice")
def between(xs: Series, start: int, stop: int) -> Series:
    return xs[start:stop]


@_named("every")
def every(xs: Series, step: int) -> Series:
    return xs[::step]


@_named("reverse")
def reverse(xs: Series) -> Series:
    return xs[::-1]


@_named("+")
def concatenate(xs: Series, ys: Series) -> Series:
    return xs + ys


@_named("*")
def repeat(xs: Series, times: int) -> Series:
    return xs * times


@_named("in")
def contains(x: Item, xs: Sequence[Item]) -> bool:
    return x in xs


@_named("count")
def count(xs: Sequence[Item], x: Item) -> int:
    return xs.count(x)


@_named("index")
def index(xs: Sequence[Item], x: Item) -> int:
    return xs.index(x)


@_named("sorted")
def in_order(xs: Sequence[Item]) -> list[Item]:
    return sorted(xs)


@_named("unique")
def unique(xs: Sequence[Item]) -> list[Item]:
    return list(dict.fromkeys(xs))


# Lists


@_named("append")
def append(xs: list[Item], x: Item) -> list[Item]:
    return xs + [x]  # noqa: RUF005


@_named("sum")
def sum_up(xs: list[Number]) -> Number:
    return sum(xs)


@_named("min")
def smallest(xs: list[Item]) -> Item:
    return min(xs)


@_named("max")
def largest(xs: list[Item]) -> Item:
    return max(xs)


@_named("range")
def up_to(stop: int) -> list[int]:
    return list(range(stop))


@_named("range")
def from_to(start: int, stop: int) -> list[int]:
    return list(range(start, stop))


@_named("range")
def in_steps(start: int, stop: int, step: int) -> list[int]:
    return list(range(start, stop, step))


@_named("indices")
def indices(xs: Series) -> list[int]:
    return list(range(len(xs)))


# Strings


@_named("str")
def to_text(a: int) -> str:
    return str(a)


@_named("ord")
def code_point(text: str) -> int:
    return ord(text)


@_named("chr")
def character(code: int) -> str:
    return chr(code)


@_named("upper")
def upper(text: str) -> str:
    return text.upper()


@_named("lower")
def lower(text: str) -> str:
    return text.lower()


@_named("strip")
def strip(text: str) -> str:
    return text.strip()


@_named("isalpha")
def is_alpha(text: str) -> bool:
    return text.isalpha()


@_named("isdigit")
def is_digit(text: str) -> bool:
    return text.isdigit()


@_named("isupper")
def is_upper(text: str) -> bool:
    return text.isupper()


@_named("startswith")
def starts_with(text: str, start: str) -> bool:
    return text.startswith(start)


@_named("endswith")
def ends_with(text: str, end: str) -> bool:
    return text.endswith(end)


@_named("replace")
def replace(text: str, old: str, new: str) -> str:
    return text.replace(old, new)


@_named("split")
def words(text: str) -> list[str]:
    return text.split()


@_named("split")
def split(text: str, separator: str) -> list[str]:
    return text.split(separator)


@_named("join")
def join(separator: str, parts: Sequence[str]) -> str:
    return separator.join(parts)


# Loops


@_named("map")
def map_(f: Callable[[Item], Other], xs: Sequence[Item]) -> list[Other]:
    return [f(x) for x in xs]


@_named("map_join")
def map_join(f: Callable[[Item], str], xs: Sequence[Item]) -> str:
    return "".join([f(x) for x in xs])


@_named("map_join")
def map_join_with(f: Callable[[Item], str], separator: str, xs: Sequence[Item]) -> str:
    return separator.join([f(x) for x in xs])


@_named("map_sum")
def map_sum(f: Callable[[Item], Number], xs: Sequence[Item]) -> Number:
    return sum([f(x) for x in xs])


@_named("zip")
def zip_(f: Callable[[Item, Item], Other], xs: Sequence[Item], ys: Sequence[Item]) -> list[Other]:
    return [f(x, y) for x, y in zip(xs, ys)]  # noqa: B905


@_named("enumerate")
def enumerate_(f: Callable[[int, Item], Other], xs: Sequence[Item]) -> list[Other]:
    return [f(i, x) for i, x in enumerate(xs)]


@_named("enumerate_join")
def enumerate_join(f: Callable[[int, Item], str], separator: str, xs: Sequence[Item]) -> str:
    return separator.join([f(i, x) for i, x in enumerate(xs)])


@_named("enumerate_filter")
def enumerate_filter(test: Callable[[int, Item], bool], xs: Sequence[Item]) -> list[Item]:
    return [x for i, x in enumerate(xs) if test(i, x)]


@_named("filter")
def filter_(test: Callable[[Item], bool], xs: Sequence[Item]) -> list[Item]:
    return [x for x in xs if test(x)]


@_named("count_if")
def count_if(test: Callable[[Item], bool], xs: Sequence[Item]) -> int:
    return len([x for x in xs if test(x)])


@_named("all")
def all_(test: Callable[[Item], bool], xs: Sequence[Item]) -> bool:
    return all(test(x) for x in xs)


@_named("any")
def any_(test: Callable[[Item], bool], xs: Sequence[Item]) -> bool:
    return any(test(x) for x in xs)


@_named("min_by")
def min_by(key: Callable[[Item], int], xs: Sequence[Item]) -> Item:
    return min(xs, key=lambda x: key(x))


@_named("max_by")
def max_by(key: Callable[[Item], int], xs: Sequence[Item]) -> Item:
    return max(xs, key=lambda x: key(x))


@_named("sorted_by")
def sorted_by(key: Callable[[Item], int], xs: Sequence[Item]) -> list[Item]:
    return sorted(xs, key=lambda x: key(x))


@_named("fold")
def fold(f: Callable[[Value, Item], Value], start: Value, xs: Sequence[Item]) -> Value:
    value = start
    for x in xs:
        value = f(value, x)
    return value


@_named("while")
def while_(test: Callable[[Value], bool], step: Callable[[Value], Value], start: Value) -> Value:
    value = start
    for _ in range(1000):
        if not test(value):
            break
        value = step(value)
    return value
