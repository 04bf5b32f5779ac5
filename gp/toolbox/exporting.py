"""A problem as a toolbox, for DEAP's own algorithms."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from deap import base

from gp.engine.context import Context
from gp.engine.genome import Floats, Genes
from gp.engine.individuals import Fitness, with_fitness
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.settings import resolve
from gp.toolbox.calls import Call, KnownRows
from gp.toolbox.cloning import clone

_INFEASIBLE = 1e100  # times one plus the violation: behind all that are feasible, and in order


def to_toolbox(problem: Problem) -> base.Toolbox:
    """A toolbox for `deap.algorithms`, with the problem's fitness and default operators.

    It has `individual`, `population`, `evaluate`, `select`, `mate`, `mutate`, `clone` and `map`,
    any of which may be registered anew. `map(toolbox.evaluate, individuals)` scores them all in
    one batch. As in DEAP, chance comes from the global generator: seed it with `random.seed`.

    DEAP knows neither NaN nor constraints. So NaN becomes the worst infinity, and an individual
    that breaks a constraint scores `1e100 * (1 + violation)` in the bad direction.
    """
    tools, toolbox = _Tools(problem), base.Toolbox()
    for name in ("individual", "population", "evaluate", "select", "mate", "mutate", "map"):
        toolbox.register(name, getattr(tools, name))
    toolbox.register("clone", clone)
    return toolbox


class _Tools:
    def __init__(self, problem: Problem) -> None:
        self._settings = resolve(problem, {})
        self._problem, self._genome = problem, problem.genome
        self._known = KnownRows(problem.genome)

    def individual(self) -> Any:
        return self.population(1)[0]

    def population(self, n: int) -> list[Any]:
        context = self._context()
        return list(self._born(self._genome.create(n, context), context))

    def evaluate(self, individual: Any) -> tuple[float, ...]:
        return self._evaluate_all([individual])[0]

    def map(self, function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
        if getattr(function, "func", function) == self.evaluate:
            return self._evaluate_all(list(*iterables))
        return list(map(function, *iterables))

    def select(self, individuals: Sequence[Any], k: int) -> list[Any]:
        weights, count = self._problem.weights, len(individuals)
        costs = np.array([each.fitness.values for each in individuals]) * np.negative(weights)
        cases = self._cases(individuals) if self._problem.judge.per_case else costs[:, :0]
        genes = self._known.packed(individuals, self._genome.pack_to_score)
        population = Population(genes, costs, np.zeros(count), cases, weights)
        chosen = self._settings["select"].select(population, k, self._context())
        return [individuals[index] for index in chosen]

    def mate(self, first: Any, second: Any) -> tuple[Any, ...]:
        genes, context = self._known.packed([first, second], self._genome.pack), self._context()
        if crossover := self._settings["crossover"]:
            if crossover.parents != 2:
                raise TypeError(f"DEAP mates two parents, but {crossover!r} takes more")
            crossover.cross(genes, np.array([[0, 1]]), context)
        return self._born(genes, context)

    def mutate(self, individual: Any) -> tuple[Any, ...]:
        genes, context = self._known.packed([individual], self._genome.pack), self._context()
        if mutation := self._settings["mutate"]:
            mutation.mutate(genes, np.arange(1), context)
        return self._born(genes, context)

    def _context(self) -> Context:
        return Call(self._genome, random.getrandbits(63))

    def _born(self, genes: Genes, context: Context) -> tuple[Any, ...]:
        problem = self._problem
        for improver in (problem.repair, problem.learning == "lamarckian" and problem.local_search):
            if improver:
                improver.mutate(genes, np.arange(len(genes)), context)
        plain = self._genome.unpack(genes)
        self._known.remember(plain, genes)
        born = [with_fitness(each, Fitness(problem.weights)) for each in plain]
        if born and not hasattr(born[0], "fitness"):
            raise TypeError(f"DEAP needs a fitness on each, which a {type(born[0])} cannot take")
        return tuple(born)

    def _score(self, individuals: Sequence[Any]) -> Population:
        problem, context = self._problem, self._context()
        genes = self._known.packed(individuals, self._genome.pack_to_score)
        scores = problem.judge.new_scores()
        if problem.local_search and problem.learning == "baldwinian":
            problem.local_search.mutate(genes, np.arange(len(genes)), context)
        problem.judge.score(genes, scores, context)
        return problem.judge.population(genes, scores.table(), context)

    def _evaluate_all(self, individuals: Sequence[Any]) -> list[tuple[float, ...]]:
        if not individuals:
            return []
        scored = self._score(individuals)
        if self._problem.judge.per_case:
            for individual, cases in zip(individuals, scored.cases, strict=True):
                vars(individual)["cases"] = cases  # DEAP's loops hand on only the sum
        violations = scored.violations[:, None].clip(max=_INFEASIBLE)
        costs = np.where(violations > 0, _INFEASIBLE * (1 + violations), scored.costs)
        costs[np.isnan(scored.costs).any(axis=1)] = np.inf
        return list(map(tuple, (costs * np.negative(scored.weights)).tolist()))

    def _cases(self, individuals: Sequence[Any]) -> Floats:
        if all(hasattr(individual, "cases") for individual in individuals):
            return np.array([individual.cases for individual in individuals])
        return self._score(individuals).cases
