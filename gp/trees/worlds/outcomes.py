"""Scoring a world's programs: compiled if every function can be, and else in Python."""

import reprlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gp.engine.context import Context
from gp.engine.fitness import Compiled, Scores
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.machine import SlowPrimitiveWarning
from gp.trees.nodes import Integers
from gp.trees.worlds import bytecode
from gp.trees.worlds.interpreter import Laws, Meaning, Run, State
from gp.trees.worlds.machine import run_programs
from gp.trees.worlds.meanings import state_function
from primitives.actions import Action
from primitives.control import do_until, if_then_else, sequence

if TYPE_CHECKING:
    from gp.trees.worlds.world import World

_NO_LIMIT = 2**62
_SPOT_CHECKS = 16
_FORMS = {if_then_else: bytecode.CONDITIONAL, sequence: bytecode.SEQUENCE, do_until: bytecode.LOOP}


class Runner:
    """Links a world's functions to the compiled interpreter, when first it is needed."""

    def __init__(self, laws: Laws, starts: State, outcomes: Sequence[Action] = ()) -> None:
        self._laws, self._outcomes = laws, outcomes
        self._samples = starts[np.arange(_SPOT_CHECKS) * len(starts) // _SPOT_CHECKS]
        actions = [*(meaning.action for meaning in laws.meanings), laws.until, *outcomes]
        self._actions = [action for action in actions if action]
        self._warned = False

    def refresh(self) -> Action | None:
        """Look for changes in what the functions read. Returns one that must run in Python."""
        slow = [action for action in self._actions if action.obstacle]
        return slow[0] if slow else None

    def compiled(self) -> bool:
        """Whether programs can run compiled just now. It warns the first time that they cannot."""
        slow = self.refresh()
        if slow is None and not all(self._addresses.values()):
            slow = self.refresh()
        if slow and not self._warned:
            self._warned = True
            message = f"the world runs at Python's speed because of {slow.name}: it {slow.obstacle}"
            warnings.warn(message, SlowPrimitiveWarning, stacklevel=2)
        return slow is None

    def run(
        self, genes: Genes, starts: State, per_start: bool
    ) -> tuple[Floats, NDArray[np.bool_], Integers]:
        outcomes = np.array([self._addresses[outcome] for outcome in self._outcomes], np.int64)
        words = starts.view(np.int64)
        return run_programs(np.ascontiguousarray(genes), self._table, words, outcomes, per_start)

    def final_state(self, genes: Genes, state: State) -> State | None:
        """The state that one program leaves, unless it has to be run in Python."""
        if not self.compiled():
            return None
        starts = state.reshape(1, -1)
        starts.flags.writeable = False  # as a world's are, so that one compiled form serves
        _, failed, final = self.run(genes, starts, False)
        return None if failed[0] else final.view(state.dtype)

    @cached_property
    def _addresses(self) -> dict[Action | None, int]:
        return {action: action.address(self._samples) for action in self._actions}

    @cached_property
    def _table(self) -> bytecode.Table:
        columns = [
            (
                _form(meaning),
                self._addresses.get(meaning.action, 0),
                getattr(meaning.control, "turns", None) or _NO_LIMIT,
                getattr(meaning.control, "total", None) or _NO_LIMIT,
            )
            for meaning in self._laws.meanings
        ]
        forms, addresses, turns, totals = np.array(columns, np.int64).T.copy()
        until = self._addresses.get(self._laws.until, 0)
        return bytecode.Table(forms, addresses, turns, totals, until, self._laws.max_steps)


def _form(meaning: Meaning) -> int:
    if meaning.control:
        return _FORMS[type(meaning.control)]
    return bytecode.FUNCTION if meaning.action else bytecode.VALUE


@contextmanager
def naming_program(world: "World", genes: Genes, start: State) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        program = str(world.unpack(genes)[0])[:2000]
        error.add_note(f"in the program {program}, from the start {reprlib.repr(start.tolist())}")
        raise


class Outcomes(Compiled):
    """The fitness that `World.total` and `World.cases` make. Call it to score one program."""

    def __init__(
        self,
        world: "World",
        outcomes: Sequence[Callable[[State], Any]],
        size: bool = False,
        per_case: bool = False,
    ) -> None:
        self._world, self._size, self.per_case = world, size, per_case
        self._outcomes = [state_function("outcome", outcome) for outcome in outcomes]
        self.__name__ = ", ".join([outcome.name for outcome in self._outcomes] + ["size"] * size)
        self._runner = Runner(world.laws, world.starts, self._outcomes)

    def __reduce__(self) -> tuple[Any, ...]:
        functions = [outcome.function for outcome in self._outcomes]
        return Outcomes, (self._world, functions, self._size, self.per_case)

    def __call__(self, program: Any) -> Any:
        self.thread_safe = self._runner.compiled()
        [values] = self.score(self._world.pack_to_score([program]))
        return values[0].item() if len(values) == 1 else tuple(values.tolist())

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        if context.genome is not self._world:
            raise TypeError(f"this fitness is for {self._world!r}, which must be the genome too")
        self.thread_safe = self._runner.compiled()
        super().run(genes, scores, context)

    def score(self, genes: Genes) -> Floats:
        starts = self._world.starts
        if self.thread_safe:
            values, for_python, _ = self._runner.run(genes, starts, self.per_case)
        else:
            values = np.empty(
                (len(genes), len(starts) if self.per_case else 1, len(self._outcomes))
            )
            for_python = np.ones(len(genes), np.bool_)
        for row in np.flatnonzero(for_python):  # a failure is replayed for its traceback
            each = np.array(list(map(partial(self._in_python, genes[row : row + 1]), starts)))
            values[row] = each if self.per_case else each.cumsum(axis=0)[-1]  # the kernel's order
        values = values.reshape(len(genes), -1)
        return np.column_stack((values, genes["span"][:, 0])) if self._size else values

    def _in_python(self, genes: Genes, start: State) -> list[float]:
        with naming_program(self._world, genes, start), np.errstate(all="ignore"):
            state = Run(genes[0, : genes[0, 0]["span"]], self._world.laws, start.copy()).finish()
            return [outcome(state) for outcome in self._outcomes]
