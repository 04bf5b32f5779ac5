"""Calls Python functions from a kernel through Python's C interface.

A ctypes callback would cost several times as much as a typical action does.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gp.trees.nodes import Integers
from gp.worlds.assembly import CELL
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner
from primitives.compiler.threaded_code import FAILED, Record, line_at

_WORD = np.int64(0)
_ARGUMENTS_OFFSET = -(2**63)  # lets a method put its state in the word before the arguments


class Interface(NamedTuple):
    """Addresses in this process."""

    none: int
    false: int
    true: int
    PyGILState_Ensure: int
    PyGILState_Release: int
    PyFloat_FromDouble: int
    PyFloat_AsDouble: int
    PyObject_Vectorcall: int
    Py_DecRef: int
    PyErr_Occurred: int
    PyErr_Fetch: int


PYTHON = Interface(
    *map(id, (None, False, True)),
    *(
        ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0
        for name in Interface._fields[3:]
    ),
)
_restore = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("PyErr_Restore", ctypes.pythonapi))


@intrinsic
def _call(_: Any, address: Any, like: Any, arguments: Any) -> Any:
    """Call the C function at an address with a tuple. Its result has the type of `like`."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = [builder.extract_value(given[2], index) for index in range(len(arguments))]
        gives = ir.VoidType() if like == types.none else context.get_value_type(like)
        kind = ir.FunctionType(gives, [value.type for value in values])
        result = builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)
        return context.get_dummy_value() if like == types.none else result

    return like(types.int64, like, arguments), generate


@inner
def enter(python: Interface) -> int:
    """Take the GIL. Returns what `leave` needs."""
    return _call(python.PyGILState_Ensure, _WORD, ())


@inner
def leave(python: Interface, ticket: int, error: Integers) -> None:
    """Give the GIL back. What a function raised goes into the three words of `error`."""
    at = np.int64(error.ctypes.data)
    _call(python.PyErr_Fetch, None, (at, at + error.itemsize, at + 2 * error.itemsize))
    _call(python.PyGILState_Release, None, (ticket,))


def raise_error(error: Integers) -> None:
    """Raise what `leave` found, if anything."""
    if error[0]:
        parts, error[:] = error.tolist(), 0  # their references are used up
        _restore(*parts)


@inner
def call_back(python: Interface, address: int, op: Record, scratch: int) -> int:
    """Run a line whose op has a callee. Returns the address of the next.

    `scratch` has room for a word more than there are arguments.
    """
    line = line_at(address)
    cells, floats = pointer(line.cell, 0.0), pointer(scratch, _WORD)
    for index in range(op.arity):
        floats[1 + index] = _call(python.PyFloat_FromDouble, _WORD, (cells[index],))
    call = op.callee, scratch + CELL, op.arity | _ARGUMENTS_OFFSET, _WORD
    result = _call(python.PyObject_Vectorcall, _WORD, call)
    for index in range(op.arity):
        _call(python.Py_DecRef, None, (floats[1 + index],))
    if result == 0:
        return FAILED
    value = 1.0 if result == python.true else 0.0
    if result != python.none and result != python.false and result != python.true:
        value = _call(python.PyFloat_AsDouble, 0.0, (result,))
    _call(python.Py_DecRef, None, (result,))
    if value == -1 and _call(python.PyErr_Occurred, _WORD, ()):
        return FAILED
    cells[0] = value
    return line.if_true if value != 0 else line.if_false
