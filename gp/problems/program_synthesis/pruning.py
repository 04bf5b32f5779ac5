"""Shrinking a program that is right on every example, which is what makes it generalise."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gp.engine.context import Context
from gp.problems.program_synthesis.material import Material
from gp.problems.program_synthesis.mutation import SHRINKING, mutate_programs
from gp.problems.program_synthesis.priors import cost
from gp.trees import Trees
from gp.trees.nodes import Nodes

_MUTANTS = 600  # in a round
_POOL = 100
_HURRIED = 3  # rounds without a gain, once the run is out of time
_SLACK = 4  # nodes by which a program on the way may exceed the smallest


def smallest_right(
    pool: Nodes,
    are_right: Callable[[Nodes], NDArray[np.bool_]],
    genome: Trees,
    material: Material,
    context: Context,
) -> Nodes:
    """The smallest that a random walk from these programs reaches, among those that are right.

    It ends after two rounds without a gain for each node, as a large one is likely to overfit.
    """
    extras = np.array([cost(symbol) - 1 for symbol in genome.vocabulary.symbols])
    rows, least, stalled = np.arange(_MUTANTS), 2 * genome.max_size + 1, 0
    while True:
        sizes = genome.sizes(pool) + extras[pool["op"]].sum(axis=1)
        least, stalled = (sizes.min(), 0) if sizes.min() < least else (least, stalled + 1)
        if stalled >= (_HURRIED if context.out_of_time() else 2 * least):
            return pool[sizes.argmin()]
        # Half of the pool is the smallest, and half the latest, so that the walk moves on.
        distinct = np.array([*{key: at for at, key in enumerate(genome.keys(pool))}.values()])
        smallest = distinct[np.argsort(sizes[distinct], kind="stable")[: _POOL // 2]]
        pool = pool.take(np.union1d(smallest, distinct[-_POOL // 2 :]), 0)
        mutants = pool.take(rows % len(pool), 0)
        limits = min(int(least) + _SLACK, genome.max_size), genome.max_depth
        mutate_programs(mutants, rows, SHRINKING, *limits, material, context.key())
        pool = np.concatenate([pool, mutants.compress(are_right(mutants), 0)])
