"""Orderings of a fixed list of items."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from gp.chromosomes.alleles import Alleles, Indexed
from gp.chromosomes.base import as_table, check_lengths
from gp.engine.context import Context
from gp.engine.genome import Genes, LimitError


class Permutation(Indexed):
    """Lists that hold each of `items` once. A whole number `n` stands for `range(n)`.

    A batch or compiled fitness sees the items if all are numbers, else their positions in `items`.
    """

    def __init__(self, items: Iterable[Any] | int) -> None:
        self.alleles = Alleles("items", range(items) if isinstance(items, Integral) else items)
        self.items = self.alleles.values
        super().__init__(len(self.items))
        # Equal items share an id: the position of the first of them.
        ids = self.alleles.positions(self.items)
        self._order = ids.argsort(kind="stable")
        self._sorted_ids = ids[self._order]

    def __repr__(self) -> str:
        return f"Permutation({self.alleles!r})"

    def create(self, count: int, context: Context) -> Genes:
        genes = np.tile(np.arange(self.length), (count, 1))
        return context.rng.permuted(genes, axis=1, out=genes)

    def pack(self, individuals: Sequence[Any]) -> Genes:
        check_lengths(self, individuals)
        items = list(chain.from_iterable(individuals))
        ids = self.alleles.positions(items).reshape(-1, self.length)
        order, rows = ids.argsort(axis=1, kind="stable"), np.arange(len(ids))[:, None]
        if (wrong := ids[rows, order] != self._sorted_ids).any():
            row = int(wrong.any(axis=1).argmax())
            surplus = Counter(ids[row].tolist()) - Counter(self._sorted_ids.tolist())
            item = items[row * self.length + ids[row].tolist().index(next(iter(surplus)))]
            raise LimitError(
                f"{reprlib.repr(individuals[row])} is not a {self!r}: it has one {item!r} too many"
            )
        ids[rows, order] = self._order  # equal items get their positions in order
        return ids

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        table = as_table(self, individuals)
        if (np.sort(table, axis=1) != np.arange(self.length)).any():
            raise ValueError(
                "an operator made a child that is no permutation. Use one made for them, such as "
                "gp.order_crossover(), gp.inversion() or DEAP's cxPartialyMatched"
            )
        return table.astype(np.int64)
