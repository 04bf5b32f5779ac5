"""GABIL's operators (De Jong, Spears and Gordon, 1993)."""

from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from gp.chromosomes.operators.discrete_mutation import PerGeneMutation
from gp.chromosomes.operators.loci import checked_cuts, mutation_sites
from gp.chromosomes.rules.genome import (
    COUNT,
    HEADER,
    MAY_ADD,
    MAY_DROP,
    Rules,
    by_rule,
    random_rules,
)
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Crossover, Mutation
from primitives.compiler.jit import inner, kernel


@dataclass(frozen=True)
class rule_crossover(Crossover):
    """Two-point crossover whose cuts are at the same offsets within a rule in both parents.

    `cuts=((1, 8), (1, 3))` fixes them. A parent stays as it is if its child has too many rules.
    """

    genomes = (Rules,)
    cuts: tuple[tuple[int, int], tuple[int, int]] | None = None

    def __post_init__(self) -> None:
        if self.cuts is not None:
            if not isinstance(self.cuts, tuple | list) or len(self.cuts) != 2 or None in self.cuts:
                raise ValueError(f"cuts must be two for each parent, not {self.cuts!r}")
            object.__setattr__(self, "cuts", tuple(checked_cuts(pair, 2) for pair in self.cuts))

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        genome = cast(Rules, context.genome)
        counts, width = genes[families, COUNT].astype(np.int64)[:, :, None], genome.rule_bits
        if self.cuts:
            cuts = np.tile(np.array(self.cuts, np.int64), (len(families), 1, 1))
            aligned = (cuts[:, 0] - cuts[:, 1]) % width == 0
            if not aligned.all() or (cuts > counts * width).any() or (np.diff(cuts) < 0).any():
                raise ValueError(
                    f"cuts must be in order, inside the parents and at the same offsets within "
                    f"rules of {width} bits, not {self.cuts}"
                )
        else:
            cuts = _aligned_cuts(counts, width, context.rng)
        _swap_middles(genes, families, cuts, width, np.empty((2, genes.shape[1]), np.uint8))
        if genome.adaptive:
            flags = genes[families, MAY_ADD:HEADER]
            swapped = context.rng.random((len(families), 1, 2)) < 0.5
            genes[families, MAY_ADD:HEADER] = np.where(swapped, flags[:, ::-1], flags)


@dataclass(frozen=True)
class rule_mutation(PerGeneMutation):
    """Flips bits, then may add an alternative and drop a condition, at GABIL's rates.

    Args:
        per_gene: Each bit's chance to flip; by default, one bit a child flips on average.
        add: The chance that one 0 of an attribute then becomes 1.
        drop: The chance that all bits of one attribute then become 1.
    """

    genomes = (Rules,)
    per_gene: float | None = None
    add: float = 0.01
    drop: float = 0.6

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.probability("add", self.add)
        checks.probability("drop", self.drop)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Rules, context.genome)
        lengths = genes[rows, COUNT].astype(np.int64) * genome.rule_bits
        rates = 1 / lengths if self.per_gene is None else np.full(len(rows), self.per_gene)
        for length in np.unique(lengths).tolist():
            group = lengths == length
            flipped, bits = mutation_sites(rows[group], length, rates[group][0], context)
            genes[flipped, HEADER + bits] ^= 1
        if genome.adaptive:
            genes[rows, MAY_ADD:HEADER] ^= context.rng.random((len(rows), 2)) < rates[:, None]
        add_alternative(self.add).mutate(genes, rows, context)
        drop_condition(self.drop).mutate(genes, rows, context)


@dataclass(frozen=True)
class add_rule(Mutation):
    """Inserts a random rule at a random place, if there is room. GABIL has no such operator."""

    genomes = (Rules,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Rules, context.genome)
        rows = rows[genes[rows, COUNT] < genome.max_rules]
        places = context.rng.integers(genes[rows, COUNT], endpoint=True)
        bits, slots = by_rule(genome, genes), np.arange(genome.max_rules)
        bits[rows] = bits[rows[:, None], slots - (slots > places[:, None])]
        bits[rows, places] = random_rules(genome, len(rows), context)
        genes[rows, COUNT] += 1


