"""Named genes of different types, as in a hyperparameter search."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from gp.chromosomes.alleles import Alleles
from gp.chromosomes.base import as_table
from gp.chromosomes.bits import Bits
from gp.chromosomes.numbers import Bounded, Integers, Reals
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices, LimitError
from primitives.compiler.jit import kernel


class _GeneSpec(NamedTuple):
    low: float
    high: float
    integer: bool
    logarithmic: bool = False
    choices: Alleles | None = None


class Mixed(Bounded):
    """Individuals are dicts. Each gene is given as one of:

    - `(1, 10)` or `range(1, 11)`: a whole number from 1 to 10;
    - `(0.0, 1.0)`: a float;
    - `(1e-5, 0.1, "log")`: a number for which every power of ten is as likely as the next;
    - `["relu", "tanh"]`: one of a list of any values; `bool` stands for `[False, True]`;
    - a genome of one gene: `Integers(1, low, high)`, `Reals(1, low, high)` or `Bits(1)`.

    A batch or compiled fitness sees a float for each gene, in this order. A choice is its value
    if all in its list are numbers, else its position there.
    """

    dtype = np.float64

    def __init__(self, genes: Mapping[str, Any]) -> None:
        if not isinstance(genes, Mapping) or not genes:
            raise TypeError(f"genes must be a dict such as {{'depth': (1, 10)}}, not {genes!r}")
        self.genes = dict(genes)
        self._specs = {name: _named_spec(name, gene) for name, gene in genes.items()}
        low, high, integer, logarithmic, choices = zip(*self._specs.values(), strict=True)
        super().__init__(np.array(low), np.array(high))
        self.integer, self._logarithmic = np.array(integer), np.array(logarithmic)
        self.categorical = np.array([each is not None for each in choices])
        self._log_low, log_high = np.log(np.where(logarithmic, [self.low, self.high], 1))
        self._log_span = log_high - self._log_low
        numbers = [each.numbers if each else np.empty(0) for each in choices]
        self._choice_numbers = np.concatenate(numbers, dtype=np.float64)
        self._starts = np.cumsum([0, *map(len, numbers)])

    def __repr__(self) -> str:
        return f"Mixed({self.genes!r})"

    def pack(self, individuals: Sequence[Any]) -> Genes:
        for individual in individuals:
            if not isinstance(individual, Mapping) or individual.keys() != self.genes.keys():
                raise ValueError(
                    f"an individual must be a dict of {list(self.genes)}, not {individual!r}"
                )
        columns = [self._column(name, [each[name] for each in individuals]) for name in self.genes]
        return np.column_stack(columns).astype(np.float64)

    def unpack(self, genes: Genes) -> list[Any]:
        columns = []
        for spec, column in zip(self._specs.values(), genes.T, strict=True):
            numbers = column.astype(np.int64) if spec.integer else column
            columns.append(spec.choices.at(numbers) if spec.choices else numbers.tolist())
        return [dict(zip(self.genes, row, strict=True)) for row in zip(*columns, strict=True)]

    def _values(self, genes: Genes) -> Genes:
        table = genes.copy()
        _indices_to_numbers(table, self._starts, self._choice_numbers)
        return table

    def from_batch(self, table: Any) -> Genes:
        table = as_table(self, table).astype(np.float64)
        for spec, column in zip(self._specs.values(), table.T, strict=True):
            if spec.choices:
                column[:] = spec.choices.positions(spec.choices.from_numbers(column))
        return self._checked(table)

    def _sample(self, columns: Any, shape: tuple[int, ...], context: Context) -> Genes:
        values = super()._sample(columns, shape, context)
        if self._logarithmic.any():
            logs = self._log_low[columns] + context.rng.random(shape) * self._log_span[columns]
            log_uniform = self.clipped(np.exp(logs), columns)
            values = np.where(self._logarithmic[columns], log_uniform, values)
        return values

    def _column(self, name: str, values: list[Any]) -> Genes:
        """The packed column of one gene, from its value in each individual."""
        spec = self._specs[name]
        if spec.choices:
            numbers = spec.choices.positions(values)
        else:
            real = {each for each in set(map(type, values)) if issubclass(each, Real)}
            numbers = np.array([each if type(each) in real else np.nan for each in values], float)
        allowed = (spec.low <= numbers) & (numbers <= spec.high)
        for row in np.flatnonzero(~allowed | spec.integer & (numbers != np.floor(numbers))):
            raise LimitError(
                f"the gene {name!r} must be within {self.genes[name]!r}, not {values[row]!r}"
            )
        return numbers


@kernel
def _indices_to_numbers(table: Floats, starts: Indices, numbers: Floats) -> None:
    """Replace each choice's index by its number. A gene's numbers begin at its `starts`."""
    for row in range(len(table)):
        for gene in range(table.shape[1]):
            if starts[gene] < starts[gene + 1]:
                table[row, gene] = numbers[starts[gene] + int(table[row, gene])]


def _named_spec(name: str, gene: Any) -> _GeneSpec:
    try:
        return _spec_of(gene)
    except (TypeError, ValueError) as error:
        raise type(error)(f"the gene {name!r}: {error}") from None


def _spec_of(gene: Any) -> _GeneSpec:
    if isinstance(gene, range) and gene.step == 1:
        gene = (gene.start, gene.stop - 1)
    if type(gene) is Bits and gene.length == 1:
        gene = [0, 1]
    if isinstance(gene, list | range | np.ndarray) or gene is bool:
        choices = Alleles("a list of choices", [False, True] if gene is bool else gene)
        return _GeneSpec(0, len(choices) - 1, True, choices=choices)
    logarithmic = isinstance(gene, tuple) and gene[2:] == ("log",)
    if isinstance(gene, tuple) and len(gene) == 2 + logarithmic and _are_numbers(gene[:2]):
        integer = all(isinstance(bound, Integral) for bound in gene[:2])
        gene = (Integers if integer else Reals)(1, *gene[:2])
    if not isinstance(gene, Integers | Reals) or gene.length != 1:
        raise TypeError(
            f"it must be (low, high), (low, high, 'log') or a list of choices, not {gene!r}"
        )
    if logarithmic and gene.low[0] <= 0:
        raise ValueError(f"on a log scale low must be above 0, not {gene.low[0]}")
    return _GeneSpec(gene.low[0], gene.high[0], isinstance(gene, Integers), logarithmic)


def _are_numbers(values: tuple[Any, ...]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
