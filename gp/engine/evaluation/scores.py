"""The values that a fitness returns, checked as they come."""

import reprlib
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.engine.utils.frames import masked_as_nan

_FAILED = np.empty((1, 0))


class Scores:
    """Collects and checks a function's values as they come, so that an interrupt loses none."""

    def __init__(self, label: str, width: int | None, errors_as_nan: bool = False) -> None:
        """`width` is how many numbers an individual must get; `None` for as many as the first.

        With `errors_as_nan`, an individual for which the function raises gets NaN.
        """
        self.label = label
        self.width = width
        self.errors_as_nan = errors_as_nan
        self.count = 0
        self._failure: str | None = None
        self._chunks: list[Floats] = []

    def add(self, values: Any) -> None:
        """Take the values of the next individuals, one entry each."""
        if len(values) == 0:
            return
        table = self._as_table(values)
        if table is None:
            if isinstance(values, Mapping | Set):  # a loop over it would give its keys
                raise TypeError(f"scores must be a list, in order, not {reprlib.repr(values)}")
            shape = getattr(values, "shape", ())
            if self.width and shape and (shape[1:] or (1,)) != (self.width,):
                raise ValueError(
                    f"{self.label} returned an array of shape {shape}, but must return "
                    f"{self._wanted()} for each individual: shape {(len(values), self.width)}"
                )
            table = np.concatenate([self._as_row(value) for value in values])
        self._chunks.append(table)
        self.count += len(table)

    def fail(self, error: Exception, individual: Any) -> None:
        """The function raised for the next individual."""
        if not self.errors_as_nan:
            error.add_note(f"{self.label} raised this for the individual {str(individual)[:2000]}")
            raise error
        self._failure = self._failure or repr(error)
        self._chunks.append(_FAILED)
        self.count += 1

    def blank(self) -> "Scores":
        """An empty one with the same rules, to be filled elsewhere and handed to `extend`."""
        return type(self)(self.label, self.width, self.errors_as_nan)

    def extend(self, later: "Scores") -> None:
        self._failure = self._failure or later._failure
        for chunk in later._chunks:
            if chunk.size:
                self.add(chunk)
            else:
                self._chunks.append(_FAILED)
                self.count += 1

    def table(self) -> Floats:
        """A row for each individual scored so far."""
        chunks = self._chunks
        if self._failure:
            if self.width is None:
                raise ValueError(f"{self.label} raised for every individual: {self._failure}")
            chunks = [each if each.size else np.full((1, self.width), np.nan) for each in chunks]
        if len(chunks) == 1:
            return chunks[0]
        return np.concatenate(chunks or [np.empty((0, self.width or 0))])

    def _as_table(self, values: Any) -> Floats | None:
        try:
            table = masked_as_nan(values)
            if table.dtype == object and all(hasattr(cell, "__float__") for cell in table.flat):
                table = table.astype(np.float64)  # fractions, and integers past 64 bits
        except (ValueError, TypeError, OverflowError):
            return None
        if table.dtype.kind not in "biuf" or table.ndim > 2 or table.size == 0:
            return None
        table = table.astype(np.float64, order="C").reshape(len(table), -1)
        self.width = self.width or table.shape[1]
        return table if table.shape[1] == self.width else None

    def _as_row(self, value: Any) -> Floats:
        row = self._as_table([value])
        if row is None:
            error = ValueError if isinstance(value, tuple | list | np.ndarray) else TypeError
            shown = reprlib.repr(value)
            if isinstance(value, np.ndarray) and value.size > 1:
                shown = f"an array of shape {value.shape}"
            raise error(f"{self.label} returned {shown}, but must return {self._wanted()}")
        return row

    def _wanted(self) -> str:
        return {None: "numbers", 1: "one number"}.get(self.width, f"{self.width} numbers")
