"""A search in two layers, after Hornby's age-layered populations.

Programs tend to be found early or never, since a population soon settles on one approximation. So
its second half is a nursery that breeds apart and starts afresh at intervals. The first half never
starts again, but takes in whatever the nursery has made that is better. All follows from an
individual's place and the generation's number, so there is no further state to save.
"""

from dataclasses import dataclass

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation, Selection, Survival
from gp.engine.operators.survival import elitist
from gp.engine.population import Population
from gp.engine.settings import Settings


def with_nursery(select: Selection, mutate: Mutation, generations: int) -> Settings:
    """The operators of a search whose nursery starts afresh after so many generations."""
    return {
        "select": within_layers(select),
        "mutate": with_fresh_starts(mutate, generations),
        "survive": elite_of_each_layer(generations),
    }


def _older(size: int) -> int:
    """How many of a population's children belong to the first layer. With 0, there is only one.

    It is a multiple of 6, so that no family of two or three has parents in both.
    """
    return max(0, size - 2) // 12 * 6


@dataclass(frozen=True)
class within_layers(Selection):
    inner: Selection

    def select(self, population: Population, count: int, context: Context) -> Indices:
        older = _older(len(population))
        if not 0 < older < count:
            return self.inner.select(population, count, context)
        first = self.inner.select(population[: older + 1], older, context)
        second = self.inner.select(population[older + 1 :], count - older, context)
        return np.concatenate((first, second + older + 1))


@dataclass(frozen=True)
class with_fresh_starts(Mutation):
    inner: Mutation
    generations: int

    def check_genome(self, genome: Genome) -> None:
        self.inner.check_genome(genome)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        older = _older(len(genes) + 2)
        if older and context.generation % self.generations == 0:
            rows, young = rows[rows < older], rows[rows >= older]
            genes[young] = context.genome.create(len(young), context)
        self.inner.mutate(genes, rows, context)


@dataclass(frozen=True)
class elite_of_each_layer(Survival):
    generations: int

    def brood_size(self, size: int) -> int:
        return size - 2 if _older(size) else elitist(1).brood_size(size)

    def contenders(self, parents: Population) -> Indices:
        if not (older := _older(len(parents))):
            return parents.best(1)
        first, second = np.split(parents.ranking, [older + 1])
        return np.array([first.argmin(), older + 1 + second.argmin()])

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        older, born = _older(size), len(children)
        if not older or born != size - 2:  # a budget cut the generation short
            return elitist(1).survive(parents, children, size, context)
        # A noisy run hands over only the contenders.
        pool = children + (parents[self.contenders(parents)] if len(parents) > 2 else parents)
        # Each elite comes after the children, so that one as good takes over and the genes drift.
        order = np.r_[:older, born, older:born, born + 1]
        if context.generation % self.generations == 0:
            order[-1] = older  # the old nursery's elite would take over the new one
        elif (context.generation + 1) % self.generations == 0:
            order[: older + 1] = pool.best(older + 1)
        return pool[order]
