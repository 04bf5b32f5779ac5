"""Everything that is derived from one scalar function. Built-ins and users' own are alike here."""

import math
import threading
import warnings
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from primitives import calculus
from primitives.catalogue import BUILT_INS, OPERATOR_TWINS, built_in_name
from primitives.dialects import Dialect, numpy_dialect, sympy_dialect, translate
from primitives.jit import source_stamp
from primitives.loops import address_of, python_loop
from primitives.purity import Analysis, analyse, is_maths
from primitives.spot_check import agree
from primitives.vectorising import Tile, compiled_loop, compiled_scalar

_NUMERIC_ERRORS = (ZeroDivisionError, OverflowError, ValueError)

_building = threading.RLock()

# Written out for each arity, as Python passes on *arguments three times slower.
_GUARD = """
def call({names}):
    try:
        result = function({names})
    except (ZeroDivisionError, OverflowError, ValueError) as error:
        return settle(error, ({names}))
    return result if type(result) is kind else settle(result, ({names}))
"""


class Routine:
    """A function of numbers and truth values, with its loops, derivatives and SymPy form."""

    def __init__(
        self,
        function: Callable[..., Any],
        takes: tuple[type, ...],
        cache_name: str | None = None,
        whole: bool = False,
    ) -> None:
        """`cache_name` marks one of ours: it never raises, and its loops are kept on disk.

        `whole` says that it gives an int.
        """
        self.whole = whole
        self._function = function
        self.takes = takes
        # With its file's checksum, so that an edit never meets a stale loop.
        self._cache_name = cache_name and f"{cache_name}_{source_stamp(function.__module__):08x}"
        self._loops: dict[tuple[Any, bool], Any] = {}

    @cached_property
    def function(self) -> Callable[..., Any]:
        return self._function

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

    @property
    def stays_real(self) -> bool:
        """Whether it is known never to give a complex number."""
        return self.obstacle is None and not self._analysis.powers

    @property
    def raises(self) -> bool:
        """Whether it has a `raise` or an `assert` of its own."""
        return self._analysis.raises

    @property
    def inlinable(self) -> bool:
        """Whether its compiled form is right even without the checks that its loop makes."""
        needs_checks = self.raises or self._analysis.catches or self.whole or int in self.takes
        return self.pure and not needs_checks

    def __call__(self, *arguments: Any) -> Any:
        """The result in Python, with the infinity or NaN that compiled code would give."""
        try:
            result = self.function(*arguments)
        except _NUMERIC_ERRORS as error:
            return self._recovered(error, arguments)
        return self._recovered(result, arguments) if type(result) is complex else result

    def returning(self, kind: type) -> Callable[..., Any]:
        """The same call, with as little around it as can be, and its result made a `kind`."""

        def settle(outcome: Any, arguments: tuple[Any, ...]) -> Any:
            failed = isinstance(outcome, Exception) or type(outcome) is complex
            return as_kind(kind, self._recovered(outcome, arguments) if failed else outcome)

        scope = {"function": self.function, "kind": kind, "settle": settle}
        exec(_GUARD.format(names="".join(f"a{i}, " for i in range(len(self.takes)))), scope)
        return scope["call"]  # type: ignore[return-value]

    def _on_rows(self, count: int, *columns: list[Any]) -> list[Any]:
        """The same call on each row, with no frame of ours between one and the next."""
        results: list[Any] = []
        calls = starmap(self.function, zip(*columns, strict=True) if columns else [()] * count)
        while len(results) < count:
            try:
                results.extend(calls)  # what came before an error stays, and the rest can follow
            except _NUMERIC_ERRORS as error:
                results.append(self._recovered(error, tuple(c[len(results)] for c in columns)))
            else:
                if len(results) < count:  # `extend` took it for the end of the rows
                    raise RuntimeError("a primitive raised StopIteration")
        if complex in map(type, results):
            rows = zip(results, *columns, strict=True)
            return [self._recovered(r, tuple(row)) if type(r) is complex else r for r, *row in rows]
        return results

    def _recovered(self, outcome: Exception | complex, arguments: tuple[Any, ...]) -> Any:
        if isinstance(outcome, ValueError) and not _is_domain_error(outcome):
            raise outcome
        if not all(isinstance(each, float | int) for each in arguments):
            if isinstance(outcome, Exception):
                raise outcome
            return outcome
        lenient = translate(self.function, numpy_dialect) if self.obstacle else self._lenient
        try:
            with np.errstate(all="ignore"):
                result = lenient(*(a if type(a) is bool else np.float64(a) for a in arguments))
        except OverflowError:
            return math.inf
        except TypeError:  # it needs its whole numbers whole
            if isinstance(outcome, Exception):
                raise outcome from None
            return math.nan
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
        return [_Slope(self, index) for index in range(len(self.takes))]

    def symbolic(self, name: str, arguments: list[Any]) -> Any:
        """The SymPy expression for a call with these arguments."""
        if self.obstacle is None and self._traced:
            symbols, expression = self._traced
            return expression.xreplace(dict(zip(symbols, arguments, strict=True)))
        return calculus.opaque(name, self)(*arguments)

    def trace(self, dialect: Dialect) -> Any:
        """Symbols for the arguments and the expression in them; `None` if SymPy cannot follow."""
        # A comparison of symbols can pass in silence and take the wrong branch.
        if self.obstacle or analyse(self.function).branches:
            return None
        return calculus.trace(self.function, len(self.takes), dialect)

    @cached_property
    def _analysis(self) -> Analysis:
        return Analysis() if self._cache_name else analyse(self.function)

    @cached_property
    def _lenient(self) -> Callable[..., Any]:
        return translate(self.function, numpy_dialect)

    @cached_property
    def _traced(self) -> Any:
        return self.trace(sympy_dialect)

    def _python_loop(self, dtype: Any) -> Any:
        if (dtype, False) not in self._loops:
            self._loops[dtype, False] = python_loop(self._on_rows, self.takes, dtype)
        return self._loops[dtype, False]

    def _compile(self, dtype: Any) -> None:
        tile = Tile(self.takes, dtype, self.whole)

        def scalar() -> Any:
            return compiled_scalar(self.function, self._analysis.catches)

        if self._cache_name:
            self._loops[dtype, True] = compiled_loop(scalar, tile, cache_name=self._cache_name)
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                loop = compiled_loop(scalar, tile, replay=address_of(self._python_loop(dtype)))
        except (NumbaError, UnsupportedBytecodeError):
            self._analysis.obstacle = "uses something that Numba cannot compile"
            return
        self._loops[dtype, True] = loop
        if dtype is not np.float64:
            self.loop(np.float64)  # only that one can be held to Python's answers
        elif not agree(loop.ctypes, self._python_loop(dtype), self.takes, whole=self.whole):
            self._analysis.obstacle = "gives other answers when compiled"


