"""Calls Python functions from a kernel, through CPython's C API.

A ctypes callback would cost several times as much as a short function does.
"""

import ctypes
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner

_WORD = np.int64(0)
_ARGUMENTS_OFFSET = -(2**63)  # lets a bound method put `self` in the word before the arguments


class PythonAPI(NamedTuple):
    """Addresses in this process. They are passed to kernels, so that those can be cached."""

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


PYTHON_API = PythonAPI(
    *map(id, (None, False, True)),
    *(
        ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0
        for name in PythonAPI._fields[3:]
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
def acquire_gil(api: PythonAPI) -> int:
    """Returns the state that `release_gil` needs."""
    return _call(api.PyGILState_Ensure, _WORD, ())


@inner
def release_gil(api: PythonAPI, gil_state: int, error: NDArray[np.int64]) -> None:
    """A pending exception is moved into `error`, which comes from `empty_error`."""
    at = np.int64(error.ctypes.data)
    _call(api.PyErr_Fetch, None, (at, at + error.itemsize, at + 2 * error.itemsize))
    _call(api.PyGILState_Release, None, (gil_state,))


def empty_error() -> NDArray[np.int64]:
    """Holds the addresses of an exception's type, value and traceback."""
    return np.zeros(3, np.int64)


def raise_error(error: NDArray[np.int64]) -> None:
    """Raise what `release_gil` found, if anything."""
    if error[0]:
        parts, error[:] = error.tolist(), 0  # `PyErr_Restore` steals the references
        _restore(*parts)


@inner
def call_python(api: PythonAPI, function: int, values: int, count: int, scratch: int) -> bool:
    """Call the object whose `id` is `function`, on `count` floats at `values`. Needs the GIL.

    The result replaces the first float, with 0 for `None`. Returns false if the function raised.
    `scratch` is the address of `count + 1` words.
    """
    floats, boxed = pointer(values, 0.0), pointer(scratch + 8, _WORD)
    for index in range(count):
        boxed[index] = _call(api.PyFloat_FromDouble, _WORD, (floats[index],))
    call = function, scratch + 8, count | _ARGUMENTS_OFFSET, _WORD
    result = _call(api.PyObject_Vectorcall, _WORD, call)
    for index in range(count):
        _call(api.Py_DecRef, None, (boxed[index],))
    if result == 0:
        return False
    value = 1.0 if result == api.true else 0.0
    if result != api.none and result != api.false and result != api.true:
        value = _call(api.PyFloat_AsDouble, 0.0, (result,))
    _call(api.Py_DecRef, None, (result,))
    floats[0] = value
    return value != -1 or not _call(api.PyErr_Occurred, _WORD, ())
