"""Roulette-wheel selections, which draw each parent with a probability given by a weight."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Selection
from gp.engine.operators.scaling import Scaling
from gp.engine.population import Population


class _RouletteWheel(Selection):
    @abstractmethod
    def _weights(self, population: Population, context: Context) -> Floats:
        """Each individual's weight. Not all are 0."""

    def _pointers(self, count: int, context: Context) -> Floats:
        """Positions on the wheel, from 0 up to 1, sorted so that they are looked up faster."""
        return np.sort(context.rng.random(count))

    def chances(self, population: Population, context: Context) -> Floats:
        weights = self._weights(population, context)
        return weights / weights.sum()

    def select(self, population: Population, count: int, context: Context) -> Indices:
        cumulative = np.cumsum(self._weights(population, context))
        pointers = np.minimum(self._pointers(count, context), 1 - 2**-52) * cumulative[-1]
        return context.rng.permutation(cumulative.searchsorted(pointers, side="right"))


@dataclass(frozen=True)
class roulette(_RouletteWheel):
    """Chances in proportion to fitness, after `scaling` such as `gp.power_scaling(2)`.

    Values that are minimised, or partly negative, are measured from just behind the worst.
    """

    scaling: Scaling | None = None

    def __post_init__(self) -> None:
        if isinstance(self.scaling, type):
            raise TypeError(f"scaling must have its brackets: {self.scaling.__name__}()")
        if self.scaling is not None:
            checks.function("scaling", self.scaling)

    def _weights(self, population: Population, context: Context) -> Floats:
        eligible, fitness = _nonnegative_fitness(population)
        if self.scaling is not None:
            scaled = np.asarray(self.scaling(fitness, context.generation), np.float64)
            if scaled.shape != fitness.shape or not ((scaled >= 0) & (scaled < np.inf)).all():
                raise ValueError(
                    f"scaling must give each individual a finite value of at least 0, not {scaled}"
                )
            fitness = scaled
        weights = np.zeros(len(population))
        weights[eligible] = fitness / fitness.max() if fitness.any() else 1
        return weights


@dataclass(frozen=True)
class stochastic_universal(roulette):
    """Roulette's chances, with evenly spaced pointers: each gets its expected count, rounded."""

    def _pointers(self, count: int, context: Context) -> Floats:
        return (context.rng.random() + np.arange(count)) / max(count, 1)


@dataclass(frozen=True)
class rank(_RouletteWheel):
    """Chances fall linearly with rank. The best is drawn `pressure` times as often as average."""

    pressure: float = 2.0

    def __post_init__(self) -> None:
        checks.real_number("pressure", self.pressure, 1, 2)

    def _weights(self, population: Population, context: Context) -> Floats:
        _, level, equals = np.unique(population.ranking, return_inverse=True, return_counts=True)
        ranks = (np.cumsum(equals) - (equals + 1) / 2) / max(1, len(population) - 1)
        return (self.pressure - 2 * (self.pressure - 1) * ranks)[level]


@dataclass(frozen=True)
class truncation(_RouletteWheel):
    """Equal chances for the best `share` of the population, and none for the rest."""

    share: float = 0.5

    def __post_init__(self) -> None:
        checks.probability("share", self.share)

    def _weights(self, population: Population, context: Context) -> Floats:
        weights = np.zeros(len(population))
        weights[population.best(max(1, round(self.share * len(population))))] = 1
        return weights


@dataclass(frozen=True)
class fitness_uniform(_RouletteWheel):
    """Draws a fitness evenly between the worst and the best, and takes the nearest individual."""

    def _weights(self, population: Population, context: Context) -> Floats:
        eligible, fitness = _nonnegative_fitness(population)
        levels, level, equals = np.unique(fitness, return_inverse=True, return_counts=True)
        gaps = np.diff(levels / (levels[-1] or 1))
        nearest = np.append(gaps, 0) + np.append(0, gaps) if len(gaps) else 1
        weights = np.zeros(len(population))
        weights[eligible] = (nearest / equals)[level]
        return weights


def _nonnegative_fitness(population: Population) -> tuple[Indices, Floats]:
    """The eligible individuals, and their fitness made finite, non-negative and maximised."""
    costs = population.costs[:, 0]
    valid = (costs < np.inf) & (population.violations == 0)
    if len(population.weights) > 1 or not valid.any():  # ranks take the place of values
        valid = population.ranking < np.inf
        costs = np.unique(population.ranking, return_inverse=True)[1].astype(np.float64) + 1
    eligible = np.flatnonzero(valid) if valid.any() else np.arange(len(costs))
    costs = costs[eligible]
    best, worst = costs.min(), costs.max()
    if best == -np.inf:
        return eligible, (costs == best).astype(np.float64)
    if population.weights[0] > 0 and worst <= 0:
        return eligible, 0 - costs
    if max(-best, worst) > 1e300:  # their difference might overflow
        costs, best, worst = costs / 4, best / 4, worst / 4
    return eligible, worst - costs + (worst - best) / len(costs)
