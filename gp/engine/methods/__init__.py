"""`Method`: how a run decides which individuals to evaluate next."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Floats, Genes
from gp.engine.loop.breeding import Offspring, VariationBuffer
from gp.engine.operators import Operator, Survival
from gp.engine.operators.survival import elitist
from gp.engine.population import Population
from gp.engine.problem import Problem

Memory = Any
"""What a method has learned: `None` at first, then nested tuples of arrays, populations and
numbers. It is never changed in place, and a checkpoint gives named tuples back as plain ones."""

Standing = tuple[float, float]
"""An individual's violation and cost, a pair that compares by the feasibility rules."""

_BEST_CHILDREN = elitist(1)


class Proposal(NamedTuple):
    """One round of a method. A generation ends with the round that completes `survival`'s brood."""

    offspring: Offspring
    parents: Population
    survival: Survival
    learn: Callable[[Population], Memory]
    """From the scored children, as repair left them, to the next memory."""


class Situation(NamedTuple):
    """What a method may know about the run."""

    problem: Problem
    settings: Mapping[str, Any]
    population: Population
    front: Population
    starts_generation: bool
    buffer: VariationBuffer
    context: Context

    @property
    def size(self) -> int:
        """The most individuals that a round may hold."""
        return self.settings["population"]

    @property
    def best(self) -> Population:
        """The best individual so far, which may be a migrant or another method's."""
        return min(self.front, self.population, key=standing).front(1).without_cases()

    def trials(self, genes: Genes, learn: Callable[[Population], Memory]) -> Proposal:
        """A round of individuals without parents. The next population is the best of them."""
        offspring = Offspring(genes, np.arange(0), np.arange(len(genes)))
        return Proposal(offspring, self.population, _BEST_CHILDREN, learn)


class Method(Operator, ABC):
    """Proposes individuals in rounds, once the starting population has been scored."""

    breeds = False
    """Whether it uses the run's `select`, `crossover`, `mutate` and `survive`."""

    @abstractmethod
    def propose(self, memory: Memory, run: Situation) -> Proposal:
        """The next round, which may depend on nothing but the arguments."""

    def end_generation(self, memory: Memory, survivors: Population) -> tuple[Memory, Population]:
        """The memory and the run's population, once a generation's survivors are chosen."""
        return memory, survivors

    def finished_runs(self, memory: Memory) -> int | None:
        """Their count, if it searches in runs that a portfolio should seldom interrupt."""
        return None

    def most_children(self, settings: Mapping[str, Any]) -> int:
        """An upper bound on the individuals in one generation."""
        return 2 * settings["population"]

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if len(problem.weights) > 1 or problem.noisy:
            found = "noisy=True" if problem.noisy else f"direction={problem.direction!r}"
            raise ValueError(
                f"method={self!r} needs one objective without noise, not {found}. "
                "Leave method out for the genetic algorithm"
            )


def standing(population: Population) -> Standing:
    """That of the best individual. Both parts are infinite for NaN."""
    row = population.ranking.argmin() if len(population) > 1 else 0
    cost = population.costs.item(row)
    return (math.inf, math.inf) if math.isnan(cost) else (population.violations.item(row), cost)


def standings(population: Population) -> Floats:
    """Each individual's, as a row."""
    table = np.empty((len(population), 2))
    table[:, 0], table[:, 1] = population.violations, population.costs[:, 0]
    if math.isnan(population.costs.item(population.costs.argmax())):  # NaN if any is
        table[np.isnan(table[:, 1])] = np.inf
    return table
