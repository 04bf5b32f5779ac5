"""Checking the arrays of numbers that define a problem."""

import reprlib
from typing import Any

import numpy as np

from gp.engine.frames import masked_as_nan
from gp.engine.genome import Floats


def amounts(name: str, given: Any, dimensions: int, least: float = 0) -> Floats:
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
