"""A function of a state array and of numbers, in Python and as code that kernels call."""

import inspect
import math
import operator
import threading
import warnings
from collections.abc import Callable
from functools import lru_cache
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import register_jitable
from numpy.typing import NDArray

from primitives.addresses import LOOP_SIGNATURE, pointer
from primitives.dialects import compiled_dialect, numpy_dialect, translate
from primitives.purity import analyse

STATE, LENGTH, VALUES, FAILED = range(4)
"""The words of a frame. `code(frame, slot)` finds its arguments in the values from `slot` on,
and leaves its result in the first."""

_TEMPLATE = """
def code(frame, slot):
    state = carray(pointer(frame[STATE], zero), frame[LENGTH])
    values = pointer(frame[VALUES], 0.0)
    try:
        values[slot] = number(function({arguments}))
    except Exception:
        frame[FAILED] |= 1
"""
_NUMBERS = (np.bool_, np.integer, float, int, np.floating)
_PROBES = (0.0, 1.0, 2.0, -1.0, 3.0, 23.0, 70.5)
_building = threading.RLock()


@register_jitable(forceinline=True)
def _number(result: Any) -> float:
    if result is None:
        return 0.0
    return result * 1.0


@register_jitable(forceinline=True)
def _whole(value: float) -> Any:
    if not abs(value) <= 2.0**53:
        raise ValueError("an argument annotated int was NaN, or past 2**53")
    return np.int64(value)


@register_jitable(forceinline=True)
def _truth(value: float) -> bool:
    return value != 0


_CONVERSIONS: dict[Any, Any] = {float: np.float64, int: _whole, bool: _truth}


class Action:
    """A sensor, an action or an outcome: `function(state, *numbers)` gives a number or `None`."""

    def __init__(self, function: Callable[..., Any], takes_state: bool = True) -> None:
        self.function = function
        self.name = getattr(getattr(function, "func", function), "__name__", "function").strip("<>")
        self._takes_state = takes_state
        self._conversions = self._read_signature()
        self.arity = len(self._conversions)
        self._analysis = analysis = analyse(function, tables=True)
        self._obstacle = analysis.obstacle or ("catches exceptions" if analysis.catches else None)
        self._python = function if self._obstacle else translate(function, _lenient_dialect)
        self._compiled: dict[Any, Any] = {}

    @property
    def obstacle(self) -> str | None:
        """Why it must run in Python, as the rest of a sentence that begins with "it"."""
        if self._obstacle is None and (name := self._analysis.changed()):
            self._obstacle, self._python = f"reads {name}, which has changed", self.function
        return self._obstacle

    def __call__(self, state: NDArray[Any], *values: float) -> float:
        arguments = map(operator.call, self._conversions, values)
        result = self._python(state, *arguments) if self._takes_state else self._python(*arguments)
        if result is None:
            return 0.0
        if not isinstance(result, _NUMBERS):
            raise TypeError(f"{self.name} returned {result!r}, but must return a number or None")
        return float(result)

    def address(self, samples: NDArray[Any]) -> int:
        """Where its code for states like these is. Meaningless if it then has an `obstacle`."""
        with _building:
            if self.obstacle is None and samples.dtype not in self._compiled:
                try:
                    self._compiled[samples.dtype] = code = self._compile(samples.dtype.type)
                except (NumbaError, UnsupportedBytecodeError):
                    self._obstacle = "uses something that Numba cannot compile"
                else:
                    if not all(self._agrees(code, *pair) for pair in enumerate(samples)):
                        self._obstacle = "gives other answers when compiled"
                if self._obstacle:
                    self._python = self.function
            return 0 if self._obstacle else self._compiled[samples.dtype].address

    def _read_signature(self) -> list[Any]:
        try:
            signature = inspect.signature(getattr(self.function, "py_func", self.function))
        except (TypeError, ValueError):
            raise TypeError(f"expected a function of the state, not {self.function!r}") from None
        needed = [each for each in signature.parameters.values() if each.default is each.empty]
        if not needed or any(each.kind > each.POSITIONAL_OR_KEYWORD for each in needed):
            raise TypeError(
                f"{self.name}{signature} must take the state, and then a fixed number of arguments"
            )
        conversions = []
        for each in needed[self._takes_state :]:
            named = {each.empty: float, "float": float, "int": int, "bool": bool}
            if (kind := named.get(each.annotation, each.annotation)) not in _CONVERSIONS:
                raise TypeError(f"{self.name}'s {each.name} must be float, int or bool, not {kind}")
            conversions.append(_CONVERSIONS[kind])
        return conversions

    def _compile(self, dtype: type) -> Any:
        inline = register_jitable(forceinline=True, error_model="numpy", boundscheck=True)
        arguments = [f"convert{i}(values[slot + {i}])" for i in range(self.arity)]
        source = _TEMPLATE.format(arguments=", ".join(["state"] * self._takes_state + arguments))
        scope = {f"convert{i}": convert for i, convert in enumerate(self._conversions)}
        scope |= {"STATE": STATE, "LENGTH": LENGTH, "VALUES": VALUES, "FAILED": FAILED}
        scope |= {"__name__": __name__, "carray": numba.carray, "pointer": pointer}
        scope |= {"zero": dtype(0), "number": _number}
        scope["function"] = translate(self.function, _exact_dialect, inline)
        exec(compile(source, __file__, "exec"), scope)
        with warnings.catch_warnings(action="ignore"):
            return numba.cfunc(LOOP_SIGNATURE, error_model="numpy", forceinline=True)(scope["code"])

    def _agrees(self, code: Any, seed: int, sample: NDArray[Any]) -> bool:
        """A spot check, which catches integers that wrap inside the function."""
        values = np.random.default_rng(seed).choice(_PROBES, self.arity + 1)
        plain, state = sample.copy(), sample.copy()
        try:
            with np.errstate(all="ignore"):
                expected = self(plain, *values[:-1])
        except Exception:
            return True  # the probe is outside its domain, so it tells nothing
        frame = frame_for(state, values)
        code.ctypes(np.ctypeslib.as_ctypes(frame), 0)
        return np.allclose([values[0], *state], [expected, *plain], rtol=1e-9, equal_nan=True)


def frame_for(state: NDArray[Any], values: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.array([state.ctypes.data, len(state), values.ctypes.data, 0], np.int64)


def _exact_dialect(function: Any) -> Any:
    """`math` is left alone: a simulation would magnify a last digit that differs from Python's."""
    return compiled_dialect(function) if function in (min, max) else function


def _lenient_dialect(function: Any) -> Any:
    """`math`'s own answers, and the infinity or NaN of compiled code where it would raise."""

    def call(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except (ValueError, OverflowError):
            return numpy_dialect(function)(*arguments)

    return call if getattr(function, "__self__", None) is math else function


_shared_action = lru_cache(maxsize=256)(Action)


def action_for(function: Callable[..., Any], takes_state: bool = True) -> Action:
    """The function's action, which is compiled only once however many worlds it is in."""
    if isinstance(function, FunctionType):
        shared = _shared_action(function, takes_state)
        if shared.obstacle is None:
            return shared
    return Action(function, takes_state)
