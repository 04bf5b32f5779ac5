"""Strings over an alphabet."""

import string
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gp.chromosomes.numbers import Bounded
from gp.chromosomes.tables import check_lengths
from gp.engine import checks
from gp.engine.genome import Genes, LimitError


class Text(Bounded):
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
        super().__init__(np.zeros(n), np.full(n, len(self.alphabet) - 1))
        self.unordered[:] = True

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

    def _distance(self, first: Genes, second: Genes) -> float:
        return np.count_nonzero(first != second) / first.size
