"""Bloat control by parsimony pressure in selection."""

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genome, Indices
from gp.engine.operators import Selection, Survival
from gp.engine.operators.tournament import tournament
from gp.engine.population import Population
from gp.trees.base import TreeGenome


@dataclass(frozen=True)
class double_tournament(Selection):
    """Luke and Panait's: two tournaments' winners meet, and the smaller tends to win.

    Args:
        size: How many take part in each tournament of fitness.
        parsimony: From 1, where size counts for nothing, to 2, where the smaller always wins.
    """

    size: int = 5
    parsimony: float = 1.2
    genomes: ClassVar[tuple[type[Genome], ...]] = (TreeGenome,)

    def __post_init__(self) -> None:
        checks.whole_number("size", self.size, 1)
        checks.real_number("parsimony", self.parsimony, 1, 2)

    def select(self, population: Population, count: int, context: Context) -> Indices:
        first, second = tournament(self.size).select(population, 2 * count, context).reshape(2, -1)
        if context.genome is None:  # called outside a run, on fitness values alone
            return first
        sizes = cast(TreeGenome, context.genome).sizes(population.genes)
        smaller_wins = context.rng.random(count) < self.parsimony / 2
        return np.where((sizes[first] <= sizes[second]) == smaller_wins, first, second)


@dataclass(frozen=True)
class bucketed_parsimony(Survival):
    """The best of parents and children, with only the smallest of those that are about as fit.

    The others come last. So variants that gain next to nothing cannot take over the population.

    Args:
        resolution: The width of a bucket of fitness values, as a share of the best one.
    """

    resolution: float = 0.001
    genomes: ClassVar[tuple[type[Genome], ...]] = (TreeGenome,)

    def __post_init__(self) -> None:
        checks.probability("resolution", self.resolution)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = children + parents
        if context.genome is None:  # called outside a run, on fitness values alone
            return pool[pool.best(size)]
        order = np.lexsort((pool.ranking, cast(TreeGenome, context.genome).sizes(pool.genes)))
        scores, best = pool.costs_and_violations[order], pool.costs_and_violations[pool.best(1)]
        with np.errstate(all="ignore"):
            buckets = np.floor((scores - best) / (self.resolution * abs(best)))
        _, smallest = np.unique(np.where(np.isfinite(buckets), buckets, scores), True, axis=0)
        comes_last = np.ones(len(pool), bool)
        comes_last[order[smallest]] = pool.ranking[order[smallest]] == np.inf  # as NaN does
        return pool[np.lexsort((pool.ranking, comes_last))[:size]]
