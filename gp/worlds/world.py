"""A world: start states and the functions that act on them, as a genome of program trees."""

import copy
import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from gp.engine import checks
from gp.engine.evaluation.domain import Domain
from gp.engine.genome import Genes, Genome
from gp.trees.genome import Trees
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from gp.worlds.actions import State
from gp.worlds.fitness import WorldFitness
from gp.worlds.operations import Function, Semantics, state_function, with_placeholders
from gp.worlds.runtime import Runtime
from primitives import PrimitiveSet

_MAX_STEPS = 10**15


class World(Trees):
    """Programs that sense and change a state. It is a genome, and makes its own fitness.

    Args:
        starts: The start states, a row of numbers each. They are held as int64 if all are whole
            numbers by type, and else as float64.
        functions: What programs are made of, as a list or as `{name: function}`. Each is a plain
            function `f(state, *arguments)`, which may change the state and returns a number or
            nothing; a control form such as `gp.sequence(2)`; or a built-in's name, such as "+".
            Arguments are floats, unless annotated `int` or `bool`. A function whose first
            parameter is annotated `float`, `int` or `bool` is not given the state.
        terminals: Numbers that programs may use, as a list or as `{name: number}`.
        constants: `(low, high)`, the interval that random constants are drawn from.
        until: A function of the state. The program is run again and again until it is true.
            Without it the program runs once.
        max_steps: A program stops where it is after this many calls and loop turns from one
            start.
        max_size: The most nodes of a program in a run.
        max_depth: The most levels below its root.
    """

    fitness_hint = "A fitness gets a program. For a function of the state, pass world.total(f)"

    def __init__(
        self,
        starts: ArrayLike,
        functions: Sequence[Function] | Mapping[str, Function],
        *,
        terminals: Mapping[str, float] | Sequence[float] = (),
        constants: tuple[float, float] | None = None,
        until: Callable[[State], Any] | None = None,
        max_steps: int = 10_000,
        max_size: int = 64,
        max_depth: int = 17,
    ) -> None:
        self.starts = _as_starts(starts)
        self.max_steps = checks.whole_number("max_steps", max_steps, 1, _MAX_STEPS)
        for number in terminals.values() if isinstance(terminals, Mapping) else terminals:
            checks.real_number("each of terminals", number)
        pset = PrimitiveSet([], with_placeholders(functions), terminals, constants)
        super().__init__(pset, max_size, max_depth)
        finished = None if until is None else state_function("until", until)
        self._semantics = Semantics(self.vocabulary, finished, self.max_steps)
        self._runtime = Runtime(self._semantics, self.starts)
        self._definition = {"functions": functions, "terminals": terminals, "until": until}

    def __repr__(self) -> str:
        names = [symbol.label for symbol in self.vocabulary.symbols if symbol.label != "a number"]
        return f"World({len(self.starts)} starts, {names}, max_steps={self.max_steps})"

    def __reduce__(self) -> tuple[Any, ...]:
        limits = {name: getattr(self, name) for name in ("max_steps", "max_size", "max_depth")}
        return _rebuilt, (self.starts, self.pset.constants, self._definition | limits)

    @property
    def domain(self) -> Domain:
        """The worlds that its fitness serves. In any other, a state may mean something else."""
        return Domain(f"{self!r}, or a World with the same starts", self._starts_like)

    def total(self, *outcomes: Callable[[State], Any], size: bool = False) -> WorldFitness:
        """A fitness that sums over the starts.

        Args:
            outcomes: Functions of the state that a program leaves. Each is an objective.
            size: Whether the program's number of nodes is one more, the last.
        """
        if not outcomes:
            raise TypeError("total needs a function of the final state")
        return WorldFitness(self, outcomes, size=size)

    def cases(self, outcome: Callable[[State], Any]) -> WorldFitness:
        """The same fitness as `total(outcome)`, with each start as a case for `gp.lexicase`."""
        return WorldFitness(self, [outcome], per_case=True)

    def play(
        self, program: Program | str, start: int | ArrayLike = 0, keep: int | slice = slice(None)
    ) -> State:
        """The states that a program passes through: a row for the start and for every change.

        Args:
            program: A program of this world, or its text.
            start: A position in `starts`, or a state.
            keep: The part of the state to follow.
        """
        state = self._state(start)
        return self._runtime_for(state).trace(self.pack_to_score([program]), state, keep)

    def parse(self, text: str) -> Program:
        """The program in this text. Calling it on a start gives the state that it leaves."""
        return self._agent(super().parse(text).row)

    def unpack(self, genes: Genes) -> list[Program]:
        agents: list[Any] = Agent.from_rows(self.vocabulary, self.rows(genes))
        for agent in agents:
            agent.world = self
        return agents

    def compiled_fitness(self, function: Any) -> NoReturn:
        raise TypeError("a World compiles its own fitness: pass world.total(outcome)")

    def _starts_like(self, other: Genome) -> bool:
        return isinstance(other, World) and np.array_equal(
            self.starts, other.starts, equal_nan=True
        )

    def _agent(self, row: Nodes) -> Any:
        return self.unpack(row.reshape(1, -1))[0]

    def _packed(self, individual: Any) -> bytes:
        if isinstance(individual, Agent) and individual.world is self:
            return individual.packed
        return super()._packed(individual)

    def _runtime_for(self, state: State) -> Runtime:
        fits = len(state) >= self.starts.shape[1]
        runtime = self._runtime if fits else Runtime(self._semantics, state[None])
        runtime.refresh()
        return runtime

    def _state(self, start: Any) -> State:
        if np.ndim(start) == 0:
            return self.starts[checks.whole_number("start", start, 0, len(self.starts) - 1)]
        [state] = _as_starts([start])
        with np.errstate(invalid="ignore"):
            converted = state.astype(self.starts.dtype)
        if not np.array_equal(converted, state, equal_nan=True):
            raise ValueError(
                f"start must hold whole numbers as starts does, not {reprlib.repr(start)}"
            )
        return converted


