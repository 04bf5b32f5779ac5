"""A user's repair or local search, as a mutation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import is_jitted

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.domain import bound_to
from gp.engine.evaluation.fitness import batch
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation

Improver = Mutation | Callable[[Any], Any]


def as_mutation(name: str, improver: Improver | None, genome: Genome) -> Mutation | None:
    """The operator for whichever form the argument called `name` has."""
    if isinstance(
        improver, _FunctionMutation
    ):  # from `Problem.replace`, perhaps with another genome
        improver = improver.function
    improver = bound_to(genome, name, improver)
    if isinstance(improver, Mutation):
        improver.check_genome(genome)
        return improver
    if improver is None:
        return None
    checks.function(name, improver, "individual")
    if is_jitted(improver) and not isinstance(
        genome.batch(genome.create(1, Context(genome, 0))), np.ndarray
    ):
        raise TypeError(f"{name} must be a plain function for {type(genome).__name__}, not njit")
    return _FunctionMutation(improver)


@dataclass(frozen=True)
class _FunctionMutation(Mutation):
    """The function gets individuals as a fitness of its form would, and returns the same type."""

    function: Callable[[Any], Any]

    def __repr__(self) -> str:
        return checks.name_of(self.function)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome, batched = context.genome, isinstance(self.function, batch)
        on_arrays = batched or is_jitted(self.function)
        unpack = genome.batch if on_arrays else genome.unpack
        if not len(rows):
            return
        if batched:
            improved = self._call(unpack(genes[rows]))
            if len(improved) != len(rows):
                raise ValueError(f"{self!r} got {len(rows)} rows, but returned {len(improved)}")
        else:
            improved = []
            for individual in unpack(genes[rows]):
                improved.append(self._call(individual))
                if context.out_of_time():
                    break
        with checks.prefix_errors(f"what {self!r} returned"):
            packed = genome.from_batch(improved) if on_arrays else genome.pack(improved)
        genes[rows[: len(improved)]] = packed

    def _call(self, given: Any) -> Any:
        if (value := self.function(given)) is None:
            raise TypeError(f"{self!r} returned None, but must return the individual")
        return value
