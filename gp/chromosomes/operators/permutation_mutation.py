"""Mutations that move genes to other loci: inversion, swap and insertion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gp.chromosomes.categorical import Choices, Text
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.chromosomes.operators.loci import distinct_loci
from gp.chromosomes.permutation import Permutation
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation
from primitives.compiler.jit import inner, kernel

MOVES = 3
_INVERSION, _SWAP, _INSERTION = range(MOVES)


class _PermutationMutation(Mutation):
    genomes = (Permutation, Choices, Text, Integers, Reals)
    _method: ClassVar[int]

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Permutation(individuals[0])

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if isinstance(genome, Bounded) and (np.ptp(genome.low) or np.ptp(genome.high)):
            raise ValueError(f"{self!r} needs genes that have the same bounds, not {genome!r}")

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        if genes.shape[1] > 1:
            ends = distinct_loci(len(rows), 2, genes.shape[1], context)
            forward = context.rng.random(len(rows)) < 0.5
            _mutate(genes.view(np.int64), rows, ends, forward, self._method)


@dataclass(frozen=True)
class inversion(_PermutationMutation):
    """Reverses the genes from one random position to another."""

    _method = _INVERSION


@dataclass(frozen=True)
class swap(_PermutationMutation):
    """Exchanges two genes."""

    _method = _SWAP


@dataclass(frozen=True)
class insertion(_PermutationMutation):
    """Moves one gene to another position."""

    _method = _INSERTION


@inner
def _reverse(row: Indices, first: int, last: int) -> None:
    for offset in range((last - first + 1) // 2):
        row[first + offset], row[last - offset] = row[last - offset], row[first + offset]


@inner
def move_genes(row: Indices, first: int, last: int, forward: bool, method: int) -> None:
    if method == _SWAP:
        row[first], row[last] = row[last], row[first]
    else:
        _reverse(row, first, last)
    if method == _INSERTION:  # reversing all but one end again leaves just that gene moved
        _reverse(row, first + 1 - forward, last - forward)


@kernel
def _mutate(genes: Indices, rows: Indices, ends: Indices, forward: Genes, method: int) -> None:
    for index in range(len(rows)):
        move_genes(genes[rows[index]], ends[index, 0], ends[index, 1], forward[index], method)