class Agent(Program):
    """A program of a world. `agent(start)` is the state that it leaves."""

    __slots__ = ("world",)
    world: World

    def __call__(self, start: int | ArrayLike = 0) -> State:
        """`start` is a position in the world's `starts`, or a state."""
        world, state = self.world, self.world._state(start)
        out = world._runtime_for(state).run(world.pack_to_score([self]), state[None], width=0)
        return out.state.view(world.starts.dtype)

    def python(self) -> NoReturn:
        raise TypeError(
            "a world's program acts on a state, so it cannot be exported as a NumPy formula. "
            "Run it with program(start), or keep str(program), which world.parse reads back"
        )

    def __str__(self) -> str:
        return self.prefix()

    __repr__ = __str__

    def __deepcopy__(self, memo: dict[int, Any]) -> Program:
        clone = self.world._agent(self.row)
        clone.__dict__.update(copy.deepcopy(self._user_attributes(), memo))
        return clone

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return World._agent, (self.world, self.row), self._user_attributes()


def _rebuilt(starts: State, constants: Any, arguments: dict[str, Any]) -> World:
    return World(starts, constants=constants, **arguments)


def _as_starts(starts: Any) -> State:
    wanted = f"starts must be rows of numbers, all of one length, not {reprlib.repr(starts)}"
    try:
        table = np.asarray(starts)
    except ValueError:
        raise ValueError(wanted) from None
    if table.dtype.kind not in "biuf" or table.ndim != 2 or table.size == 0:
        raise ValueError(wanted)
    if np.ma.is_masked(starts):
        raise ValueError("starts has masked values: fill them")
    table = np.array(table, np.float64 if table.dtype.kind == "f" else np.int64, order="C")
    table.flags.writeable = False
    return table
