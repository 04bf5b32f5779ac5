"""A checksum of all that goes into compiled code, so that an edit never meets a stale cache.

Numba looks at a function's own file only. But the functions that it calls are compiled into it,
and the globals that any of them reads are frozen there, wherever they were imported from.
"""

import hashlib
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

from primitives.compiler.bytecode import code_objects, nonlocal_names, resolve, unjitted

Definition = FunctionType | type | ModuleType

_LIBRARIES = {"llvmlite", "numba", "numpy", "sympy", *sys.stdlib_module_names}
_CONSTANTS = (int, float, complex, str, bytes, np.generic, np.ndarray, np.dtype, types.Type)


def fingerprint(*values: Any) -> str:
    """A hash of values, the same in every process. A function's covers all that it reads."""
    return hashlib.sha256(repr(_canonical(values)).encode()).hexdigest()[:24]


def _canonical(value: Any) -> Any:
    value = unjitted(value)
    if isinstance(value, FunctionType):
        read = [(name, resolve(value, name)) for name in nonlocal_names(value)]
        return _canonical((value.__code__, value.__defaults__, value.__kwdefaults__, *read))
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
        counts = value.co_argcount, value.co_kwonlyargcount, value.co_flags
        return value.co_code, value.co_exceptiontable, names, counts, _canonical(value.co_consts)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_canonical(each) for each in value]
    if isinstance(value, dict):
        return _canonical(tuple(value.items()))
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.generic):  # its `repr` follows the print options
        return value.dtype.str, value.tobytes()
    if hasattr(value, "__name__"):  # a module, a class or a library's function
        return type(value), getattr(value, "__module__", None), value.__name__
    return value


def stamp(root: Definition) -> str:
    """A hash of the source file and constants of the root, and of every definition it reaches."""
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
        value = unjitted(getattr(value, "_defn", value))  # `_defn` is an intrinsic's function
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
        names = [name for each in code_objects(code) for name in each.co_names]
        yield code, definition.__defaults__
        values = [resolve(definition, name) for name in (*names, *code.co_freevars)]
        for value in values:
            yield value
            if isinstance(value, ModuleType) and _is_ours(value):  # as in `limits.MAX_NODES`
                attributes = [vars(value)[name] for name in names if name in vars(value)]
                values += [each for each in attributes if not any(each is seen for seen in values)]
    elif isinstance(definition, EnumType):
        members: Any = definition.__members__
        yield from ((name, member.value) for name, member in members.items())
    else:
        yield from (value for name, value in vars(definition).items() if not name.startswith("__"))


def _module_name(definition: Definition) -> str:
    return definition.__name__ if isinstance(definition, ModuleType) else definition.__module__


def _is_ours(definition: Definition) -> bool:
    """False for libraries, whose versions are in the key instead."""
    return str(_module_name(definition)).partition(".")[0] not in _LIBRARIES


@cache
def files_checksum(module_name: str) -> int:
    """The source has what bytecode lacks, such as decorators. A package counts as one source."""
    file = Path(getattr(sys.modules.get(module_name), "__file__", None) or "")
    files = sorted(file.parent.glob("*.py")) if file.stem == "__init__" else [file]
    return zlib.crc32(b"".join(each.read_bytes() for each in files if each.is_file()))
