"""Choosing the examples that every program is tried on."""

import numpy as np
from numpy.typing import NDArray


def farthest_first(solved: NDArray[np.bool_], most: int) -> list[int]:
    """Examples that are unlike each other in which programs solve them, a row for each example.

    This is the traversal of Boldi et al.'s informed down-sampling.
    """
    distances, chosen = np.full(len(solved), np.inf), list[int]()
    while len(chosen) < most and distances.max() > 0:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, (solved != solved[chosen[-1]]).sum(axis=1))
    return chosen


def spread(positions: list[int], count: int) -> list[int]:
    """Different ones, more of them from the start, where the examples are small and quick."""
    skips = np.linspace(0, 1, count) ** 1.5 * 0.8 * (len(positions) - count)
    return [positions[step + int(skip)] for step, skip in enumerate(skips)]
