"""Python's values in JSON. What JSON lacks is an object whose key "$" says what it is."""

import array
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from deap.gp import PrimitiveTree

from gp.storage import programs
from gp.storage.functions import Named
from gp.trees import Program
from gp.trees.parsing import parse
from gp.trees.vocabulary import Vocabulary

MOST_NESTING = 64

_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_DTYPE = re.compile(r"bool|u?int\d+|float\d+|str|object|datetime64\[\w+\]")

Checked = TypeVar("Checked")


class Text(str):
    """How an object printed, where the object itself cannot be saved."""

    __repr__ = str.__str__


def checked(value: Any, kind: type[Checked]) -> Checked:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {value!r:.50}")
    return value


def checked_texts(value: Any) -> dict[str, str]:
    return {checked(name, str): checked(text, str) for name, text in value.items()}


class Writer:
    def __init__(self, content: Any) -> None:
        groups: dict[Vocabulary, list[Program]] = {}
        for program in _programs_in(content, 0):
            groups.setdefault(program.vocabulary, []).append(program)
        self.sets: list[Any] = []
        self._places: dict[Vocabulary, int] = {}
        for vocabulary, members in groups.items():
            description = self.written(programs.described(members, vocabulary))
            if _parse_again(members, description):
                self._places[vocabulary] = len(self.sets)
                self.sets.append(description)

    def written(self, value: Any, depth: int = 0) -> Any:
        _check_nesting(depth)

        def each(items: Any) -> list[Any]:
            return [self.written(item, depth + 1) for item in items]

        if isinstance(value, np.bool_ | np.integer | np.floating):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return _tagged("float", str(value))
        if isinstance(value, Program) and value.vocabulary in self._places:
            return _tagged("program", str(value)) | {"set": self._places[value.vocabulary]}
        if isinstance(value, Text | PrimitiveTree):
            return _tagged("text", str(value))
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, Named):
            return _tagged("function", value.__name__)
        if isinstance(value, np.ndarray) and value.ndim:
            cells = value.astype(str) if value.dtype.kind == "M" else value
            dtype = "str" if value.dtype.kind == "U" else value.dtype.name
            if _DTYPE.fullmatch(dtype):
                return _tagged("array", each(cells.tolist())) | {"dtype": dtype}
        if isinstance(value, Mapping):
            if "$" not in value and all(type(key) is str for key in value):
                return dict(zip(value, each(value.values()), strict=True))
            return _tagged("dict", each(map(list, value.items())))
        if isinstance(value, list | range | array.array):
            return each(value)
        for name, kind in _CONTAINERS.items():
            if isinstance(value, kind):
                return _tagged(name, each(value))
        return os.fspath(value) if isinstance(value, os.PathLike) else _tagged("text", str(value))


class Reader:
    def __init__(self, sets: list[Any], own: Mapping[str, Any], lenient: bool) -> None:
        self._own, self.vocabularies = own, list[Vocabulary]()
        self.vocabularies = [programs.rebuilt(self.read(each), own, lenient) for each in sets]

    def read(self, value: Any, depth: int = 0) -> Any:
        _check_nesting(depth)
        if isinstance(value, list):
            return [self.read(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        if "$" not in value:
            return {key: self.read(item, depth + 1) for key, item in value.items()}
        tag, inner = value["$"], value["value"]
        if tag == "program":
            return _parsed(inner, self.vocabularies[value["set"]])
        if tag == "function":
            return self._own.get(inner) or Named(checked(inner, str))
        if tag in ("float", "text"):
            return float(inner) if tag == "float" else Text(inner)
        items = self.read(checked(inner, list), depth)
        if tag == "array" and _DTYPE.fullmatch(value["dtype"]):
            return np.array(items, value["dtype"])
        return dict(items) if tag == "dict" else _CONTAINERS[tag](items)


def _tagged(tag: str, value: Any) -> dict[str, Any]:
    return {"$": tag, "value": value}


def _check_nesting(depth: int) -> None:
    if depth > MOST_NESTING:
        raise ValueError(f"saved values may be nested {MOST_NESTING} deep, and no more")


def _programs_in(value: Any, depth: int) -> Iterator[Program]:
    _check_nesting(depth)
    if isinstance(value, Program):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _programs_in(item, depth + 1)


def _parsed(text: str, vocabulary: Vocabulary) -> Program:
    program = Program.from_row(vocabulary, row := parse(text, vocabulary))
    in_prefix = text != str(program) and text == program.prefix()
    return programs.PrefixProgram.from_row(vocabulary, row) if in_prefix else program


def _parse_again(members: list[Program], description: Any) -> bool:
    """Those that do not, such as a subroutine's body, are kept as text."""
    with suppress(ValueError, TypeError):
        [vocabulary] = Reader([description], {}, lenient=True).vocabularies
        return all(len(parse(str(each), vocabulary)) == len(each) for each in members)
    return False
