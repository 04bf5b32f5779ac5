"""Everything that is derived from one scalar function. Built-ins and users' own are alike here."""

import math
import threading
import warnings
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from primitives import calculus
from primitives.catalogue import BUILT_INS, built_in_name
from primitives.dialects import numpy_dialect, translate
from primitives.loops import address_of, compiled_loop, python_loop, raise_failure
from primitives.purity import Analysis, analyse

_PROBES = (0.0, 1.0, -1.0, 0.37, 2.0, -2.6, 23.0, 70.5)
_building = threading.RLock()


class Routine:
    """A function of floats and truth values, with its loops, derivatives and SymPy form."""

    def __init__(
        self, function: Callable[..., Any], takes: tuple[type, ...], cache_name: str | None = None
    ) -> None:
        """`cache_name` marks one of ours: it never raises, and its loops are kept on disk."""
        self.function = function
        self.takes = takes
        self._cache_name = cache_name
        self._analysis = analyse(function)
        if cache_name:
            self._analysis = Analysis(branches=self._analysis.branches)
        self._loops: dict[tuple[Any, bool], Any] = {}

    @property
    def obstacle(self) -> str | None:
        """Why it runs in Python, if it does."""
        if self._analysis.obstacle is None and (name := self._analysis.changed()):
            self._analysis.obstacle = f"reads {name}, which has changed"
        return self._analysis.obstacle

    @property
    def watched(self) -> bool:
        """Whether it reads something whose change would end its compiled life."""
        return bool(self._analysis.readings)

    @property
    def pure(self) -> bool:
        """Whether its arguments alone settle its result, so that it may be folded or shared."""
        return self.obstacle is None and not self._analysis.reads_numbers

    def __call__(self, *arguments: Any) -> Any:
        """The result in Python, with the infinity or NaN that compiled code would give."""
        try:
            result = self.function(*arguments)
            if type(result) is not complex:
                return result
        except (ZeroDivisionError, OverflowError):
            pass
        except ValueError as error:
            if not _is_domain_error(error):
                raise
        if not all(isinstance(each, float | int) for each in arguments):
            return self.function(*arguments)
        lenient = translate(self.function, numpy_dialect) if self.obstacle else self._lenient
        try:
            with np.errstate(all="ignore"):
                result = lenient(*(a if type(a) is bool else np.float64(a) for a in arguments))
        except OverflowError:
            return math.inf
        except ValueError as error:
            if not _is_domain_error(error):
                raise
            return math.nan
        return result.item() if isinstance(result, np.generic) else result

    def loop(self, dtype: Any) -> int:
        """The address of its loop over a tile of `dtype`."""
        with _building:
            if self.obstacle is None and (dtype, True) not in self._loops:
                self._compile(dtype)
            return address_of(
                self._python_loop(dtype) if self.obstacle else self._loops[dtype, True]
            )

    @cached_property
    def slopes(self) -> list["Routine"]:
        """For each argument, `slope(adjoint, result, *arguments)`: one step of the chain rule."""
        slopes = []
        for index in range(len(self.takes)):
            exact = (
                calculus.exact_slope(*self._traced, index) if self._traced and self.pure else None
            )
            source = self if self.obstacle else self.function
            slope = exact or calculus.estimated_slope(source, len(self.takes), index)
            cache_name = self._cache_name and f"{self._cache_name}_slope{index}"
            slopes.append(Routine(slope, (float, float, *self.takes), cache_name))
        return slopes

    def symbolic(self, name: str, arguments: list[Any]) -> Any:
        """The SymPy expression for a call with these arguments."""
        if self.obstacle is None and self._traced:
            symbols, expression = self._traced
            return expression.xreplace(dict(zip(symbols, arguments, strict=True)))
        return calculus.opaque(name, self)(*arguments)

    @cached_property
    def _lenient(self) -> Callable[..., Any]:
        return translate(self.function, numpy_dialect)

    @cached_property
    def _traced(self) -> Any:
        # A comparison of symbols can pass in silence and take the wrong branch.
        if self.obstacle or self._analysis.branches:
            return None
        return calculus.trace(self.function, len(self.takes))

    def _python_loop(self, dtype: Any) -> Any:
        if (dtype, False) not in self._loops:
            self._loops[dtype, False] = python_loop(self, self.takes, dtype)
        return self._loops[dtype, False]

    def _compile(self, dtype: Any) -> None:
        if self._cache_name:
            loop = compiled_loop(self.function, self.takes, dtype, cache_name=self._cache_name)
            self._loops[dtype, True] = loop
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                loop = compiled_loop(
                    self.function, self.takes, dtype, replay=self._python_loop(dtype)
                )
        except (NumbaError, UnsupportedBytecodeError):
            self._analysis.obstacle = "uses something that Numba cannot compile"
            return
        self._loops[dtype, True] = loop
        if dtype is np.float64 and not self._agrees_with_python(loop):
            self._analysis.obstacle = "gives other answers when compiled"

    def _agrees_with_python(self, loop: Any) -> bool:
        """A spot check, which catches integers that wrap inside the function."""
        cells = np.random.default_rng(0).choice(_PROBES, (len(self.takes), 64))
        compiled, plain = np.empty(64), np.empty(64)
        for out, runner in ((compiled, loop.ctypes), (plain, self._python_loop(np.float64))):
            operands = np.array([column.ctypes.data for column in (out, *cells)], np.int64)
            runner(np.ctypeslib.as_ctypes(operands), 64)
            try:
                raise_failure()
            except Exception:
                return True  # the probes are outside its domain, so they tell nothing
        return np.allclose(compiled, plain, rtol=1e-6, atol=1e-9, equal_nan=True)


def _is_domain_error(error: ValueError) -> bool:
    """Whether `math` raised it. Its wording changed in Python 3.14."""
    return str(error).startswith(("math domain error", "expected a", "cannot convert float NaN"))


@lru_cache(maxsize=256)
def _shared_routine(function: Callable[..., Any], takes: tuple[type, ...]) -> Routine:
    name = built_in_name(function)
    if name is None or BUILT_INS[name].__code__.co_argcount != len(takes):
        return Routine(function, takes)
    kinds = "".join("b" if kind is bool else "f" for kind in takes)
    return Routine(BUILT_INS[name], takes, f"{BUILT_INS[name].__name__}_{kinds}")


def routine_for(function: Callable[..., Any], takes: tuple[type, ...]) -> Routine:
    """The function's routine, which is compiled only once however many sets it is in."""
    if not type(function).__hash__:
        return Routine(function, takes)
    shared = _shared_routine(function, takes)
    return Routine(function, takes) if shared.watched and shared.obstacle else shared
