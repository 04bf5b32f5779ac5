"""How this project calls Numba: its decorators, and a clock that leaves out compile time."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from primitives.compiler.cache_keys import source_stamp
from primitives.compiler.compilation import announce_compilation, clock
from primitives.compiler.disk_cache import cached_njit
from primitives.compiler.linking import register_callee

__all__ = ["announce_compilation", "clock", "inner", "int64", "kernel", "source_stamp", "summing"]

Function = TypeVar("Function", bound=Callable[..., Any])

int64: Callable[[Any], Any] = np.int64
"""Widens an integer inside a kernel, so that what it is passed to is compiled only once."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: without the GIL, and once for all processes.

    Kernels check no bounds, so their callers validate first.
    """
    return cached_njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def inner(function: Function) -> Function:
    """Compile a function that kernels call.

    It counts no references, which would cost more than most bodies do. So it cannot allocate
    or return an array.
    """
    register_callee(function, error_model="numpy")
    return function


def summing(function: Function) -> Function:
    """Like `inner`, but sums may be reordered to vectorise. NaN and infinity keep their meaning."""
    register_callee(function, error_model="numpy", fastmath={"reassoc", "contract"})
    return function
