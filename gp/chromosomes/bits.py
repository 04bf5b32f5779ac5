"""Bit strings, 64 genes to a word."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from gp.chromosomes.chromosome import Chromosome, Words
from gp.engine.context import Context
from gp.engine.genome import Genes
from primitives.jit import inner

_WATCHED_BYTES = 16
_WATCHED_INDIVIDUALS = 18


class Bits(Chromosome):
    """Individuals are lists of `n` zeros and ones. One may also be given as a string: "0110"."""

    gene_bits = 1

    def __init__(self, n: int) -> None:
        super().__init__(n)
        self.ones = to_words(np.ones((1, self.length), np.uint8))[0]
        """The individual of all ones. The bits that pad the last word are always 0."""

    def __repr__(self) -> str:
        return f"Bits({self.length})"

    def create(self, count: int, context: Context) -> Words:
        return context.rng.bit_generator.random_raw((count, len(self.ones))) & self.ones

    def pack(self, individuals: Sequence[Any]) -> Words:
        return self.from_deap(
            [self._parse(each) if isinstance(each, str) else each for each in individuals]
        )

    def unpack(self, genes: Words) -> list[Any]:
        return self.to_deap(genes)

    def batch(self, genes: Words) -> Genes:
        return self.bytes(genes).astype(np.int64)

    def to_deap(self, genes: Words) -> list[Any]:
        # Python makes a list from bytes faster than NumPy makes one from an array.
        return list(map(list, self.bytes(genes).view(f"V{self.length}").ravel().tolist()))

    def from_deap(self, individuals: Sequence[Any]) -> Words:
        table = self.table(individuals, self.length)
        self.require(table, (table == 0) | (table == 1))
        return to_words(table == 1)

    def bytes(self, genes: Words) -> Genes:
        """A table with one byte for each gene."""
        return np.unpackbits(genes.view(np.uint8), axis=1, count=self.length, bitorder="little")

    def distance(self, first: Words, second: Words) -> float:
        return int(np.bitwise_count(first ^ second).sum()) / (len(first) * self.length)

    def statistics(self, genes: Words) -> dict[str, Any]:
        """`ones` has a digit for each of up to 128 genes: how many ninths of a sample have a 1."""
        every = -(-self.length // (8 * _WATCHED_BYTES))
        watched = slice(None) if every == 1 else slice(0, self.length // 8, every)
        sample = genes.view(np.uint8)[:: -(-len(genes) // _WATCHED_INDIVIDUALS), watched]
        bits = np.unpackbits(sample, 1, self.length if every == 1 else None, "little")
        counts = np.add.reduce(bits, axis=0, dtype=np.uint8).tobytes()
        return {**super().statistics(genes), "ones": counts.translate(_ninths(len(bits))).decode()}

    def rows_for_kernel(self, genes: Words) -> tuple[Genes, Genes, Callable[..., None]]:
        return np.ascontiguousarray(genes), np.empty(self.length, np.int64), _expand

    def _parse(self, text: str) -> list[int]:
        if not set(text) <= set("01 "):
            raise ValueError(f"an individual of {self!r} is made of 0 and 1, not {text[:200]!r}")
        return [int(bit) for bit in text.replace(" ", "")]


def to_words(table: Genes) -> Words:
    """Rows of zeros and ones as rows of words: gene `i` is bit `i % 64` of word `i // 64`."""
    count, length = table.shape
    padded = np.zeros((count, -(-length // 64) * 8), np.uint8)
    padded[:, : -(-length // 8)] = np.packbits(table, axis=1, bitorder="little")
    return padded.view(np.uint64)


@cache
def _ninths(total: int) -> bytes:
    """A table from a count out of `total` to its digit."""
    return bytes(ord("0") + round(9 * min(count / total, 1)) for count in range(256))


@inner
def _expand(words: Words, row: Genes) -> None:
    whole = len(row) >> 6
    for index in range(whole):
        word, start = words[index], np.uint64(index << 6)
        for bit in range(64):  # a fixed count and unsigned indices let this vectorise
            row[start + np.uint64(bit)] = (word >> np.uint64(bit)) & np.uint64(1)
    last, start = words[len(words) - 1], np.uint64(whole << 6)
    for bit in range(len(row) & 63):
        row[start + np.uint64(bit)] = (last >> np.uint64(bit)) & np.uint64(1)