class _Slope(Routine):
    """Its function is derived only when needed: a loop that is on disk spares importing SymPy."""

    def __init__(self, of: Routine, index: int) -> None:
        cache_name = of._cache_name and f"{of._cache_name}_slope{index}"
        super().__init__(of.function, (float, float, *of.takes), cache_name)
        self._of, self._index = of, index

    @cached_property
    def function(self) -> Callable[..., float]:
        of, exact = self._of, None
        if of.pure and of._traced:
            symbols, expression = of._traced
            exact = calculus.exact_slope(symbols, expression, self._index)
        source = of if of.obstacle else of.function
        return exact or calculus.estimated_slope(source, len(of.takes), self._index)


def as_kind(kind: type, value: Any) -> Any:
    """The value as a float, bool or int. What is no whole number, such as NaN, stays a float."""
    if kind is int:
        return int(value) if isinstance(value, int) or float(value).is_integer() else float(value)
    try:
        return kind(value) if kind in (float, bool) else value
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _is_domain_error(error: ValueError) -> bool:
    """Whether `math` raised it. Its wording changed in Python 3.14."""
    return str(error).startswith(("math domain error", "expected a", "cannot convert float NaN"))


@lru_cache(maxsize=256)
def _shared_routine(function: Callable[..., Any], takes: tuple[type, ...], whole: bool) -> Routine:
    if name := built_in_name(function, takes):
        own = BUILT_INS[name]
        return Routine(own, takes, own.__name__)
    if function in OPERATOR_TWINS:
        function = BUILT_INS[OPERATOR_TWINS[function]]  # which Numba can read
    elif is_maths(function):
        names = ", ".join(f"a{index}" for index in range(len(takes)))
        scope = {"library": function, "__name__": __name__}
        function = eval(f"lambda {names}: library({names})", scope)
    return Routine(function, takes, whole=whole)


def routine_for(
    function: Callable[..., Any], takes: tuple[type, ...], gives: type = float
) -> Routine:
    """The function's routine, which is compiled only once however many sets it is in."""
    if isinstance(function, Hashable):
        floats = tuple(float if kind is object else kind for kind in takes)
        shared = _shared_routine(function, floats, gives is int)
        if not (shared.watched and shared.obstacle):
            return shared
    return Routine(function, takes, whole=gives is int)
