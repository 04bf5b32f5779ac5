"""Bit strings, packed 64 genes to a word, and real numbers coded in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gp.chromosomes.base import Chromosome, as_table, check_genes, pair_spacing
from gp.chromosomes.compiled_fitness import RowFitness
from gp.chromosomes.numbers import Reals
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Indices
from gp.engine.utils.bitsets import Words, count_ones, to_words
from primitives.compiler.jit import inner, kernel

_ASCII_ZERO = ord("0")
_SAMPLED_LOCI = 128
_SAMPLED_INDIVIDUALS = 18


class Bits(Chromosome):
    """Individuals are lists of `n` zeros and ones. One may also be given as a string: "0110"."""

    genes_per_element = 64

    def __init__(self, n: int) -> None:
        super().__init__(n)
        self._sampled_loci = np.arange(self.length)
        if (every := -(-self.length // _SAMPLED_LOCI)) > 1:  # 8 adjacent loci at a time
            self._sampled_loci = np.arange(self.length // 8 * 8).reshape(-1, 8)[::every].flatten()

    def __repr__(self) -> str:
        return f"Bits({self.length})"

    def create(self, count: int, context: Context) -> Words:
        ones = all_ones(self.length)
        return context.rng.bit_generator.random_raw((count, len(ones))) & ones

    def pack(self, individuals: Sequence[Any]) -> Words:
        return self.from_deap(
            [self._parse(each) if isinstance(each, str) else each for each in individuals]
        )

    def unpack(self, genes: Words) -> list[Any]:
        return self.to_deap(genes)

    def _values(self, genes: Words) -> Genes:
        return self.as_bytes(genes).astype(np.int64)

    def to_deap(self, genes: Words) -> list[Any]:
        # Python makes a list from bytes faster than NumPy makes one from an array.
        flags, length = self.as_bytes(genes).tobytes(), self.length
        return [list(flags[start : start + length]) for start in range(0, len(flags), length)]

    def from_deap(self, individuals: Sequence[Any]) -> Words:
        try:
            return self._from_lists(individuals)
        except (TypeError, ValueError):
            pass  # the slow path accepts more types, and names what is wrong
        table = as_table(self, individuals)
        check_genes(self, table, (table == 0) | (table == 1))
        return to_words(table == 1)

    def statistics(self, genes: Words) -> dict[str, Any]:
        """`ones` is the frequency of 1 at up to 128 loci, as a digit from 0 to 9 for each."""
        digits = np.empty(len(self._sampled_loci), np.uint8)
        distance = _statistics(genes, *pair_spacing(genes), self._sampled_loci, digits)
        return {"diversity": distance / self.length, "ones": digits.tobytes().decode()}

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, np.asarray, (_unpack_bits, self.length))

    def as_bytes(self, genes: Words) -> Genes:
        """A table with one byte for each gene."""
        return np.unpackbits(genes.view(np.uint8), axis=1, count=self.length, bitorder="little")

    def _from_lists(self, individuals: Sequence[Any]) -> Words:
        """Python makes bytes from a list several times as fast as NumPy makes an array."""
        rows = list(map(bytearray, map(list.copy, individuals)))  # a subclass would go slowly
        flags = bytes(-self.length % 64).join([*rows, b""])
        if set(map(len, rows)) != {self.length} or flags.translate(None, b"\0\1"):
            raise ValueError
        words = np.packbits(np.frombuffer(flags, np.uint8), bitorder="little").view(np.uint64)
        return words.reshape(len(rows), -1)

    def _parse(self, text: str) -> list[int]:
        if not set(text) <= set("01 "):
            raise ValueError(f"an individual of {self!r} is made of 0 and 1, not {text[:200]!r}")
        return [int(bit) for bit in text.replace(" ", "")]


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
        self._exponents = np.arange(self.bits)[::-1]
        super().__init__(n * self.bits)

    def __repr__(self) -> str:
        return f"BinaryReals({self.reals._arguments()}, bits={self.bits}, gray={self.gray})"

    def pack(self, individuals: Sequence[Any]) -> Words:
        positions = (self.reals.pack(individuals) - self.reals.low) / self.reals._scale
        levels = np.rint(positions * (2**self.bits - 1)).astype(np.int64)
        codes = levels ^ (levels >> 1) if self.gray else levels
        return to_words(((codes[:, :, None] >> self._exponents) & 1).reshape(-1, self.length))

    def _values(self, genes: Words) -> Genes:
        digits = self.as_bytes(genes).reshape(len(genes), self.reals.length, self.bits)
        levels = (digits @ 2.0**self._exponents).astype(np.int64)
        if self.gray:
            for doubling in range((self.bits - 1).bit_length()):
                levels ^= levels >> (1 << doubling)
        fractions = levels / (2**self.bits - 1)
        return self.reals.clipped((1 - fractions) * self.reals.low + fractions * self.reals.high)

    def unpack(self, genes: Words) -> list[Any]:
        return self._values(genes).tolist()

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, self._values)


def all_ones(length: int) -> Words:
    """A packed individual of all ones. As in any other, the last word is padded with 0."""
    return to_words(np.ones((1, length), np.uint8))[0]


@inner
def _unpack_bits(words: Words, out: Genes) -> None:
    for index in range(len(words)):
        word, start = words[index], np.uint64(index << 6)
        for bit in range(64):  # a fixed count and unsigned indices let this vectorise
            out[start + np.uint64(bit)] = (word >> np.uint64(bit)) & np.uint64(1)


@kernel
def _statistics(words: Words, half: int, step: int, loci: Indices, digits: Genes) -> float:
    """Write allele frequencies to `digits`, and return sampled pairs' mean Hamming distance."""
    sample = range(0, len(words), -(-len(words) // _SAMPLED_INDIVIDUALS))
    for place, gene in enumerate(loci):
        ones = np.uint64(0)
        for row in sample:
            ones += words[row, gene >> 6] >> np.uint64(gene & 63) & np.uint64(1)
        digits[place] = _ASCII_ZERO + round(9 * ones / len(sample))
    distance, pairs = 0, range(0, max(half, 1), step)
    for row in pairs:
        for word in range(words.shape[1]):
            distance += count_ones(words[row, word] ^ words[row + half, word])
    return distance / len(pairs)
