"""Tournament selection."""

from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Selection
from gp.engine.population import Population
from gp.engine.utils.streams import below, new_stream, restart
from primitives.compiler.jit import kernel


@dataclass(frozen=True)
class tournament(Selection):
    """Each parent is the best of `size` individuals drawn with replacement."""

    size: int = 3

    def __post_init__(self) -> None:
        checks.whole_number("size", self.size, 1)

    def select(self, population: Population, count: int, context: Context) -> Indices:
        winners = np.empty(count, np.int64)
        _hold_tournaments(population.ranking, int(self.size), context.key(), winners)
        return winners

    def chances(self, population: Population, context: Context) -> Floats:
        _, level, equals = np.unique(population.ranking, return_inverse=True, return_counts=True)
        worse = 1 - np.cumsum(equals) / len(population)
        no_better = worse + equals / len(population)
        return ((no_better**self.size - worse**self.size) / equals)[level]


@dataclass(frozen=True)
class tournament_until_feasible(Selection):
    """Tournaments of 3 while no member is feasible, and uniform selection after that."""

    def select(self, population: Population, count: int, context: Context) -> Indices:
        return self._tournament(population).select(population, count, context)

    def chances(self, population: Population, context: Context) -> Floats:
        return self._tournament(population).chances(population, context)

    def _tournament(self, population: Population) -> tournament:
        return tournament(3 if population.violations.all() else 1)


@kernel
def _hold_tournaments(ranking: Floats, size: int, key: int, winners: Indices) -> None:
    stream = new_stream()
    restart(stream, key, 0)
    for slot in range(len(winners)):
        winner = below(stream, len(ranking))
        best = ranking[winner]
        for _ in range(size - 1):
            rival = below(stream, len(ranking))
            winner += (rival - winner) * (ranking[rival] < best)  # a branch would be mispredicted
            best = min(best, ranking[rival])
        winners[slot] = winner
