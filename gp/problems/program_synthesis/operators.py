"""The mutation, the selection and the survival with which programs are searched for."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from gp.engine import lexicase
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation, Survival
from gp.engine.operators.lexicase_filter import filter_by_cases
from gp.engine.population import Population
from gp.engine.settings import Settings
from gp.problems.program_synthesis.fitness import ExampleErrors
from gp.problems.program_synthesis.library import LARGEST
from gp.problems.program_synthesis.mutation import SEARCHING, mutate_programs
from gp.trees import Trees

_LIMITS, _SMALLEST_LIMIT = 5, 7
_LARGEST_AT_FIRST, _GENERATIONS_TO_DOUBLE = 28, 500


def settings_for(fitness: ExampleErrors) -> Settings:
    return {
        "population": 1000,
        "max_evaluations": 2_000_000,
        "select": size_limited_lexicase(),
        "crossover": None,
        "mutate": library_mutation(fitness),
        "mutation_rate": 1.0,
        "survive": distinct_behaviours(),
    }


def _trees(context: Context) -> Trees:
    return cast(Trees, context.genome)


class library_mutation(Mutation):
    """The first children are the library's programs. Later ones are edited with its subtrees.

    A large program can memorise a few examples. So the fewer there are, the smaller the limit on
    size at first, and it rises as the search goes on.
    """

    def __init__(self, fitness: ExampleErrors) -> None:
        self._fitness = fitness

    def __repr__(self) -> str:
        return "library_mutation()"

    def check_genome(self, genome: Genome) -> None:
        self._fitness.check_genome(genome)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome, fitness = _trees(context), self._fitness
        first = min(LARGEST + len(fitness.examples.rows) // 2, _LARGEST_AT_FIRST)
        most = first + first * context.generation // _GENERATIONS_TO_DOUBLE
        limits = min(most, genome.max_size), genome.max_depth
        mutate_programs(genes, rows, SEARCHING, *limits, fitness.material, context.key())
        if context.generation:
            programs = fitness.enumerated(genome, (context.generation - 1) * len(rows), len(rows))
            genes[rows[: len(programs)]] = programs


@dataclass(frozen=True)
class size_limited_lexicase(lexicase):
    """Lexicase among the programs within one of several limits on size.

    So small programs go on having children while bloated ones fit the examples better.
    """

    genomes = (Trees,)

    def select(self, population: Population, count: int, context: Context) -> Indices:
        has_failures = population.violations.any() or np.isnan(population.costs).any()
        if has_failures or not population.cases.size:
            return super().select(population, count, context)
        sizes = _trees(context).sizes(population.genes)
        order, share = np.argsort(sizes, kind="stable"), -(-count // _LIMITS)
        least, most = np.maximum([sizes.min(), sizes.max()], _SMALLEST_LIMIT)
        limits = np.geomspace(least, most, _LIMITS)
        errors, exact = population.cases[order].T.copy(), np.zeros(population.cases.shape[1])
        chosen = [
            filter_by_cases(errors[:, :end].copy(), exact, np.arange(end), share, context.key())
            for end in sizes[order].searchsorted(limits + 0.5).tolist()
        ]
        return order[context.rng.permutation(np.concatenate(chosen))[:count]]


@dataclass(frozen=True)
class distinct_behaviours(Survival):
    """The children and their parents, with only the smallest of those that have the same errors.

    At a restart only a few of the smallest survive. The generations between restarts are `restart`
    times Luby's sequence, 1, 1, 2, 1, 1, 2, 4 and so on.
    """

    restart: int = 200
    genomes = (Trees,)

    def brood_size(self, size: int) -> int:
        return max(1, size * 3 // 4)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = children + (
            parents[np.unique(context.parents.chosen)] if context.parents else parents
        )
        order = np.argsort(_trees(context).sizes(pool.genes), kind="stable")
        if self._restarts_at(context.generation):
            return pool[order[: 1 + size // 100]]
        errors = np.column_stack((pool.cases, pool.costs_and_violations))
        hashes = (errors * np.sqrt(np.arange(errors.shape[1]) + np.pi)).sum(axis=1)
        pool = pool[order[np.unique(hashes[order], return_index=True)[1]]]
        return pool if len(pool) <= size else pool[pool.best(size)]

    def _restarts_at(self, generation: int) -> bool:
        """By Knuth's reluctant doubling."""
        u, v, end = 1, 1, self.restart
        while end < generation:
            u, v = (u + 1, 1) if u & -u == v else (u, 2 * v)
            end += v * self.restart
        return end == generation
