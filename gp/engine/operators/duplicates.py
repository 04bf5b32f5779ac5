"""A survival that keeps a population varied, and on both sides of its constraints."""

import math
from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Survival
from gp.engine.population import Population

_MOST_ANCHORS = 32


@dataclass(frozen=True)
class no_twins(Survival):
    """The best of parents and children, with a second copy of an individual last.

    Good solutions lie at the edge of what constraints allow, and the short way from one to a
    better one often leads outside. So some places go to individuals that break a constraint but
    have a better fitness than the rest: those that gain most for each unit of violation. That
    needs no penalty weight, and does not depend on the units of either.

    Args:
        infeasible: The largest share of the places that may go to such individuals.
    """

    infeasible: float = 0.75

    def __post_init__(self) -> None:
        checks.probability("infeasible", self.infeasible)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        everyone = children + parents  # children first, so that the search can drift among equals
        first = _first_copies(everyone, context)
        first = first[~np.isnan(everyone.costs[first]).any(axis=1)]  # NaN stays behind the twins
        if len(first) <= size:
            twins = np.setdiff1d(np.arange(len(everyone)), first, assume_unique=True)
            twins = twins[everyone[twins].best(size - len(first))]
            return everyone[np.concatenate([first, twins])]
        pool = everyone[first]
        order = np.lexsort((pool.costs[:, 0], pool.ranking))
        safe = max(1, math.ceil(size * (1 - self.infeasible)))
        if safe < size and pool.violations.any():
            rest = order[safe:]
            order[safe:] = rest[(-_bargains(pool, order[:safe], rest)).argsort(kind="stable")]
        return pool[order[:size]]


def _first_copies(everyone: Population, context: Context) -> Indices:
    if context.genome is None:  # tried alone, on fitness values
        return np.arange(len(everyone))
    keys = context.genome.keys(everyone.genes)
    places = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
    return np.sort(np.fromiter(places.values(), np.int64, len(places)))


def _bargains(pool: Population, safe: Indices, rest: Indices) -> Floats:
    """What each of the `rest` gains on those that are `safe`, for each unit of further violation.

    It is 0 for one that gains nothing or violates no more, and these keep their order.
    """
    with np.errstate(all="ignore"):
        price = pool.violations[rest] - pool.violations[safe[-1]]
        if pool.costs.shape[1] == 1:
            gain = pool.costs[safe[-1], 0] - pool.costs[rest, 0]
        else:  # how much worse it could get before one of them dominates it
            anchors = pool.costs[safe[:: -(-len(safe) // _MOST_ANCHORS)]]
            spans = np.ptp(anchors, axis=0)
            leads = (anchors[:, None] - pool.costs[rest]) / np.where(spans > 0, spans, 1)
            gain = leads.max(axis=2).min(axis=0)
        return np.where((gain > 0) & (price > 0) & (price < np.inf), gain / price, 0)
