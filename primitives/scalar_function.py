"""A scalar function with all that is derived from it. Built-ins and users' own are alike here."""

import math
import threading
import warnings
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache, partial
from itertools import starmap
from typing import Any

import numpy as np

from primitives import derivatives, sympy_forms, tracing
from primitives.catalogue import BUILT_INS, OPERATOR_EQUIVALENTS, built_in_name
from primitives.compiler.bytecode import has_exception_handler, was_raised_explicitly
from primitives.compiler.differential_testing import are_close, loops_agree, sample_inputs
from primitives.compiler.errors import COMPILE_ERRORS
from primitives.compiler.jit import source_stamp
from primitives.compiler.loops import address_of, python_loop
from primitives.compiler.purity import Analysis, analyse, is_maths
from primitives.compiler.rebinding import rebind
from primitives.compiler.vectorising import LoopType, can_fall_back, compiled_loop, compiled_scalar
from primitives.ieee import Float, ieee_version, is_complex, is_undefined

_NUMERIC_ERRORS = (ZeroDivisionError, OverflowError, ValueError, TypeError)

_compile_lock = threading.RLock()

# Written out for each arity, as Python passes on *arguments three times slower.
_WRAPPER = """
def call({names}):
    if {has_failed}:
        return failed
    try:
        result = function({names})
    except errors as error:
        return convert(error, ({names}))
    return result if type(result) is kind else convert(result, ({names}))
"""


