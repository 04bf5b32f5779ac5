"""Choosing the examples that every program is tried on."""

import numpy as np
from numpy.typing import NDArray


def informed_sample(solved: NDArray[np.bool_], count: int) -> list[int]:
    """`solved` has a row for each example, from the smallest, and a column for each program.

    A third differ most in which programs solve them, by the farthest-first traversal of Boldi et
    al.'s informed down-sampling. The others are ones that few solve, and more often small.
    """
    distances, chosen = np.full(len(solved), np.inf), list[int]()
    while len(chosen) < count // 3 and distances.max() > 0:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, (solved != solved[chosen[-1]]).sum(axis=1))
    others, wanted = np.setdiff1d(np.arange(len(solved)), chosen), count - len(chosen)
    solvers = solved[others].sum(axis=1)
    hard = others[solvers <= np.sort(solvers)[max(wanted - 1, len(others) // 2)]]
    skips = np.linspace(0, 1, wanted) ** 1.5 * 0.8 * (len(hard) - wanted)
    return chosen + hard[np.arange(wanted) + skips.astype(int)].tolist()
