"""Genomes whose genes are numbers between bounds."""

import reprlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.chromosomes.chromosome import Chromosome
from gp.chromosomes.compiled import RowFitness
from gp.chromosomes.tables import as_table, require
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Floats, Genes, Indices
from primitives.compiler.jit import inner

LARGEST_INTEGER = 2**53  # operators compute in float64, which holds these exactly
LARGEST_REAL = 1e300  # so that no step overflows


class Limits(NamedTuple):
    """What kernels need to know of each gene."""

    low: Genes
    high: Genes
    whole: NDArray[np.bool_]
    unordered: NDArray[np.bool_]
    log_span: Floats
    """The logarithm of high over low for a gene on a log scale, else 0."""


class Bounded(Chromosome):
    """Each gene has inclusive bounds. Methods that take `columns` work on scattered genes."""

    known_as = "Text or Choices or Integers or Reals or Mixed"
    dtype: ClassVar[type] = np.int64

    def __init__(self, low: Genes, high: Genes) -> None:
        super().__init__(len(low))
        self.low: Genes = low.astype(self.dtype)
        self.high: Genes = high.astype(self.dtype)
        self._span = (self.high - self.low).astype(np.float64)
        self._scale = np.where(self._span > 0, self._span, 1.0)
        """The span, made safe to divide by."""
        self.whole = np.full(self.length, self.dtype is np.int64)
        self.unordered = np.zeros(self.length, np.bool_)
        """Genes that number choices, so that no value is nearer than another."""
        self._log_span = np.zeros(self.length)

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.low, self.high, self.whole, self.unordered, self._log_span)

    def create(self, count: int, context: Context) -> Genes:
        return self._draw(slice(None), (count, self.length), context)

    def moved(self, values: Genes, columns: Indices, shares: Floats) -> Floats:
        """Values moved by shares of their range; a whole number by at least 1."""
        return values + stride(shares * self._span[columns], self.whole[columns])

    def confined(self, values: Genes, columns: Any = slice(None)) -> Genes:
        """The nearest values that the genes allow."""
        values = confine(values, self.low[columns], self.high[columns], self.whole[columns])
        return values.astype(self.dtype, copy=False)

    def pack(self, individuals: Sequence[Any]) -> Genes:
        return self._checked(as_table(self, individuals))

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        table = as_table(self, individuals)
        require(self, table, ~np.isnan(table))
        return self.confined(table)

    def _distance(self, first: Genes, second: Genes) -> float:
        apart = abs(first - second) / self._scale
        if self.unordered.any():
            apart = np.where(self.unordered, first != second, apart)
        return float(apart.sum()) / apart.size

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, np.ascontiguousarray)

    def _draw(self, columns: Any, shape: tuple[int, ...], context: Context) -> Genes:
        """Uniformly random values, whose last axis runs over these genes."""
        low, high, whole = self.low[columns], self.high[columns], self.whole[columns]
        if self.dtype is np.int64:
            return context.rng.integers(low, high, shape, endpoint=True)
        values = context.rng.random(shape)
        values *= high - low + whole
        np.floor(values, out=values, where=whole)
        values += low
        return np.minimum(values, high, out=values)

    def _checked(self, table: Genes) -> Genes:
        allowed = (table >= self.low) & (table <= self.high)
        if table.dtype.kind == "f" and np.count_nonzero(self.whole):
            allowed &= ~self.whole | (table == np.floor(table))
        require(self, table, allowed)
        return table.astype(self.dtype, order="C")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.length}, {shown(self.low)}, {shown(self.high)})"


@inner
def confine(value: Any, low: Any, high: Any, whole: Any) -> Any:
    """The nearest value that a gene allows: of numbers in a kernel, or of arrays outside one."""
    value = np.minimum(np.maximum(value, low), high)
    return value + whole * (np.rint(value) - value)


@inner
def stride(step: Any, whole: Any) -> Any:
    """The step, made at least 1 for a whole number. Like `confine`, it also takes arrays."""
    return step + (whole & (np.abs(step) < 1)) * (np.sign(step) - step)


class Integers(Bounded):
    """Lists of `n` whole numbers. For codes in no order, such as shifts, `Choices` does better.

    Args:
        n: How many genes.
        low: The least value allowed: one number, or one for each gene.
        high: The greatest value allowed, likewise.
    """

    def __init__(self, n: int, low: int | Sequence[int], high: int | Sequence[int]) -> None:
        super().__init__(*bounds(n, low, high, checks.whole_number, LARGEST_INTEGER))


class Reals(Bounded):
    """Lists of `n` floats.

    Args:
        n: How many genes.
        low: The least value allowed: one number, or one for each gene.
        high: The greatest value allowed, likewise.
    """

    dtype = np.float64

    def __init__(self, n: int, low: float | Sequence[float], high: float | Sequence[float]) -> None:
        super().__init__(*bounds(n, low, high, checks.real_number, LARGEST_REAL))


def bounds(
    n: int, low: Any, high: Any, check: Callable[..., Any], limit: float
) -> tuple[Genes, Genes]:
    """A checked lower and upper bound for each of `n` genes."""
    n = checks.whole_number("n", n, 1)

    def each_gene(name: str, bound: Any) -> Genes:
        if np.ndim(bound) == 0:
            return np.full(n, check(name, bound, -limit, limit))
        if len(bound) != n:
            raise ValueError(f"{name} must be one number or {n} of them, not {reprlib.repr(bound)}")
        return np.array([check(name, value, -limit, limit) for value in bound])

    lows, highs = each_gene("low", low), each_gene("high", high)
    for gene in np.flatnonzero(lows > highs):
        raise ValueError(
            f"low must be at most high, but gene {gene} has {lows[gene]} and {highs[gene]}"
        )
    return lows, highs


def shown(bound: Genes) -> str:
    return repr(bound[0].item() if (bound == bound[0]).all() else bound.tolist())
