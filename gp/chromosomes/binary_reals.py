"""Real numbers coded in bits, as in the first genetic algorithms."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gp.chromosomes.bits import Bits
from gp.chromosomes.compiled import RowFitness
from gp.chromosomes.numbers import Reals, shown
from gp.engine import checks
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes
from gp.engine.words import Words, to_words


class BinaryReals(Bits):
    """Lists of `n` floats, each on a grid of `2**bits` values from `low` to `high`.

    Operators see the bits, most significant first. A given individual moves to the nearest
    grid point.

    Args:
        n: How many numbers.
        low: The least value: one number, or one for each.
        high: The greatest value, likewise.
        bits: The bits of each number, up to 52.
        gray: Whether to use Gray code, in which neighbouring values differ in one bit.
    """

    def __init__(
        self,
        n: int,
        low: float | Sequence[float],
        high: float | Sequence[float],
        bits: int = 16,
        gray: bool = True,
    ) -> None:
        self.reals = Reals(n, low, high)
        self.bits, self.gray = checks.whole_number("bits", bits, 1, 52), checks.truth("gray", gray)
        self._places = np.arange(self.bits)[::-1]
        super().__init__(n * self.bits)

    def __repr__(self) -> str:
        reals = self.reals
        return (
            f"BinaryReals({reals.length}, {shown(reals.low)}, {shown(reals.high)}, "
            f"bits={self.bits}, gray={self.gray})"
        )

    def pack(self, individuals: Sequence[Any]) -> Words:
        positions = (self.reals.pack(individuals) - self.reals.low) / self.reals._scale
        levels = np.rint(positions * (2**self.bits - 1)).astype(np.int64)
        codes = levels ^ (levels >> 1) if self.gray else levels
        return to_words(((codes[:, :, None] >> self._places) & 1).reshape(-1, self.length))

    def batch(self, genes: Words) -> Genes:
        digits = self._bytes(genes).reshape(len(genes), self.reals.length, self.bits)
        levels = (digits @ 2.0**self._places).astype(np.int64)
        if self.gray:
            for doubling in range((self.bits - 1).bit_length()):
                levels ^= levels >> (1 << doubling)
        shares = levels / (2**self.bits - 1)
        return self.reals.confined((1 - shares) * self.reals.low + shares * self.reals.high)

    def unpack(self, genes: Words) -> list[Any]:
        return self.batch(genes).tolist()

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, self.batch)
