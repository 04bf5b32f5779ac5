"""From the functions that a user gives a world to a primitive set, and back to what each does."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gp.engine import checks
from gp.trees.vocabulary import Vocabulary
from primitives.actions import Action, action_for
from primitives.catalogue import built_in
from primitives.control import Control, if_then_else

Function = str | Control | Callable[..., Any]


class Meaning(NamedTuple):
    """What an op does. With neither, it gives its node's value."""

    control: Control | None = None
    action: Action | None = None
    """The function to call, or the sensor of an `if_then_else`."""


class Laws(NamedTuple):
    """How programs run in a world."""

    vocabulary: Vocabulary
    until: Action | None
    max_steps: int

    @property
    def meanings(self) -> list[Meaning]:
        held = [symbol.meaning for symbol in self.vocabulary.symbols]
        return [each.meaning if isinstance(each, StandIn) else Meaning() for each in held]


class StandIn:
    """What the primitive set holds for a function: one that is untyped, and is never folded."""

    def __init__(self, function: Function) -> None:
        if isinstance(function, type) and issubclass(function, Control):
            raise TypeError(f"functions has {function.__name__} without its brackets")
        if isinstance(function, str):
            if function == "if":
                raise ValueError("the built-in 'if' runs both branches; use gp.if_then_else()")
            action = action_for(built_in(function), takes_state=False)
            self.meaning, self.__name__, arity = Meaning(None, action), function, action.arity
        elif isinstance(function, Control):
            sensor = function.sensor if isinstance(function, if_then_else) else None
            self.meaning = Meaning(function, state_function("sensor", sensor) if sensor else None)
            self.__name__, arity = function.name, function.arity
        else:
            checks.function("each of functions", function)
            action = action_for(function)
            self.meaning, self.__name__, arity = Meaning(None, action), action.name, action.arity
        kind = inspect.Parameter.POSITIONAL_ONLY
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(f"argument{index}", kind) for index in range(arity)]
        )

    def __call__(self, *arguments: Any) -> float:
        raise TypeError(f"{self.__name__} acts on a state, so it runs only through its World")


def with_stand_ins(functions: Sequence[Function] | Mapping[str, Function]) -> Any:
    """The same list or mapping, fit for a `PrimitiveSet`."""
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise TypeError(f"functions must be a list or a dict, not {functions!r}")
    if isinstance(functions, Mapping):
        return {name: StandIn(function) for name, function in functions.items()}
    return [StandIn(function) for function in functions]


def state_function(argument: str, function: Any) -> Action:
    checks.function(argument, function)
    if (action := action_for(function)).arity:
        raise TypeError(f"{argument} must take just the state, but {action.name} takes more")
    return action
