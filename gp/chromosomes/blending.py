"""Crossovers that make new numbers near the parents' own."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import cast

import numpy as np

from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Crossover
from gp.engine.pareto import Floats


class _Blending(Crossover):
    """The children keep their parents' mean, as far as the bounds allow. Choices are swapped."""

    genomes = (Reals, Integers, Mixed)

    @abstractmethod
    def _shares(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """How far each gene moves towards the other parent's: 0 is not at all, 1 is a swap."""

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        first, second = genes[families[:, 0]], genes[families[:, 1]]
        shares = self._shares(first.shape, context.rng)
        if genome.unordered.any():
            shares = np.where(genome.unordered, shares > 0.5, shares)
        step = shares * (second - first)
        genes[families[:, 0]] = genome.confined(first + step)
        genes[families[:, 1]] = genome.confined(second - step)


@dataclass(frozen=True)
class blend(_Blending):
    """BLX: each gene is drawn from its parents' interval, widened by `alpha` of it each way."""

    alpha: float = 0.5

    def __post_init__(self) -> None:
        checks.real_number("alpha", self.alpha, 0, 1000)

    def _shares(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return rng.uniform(-self.alpha, 1 + self.alpha, shape)


@dataclass(frozen=True)
class simulated_binary(_Blending):
    """Deb's SBX, on half of the genes. The larger `eta`, the nearer they stay to a parent's."""

    eta: float = 15

    def __post_init__(self) -> None:
        checks.real_number("eta", self.eta, 0, 1e6)

    def _shares(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        draws = rng.random(shape)
        spread = (2 * np.minimum(draws, 1 - draws)) ** (np.sign(0.5 - draws) / (self.eta + 1))
        side = rng.integers(4, size=shape, dtype=np.uint8)  # 0 and 1: one parent's; else unmoved
        return (side < 2) * (0.5 + (side - 0.5) * spread)
