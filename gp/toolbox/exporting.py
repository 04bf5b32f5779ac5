"""A problem as a toolbox, for DEAP's own algorithms."""

import array
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from deap import base

from gp.engine.context import Context, Parents
from gp.engine.genome import Floats, Genes
from gp.engine.operators.deap_variation import Adapter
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
    one batch. As in DEAP, `mate` and `mutate` change their arguments and return them, and chance
    comes from the global generator: seed it with `random.seed`.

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
        population = self._as_population(individuals)
        chosen = self._settings["select"].select(population, k, self._context())
        return [individuals[index] for index in chosen]

    def mate(self, first: Any, second: Any) -> tuple[Any, ...]:
        crossover = self._settings["crossover"]
        genes, context = self._prepare([first, second], crossover)
        if crossover:
            if crossover.parents != 2:
                raise TypeError(f"DEAP mates two parents, but {crossover!r} takes more")
            crossover.cross(genes, np.array([[0, 1]]), context)
        children = self._born(genes, context)
        if first is second:
            return _overwritten(first, children[0]), children[1]
        return tuple(map(_overwritten, (first, second), children))

    def mutate(self, individual: Any) -> tuple[Any, ...]:
        mutation = self._settings["mutate"]
        genes, context = self._prepare([individual], mutation)
        if mutation:
            mutation.mutate(genes, np.arange(1), context)
        return (_overwritten(individual, self._born(genes, context)[0]),)

    def _prepare(self, parents: Sequence[Any], operator: Any) -> tuple[Genes, Context]:
        context = self._context()
        if isinstance(operator, Adapter) and all(map(_is_scored, parents)):  # it may compare them
            context.parents = Parents(self._as_population(parents), np.arange(len(parents)))
        return self._known.packed(parents, self._genome.pack), context

    def _as_population(self, individuals: Sequence[Any]) -> Population:
        """Undoes `_evaluate_all`, whose stand-ins for NaN and violations would mislead ours."""
        evaluator, weights = self._problem.evaluator, self._problem.weights
        costs = np.array([each.fitness.values for each in individuals]) * np.negative(weights)
        cases, violations = costs[:, :0], np.zeros(len(costs))
        if evaluator.per_case:
            cases = self._cases(individuals)
            costs[np.isnan(cases).any(axis=1)] = np.nan
        if evaluator.constraints:
            violations = np.where(costs[:, 0] >= _INFEASIBLE, costs[:, 0] / _INFEASIBLE, 0)
        genes = self._known.packed(individuals, self._genome.pack_to_score)
        return Population(genes, costs, violations, cases, weights)

    def _context(self) -> Context:
        return Call(self._genome, random.getrandbits(63))

    def _born(self, genes: Genes, context: Context) -> tuple[Any, ...]:
        problem = self._problem
        for improver in (problem.repair, problem.learning == "lamarckian" and problem.local_search):
            if improver:
                improver.mutate(genes, np.arange(len(genes)), context)
        plain = self._genome.unpack(genes)
        self._known.remember(plain, genes)
        born = [self._genome.with_fitness(each, problem.weights) for each in plain]
        if born and not hasattr(born[0], "fitness"):
            raise TypeError(f"DEAP needs a fitness on each, which a {type(born[0])} cannot take")
        return tuple(born)

    def _score(self, individuals: Sequence[Any]) -> Population:
        problem, context = self._problem, self._context()
        genes = self._known.packed(individuals, self._genome.pack_to_score)
        scores = problem.evaluator.new_scores()
        if problem.local_search and problem.learning == "baldwinian":
            problem.local_search.mutate(genes, np.arange(len(genes)), context)
        problem.evaluator.score(genes, scores, context)
        return problem.evaluator.population(genes, scores.table(), context)

    def _evaluate_all(self, individuals: Sequence[Any]) -> list[tuple[float, ...]]:
        if not individuals:
            return []
        scored = self._score(individuals)
        if self._problem.evaluator.per_case:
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


def _is_scored(individual: Any) -> bool:
    return hasattr(individual, "fitness") and individual.fitness.valid


def _overwritten(parent: Any, child: Any) -> Any:
    """The parent made into its child, for the many DEAP loops that ignore what is returned."""
    if not hasattr(parent, "fitness"):
        return child
    if isinstance(parent, list | array.array):
        del parent[:]
        parent.extend(child)
    elif isinstance(parent, dict | set):
        parent.clear()
        parent.update(child)
    elif isinstance(parent, np.ndarray):
        parent[...] = child
    elif type(parent).__new__ is not object.__new__:  # such as a text, which cannot change
        return child
    if type(parent) is not type(child):  # of the user's own class, which keeps its attributes
        return child
    vars(parent).clear()
    vars(parent).update(vars(child))
    return parent
