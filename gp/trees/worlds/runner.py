"""Links a world's functions to the compiled interpreter."""

import ctypes
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.machine import SlowPrimitiveWarning
from gp.trees.nodes import Integers
from gp.trees.worlds import bytecode
from gp.trees.worlds.interpreter import Laws, Meaning, State
from gp.trees.worlds.machine import Workspace, run_programs
from primitives.actions import FAILED, Action, frame_for
from primitives.control import do_until, if_then_else, sequence
from primitives.loops import address_of, interrupts_deferred, raise_failure

_NO_LIMIT = 2**62
_SPOT_CHECKS = 16
_RAISED_IN_PYTHON = 2  # a bit of the FAILED word
_FORMS = {if_then_else: bytecode.CONDITIONAL, sequence: bytecode.SEQUENCE, do_until: bytecode.LOOP}
_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)


class Runs(NamedTuple):
    values: Floats
    """By program, start and outcome. The starts are summed unless asked for apart."""
    failed: Integers
    """By program, 0 unless a function raised."""
    errors: dict[int, BaseException]
    """What one raised that ran in Python, by program. Later programs are then not run in full."""
    last_state: State


class Runner:
    """Runs programs compiled. A function that cannot be is called back in Python."""

    def __init__(self, laws: Laws, starts: State, outcomes: Sequence[Action] = ()) -> None:
        self._laws, self._outcomes = laws, outcomes
        self._samples = starts[np.arange(_SPOT_CHECKS) * len(starts) // _SPOT_CHECKS]
        actions = [*(meaning.action for meaning in laws.meanings), laws.until, *outcomes]
        self._actions = [action for action in dict.fromkeys(actions) if action]
        self.slow: list[Action] = []

    def refresh(self) -> None:
        """Compile what is not yet, and look for changes in what the functions read."""
        for action in self._addresses:
            if action not in self.slow and (obstacle := action.obstacle):
                self.slow.append(action)
                message = f"{action.name} runs at Python's speed because it {obstacle}"
                warnings.warn(message, SlowPrimitiveWarning, stacklevel=3)

    def run(self, genes: Genes, starts: State, per_start: bool) -> Runs:
        genes, words = np.ascontiguousarray(genes), starts.view(np.int64)
        words.flags.writeable = False  # so that one compiled form serves
        state, values = np.empty_like(starts[0]), np.zeros(genes.shape[1] + 1)
        totals, snapshot = np.empty(len(self._laws.meanings), np.int64), np.empty_like(words[0])
        work = Workspace(frame_for(state, values), state.view(np.int64), values, totals, snapshot)
        if not self.slow:
            results, failed = run_programs(genes, self._compiled_table, words, work, per_start)
            return Runs(results, failed, {}, state)
        errors: list[BaseException] = []
        callbacks = {action: _callback(action, state, work, errors) for action in self.slow}
        table = self._table({action: address_of(each) for action, each in callbacks.items()})
        with interrupts_deferred(), np.errstate(all="ignore"):
            results, failed = run_programs(genes, table, words, work, per_start)
        raise_failure()
        culprit = int((failed & _RAISED_IN_PYTHON).argmax())
        return Runs(results, failed, {culprit: errors[0]} if errors else {}, state)

    @cached_property
    def _addresses(self) -> dict[Action, int]:
        return {action: action.address(self._samples) for action in self._actions}

    @cached_property
    def _compiled_table(self) -> bytecode.Table:
        return self._table({})

    def _table(self, callbacks: dict[Action, int]) -> bytecode.Table:
        addresses: dict[Any, int] = {None: 0, **self._addresses, **callbacks}
        columns = [
            (
                _form(meaning),
                addresses[meaning.action],
                getattr(meaning.control, "turns", None) or _NO_LIMIT,
                getattr(meaning.control, "total", None) or _NO_LIMIT,
            )
            for meaning in self._laws.meanings
        ]
        forms, by_op, turns, totals = np.array(columns, np.int64).T.copy()
        outcomes = np.array([addresses[outcome] for outcome in self._outcomes], np.int64)
        until, max_steps = addresses[self._laws.until], self._laws.max_steps
        pure = callbacks.keys() <= {*self._outcomes} - {each.action for each in self._laws.meanings}
        return bytecode.Table(forms, by_op, turns, totals, outcomes, until, max_steps, pure)


def _form(meaning: Meaning) -> int:
    if meaning.control:
        return _FORMS[type(meaning.control)]
    return bytecode.FUNCTION if meaning.action else bytecode.VALUE


def _callback(action: Action, state: State, work: Workspace, errors: list[BaseException]) -> Any:
    values, arity = work.values, action.arity

    def call(_: int, slot: int) -> None:
        if not errors and not work.frame[FAILED]:
            try:
                values[slot] = action(state, *values[slot : slot + arity].tolist())
                return
            except BaseException as error:  # an exception cannot cross the kernel's frames
                errors.append(error)
                work.frame[FAILED] = _RAISED_IN_PYTHON
        work.frame[FAILED] |= 1

    return _CALLBACK(call)
