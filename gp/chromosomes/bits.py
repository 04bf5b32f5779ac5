"""Bit strings, 64 genes to a word."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gp.chromosomes.chromosome import Chromosome, pair_spacing
from gp.chromosomes.compiled import RowFitness
from gp.chromosomes.tables import as_table, require
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Indices
from gp.engine.words import Words, count_ones, to_words
from primitives.compiler.jit import inner, kernel

_ZERO = ord("0")
_WATCHED_GENES = 128
_WATCHED_INDIVIDUALS = 18


class Bits(Chromosome):
    """Individuals are lists of `n` zeros and ones. One may also be given as a string: "0110"."""

    genes_per_element = 64

    def __init__(self, n: int) -> None:
        super().__init__(n)
        self._watched = np.arange(self.length)
        if (every := -(-self.length // _WATCHED_GENES)) > 1:  # runs of 8, so that blocks show
            self._watched = np.arange(self.length // 8 * 8).reshape(-1, 8)[::every].flatten()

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

    def batch(self, genes: Words) -> Genes:
        return self._bytes(genes).astype(np.int64)

    def to_deap(self, genes: Words) -> list[Any]:
        # Python makes a list from bytes faster than NumPy makes one from an array.
        flags, length = self._bytes(genes).tobytes(), self.length
        return [list(flags[start : start + length]) for start in range(0, len(flags), length)]

    def from_deap(self, individuals: Sequence[Any]) -> Words:
        try:
            return self._from_lists(individuals)
        except (TypeError, ValueError):
            pass  # the general way takes more, and says what is wrong
        table = as_table(self, individuals)
        require(self, table, (table == 0) | (table == 1))
        return to_words(table == 1)

    def statistics(self, genes: Words) -> dict[str, Any]:
        """`ones` has a digit for each of up to 128 genes: how many ninths of a sample have a 1."""
        digits = np.empty(len(self._watched), np.uint8)
        differing = _survey(genes, *pair_spacing(genes), self._watched, digits)
        return {"diversity": differing / self.length, "ones": digits.tobytes().decode()}

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, np.ascontiguousarray, (_expand, self.length))

    def _bytes(self, genes: Words) -> Genes:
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


def all_ones(length: int) -> Words:
    """The bits that pad the last word are 0, as in every individual."""
    return to_words(np.ones((1, length), np.uint8))[0]


@inner
def _expand(words: Words, space: Genes) -> None:
    for index in range(len(words)):
        word, start = words[index], np.uint64(index << 6)
        for bit in range(64):  # a fixed count and unsigned indices let this vectorise
            space[start + np.uint64(bit)] = (word >> np.uint64(bit)) & np.uint64(1)


@kernel
def _survey(words: Words, half: int, step: int, watched: Indices, digits: Genes) -> float:
    """Write the watched genes' digits, and return in how many bits the sampled pairs differ."""
    sample = range(0, len(words), -(-len(words) // _WATCHED_INDIVIDUALS))
    for place, gene in enumerate(watched):
        ones = np.uint64(0)
        for row in sample:
            ones += words[row, gene >> 6] >> np.uint64(gene & 63) & np.uint64(1)
        digits[place] = _ZERO + round(9 * ones / len(sample))
    differing, pairs = 0, range(0, max(half, 1), step)
    for row in pairs:
        for word in range(words.shape[1]):
            differing += count_ones(words[row, word] ^ words[row + half, word])
    return differing / len(pairs)
