"""Mutations of single genes. Unless `per_gene` is given, one gene a child changes on average."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.chromosomes.bits import Bits, all_ones
from gp.chromosomes.cuts import sites
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import LARGEST_REAL, Bounded, Integers, Reals
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.operators import Mutation
from gp.engine.words import Words
from primitives.jit import kernel


class _OnBits(Mutation):
    genomes = (Bits,)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Bits(len(individuals[0]))


class _PerGene(Mutation):
    per_gene: float | None

    def __post_init__(self) -> None:
        if self.per_gene is not None:
            checks.probability("per_gene", self.per_gene)


@dataclass(frozen=True)
class bit_flip(_OnBits, _PerGene):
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
class uniform_reset(_PerGene):
    """Draws each gene anew, evenly from all its values, with chance `per_gene`."""

    genomes = (Bounded,)
    per_gene: float | None = None

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        rows, columns = sites(rows, genome.length, self.per_gene, context)
        genes[rows, columns] = genome._draw(columns, columns.shape, context)


class _Stepping(_PerGene):
    """Numbers take a step and stop at their bounds. Choices are drawn anew."""

    genomes = (Reals, Integers, Mixed)

    @abstractmethod
    def _steps(self, positions: Floats, spans: Floats, context: Context) -> Floats:
        """Steps as shares of the range, for genes that lie at `positions` from 0 to 1."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        rows, columns = sites(rows, genome.length, self.per_gene, context)
        values = genes[rows, columns]
        steps = self._steps(genome._position(values, columns), genome._scale[columns], context)
        values = genome.confined(genome.moved(values, columns, steps), columns)
        if (choices := genome.unordered[columns]).any():
            values[choices] = genome._draw(columns[choices], (choices.sum(),), context)
        genes[rows, columns] = values


@dataclass(frozen=True)
class gaussian(_Stepping):
    """Adds normal noise.

    Args:
        sigma: Its deviation, in the gene's units; by default a tenth of the gene's range.
        per_gene: Each gene's chance to change; by default one over the length.
    """

    sigma: float | None = None
    per_gene: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma is not None:
            checks.real_number("sigma", self.sigma, 0, LARGEST_REAL)

    def _steps(self, positions: Floats, spans: Floats, context: Context) -> Floats:
        noise = context.rng.standard_normal(len(positions))
        return noise * (0.1 if self.sigma is None else self.sigma / spans)


@dataclass(frozen=True)
class non_uniform(_Stepping):
    """Michalewicz's steps towards either bound, which shrink to 0 as the budget is spent.

    Args:
        decay: The larger it is, the sooner they shrink.
        per_gene: Each gene's chance to change; by default one over the length.
    """

    decay: float = 5
    per_gene: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.real_number("decay", self.decay, 0)

    def _steps(self, positions: Floats, spans: Floats, context: Context) -> Floats:
        side, draws = context.rng.random((2, len(positions)))
        return ((side < 0.5) - positions) * (1 - draws ** ((1 - context.progress) ** self.decay))


@dataclass(frozen=True)
class polynomial(_Stepping):
    """Deb's bounded polynomial mutation.

    Args:
        eta: The larger it is, the smaller the steps.
        per_gene: Each gene's chance to change; by default one over the length.
    """

    eta: float = 20
    per_gene: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.real_number("eta", self.eta, 0, 1e6)

    def _steps(self, positions: Floats, spans: Floats, context: Context) -> Floats:
        draws = context.rng.uniform(-1, 1, len(positions))
        behind = np.where(draws < 0, 1 - positions, positions)
        power, size = self.eta + 1, abs(draws)
        return np.sign(draws) * (1 - (1 - size + size * behind**power) ** (1 / power))
