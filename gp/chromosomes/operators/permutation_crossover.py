"""Order crossover, whose children are permutations too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp.chromosomes.operators.loci import CutPointCrossover
from gp.chromosomes.permutation import Permutation
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from primitives.compiler.jit import inner, kernel


@dataclass(frozen=True)
class order_crossover(CutPointCrossover):
    """Davis's OX. A child keeps one parent's items between two cuts, and takes the rest in the
    other's order, starting after the second cut. `cuts=(start, stop)` fixes them, as in a slice.
    """

    genomes = (Permutation,)
    k = 2
    cuts: tuple[int, int] | None = None

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        return Permutation(individuals[0])

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        length = genes.shape[1]
        cuts = self._cut_points(len(families), 0, length, context)
        _cross(genes, families, cuts, np.empty((3, length + 1), np.int64))


@inner
def _collect_missing(
    keeper: Indices, donor: Indices, start: int, stop: int, kept: Indices, found: Indices
) -> None:
    """Fill `found` with the items outside the keeper's segment, in the donor's order."""
    length, count = len(keeper), 0
    for locus in range(length):
        kept[keeper[locus]] = start <= locus < stop
    for locus in range(stop, stop + length):
        item = donor[locus if locus < length else locus - length]
        found[count] = item  # overwritten if it is kept, to avoid an unpredictable branch
        count += 1 - kept[item]


@kernel
def _cross(genes: Indices, families: Indices, cuts: Indices, scratch: Indices) -> None:
    length = genes.shape[1]
    for pair in range(len(families)):
        start, stop = cuts[pair, 0], cuts[pair, 1]
        for side in range(2):
            keeper, donor = genes[families[pair, side]], genes[families[pair, 1 - side]]
            _collect_missing(keeper, donor, start, stop, scratch[2], scratch[side])
        for side in range(2):
            child = genes[families[pair, side]]
            for locus in range(stop, start + length):
                child[locus if locus < length else locus - length] = scratch[side, locus - stop]
