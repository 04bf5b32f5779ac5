"""Loci along a chromosome: the cut points of a crossover, and the sites of mutations."""

import math
from typing import Any, cast

import numpy as np

from gp.chromosomes.base import Chromosome
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genome, Indices
from gp.engine.operators import Crossover
from gp.engine.utils.streams import below, new_stream, restart, uniform
from primitives.compiler.jit import kernel


class CutPointCrossover(Crossover):
    """It cuts its parents `k` times. A cut is given as the number of genes before it."""

    k: int
    cuts: tuple[int, ...] | None

    def __post_init__(self) -> None:
        count = checks.whole_number("k", self.k, 1)
        object.__setattr__(self, "cuts", checked_cuts(self.cuts, count))

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if self.cuts:
            checks.whole_number("a cut", max(self.cuts), 0, cast(Chromosome, genome).length)

    def _cut_points(self, pairs: int, first: int, last: int, context: Context) -> Indices:
        """Sorted cuts for each pair: the fixed `cuts`, else random ones from `first` to `last`."""
        if self.cuts:
            return np.tile(np.array(sorted(self.cuts), np.int64), (pairs, 1))
        return distinct_loci(pairs, int(self.k), last - first + 1, context) + first


def checked_cuts(cuts: Any, count: int) -> tuple[int, ...] | None:
    if cuts is None:
        return None
    if not isinstance(cuts, tuple | list) or len(cuts) != count:
        raise ValueError(f"cuts must be {count} whole numbers, not {cuts!r}")
    return tuple(checks.whole_number("a cut", cut) for cut in cuts)


def distinct_loci(count: int, size: int, length: int, context: Context) -> Indices:
    """`count` sorted samples without replacement, of `size` loci below `length`."""
    drawn = np.empty((count, min(size, length)), np.int64)
    _draw_distinct(drawn, length, context.key())
    return drawn


def mutation_sites(
    rows: Indices, length: int, rate: float | None, context: Context
) -> tuple[Indices, ...]:
    """The rows and columns of the genes that mutate, each with chance `rate` or 1 / `length`.

    The work grows with the number of genes that mutate, not with the number there are.
    """
    rate = 1 / length if rate is None else float(rate)
    if rate == 0:
        return rows[:0], rows[:0]
    # The gap to the next gene that mutates is an exponential variate, scaled and rounded down.
    scale = 1 / math.log1p(-rate) if rate < 1 else 0.0
    expected, key = len(rows) * length * rate, context.key()
    capacity = int(expected + 4 * expected**0.5) + 4
    while True:
        found = np.empty((2, capacity), np.int64)
        if (count := _draw_sites(rows, length, scale, key, found)) < capacity:
            return found[0, :count], found[1, :count]
        capacity *= 2  # the same key gives the same sites, and room for the rest


@kernel
def _draw_sites(rows: Indices, length: int, scale: float, key: int, found: Indices) -> int:
    stream, locus, total = new_stream(), -1, len(rows) * length
    restart(stream, key, 0)
    for count in range(found.shape[1]):
        gap = math.log(1 - uniform(stream)) * scale
        locus += 1 + (int(gap) if gap < total else total)
        if locus >= total:
            return count
        row = int((locus + 0.5) / length)  # faster than dividing whole numbers
        found[0, count], found[1, count] = rows[row], locus - row * length
    return found.shape[1]


@kernel
def _draw_distinct(drawn: Indices, length: int, key: int) -> None:
    stream = new_stream()
    restart(stream, key, 0)
    for row in range(len(drawn)):
        for taken in range(drawn.shape[1]):
            locus = below(stream, length - taken)
            for slot in range(taken):  # skip the loci already drawn
                locus += drawn[row, slot] <= locus
            for slot in range(taken):  # insertion sort, without an unpredictable branch
                earlier = drawn[row, slot]
                drawn[row, slot], locus = min(earlier, locus), max(earlier, locus)
            drawn[row, taken] = locus