class ScalarFunction:
    """A function of numbers and truth values, with its loops, derivatives and trace."""

    def __init__(
        self,
        function: Callable[..., Any],
        takes: tuple[type, ...],
        cache_name: str | None = None,
        gives: type = float,
    ) -> None:
        """`cache_name` marks a built-in: it never raises, and its loops are kept on disk."""
        self.gives, self.whole = gives, gives is int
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
        """Whether compiling froze a nonlocal value. If that changes, it falls back to Python."""
        return bool(self._analysis.frozen)

    @property
    def pure(self) -> bool:
        """Whether its result depends on its arguments alone, so it may be folded or shared."""
        return self.obstacle is None and not self.reads_numbers

    @property
    def reads_numbers(self) -> bool:
        """Whether it reads a nonlocal number, which may change."""
        return self._analysis.reads_numbers

    @property
    def stays_real(self) -> bool:
        """Whether it is known never to give a complex number."""
        return self.obstacle is None and not self._analysis.has_powers

    @property
    def raises(self) -> bool:
        """Whether it has a `raise` or an `assert` of its own."""
        return self._analysis.raises

    @property
    def inlinable(self) -> bool:
        """Whether its compiled form is right even without the checks that its loop makes."""
        needs_checks = self.raises or self._analysis.catches or self.whole or int in self.takes
        return self.pure and not needs_checks and not self._may_overflow

    @cached_property
    def _may_overflow(self) -> bool:
        """Whether any overflow check is left in its compiled loop."""
        if self._cache_name:
            return False
        self.loop(np.float64)
        loop, fallback = self._loops.get((np.float64, True)), self._python_loop(np.float64)
        return loop is None or can_fall_back(loop, address_of(fallback))

    def __call__(self, *arguments: Any) -> Any:
        """The result in Python, with the infinity or NaN that compiled code would give."""
        try:
            result = self.function(*arguments)
        except _NUMERIC_ERRORS as error:
            return self._recovered(error, arguments)
        return self._recovered(result, arguments) if is_complex(result) else result

    def returning(self, kind: type) -> Callable[..., Any]:
        """A faster form of `__call__`, which converts the result to `kind`.

        If an `int` argument is NaN, the function is not called, and the result is NaN or false.
        """
        names = "".join(f"a{i}, " for i in range(len(self.takes)))
        tests = [f"a{i} != a{i}" for i, taken in enumerate(self.takes) if taken is int]
        scope = {"function": self.function, "kind": kind, "convert": partial(self.converted, kind)}
        scope |= {"errors": _NUMERIC_ERRORS, "failed": False if kind is bool else math.nan}
        exec(_WRAPPER.format(names=names, has_failed=" or ".join(tests) or False), scope)
        return scope["call"]  # type: ignore[return-value]

    def converted(self, kind: type, outcome: Any, arguments: tuple[Any, ...]) -> Any:
        """The result as a `kind`, given what the function itself returned or raised."""
        failed = isinstance(outcome, Exception) or is_complex(outcome)
        return coerce(kind, self._recovered(outcome, arguments) if failed else outcome)

    @cached_property
    def on_floats(self) -> Callable[..., Any]:
        """Like `__call__`, on floats, which are converted to the types that it takes."""
        call = self.returning(self.gives)
        return lambda *cells: call(*map(coerce, self.takes, cells))

    def _on_rows(self, count: int, *columns: list[Any]) -> list[Any]:
        """Call it on each row. The loop is `starmap`'s, which is faster than one in Python."""
        results: list[Any] = []
        calls = starmap(self._on_row, zip(*columns, strict=True) if columns else [()] * count)
        while len(results) < count:
            try:
                results.extend(calls)  # what came before an error stays, and the rest can follow
            except _NUMERIC_ERRORS as error:
                results.append(self._recovered(error, tuple(c[len(results)] for c in columns)))
            else:
                if len(results) < count:  # `extend` took it for the end of the rows
                    raise RuntimeError("a primitive raised StopIteration")
        if set(map(type, results)) != {float} and any(map(is_complex, results)):
            rows = zip(results, *columns, strict=True)
            return [self._recovered(r, tuple(row)) if is_complex(r) else r for r, *row in rows]
        return results

    @cached_property
    def _on_row(self) -> Callable[..., Any]:
        is_plain = self.gives is float and int not in self.takes
        return self.function if is_plain else self.returning(self.gives)

    def _recovered(self, outcome: Any, arguments: tuple[Any, ...]) -> Any:
        """The IEEE 754 result of a call that raised this error, or gave this complex number."""
        are_numbers = all(isinstance(each, float | int) for each in arguments)
        if isinstance(outcome, Exception) and not (are_numbers and is_undefined(outcome)):
            raise outcome
        if not are_numbers:
            return outcome
        if self._catches:  # run again, it would miss the errors that it is written to handle
            return math.nan
        ieee = rebind(self.function, ieee_version) if self.obstacle else self._ieee
        try:
            with np.errstate(all="ignore"):
                result = ieee(*(a if type(a) is bool else Float(a) for a in arguments))
        except TypeError as error:  # it may need ints, and was given floats
            if isinstance(outcome, TypeError) or was_raised_explicitly(error):
                raise
            return math.nan
        except _NUMERIC_ERRORS as error:
            if not is_undefined(error):
                raise
            return math.nan
        if isinstance(result, np.generic):
            return result.item()
        return float(result) if type(result) is Float else result

    def loop(self, dtype: Any) -> int:
        """The address of its loop over a tile of `dtype`."""
        with _compile_lock:
            if self.obstacle is None and (dtype, True) not in self._loops:
                self._compile(dtype)
            return address_of(
                self._python_loop(dtype) if self.obstacle else self._loops[dtype, True]
            )

    @cached_property
    def partials(self) -> list["ScalarFunction"]:
        """For each argument, `partial(adjoint, result, *arguments)`: a step of reverse mode."""
        return [_Partial(self, index) for index in range(len(self.takes))]

    @property
    def trace(self) -> tracing.Trace | None:
        """Its arithmetic, if that is all that it does."""
        return None if self._analysis.changed() else self._trace

    @cached_property
    def _trace(self) -> tracing.Trace | None:
        if not {self.gives, *self.takes} <= {float, object}:
            return None
        traced = tracing.trace(self.function, len(self.takes))
        if traced is None or self._cache_name:
            return traced
        points = sample_inputs(self.takes, has_loops=False)
        with np.errstate(all="ignore"):
            wanted = list(starmap(self.on_floats, points.tolist()))
            return traced if are_close(traced(*points.T), wanted) else None

    @cached_property
    def _analysis(self) -> Analysis:
        return Analysis() if self._cache_name else analyse(self.function)

    @cached_property
    def _ieee(self) -> Callable[..., Any]:
        return rebind(self.function, ieee_version)

    @cached_property
    def _catches(self) -> bool:
        return self._analysis.catches or has_exception_handler(self.function)

    def _python_loop(self, dtype: Any) -> Any:
        if (dtype, False) not in self._loops:
            self._loops[dtype, False] = python_loop(self._on_rows, self.takes, dtype)
        return self._loops[dtype, False]

    def _compile(self, dtype: Any) -> None:
        spec = LoopType(self.takes, dtype, self.gives)

        def scalar() -> Any:
            return compiled_scalar(self.function, self._analysis.catches, int in self.takes)

        if self._cache_name:
            self._loops[dtype, True] = compiled_loop(scalar, spec, cache_name=self._cache_name)
            return
        try:
            with warnings.catch_warnings(action="ignore"):
                loop = compiled_loop(scalar, spec, fallback=address_of(self._python_loop(dtype)))
        except COMPILE_ERRORS:
            self._analysis.obstacle = "uses something that Numba cannot compile"
            return
        self._loops[dtype, True] = loop
        if dtype is not np.float64:
            self.loop(np.float64)  # only that one can be tested against Python
            return
        points = sample_inputs(self.takes, self._analysis.has_loops)
        if not loops_agree(loop.ctypes, self._python_loop(dtype), points, exact=self.whole):
            self._analysis.obstacle = "gives other answers when compiled"


