"""Runs a program on a state in Python: to watch it, to replay a failure, and as an oracle."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import Nodes
from primitives.actions import Action
from primitives.control import Control, do_until, if_then_else

State = NDArray[Any]


class Meaning(NamedTuple):
    """What an op does. With neither, it gives its node's value."""

    control: Control | None = None
    action: Action | None = None
    """The function to call, or the sensor of an `if_then_else`."""


class Laws(NamedTuple):
    """How programs run in a world."""

    meanings: Sequence[Meaning]
    until: Action | None
    max_steps: int


class _OutOfSteps(Exception):
    pass


class Run:
    """One program acting on one state. `watch` is shown the state after every call."""

    def __init__(
        self, row: Nodes, laws: Laws, state: State, watch: Callable[[State], Any] | None = None
    ) -> None:
        self._nodes = row[: row[0]["span"]].tolist()
        self._laws, self._state, self._watch = laws, state, watch
        self._steps_left = laws.max_steps
        self._turns: Counter[int] = Counter()

    def finish(self) -> State:
        until = self._laws.until
        with suppress(_OutOfSteps), np.errstate(all="ignore"):
            if until is None:
                self._value(0)
            else:
                while not self._call(until, []):
                    self._value(0)
        return self._state

    def _value(self, at: int) -> float:
        op, span, value = self._nodes[at]
        control, action = self._laws.meanings[op]
        arguments, child = [], at + 1
        while child < at + span:
            arguments.append(child)
            child += self._nodes[child][1]
        if isinstance(control, if_then_else):
            test = self._call(action, []) if action else self._value(arguments[0])
            return self._value(arguments[-2] if test else arguments[-1])
        if isinstance(control, do_until):
            return self._loop(op, control, *arguments)
        values = [self._value(argument) for argument in arguments]
        if action:
            return self._call(action, values)
        return values[-1] if control else value

    def _loop(self, op: int, limits: do_until, body: int, test: int) -> float:
        turns = 0
        while not self._value(test):
            if turns == limits.turns or self._turns[op] == limits.total:
                return 0.0
            self._step()
            turns += 1
            self._turns[op] += 1
            self._value(body)
        return 1.0

    def _call(self, action: Action, values: list[float]) -> float:
        self._step()
        value = action(self._state, *values)
        if self._watch:
            self._watch(self._state)
        return value

    def _step(self) -> None:
        if self._steps_left == 0:
            raise _OutOfSteps
        self._steps_left -= 1
