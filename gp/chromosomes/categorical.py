"""Categorical genes, whose values have no order: choices from a list, and letters."""

import reprlib
import string
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from gp.chromosomes.alleles import Alleles, Indexed
from gp.chromosomes.base import Chromosome, check_lengths
from gp.chromosomes.numbers import Bounded
from gp.engine import checks
from gp.engine.genome import Genes, LimitError


class Categorical(Bounded):
    """`n` genes, each the index of one of `count` values."""

    def __init__(self, n: int, count: int) -> None:
        super().__init__(np.zeros(n), np.full(n, count - 1))
        self.categorical[:] = True

    _distance = Chromosome._distance


class Choices(Indexed, Categorical):
    """Lists of `n` genes, each one of `values`: shifts, colours, machines.

    A batch or compiled fitness sees the values if all are numbers, else their positions.

    Args:
        n: How many genes.
        values: What a gene may be, in any order. A whole number `k` stands for `range(k)`.
    """

    def __init__(self, n: int, values: Iterable[Any] | int) -> None:
        n = checks.whole_number("n", n, 1)
        self.alleles = Alleles("values", range(values) if isinstance(values, Integral) else values)
        self.values = self.alleles.values
        super().__init__(n, len(self.values))

    def __repr__(self) -> str:
        return f"Choices({self.length}, {self.alleles!r})"

    def pack(self, individuals: Sequence[Any]) -> Genes:
        check_lengths(self, individuals)
        genes = list(chain.from_iterable(individuals))
        positions = self.alleles.positions(genes)
        for place in np.flatnonzero(positions < 0):
            raise LimitError(f"a gene must be in {reprlib.repr(self.values)}, not {genes[place]!r}")
        return positions.reshape(-1, self.length)


class Text(Categorical):
    """Strings of `n` letters. A batch or compiled fitness sees their positions in `alphabet`.

    Args:
        n: How many letters.
        alphabet: The letters to choose from; by default a to z and the space.
    """

    def __init__(self, n: int, alphabet: Iterable[str] = string.ascii_lowercase + " ") -> None:
        n = checks.whole_number("n", n, 1)
        letters = list(alphabet) if isinstance(alphabet, Iterable) else []
        if not letters or not all(isinstance(each, str) and len(each) == 1 for each in letters):
            raise ValueError(f"alphabet must be one or more single letters, not {alphabet!r}")
        # A set's order changes from process to process, and a seed's result would with it.
        ordered = sorted(letters) if isinstance(alphabet, set | frozenset) else letters
        self.alphabet = "".join(dict.fromkeys(ordered))
        self._code_points = np.array([ord(letter) for letter in self.alphabet], "<u4")
        self._positions = {letter: index for index, letter in enumerate(self.alphabet)}
        super().__init__(n, len(self.alphabet))

    def __repr__(self) -> str:
        return f"Text({self.length}, {self.alphabet!r})"

    def pack(self, individuals: Sequence[Any]) -> Genes:
        check_lengths(self, individuals)
        try:
            rows = [[self._positions[letter] for letter in each] for each in individuals]
        except KeyError as error:
            raise LimitError(f"{error} is not in the alphabet of {self!r}") from None
        return np.array(rows, np.int64).reshape(-1, self.length)

    def unpack(self, genes: Genes) -> list[Any]:
        joined = self._code_points.take(genes).tobytes().decode("utf-32-le", "surrogatepass")
        return [joined[start : start + self.length] for start in range(0, len(joined), self.length)]

    def from_batch(self, table: Any) -> Genes:
        return super().pack(table)
