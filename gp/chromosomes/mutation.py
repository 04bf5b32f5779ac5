"""Mutations of single genes. Unless `per_gene` is given, one gene a child changes on average."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.chromosomes.bits import Bits, all_ones
from gp.chromosomes.cuts import sites
from gp.chromosomes.numbers import Bounded
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation
from gp.engine.words import Words
from primitives.compiler.jit import kernel


class _OnBits(Mutation):
    genomes = (Bits,)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Bits(len(individuals[0]))


class PerGene(Mutation):
    per_gene: float | None

    def __post_init__(self) -> None:
        if self.per_gene is not None:
            checks.probability("per_gene", self.per_gene)


@dataclass(frozen=True)
class bit_flip(_OnBits, PerGene):
    """Flips each bit with chance `per_gene`; by default one over the length."""

    per_gene: float | None = None

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        rows, bits = sites(rows, cast(Bits, context.genome).length, self.per_gene, context)
        _flip(genes, rows, bits)


@kernel
def _flip(words: Words, rows: Indices, bits: Indices) -> None:
    for site in range(len(rows)):
        words[rows[site], bits[site] >> 6] ^= np.uint64(1) << np.uint64(bits[site] & 63)


@dataclass(frozen=True)
class invert_bits(_OnBits):
    """Flips all bits."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genes[rows] ^= all_ones(cast(Bits, context.genome).length)


@dataclass(frozen=True)
class uniform_reset(PerGene):
    """Draws each gene anew, evenly from all its values, with chance `per_gene`."""

    genomes = (Bounded,)
    per_gene: float | None = None

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        rows, columns = sites(rows, genome.length, self.per_gene, context)
        genes[rows, columns] = genome._draw(columns, columns.shape, context)
