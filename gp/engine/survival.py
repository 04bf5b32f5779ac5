"""Choosing who lives on."""

from dataclasses import dataclass

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.operators import Survival
from gp.engine.population import Population


@dataclass(frozen=True)
class elitist(Survival):
    """Children replace their parents, all but the `count` best."""

    count: int = 1

    def __post_init__(self) -> None:
        checks.whole_number("count", self.count)

    def brood_size(self, size: int) -> int:
        return max(1, size - self.count)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        # Children go first, so that one as good as an elite takes over and the search can drift.
        pool = children + parents[parents.best(self.count)] if self.count else children
        return pool if len(pool) <= size else pool[pool.best(size)]


@dataclass(frozen=True)
class nsga2(Survival):
    """The best of parents and children, by Pareto front and then by crowding distance."""

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = children + parents
        return pool[pool.best(size)]