class _Generalising(Mutation):
    genomes = (Rules,)
    rate: float
    _flag: ClassVar[int]

    def __post_init__(self) -> None:
        checks.probability("rate", self.rate)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome, rng = cast(Rules, context.genome), context.rng
        rows = rows[(rng.random(len(rows)) < self.rate) & (genes[rows, self._flag] == 1)]
        # One field is set to all ones: a whole attribute, or the bit of a single value.
        edges = genome.edges if self._flag == MAY_DROP else np.arange(genome.edges[-1] + 1)
        _generalise(genes, rows, edges, genome.rule_bits, rng.random(len(rows)))


@dataclass(frozen=True)
class add_alternative(_Generalising):
    """With chance `rate`, one condition of one rule allows one more value."""

    rate: float = 1.0
    _flag = MAY_ADD


@dataclass(frozen=True)
class drop_condition(_Generalising):
    """With chance `rate`, one condition of one rule is dropped."""

    rate: float = 1.0
    _flag = MAY_DROP


def _aligned_cuts(counts: Any, width: int, rng: np.random.Generator) -> Indices:
    """Random cuts at matching offsets within a rule, of shape (pairs, 2 parents, 2 cuts)."""
    offsets = rng.integers(width + 1, size=(len(counts), 1, 2))
    rules = np.sort(rng.integers(counts, size=(len(counts), 2, 2)), axis=2)
    within_one_rule = (rules[:, :, :1] == rules[:, :, 1:]).any(axis=1, keepdims=True)
    return rules * width + np.where(within_one_rule, np.sort(offsets, axis=2), offsets)


@inner
def _splice(outer: Genes, middle: Genes, cuts: Indices, side: int, child: Genes) -> None:
    start, source = HEADER + cuts[side, 0], HEADER + cuts[1 - side, 0]
    taken = cuts[1 - side, 1] - cuts[1 - side, 0]
    shift = cuts[side, 1] - cuts[side, 0] - taken
    for place in range(len(child)):
        if place < start:
            child[place] = outer[place]
        elif place < start + taken:
            child[place] = middle[source + place - start]
        else:
            child[place] = outer[place + shift] if place + shift < len(outer) else 0


@kernel
def _swap_middles(
    genes: Genes, families: Indices, cuts: Indices, width: int, scratch: Genes
) -> None:
    for pair in range(len(families)):
        for side in range(2):
            outer, middle = genes[families[pair, side]], genes[families[pair, 1 - side]]
            _splice(outer, middle, cuts[pair], side, scratch[side])
        for side in range(2):
            row, own, other = genes[families[pair, side]], cuts[pair, side], cuts[pair, 1 - side]
            count = row[COUNT] + (other[1] - other[0] - own[1] + own[0]) // width
            if count >= 1 and HEADER + count * width <= len(row):
                for place in range(len(row)):
                    row[place] = scratch[side, place]
                row[COUNT] = count


@inner
def _fill_field(row: Genes, edges: Indices, width: int, wanted: int) -> int:
    """Count the fields that hold a 0, and set the `wanted`-th of them to all ones."""
    found = 0
    for start in range(HEADER, HEADER + row[COUNT] * width, width):
        for field in range(len(edges) - 1):
            full = 1
            for bit in range(start + edges[field], start + edges[field + 1]):
                full &= row[bit]
                row[bit] |= found == wanted
            found += 1 - full
    return found


@kernel
def _generalise(genes: Genes, rows: Indices, edges: Indices, width: int, draws: Genes) -> None:
    for index in range(len(rows)):
        count = _fill_field(genes[rows[index]], edges, width, -1)
        _fill_field(genes[rows[index]], edges, width, int(draws[index] * count))
