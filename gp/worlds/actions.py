"""A world's function of the state: how it is called in Python, and its compiled handler."""

import inspect
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.bytecode import unjitted
from primitives.compiler.errors import COMPILE_ERRORS
from primitives.compiler.escape_analysis import is_only_indexed
from primitives.compiler.purity import analyse
from primitives.compiler.rebinding import rebind
from primitives.compiler.threaded_code import Handler, checked_int, handler_calling
from primitives.ieee import non_raising_version

State = NDArray[Any]

TRIALS = 16
"""How many calls a compiled function is tested on against Python."""

_MAX_UNCHECKED = 32  # indices below this need no bounds check; longer states share one handler
_NUMBERS = (np.bool_, np.integer, float, int, np.floating)
_PROBES = (0.0, 1.0, 2.0, -1.0, 3.0, 23.0, 70.5)
_CONVERSIONS = {float: "{}", int: "checked_int({})", bool: "{} != 0"}
_STRING_ANNOTATIONS: dict[Any, type] = {kind.__name__: kind for kind in _CONVERSIONS}
_compile_lock = threading.RLock()


class FractionError(ValueError):
    """A fraction was stored in a state of integers, which would have truncated it."""


class _IntegerState(np.ndarray):
    def __setitem__(self, index: Any, value: Any) -> None:
        if (
            not isinstance(value, int | np.integer)
            and self.dtype.kind == "i"
            and np.any(np.mod(value, 1))
        ):
            raise FractionError(
                f"state[{index}] cannot hold {value}, as starts has only whole numbers: "
                "write one of them as a float, such as 0.0, or round this with int()"
            )
        super().__setitem__(index, value)


def _guarded(state: State) -> State:
    """A view of the state that refuses fractions if it cannot hold them."""
    return state.view(_IntegerState) if state.dtype.kind == "i" else state


