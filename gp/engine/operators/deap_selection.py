"""DEAP's selections, and any written like them, as our selection or survival.

They are never probed with dummy individuals, since a selection may keep state.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import base, tools
from deap.tools.emo import assignCrowdingDist

from gp.engine import pareto
from gp.engine.context import Context
from gp.engine.genome import Indices
from gp.engine.operators import Selection, Survival
from gp.engine.operators.deap_variation import Adapter, seeded_globals, undecorated
from gp.engine.operators.lexicase import cases_as_objectives
from gp.engine.population import Population

if TYPE_CHECKING:
    from gp.engine.problem import Problem

LEXICASES = (tools.selLexicase, tools.selEpsilonLexicase, tools.selAutomaticEpsilonLexicase)
_TRUNCATIONS = (tools.selBest, tools.selWorst, tools.selNSGA2, tools.selNSGA3, tools.selSPEA2)
_PROPORTIONAL = (tools.selRoulette, tools.selStochasticUniversalSampling)
_PICKS_TO_TEST = 40  # so many picks without a repeat are no accident


def is_truncation(select: Any) -> bool:
    """Whether it is one of DEAP's that sort the individuals and keep the first."""
    function = undecorated(select)
    return function in _TRUNCATIONS or isinstance(function, tools.selNSGA3WithMemory)


class _SelectionAdapter(Adapter):
    def _choose(self, population: Population, count: int, context: Context) -> Indices:
        individuals = self._individuals(population, context)
        position = {id(individual): index for index, individual in enumerate(individuals)}
        with seeded_globals(context):
            chosen = list(self.function(individuals.copy(), count))
        if len(chosen) != count or not all(id(each) in position for each in chosen):
            raise ValueError(
                f"{self!r} must return {count} of the individuals it was given, but returned "
                f"{len(chosen)} or made new ones. For selRoulette, use gp.roulette()"
            )
        if context.genome.keeps_edits and not self.is_deaps:  # it may have set attributes
            population.genes[:] = context.genome.from_deap(individuals)
        return np.array([position[id(each)] for each in chosen], np.int64)

    def _individuals(self, population: Population, context: Context) -> list[Any]:
        """The members as the function gets them: DEAP individuals with a fitness."""
        if undecorated(self.function) in LEXICASES:
            population = cases_as_objectives(population)
        if self.is_deaps or np.isnan(population.costs).any() or population.violations.any():
            population = _comparable(population)
        genome = context.genome
        individuals = genome.with_scores(genome.to_deap(population.genes), population)
        compared = getattr(individuals[0], self.keywords.get("fit_attr", "fitness"), None)
        if isinstance(compared, base.Fitness) and not compared.valid:
            raise ValueError(
                f"{self!r} compares a fitness that nothing has set. Set it in evaluate, or give "
                "a function that sets it and then selects"
            )
        return individuals


def _comparable(population: Population) -> Population:
    """With finite costs that DEAP ranks as we do. It would take NaN for the best of all."""
    finite = population.costs[np.isfinite(population.costs)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    step = max(1.0, abs(low), abs(high)) * 1e-9
    costs = population.costs.clip(low - step, high + step)
    invalid = np.isnan(costs).any(axis=1) | (population.violations > 0)
    if invalid.any():
        ranks = np.unique(population.ranking[invalid], return_inverse=True)[1]
        costs[invalid] = high + step * (2 + ranks[:, None])
    return replace(population, costs=costs)


class DeapSelection(_SelectionAdapter, Selection):
    def check(self, problem: "Problem") -> None:
        if is_truncation(self.function):
            raise self._no_pressure_error()
        proportional = self.is_deaps and undecorated(self.function) in _PROPORTIONAL
        if proportional and problem.weights[0] < 0 and "fit_attr" not in self.keywords:
            raise ValueError(
                f"select={self!r} favours large values, so it cannot minimise. "
                "Pass select=gp.roulette() or select=gp.stochastic_universal()"
            )

    def select(self, population: Population, count: int, context: Context) -> Indices:
        """In the function's own order, which may be how it pairs mates."""
        chosen = self._picks(population, count, context)
        if (
            context.generation == 1
            and count >= 0.8 * len(population)
            and self._never_repeats(chosen, population, context)
            and population.ranking.min() < population.ranking.max()
        ):
            raise self._no_pressure_error()
        return chosen

    def chances(self, population: Population, context: Context) -> Any:
        copy = replace(population, genes=population.genes.copy())  # the function may edit them
        return super().chances(copy, context)

    def _picks(self, population: Population, count: int, context: Context) -> Indices:
        size = len(population)
        each = min(count, size) or 1  # some pick no more than there are
        if undecorated(self.function) is tools.selTournamentDCD:  # it works in fours
            each = min(count + -count % 4, size - size % 4 or size)
        rounds = [self._choose(population, each, context) for _ in range(0, count or 1, each)]
        return np.concatenate(rounds)[:count]

    def _never_repeats(self, chosen: Indices, population: Population, context: Context) -> bool:
        """Whether a function of the user's took nobody twice, and not just by chance."""
        count = min(len(chosen), len(population))
        if self.is_deaps or len(set(chosen[:count].tolist())) < count:
            return False
        again = (self._picks(population, count, context) for _ in range(_PICKS_TO_TEST // count))
        return all(len(set(picks.tolist())) == count for picks in again)

    def _individuals(self, population: Population, context: Context) -> list[Any]:
        individuals = super()._individuals(population, context)
        may_crowd = not self.is_deaps and len(population.weights) > 1
        if may_crowd or undecorated(self.function) is tools.selTournamentDCD:
            # As selNSGA2 would have left them.
            fronts = pareto.ranks(_comparable(population).costs)
            for front in np.unique(fronts):
                assignCrowdingDist([individuals[i] for i in np.flatnonzero(fronts == front)])
        return individuals

    def _no_pressure_error(self) -> ValueError:
        return ValueError(
            f"select={self!r} picks everyone once when asked for a whole population, "
            "so nothing would be selected. Pass it as survive= instead"
        )


class DeapSurvival(_SelectionAdapter, Survival):
    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = parents + children
        return pool[self._choose(pool, min(size, len(pool)), context)]
