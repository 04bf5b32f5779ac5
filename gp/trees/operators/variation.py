"""Crossover and mutation of trees. Every child is well typed and within the limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Crossover, Mutation, Variation
from gp.engine.streams import Stream, below, new_stream, normal, restart, uniform
from gp.trees.base import Branched
from gp.trees.genome import Trees
from gp.trees.growth import Plan, grow, new_value
from gp.trees.nodes import MOST_DEPTH, MOST_NODES, NODE, Nodes, copy_subtree, replace_subtree
from gp.trees.program import Program
from gp.trees.rules import Rules, can_graft, slot_at
from gp.trees.structure import TREE
from primitives.compiler.jit import inner, kernel

_TRIES = 24  # at finding points that suit the types and limits; after that the parent stays


class _OnTrees(Variation):
    genomes: ClassVar[tuple[type[Genome], ...]] = (Branched,)

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        if not all(isinstance(individual, Program) for individual in individuals):
            raise TypeError(f"{self!r} takes programs, such as those from trees.parse(text)")
        if individuals[0].vocabulary.structure != TREE:
            return super().genome_for(individuals)
        room = min(MOST_NODES, sum(map(len, individuals)) + 100)
        return Trees(individuals[0].vocabulary, max_size=room, max_depth=MOST_DEPTH)


def _branched(context: Context) -> Branched:
    return cast(Branched, context.genome)


@dataclass(frozen=True)
class subtree_crossover(_OnTrees, Crossover):
    """Parents swap a subtree each. It is a single leaf with a chance of about `leaf_chance`."""

    leaf_chance: float = 0.1

    def __post_init__(self) -> None:
        checks.probability("leaf_chance", self.leaf_chance)

    def cross(self, genes: Genes, families: Indices, context: Context) -> None:
        for trees, pairs, rules in _branched(context)._pairs_to_cross(genes, families, context):
            _swap_subtrees(trees, pairs, float(self.leaf_chance), rules, context.key())


@dataclass(frozen=True)
class subtree_mutation(_OnTrees, Mutation):
    """A subtree gives way to a random one of up to `depth` levels below its root."""

    depth: int = 3

    def __post_init__(self) -> None:
        checks.whole_number("depth", self.depth, 0, MOST_DEPTH)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, rules in _branched(context)._trees_to_mutate(genes, rows, context):
            _regrow_subtrees(trees, chosen, int(self.depth), rules, context.key())


@dataclass(frozen=True)
class point_mutation(_OnTrees, Mutation):
    """One node becomes another that takes the same arguments. A constant may be nudged instead."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, rules in _branched(context)._trees_to_mutate(genes, rows, context):
            _change_nodes(trees, chosen, rules, context.key())


@dataclass(frozen=True)
class hoist_mutation(_OnTrees, Mutation):
    """A subtree gives way to one of its own subtrees, so the program shrinks."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for trees, chosen, rules in _branched(context)._trees_to_mutate(genes, rows, context):
            _hoist_subtrees(trees, chosen, rules, context.key())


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
    genes: Nodes, families: Indices, leaf_chance: float, rules: Rules, key: int
) -> None:
    stream, scratch = new_stream(), np.empty(rules.max_size, np.int64)
    pieces = np.empty((2, rules.max_size), NODE)
    for family in range(len(families)):
        restart(stream, key, families[family, 0])
        first, second = genes[families[family, 0]], genes[families[family, 1]]
        for attempt in range(_TRIES):
            chance = leaf_chance if attempt < _TRIES // 2 else 0.5
            here, there = pick_node(first, chance, stream), pick_node(second, chance, stream)
            if can_graft(first, here, second, there, rules, scratch) and can_graft(
                second, there, first, here, rules, scratch
            ):
                copy_subtree(first, here, pieces[0], 0)
                copy_subtree(second, there, pieces[1], 0)
                replace_subtree(first, here, pieces[1])
                replace_subtree(second, there, pieces[0])
                break


@kernel
def _regrow_subtrees(genes: Nodes, rows: Indices, depth: int, rules: Rules, key: int) -> None:
    stream, pending = new_stream(), np.empty((rules.max_size, 3), np.int64)
    piece = np.empty(rules.max_size, NODE)
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        at = below(stream, tree[0]["span"])
        kind, level = slot_at(tree, at, rules)
        room, levels = rules.max_size - tree[0]["span"] + tree[at]["span"], rules.max_depth - level
        # A parsed number can stand where the set itself could grow nothing as small.
        if rules.least_for_type[min(levels, len(rules.least_for_type) - 1), kind] <= room:
            plan = Plan(kind, room, levels, below(stream, depth + 1), False)
            grow(piece, plan, rules, pending, stream)
            replace_subtree(tree, at, piece)


@inner
def _can_stand_in(op: int, tree: Nodes, at: int, kind: int, rules: Rules) -> bool:
    if not rules.fits[kind, op] or rules.arities[op] != rules.arities[tree[at]["op"]]:
        return False
    child = at + 1
    for argument in range(rules.arities[op]):
        if not rules.fits[rules.takes[op, argument], tree[child]["op"]]:
            return False
        child += tree[child]["span"]
    return op != tree[at]["op"] or rules.lows[op] != rules.highs[op]


@kernel
def _change_nodes(genes: Nodes, rows: Indices, rules: Rules, key: int) -> None:
    stream = new_stream()
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        at = below(stream, tree[0]["span"])
        node = tree[at]
        low, high = rules.lows[node["op"]], rules.highs[node["op"]]
        if low < high and uniform(stream) < 0.5:
            step = (high - low) * normal(stream) * 10.0 ** (-1 - 3 * uniform(stream))
            node["value"] = min(max(node["value"] + step, low), high)
            continue
        kind, _ = slot_at(tree, at, rules)
        chosen, total = -1, 0.0
        for run in range(len(rules.runs)):
            op, count = rules.runs[run, 0], rules.runs[run, 1]
            if count > 1:
                op += below(stream, count)
            if _can_stand_in(op, tree, at, kind, rules):
                weight = count * rules.weights[op]
                total += weight
                chosen = op if uniform(stream) * total < weight else chosen
        if chosen >= 0:
            node["op"], node["value"] = chosen, new_value(chosen, rules, stream)


@kernel
def _hoist_subtrees(genes: Nodes, rows: Indices, rules: Rules, key: int) -> None:
    stream, piece = new_stream(), np.empty(rules.max_size, NODE)
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        for _ in range(_TRIES if tree[0]["span"] > 1 else 0):
            at = pick_node(tree, 0.0, stream)
            hoisted = at + 1 + below(stream, tree[at]["span"] - 1)
            if rules.fits[slot_at(tree, at, rules)[0], tree[hoisted]["op"]]:
                copy_subtree(tree, hoisted, piece, 0)
                replace_subtree(tree, at, piece)
                break
