"""Real numbers coded in bits, as in the first genetic algorithms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gp.chromosomes.bits import Bits, to_words
from gp.chromosomes.chromosome import Chromosome, Words
from gp.chromosomes.numbers import Reals, shown
from gp.engine import checks
from gp.engine.genome import Genes


class BinaryReals(Bits):
    """Lists of `n` floats, each on a grid of `2**bits` values from `low` to `high`.

    Operators see the bits, most significant first. In Gray code, neighbouring values differ in
    one bit; `gray=False` gives plain binary. A given individual moves to the nearest grid point.
    """

    def __init__(self, n: int, low: Any, high: Any, bits: int = 16, gray: bool = True) -> None:
        self.reals = Reals(n, low, high)
        self.bits, self.gray = checks.whole_number("bits", bits, 1, 52), bool(gray)
        self._places = np.arange(self.bits)[::-1]
        super().__init__(n * self.bits)

    def __repr__(self) -> str:
        reals = self.reals
        return (
            f"BinaryReals({reals.length}, {shown(reals.low)}, {shown(reals.high)}, "
            f"bits={self.bits}, gray={self.gray})"
        )

    def pack(self, individuals: Sequence[Any]) -> Words:
        positions = self.reals.position(self.reals.pack(individuals), slice(None))
        levels = np.rint(positions * (2**self.bits - 1)).astype(np.int64)
        codes = levels ^ (levels >> 1) if self.gray else levels
        return to_words(((codes[:, :, None] >> self._places) & 1).reshape(-1, self.length))

    def batch(self, genes: Words) -> Genes:
        digits = self.bytes(genes).reshape(len(genes), self.reals.length, self.bits)
        levels = (digits @ 2.0**self._places).astype(np.int64)
        if self.gray:
            for doubling in range((self.bits - 1).bit_length()):
                levels ^= levels >> (1 << doubling)
        shares = levels / (2**self.bits - 1)
        return self.reals.confined((1 - shares) * self.reals.low + shares * self.reals.high)

    def unpack(self, genes: Words) -> list[Any]:
        return self.batch(genes).tolist()

    def rows_for_kernel(self, genes: Words) -> tuple[Genes, Genes, Callable[..., None]]:
        return Chromosome.rows_for_kernel(self, genes)
