"""Links a world's functions to the machine, and deals with those that raise."""

import reprlib
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from gp.engine.pareto import Floats
from gp.trees.evaluation.machine import SlowPrimitiveWarning
from gp.trees.nodes import Nodes
from gp.trees.text import printing
from gp.trees.warning import warn
from gp.worlds import assembly
from gp.worlds.actions import SPOT_CHECKS, Action, is_about_numbers
from gp.worlds.callbacks import PYTHON, raise_error
from gp.worlds.control import do_until, if_then_else, sequence
from gp.worlds.machine import Output, Table, run_programs
from gp.worlds.meanings import Laws, Meaning
from gp.worlds.memory import NO_MEMORY, Memory
from gp.worlds.states import State
from primitives.compiler.threaded_code import code_for, halt, load

_NO_LIMIT = 2**62
_FORMS = {if_then_else: assembly.CONDITIONAL, sequence: assembly.SEQUENCE, do_until: assembly.LOOP}

Callees = dict[Action, Callable[..., Any]]
"""What to call in Python, in place of an action's code."""


class Runner:
    """Runs programs compiled. A function that cannot be is called back in Python.

    Compiled code says only that it failed. So a program that fails is run again carefully, all in
    Python and on NumPy's numbers, which gives the error and its traceback.

    It must be given no state that is shorter than `starts`.
    """

    def __init__(self, laws: Laws, starts: State, outcomes: Sequence[Action] = ()) -> None:
        self._laws, self._outcomes = laws, outcomes
        self._samples = starts[np.unique(np.arange(SPOT_CHECKS) * len(starts) // SPOT_CHECKS)]
        self._acting = [each for each in (*(m.action for m in laws.meanings), laws.until) if each]
        self.slow: list[Action] = []

    def refresh(self) -> None:
        """Compile what is not yet, and look for changes in what the functions read."""
        for action in self._addresses:
            if action not in self.slow and (obstacle := action.obstacle):
                self.slow.append(action)
                message = f"{action.name} runs at Python's speed because it {obstacle}"
                warn(message, SlowPrimitiveWarning)

    def run(self, genes: Nodes, starts: State, width: int, memory: Memory = NO_MEMORY) -> Output:
        """Run each program, for `width` results: the outcomes from each start, or their sums."""
        state, done = np.empty_like(starts[0]), 0
        out = _output(np.empty((len(genes), width)), state)
        quick = {action: action.bound(state) for action in self.slow}
        while done < len(genes):
            rest = out._replace(results=out.results[done:])
            done += self._attempt(genes[done:], starts, rest, quick, NO_MEMORY if quick else memory)
            if done < len(genes):
                rest, careful = out._replace(results=out.results[done:]), self._careful(state)
                done += self._attempt(genes[done : done + 1], starts, rest, careful, last=True)
        return out

    def trace(self, genes: Nodes, start: State, keep: Any) -> State:
        """The part `keep` of one program's state, at the start and after each change."""
        state = np.empty_like(start)

        def watching(callee: Callable[..., Any], *values: float) -> Any:
            result = callee(*values)
            if state[keep].tobytes() != states[-1].tobytes():
                states.append(state[keep].copy())
            return result

        quick = {action: action.bound(state) for action in self._addresses}
        for callees in (quick, self._careful(state)):
            states, last = [start[keep].copy()], callees is not quick
            watched: Callees = {each: partial(watching, callees[each]) for each in callees}
            if self._attempt(
                genes, start[None], _output(np.empty((1, 0)), state), watched, last=last
            ):
                break
        return np.array(states)

    def _careful(self, state: State) -> Callees:
        return {action: partial(action, state) for action in self._addresses}

    def _attempt(
        self,
        genes: Nodes,
        starts: State,
        out: Output,
        callees: Callees,
        memory: Memory = NO_MEMORY,
        last: bool = False,
    ) -> int:
        """How many programs ran before one that needs another try, if this is not the `last`."""
        words = starts.view(np.int64)
        words.flags.writeable = False  # so that one compiled form serves
        table = self._table(callees) if callees else self._compiled_table
        with np.errstate(all="ignore"):
            runs = run_programs(genes, table, words, memory, out)
        done, start = divmod(runs, len(starts))
        try:
            raise_error(out.error)
        except Exception as raised:
            if last or not is_about_numbers(raised):
                text = printing.prefix(genes[done, : genes[done, 0]["span"]], self._laws.vocabulary)
                origin = reprlib.repr(starts[start].tolist())
                raised.add_note(f"in the program {text[:2000]}, from the start {origin}")
                raise
        return done

    @cached_property
    def _addresses(self) -> dict[Action, int]:
        return {each: each.address(self._samples) for each in (*self._acting, *self._outcomes)}

    @cached_property
    def _compiled_table(self) -> Table:
        return self._table({})

    def _table(self, callees: Callees) -> Table:
        """It holds only the addresses of the callees, so they must outlive it."""
        laws, halting, loading = self._laws, code_for(halt).address, code_for(load).address

        def op(form: int, meaning: Meaning) -> tuple[int, ...]:
            control, action = meaning
            limits = [getattr(control, name, None) or _NO_LIMIT for name in ("turns", "total")]
            if action is None:
                code = halting if form >= assembly.LOOP else loading * (form == assembly.VALUE)
                return form, code, 0, 0, *limits, 0
            if action in callees:
                return form, halting, id(callees[action]), action.arity, *limits, 0
            return form, self._addresses[action], 0, action.arity, *limits, 0

        ops = [op(_form(meaning), meaning) for meaning in laws.meanings]
        ops += [op(assembly.END, Meaning()), op(assembly.PASS, Meaning())]
        ops += [op(assembly.FUNCTION, Meaning(None, f)) for f in (laws.until, *self._outcomes)]
        table = np.array(ops, assembly.OP)
        return Table(table, len(laws.meanings), loading, halting, laws.max_steps, PYTHON)


def _output(results: Floats, state: State) -> Output:
    return Output(results, state.view(np.int64), np.zeros(3, np.int64))


def _form(meaning: Meaning) -> int:
    if meaning.control:
        return _FORMS[type(meaning.control)]
    return assembly.FUNCTION if meaning.action else assembly.VALUE
