"""Mutations that move numbers by a step. By default one gene a child moves on average."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple, cast

from gp.chromosomes.cuts import sites
from gp.chromosomes.mixed import Mixed
from gp.chromosomes.mutation import PerGene
from gp.chromosomes.numbers import LARGEST_REAL, Bounded, Integers, Limits, Reals, confine, stride
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.streams import Stream, below, new_stream, normal, restart, uniform
from primitives.compiler.jit import inner, kernel

_NORMAL_SHARE, _NORMAL_UNITS, _NON_UNIFORM, _POLYNOMIAL = range(4)


class _Law(NamedTuple):
    """How steps are distributed."""

    method: int
    setting: float


class _Stepping(PerGene):
    """Numbers take a step and stop at their bounds. Choices are drawn anew."""

    genomes = (Reals, Integers, Mixed)

    @abstractmethod
    def _law(self, context: Context) -> _Law: ...

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Bounded, context.genome)
        rows, columns = sites(rows, genome.length, self.per_gene, context)
        _step(genes, rows, columns, genome.limits, self._law(context), context.key())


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

    def _law(self, context: Context) -> _Law:
        if self.sigma is None:
            return _Law(_NORMAL_SHARE, 0.1)
        return _Law(_NORMAL_UNITS, float(self.sigma))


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

    def _law(self, context: Context) -> _Law:
        return _Law(_NON_UNIFORM, float((1 - context.progress) ** self.decay))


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

    def _law(self, context: Context) -> _Law:
        return _Law(_POLYNOMIAL, self.eta + 1.0)


@inner
def _share(law: _Law, position: float, span: float, stream: Stream) -> float:
    """A step as a share of the range, for a gene that lies at `position` from 0 to 1."""
    if law.method == _NON_UNIFORM:
        return ((uniform(stream) < 0.5) - position) * (1 - uniform(stream) ** law.setting)
    if law.method == _POLYNOMIAL:
        draw = 2 * uniform(stream) - 1
        behind, size = 1 - position if draw < 0 else position, abs(draw)
        return math.copysign(1 - (1 - size + size * behind**law.setting) ** (1 / law.setting), draw)
    return normal(stream) * law.setting / (span if law.method == _NORMAL_UNITS else 1)


@inner
def _moved(value: float, gene: int, limits: Limits, law: _Law, stream: Stream) -> float:
    low, span = float(limits.low[gene]), float(limits.high[gene] - limits.low[gene])
    if limits.unordered[gene] or span == 0:
        return low + below(stream, int(span) + 1)
    log_span = limits.log_span[gene]
    position = (math.log(value) - math.log(low)) / log_span if log_span else (value - low) / span
    share = _share(law, min(max(position, 0.0), 1.0), span, stream)
    step = value * math.expm1(share * log_span) if log_span else share * span
    return value + stride(min(max(step, -span), span), limits.whole[gene])


@kernel
def _step(
    genes: Genes, rows: Indices, columns: Indices, limits: Limits, law: _Law, key: int
) -> None:
    stream = new_stream()
    restart(stream, key, 0)
    for site in range(len(rows)):
        row, gene = rows[site], columns[site]
        value = _moved(float(genes[row, gene]), gene, limits, law, stream)
        genes[row, gene] = confine(value, limits.low[gene], limits.high[gene], limits.whole[gene])
