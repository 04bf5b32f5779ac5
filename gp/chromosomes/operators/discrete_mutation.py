"""Bit flips and random resetting. By default, one gene of a child changes on average."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.chromosomes.bits import Bits, all_ones
from gp.chromosomes.numbers import Bounded
from gp.chromosomes.operators.loci import mutation_sites
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation
from gp.engine.utils.bitsets import Words
from primitives.compiler.jit import kernel


class _BitMutation(Mutation):
    genomes = (Bits,)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Bits(len(individuals[0]))


class PerGeneMutation(Mutation):
    """A mutation that changes each gene independently, with chance `per_gene`."""

    per_gene: float | None

    def __post_init__(self) -> None:
        if self.per_gene is not None:
            checks.probability("per_gene", self.per_gene)


@dataclass(frozen=True)
class bit_flip(_BitMutation, PerGeneMutation):
    """Flips each bit with chance `per_gene`; by default one over the length."""

    per_gene: float | None = None

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        rows, bits = mutation_sites(rows, cast(Bits, context.genome).length, self.per_gene, context)
        _flip(genes, rows, bits)


@kernel
def _flip(words: Words, rows: Indices, bits: Indices) -> None:
    for site in range(len(rows)):
        words[rows[site], bits[site] >> 6] ^= np.uint64(1) << np.uint64(bits[site] & 63)


@dataclass(frozen=True)
class invert_bits(_BitMutation):
    """Flips all bits."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genes[rows] ^= all_ones(cast(Bits, context.genome).length)


@dataclass(frozen=True)
class uniform_reset(PerGeneMutation):
    """Random resetting: each gene is redrawn uniformly with chance `per_gene`."""

    genomes = (Bounded,)
    per_gene: float | None = None

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        rows, columns = mutation_sites(rows, genome.length, self.per_gene, context)
        genes[rows, columns] = genome._sample(columns, columns.shape, context)
