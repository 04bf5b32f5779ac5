"""Mutations of numbers: Gaussian, non-uniform and polynomial."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gp.chromosomes.mixed import Mixed
from gp.chromosomes.numbers import LARGEST_REAL, Bounded, Bounds, Integers, Reals, clip
from gp.chromosomes.operators.discrete_mutation import PerGeneMutation
from gp.chromosomes.operators.loci import mutation_sites
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, normal, restart, uniform
from primitives.compiler.jit import inner, kernel

_NORMAL_RELATIVE, _NORMAL_ABSOLUTE, _NON_UNIFORM, _POLYNOMIAL = range(4)


class _Steps(NamedTuple):
    """The distribution of a mutation's steps."""

    method: int
    parameter: float


class _RealMutation(PerGeneMutation):
    """Numbers take a step, clipped to their bounds. Categorical genes are reset at random."""

    genomes = (Reals, Integers, Mixed)

    @abstractmethod
    def _steps(self, context: Context) -> _Steps: ...

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        rows, columns = mutation_sites(rows, genome.length, self.per_gene, context)
        _mutate(genes, rows, columns, genome.bounds, self._steps(context), context.key())


@dataclass(frozen=True)
class gaussian(_RealMutation):
    """Adds normal noise.

    Args:
        sigma: Its standard deviation, in the gene's units; by default a tenth of the gene's range.
        per_gene: Each gene's chance to change; by default one over the length.
    """

    sigma: float | None = None
    per_gene: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma is not None:
            checks.real_number("sigma", self.sigma, 0, LARGEST_REAL)

    def _steps(self, context: Context) -> _Steps:
        if self.sigma is None:
            return _Steps(_NORMAL_RELATIVE, 0.1)
        return _Steps(_NORMAL_ABSOLUTE, float(self.sigma))


@dataclass(frozen=True)
class non_uniform(_RealMutation):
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

    def _steps(self, context: Context) -> _Steps:
        return _Steps(_NON_UNIFORM, float((1 - context.progress) ** self.decay))


@dataclass(frozen=True)
class polynomial(_RealMutation):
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

    def _steps(self, context: Context) -> _Steps:
        return _Steps(_POLYNOMIAL, self.eta + 1.0)


@inner
def _relative_step(steps: _Steps, position: float, span: float, stream: Stream) -> float:
    """A step as a fraction of the range, for a gene that lies at `position` from 0 to 1."""
    method, parameter = steps
    if method == _NON_UNIFORM:
        return ((uniform(stream) < 0.5) - position) * (1 - uniform(stream) ** parameter)
    if method == _POLYNOMIAL:
        draw = 2 * uniform(stream) - 1
        behind, size = 1 - position if draw < 0 else position, abs(draw)
        return math.copysign(1 - (1 - size + size * behind**parameter) ** (1 / parameter), draw)
    return normal(stream) * parameter / (span if method == _NORMAL_ABSOLUTE else 1)


@inner
def _mutated(value: float, gene: int, bounds: Bounds, steps: _Steps, stream: Stream) -> float:
    low, span = float(bounds.low[gene]), float(bounds.high[gene] - bounds.low[gene])
    if bounds.categorical[gene] or span == 0:
        return low + below(stream, int(span) + 1)
    log_span = bounds.log_span[gene]
    position = (math.log(value) - math.log(low)) / log_span if log_span else (value - low) / span
    relative = _relative_step(steps, min(max(position, 0.0), 1.0), span, stream)
    step = value * math.expm1(relative * log_span) if log_span else relative * span
    step = min(max(step, -span), span)
    # An integer moves by at least 1, or rounding would undo the step.
    return value + (step + (bounds.integer[gene] & (abs(step) < 1)) * (np.sign(step) - step))


@kernel
def _mutate(
    genes: Genes, rows: Indices, columns: Indices, bounds: Bounds, steps: _Steps, key: int
) -> None:
    stream = new_stream()
    restart(stream, key, 0)
    for site in range(len(rows)):
        row, gene = rows[site], columns[site]
        value = _mutated(float(genes[row, gene]), gene, bounds, steps, stream)
        genes[row, gene] = clip(value, bounds.low[gene], bounds.high[gene], bounds.integer[gene])
