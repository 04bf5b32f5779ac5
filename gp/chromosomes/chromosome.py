"""What all genomes of a fixed number of genes share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.chromosomes.compiled import RowFitness
from gp.engine import checks
from gp.engine.evaluation.fitness import Scorer
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.settings import Settings
from gp.engine.words import Words
from primitives.compiler.jit import kernel

_DIVERSITY_PAIRS = 64


class Chromosome(Genome):
    """`length` genes in a row of 64-bit words."""

    def __init__(self, length: int) -> None:
        self.length = checks.whole_number("n", length, 1)

    def defaults(self) -> Settings:
        from gp.chromosomes.defaults import defaults_for  # the operators import the genomes

        return defaults_for(self)

    def constrained_defaults(self) -> Settings:
        from gp.chromosomes.defaults import constrained_defaults_for

        return constrained_defaults_for(self)

    def statistics(self, genes: Genes) -> dict[str, float]:
        return {"diversity": diversity(genes, self._distance)}

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        changed = np.empty(len(children), np.bool_)
        _find_changes(children.view(np.uint64), genes.view(np.uint64), parents, changed)
        return changed

    def batch(self, genes: Genes) -> Genes:
        return genes.copy()

    def unpack(self, genes: Genes) -> list[Any]:
        return self.batch(genes).tolist()

    def to_deap(self, genes: Genes) -> list[Any]:
        return genes.tolist()

    def compiled_fitness(self, function: Any) -> Scorer:
        return RowFitness(function, self.batch)

    def _distance(self, first: Genes, second: Genes) -> float:
        """The mean difference between the genes of paired individuals, from 0 to 1."""
        return np.count_nonzero(first != second) / first.size


def pair_spacing(genes: Genes) -> tuple[int, int]:
    """Diversity is estimated on pairs that stand `half` apart, of which every `step`-th counts."""
    half = len(genes) // 2
    return half, max(1, -(-half // _DIVERSITY_PAIRS))


def diversity(genes: Genes, distance: Callable[[Genes, Genes], float]) -> float:
    """The mean distance between individuals, estimated on a fixed sample of pairs."""
    half, step = pair_spacing(genes)
    return distance(genes[:half:step], genes[half : 2 * half : step]) if half else 0.0


@kernel
def _find_changes(children: Words, genes: Words, parents: Indices, changed: Genes) -> None:
    for child in range(len(children)):
        parent, difference = parents[child], np.uint64(0)
        for word in range(children.shape[1]):
            difference |= children[child, word] ^ genes[parent, word]
        changed[child] = difference != 0
