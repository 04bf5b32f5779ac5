"""A name for all that compiling a pure function depends on, the same in every process."""

import hashlib
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from primitives.compiler.purity import look_up, outside_names


def fingerprint(*values: Any) -> str:
    """It changes with a function's code, with what it calls and with every value that it reads."""
    return hashlib.sha256(repr(_essence(values)).encode()).hexdigest()[:24]


def _essence(value: Any) -> Any:
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        outside = [(name, look_up(value, name)) for name in outside_names(value)]
        return _essence((value.__code__, value.__defaults__, value.__kwdefaults__, *outside))
    if isinstance(value, CodeType):
        names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
        counts = value.co_argcount, value.co_kwonlyargcount, value.co_flags
        return value.co_code, value.co_exceptiontable, names, counts, _essence(value.co_consts)
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_essence(each) for each in value]
    if isinstance(value, dict):
        return _essence(tuple(value.items()))
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.generic):  # its `repr` follows the print options
        return value.dtype.str, value.tobytes()
    if hasattr(value, "__name__"):  # a module, a class or a library's function
        return type(value), getattr(value, "__module__", None), value.__name__
    return value
