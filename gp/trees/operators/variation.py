"""Crossover and mutation of trees. Every child is well typed and within the limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Crossover, Mutation, Variation
from gp.engine.utils.streams import Stream, below, new_stream, normal, restart, uniform
from gp.trees.base import TreeGenome
from gp.trees.genome import Trees
from gp.trees.growth import TreeSpec, grow, new_value
from gp.trees.nodes import MAX_DEPTH, MAX_NODES, NODE, Nodes, copy_subtree, replace_subtree
from gp.trees.program import Program
from gp.trees.structure import TREE
from gp.trees.type_tables import TypeTables, can_replace, slot_at
from primitives.compiler.jit import inner, int64, kernel

_ATTEMPTS = 24  # at finding points that suit the types and limits; after that the parent is kept


class _TreeVariation(Variation):
    genomes: ClassVar[tuple[type[Genome], ...]] = (TreeGenome,)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        if not all(isinstance(individual, Program) for individual in individuals):
            raise TypeError(f"{self!r} takes programs, such as those from trees.parse(text)")
        if individuals[0].vocabulary.structure != TREE:
            return super().genome_for(individuals)
        room = min(MAX_NODES, sum(map(len, individuals)) + 100)
        return Trees(individuals[0].vocabulary, max_size=room, max_depth=MAX_DEPTH)


def _genome(context: Context) -> TreeGenome:
    return cast(TreeGenome, context.genome)


@dataclass(frozen=True)
class subtree_crossover(_TreeVariation, Crossover):
    """Parents swap a subtree each. It is a single leaf with a chance of about `leaf_chance`."""

    leaf_chance: float = 0.1

    def __post_init__(self) -> None:
        checks.probability("leaf_chance", self.leaf_chance)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        for trees, pairs, tables in _genome(context)._pairs_to_cross(genes, families, context):
            _swap_subtrees(trees, pairs, float(self.leaf_chance), tables, context.key())


@dataclass(frozen=True)
class subtree_mutation(_TreeVariation, Mutation):
    """A subtree is replaced by a random one of up to `depth` levels below its root."""

    depth: int = 3

    def __post_init__(self) -> None:
        checks.whole_number("depth", self.depth, 0, MAX_DEPTH)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, tables in _genome(context)._trees_to_mutate(genes, rows, context):
            _regrow_subtrees(trees, chosen, int(self.depth), tables, context.key())


@dataclass(frozen=True)
class insert_mutation(_TreeVariation, Mutation):
    """A subtree becomes a leaf of a random one, of up to `depth` levels, which takes its place."""

    depth: int = 2

    def __post_init__(self) -> None:
        checks.whole_number("depth", self.depth, 1, MAX_DEPTH)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, tables in _genome(context)._trees_to_mutate(genes, rows, context):
            _wrap_subtrees(trees, chosen, int(self.depth), tables, context.key())


@dataclass(frozen=True)
class point_mutation(_TreeVariation, Mutation):
    """One node becomes another that takes the same arguments. A constant may get Gaussian noise."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, tables in _genome(context)._trees_to_mutate(genes, rows, context):
            _change_nodes(trees, chosen, tables, context.key())


