"""Functions that kernels call get no machine code of their own, and lose nothing by that."""

import numba
import numpy as np
import pytest
from numba.core import event

from primitives.compiler.jit import inner, summing


def compiled_while(work):
    with event.install_recorder("numba:compile") as recorder:
        work()
    return [each.data["dispatcher"] for _, each in recorder.buffer if each.is_start]


def test_a_callee_is_compiled_once_for_all_callers_and_only_to_ir():
    @inner
    def double(x):
        return 2 * x

    @inner
    def quadruple(x):
        return double(double(x))

    plain = numba.njit(lambda x: quadruple(x) + double(x))
    other = numba.njit(nogil=True)(lambda x: double(x) + 1)
    [callee] = [e for e in compiled_while(lambda: (plain(1), other(1))) if e.py_func is double]
    assert (plain(3), other(3)) == (18, 7)
    [result] = callee.overloads.values()
    assert not result.target_context.codegen()._engine.is_symbol_defined(result.fndesc.mangled_name)


def test_a_callee_may_raise_and_print(capsys):
    @inner
    def root(n):
        if n < 0:
            raise ValueError("negative")
        return n**0.5

    @inner
    def shown(n):
        print("it is", root(n))

    run = numba.njit(lambda n: shown(n))
    run(9)
    assert capsys.readouterr().out == "it is 3.0\n"
    with pytest.raises(ValueError, match="negative"):
        run(-1)


def test_only_a_summing_caller_reorders_a_callees_sum():
    @inner
    def total(values):
        result = 0.0
        for index in range(len(values)):
            result += values[index]
        return result

    @summing
    def reordered(values):
        return total(values)

    values = np.random.default_rng(0).normal(size=10_000)
    quick, exact = numba.njit(lambda x: reordered(x)), numba.njit(lambda x: total(x))
    assert quick(values) == pytest.approx(values.sum())
    assert exact(values) == np.cumsum(values)[-1] != quick(values)
