"""Python's values in JSON. A type that JSON lacks is an object whose key "$" is its tag."""

import array
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import repeat
from typing import Any

import msgspec
import numpy as np
from deap.gp import PrimitiveTree

from gp.storage import primitive_sets
from gp.storage.functions import Placeholder
from gp.storage.primitive_sets import LoadedAgent
from gp.storage.records import Index, Record
from gp.trees import Program
from gp.trees.text.parsing import parse
from gp.trees.vocabulary import Vocabulary

MAX_NESTING = 64

_MIN_TABLE_ROWS = 100
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_DTYPE = re.compile(r"bool|u?int\d+|float\d+|str|object|datetime64\[\w+\]")
_NUMPY_SCALARS = np.bool_, np.integer, np.floating
_NESTED = {list, dict}
_TOO_DEEP = f"saved values may be nested {MAX_NESTING} deep, and no more"

_Entry = tuple[Program, dict[str, Any]]
_Path = tuple[str | int, ...]


class Text(str):
    """How an object printed, where the object itself cannot be saved."""

    __repr__ = str.__str__


class _Tagged(msgspec.Struct):
    tag: str = msgspec.field(name="$")
    value: str | list[Any]
    set: Index | None = None
    """A program's primitive set."""
    world: bool = False
    """Whether a program acts on a world."""
    dtype: str = ""
    names: list[Any] = msgspec.field(default_factory=list)
    """The keys of a table that is kept by column."""


def encode(content: Record) -> tuple[Any, list[Any]]:
    """The content as JSON can hold it, and a description of each of its programs' sets."""
    from gp.worlds.world import Agent  # slow to import, and loading does not need it

    found: dict[Vocabulary, list[_Entry]] = defaultdict(list)
    encoded, sets = _encode(content, 0, found), list[Any]()
    for vocabulary, members in found.items():
        description = primitive_sets.describe((program for program, _ in members), vocabulary)
        description = _encode(description, 0, defaultdict(list))
        parses = _all_parse(members, description)
        for program, entry in members:
            if isinstance(program, Agent | LoadedAgent):
                entry["world"] = True
            if parses:
                entry |= {"$": "program", "set": len(sets)}
        if parses:
            sets.append(description)
    return encoded, sets


def _encode(value: Any, depth: int, found: Mapping[Vocabulary, list[_Entry]]) -> Any:
    """A program becomes text, and is noted in `found` under its set."""
    if depth > MAX_NESTING:
        raise ValueError(_TOO_DEEP)

    def each(items: Iterable[Any]) -> list[Any]:
        items = list(items)
        return items if _is_flat(items) else [_encode(item, depth + 1, found) for item in items]

    if isinstance(value, _NUMPY_SCALARS):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return _tagged("float", str(value))
    if isinstance(value, Text | PrimitiveTree):
        entry = _tagged("text", str(value))
        if isinstance(value, Program):
            found[value.vocabulary].append((value, entry))
        return entry
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, Placeholder):
        return _tagged("function", value.__name__)
    if isinstance(value, np.ndarray) and value.ndim:
        cells = value.astype(str) if value.dtype.kind == "M" else value
        dtype = "str" if value.dtype.kind == "U" else value.dtype.name
        if _DTYPE.fullmatch(dtype):
            return _tagged("array", each(cells.tolist())) | {"dtype": dtype}
    if isinstance(value, Record):
        value = value.as_dict()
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


class Decoder:
    """Decodes a file's values, given its primitive sets and the user's `own` functions."""

    def __init__(self, sets: list[Any], own: Mapping[str, Any], lenient: bool) -> None:
        self._own, self.vocabularies = own, list[Vocabulary]()
        self.vocabularies = [primitive_sets.rebuild(self.decode(s), own, lenient) for s in sets]

    def decode(self, value: Any, path: _Path = ()) -> Any:
        """`path` has the keys that lead to the value, for an error's message."""
        if len(path) > MAX_NESTING:
            raise ValueError(_TOO_DEEP)
        if type(value) is list:
            if _NESTED.isdisjoint(map(type, value)):
                return value
            return [self.decode(item, (*path, at)) for at, item in enumerate(value)]
        if type(value) is not dict:
            return value
        if "$" not in value:
            return {
                key: self.decode(item, (*path, key)) if type(item) in _NESTED else item
                for key, item in value.items()
            }
        try:
            return self._untagged(msgspec.convert(value, _Tagged), path)
        except (TypeError, ValueError, LookupError, OverflowError) as error:
            if isinstance(error, _TagError):  # from a value inside this one
                raise
            place = "".join(f"[{key}]" if type(key) is int else f".{key}" for key in path)
            raise _TagError(f"{error!s:.200} - in `${place}`") from error

    def _untagged(self, tagged: _Tagged, path: _Path) -> Any:
        tag, value = tagged.tag, tagged.value
        if isinstance(value, list):
            items = self.decode(value, path)
            if tag in _CONTAINERS:
                return _CONTAINERS[tag](items)
            if tag == "dict":
                return dict(items)
            if tag == "array" and _DTYPE.fullmatch(tagged.dtype):
                return np.array(items, tagged.dtype)
            if tag == "columns" and len(names := self.decode(tagged.names, path)) == len(items):
                return list(map(dict, map(zip, repeat(names), zip(*items, strict=True))))
        elif tag == "program" and tagged.set is not None:
            vocabulary, kind = (
                self.vocabularies[tagged.set],
                LoadedAgent if tagged.world else Program,
            )
            return kind.from_row(vocabulary, parse(value, vocabulary))
        elif tag == "function":
            return self._own.get(value) or Placeholder(value)
        elif tag in ("float", "text"):
            return float(value) if tag == "float" else Text(value)
        raise ValueError(f"this is no valid {tag!r}")


class _TagError(ValueError):
    """A tagged value is wrong, and the message says where."""


def _tagged(tag: str, value: Any) -> dict[str, Any]:
    return {"$": tag, "value": value}


def _is_flat(items: list[Any]) -> bool:
    """Whether JSON holds these as they are, which spares a call for each."""
    kinds = set(map(type, items))
    return kinds <= {int, str, bool} or (kinds == {float} and math.isfinite(sum(items)))


def _is_long_table(rows: list[Any]) -> bool:
    """Whether these are many dicts with the same keys, which are then saved by column."""
    if len(rows) < _MIN_TABLE_ROWS or set(map(type, rows)) != {dict} or not rows[0]:
        return False
    return len(set(map(tuple, rows))) == 1


def _all_parse(members: list[_Entry], description: Any) -> bool:
    """Whether the programs can be read back. If not, as for a subroutine's body, they stay text."""
    with suppress(ValueError, TypeError):
        [vocabulary] = Decoder([description], {}, lenient=True).vocabularies
        return all(len(parse(text["value"], vocabulary)) == len(each) for each, text in members)
    return False