@dataclass(frozen=True)
class hoist_mutation(_TreeVariation, Mutation):
    """A subtree is replaced by one of its own subtrees, so the program shrinks."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, tables in _genome(context)._trees_to_mutate(genes, rows, context):
            _hoist_subtrees(trees, chosen, tables, context.key())


@inner
def pick_node(tree: Nodes, leaf_chance: float, stream: Stream) -> int:
    """A random leaf with the given chance, and otherwise a random function if there is one."""
    size = tree[0]["span"]
    want_leaf = size == 1 or uniform(stream) < leaf_chance
    while True:
        at = below(stream, size)
        if (tree[at]["span"] == 1) == want_leaf:
            return at


@kernel
def _swap_subtrees(
    genes: Nodes, families: Indices, leaf_chance: float, tables: TypeTables, key: int
) -> None:
    stream, scratch = new_stream(), np.empty(tables.max_size, np.int64)
    subtrees = np.empty((2, tables.max_size), NODE)
    for family in range(len(families)):
        restart(stream, key, families[family, 0])
        first, second = genes[families[family, 0]], genes[families[family, 1]]
        for attempt in range(_ATTEMPTS):
            chance = leaf_chance if attempt < _ATTEMPTS // 2 else 0.5
            here, there = pick_node(first, chance, stream), pick_node(second, chance, stream)
            if can_replace(first, here, second, there, tables, scratch) and can_replace(
                second, there, first, here, tables, scratch
            ):
                copy_subtree(first, here, subtrees[0], 0)
                copy_subtree(second, there, subtrees[1], 0)
                replace_subtree(first, here, subtrees[1])
                replace_subtree(second, there, subtrees[0])
                break


@kernel
def _regrow_subtrees(genes: Nodes, rows: Indices, depth: int, tables: TypeTables, key: int) -> None:
    stream, pending = new_stream(), np.empty((tables.max_size, 3), np.int64)
    subtree = np.empty(tables.max_size, NODE)
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        at = below(stream, tree[0]["span"])
        kind, level = slot_at(tree, at, tables)
        room = tables.max_size - tree[0]["span"] + tree[at]["span"]
        levels = tables.max_depth - level
        # A parsed number can stand where the set itself could grow nothing as small.
        if tables.min_size_of_type[min(levels, len(tables.min_size_of_type) - 1), kind] <= room:
            spec = TreeSpec(kind, room, levels, below(stream, depth + 1), False)
            grow(subtree, spec, tables, pending, stream)
            replace_subtree(tree, at, subtree)


@kernel
def _wrap_subtrees(genes: Nodes, rows: Indices, depth: int, tables: TypeTables, key: int) -> None:
    stream, pending = new_stream(), np.empty((tables.max_size, 3), np.int64)
    subtree, scratch = np.empty(tables.max_size, NODE), np.empty(tables.max_size, np.int64)
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        room = tables.max_size - tree[0]["span"] + 1
        for _ in range(_ATTEMPTS):
            at = below(stream, tree[0]["span"])
            kind, level = slot_at(tree, at, tables)
            levels = tables.max_depth - level
            if tables.min_size_of_type[min(levels, len(tables.min_size_of_type) - 1), kind] > room:
                continue
            spec = TreeSpec(kind, room, levels, 1 + below(stream, depth), False)
            grow(subtree, spec, tables, pending, stream)
            leaf = pick_node(subtree, 1.0, stream)
            if leaf and can_replace(subtree, leaf, tree, at, tables, scratch):
                replace_subtree(subtree, leaf, tree[at:])
                if can_replace(tree, at, subtree, int64(0), tables, scratch):
                    replace_subtree(tree, at, subtree)
                    break


@inner
def _can_substitute(op: int, tree: Nodes, at: int, kind: int, tables: TypeTables) -> bool:
    """Whether this op suits the slot and the arguments of the node at `at`, and would change it."""
    if not tables.fits[kind, op] or tables.arities[op] != tables.arities[tree[at]["op"]]:
        return False
    child = at + 1
    for argument in range(tables.arities[op]):
        if not tables.fits[tables.takes[op, argument], tree[child]["op"]]:
            return False
        child += tree[child]["span"]
    return op != tree[at]["op"] or tables.lows[op] != tables.highs[op]


@kernel
def _change_nodes(genes: Nodes, rows: Indices, tables: TypeTables, key: int) -> None:
    stream = new_stream()
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        at = below(stream, tree[0]["span"])
        node = tree[at]
        low, high = tables.lows[node["op"]], tables.highs[node["op"]]
        if low < high and uniform(stream) < 0.5:
            step = (high - low) * normal(stream) * 10.0 ** (-1 - 3 * uniform(stream))
            node["value"] = min(max(node["value"] + step, low), high)
            continue
        kind, _ = slot_at(tree, at, tables)
        chosen, total = -1, 0.0  # weighted reservoir sampling
        for group in range(len(tables.groups)):
            op, count = tables.groups[group, 0], tables.groups[group, 1]
            if count > 1:
                op += below(stream, count)
            if _can_substitute(op, tree, at, kind, tables):
                weight = count * tables.weights[op]
                total += weight
                chosen = op if uniform(stream) * total < weight else chosen
        if chosen >= 0:
            node["op"], node["value"] = chosen, new_value(chosen, tables, stream)


@kernel
def _hoist_subtrees(genes: Nodes, rows: Indices, tables: TypeTables, key: int) -> None:
    stream, subtree = new_stream(), np.empty(tables.max_size, NODE)
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        for _ in range(_ATTEMPTS if tree[0]["span"] > 1 else 0):
            at = pick_node(tree, 0.0, stream)
            hoisted = at + 1 + below(stream, tree[at]["span"] - 1)
            if tables.fits[slot_at(tree, at, tables)[0], tree[hoisted]["op"]]:
                copy_subtree(tree, hoisted, subtree, 0)
                replace_subtree(tree, at, subtree)
                break
