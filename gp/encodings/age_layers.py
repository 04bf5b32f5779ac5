"""An age-layered population (Hornby's ALPS) with two layers, against premature convergence.

The second half of the population is the young layer, which breeds apart and restarts at intervals.
The old layer never restarts, and takes in the young layer's best just before each restart. A layer
is a range of rows, and restarts follow from the generation's number, so there is no state to save.
"""

from dataclasses import dataclass

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation, Selection, Survival
from gp.engine.operators.survival import elitist
from gp.engine.population import Population
from gp.engine.settings import Settings


def age_layered(select: Selection, mutate: Mutation, generations: int) -> Settings:
    """The operators of a search whose young layer restarts every `generations`."""
    return {
        "select": within_layers(select),
        "mutate": with_fresh_starts(mutate, generations),
        "survive": elite_of_each_layer(generations),
    }


def _old_layer_size(size: int) -> int:
    """How many children belong to the old layer. 0 means too small a population for layers.

    It is a multiple of 6, so that no group of two or three mates spans both layers.
    """
    return max(0, size - 2) // 12 * 6


@dataclass(frozen=True)
class within_layers(Selection):
    """Selects the parents of each layer from that layer alone."""

    inner: Selection

    def select(self, population: Population, count: int, context: Context) -> Indices:
        old = _old_layer_size(len(population))
        if not 0 < old < count:
            return self.inner.select(population, count, context)
        first = self.inner.select(population[: old + 1], old, context)
        second = self.inner.select(population[old + 1 :], count - old, context)
        return np.concatenate((first, second + old + 1))


@dataclass(frozen=True)
class with_fresh_starts(Mutation):
    """Mutates, but replaces the young layer by random individuals every `generations`."""

    inner: Mutation
    generations: int

    def check_genome(self, genome: Genome) -> None:
        self.inner.check_genome(genome)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        old = _old_layer_size(len(genes) + 2)
        if old and context.generation % self.generations == 0:
            rows, young = rows[rows < old], rows[rows >= old]
            genes[young] = context.genome.create(len(young), context)
        self.inner.mutate(genes, rows, context)


@dataclass(frozen=True)
class elite_of_each_layer(Survival):
    """Generational replacement with one elite for each layer."""

    generations: int

    def brood_size(self, size: int) -> int:
        return size - 2 if _old_layer_size(size) else elitist(1).brood_size(size)

    def contenders(self, parents: Population) -> Indices:
        if not (old := _old_layer_size(len(parents))):
            return parents.best(1)
        first, second = np.split(parents.ranking, [old + 1])
        return np.array([first.argmin(), old + 1 + second.argmin()])

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        old, born = _old_layer_size(size), len(children)
        if not old or born != size - 2:  # a budget cut the generation short
            return elitist(1).survive(parents, children, size, context)
        # A noisy run hands over only the contenders.
        pool = children + (parents[self.contenders(parents)] if len(parents) > 2 else parents)
        # Each elite comes after its layer's children, so that ties go to a child: neutral drift.
        order = np.r_[:old, born, old:born, born + 1]
        if context.generation % self.generations == 0:
            order[-1] = old  # drop the young layer's elite, which would take it over again
        elif (context.generation + 1) % self.generations == 0:
            order[: old + 1] = pool.best(old + 1)
        return pool[order]
