"""Turns the functions given to a world into a primitive set, and its symbols into operations."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gp.engine import checks
from gp.trees.symbols import Symbol
from gp.trees.vocabulary import Vocabulary
from gp.worlds.actions import Action, action_for, takes_only_values
from gp.worlds.control import Control, if_then_else
from primitives import arithmetic
from primitives.catalogue import built_in, built_in_name
from primitives.compiler.bytecode import always_returns_none

Function = str | Control | Callable[..., Any]


class Operation(NamedTuple):
    """What a node does. With neither field, it gives its own value."""

    control: Control | None = None
    action: Action | None = None
    """The function to call, or the sensor of an `if_then_else`."""


class Semantics(NamedTuple):
    """All that says how a world's programs run."""

    vocabulary: Vocabulary
    until: Action | None
    max_steps: int

    @property
    def operations(self) -> list[Operation]:
        return list(map(_operation, self.vocabulary.symbols))


def _operation(symbol: Symbol) -> Operation:
    if symbol.built_in:
        return _built_in_operation(symbol.built_in)
    return symbol.meaning.operation if isinstance(symbol.meaning, Placeholder) else Operation()


class Placeholder:
    """Takes a function's place in the primitive set. It is untyped, and is never folded."""

    def __init__(self, function: Function) -> None:
        control, action = self.operation = _checked_operation(function)
        named: Any = control or action
        self.__name__ = function if isinstance(function, str) else named.name
        kind = inspect.Parameter.POSITIONAL_ONLY
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(f"argument{index}", kind) for index in range(named.arity)]
        )

    @property
    def acts(self) -> bool:
        """Whether it may change something, leaving aside what its arguments do."""
        return self.operation.action is not None and self.operation.action.acts

    def __call__(self, *arguments: Any) -> float:
        raise TypeError(f"{self.__name__} acts on a state, so it runs only through its World")


def _checked_operation(function: Function) -> Operation:
    if isinstance(function, type) and issubclass(function, Control):
        raise TypeError(f"functions has {function.__name__} without its brackets")
    if isinstance(function, str):
        if function in ("if", "if_then_else"):
            raise ValueError(f"the built-in {function!r} runs both branches; use gp.if_then_else()")
        return _built_in_operation(function)
    if isinstance(function, Control):
        sensor = function.sensor if isinstance(function, if_then_else) else None
        return Operation(function, state_function("sensor", sensor) if sensor else None)
    checks.function("each of functions", function)
    action = action_for(function, takes_state=not takes_only_values(function))
    if action.expects_scalar:
        first = next(iter(inspect.signature(function).parameters))
        raise TypeError(
            f"{action.name} would be given the whole state as {first}, but needs a number: "
            f"write `{first}: float` to have it take an argument, or index the state"
        )
    if takes_only_values(function) and not action.acts:
        _check_returns("a function of numbers", action)
    return Operation(None, action)


def _built_in_operation(name: str) -> Operation:
    return Operation(None, action_for(built_in(name), takes_state=False))


def with_placeholders(functions: Sequence[Function] | Mapping[str, Function]) -> Any:
    """The same list or mapping, fit for a `PrimitiveSet`."""
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise TypeError(f"functions must be a list or a dict, not {functions!r}")
    if isinstance(functions, Mapping):
        return {name: _for_set(function) for name, function in functions.items()}
    return list(map(_for_set, functions))


def _for_set(function: Function) -> Any:
    """Arithmetic is the same in a world as in any set, so it is printed and exported as such."""
    name = built_in_name(built_in(function) if isinstance(function, str) else function)
    return name if name in arithmetic.FUNCTIONS else Placeholder(name or function)


def state_function(argument: str, function: Any, is_outcome: bool = False) -> Action:
    """The action for a function that must take just the state, and return a value."""
    checks.function(argument, function)
    if (action := action_for(function, is_outcome=is_outcome)).arity:
        raise TypeError(f"{argument} must take just the state, but {action.name} takes more")
    _check_returns(argument, action)
    return action


def _check_returns(argument: str, action: Action) -> None:
    if always_returns_none(action.function):
        raise TypeError(
            f"{argument} must return a value, but {action.name} never does: is a `return` missing?"
        )
