"""From the functions that a user gives a world to a primitive set, and back to what each does."""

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
from primitives.compiler.purity import returns_nothing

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
        return list(map(_meaning, self.vocabulary.symbols))


def _meaning(symbol: Symbol) -> Meaning:
    if symbol.built_in:
        return Meaning(None, action_for(built_in(symbol.built_in), takes_state=False))
    return symbol.meaning.meaning if isinstance(symbol.meaning, StandIn) else Meaning()


class StandIn:
    """What the primitive set holds for a function: one that is untyped, and is never folded."""

    def __init__(self, function: Function) -> None:
        if isinstance(function, type) and issubclass(function, Control):
            raise TypeError(f"functions has {function.__name__} without its brackets")
        if isinstance(function, str):
            if function in ("if", "if_then_else"):
                raise ValueError(
                    f"the built-in {function!r} runs both branches; use gp.if_then_else()"
                )
            action = action_for(built_in(function), takes_state=False)
            self.meaning, self.__name__, arity = Meaning(None, action), function, action.arity
        elif isinstance(function, Control):
            sensor = function.sensor if isinstance(function, if_then_else) else None
            self.meaning = Meaning(function, state_function("sensor", sensor) if sensor else None)
            self.__name__, arity = function.name, function.arity
        else:
            checks.function("each of functions", function)
            action = action_for(function, takes_state=not takes_only_values(function))
            if action.wants_a_number:
                first = next(iter(inspect.signature(function).parameters))
                raise TypeError(
                    f"{action.name} would be given the whole state as {first}, but needs a number: "
                    f"write `{first}: float` to have it take an argument, or index the state"
                )
            if takes_only_values(function) and not action.acts:
                _check_returns("a function of numbers", action)
            self.meaning, self.__name__, arity = Meaning(None, action), action.name, action.arity
        kind = inspect.Parameter.POSITIONAL_ONLY
        self.__signature__ = inspect.Signature(
            [inspect.Parameter(f"argument{index}", kind) for index in range(arity)]
        )

    @property
    def acts(self) -> bool:
        """Whether it may change something, leaving aside what its arguments do."""
        return self.meaning.action is not None and self.meaning.action.acts

    def __call__(self, *arguments: Any) -> float:
        raise TypeError(f"{self.__name__} acts on a state, so it runs only through its World")


def with_stand_ins(functions: Sequence[Function] | Mapping[str, Function]) -> Any:
    """The same list or mapping, fit for a `PrimitiveSet`."""
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        raise TypeError(f"functions must be a list or a dict, not {functions!r}")
    if isinstance(functions, Mapping):
        return {name: _for_set(function) for name, function in functions.items()}
    return list(map(_for_set, functions))


def _for_set(function: Function) -> Any:
    """Arithmetic is the same in a world as in any set, so it is printed and exported as such."""
    name = built_in_name(built_in(function) if isinstance(function, str) else function)
    return name if name in arithmetic.FUNCTIONS else StandIn(name or function)


def state_function(argument: str, function: Any, scores: bool = False) -> Action:
    checks.function(argument, function)
    if (action := action_for(function, scores=scores)).arity:
        raise TypeError(f"{argument} must take just the state, but {action.name} takes more")
    _check_returns(argument, action)
    return action


def _check_returns(argument: str, action: Action) -> None:
    if returns_nothing(action.function):
        raise TypeError(
            f"{argument} must return a value, but {action.name} never does: is a `return` missing?"
        )
