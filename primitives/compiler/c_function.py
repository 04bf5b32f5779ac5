"""Compiled code as a built-in function, which Python calls as cheaply as one written in C.

Numba's own dispatcher would take longer than a short program does. An object is known here by its
address. All of this needs the GIL. `tests/trees/test_calls.py` tries the layouts and the counts of
references.
"""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from primitives.compiler.addresses import pointer
from primitives.compiler.disk_cache import cached_cfunc
from primitives.compiler.jit import inner, int64

WORD = 8

# Where an object's contents start. Its type is the last word of its header.
_HEADER, _ITEMS, _BYTES = object.__basicsize__, tuple.__basicsize__, bytes.__basicsize__ - 1
_FASTCALL_WITH_KEYWORDS = 0x82


def _api(name: str, words: int) -> Any:
    return types.ExternalFunction(name, types.int64(*[types.int64] * words))


new_float = types.ExternalFunction("PyFloat_FromDouble", types.int64(types.float64))
release = types.ExternalFunction("Py_DecRef", types.void(types.int64))
attribute, vectorcall = _api("PyObject_GetAttr", 2), _api("PyObject_Vectorcall", 4)
as_int64 = _api("PyLong_AsLongLongAndOverflow", 2)
_fetch, _normalise = _api("PyErr_Fetch", 3), _api("PyErr_NormalizeException", 3)
_set_traceback = _api("PyException_SetTraceback", 2)


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def built_in_maker(function: Callable[[int, int, int, int], int]) -> Callable[[Any], Any]:
    """Compiles `function(context, arguments, count, keywords)`, which is called as by `vectorcall`.

    The result takes any object, and gives a built-in function that has it as its `context`.
    """
    compiled = cached_cfunc(function, types.int64(*[types.int64] * 4))
    definition = _MethodDef(b"program", compiled.address, _FASTCALL_WITH_KEYWORDS)
    # Never freed, since a built-in function reads its definition even while Python exits.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((compiled, definition)))
    signature = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object)
    return partial(signature(("PyCFunction_New", ctypes.pythonapi)), ctypes.addressof(definition))


@intrinsic
def stack_words(_: Any, count: Any) -> Any:
    """The address of memory that lasts until the calling function returns."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        word = ir.IntType(64)
        return builder.ptrtoint(builder.alloca(word, arguments[0]), word)

    return types.int64(types.int64), generate


@inner
def words_at(address: int) -> Any:
    return pointer(address, int64(0))


@inner
def type_of(thing: int) -> int:
    return words_at(thing + _HEADER - WORD)[0]


@inner
def value_of(number: int) -> float:
    return pointer(number + _HEADER, 0.0)[0]


@inner
def items_of(a_tuple: int) -> Any:
    return words_at(a_tuple + _ITEMS)


@inner
def data_of(some_bytes: int) -> int:
    return some_bytes + _BYTES


@inner
def caught() -> int:
    """Clear the pending exception, and return it."""
    at = stack_words(3)
    _fetch(at, at + WORD, at + 2 * WORD)
    _normalise(at, at + WORD, at + 2 * WORD)
    kind, error, traceback = words_at(at)[0], words_at(at)[1], words_at(at)[2]
    if traceback:
        _set_traceback(error, traceback)
    release(kind)
    release(traceback)
    return error
