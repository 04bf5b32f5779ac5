"""A toolbox's `select` as parent selection, as survival, or as both."""

from dataclasses import dataclass
from typing import Any

from deap import tools

from gp.engine import elitist, epsilon_lexicase, lexicase, roulette, tournament
from gp.engine.context import Context
from gp.engine.genome import Indices
from gp.engine.operators import Selection
from gp.engine.operators.deap_selection import DeapSelection, DeapSurvival, is_truncation
from gp.engine.operators.deap_variation import is_deaps, undecorated
from gp.engine.population import Population
from gp.engine.settings import Settings
from gp.toolbox.from_toolbox.genome import ToolboxIndividuals
from primitives.compiler.bytecode import names_in

_NSGA_RATES: Settings = {"crossover_rate": 0.9, "mutation_rate": 1.0}
_PARETO_SORTS = {"selNSGA2", "selNSGA3", "selSPEA2", "sortNondominated", "sortLogNondominated"}


def selection_settings(select: Any, genome: ToolboxIndividuals) -> Settings:
    """The settings under which `select` acts as it would in DEAP's loops."""
    if is_truncation(select):  # as in NSGA-II, whose parents come from tournaments of two
        return {"survive": select, "select": tournament(2), "population": 100, **_NSGA_RATES}
    if undecorated(select) is tools.selTournamentDCD:  # it goes with NSGA-II's survival
        return {"select": select}
    default_order, fitness = not genome.has_own_order, genome.fitness
    # Elitism ranks by our order, which matches the toolbox's only for one ordinary objective.
    generational = elitist(1 if default_order and len(fitness.weights) == 1 else 0)
    if not is_deaps(select):
        # The rates are needed before it is first called, so guess from the names that it uses.
        names = names_in(undecorated(select))
        return ({} if _PARETO_SORTS.isdisjoint(names) else _NSGA_RATES) | {
            "select": _UserSelection(select),
            "survive": _UserSurvival(select, generational),
            "population": 300 if len(fitness.weights) == 1 else 100,
        }
    compiled = _equivalent(select, len(fitness.weights)) if default_order else None
    return {"select": compiled or select, "survive": generational}


def _equivalent(select: Any, objectives: int) -> Selection | None:
    """Our operator with the same chances as DEAP's, if there is one. It copies no individuals."""
    function, keywords = undecorated(select), getattr(select, "keywords", {})
    if objectives == 1 and function is tools.selTournament and keywords.keys() == {"tournsize"}:
        return tournament(keywords["tournsize"])
    if objectives == 1 and function is tools.selRoulette and not keywords:
        return _Roulette(select)
    if objectives > 1 and function is tools.selLexicase:
        return lexicase()
    if objectives > 1 and function is tools.selEpsilonLexicase and "epsilon" in keywords:
        return epsilon_lexicase(keywords["epsilon"])
    return None


class _Roulette(DeapSelection):
    """Uses the compiled roulette, whose chances equal DEAP's unless a value is negative."""

    def select(self, population: Population, count: int, context: Context) -> Indices:
        if (population.values < 0).any():
            return super().select(population, count, context)
        return roulette().select(population, count, context)


class _UserSelection(DeapSelection):
    """The user's function. One that picks everyone exactly once was written for survival."""

    def select(self, population: Population, count: int, context: Context) -> Indices:
        chosen = self._picks(population, count, context)
        if count >= len(population) and self._never_repeats(chosen, population, context):
            context.chose_everyone = True
            return context.rng.permutation(chosen)
        return chosen


@dataclass(frozen=True, repr=False)
class _UserSurvival(DeapSurvival):
    """The user's function chooses the survivors, if it picked everyone as a parent."""

    otherwise: elitist

    def contenders(self, parents: Population) -> Indices:
        return self.otherwise.contenders(parents)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        survive = super().survive if context.chose_everyone else self.otherwise.survive
        return survive(parents, children, size, context)
