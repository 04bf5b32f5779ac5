"""Crossovers of real numbers: blend (BLX) and simulated binary (SBX)."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import cast

import numpy as np

from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import Bounded, Bounds, Integers, Reals, clip
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.operators import Crossover
from gp.engine.utils.streams import Stream, new_stream, random_bits, restart, uniform
from primitives.compiler.jit import inner, int64, kernel

_BLX, _SBX = range(2)


class _RealCrossover(Crossover):
    """The children keep their parents' mean, as far as the bounds allow. Choices are swapped."""

    genomes = (Reals, Integers, Mixed)

    @abstractmethod
    def _method(self) -> tuple[int, float]:
        """`_BLX` or `_SBX`, and its parameter."""

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        bounds = cast(Bounded, context.genome).bounds
        _cross(genes, families, bounds, *self._method(), context.key())


@dataclass(frozen=True)
class blend(_RealCrossover):
    """BLX: each gene is drawn from its parents' interval, widened by `alpha` of it each way."""

    alpha: float = 0.5

    def __post_init__(self) -> None:
        checks.real_number("alpha", self.alpha, 0, 1000)

    def _method(self) -> tuple[int, float]:
        return _BLX, float(self.alpha)


@dataclass(frozen=True)
class simulated_binary(_RealCrossover):
    """Deb's SBX, on half of the genes. The larger `eta`, the nearer they stay to a parent's."""

    eta: float = 15

    def __post_init__(self) -> None:
        checks.real_number("eta", self.eta, 0, 1e6)

    def _method(self) -> tuple[int, float]:
        return _SBX, float(1 / (self.eta + 1))


@inner
def _blx_weights(weights: Floats, alpha: float, stream: Stream) -> None:
    for gene in range(len(weights)):
        weights[gene] = uniform(stream) * (1 + 2 * alpha) - alpha


@inner
def _sbx_weights(weights: Floats, power: float, stream: Stream, picked: Indices) -> None:
    count, coins = 0, np.uint64(0)
    for gene in range(len(weights)):
        coins = coins >> np.uint64(1) if gene & 63 else random_bits(stream)
        weights[gene], picked[count] = 0, gene  # overwritten unless picked, to avoid a branch
        count += int64(coins & np.uint64(1))
    for gene in picked[:count]:
        draw = 2 * uniform(stream)
        side = math.floor(draw)  # which parent the child stays near
        base = min(draw - side, 0.5) / min(1 - (draw - side), 0.5)
        spread = math.sqrt(base) if power == 0.5 else base**power
        weights[gene] = 0.5 + (side - 0.5) * spread


@inner
def _interpolate(first: Genes, second: Genes, weights: Floats, bounds: Bounds) -> None:
    """Move each gene towards the other parent's. A weight of 0 leaves it, and 1 swaps them."""
    for gene in range(len(weights)):
        low, high, integer = bounds.low[gene], bounds.high[gene], bounds.integer[gene]
        one, other, weight = first[gene], second[gene], weights[gene]
        step = (1.0 * (weight > 0.5) if bounds.categorical[gene] else weight) * (other - one)
        first[gene] = clip(one + step, low, high, integer)
        second[gene] = clip(other - step, low, high, integer)


@kernel
def _cross(
    genes: Genes, families: Indices, bounds: Bounds, method: int, parameter: float, key: int
) -> None:
    stream, length = new_stream(), genes.shape[1]
    weights, picked = np.empty(length), np.empty(length, np.int64)
    for pair in range(len(families)):
        restart(stream, key, pair)
        if method == _BLX:
            _blx_weights(weights, parameter, stream)
        else:
            _sbx_weights(weights, parameter, stream, picked)
        _interpolate(genes[families[pair, 0]], genes[families[pair, 1]], weights, bounds)
