"""Crossovers that leave every gene in its place. They work on words, whatever those hold."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.chromosomes.bits import Bits
from gp.chromosomes.chromosome import Chromosome
from gp.chromosomes.cuts import distinct_places
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.chromosomes.text import Text
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Crossover
from gp.engine.streams import Stream, new_stream, random_bits, restart, uniform
from gp.engine.words import Words
from primitives.compiler.jit import inner, kernel

_ALL = np.uint64(2**64 - 1)


class _Positional(Crossover):
    genomes = (Bits, Bounded)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        length, genes = len(individuals[0]), [gene for each in individuals for gene in each]
        if isinstance(individuals[0], str):
            return Text(length, set(genes))
        if all(gene in (0, 1) and not isinstance(gene, float) for gene in genes):
            return Bits(length)
        kind = {"i": Integers, "f": Reals}.get(np.asarray(genes).dtype.kind)
        return kind(length, min(genes), max(genes)) if kind else super().genome_for(individuals)


class _AtCuts(_Positional):
    """A cut is given as the number of genes before it."""

    @abstractmethod
    def _cuts(self) -> int | Sequence[int]:
        """The cuts, or how many to draw."""

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if isinstance(cuts := self._cuts(), Sequence):
            checks.whole_number("a cut", max(cuts), 0, cast(Chromosome, genome).length)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        genome, wanted = cast(Chromosome, context.genome), self._cuts()
        if isinstance(wanted, Sequence):
            cuts = np.tile(np.array(sorted(wanted), np.int64), (len(families), 1))
        else:
            # An even number may also cut after the last gene, or it could never leave the first.
            cuts = distinct_places(len(families), wanted, genome.length - wanted % 2, context) + 1
        _swap_segments(genes.view(np.uint64), families, cuts, 64 // genome.genes_per_element)


@dataclass(frozen=True)
class one_point(_AtCuts):
    """Swaps all genes after a cut: a random one, or the one after the first `cut` genes."""

    cut: int | None = None

    def __post_init__(self) -> None:
        if self.cut is not None:
            checks.whole_number("cut", self.cut)

    def _cuts(self) -> int | Sequence[int]:
        return 1 if self.cut is None else [self.cut]


@dataclass(frozen=True)
class two_point(_AtCuts):
    """Swaps the genes between two cuts: random ones, or `cuts=(start, stop)` as in a slice."""

    cuts: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "cuts", given_cuts(self.cuts, 2))

    def _cuts(self) -> int | Sequence[int]:
        return self.cuts or 2


@dataclass(frozen=True)
class k_point(_AtCuts):
    """Swaps every other segment between cuts.

    Args:
        k: How many cuts.
        cuts: The number of genes before each; by default they are random.
    """

    k: int = 3
    cuts: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        count = checks.whole_number("k", self.k, 1)
        object.__setattr__(self, "cuts", given_cuts(self.cuts, count))

    def _cuts(self) -> int | Sequence[int]:
        return self.cuts or int(self.k)


@dataclass(frozen=True)
class uniform_crossover(_Positional):
    """Swaps each gene with chance `per_gene`."""

    per_gene: float = 0.5

    def __post_init__(self) -> None:
        checks.probability("per_gene", self.per_gene)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        length = cast(Chromosome, context.genome).length
        _swap_genes(genes.view(np.uint64), families, length, float(self.per_gene), context.key())


@dataclass(frozen=True)
class three_parent(_Positional):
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


def given_cuts(cuts: Any, count: int) -> tuple[int, ...] | None:
    if cuts is None:
        return None
    if not isinstance(cuts, tuple | list) or len(cuts) != count:
        raise ValueError(f"cuts must be {count} whole numbers, not {cuts!r}")
    return tuple(checks.whole_number("a cut", cut) for cut in cuts)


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
            for end in (start, stop):  # bits before the start go back, those before the stop go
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
