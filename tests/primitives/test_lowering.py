"""Kernels read and write items as NumPy does, in less code than Numba's, and leak nothing."""

import sys

import numba
import numpy as np
import pytest

from primitives.compiler import linking
from primitives.compiler.linking import KernelCompiler

compiled = numba.njit(pipeline_class=KernelCompiler)


def shuffle(table, at):
    table[at, -1] = table[-1, at] + table[0][at] + 0.75  # which is rounded down for integers
    table[np.uint8(1), at] = table[at - 2, np.int32(-2)] > 5


@pytest.mark.parametrize("view", [np.copy, np.asfortranarray, lambda x: x.copy()[::-1, ::2]])
def test_items_of_any_layout_are_numpys(view):
    table = np.arange(24, dtype=np.int32).reshape(4, 6)
    ours, numpys = view(table), view(table)
    compiled(shuffle)(ours, 1)
    shuffle(numpys, 1)
    assert ours.tolist() == numpys.tolist() != view(table).tolist()


def test_bounds_are_still_checked_on_request():
    with pytest.raises(IndexError):
        numba.njit(pipeline_class=KernelCompiler, boundscheck=True)(lambda x: x[3])(np.ones(3))


def test_views_in_a_loop_leave_no_reference_behind():
    @compiled
    def total(table):
        result, row = 0.0, table[0]
        for index in range(len(table)):
            if index % 2:
                row = table[index]
            result += row[0]
        return result, row

    table = np.arange(4.0).reshape(4, 1).copy()
    total(table)
    before = sys.getrefcount(table)
    assert total(table)[0] == 5
    assert sys.getrefcount(table) == before


def test_the_code_is_shorter_than_numbas():
    class Plain(linking.CalleeCompiler):
        lowering = numba.core.typed_passes.NativeLowering

    def lines(pipeline):
        callee = numba.njit(pipeline_class=pipeline, no_cpython_wrapper=True, _nrt=False)(shuffle)
        callee.compile((numba.int32[:, ::1], numba.int64))
        return callee.inspect_llvm(callee.signatures[0]).count("\n")

    assert lines(linking.CalleeCompiler) < 0.85 * lines(Plain)
