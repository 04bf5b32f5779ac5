"""Python's values in JSON. What JSON lacks is an object whose key "$" says what it is."""

import array
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from deap.gp import PrimitiveTree

from gp.storage import programs
from gp.storage.functions import Named
from gp.trees import Program
from gp.trees.text.parsing import parse
from gp.trees.vocabulary import Vocabulary
from gp.worlds.world import Agent

MOST_NESTING = 64

_LEAST_TABLE_ROWS = 100
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_DTYPE = re.compile(r"bool|u?int\d+|float\d+|str|object|datetime64\[\w+\]")

Checked = TypeVar("Checked")
_Entry = tuple[Program, dict[str, Any]]


class Text(str):
    """How an object printed, where the object itself cannot be saved."""

    __repr__ = str.__str__


def checked(value: Any, kind: type[Checked]) -> Checked:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, found {value!r:.50}")
    return value


def checked_rows(value: Any) -> list[dict[str, Any]]:
    return [checked(row, dict) for row in value]


def checked_texts(value: Any) -> dict[str, str]:
    return {checked(name, str): checked(text, str) for name, text in value.items()}


def written(content: Any) -> tuple[Any, list[Any]]:
    """The content as JSON can hold it, and a description of each of its programs' sets."""
    found: dict[Vocabulary, list[_Entry]] = defaultdict(list)
    plain, sets = _plain(content, 0, found), list[Any]()
    for vocabulary, members in found.items():
        description = programs.described((program for program, _ in members), vocabulary)
        description = _plain(description, 0, defaultdict(list))
        if _parse_again(members, description):
            for _, entry in members:
                entry |= {"$": "program", "set": len(sets)}
            sets.append(description)
    return plain, sets


def _plain(value: Any, depth: int, found: Mapping[Vocabulary, list[_Entry]]) -> Any:
    """A program becomes text, and is noted in `found` under its set."""
    _check_nesting(depth)

    def each(items: Iterable[Any]) -> list[Any]:
        items = list(items)
        return items if _is_flat(items) else [_plain(item, depth + 1, found) for item in items]

    if isinstance(value, np.bool_ | np.integer | np.floating):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return _tagged("float", str(value))
    if isinstance(value, Text | PrimitiveTree):
        entry = _tagged("text", str(value))
        if isinstance(value, Program):
            found[value.vocabulary].append((value, entry))
        if isinstance(value, Agent | programs.LoadedAgent):
            entry["world"] = True
        return entry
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
    if isinstance(value, list) and _is_long_table(value):
        columns = ([row[name] for row in value] for name in value[0])
        return _tagged("columns", each(columns)) | {"names": each(value[0])}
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
            is_flat = {list, dict}.isdisjoint(map(type, value))
            return value if is_flat else [self.read(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        if "$" not in value:
            return {key: self.read(item, depth + 1) for key, item in value.items()}
        tag, inner = value["$"], value["value"]
        if tag == "program":
            vocabulary = self.vocabularies[value["set"]]
            kind = programs.LoadedAgent if value.get("world") else Program
            return kind.from_row(vocabulary, parse(inner, vocabulary))
        if tag == "function":
            return self._own.get(inner) or Named(checked(inner, str))
        if tag in ("float", "text"):
            return float(inner) if tag == "float" else Text(inner)
        items = self.read(checked(inner, list), depth)
        if tag == "columns":
            names = self.read(value["names"], depth)
            return [dict(zip(names, row, strict=True)) for row in zip(*items, strict=True)]
        if tag == "array" and _DTYPE.fullmatch(value["dtype"]):
            return np.array(items, value["dtype"])
        return dict(items) if tag == "dict" else _CONTAINERS[tag](items)


def _tagged(tag: str, value: Any) -> dict[str, Any]:
    return {"$": tag, "value": value}


def _check_nesting(depth: int) -> None:
    if depth > MOST_NESTING:
        raise ValueError(f"saved values may be nested {MOST_NESTING} deep, and no more")


def _is_flat(items: list[Any]) -> bool:
    """Whether JSON holds these as they are, which spares a call for each."""
    kinds = set(map(type, items))
    return kinds <= {int, str, bool} or (kinds == {float} and math.isfinite(sum(items)))


def _is_long_table(rows: list[Any]) -> bool:
    """Such as a history, which is kept by column and so names each just once."""
    if len(rows) < _LEAST_TABLE_ROWS or set(map(type, rows)) != {dict} or not rows[0]:
        return False
    return len(set(map(tuple, rows))) == 1


def _parse_again(members: list[_Entry], description: Any) -> bool:
    """Those that do not, such as a subroutine's body, are kept as text."""
    with suppress(ValueError, TypeError):
        [vocabulary] = Reader([description], {}, lenient=True).vocabularies
        return all(len(parse(text["value"], vocabulary)) == len(each) for each, text in members)
    return False
