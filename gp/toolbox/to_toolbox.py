"""A problem as a toolbox, for DEAP's own algorithms."""

import array
import random
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from hashlib import shake_128
from typing import Any

import numpy as np
from deap import base
from numpy.random.bit_generator import ISeedSequence

from gp.engine.context import Context, Parents
from gp.engine.genome import Floats, Genes, Genome
from gp.engine.operators.deap_variation import Adapter
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.settings import resolve
from gp.toolbox.clone import clone

_PENALTY = 1e100  # times 1 + violation: worse than any feasible fitness, and ordered by violation
_CACHED_GENES = 2**20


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
        self._cache = _RowCache(problem.genome)

    def individual(self) -> Any:
        return self.population(1)[0]

    def population(self, n: int) -> list[Any]:
        context = self._context()
        return list(self._offspring(self._genome.create(n, context), context))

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
        children = self._offspring(genes, context)
        if first is second:
            return _overwritten(first, children[0]), children[1]
        return tuple(map(_overwritten, (first, second), children))

    def mutate(self, individual: Any) -> tuple[Any, ...]:
        mutation = self._settings["mutate"]
        genes, context = self._prepare([individual], mutation)
        if mutation:
            mutation.mutate(genes, np.arange(1), context)
        return (_overwritten(individual, self._offspring(genes, context)[0]),)

    def _prepare(self, parents: Sequence[Any], operator: Any) -> tuple[Genes, Context]:
        context = self._context()
        if isinstance(operator, Adapter) and all(map(_is_scored, parents)):  # it may compare them
            context.parents = Parents(self._as_population(parents), np.arange(len(parents)))
        return self._cache.packed(parents, self._genome.pack), context

    def _as_population(self, individuals: Sequence[Any]) -> Population:
        """Undoes `_evaluate_all`, turning its infinities and penalties into NaN and violations."""
        evaluator, weights = self._problem.evaluator, self._problem.weights
        costs = np.array([each.fitness.values for each in individuals]) * np.negative(weights)
        cases, violations = costs[:, :0], np.zeros(len(costs))
        if evaluator.per_case:
            cases = self._cases(individuals)
            costs[np.isnan(cases).any(axis=1)] = np.nan
        if evaluator.constraints:
            violations = np.where(costs[:, 0] >= _PENALTY, costs[:, 0] / _PENALTY, 0)
        genes = self._cache.packed(individuals, self._genome.pack_to_score)
        return Population(genes, costs, violations, cases, weights)

    def _context(self) -> Context:
        return _CallContext(self._genome, random.getrandbits(63))

    def _offspring(self, genes: Genes, context: Context) -> tuple[Any, ...]:
        """Repair and improve new rows, and unpack them with an empty fitness."""
        problem = self._problem
        for improver in (problem.repair, problem.learning == "lamarckian" and problem.local_search):
            if improver:
                improver.mutate(genes, np.arange(len(genes)), context)
        plain = self._genome.unpack(genes)
        self._cache.store(plain, genes)
        offspring = [self._genome.with_fitness(each, problem.weights) for each in plain]
        if offspring and not hasattr(offspring[0], "fitness"):
            raise TypeError(
                f"DEAP needs a fitness on each, which a {type(offspring[0])} cannot take"
            )
        return tuple(offspring)

    def _score(self, individuals: Sequence[Any]) -> Population:
        problem, context = self._problem, self._context()
        genes = self._cache.packed(individuals, self._genome.pack_to_score)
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
        violations = scored.violations[:, None].clip(max=_PENALTY)
        costs = np.where(violations > 0, _PENALTY * (1 + violations), scored.costs)
        costs[np.isnan(scored.costs).any(axis=1)] = np.inf
        return list(map(tuple, (costs * np.negative(scored.weights)).tolist()))

    def _cases(self, individuals: Sequence[Any]) -> Floats:
        if all(hasattr(individual, "cases") for individual in individuals):
            return np.array([individual.cases for individual in individuals])
        return self._score(individuals).cases


class _FastSeedSequence(ISeedSequence):
    """Mixes a seed in a tenth of the time of NumPy's `SeedSequence`."""

    def __init__(self, seed: int) -> None:
        self._hash = shake_128(seed.to_bytes(8))

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(self._hash.digest(8 * n_words), dtype, n_words)


class _CallContext(Context):
    """A context that is quick to make, since DEAP calls its tools on one individual or two."""

    @cached_property
    def rng(self) -> np.random.Generator:
        entropy: Any = _FastSeedSequence(self.key())  # NumPy's types name only its own kind
        return np.random.Generator(np.random.PCG64(entropy))


class _RowCache:
    """The packed rows of recently unpacked lists. A look-up is far quicker than packing."""

    def __init__(self, genome: Genome) -> None:
        self._genome = genome
        self._rows: dict[tuple[Any, ...], Genes] = {}

    def store(self, individuals: Sequence[Any], genes: Genes) -> None:
        if genes.dtype.kind not in "iuf":  # trees and objects hold parts that can be edited
            return
        entry_size = genes.shape[-1] * self._genome.genes_per_element + 64
        if len(self._rows) * entry_size > _CACHED_GENES:
            self._rows = {}
        for place, individual in enumerate(individuals):
            if type(individual) is list:
                try:
                    self._rows[tuple(individual)] = genes[place]
                except TypeError:  # an item is not hashable
                    return

    def packed(self, individuals: Sequence[Any], pack: Callable[[Sequence[Any]], Genes]) -> Genes:
        """`pack(individuals)`, from the cache if all of them are in it."""
        if self._rows:
            try:
                return np.array([self._rows[tuple(each)] for each in individuals])
            except (KeyError, TypeError):
                pass
        return pack(individuals)


def _is_scored(individual: Any) -> bool:
    return hasattr(individual, "fitness") and individual.fitness.valid


def _overwritten(parent: Any, child: Any) -> Any:
    """Copy the child into its parent, since many DEAP loops ignore what operators return."""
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
