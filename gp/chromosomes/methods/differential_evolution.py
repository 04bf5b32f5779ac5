"""Differential evolution with success-history adaptation (SHADE: Tanabe and Fukunaga 2013)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gp.chromosomes.numbers import Reals
from gp.engine.genome import Floats
from gp.engine.methods import Memory, Method, Proposal, Situation, Standing, standing
from gp.engine.population import Population

_LEADERS = 0.2  # the share of the members that others move towards
_FIRST_RATES = np.array([[0.5, 0.1], [0.5, 0.1], [0.5, 0.3], [0.5, 0.5], [0.5, 0.9]])
_RESOLUTION = 1e-12


class _Memory(NamedTuple):
    members: Population
    rates: Floats
    """A scale factor and a crossover rate from each of the latest rounds that had successes."""
    record: Standing = (math.inf, math.inf)
    """The best standing before the latest restart."""


@dataclass(frozen=True)
class differential_evolution(Method):
    """Steps along the differences between members, with rates that it learns from its successes.

    It has 20 members and one more for each gene, within `population`, and restarts on convergence.
    """

    genomes = (Reals,)

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genome, everyone = cast(Reals, run.problem.genome), run.population
        count = min(run.size, 20 + genome.length)
        members, rates, record = memory or _Memory(everyone[everyone.best(count)], _FIRST_RATES)
        if run.starts_generation and standing(everyone) < min(record, standing(members)):
            members = everyone.front(1) + members[members.best(count - 1)]  # a migrant
        if _converged(members):
            fresh, best = genome.create(count, run.context), min(record, standing(members))
            return run.trials(fresh, lambda children: _Memory(children, _FIRST_RATES, best))
        rng, order = run.context.rng, members.best(count)
        factor, crossover = rates[rng.integers(len(rates), size=count)].T
        factor = abs(factor + 0.1 * rng.standard_cauchy(count)).clip(max=1)
        crossover = (crossover + 0.1 * rng.standard_normal(count)).clip(0, 1)
        genes, shuffled = members.genes, rng.permutation(count)
        leaders = genes[order[rng.integers(math.ceil(_LEADERS * count), size=count)]]
        steps = leaders - genes + genes[shuffled] - genes[np.roll(shuffled, 1)]
        crossed = rng.random(genes.shape) < crossover[:, None]
        crossed[np.arange(count), rng.integers(genome.length, size=count)] = True
        trials = genes + crossed * factor[:, None] * steps
        bounded = trials.clip(genome.low, genome.high)
        trials = np.where(trials == bounded, trials, (genes + bounded) / 2)

        def learn(children: Population) -> Memory:
            both = children + members
            gains = both.ranking[count:] > both.ranking[:count]
            stays = both.ranking[count:] < both.ranking[:count]
            survivors = both[np.arange(count) + count * stays]
            if not gains.any():
                return _Memory(survivors, rates, record)
            good = np.square(factor[gains]).sum() / factor[gains].sum(), crossover[gains].mean()
            return _Memory(survivors, np.vstack((rates[1:], good)), record)

        return run.trials(trials, learn)


def _converged(members: Population) -> bool:
    values = members.violations if members.violations.any() else members.costs
    least, most = float(values.min()), float(values.max())
    return most - least <= _RESOLUTION * abs(least)
