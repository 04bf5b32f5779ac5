"""Comparing individuals on several objectives. Costs here are minimised and hold no NaN."""

import moocore
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def crowding(costs: Floats) -> Floats:
    """NSGA-II's crowding distance within one front: infinite at its ends."""
    distance = np.zeros(len(costs))
    for column in costs.T / 4:  # so that no difference overflows
        order = np.argsort(column, kind="stable")
        ranked = column[order]
        if ranked[-1] > ranked[0]:
            distance[order[1:-1]] += (ranked[2:] - ranked[:-2]) / (ranked[-1] - ranked[0])
            distance[order[[0, -1]]] = np.inf
    return distance


def crowded_ranks(costs: Floats) -> Floats:
    """NSGA-II's order as one number: the front, plus under 1 for being crowded in it."""
    fronts = moocore.pareto_rank(costs)
    ranks = fronts.astype(np.float64)
    order = np.argsort(fronts, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(fronts[order])) + 1):
        if len(members) > 2:
            ranks[members] += 0.5 / (1 + crowding(costs[members]))
    return ranks


def front(costs: Floats, most: int) -> NDArray[np.int64]:
    """Up to `most` well-spread rows that none dominates, best first on the first objective."""
    members = np.flatnonzero(moocore.is_nondominated(costs))
    while len(members) > most:
        # Dropping all at once would empty the crowded stretches.
        dropped = max(1, (len(members) - most) // 4)
        members = np.delete(members, np.argsort(crowding(costs[members]), kind="stable")[:dropped])
    return members[np.lexsort(costs[members].T[::-1])]
