"""A function of a state array and of numbers, in Python and as code that kernels jump to."""

import inspect
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from gp.worlds.states import FractionError, State, guarded, only_indexes
from primitives.compiler.dialects import translate
from primitives.compiler.purity import analyse
from primitives.compiler.threaded_code import Code, code_calling, whole
from primitives.ieee import lenient_dialect

SPOT_CHECKS = 16

_MOST_UNCHECKED = 32  # longer states all share one compiled form
_NUMBERS = (np.bool_, np.integer, float, int, np.floating)
_PROBES = (0.0, 1.0, 2.0, -1.0, 3.0, 23.0, 70.5)
_CONVERSIONS = {float: "{}", int: "whole({})", bool: "{} != 0"}
_WRITTEN: dict[Any, type] = {kind.__name__: kind for kind in _CONVERSIONS}
_building = threading.RLock()


class Action:
    """A sensor, an action or an outcome: `function(state, *numbers)` gives a number or `None`."""

    def __init__(
        self, function: Callable[..., Any], takes_state: bool = True, scores: bool = False
    ) -> None:
        """If it `scores`, a result of `None` is an error, and not 0."""
        self.function = function
        self.name = getattr(getattr(function, "func", function), "__name__", "function").strip("<>")
        self._takes_state, self._scores = takes_state, scores
        self._kinds = self._read_signature()
        self.arity = len(self._kinds)
        self._analysis = analysis = analyse(function, tables=True)
        self._obstacle = analysis.obstacle or ("catches exceptions" if analysis.catches else None)
        self._lenient = function if self._obstacle else translate(function, lenient_dialect)
        self._compiled: dict[Any, Code] = {}

    @property
    def obstacle(self) -> str | None:
        """Why it must run in Python, as the rest of a sentence that begins with "it"."""
        if self._obstacle is None and (name := self._analysis.changed()):
            self._obstacle = f"reads {name}, which has changed"
        return self._obstacle

    @property
    def acts(self) -> bool:
        """Whether it may change the state, or something outside it."""
        return self._analysis.obstacle is not None or (self._takes_state and self._analysis.stores)

    @property
    def wants_a_number(self) -> bool:
        """Whether it is pure, and works on a number in the state's place but not on an array."""

        def works_on(first: Any) -> bool:
            with suppress(Exception), np.errstate(all="ignore"):
                self(first, *[1.0] * self.arity)
                return True
            return False

        tried = self._takes_state and not self._obstacle
        return tried and works_on(np.float64(1)) and not works_on(np.ones(2))

    def __call__(self, state: State, *values: float) -> float:
        """Call it on NumPy's numbers, which give the infinity or NaN of compiled code."""
        function = self._lenient
        if self._obstacle:
            function, state = self.function, guarded(state)
        result = self._converting(function, state, *map(np.float64, values))
        if result is None and not self._scores:
            return 0.0
        if not isinstance(result, _NUMBERS):
            hint = ": is a `return` missing?" if result is None else ""
            if isinstance(result, np.ndarray):
                hint = ". Its first parameter is the whole state"
                hint += "" if self._scores else ", unless it is annotated as in `v: float`"
            raise TypeError(f"{self.name} returned {result!r}, but must return a number{hint}")
        return float(result)

    def bound(self, state: State) -> Callable[..., Any]:
        """The quickest way to call it in Python on this state, which may use Python's numbers.

        If that raises something that `is_about_numbers`, the plain call has the last word.
        """
        if not self._obstacle:
            return partial(self, state)
        held = state.data if self._only_indexes else guarded(state)
        if self._scores:
            return lambda: self.function(held) * 1.0  # which raises for None
        if self._takes_state and set(self._kinds) <= {float}:
            return MethodType(self.function, held)
        return partial(self._converting, self.function, held)

    def address(self, samples: State) -> int:
        """Where its code is for states like these, or longer; 0 if it has an `obstacle`."""
        form = samples.dtype.type, min(samples.shape[1], _MOST_UNCHECKED)
        with _building:
            if self.obstacle is None and form not in self._compiled:
                arguments = self._arguments(f"cells[{index}]" for index in range(self.arity))
                try:
                    code = code_calling(self.function, arguments, self._scores, *form)
                except (NumbaError, UnsupportedBytecodeError):
                    self._obstacle = "uses something that Numba cannot compile"
                else:
                    if not self._agrees(code, samples):
                        self._obstacle = "gives other answers when compiled"
                    self._compiled[form] = code
            return 0 if self._obstacle else self._compiled[form].address

    @cached_property
    def _only_indexes(self) -> bool:
        return only_indexes(self.function)

    @cached_property
    def _converting(self) -> Callable[..., Any]:
        """`(function, state, *values)`, written out, as Python passes on *values slowly."""
        names = [f"value{index}" for index in range(self.arity)]
        source = f"lambda function, state, {', '.join(names)}: function({self._arguments(names)})"
        return eval(source, {"whole": whole})

    def _arguments(self, values: Iterable[str]) -> str:
        converted = map(str.format, map(_CONVERSIONS.__getitem__, self._kinds), values)
        return ", ".join([*["state"] * self._takes_state, *converted])

    def _read_signature(self) -> list[type]:
        try:
            signature = inspect.signature(getattr(self.function, "py_func", self.function))
        except (TypeError, ValueError):
            raise TypeError(f"expected a function of the state, not {self.function!r}") from None
        needed = [each for each in signature.parameters.values() if each.default is each.empty]
        if not needed or any(each.kind > each.POSITIONAL_OR_KEYWORD for each in needed):
            raise TypeError(
                f"{self.name}{signature} must take the state, and then a fixed number of arguments"
            )
        kinds = []
        for each in needed[self._takes_state :]:
            named = {each.empty: float, **_WRITTEN}
            if (kind := named.get(each.annotation, each.annotation)) not in _CONVERSIONS:
                raise TypeError(f"{self.name}'s {each.name} must be float, int or bool, not {kind}")
            kinds.append(kind)
        return kinds

    def _agrees(self, code: Code, samples: State) -> bool:
        """A spot check, for integers that wrap inside the function and fractions that are cut."""
        trials = SPOT_CHECKS if self.arity else len(samples)
        probes = np.random.default_rng(0).choice(_PROBES, (trials, self.arity + 1))
        for trial, cells in enumerate(np.trunc(probes) if samples.dtype.kind == "i" else probes):
            plain, state = samples[[trial % len(samples)] * 2]
            try:
                with np.errstate(all="ignore"):
                    expected = self(guarded(plain), *cells[:-1])
            except FractionError:
                raise
            except Exception:
                continue  # the probe is outside its domain, so it tells nothing
            try:
                code(state, cells)
            except OverflowError:
                return False  # quicker in Python than with each program run twice
            except Exception:
                continue
            found, wanted = np.append(state, cells[0]), np.append(plain, expected)
            if not np.allclose(found, wanted, rtol=1e-9, equal_nan=True):
                return False
        return True


def takes_only_values(function: Callable[..., Any]) -> bool:
    """Whether its first parameter is annotated as one number, and so cannot be the state."""
    with suppress(TypeError, ValueError, StopIteration):  # `Action` will say what is wrong
        parameters = inspect.signature(getattr(function, "py_func", function)).parameters
        return next(iter(parameters.values())).annotation in (*_CONVERSIONS, *_WRITTEN)
    return False


def is_about_numbers(error: Exception) -> bool:
    """Whether NumPy's numbers might not have raised it where Python's did."""
    is_unfit = isinstance(error, ValueError) and str(error).startswith("memoryview")
    return is_unfit or isinstance(error, ArithmeticError | TypeError | AttributeError)


_shared_action = lru_cache(maxsize=256)(Action)


def action_for(
    function: Callable[..., Any], takes_state: bool = True, scores: bool = False
) -> Action:
    """The function's action, which is compiled only once however many worlds it is in."""
    if isinstance(function, FunctionType):
        shared = _shared_action(function, takes_state, scores)
        if shared.obstacle is None:
            return shared
    return Action(function, takes_state, scores)
