"""Checks on the data of a problem, given as arrays or as the lines of a file."""

import math
import reprlib
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.engine.utils.frames import masked_as_nan

File = str | PathLike[str]
Line = tuple[int, str]
"""Its number in the file, and its text."""


def finite_array(name: str, given: Any, dimensions: int, least: float = 0) -> Floats:
    """A copy of `given` as finite floats of at least `least`."""
    kind = "a list" if dimensions == 1 else "a table"
    try:
        array = np.array(masked_as_nan(given), np.float64, order="C")
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be {kind} of numbers, not {reprlib.repr(given)}") from None
    if array.ndim != dimensions or array.size == 0:
        raise ValueError(f"{name} must be {kind} of numbers, not {reprlib.repr(given)}")
    for place in np.argwhere(~(np.isfinite(array) & (array >= least))):
        wanted = "finite" + (f" and at least {least}" if least > -np.inf else "")
        raise ValueError(f"{name}{place.tolist()} must be {wanted}, not {array[tuple(place)]}")
    return array


def read_lines(path: File) -> list[Line]:
    """The lines that are not blank, stripped."""
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not plain text: save it as UTF-8")
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not lines:
        raise ValueError(f"{path} is empty")
    return lines


def parse_numbers(path: File, line: Line, count: int | None, meaning: str) -> list[float]:
    """Exactly `count` finite numbers, if that is given. `meaning` names them in an error."""
    try:
        numbers = [float(word) for word in line[1].split()]
    except ValueError:
        numbers = [math.nan]
    if count not in (None, len(numbers)) or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{path}, line {line[0]}: expected {meaning}, not {line[1][:80]!r}")
    return numbers
