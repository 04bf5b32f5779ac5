"""The one adapter through which DEAP's operators, and any written like them, run in our loop."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from deap.tools.emo import assignCrowdingDist

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices, LimitError
from gp.engine.individuals import Fitness, with_fitness
from gp.engine.operators import Crossover, Mutation, Selection, Survival
from gp.engine.population import Population

if TYPE_CHECKING:
    from gp.engine.problem import Problem

_global_generators = threading.RLock()


@contextmanager
def seeded_globals(context: Context) -> Iterator[None]:
    """Lend the global generators, seeded from the run."""
    with lent_globals():
        seed_globals(context.key())
        yield


def seed_globals(key: int) -> None:
    random.seed(key)
    np.random.seed(key % 2**32)


@contextmanager
def lent_globals() -> Iterator[None]:
    """Lend the global generators, which DEAP draws from, and put them back as they were."""
    with _global_generators:
        python_state = random.getstate()
        numpy_state: Any = np.random.get_state(legacy=False)
        if "key" in (words := numpy_state["state"]):  # NumPy reads a list back far faster
            words["key"] = words["key"].tolist()
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@dataclass(frozen=True, repr=False)
class _Adapter:
    function: Callable[..., Any]

    def __repr__(self) -> str:
        keywords = getattr(self.function, "keywords", {})
        plain = [f"{k}={v!r}" for k, v in keywords.items() if isinstance(v, int | float | str)]
        return f"{checks.name_of(self.function)}({', '.join(plain)})"

    def _vary(self, genes: Genes, families: Indices, context: Context) -> None:
        """A child that breaks the genome's limits leaves its parent in place."""
        rows, size = families.ravel(), families.shape[1]
        unscored = Fitness((1.0,))
        parents = [with_fitness(each, unscored) for each in context.genome.to_deap(genes[rows])]
        children: list[Any] = []
        with seeded_globals(context):
            for start in range(0, len(parents), size):
                born = self.function(*parents[start : start + size])
                # `staticLimit` returns a plain list, which no individual here is.
                if type(born) not in (tuple, list) or len(born) != size:
                    raise TypeError(
                        f"{self!r} must return a tuple of {size}, as DEAP's operators do, "
                        f"not {str(born)[:200]}"
                    )
                children += born
        try:
            if children:
                genes[rows] = context.genome.from_deap(children)
        except LimitError:
            for row, child in zip(rows, children, strict=True):
                with suppress(LimitError):
                    genes[row : row + 1] = context.genome.from_deap([child])

    def _choose(self, population: Population, count: int, context: Context) -> Indices:
        individuals = [
            with_fitness(individual, Fitness(population.weights, values))
            for individual, values in zip(
                context.genome.to_deap(population.genes), _comparable(population), strict=True
            )
        ]
        if len(population.weights) > 1:
            assignCrowdingDist(individuals)  # selTournamentDCD expects to find it
        position = {id(individual): index for index, individual in enumerate(individuals)}
        with seeded_globals(context):
            chosen = self.function(individuals, count)
        if len(chosen) != count or not all(id(each) in position for each in chosen):
            raise ValueError(
                f"{self!r} must return {count} of the individuals it was given, but returned "
                f"{len(chosen)} or made new ones. For selRoulette, use gp.roulette()"
            )
        return np.array([position[id(each)] for each in chosen], np.int64)


def _comparable(population: Population) -> list[list[float]]:
    """Finite fitness values that DEAP ranks as we do. It would take NaN for the best of all."""
    finite = population.costs[np.isfinite(population.costs)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0.0, 0.0)
    step = max(1.0, abs(low), abs(high)) * 1e-9
    costs = population.costs.clip(low - step, high + step)
    behind = np.isnan(costs).any(axis=1) | (population.violations > 0)
    places = np.unique(population.ranking[behind], return_inverse=True)[1]
    costs[behind] = high + step * (2 + places[:, None])
    return (costs * np.negative(population.weights)).tolist()


class DeapCrossover(_Adapter, Crossover):
    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        self._vary(genes, families, context)


class DeapMutation(_Adapter, Mutation):
    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        self._vary(genes, rows.reshape(-1, 1), context)


class DeapSelection(_Adapter, Selection):
    def check(self, problem: "Problem") -> None:
        count, context = 32, Context(problem.genome, seed=0)
        values = np.arange(1.0, count + 1).repeat(len(problem.weights)).reshape(count, -1)
        costs = values * np.negative(problem.weights)
        genes = problem.genome.create(count, context)
        trial = Population(genes, costs, np.zeros(count), costs[:, :0], problem.weights)
        if len(set(self._choose(trial, count, context).tolist())) == count:
            raise ValueError(
                f"select={self!r} picks everyone once when asked for a whole population, "
                "so nothing would be selected. Pass it as survive= instead"
            )

    def select(self, population: Population, count: int, context: Context) -> Indices:
        # Some of DEAP's selections work in fours, pick no more than there are, or sort their picks.
        size = len(population)
        each = min(count + -count % 4, size - size % 4 or size)
        rounds = [self._choose(population, each, context) for _ in range(0, count, each)]
        return context.rng.permutation(np.concatenate(rounds))[:count]


class DeapSurvival(_Adapter, Survival):
    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = parents + children
        return pool[self._choose(pool, min(size, len(pool)), context)]
