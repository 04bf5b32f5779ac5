"""Genes that each take one of several values, none of which is nearer than another."""

import reprlib
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from gp.chromosomes.compiled import RowFitness
from gp.chromosomes.labels import Labels
from gp.chromosomes.numbers import Bounded
from gp.chromosomes.tables import as_table, check_lengths
from gp.engine import checks
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, LimitError


class Choices(Bounded):
    """Lists of `n` genes, each one of `values`: shifts, colours, machines.

    A batch or compiled fitness sees the values if all are numbers, else their positions.

    Args:
        n: How many genes.
        values: What a gene may be, in any order. A whole number `k` stands for `range(k)`.
    """

    def __init__(self, n: int, values: Iterable[Any] | int) -> None:
        n = checks.whole_number("n", n, 1)
        self.labels = Labels("values", range(values) if isinstance(values, Integral) else values)
        self.values = self.labels.values
        super().__init__(np.zeros(n), np.full(n, len(self.values) - 1))
        self.unordered[:] = True

    def __repr__(self) -> str:
        return f"Choices({self.length}, {self.labels!r})"

    def pack(self, individuals: Sequence[Any]) -> Genes:
        check_lengths(self, individuals)
        genes = list(chain.from_iterable(individuals))
        positions = self.labels.positions(genes)
        for place in np.flatnonzero(positions < 0):
            raise LimitError(f"a gene must be in {reprlib.repr(self.values)}, not {genes[place]!r}")
        return positions.reshape(-1, self.length)

    def unpack(self, genes: Genes) -> list[Any]:
        return self.labels.at(genes)

    def batch(self, genes: Genes) -> Genes:
        return self.labels.numbers.take(genes)

    def from_batch(self, table: Any) -> Genes:
        return self.pack(self.labels.numbered(as_table(self, table)))

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, self.batch)

    def _distance(self, first: Genes, second: Genes) -> float:
        return np.count_nonzero(first != second) / first.size
