"""Crossovers that make new numbers near the parents' own."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import Bounded, Integers, Limits, Reals, confine
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.operators import Crossover
from gp.engine.streams import Stream, new_stream, random_bits, restart, uniform
from primitives.compiler.jit import inner, int64, kernel

_BLX, _SBX = range(2)


class _Blending(Crossover):
    """The children keep their parents' mean, as far as the bounds allow. Choices are swapped."""

    genomes = (Reals, Integers, Mixed)

    @staticmethod
    def _cross(
        genes: Genes, families: Indices, context: Context, method: int, setting: float
    ) -> None:
        limits = cast(Bounded, context.genome).limits
        _blend(genes, families, limits, method, float(setting), context.key())


@dataclass(frozen=True)
class blend(_Blending):
    """BLX: each gene is drawn from its parents' interval, widened by `alpha` of it each way."""

    alpha: float = 0.5

    def __post_init__(self) -> None:
        checks.real_number("alpha", self.alpha, 0, 1000)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        self._cross(genes, families, context, _BLX, self.alpha)


@dataclass(frozen=True)
class simulated_binary(_Blending):
    """Deb's SBX, on half of the genes. The larger `eta`, the nearer they stay to a parent's."""

    eta: float = 15

    def __post_init__(self) -> None:
        checks.real_number("eta", self.eta, 0, 1e6)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        self._cross(genes, families, context, _SBX, 1 / (self.eta + 1))


@inner
def _blx_shares(shares: Floats, alpha: float, stream: Stream) -> None:
    for gene in range(len(shares)):
        shares[gene] = uniform(stream) * (1 + 2 * alpha) - alpha


@inner
def _sbx_shares(shares: Floats, power: float, stream: Stream, picked: Indices) -> None:
    count, coins = 0, np.uint64(0)
    for gene in range(len(shares)):
        coins = coins >> np.uint64(1) if gene & 63 else random_bits(stream)
        shares[gene], picked[count] = 0, gene  # overwritten unless picked, to spare a branch
        count += int64(coins & np.uint64(1))
    for gene in picked[:count]:
        draw = 2 * uniform(stream)
        side = math.floor(draw)  # which parent the child stays near
        base = min(draw - side, 0.5) / min(1 - (draw - side), 0.5)
        spread = math.sqrt(base) if power == 0.5 else base**power
        shares[gene] = 0.5 + (side - 0.5) * spread


@inner
def _approach(first: Genes, second: Genes, shares: Floats, limits: Limits) -> None:
    """Move each gene by its share towards the other parent's: 0 is not at all, 1 is a swap."""
    for gene in range(len(shares)):
        low, high, whole = limits.low[gene], limits.high[gene], limits.whole[gene]
        one, other, share = first[gene], second[gene], shares[gene]
        step = (1.0 * (share > 0.5) if limits.unordered[gene] else share) * (other - one)
        first[gene] = confine(one + step, low, high, whole)
        second[gene] = confine(other - step, low, high, whole)


@kernel
def _blend(
    genes: Genes, families: Indices, limits: Limits, method: int, setting: float, key: int
) -> None:
    stream, length = new_stream(), genes.shape[1]
    shares, picked = np.empty(length), np.empty(length, np.int64)
    for pair in range(len(families)):
        restart(stream, key, pair)
        if method == _BLX:
            _blx_shares(shares, setting, stream)
        else:
            _sbx_shares(shares, setting, stream, picked)
        _approach(genes[families[pair, 0]], genes[families[pair, 1]], shares, limits)
