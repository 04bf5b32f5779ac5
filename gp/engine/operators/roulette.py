"""Selections that give each individual a slot on a wheel, and spin it."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Selection
from gp.engine.operators.scaling import Scaling
from gp.engine.population import Population


class _Wheel(Selection):
    @abstractmethod
    def _slots(self, population: Population, context: Context) -> Floats:
        """The size of each individual's slot. Not all are 0."""

    def _pointers(self, count: int, context: Context) -> Floats:
        """Places on the wheel, from 0 up to 1, in rising order: those are found faster."""
        return np.sort(context.rng.random(count))

    def chances(self, population: Population, context: Context) -> Floats:
        slots = self._slots(population, context)
        return slots / slots.sum()

    def select(self, population: Population, count: int, context: Context) -> Indices:
        edges = np.cumsum(self._slots(population, context))
        pointers = np.minimum(self._pointers(count, context), 1 - 2**-52) * edges[-1]
        return context.rng.permutation(edges.searchsorted(pointers, side="right"))


@dataclass(frozen=True)
class roulette(_Wheel):
    """Chances in proportion to fitness, after `scaling` such as `gp.power_scaling(2)`.

    Values that are minimised, or partly negative, are measured from just behind the worst.
    """

    scaling: Scaling | None = None

    def __post_init__(self) -> None:
        if isinstance(self.scaling, type):
            raise TypeError(f"scaling must have its brackets: {self.scaling.__name__}()")
        if self.scaling is not None:
            checks.function("scaling", self.scaling)

    def _slots(self, population: Population, context: Context) -> Floats:
        eligible, merits = _merits(population)
        if self.scaling is not None:
            scaled = np.asarray(self.scaling(merits, context.generation), np.float64)
            if scaled.shape != merits.shape or not ((scaled >= 0) & (scaled < np.inf)).all():
                raise ValueError(
                    f"scaling must give each individual a finite value of at least 0, not {scaled}"
                )
            merits = scaled
        slots = np.zeros(len(population))
        slots[eligible] = merits / merits.max() if merits.any() else 1
        return slots


@dataclass(frozen=True)
class stochastic_universal(roulette):
    """Roulette's chances, with evenly spaced pointers: each gets its due, rounded up or down."""

    def _pointers(self, count: int, context: Context) -> Floats:
        return (context.rng.random() + np.arange(count)) / max(count, 1)


@dataclass(frozen=True)
class rank(_Wheel):
    """Chances fall linearly with rank. The best is drawn `pressure` times as often as average."""

    pressure: float = 2.0

    def __post_init__(self) -> None:
        checks.real_number("pressure", self.pressure, 1, 2)

    def _slots(self, population: Population, context: Context) -> Floats:
        _, level, equals = np.unique(population.ranking, return_inverse=True, return_counts=True)
        places = (np.cumsum(equals) - (equals + 1) / 2) / max(1, len(population) - 1)
        return (self.pressure - 2 * (self.pressure - 1) * places)[level]


@dataclass(frozen=True)
class truncation(_Wheel):
    """Equal chances for the best `share` of the population, and none for the rest."""

    share: float = 0.5

    def __post_init__(self) -> None:
        checks.probability("share", self.share)

    def _slots(self, population: Population, context: Context) -> Floats:
        slots = np.zeros(len(population))
        slots[population.best(max(1, round(self.share * len(population))))] = 1
        return slots


@dataclass(frozen=True)
class fitness_uniform(_Wheel):
    """Draws a fitness evenly between the worst and the best, and takes the nearest individual."""

    def _slots(self, population: Population, context: Context) -> Floats:
        eligible, merits = _merits(population)
        levels, level, equals = np.unique(merits, return_inverse=True, return_counts=True)
        gaps = np.diff(levels / (levels[-1] or 1))
        nearest = np.append(gaps, 0) + np.append(0, gaps) if len(gaps) else 1
        slots = np.zeros(len(population))
        slots[eligible] = (nearest / equals)[level]
        return slots


def _merits(population: Population) -> tuple[Indices, Floats]:
    """Those who may be drawn, and a finite value of at least 0 for each: more is better."""
    costs = population.costs[:, 0]
    sound = (costs < np.inf) & (population.violations == 0)
    if len(population.weights) > 1 or not sound.any():  # only the order is left to go by
        sound = population.ranking < np.inf
        costs = np.unique(population.ranking, return_inverse=True)[1].astype(np.float64) + 1
    eligible = np.flatnonzero(sound) if sound.any() else np.arange(len(costs))
    costs = costs[eligible]
    best, worst = costs.min(), costs.max()
    if best == -np.inf:
        return eligible, (costs == best).astype(np.float64)
    if population.weights[0] > 0 and worst <= 0:
        return eligible, 0 - costs
    if max(-best, worst) > 1e300:  # their difference might overflow
        costs, best, worst = costs / 4, best / 4, worst / 4
    return eligible, worst - costs + (worst - best) / len(costs)
