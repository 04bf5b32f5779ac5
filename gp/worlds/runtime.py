"""Links a world's functions to the interpreter, and falls back to Python when one raises."""

import reprlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from gp.engine.pareto import Floats
from gp.engine.warnings import warn
from gp.trees.evaluation.evaluator import SlowPrimitiveWarning
from gp.trees.nodes import Nodes
from gp.trees.text import printing
from gp.worlds.actions import TRIALS, Action, State, numpy_might_avoid
from gp.worlds.codegen import CONDITIONAL, END, FUNCTION, LOOP, OP, REPEAT, SEQUENCE, VALUE
from gp.worlds.control import do_until, if_then_else, sequence
from gp.worlds.interpreter import OpTable, Output, run_programs
from gp.worlds.memoization import NO_MEMO, MemoTable
from gp.worlds.operations import Operation, Semantics
from primitives.compiler.c_api import PYTHON_API, empty_error, raise_error
from primitives.compiler.threaded_code import halt, handler_for, load

_NO_LIMIT = 2**62
_KINDS = {if_then_else: CONDITIONAL, sequence: SEQUENCE, do_until: LOOP}

Callees = dict[Action, Callable[..., Any]]
"""What to call in Python, in place of an action's handler."""


class Runtime:
    """Runs programs compiled. A function that cannot be is called back in Python.

    Compiled code reports only that it failed. A program that fails is run again with every function
    in Python, on NumPy's numbers, which gives the error and its traceback.

    It must be given no state that is shorter than `starts`.
    """

    def __init__(
        self, semantics: Semantics, starts: State, outcomes: Sequence[Action] = ()
    ) -> None:
        self._semantics, self._outcomes = semantics, outcomes
        self._operations = semantics.operations
        self._samples = starts[np.unique(np.arange(TRIALS) * len(starts) // TRIALS)]
        self.slow: list[Action] = []

    def refresh(self) -> None:
        """Compile the functions, and move to Python any whose frozen values have changed."""
        for action in self._addresses:
            if action not in self.slow and (obstacle := action.obstacle):
                self.slow.append(action)
                message = f"{action.name} runs at Python's speed because it {obstacle}"
                warn(message, SlowPrimitiveWarning)

    def run(self, genes: Nodes, starts: State, width: int, memo: MemoTable = NO_MEMO) -> Output:
        """Run each program, for `width` results: the outcomes from each start, or their sums."""
        state, done = np.empty_like(starts[0]), 0
        out = _output(np.empty((len(genes), width)), state)
        fast = {action: action.bound(state) for action in self.slow}
        while done < len(genes):
            rest = out._replace(results=out.results[done:])
            done += self._attempt(genes[done:], starts, rest, fast, NO_MEMO if fast else memo)
            if done < len(genes):
                rest, checked = out._replace(results=out.results[done:]), self._checked(state)
                done += self._attempt(genes[done : done + 1], starts, rest, checked, last=True)
        return out

    def trace(self, genes: Nodes, start: State, keep: Any) -> State:
        """The part `keep` of one program's state, at the start and after each change."""
        state = np.empty_like(start)

        def recording(callee: Callable[..., Any], *values: float) -> Any:
            result = callee(*values)
            if state[keep].tobytes() != states[-1].tobytes():
                states.append(state[keep].copy())
            return result

        fast = {action: action.bound(state) for action in self._addresses}
        for callees in (fast, self._checked(state)):
            states, last = [start[keep].copy()], callees is not fast
            recorded: Callees = {each: partial(recording, callees[each]) for each in callees}
            if self._attempt(
                genes, start[None], _output(np.empty((1, 0)), state), recorded, last=last
            ):
                break
        return np.array(states)

    def _checked(self, state: State) -> Callees:
        return {action: partial(action, state) for action in self._addresses}

    def _attempt(
        self,
        genes: Nodes,
        starts: State,
        out: Output,
        callees: Callees,
        memo: MemoTable = NO_MEMO,
        last: bool = False,
    ) -> int:
        """How many programs ran before one failed. On the `last` attempt, a failure raises."""
        words = starts.view(np.int64)
        words.flags.writeable = False  # so that the kernel is compiled only once
        table = self._table(callees) if callees else self._compiled_table
        with np.errstate(all="ignore"):
            runs = run_programs(genes, table, words, memo, out)
        done, start = divmod(runs, len(starts))
        try:
            raise_error(out.error)
        except Exception as raised:
            if last or not numpy_might_avoid(raised):
                row = genes[done, : genes[done, 0]["span"]]
                text = printing.prefix(row, self._semantics.vocabulary)
                origin = reprlib.repr(starts[start].tolist())
                raised.add_note(f"in the program {text[:2000]}, from the start {origin}")
                raise
        return done

    @cached_property
    def _addresses(self) -> dict[Action, int]:
        actions = [each.action for each in self._operations]
        actions += [self._semantics.until, *self._outcomes]
        return {each: each.address(self._samples) for each in actions if each}

    @cached_property
    def _compiled_table(self) -> OpTable:
        return self._table({})

    def _table(self, callees: Callees) -> OpTable:
        """It holds only the addresses of the callees, so they must outlive it."""
        _, until, max_steps = self._semantics
        halting, loading = handler_for(halt).address, handler_for(load).address

        def op(kind: int, operation: Operation) -> tuple[int, ...]:
            control, action = operation
            limits = [getattr(control, name, None) or _NO_LIMIT for name in ("turns", "total")]
            if action is None:
                handler = halting if kind >= LOOP else loading * (kind == VALUE)
                return kind, handler, 0, 0, *limits, 0
            if action in callees:
                return kind, halting, id(callees[action]), action.arity, *limits, 0
            return kind, self._addresses[action], 0, action.arity, *limits, 0

        ops = [op(_kind(operation), operation) for operation in self._operations]
        ops += [op(END, Operation()), op(REPEAT, Operation())]
        ops += [op(FUNCTION, Operation(None, f)) for f in (until, *self._outcomes)]
        table = np.array(ops, OP)
        return OpTable(table, len(self._operations), loading, halting, max_steps, PYTHON_API)


def _output(results: Floats, state: State) -> Output:
    return Output(results, state.view(np.int64), empty_error())


def _kind(operation: Operation) -> int:
    if operation.control:
        return _KINDS[type(operation.control)]
    return FUNCTION if operation.action else VALUE
