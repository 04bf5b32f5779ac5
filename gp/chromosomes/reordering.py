"""Operators that move genes to other places."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from gp.chromosomes.choices import Choices
from gp.chromosomes.crossover import given_cuts
from gp.chromosomes.cuts import distinct_places
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.chromosomes.permutation import Permutation
from gp.chromosomes.text import Text
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Crossover, Mutation
from primitives.compiler.jit import inner, kernel

_REVERSE, _EXCHANGE, _MOVE = range(3)


@dataclass(frozen=True)
class order_crossover(Crossover):
    """Davis's OX. A child keeps one parent's items between two cuts, and takes the rest in the
    other's order, starting after the second cut. `cuts=(start, stop)` fixes them, as in a slice.
    """

    genomes = (Permutation,)
    cuts: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "cuts", given_cuts(self.cuts, 2))

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Permutation(individuals[0])

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if self.cuts:
            checks.whole_number("a cut", max(self.cuts), 0, cast(Permutation, genome).length)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        length = genes.shape[1]
        if self.cuts:
            cuts = np.tile(np.array(sorted(self.cuts), np.int64), (len(families), 1))
        else:
            cuts = distinct_places(len(families), 2, length + 1, context)
        _cross_in_order(genes, families, cuts, np.empty((3, length + 1), np.int64))


class _Rearranging(Mutation):
    genomes = (Permutation, Choices, Text, Integers, Reals)
    _change: ClassVar[int]

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Permutation(individuals[0])

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if isinstance(genome, Bounded) and (np.ptp(genome.low) or np.ptp(genome.high)):
            raise ValueError(f"{self!r} needs genes that have the same bounds, not {genome!r}")

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        if genes.shape[1] > 1:
            ends = distinct_places(len(rows), 2, genes.shape[1], context)
            forward = context.rng.random(len(rows)) < 0.5
            _rearrange(genes.view(np.int64), rows, ends, forward, self._change)


@dataclass(frozen=True)
class inversion(_Rearranging):
    """Reverses the genes from one random position to another."""

    _change = _REVERSE


@dataclass(frozen=True)
class swap(_Rearranging):
    """Exchanges two genes."""

    _change = _EXCHANGE


@dataclass(frozen=True)
class insertion(_Rearranging):
    """Moves one gene to another position."""

    _change = _MOVE


@inner
def _missing(
    keeper: Indices, donor: Indices, start: int, stop: int, kept: Indices, found: Indices
) -> None:
    """Fill `found` with the items outside the keeper's segment, in the donor's order."""
    length, count = len(keeper), 0
    for place in range(length):
        kept[keeper[place]] = start <= place < stop
    for place in range(stop, stop + length):
        item = donor[place if place < length else place - length]
        found[count] = item  # overwritten if it is kept: a branch here would be a coin toss
        count += 1 - kept[item]


@kernel
def _cross_in_order(genes: Indices, families: Indices, cuts: Indices, spare: Indices) -> None:
    length = genes.shape[1]
    for pair in range(len(families)):
        start, stop = cuts[pair, 0], cuts[pair, 1]
        for side in range(2):
            keeper, donor = genes[families[pair, side]], genes[families[pair, 1 - side]]
            _missing(keeper, donor, start, stop, spare[2], spare[side])
        for side in range(2):
            child = genes[families[pair, side]]
            for place in range(stop, start + length):
                child[place if place < length else place - length] = spare[side, place - stop]


@inner
def _reverse(row: Indices, first: int, last: int) -> None:
    for offset in range((last - first + 1) // 2):
        row[first + offset], row[last - offset] = row[last - offset], row[first + offset]


@kernel
def _rearrange(genes: Indices, rows: Indices, ends: Indices, forward: Genes, change: int) -> None:
    for index in range(len(rows)):
        row, first, last = genes[rows[index]], ends[index, 0], ends[index, 1]
        if change == _EXCHANGE:
            row[first], row[last] = row[last], row[first]
        else:
            _reverse(row, first, last)
        if change == _MOVE:  # turning all but one end back leaves that end's item moved
            _reverse(row, first + 1 - forward[index], last - forward[index])
