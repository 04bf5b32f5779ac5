"""A checksum of all that goes into compiled code, so that an edit never meets a stale cache.

Numba looks at a function's own file only. But the functions that it calls are compiled into it,
and the globals that any of them reads are frozen there, wherever they were imported from.
"""

import sys
import zlib
from collections.abc import Iterator
from enum import EnumType
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types

from primitives.compiler.fingerprint import fingerprint
from primitives.compiler.purity import look_up

Definition = FunctionType | type | ModuleType

_LIBRARIES = {"llvmlite", "numba", "numpy", "sympy", *sys.stdlib_module_names}
_CONSTANTS = (int, float, complex, str, bytes, np.generic, np.ndarray, np.dtype, types.Type)


def stamp(root: Definition) -> str:
    """It changes with the root's file and constants, and with those of all that it uses."""
    reached, digests = [root], []
    for definition in reached:  # which grows meanwhile
        digest, used = _contents(definition)
        digests.append(digest)
        reached += [each for each in used if each not in reached]
    return fingerprint("".join(digests))


@cache
def source_stamp(module_name: str) -> int:
    """The stamp of everything in a module."""
    return int(stamp(sys.modules[module_name])[:8], 16)


@cache
def _contents(definition: Definition) -> tuple[str, list[Definition]]:
    """A digest of one definition's own parts, and the other definitions that it uses."""
    used: dict[Definition, None] = {}

    def described(value: Any) -> Any:
        value = getattr(value, "py_func", getattr(value, "_defn", value))  # a kernel; an intrinsic
        if isinstance(value, tuple):
            return getattr(value, "_fields", ()), *map(described, value)
        if isinstance(value, (*_CONSTANTS, CodeType)):
            return value
        if isinstance(value, Definition) and _is_ours(value):
            if not isinstance(value, ModuleType):  # of which `_reads` gives what matters
                used[value] = None
            return value.__name__
        return getattr(value, "__name__", type(value).__name__)

    parts = described(tuple(_reads(definition)))
    return fingerprint(files_checksum(_module_name(definition)), parts), list(used)


def _reads(definition: Definition) -> Iterator[Any]:
    if isinstance(definition, FunctionType):
        code = definition.__code__
        names = _names_in(code)
        yield code, definition.__defaults__
        values = [look_up(definition, name) for name in (*names, *code.co_freevars)]
        for value in values:
            yield value
            if isinstance(value, ModuleType) and _is_ours(value):  # as in `limits.MOST_NODES`
                attributes = [vars(value)[name] for name in names if name in vars(value)]
                values += [each for each in attributes if not any(each is seen for seen in values)]
    elif isinstance(definition, EnumType):
        members: Any = definition.__members__
        yield from ((name, member.value) for name, member in members.items())
    else:
        yield from (value for name, value in vars(definition).items() if not name.startswith("__"))


def _names_in(code: CodeType) -> list[str]:
    nested = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in nested for name in _names_in(each))]


def _module_name(definition: Definition) -> str:
    return definition.__name__ if isinstance(definition, ModuleType) else definition.__module__


def _is_ours(definition: Definition) -> bool:
    """Libraries are known by their versions instead."""
    return str(_module_name(definition)).partition(".")[0] not in _LIBRARIES


@cache
def files_checksum(module_name: str) -> int:
    """The source has what bytecode lacks, such as decorators. A package counts as one source."""
    file = Path(getattr(sys.modules.get(module_name), "__file__", None) or "")
    files = sorted(file.parent.glob("*.py")) if file.stem == "__init__" else [file]
    return zlib.crc32(b"".join(each.read_bytes() for each in files if each.is_file()))
