"""A world's fitness: functions of the states that a program leaves."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gp.engine.context import Context
from gp.engine.evaluation.domain import GenomeBound
from gp.engine.evaluation.fitness import Compiled, Scores
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.worlds.actions import State
from gp.worlds.memoization import memo_table
from gp.worlds.operations import state_function
from gp.worlds.runtime import Runtime

if TYPE_CHECKING:
    from gp.worlds.world import World


class WorldFitness(GenomeBound, Compiled):
    """The fitness that `World.total` and `World.cases` make. Call it to score one program."""

    def __init__(
        self,
        world: "World",
        outcomes: Sequence[Callable[[State], Any]],
        size: bool = False,
        per_case: bool = False,
    ) -> None:
        self.genome, self.domain = world, world.domain
        self._outcomes, self._size, self.per_case = outcomes, size, per_case
        actions = [state_function("outcome", outcome, is_outcome=True) for outcome in outcomes]
        self.__name__ = ", ".join([action.name for action in actions] + ["size"] * size)
        self._runtime = Runtime(world._semantics, world.starts, actions)
        self._width = len(world.starts) if per_case else len(actions)
        self._memo = memo_table(self._width)

    def __reduce__(self) -> tuple[Any, ...]:
        return WorldFitness, (self.genome, self._outcomes, self._size, self.per_case)

    def _made_for(self, genome: "World") -> Self:
        return type(self)(genome, self._outcomes, self._size, self.per_case)

    def __call__(self, program: Any) -> Any:
        self._runtime.refresh()
        [values] = self.score(self.genome.pack_to_score([program]))
        return values[0].item() if len(values) == 1 else tuple(values.tolist())

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        self._runtime.refresh()
        if context.generation == 0:  # so that no run's speed depends on those before it
            self._memo = self._memo._replace(salt=self._memo.salt + 1)
        self.thread_safe = not self._runtime.slow
        super().run(genes, scores, context)

    def score(self, genes: Genes) -> Floats:
        world = self.genome
        values = self._runtime.run(world.rows(genes), world.starts, self._width, self._memo).results
        return np.column_stack((values, world.sizes(genes))) if self._size else values
