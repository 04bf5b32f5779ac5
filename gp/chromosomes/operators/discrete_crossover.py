"""Crossovers that exchange genes locus by locus: k-point, uniform and three-parent.

Their kernels swap 64-bit words, each of which holds one gene or 64 bits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.chromosomes.base import Chromosome
from gp.chromosomes.bits import Bits
from gp.chromosomes.categorical import Text
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.chromosomes.operators.loci import CutPointCrossover
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Crossover
from gp.engine.utils.bitsets import Words
from gp.engine.utils.streams import Stream, new_stream, random_bits, restart, uniform
from primitives.compiler.jit import inner, kernel

_ALL = np.uint64(2**64 - 1)


class _DiscreteCrossover(Crossover):
    genomes = (Bits, Bounded)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        length, genes = len(individuals[0]), [gene for each in individuals for gene in each]
        if isinstance(individuals[0], str):
            return Text(length, set(genes))
        if all(gene in (0, 1) and not isinstance(gene, float) for gene in genes):
            return Bits(length)
        kind = {"i": Integers, "f": Reals}.get(np.asarray(genes).dtype.kind)
        return kind(length, min(genes), max(genes)) if kind else super().genome_for(individuals)


class _PointCrossover(_DiscreteCrossover, CutPointCrossover):
    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        genome = cast(Chromosome, context.genome)
        # With an even number of cuts, only one after the last gene lets that gene swap.
        cuts = self._cut_points(len(families), 1, genome.length - int(self.k) % 2, context)
        _swap_segments(genes.view(np.uint64), families, cuts, 64 // genome.genes_per_element)


@dataclass(frozen=True)
class one_point(_PointCrossover):
    """Swaps all genes after a cut: a random one, or the one after the first `cut` genes."""

    k = 1
    cut: int | None = None

    def __post_init__(self) -> None:
        cuts = None if self.cut is None else (checks.whole_number("cut", self.cut),)
        object.__setattr__(self, "cuts", cuts)


@dataclass(frozen=True)
class two_point(_PointCrossover):
    """Swaps the genes between two cuts: random ones, or `cuts=(start, stop)` as in a slice."""

    k = 2
    cuts: tuple[int, int] | None = None


@dataclass(frozen=True)
class k_point(_PointCrossover):
    """Swaps every other segment between cuts.

    Args:
        k: How many cuts.
        cuts: The number of genes before each; by default they are random.
    """

    k: int = 3
    cuts: tuple[int, ...] | None = None


@dataclass(frozen=True)
class uniform_crossover(_DiscreteCrossover):
    """Swaps each gene with chance `per_gene`."""

    per_gene: float = 0.5

    def __post_init__(self) -> None:
        checks.probability("per_gene", self.per_gene)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        length = cast(Chromosome, context.genome).length
        _swap_genes(genes.view(np.uint64), families, length, float(self.per_gene), context.key())


@dataclass(frozen=True)
class three_parent(_DiscreteCrossover):
    """The first two parents' gene where they agree, else the third's.

    That is the first child; the other two come from taking the parents in turn.
    """

    parents = 3

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        trio = [genes[rows] for rows in families.T]
        for turn, rows in enumerate(families.T):
            first, second, third = trio[turn:] + trio[:turn]
            if isinstance(context.genome, Bits):
                genes[rows] = first & second | (first ^ second) & third
            else:
                genes[rows] = np.where(first == second, first, third)


@inner
def _swap(words: Words, first: int, second: int, word: int, mask: np.uint64) -> None:
    difference = (words[first, word] ^ words[second, word]) & mask
    words[first, word] ^= difference
    words[second, word] ^= difference


@kernel
def _swap_segments(words: Words, families: Indices, cuts: Indices, gene_bits: int) -> None:
    count = cuts.shape[1]
    for pair in range(len(families)):
        first, second = families[pair, 0], families[pair, 1]
        for cut in range(0, count, 2):
            start = cuts[pair, cut] * gene_bits
            stop = cuts[pair, cut + 1] * gene_bits if cut + 1 < count else words.shape[1] * 64
            for word in range(start >> 6, stop >> 6):
                _swap(words, first, second, word, _ALL)
            for end in (start, stop):  # correct the two partly covered words
                if end & 63:
                    _swap(words, first, second, end >> 6, ~(_ALL << np.uint64(end & 63)))


@inner
def _random_mask(stream: Stream, chance: float, count: int) -> np.uint64:
    """Each of the lowest `count` bits is set with this chance."""
    if chance == 0.5:
        return random_bits(stream)
    mask = np.uint64(0)
    for bit in range(count):
        mask |= np.uint64(uniform(stream) < chance) << np.uint64(bit)
    return mask


@inner
def _swap_words(first: Words, second: Words, mask: np.uint64) -> None:
    """Swap the words, 64 at most, whose bits in `mask` are set."""
    for word in range(len(first)):
        difference = (first[word] ^ second[word]) * (mask >> np.uint64(word) & np.uint64(1))
        first[word] ^= difference
        second[word] ^= difference


@kernel
def _swap_genes(words: Words, families: Indices, length: int, chance: float, key: int) -> None:
    stream = new_stream()
    for pair in range(len(families)):
        first, second = families[pair, 0], families[pair, 1]
        restart(stream, key, first)
        for start in range(0, length, 64):
            stop = min(start + 64, length)
            mask = _random_mask(stream, chance, stop - start)
            if length > words.shape[1]:  # the genes are bits
                _swap(words, first, second, start >> 6, mask)
            else:
                _swap_words(words[first, start:stop], words[second, start:stop], mask)
