"""A `numba.njit` fitness that calls the program in its own loop, with no Python in between."""

import math
from functools import lru_cache
from typing import Any, Self

import numba
import numpy as np
from numba import literal_unroll

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scores
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.engine.warnings import warn
from gp.trees.base import Programs
from gp.trees.evaluation.fitness import ProgramFitness
from gp.trees.evaluation.handle import NOT_FINITE, handle_type, load_program, new_buffers
from gp.trees.evaluation.tape import Instructions
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from primitives.compiler.errors import TypingError
from primitives.compiler.handle_type import HandleType
from primitives.compiler.inference import return_type, shape_of
from primitives.compiler.jit import inner
from primitives.compiler.loops import InexactInteger


class NonFiniteWarning(UserWarning):
    """Programs gave a compiled fitness infinity or NaN, which comparisons pass over in silence."""


class Simulation(ProgramFitness):
    def __init__(self, genome: Programs, function: Any) -> None:
        super().__init__(genome)
        vocabulary, self.function = genome.vocabulary, function
        self.__name__ = checks.name_of(function)
        kind = handle_type(vocabulary)
        self._evaluator = vocabulary.evaluator()
        self._score_all, self._width = _population_loop(function, kind)
        self._example: Program | None = None
        self._warned = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self.genome, self.function)

    def _made_for(self, genome: Programs) -> Self:
        return type(self)(genome, self.function)

    @property
    def thread_safe(self) -> bool:  # type: ignore[override]
        self._evaluator.refresh()
        return self._evaluator.compiled

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        self._warned &= context.generation > 0  # once for each run
        self._example = None
        super().run(genes, scores, context)
        if self._example is not None and not self._warned:
            self._warned = True
            warn(
                f"programs gave {self.__name__} values that are not finite, such as "
                f"{str(self._example)[:200]}. Every comparison with NaN is false, so min and max "
                "can hide it: test with math.isfinite, or use functions such as protected_div",
                NonFiniteWarning,
            )

    def score_rows(self, rows: Nodes) -> Floats:
        vocabulary, values = self.genome.vocabulary, np.empty((len(rows), self._width))
        try:
            example = self._evaluator.run(
                self._score_all, rows, self._evaluator.instructions, values
            )
        except InexactInteger:  # this program needs Python's integers
            if len(rows) > 1:
                return np.concatenate(list(map(self.score_rows, np.array_split(rows, 2))))
            return np.array([self.function.py_func(*Program.from_rows(vocabulary, rows))], float)
        if example >= 0 and not self._warned:
            [self._example] = Program.from_rows(vocabulary, rows[example : example + 1])
        return values if self._width > 1 else values[:, 0]


@lru_cache(maxsize=64)
def _population_loop(function: Any, kind: HandleType) -> tuple[Any, int]:
    """The loop that gives the function each program, and how many numbers the function returns."""
    name, inputs, handle_at = checks.name_of(function), kind.arity, kind.constructor()
    try:
        returned = return_type(function, kind)
    except (TypingError, TypeError) as error:
        raise TypeError(
            f"{name} must compile for one argument, a program. Numba says: {error}"
        ) from error
    if (shape := shape_of(returned)) is None:
        raise TypeError(f"{name} must return a number or a tuple of numbers, not {returned}")

    # Compiled around the function, so that its exceptions pass through.
    def score_all(rows: Nodes, instructions: Instructions, values: Floats) -> int:
        """Returns the index of a program that gave a value that is not finite, or -1."""
        buffers, example = new_buffers(rows.shape[1], np.int64(inputs)), -1
        for index in range(len(rows)):
            value = function(handle_at(load_program(buffers, rows[index], instructions)))
            store(values[index], value)
            example = index if buffers[3][NOT_FINITE] else example
        return example

    store = _store_several if shape else _store_one
    return numba.njit(nogil=True, no_cfunc_wrapper=True)(score_all), math.prod(shape)


@inner
def _store_one(row: Floats, value: float) -> None:
    row[0] = value


@inner
def _store_several(row: Floats, values: Any) -> None:
    column = 0
    for value in literal_unroll(values):
        row[column] = value
        column += 1  # noqa: SIM113 - an unrolled loop cannot enumerate
