"""Counting misses relative to the target's size, where it spans decades."""

import numpy as np

from gp.engine.genome import Floats

_DECADES = 1.5
_LEAST_SIZE = 1e-135  # the squared misses of smaller targets would round to 0


def spans_decades(target: Floats) -> bool:
    small, large = np.quantile(np.abs(target), [0.02, 0.98])
    return bool(small > 0 and large > small * 10**_DECADES)


def relative_weights(target: Floats) -> Floats:
    """One over the target's square. If it reaches zero, sizes below the median count as that."""
    sizes = np.abs(target)
    least = sizes.min() if target.min() > 0 or target.max() < 0 else np.median(sizes[sizes > 0])
    least = max(least, _LEAST_SIZE)
    return np.maximum((least / np.maximum(sizes, least)) ** 2, 1e-290)