class _Partial(ScalarFunction):
    """A partial derivative. It is derived lazily, so a cached loop spares importing SymPy."""

    def __init__(self, of: ScalarFunction, index: int) -> None:
        cache_name = None
        if of._cache_name:
            stamp = sum(source_stamp(each.__name__) for each in (derivatives, sympy_forms, tracing))
            cache_name = f"{of._cache_name}_partial{index}_{stamp:x}"
        super().__init__(of.function, (float, float, *of.takes), cache_name)
        self._of, self._index = of, index

    @cached_property
    def function(self) -> Callable[..., float]:
        of, exact = self._of, None
        if of.pure and of.trace:
            exact = derivatives.symbolic_partial(of.trace, self._index)
        source = of if of.obstacle else of.function
        return exact or derivatives.numeric_partial(source, len(of.takes), self._index)


def coerce(kind: type, value: Any) -> Any:
    """The value as a float, bool or int. For an int, a fraction stays and infinity is NaN."""
    if kind is int:
        if isinstance(value, int | np.integer) or float(value).is_integer():
            return int(value)
        return float(value) if math.isfinite(value) else math.nan
    try:
        return kind(value) if kind in (float, bool) else value
    except OverflowError:
        return math.inf if value > 0 else -math.inf


@lru_cache(maxsize=256)
def _shared_function(
    function: Callable[..., Any], takes: tuple[type, ...], gives: type
) -> ScalarFunction:
    if name := built_in_name(function, takes):
        own = BUILT_INS[name]
        return ScalarFunction(own, takes, own.__name__)
    if function in OPERATOR_EQUIVALENTS:
        function = BUILT_INS[OPERATOR_EQUIVALENTS[function]]  # which Numba can read
    elif is_maths(function):
        names = ", ".join(f"a{index}" for index in range(len(takes)))
        scope = {"library": function, "__name__": __name__}
        function = eval(f"lambda {names}: library({names})", scope)
    return ScalarFunction(function, takes, gives=gives)


def scalar_function(
    function: Callable[..., Any], takes: tuple[type, ...], gives: type = float
) -> ScalarFunction:
    """The function's routine, which is compiled only once however many sets it is in."""
    gives = gives if gives in (int, bool) else float
    if isinstance(function, Hashable):
        floats = tuple(float if kind is object else kind for kind in takes)
        shared = _shared_function(function, floats, gives)
        if not (shared.watched and shared.obstacle):
            return shared
    return ScalarFunction(function, takes, gives=gives)
