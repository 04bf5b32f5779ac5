"""Random trees: Koza's full and grow methods, made to respect types and a budget of nodes."""

from typing import NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.operators.deap_variation import seeded_globals
from gp.engine.utils.streams import Stream, new_stream, restart, uniform
from gp.trees.nodes import NODE, Integers, Nodes, measure_spans, put
from gp.trees.symbols import Kind
from gp.trees.type_tables import TypeTables
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, int64, kernel
from primitives.primitive_set import refuse_unusable

_STARTING_DEPTHS = (2, 6)  # Koza's ramp
_LEAF_CHANCE = 0.3  # in the grow method; Koza's ratio gives tiny trees if inputs are many


class TreeSpec(NamedTuple):
    """The tree to grow: its type, its hard limits, and the depth and method to aim for."""

    kind: int
    max_size: int
    max_depth: int
    depth: int
    full: bool


def random_trees(count: int, vocabulary: Vocabulary, tables: TypeTables, context: Context) -> Nodes:
    """A tree in each row, by Koza's ramped half-and-half."""
    if not vocabulary.generic:  # which has every instance, needed or not
        refuse_unusable(vocabulary.pset)
    genes = np.zeros((count, tables.max_size), NODE)
    # Deeper full trees would all be cut off at max_size, and so be of one size.
    deepest = min(_STARTING_DEPTHS[1], tables.max_depth, max(1, tables.max_size.bit_length() - 1))
    shallowest = max(0, min(_STARTING_DEPTHS[0], deepest - 1))
    _ramped_half_and_half(genes, shallowest, deepest, tables, context.key())
    draw_constants(genes, np.arange(count), vocabulary, tables, context)
    return genes


def draw_constants(
    genes: Nodes, rows: Integers, vocabulary: Vocabulary, tables: TypeTables, context: Context
) -> None:
    """Give a value to each constant that only Python can draw, which kernels leave as NaN."""
    if np.isnan(tables.lows).any():
        in_python = np.isnan(tables.lows) & (vocabulary.kinds == Kind.CONSTANT)
        found, places = (np.isnan(genes["value"][rows]) & in_python[genes["op"][rows]]).nonzero()
        ops = genes["op"][rows[found], places].tolist()
        if ops:
            with seeded_globals(context):
                values = [vocabulary.symbols[op].draw() for op in ops]
            genes["value"][rows[found], places] = values


@inner
def new_value(op: int, tables: TypeTables, stream: Stream) -> float:
    low, high = tables.lows[op], tables.highs[op]
    return low if low == high else low + (high - low) * uniform(stream)


@inner
def _draw_op(
    kind: int, min_sizes: Integers, smallest: int, largest: int, tables: TypeTables, stream: Stream
) -> int:
    """A random op of this type whose smallest tree has a size in the range; -1 if there is none."""
    total = 0.0
    for group in range(len(tables.groups)):
        op, count = tables.groups[group, 0], tables.groups[group, 1]
        if tables.fits[kind, op] and smallest <= min_sizes[op] <= largest:
            total += count * tables.weights[op]
    left, chosen = total * uniform(stream), -1
    for group in range(len(tables.groups)):
        op, count = tables.groups[group, 0], tables.groups[group, 1]
        if left >= 0 and tables.fits[kind, op] and smallest <= min_sizes[op] <= largest:
            chosen = op + min(int64(left / tables.weights[op]), count - 1)
            left -= count * tables.weights[op]
    return chosen


@inner
def grow(
    tree: Nodes, spec: TreeSpec, tables: TypeTables, pending: Integers, stream: Stream
) -> None:
    """Write a random tree. `pending` has three columns and `max_size` rows.

    A node's budget of nodes is split among its arguments, so a tight one makes no tree lopsided.
    """
    deepest = len(tables.min_size_of_op) - 1
    pending[0, 0], pending[0, 1], pending[0, 2] = spec.kind, 0, spec.max_size
    waiting, size, unspent = 1, 0, 0
    while waiting:
        waiting -= 1
        kind, depth, budget = (
            pending[waiting, 0],
            pending[waiting, 1],
            pending[waiting, 2] + unspent,
        )
        level = min(spec.max_depth - depth, deepest)
        min_sizes = tables.min_size_of_op[level]
        branch = depth < spec.depth and (spec.full or depth == 0 or uniform(stream) > _LEAF_CHANCE)
        op = _draw_op(kind, min_sizes, 2 if branch else 1, budget if branch else 1, tables, stream)
        if op < 0:
            op = _draw_op(kind, min_sizes, 1, tables.min_size_of_type[level, kind], tables, stream)
        put(tree, size, op, 1, new_value(op, tables, stream))
        size += 1
        arity, below = tables.arities[op], min(spec.max_depth - depth - 1, deepest)
        unspent = budget - 1
        for argument in range(arity - 1, -1, -1):
            wanted = tables.takes[op, argument]
            share = tables.min_size_of_type[below, wanted] + (budget - min_sizes[op]) // arity
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = wanted, depth + 1, share
            waiting, unspent = waiting + 1, unspent - share
    measure_spans(tree, size, tables.arities)


@kernel
def _ramped_half_and_half(
    genes: Nodes, shallowest: int, deepest: int, tables: TypeTables, key: int
) -> None:
    """Fill empty rows with equal numbers of trees of each depth, half full and half grown."""
    stream, pending = new_stream(), np.empty((tables.max_size, 3), np.int64)
    for slot in range(len(genes)):
        restart(stream, key, slot)
        depth = shallowest + slot // 2 % (deepest - shallowest + 1)
        spec = TreeSpec(0, tables.max_size, tables.max_depth, depth, slot % 2 == 0)
        grow(genes[slot], spec, tables, pending, stream)
