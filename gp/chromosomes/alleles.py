"""The values that a gene may take, numbered so that an array can hold them."""

import reprlib
from collections.abc import Hashable, Iterable
from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np

from gp.chromosomes.base import Chromosome, as_table
from gp.engine.genome import Genes, Indices, LimitError


class Alleles:
    """A list of any values, which need be neither distinct nor hashable."""

    def __init__(self, name: str, values: Any) -> None:
        if not isinstance(values, Iterable) or isinstance(values, set | frozenset):
            raise TypeError(f"{name} must be a list of values in a fixed order, not {values!r}")
        self.values = values.tolist() if isinstance(values, np.ndarray) else list(values)
        if not self.values:
            raise ValueError(f"{name} must hold at least one value, not {values!r}")
        self._objects = np.fromiter(self.values, object, len(self.values))
        self.numeric = all(isinstance(v, Real) and abs(float(v)) < 2**63 for v in self.values)
        numbers = np.array(self.values) if self.numeric else np.arange(len(self.values))
        self.numbers = numbers.astype(np.int64 if numbers.dtype.kind in "biu" else np.float64)
        """What a batch or compiled fitness sees: the values if all are numbers, else positions."""
        self._positions: dict[Hashable, int] = {}
        for position, value in enumerate(self.values):
            self._positions.setdefault(key_of(value), position)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        plain = all(type(each) is int and each == place for place, each in enumerate(self.values))
        return f"range({len(self)})" if plain else repr(self.values)

    def from_numbers(self, numbers: Genes) -> list[Any]:
        """The values that a table of `self.numbers` stands for."""
        order = self.numbers.argsort(kind="stable")
        positions = order.take(self.numbers[order].searchsorted(numbers), mode="clip")
        for stray in numbers[self.numbers[positions] != numbers]:
            allowed = reprlib.repr(self.numbers.tolist())
            raise LimitError(f"a gene must be in {allowed}, not {stray}")
        return self.at(positions)

    def at(self, positions: Genes) -> list[Any]:
        return self._objects.take(positions).tolist()

    def positions(self, values: list[Any]) -> Indices:
        """The index of the first allele that equals each value, or -1 if none does."""
        try:
            return np.fromiter(map(self._positions.get, values, repeat(-1)), np.int64, len(values))
        except TypeError:  # one is not hashable
            return self.positions(list(map(key_of, values)))


class Indexed(Chromosome):
    """A chromosome whose genes are indices into its `alleles`."""

    alleles: Alleles

    def unpack(self, genes: Genes) -> list[Any]:
        return self.alleles.at(genes)

    def _values(self, genes: Genes) -> Genes:
        return self.alleles.numbers.take(genes)

    def from_batch(self, table: Any) -> Genes:
        return self.pack(self.alleles.from_numbers(as_table(self, table)))


def key_of(value: Any) -> Hashable:
    """The value if it is hashable, else its type and repr."""
    try:
        hash(value)
    except TypeError:
        return type(value).__name__, repr(value)
    return value
