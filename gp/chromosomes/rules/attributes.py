"""The attributes that rules test, with categories or intervals as their values."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from gp.chromosomes.alleles import key_of

NUMBER: Any = (float, Real, Decimal)  # the first is far quicker to test for


@dataclass(frozen=True)
class Interval:
    """An attribute's value that stands for all numbers above `low` and up to `high`."""

    low: float
    high: float

    def __str__(self) -> str:
        if self.low == -math.inf:
            return f"at most {self.high!r}"
        return f"over {self.low!r}" + (f" up to {self.high!r}" if self.high < math.inf else "")


class Attribute(dict[Any, int]):
    """Maps a table's cell to the index of its value, or to -1. Intervals must not overlap."""

    def __init__(self, name: str, values: list[Any]) -> None:
        self.name = name
        for position, value in enumerate(values):
            self.setdefault(key_of(value), position)
        intervals = [(each.high, each.low, self[each]) for each in self if type(each) is Interval]
        self._intervals = sorted(intervals)
        self._highs = [high for high, _, _ in self._intervals]

    def position(self, cell: Any) -> int:
        try:
            return self[cell]
        except TypeError:  # it is not hashable
            return self[None if cell is np.ma.masked else key_of(cell)]

    def positions(self, cells: list[Any]) -> list[int]:
        try:
            return list(map(self.__getitem__, cells))
        except TypeError:
            return list(map(self.position, cells))

    def __missing__(self, cell: Any) -> int:
        if self._intervals and isinstance(cell, NUMBER):
            number = float(cell)  # as it was when the intervals were cut
            if (at := bisect_left(self._highs, number)) < len(self._highs):
                _, low, position = self._intervals[at]
                if low < number or low == number == -math.inf:
                    return position
        elif self._intervals and not is_missing(cell):
            raise ValueError(f"the attribute {self.name!r} takes numbers, not {cell!r}")
        return self.get(None, -1) if is_missing(cell) else -1


def default_names(count: int) -> list[str]:
    """Column names for a table that has none."""
    return [f"x{index}" for index in range(count)]


def is_missing(cell: Any) -> bool:
    """None, NaN and pandas' NA are all the one value None."""
    return cell is None or str(cell != cell) != "False"