class Action:
    """A sensor, an action or an outcome: `function(state, *numbers)` gives a number or `None`."""

    def __init__(
        self, function: Callable[..., Any], takes_state: bool = True, is_outcome: bool = False
    ) -> None:
        """If it `is_outcome`, a result of `None` is an error, and not 0."""
        self.function = function
        self.name = getattr(getattr(function, "func", function), "__name__", "function").strip("<>")
        self._takes_state, self._is_outcome = takes_state, is_outcome
        self._kinds = self._read_signature()
        self.arity = len(self._kinds)
        self._analysis = analysis = analyse(function, tables=True)
        self._obstacle = analysis.obstacle or ("catches exceptions" if analysis.catches else None)
        self._non_raising = function if self._obstacle else rebind(function, non_raising_version)
        self._handlers: dict[Any, Handler] = {}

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
    def expects_scalar(self) -> bool:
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
        function = self._non_raising
        if self._obstacle:
            function, state = self.function, _guarded(state)
        result = self._converting(function, state, *map(np.float64, values))
        if result is None and not self._is_outcome:
            return 0.0
        if not isinstance(result, _NUMBERS):
            hint = ": is a `return` missing?" if result is None else ""
            if isinstance(result, np.ndarray):
                hint = ". Its first parameter is the whole state"
                hint += "" if self._is_outcome else ", unless it is annotated as in `v: float`"
            raise TypeError(f"{self.name} returned {result!r}, but must return a number{hint}")
        return float(result)

    def bound(self, state: State) -> Callable[..., Any]:
        """The fastest way to call it in Python on this state, which may use Python's numbers.

        If that raises an error that `numpy_might_avoid`, use `__call__` instead.
        """
        if not self._obstacle:
            return partial(self, state)
        # Python indexes a memoryview several times as fast as an array.
        held = state.data if self._only_indexes else _guarded(state)
        if self._is_outcome:
            return lambda: self.function(held) * 1.0  # which raises for None
        if self._takes_state and set(self._kinds) <= {float}:
            return MethodType(self.function, held)
        return partial(self._converting, self.function, held)

    def address(self, samples: State) -> int:
        """Its handler's address for states like these, or longer; 0 if it has an `obstacle`."""
        key = samples.dtype.type, min(samples.shape[1], _MAX_UNCHECKED)
        with _compile_lock:
            if self.obstacle is None and key not in self._handlers:
                arguments = self._arguments(f"slots[{index}]" for index in range(self.arity))
                try:
                    handler = handler_calling(self.function, arguments, self._is_outcome, *key)
                except COMPILE_ERRORS:
                    self._obstacle = "uses something that Numba cannot compile"
                else:
                    if not self._agrees(handler, samples):
                        self._obstacle = "gives other answers when compiled"
                    self._handlers[key] = handler
            return 0 if self._obstacle else self._handlers[key].address

    @cached_property
    def _only_indexes(self) -> bool:
        return is_only_indexed(self.function)

    @cached_property
    def _converting(self) -> Callable[..., Any]:
        """`(function, state, *values)`, written out, as Python passes on *values slowly."""
        names = [f"value{index}" for index in range(self.arity)]
        source = f"lambda function, state, {', '.join(names)}: function({self._arguments(names)})"
        return eval(source, {"checked_int": checked_int})

    def _arguments(self, values: Iterable[str]) -> str:
        converted = map(str.format, map(_CONVERSIONS.__getitem__, self._kinds), values)
        return ", ".join([*["state"] * self._takes_state, *converted])

    def _read_signature(self) -> list[type]:
        try:
            signature = inspect.signature(unjitted(self.function))
        except (TypeError, ValueError):
            raise TypeError(f"expected a function of the state, not {self.function!r}") from None
        needed = [each for each in signature.parameters.values() if each.default is each.empty]
        if not needed or any(each.kind > each.POSITIONAL_OR_KEYWORD for each in needed):
            raise TypeError(
                f"{self.name}{signature} must take the state, and then a fixed number of arguments"
            )
        kinds = []
        for each in needed[self._takes_state :]:
            named = {each.empty: float, **_STRING_ANNOTATIONS}
            if (kind := named.get(each.annotation, each.annotation)) not in _CONVERSIONS:
                raise TypeError(f"{self.name}'s {each.name} must be float, int or bool, not {kind}")
            kinds.append(kind)
        return kinds

    def _agrees(self, handler: Handler, samples: State) -> bool:
        """Compare the handler with Python, to catch integer overflow and truncated fractions."""
        trials = TRIALS if self.arity else len(samples)
        probes = np.random.default_rng(0).choice(_PROBES, (trials, self.arity + 1))
        for trial, slots in enumerate(np.trunc(probes) if samples.dtype.kind == "i" else probes):
            plain, state = samples[[trial % len(samples)] * 2]
            try:
                with np.errstate(all="ignore"):
                    expected = self(_guarded(plain), *slots[:-1])
            except FractionError:
                raise
            except Exception:
                continue  # the probe is outside its domain, so it tells nothing
            try:
                handler(state, slots)
            except OverflowError:
                return False  # running it in Python is faster than running each program twice
            except Exception:
                continue
            found, wanted = np.append(state, slots[0]), np.append(plain, expected)
            if not np.allclose(found, wanted, rtol=1e-9, equal_nan=True):
                return False
        return True


def takes_only_values(function: Callable[..., Any]) -> bool:
    """Whether its first parameter is annotated as one number, and so cannot be the state."""
    with suppress(TypeError, ValueError, StopIteration):  # `Action` will say what is wrong
        parameters = inspect.signature(unjitted(function)).parameters
        return next(iter(parameters.values())).annotation in (*_CONVERSIONS, *_STRING_ANNOTATIONS)
    return False


def numpy_might_avoid(error: Exception) -> bool:
    """Whether Python's numbers, or a memoryview, might raise it where NumPy's would not."""
    is_unfit = isinstance(error, ValueError) and str(error).startswith("memoryview")
    return is_unfit or isinstance(error, ArithmeticError | TypeError | AttributeError)


_shared_action = lru_cache(maxsize=256)(Action)


def action_for(
    function: Callable[..., Any], takes_state: bool = True, is_outcome: bool = False
) -> Action:
    """The function's action, which is compiled only once however many worlds it is in."""
    if isinstance(function, FunctionType):
        shared = _shared_action(function, takes_state, is_outcome)
        if shared.obstacle is None:
            return shared
    return Action(function, takes_state, is_outcome)
