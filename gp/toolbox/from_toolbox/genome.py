"""A toolbox's individuals as a genome. They keep their class, attributes and kind of fitness."""

import array
import copy
import inspect
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base
from deap.gp import PrimitiveTree
from numpy.typing import NDArray

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators.deap_variation import seeded_globals, undecorated
from gp.engine.operators.lexicase import cases_as_objectives
from gp.engine.population import Population
from gp.engine.settings import Settings
from gp.toolbox.clone import clone, is_flat
from gp.toolbox.from_toolbox.variation import is_forest, variation
from gp.toolbox.objects import Objects

_TRANSIENT = frozenset(("wvalues", "crowding_dist"))  # what a run sets on a fitness
_ORDERING = ("values", "dominates", "__lt__", "__le__", "__gt__", "__ge__")


class ToolboxIndividuals(Objects):
    """The individuals that a toolbox makes.

    Attributes:
        fitness: An instance of their fitness class, without values.
        signs: The signs of its weights.
        fixed_size: The size of what `toolbox.population` makes, if it takes no size.
    """

    keeps_edits = True

    def __init__(self, toolbox: base.Toolbox) -> None:
        if not hasattr(toolbox, "individual") and not hasattr(toolbox, "population"):
            raise ValueError("toolbox has neither individual nor population: register one")
        self._toolbox = toolbox
        super().__init__(self._new)
        with seeded_globals(Context(self, seed=0)):
            self._sample = self._new()
            made = len(self._population(1)) if hasattr(toolbox, "population") else 1
        self.fixed_size = made if made > 1 else None
        if not isinstance(getattr(self._sample, "fitness", None), base.Fitness):
            raise TypeError(
                "the toolbox's individuals must have a fitness, as those from "
                f"creator.create(..., fitness=...) do, but it made a {type(self._sample).__name__}"
            )
        self._class, self.fitness = type(self._sample), _without_values(self._sample.fitness)
        if not all(weights := self.fitness.weights):
            raise ValueError(f"each fitness weight must be above or below 0, not {weights}")
        self.signs = tuple(1.0 if weight > 0 else -1.0 for weight in weights)
        kind = type(self.fitness)
        self.has_own_order = any(
            getattr(kind, n) is not getattr(base.Fitness, n) for n in _ORDERING
        )
        self._own_clone = None if undecorated(toolbox.clone) is copy.deepcopy else toolbox.clone

    def __repr__(self) -> str:
        return f"ToolboxIndividuals({self._class.__name__})"

    def _copy(self, individual: Any) -> Any:
        if type(individual) is tuple:
            duplicate = list.__new__(self._class)
            list.extend(duplicate, individual)
            duplicate.fitness = object.__new__(type(self.fitness))
            return duplicate
        duplicate = self._own_clone(individual) if self._own_clone else clone(individual)
        duplicate.fitness = _without_values(individual.fitness)
        return duplicate

    def create(self, count: int, context: Context) -> Genes:
        if not hasattr(self._toolbox, "population"):
            return super().create(count, context)
        with seeded_globals(context):
            individuals = self._population(count)
        if len(individuals) != count:
            raise ValueError(
                f"toolbox.population made {len(individuals)} individuals, not {count}: "
                f"give population={len(individuals)}"
            )
        return self.pack(individuals)

    def pack(self, individuals: Sequence[Any]) -> Genes:
        """Plain lists will do in place of the toolbox's class."""
        return self.from_deap([self._copy(self._converted(each)) for each in individuals])

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        return super().from_deap(list(map(self.stored, individuals)))

    def stored(self, individual: Any) -> Any:
        """Its stored form: a tuple, quick to copy and compare, if it has nothing but genes."""
        individual = self._converted(individual)
        plain = type(individual) is self._class and not self._own_clone
        only_genes = plain and _has_only_genes(individual) and is_flat(individual)
        return tuple(individual) if only_genes else individual

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        return ~np.fromiter(map(_unchanged, children, genes[parents]), np.bool_)

    def with_fitness(
        self, individual: Any, weights: tuple[float, ...], values: Sequence[float] = ()
    ) -> Any:
        if weights != self.signs:  # a sum of cases, or another direction than the toolbox's
            return super().with_fitness(individual, weights, values)
        if len(values):
            individual.fitness.values = tuple(values)
        return individual

    def with_scores(self, individuals: Sequence[Any], population: Population) -> list[Any]:
        return super().with_scores(individuals, cases_as_objectives(population))

    def own_front(self, candidates: Population, most: int) -> Population:
        """What DEAP's `HallOfFame(1)` or `ParetoFront` would keep, of those that are feasible."""
        valid = ~np.isnan(candidates.costs).any(axis=1) & (candidates.violations == 0)
        if not (self.has_own_order and valid.any() and candidates.weights == self.signs):
            return candidates.front(most)
        candidates = candidates[np.flatnonzero(valid)]
        fitnesses = [e.fitness for e in self.with_scores(self.unpack(candidates.genes), candidates)]
        if len(self.signs) == 1:
            return candidates[[max(range(len(fitnesses)), key=fitnesses.__getitem__)]]
        non_dominated = [
            not any(other.dominates(each) for other in fitnesses) for each in fitnesses
        ]
        return candidates[np.flatnonzero(non_dominated)].front(most)

    def defaults(self) -> Settings:
        return {
            "crossover": variation(self._toolbox, "mate", self._sample),
            "crossover_rate": 0.5,
            "mutate": variation(self._toolbox, "mutate", self._sample),
            "mutation_rate": 0.2,
            "population": 300,
        }

    def statistics(self, genes: Genes) -> dict[str, float]:
        if isinstance(self._sample, PrimitiveTree):
            return {"size": sum(map(len, genes)) / len(genes)}
        if is_forest(self._sample):
            return {"size": sum(len(tree) for trees in genes for tree in trees) / len(genes)}
        return {}

    def _new(self, _: random.Random | None = None) -> Any:
        toolbox = self._toolbox
        return toolbox.individual() if hasattr(toolbox, "individual") else self._population(1)[0]

    def _population(self, count: int) -> list[Any]:
        """`count` new individuals, unless `toolbox.population` takes no size."""
        population = self._toolbox.population
        size = [
            each
            for each in inspect.signature(population).parameters.values()
            if each.name == "n" or each.default is each.empty
        ]
        if size and size[0].kind is inspect.Parameter.KEYWORD_ONLY:
            return list(population(**{size[0].name: count}))
        return list(population(count) if size else population())

    def _converted(self, individual: Any) -> Any:
        """The individual if it has the toolbox's fitness class, else a copy that has."""
        if type(getattr(individual, "fitness", None)) is type(self.fitness):
            return individual
        duplicate = (
            clone(individual) if isinstance(individual, self._class) else self._class(individual)
        )
        duplicate.fitness = _without_values(self.fitness)
        return duplicate


def _without_values(fitness: base.Fitness) -> base.Fitness:
    """A copy without values. Unlike DEAP's copies, it keeps attributes that `evaluate` set."""
    duplicate = object.__new__(type(fitness))
    duplicate.wvalues = ()
    for name in vars(fitness).keys() - _TRANSIENT:
        vars(duplicate)[name] = copy.deepcopy(vars(fitness)[name])
    return duplicate


def _has_only_genes(individual: Any) -> bool:
    """Whether it has nothing but its genes and their fitness."""
    return len(individual.__dict__) == 1 and _TRANSIENT.issuperset(individual.fitness.__dict__)


def _unchanged(child: Any, parent: Any) -> bool:
    """Whether the child is surely unchanged. One with attributes of its own may not be."""
    if child is parent or type(child) is not type(parent):
        return child is parent
    if isinstance(child, np.ndarray | array.array):
        return _has_only_genes(child) and _has_only_genes(parent) and np.array_equal(child, parent)
    return type(child) is tuple and child == parent
