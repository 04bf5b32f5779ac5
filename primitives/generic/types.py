"""The types of a generic set, and the instances of a signature that has type variables."""

import reprlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, TypeVar, get_args, get_origin

TYPES: tuple[Any, ...] = (bool, int, float, str, list[int], list[float], list[str])
BOOL, INT, FLOAT, STR, INTS, FLOATS, STRS, TUPLE = range(len(TYPES) + 1)
"""The types' codes. Only a program with several outputs gives a tuple."""

NAMES = ("bool", "int", "float", "str", "list[int]", "list[float]", "list[str]", "tuple")

Number = TypeVar("Number", int, float)
Item = TypeVar("Item", int, float, str)
Other = TypeVar("Other", int, float, str)
Series = TypeVar("Series", str, list[int], list[float], list[str])
Value = TypeVar("Value", bool, int, float, str, list[int], list[float], list[str])


class Body(NamedTuple):
    """An argument that is a function: a subtree in which variables of these types are bound."""

    binds: tuple[int, ...]
    gives: int


Signature = tuple[Any, ...]
"""A type's code or a `Body` for each argument, and then the result's code."""


@dataclass(frozen=True)
class Variable:
    """A bound variable, by its de Bruijn index among those of its type: 0 is the innermost."""

    type: int
    index: int


def instances(annotations: Sequence[Any]) -> list[Signature]:
    """Every signature that these annotations stand for. A `Sequence[str]` may also be a `str`."""
    variables = list(dict.fromkeys(_type_variables(annotations)))
    found = []
    for *chosen, text in product(*(v.__constraints__ or TYPES for v in variables), (False, True)):
        given = dict(zip(variables, chosen, strict=True))
        try:
            found.append(tuple(_code(each, given, text) for each in annotations))
        except ValueError:  # such as a list of lists
            continue
    return list(dict.fromkeys(found))


def _type_variables(annotations: Sequence[Any]) -> Iterator[Any]:
    for each in annotations:
        yield from [each] if isinstance(each, TypeVar) else getattr(each, "__parameters__", ())


def _code(annotation: Any, given: dict[Any, Any], text: bool) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Callable and parts and isinstance(parts[0], list):
        binds = tuple(_code(each, given, text) for each in parts[0])
        return Body(binds, _code(parts[1], given, text))
    if origin in (list, Sequence) and parts:
        item = (INT, FLOAT, STR).index(_code(parts[0], given, text))
        return STR if text and origin is Sequence and INTS + item == STRS else INTS + item
    return TYPES.index(given[annotation] if isinstance(annotation, TypeVar) else annotation)


def codes_in(signature: Signature) -> set[int]:
    parts = [(*each.binds, each.gives) if isinstance(each, Body) else (each,) for each in signature]
    return {code for part in parts for code in part}


def type_of(value: Any) -> int | None:
    """A plain value's code, if it has one. An empty list counts as one of ints."""
    if type(value) is not list:
        return TYPES.index(type(value)) if type(value) in TYPES else None
    kind, *others = set(map(type, value)) or {int}
    return None if others else {int: INTS, float: FLOATS, str: STRS}.get(kind)


def has_type(value: Any, code: int) -> bool:
    """An int will do for a float, and an empty list for any list."""
    found = type_of(value)
    is_empty = found == INTS and not value
    return (
        found == code
        or (found, code) in ((INT, FLOAT), (INTS, FLOATS))
        or (is_empty and code == STRS)
    )


def plain(value: Any) -> Any:
    """NumPy's and pandas' values as Python's, a tuple as a list. Ints among floats are floats."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return value
    items = list(value) if set(map(type, value)) <= {int, float, str} else list(map(plain, value))
    return list(map(float, items)) if set(map(type, items)) == {int, float} else items


def as_type(value: Any, code: int, name: str) -> Any:
    """The value as exactly this type, since `+` and `*` mean other things for an array."""
    if not has_type(converted := plain(value), code):
        raise TypeError(f"{name} must be of type {NAMES[code]}, not {reprlib.repr(value)}")
    return list(map(float, converted)) if code == FLOATS else TYPES[code](converted)


def zero(code: int) -> Any:
    """The type's zero or empty value, which is what a variable is outside any loop."""
    return TYPES[code]()
