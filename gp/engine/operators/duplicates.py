"""Survival with duplicate elimination, which also keeps promising infeasible individuals."""

import math
from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Survival
from gp.engine.population import Population

_MAX_REFERENCE_POINTS = 32


@dataclass(frozen=True)
class no_twins(Survival):
    """The best of parents and children, with duplicates of an individual last.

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
        first = _unique_rows(everyone, context)
        first = first[
            ~np.isnan(everyone.costs[first]).any(axis=1)
        ]  # NaN stays behind the duplicates
        if len(first) <= size:
            duplicates = np.setdiff1d(np.arange(len(everyone)), first, assume_unique=True)
            duplicates = duplicates[everyone[duplicates].best(size - len(first))]
            return everyone[np.concatenate([first, duplicates])]
        pool = everyone[first]
        order = np.lexsort((pool.costs[:, 0], pool.ranking))
        elite = max(1, math.ceil(size * (1 - self.infeasible)))
        if elite < size and pool.violations.any():
            rest = order[elite:]
            order[elite:] = rest[
                (-_gain_per_violation(pool, order[:elite], rest)).argsort(kind="stable")
            ]
        return pool[order[:size]]


def _unique_rows(everyone: Population, context: Context) -> Indices:
    if context.genome is None:  # tried alone, on fitness values
        return np.arange(len(everyone))
    return context.genome.distinct(everyone.genes)


def _gain_per_violation(pool: Population, elite: Indices, rest: Indices) -> Floats:
    """Each of the `rest`'s gain in fitness over the `elite`, per unit of extra violation.

    It is 0 for one that gains nothing or violates no more, and these keep their order.
    """
    with np.errstate(all="ignore"):
        extra = pool.violations[rest] - pool.violations[elite[-1]]
        if pool.costs.shape[1] == 1:
            gain = pool.costs[elite[-1], 0] - pool.costs[rest, 0]
        else:  # how much worse it could get before one of them dominates it
            references = pool.costs[elite[:: -(-len(elite) // _MAX_REFERENCE_POINTS)]]
            spans = np.ptp(references, axis=0)
            leads = (references[:, None] - pool.costs[rest]) / np.where(spans > 0, spans, 1)
            gain = leads.max(axis=2).min(axis=0)
        return np.where((gain > 0) & (extra > 0) & (extra < np.inf), gain / extra, 0)
