"""Selection and survival in a formula search: the best of each size, and of each kind."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Selection, Survival
from gp.engine.population import Population
from gp.engine.utils.streams import scramble
from gp.formulas.expression.editing import is_product, is_sum
from gp.formulas.expression.ops import Ops
from gp.formulas.search import tuning
from gp.formulas.selection.description_length import Criterion, description_lengths
from gp.trees.nodes import Nodes
from primitives.compiler.jit import kernel


@dataclass(frozen=True)
class size_niches(Survival):
    """Keeps the formulas that fewest others beat at their size or less, best first.

    Being beaten by a formula of the same kind counts for more, and duplicates are dropped.
    """

    ops: Ops
    criterion: Criterion

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = parents + children
        lengths = description_lengths(pool.genes, pool.costs.ravel(), self.ops, self.criterion)
        sizes, kinds = pool.genes["span"][:, 0].astype(np.int64), _kinds(pool.genes, self.ops)
        order = np.argsort(lengths, kind="stable")
        losses = np.maximum(pool.costs[order, 0], self.criterion.floor)
        beaten = _times_beaten(losses, sizes[order], kinds[order])
        kept = np.argsort(beaten, kind="stable")[: max(1, min(size, np.isfinite(beaten).sum()))]
        return pool[order[kept]]


class rank_biased(Selection):
    """Draws parents from a population that is sorted best first, the earlier more often."""

    def select(self, population: Population, count: int, context: Context) -> Indices:
        return (context.rng.random(count) ** 2 * len(population)).astype(np.int64)


@kernel
def _kinds(genes: Nodes, ops: Ops) -> NDArray[np.uint64]:
    """Hashes of the functions used and the number of terms, whatever the inputs and powers."""
    kinds = np.zeros(len(genes), np.uint64)
    for row in range(len(genes)):
        for index in range(genes[row, 0]["span"]):
            op = genes[row, index]["op"]
            if genes[row, index]["span"] > 1 and not is_product(op, ops):
                kinds[row] += scramble(np.uint64(ops.add if is_sum(op, ops) else op))
    return kinds


@kernel
def _times_beaten(losses: Floats, sizes: Indices, kinds: NDArray[np.uint64]) -> Floats:
    """For formulas sorted by description length, how many earlier ones are no larger.

    It is infinite for a failure, and for a duplicate of an earlier one.
    """
    beaten = np.empty(len(losses))
    for row in range(len(losses)):
        count, duplicates = 0, 0
        for better in range(row):
            counts = (sizes[better] <= sizes[row]) & (beaten[better] < np.inf)
            count += counts * (tuning.SAME_KIND_WEIGHT if kinds[better] == kinds[row] else 1)
            duplicates += counts & (
                abs(losses[better] - losses[row]) <= tuning.SAME_LOSS * losses[row]
            )
        beaten[row] = np.inf if duplicates or not losses[row] < np.inf else count
    return beaten
