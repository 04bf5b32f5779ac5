"""Genomes whose genes are numbers between bounds."""

import reprlib
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.chromosomes.base import Chromosome, as_table, check_genes
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes
from primitives.compiler.jit import inner

LARGEST_INTEGER = 2**53  # operators compute in float64, which holds these exactly
LARGEST_REAL = 1e300  # so that no step overflows


class Bounds(NamedTuple):
    """Each gene's bounds and kind, as kernels take them."""

    low: Genes
    high: Genes
    integer: NDArray[np.bool_]
    categorical: NDArray[np.bool_]
    log_span: Floats
    """log(high / low) for a gene on a log scale, else 0."""


class Bounded(Chromosome):
    """Each gene has inclusive bounds. An argument `columns` gives the locus of each value."""

    known_as = "Text or Choices or Integers or Reals or Mixed"
    dtype: ClassVar[type] = np.int64

    def __init__(self, low: Genes, high: Genes) -> None:
        super().__init__(len(low))
        self.low: Genes = low.astype(self.dtype)
        self.high: Genes = high.astype(self.dtype)
        self._scale = np.where(self.high > self.low, self.high - self.low, 1.0)
        """Each gene's range, or 1 where that is 0."""
        self.integer = np.full(self.length, self.dtype is np.int64)
        self.categorical = np.zeros(self.length, np.bool_)
        """Genes whose values are indices of choices, and so have no order."""
        self._log_span = np.zeros(self.length)

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.low, self.high, self.integer, self.categorical, self._log_span)

    def create(self, count: int, context: Context) -> Genes:
        return self._sample(slice(None), (count, self.length), context)

    def clipped(self, values: Genes, columns: Any = slice(None)) -> Genes:
        """The values clipped to their bounds, and rounded where the gene is an integer."""
        values = clip(values, self.low[columns], self.high[columns], self.integer[columns])
        return values.astype(self.dtype, copy=False)

    def pack(self, individuals: Sequence[Any]) -> Genes:
        return self._checked(as_table(self, individuals))

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        table = as_table(self, individuals)
        check_genes(self, table, ~np.isnan(table))
        return self.clipped(table)

    def _distance(self, first: Genes, second: Genes) -> float:
        distances = abs(first - second) / self._scale
        if self.categorical.any():
            distances = np.where(self.categorical, first != second, distances)
        return float(distances.sum()) / distances.size

    def _sample(self, columns: Any, shape: tuple[int, ...], context: Context) -> Genes:
        """Uniformly random values, whose last axis runs over these genes."""
        low, high, integer = self.low[columns], self.high[columns], self.integer[columns]
        if self.dtype is np.int64:
            return context.rng.integers(low, high, shape, endpoint=True)
        values = context.rng.random(shape)
        values *= high - low + integer
        np.floor(values, out=values, where=integer)
        values += low
        return np.minimum(values, high, out=values)

    def _checked(self, table: Genes) -> Genes:
        allowed = (table >= self.low) & (table <= self.high)
        if table.dtype.kind == "f" and np.count_nonzero(self.integer):
            allowed &= ~self.integer | (table == np.floor(table))
        check_genes(self, table, allowed)
        return table.astype(self.dtype, order="C")

    def _arguments(self) -> str:
        """The length and the bounds as text, with one number for a bound that all genes share."""
        bounds = (b[0].item() if (b == b[0]).all() else b.tolist() for b in (self.low, self.high))
        return ", ".join(map(repr, (self.length, *bounds)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._arguments()})"


@inner
def clip(value: Any, low: Any, high: Any, integer: Any) -> Any:
    """Clip, and round if `integer`. It takes scalars in a kernel, or arrays outside one."""
    value = np.minimum(np.maximum(value, low), high)
    return value + integer * (np.rint(value) - value)


class Integers(Bounded):
    """Lists of `n` whole numbers. For categories, such as shifts, `Choices` does better.

    Args:
        n: How many genes.
        low: The least value allowed: one number, or one for each gene.
        high: The greatest value allowed, likewise.
    """

    def __init__(self, n: int, low: int | Sequence[int], high: int | Sequence[int]) -> None:
        super().__init__(*_checked_bounds(n, low, high, checks.whole_number, LARGEST_INTEGER))


class Reals(Bounded):
    """Lists of `n` floats.

    Args:
        n: How many genes.
        low: The least value allowed: one number, or one for each gene.
        high: The greatest value allowed, likewise.
    """

    dtype = np.float64

    def __init__(self, n: int, low: float | Sequence[float], high: float | Sequence[float]) -> None:
        super().__init__(*_checked_bounds(n, low, high, checks.real_number, LARGEST_REAL))


def _checked_bounds(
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
