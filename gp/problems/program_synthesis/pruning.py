"""Shrinking a program that is right on every example, which is what makes it generalise."""

import math

import numpy as np

from gp.engine import Problem, evolve
from gp.engine.context import Context
from gp.problems.program_synthesis.fitness import ExampleErrors
from gp.problems.program_synthesis.mutation import SHRINKING, mutate_programs
from gp.problems.program_synthesis.operators import settings_for
from gp.problems.program_synthesis.priors import cost
from gp.trees import Trees
from gp.trees.nodes import Nodes
from primitives.compiler.jit import clock

_ENUMERATED = 6000
_WORTH_A_SEARCH = 7  # nodes; the library has most of what is smaller
_GENERATIONS = 60, 400  # of a fresh search, which otherwise has as many as the first took
_MUTANTS = 600  # in a round
_POOL = 100
_HURRIED = 3  # rounds without a gain, once the run is out of time
_SLACK = 4  # nodes by which a program on the way may exceed the smallest


def pruned(right: Nodes, fitness: ExampleErrors, context: Context) -> Nodes:
    """The smallest right program that these lead to, or that a fresh search below them finds."""
    genome, small = fitness.genome, fitness.enumerated(fitness.genome, 0, _ENUMERATED)
    best = _walk(np.concatenate([small[fitness.are_right(small)], right]), fitness, context)
    size = int(best[0]["span"])
    if size - len(fitness.examples.outputs) < _WORTH_A_SEARCH or context.out_of_time():
        return best
    below = fitness.for_genome(Trees(genome.vocabulary, size - 1 - size // 12, genome.max_depth))
    result = evolve(
        Problem(below.genome, below, "min", 0, defaults=settings_for(below)),
        generations=int(np.clip(context.generation, *_GENERATIONS)),
        max_time=max(0, context.deadline - clock()) if context.deadline < math.inf else None,
        seed=context.key(),
        n_jobs=context.n_jobs,
        progress=False,
    )
    return best if result.fitness else genome.pack([result.best])[0]


def _walk(pool: Nodes, fitness: ExampleErrors, context: Context) -> Nodes:
    """The smallest that a random walk from these programs reaches, among those that are right.

    It ends after a round without a gain for each node, as a large one is likely to overfit.
    Of equals, the one with the shortest source is taken.
    """
    genome = fitness.genome
    extras = np.array([cost(symbol) - 1 for symbol in genome.vocabulary.symbols])
    rows, least, stalled = np.arange(_MUTANTS), 2 * genome.max_size + 1, 0
    while True:
        sizes = genome.sizes(pool) + extras[pool["op"]].sum(axis=1)
        least, stalled = (sizes.min(), 0) if sizes.min() < least else (least, stalled + 1)
        if stalled >= (_HURRIED if context.out_of_time() else least):
            tied = pool[sizes == least][:_POOL]
            return tied[np.argmin([len(each.python()) for each in genome.unpack(tied)])]
        # Half of the pool is the smallest, and half the latest, so that the walk moves on.
        distinct = np.array([*{key: at for at, key in enumerate(genome.keys(pool))}.values()])
        smallest = distinct[np.argsort(sizes[distinct], kind="stable")[: _POOL // 2]]
        pool = pool.take(np.union1d(smallest, distinct[-_POOL // 2 :]), 0)
        mutants = pool.take(rows % len(pool), 0)
        limits = min(int(least) + _SLACK, genome.max_size), genome.max_depth
        mutate_programs(mutants, rows, SHRINKING, *limits, fitness.material, context.key())
        pool = np.concatenate([pool, mutants.compress(fitness.are_right(mutants), 0)])
