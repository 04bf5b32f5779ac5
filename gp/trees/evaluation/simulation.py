"""A `numba.njit` fitness that calls the program in its own loop, with no Python in between."""

import threading
from collections import deque
from functools import lru_cache
from typing import Any, Self

import numba
import numpy as np
from numba import literal_unroll
from numba.core.errors import TypingError
from numba.extending import NativeValue, typeof_impl, unbox

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scores
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.base import Programs
from gp.trees.evaluation.handle import (
    CODE,
    ENTRY,
    INPUTS,
    NOT_FINITE,
    ROWS,
    Handle,
    handle_maker,
    handle_type,
)
from gp.trees.evaluation.scoring import ProgramFitness
from gp.trees.evaluation.tape import Instructions, Tape, entry, new_tape, record
from gp.trees.nodes import Integers, Nodes
from gp.trees.program import Branch, Program
from gp.trees.symbols import Kind
from gp.trees.warning import warn
from primitives.compiler.jit import inner, kernel
from primitives.compiler.loops import InexactInteger

_BENCHES_KEPT = 64


class _Benches(threading.local):
    """The tapes of the programs that Python has lately handed to compiled functions."""

    def __init__(self) -> None:
        self.kept: deque[Any] = deque(maxlen=_BENCHES_KEPT)


_benches = _Benches()


class NonFiniteWarning(UserWarning):
    """Programs gave a compiled fitness infinity or NaN, which comparisons pass over in silence."""


class Simulation(ProgramFitness):
    def __init__(self, genome: Programs, function: Any) -> None:
        super().__init__(genome)
        vocabulary, self.function = genome.vocabulary, function
        self.__name__ = checks.name_of(function)
        kind = handle_type(vocabulary)
        self._machine = vocabulary.machine()
        self._trials, self._width = _trials_of(function, kind)
        self._culprit: Program | None = None
        self._warned = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self.genome, self.function)

    def _made_for(self, genome: Programs) -> Self:
        return type(self)(genome, self.function)

    @property
    def thread_safe(self) -> bool:  # type: ignore[override]
        self._machine.refresh()
        return self._machine.compiled

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        self._warned &= context.generation > 0  # once for each run
        self._culprit = None
        super().run(genes, scores, context)
        if self._culprit is not None and not self._warned:
            self._warned = True
            warn(
                f"programs gave {self.__name__} values that are not finite, such as "
                f"{str(self._culprit)[:200]}. Every comparison with NaN is false, so min and max "
                "can hide it: test with math.isfinite, or use functions such as protected_div",
                NonFiniteWarning,
            )

    def score_rows(self, rows: Nodes) -> Floats:
        vocabulary, values = self.genome.vocabulary, np.empty((len(rows), self._width))
        try:
            culprit = self._machine.run(self._trials, rows, self._machine.instructions, values)
        except InexactInteger:  # only Python's integers can follow this program
            if len(rows) > 1:
                return np.concatenate(list(map(self.score_rows, np.array_split(rows, 2))))
            return np.array([self.function.py_func(*Program.from_rows(vocabulary, rows))], float)
        if culprit >= 0 and not self._warned:
            [self._culprit] = Program.from_rows(vocabulary, rows[culprit : culprit + 1])
        return values if self._width > 1 else values[:, 0]


@kernel
def _workbench(width: int, inputs: Any) -> tuple[Tape, Floats, Integers, Integers]:
    """A tape, the tiles of its inputs, their addresses, and the words of a handle on it."""
    tiles = np.zeros((inputs + 1, ROWS))
    columns, words = np.empty(inputs, np.int64), np.empty(NOT_FINITE + 1, np.int64)
    for index in range(inputs):
        columns[index] = np.int64(tiles.ctypes.data) + index * tiles.strides[0]
    tape = new_tape(width, np.int64(ROWS), tiles[0])
    words[CODE], words[INPUTS] = tape.code.ctypes.data, tiles.ctypes.data
    return tape, tiles, columns, words


@kernel
def _load(bench: Any, tree: Nodes, instructions: Instructions) -> Any:
    """Put a program on the bench, and return its handle's address."""
    tape, _, columns, words = bench
    record(tape, tree, instructions, columns, np.int64(0))
    words[ENTRY], words[NOT_FINITE] = entry(tape), 0
    return np.int64(words.ctypes.data)


@typeof_impl.register(Program)
def _type_of_program(program: Program, _: Any) -> Handle:
    """So that a compiled simulation can also be called from Python, with `result.best`."""
    kind = handle_type(program.vocabulary)
    machine = program.vocabulary.machine()
    machine.refresh()
    if isinstance(program, Branch):
        raise TypeError(f"{program} is one branch of a program, and cannot run alone")
    routines = [s.routine for s in program.vocabulary.symbols if s.kind is Kind.FUNCTION]
    # What such a function raised could not get out.
    if not machine.compiled or any(routine.raises or routine.whole for routine in routines):
        raise TypeError("this program may need Python; use problem.evaluate, or the py_func")
    return kind


def _address_of(program: Program) -> int:
    vocabulary = program.vocabulary
    _benches.kept.append(bench := _workbench(len(program), len(vocabulary.inputs)))
    return _load(bench, np.array(program.row), vocabulary.machine().instructions)


@unbox(Handle)
def _unbox_program(_: Handle, program: Any, context: Any) -> Any:
    python = context.pyapi
    loader = python.unserialize(python.serialize_object(_address_of))
    address = python.call_function_objargs(loader, [program])
    python.decref(loader)
    value = python.long_as_longlong(address)  # an error stays set if there is no address
    python.decref(address)
    return NativeValue(value, is_error=python.c_api_error())


@lru_cache(maxsize=64)
def _trials_of(function: Any, kind: Handle) -> tuple[Any, int]:
    """The loop that gives the function each program, and how many numbers the function returns."""
    name, inputs, handle_at = checks.name_of(function), kind.inputs, handle_maker(kind)
    try:
        signature = function.typingctx.resolve_function_type(numba.typeof(function), (kind,), {})
    except (TypingError, TypeError) as error:
        raise TypeError(
            f"{name} must compile for one argument, a program. Numba says: {error}"
        ) from error
    returned: Any = getattr(signature, "return_type", None)
    several = isinstance(returned, numba.types.BaseTuple)
    numbers = numba.types.Integer, numba.types.Float, numba.types.Boolean
    if not all(isinstance(each, numbers) for each in (returned if several else [returned])):
        raise TypeError(f"{name} must return a number or a tuple of numbers, not {returned}")

    # Compiled around the function, so that its exceptions pass through.
    def trials(rows: Nodes, instructions: Instructions, values: Floats) -> int:
        """Returns the place of a program that gave a value that is not finite, or -1."""
        bench, culprit = _workbench(rows.shape[1], np.int64(inputs)), -1
        for index in range(len(rows)):
            value = function(handle_at(_load(bench, rows[index], instructions)))
            store(values[index], value)
            culprit = index if bench[3][NOT_FINITE] else culprit
        return culprit

    store = _store_several if several else _store_one
    return numba.njit(nogil=True, no_cfunc_wrapper=True)(trials), len(returned) if several else 1


@inner
def _store_one(row: Floats, value: float) -> None:
    row[0] = value


@inner
def _store_several(row: Floats, values: Any) -> None:
    column = 0
    for value in literal_unroll(values):
        row[column] = value
        column += 1  # noqa: SIM113 - an unrolled loop cannot enumerate
