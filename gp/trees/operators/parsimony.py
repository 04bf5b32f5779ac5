"""Bloat control by parsimony pressure in selection."""

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genome, Indices
from gp.engine.operators import Selection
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
