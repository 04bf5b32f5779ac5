"""A world's fitness: functions of the states that a program leaves."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gp.engine.context import Context
from gp.engine.fitness import Compiled, Scores
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.trees.worlds.interpreter import Run, State
from gp.trees.worlds.meanings import state_function
from gp.trees.worlds.runner import Runner

if TYPE_CHECKING:
    from gp.trees.worlds.world import World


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
        self._runner.refresh()
        [values] = self.score(self._world.pack_to_score([program]))
        return values[0].item() if len(values) == 1 else tuple(values.tolist())

    def run(self, genes: Genes, scores: Scores, context: Context) -> None:
        if context.genome is not self._world:
            raise TypeError(f"this fitness is for {self._world!r}, which must be the genome too")
        self._runner.refresh()
        self.thread_safe = not self._runner.slow
        super().run(genes, scores, context)

    def score(self, genes: Genes) -> Floats:
        world = self._world
        runs = self._runner.run(genes, world.starts, self.per_case)
        for row in np.flatnonzero(runs.failed).tolist():
            if row in runs.errors:
                with world.blaming(genes[row]):
                    raise runs.errors[row]
            each = np.array([self._replayed(genes[row], start) for start in world.starts])
            runs.values[row] = each if self.per_case else each.sum(axis=0)
        values = runs.values.reshape(len(genes), -1)
        return np.column_stack((values, world.sizes(genes))) if self._size else values

    def _replayed(self, row: Genes, start: State) -> list[float]:
        """Compiled code says only that it failed. Python gives the error and its traceback."""
        with self._world.blaming(row, start), np.errstate(all="ignore"):
            state = Run(row, self._world.laws, start.copy()).finish()
            return [outcome(state) for outcome in self._outcomes]
