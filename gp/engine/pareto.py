"""Non-dominated sorting and crowding distance. Costs here are minimised and hold no NaN."""

import moocore
import numpy as np

from gp.engine.genome import Floats, Indices
from primitives.compiler.jit import kernel

_MOOCORE_OBJECTIVES = 255  # the most that it takes
_EXACT_OBJECTIVES = 7
_EXACT_ROWS = 12


def ranks(costs: Floats) -> Indices:
    """The number of each row's front, from 0 for those that none dominates."""
    if costs.shape[1] <= _MOOCORE_OBJECTIVES:
        return moocore.pareto_rank(costs).astype(np.int64)
    fronts = np.zeros(len(costs), np.int64)
    for row in np.lexsort(costs.T):  # in this order, a row follows all that dominate it
        no_worse = np.flatnonzero((costs <= costs[row]).all(axis=1))
        better = no_worse[(costs[no_worse] < costs[row]).any(axis=1)]
        fronts[row] = fronts[better].max(initial=-1) + 1
    return fronts


def nondominated(costs: Floats) -> Indices:
    """The rows that none dominates; of equal ones, only the first."""
    if costs.shape[1] <= _MOOCORE_OBJECTIVES:
        return np.flatnonzero(moocore.is_nondominated(costs))
    distinct = np.sort(np.unique(costs, axis=0, return_index=True)[1])
    return distinct[ranks(costs[distinct]) == 0]


def crowded_ranks(costs: Floats) -> Floats:
    """NSGA-II's crowded comparison as a sort key: the front, plus a fraction for crowding."""
    fronts = ranks(costs)
    return fronts + 0.5 / (1 + _Crowding(costs).within(fronts))


def front(costs: Floats, most: int) -> Indices:
    """Up to `most` well-spread rows that none dominates, best first on the first objective."""
    members = nondominated(costs)
    if (surplus := len(members) - most) > 0:
        crowding, dropped = _Crowding(costs[members]), np.zeros(len(members), np.int64)
        while surplus:
            # Dropping all at once would empty the crowded stretches.
            count = min(surplus, max(1, surplus // 4, most // 100))
            distances = np.where(dropped, np.nan, crowding.within(dropped))
            nearest = np.flatnonzero(distances <= np.partition(distances, count - 1)[count - 1])
            dropped[nearest[distances[nearest].argsort(kind="stable")[:count]]] = 1
            surplus -= count
        members = members[dropped == 0]
    return members[np.lexsort(costs[members].T[::-1])]


def hypervolume(costs: Floats, reference: Floats) -> float:
    """The volume that the rows dominate up to `reference`.

    The exact value takes exponential time, so for many objectives it is a quasi-Monte Carlo one.
    """
    costs = costs[(costs < reference).all(axis=1)]
    if not len(costs) or np.isinf(costs).any():
        return np.inf if len(costs) else 0.0
    exact = costs.shape[1] <= _EXACT_OBJECTIVES or len(costs) <= _EXACT_ROWS
    return float((moocore.hypervolume if exact else moocore.hv_approx)(costs, ref=reference))


class _Crowding:
    def __init__(self, costs: Floats) -> None:
        self._columns = np.ascontiguousarray(costs.T / 4)  # so that no difference overflows
        self._orders = self._columns.argsort(axis=1, kind="stable")

    def within(self, groups: Indices) -> Floats:
        """NSGA-II's crowding distance among the rows of each group: infinite at its ends."""
        distances = np.zeros(len(groups))
        ends = np.empty((3, len(groups) + 1), np.int64)
        _add_crowding_distances(self._columns, self._orders, groups, ends, distances)
        return distances


@kernel
def _add_crowding_distances(
    columns: Floats, orders: Indices, groups: Indices, ends: Indices, distances: Floats
) -> None:
    lowest, highest, previous = ends[0], ends[1], ends[2]
    for objective in range(len(columns)):
        column, order = columns[objective], orders[objective]
        for index in range(len(order)):
            up, down = order[index], order[len(order) - 1 - index]
            highest[groups[up]], lowest[groups[down]], previous[groups[down]] = up, down, down
        for row in order:
            group = groups[row]
            span = column[highest[group]] - column[lowest[group]]
            if span > 0:
                gap = (column[row] - column[previous[group]]) / span
                distances[previous[group]] += gap
                distances[row] += np.inf if row in (lowest[group], highest[group]) else gap
            elif lowest[group] == highest[group]:
                distances[row] = np.inf
            previous[group] = row
