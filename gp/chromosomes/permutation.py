"""Orderings of a fixed list of items."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from gp.chromosomes.chromosome import Chromosome
from gp.chromosomes.labels import Labels
from gp.chromosomes.tables import as_table, check_lengths
from gp.engine.context import Context
from gp.engine.genome import Genes, LimitError


class Permutation(Chromosome):
    """Lists that hold each of `items` once. A whole number `n` stands for `range(n)`.

    A batch or compiled fitness sees the items if all are numbers, else their positions in `items`.
    """

    def __init__(self, items: Iterable[Any] | int) -> None:
        self.labels = Labels("items", range(items) if isinstance(items, Integral) else items)
        self.items = self.labels.values
        super().__init__(len(self.items))
        # Equal items are of one kind, which is the position of the first.
        kinds = self.labels.positions(self.items)
        self._by_kind = kinds.argsort(kind="stable")
        self._kinds = kinds[self._by_kind]

    def __repr__(self) -> str:
        return f"Permutation({self.labels!r})"

    def create(self, count: int, context: Context) -> Genes:
        genes = np.tile(np.arange(self.length), (count, 1))
        return context.rng.permuted(genes, axis=1, out=genes)

    def pack(self, individuals: Sequence[Any]) -> Genes:
        check_lengths(self, individuals)
        items = list(chain.from_iterable(individuals))
        kinds = self.labels.positions(items).reshape(-1, self.length)
        order, rows = kinds.argsort(axis=1, kind="stable"), np.arange(len(kinds))[:, None]
        if (wrong := kinds[rows, order] != self._kinds).any():
            row = int(wrong.any(axis=1).argmax())
            surplus = Counter(kinds[row].tolist()) - Counter(self._kinds.tolist())
            item = items[row * self.length + kinds[row].tolist().index(next(iter(surplus)))]
            raise LimitError(
                f"{reprlib.repr(individuals[row])} is not a {self!r}: it has one {item!r} too many"
            )
        kinds[rows, order] = self._by_kind  # equal items get their positions in order
        return kinds

    def unpack(self, genes: Genes) -> list[Any]:
        return self.labels.at(genes)

    def batch(self, genes: Genes) -> Genes:
        return self.labels.numbers.take(genes)

    def from_batch(self, table: Any) -> Genes:
        return self.pack(self.labels.numbered(as_table(self, table)))

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        table = as_table(self, individuals)
        if (np.sort(table, axis=1) != np.arange(self.length)).any():
            raise ValueError(
                "an operator made a child that is no permutation. Use one made for them, such as "
                "gp.order_crossover(), gp.inversion() or DEAP's cxPartialyMatched"
            )
        return table.astype(np.int64)
