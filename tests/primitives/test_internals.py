"""Each assumption about Numba, LLVM and CPython's C API that the other files here do not try."""

import math
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from primitives.compiler import c_api, overflow, shutdown, threaded_code
from primitives.compiler.addresses import call_loop
from primitives.compiler.errors import COMPILE_ERRORS
from primitives.compiler.handle_type import HandleType, register_class
from primitives.compiler.inference import return_type, shape_of
from primitives.compiler.jit import kernel
from primitives.compiler.loops import address_of, python_loop
from primitives.compiler.vectorising import LoopType, can_fall_back, compiled_loop, compiled_scalar


def test_what_numba_cannot_compile_raises_one_of_the_compile_errors():
    def untypable():
        return object()

    def unreadable():
        import os  # noqa: F401

    for function in untypable, unreadable:
        with pytest.raises(COMPILE_ERRORS):
            numba.njit(function)()


def test_an_overflow_raises_past_the_functions_own_handler():
    @numba.njit(pipeline_class=overflow.WITHIN_64_BITS)
    def square(n):
        try:
            return n * n
        except Exception:
            return 0

    assert square(2**31) == 2**62
    with pytest.raises(OverflowError):
        square(2**32)


@kernel
def apply(loop, out, column):
    operands = np.empty(2, np.int64)
    operands[0], operands[1] = out.ctypes.data, column.ctypes.data
    call_loop(loop, np.int64(operands.ctypes.data), len(out))


@pytest.mark.parametrize(
    ("function", "fails"), [(lambda x: math.exp(x), False), (lambda x: (x > 0) << 62, True)]
)
def test_a_loop_calls_its_fallback_only_if_a_check_can_fail(function, fails):
    fallback = python_loop(lambda count, column: [-1.0] * count, [float], np.float64)
    spec, address = LoopType([float], np.float64), address_of(fallback)
    loop = compiled_loop(lambda: compiled_scalar(function), spec, fallback=address)
    out, column = np.empty(19), np.linspace(0, 1, 19)
    apply(address_of(loop), out, column)
    assert can_fall_back(loop, address) == fails
    np.testing.assert_allclose(out, -1 if fails else np.exp(column))


@kernel
def run_from(address, state, fuel):
    return threaded_code.run_from(address, np.int64(state.ctypes.data), len(state), fuel)


def count(state):
    state[state[1]] += 1


def test_handlers_jump_without_growing_the_stack_and_report_an_exception():
    handler = threaded_code.handler_calling(count, "state", False, np.int64, 2)
    only, slots, state = np.zeros(1, threaded_code.INSTRUCTION), np.zeros(1), np.zeros(2, np.int64)
    only["handler"], only["slot"] = handler.address, slots.ctypes.data
    only["if_false"] = address = only.ctypes.data
    assert (run_from(address, state, 10**7), state[0]) == ((address, 0), 10**7)
    assert run_from(address, np.array([0, 5]), 1)[0] == threaded_code.FAILED


@kernel
def call_python(api, function, values, error):
    scratch, gil_state = np.empty(len(values) + 1, np.int64), c_api.acquire_gil(api)
    at = np.int64(values.ctypes.data)
    returned = c_api.call_python(api, function, at, len(values), np.int64(scratch.ctypes.data))
    c_api.release_gil(api, gil_state, error)
    return returned + 0 * len(scratch)  # which keeps the scratch memory alive


def through_c_api(function, *arguments):
    values, error = np.array(arguments, float), c_api.empty_error()
    assert call_python(c_api.PYTHON_API, id(function), values, error) == (not error.any())
    c_api.raise_error(error)
    return values[0]


def test_a_kernel_calls_python_and_leaks_no_reference():
    assert [through_c_api(lambda _, r=r: r, 5) for r in (None, False, True, -1)] == [0, 0, 1, -1]
    assert through_c_api(math.pow, 2, 3) == 8
    result, given = float("0.5"), []
    before = sys.getrefcount(result)
    assert through_c_api(lambda x: given.append(x) or result, 7) == 0.5
    given.append(float("7"))
    assert sys.getrefcount(result) == before
    assert len(set(map(sys.getrefcount, given))) == 1


def test_an_exception_comes_back_from_the_kernel():
    with pytest.raises(ZeroDivisionError):
        through_c_api(lambda x: 1 / x, 0)
    with pytest.raises(TypeError):
        through_c_api(str, 0)


class Offset:
    """Compiled code holds it as the "address" 40."""


def forty(_):
    return 40


def test_an_object_from_python_becomes_a_handle_that_compiled_code_calls():
    on_scalars = numba.njit(lambda address, arguments, zero: address + arguments[0])
    on_arrays = numba.njit(lambda address, arguments, zero: np.empty(len(arguments[0])))
    kind = HandleType(1, float, on_scalars, on_arrays, forty)
    register_class(Offset, lambda _: kind)
    caller = numba.njit(lambda handle, column: (handle(2), len(handle(column))))
    assert caller(Offset(), np.zeros(3)) == (42, 3)
    assert shape_of(return_type(numba.njit(lambda handle: (handle(1), 0)), kind)) == (2,)


def test_a_thread_that_outlives_the_main_one_sees_python_exit():
    script = Path(shutdown.__file__).read_text() + (
        "print(python_is_exiting())\n"
        "def later(): threading.main_thread().join(); print(python_is_exiting())\n"
        "threading.Thread(target=later).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"True"]
