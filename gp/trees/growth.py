"""Random trees: Koza's full and grow methods, made to respect types and a budget of nodes."""

from typing import NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.operators.deap_variation import seeded_globals
from gp.engine.streams import Stream, new_stream, restart, uniform
from gp.trees.nodes import NODE, Integers, Nodes, measure_spans, put
from gp.trees.rules import Rules
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, int64, kernel
from primitives.primitive_set import refuse_unusable

_STARTING_DEPTHS = (2, 6)  # Koza's ramp
_LEAF_CHANCE = 0.3  # in the grow method; Koza's share of terminals stunts sets with many inputs


class Plan(NamedTuple):
    """The tree to grow: what it gives, what room it has, and what shape is wished."""

    kind: int
    most_nodes: int
    most_depth: int
    depth: int
    full: bool


def random_trees(count: int, vocabulary: Vocabulary, rules: Rules, context: Context) -> Nodes:
    """A row for each, by Koza's ramped half-and-half."""
    refuse_unusable(vocabulary.pset)
    genes = np.zeros((count, rules.max_size), NODE)
    # Deeper full trees would all be cut off at max_size, and so be of one size.
    deepest = min(_STARTING_DEPTHS[1], rules.max_depth, max(1, rules.max_size.bit_length() - 1))
    shallowest = max(0, min(_STARTING_DEPTHS[0], deepest - 1))
    _ramped_half_and_half(genes, shallowest, deepest, rules, context.key())
    draw_constants(genes, np.arange(count), vocabulary, rules, context)
    return genes


def draw_constants(
    genes: Nodes, rows: Integers, vocabulary: Vocabulary, rules: Rules, context: Context
) -> None:
    """Give a value to each constant that a kernel had to leave as NaN."""
    if np.isnan(rules.lows).any():
        in_python = np.isnan(rules.lows) & (vocabulary.kinds == Kind.CONSTANT)
        found, places = (np.isnan(genes["value"][rows]) & in_python[genes["op"][rows]]).nonzero()
        ops = genes["op"][rows[found], places].tolist()
        if ops:
            with seeded_globals(context):
                values = [vocabulary.symbols[op].draw() for op in ops]
            genes["value"][rows[found], places] = values


@inner
def new_value(op: int, rules: Rules, stream: Stream) -> float:
    low, high = rules.lows[op], rules.highs[op]
    return low if low == high else low + (high - low) * uniform(stream)


@inner
def _draw_op(
    kind: int, least: Integers, smallest: int, largest: int, rules: Rules, stream: Stream
) -> int:
    """An op of this type whose smallest tree has a size in the range; -1 if there is none."""
    total = 0.0
    for run in range(len(rules.runs)):
        op, count = rules.runs[run, 0], rules.runs[run, 1]
        if rules.fits[kind, op] and smallest <= least[op] <= largest:
            total += count * rules.weights[op]
    left, chosen = total * uniform(stream), -1
    for run in range(len(rules.runs)):
        op, count = rules.runs[run, 0], rules.runs[run, 1]
        if left >= 0 and rules.fits[kind, op] and smallest <= least[op] <= largest:
            chosen = op + min(int64(left / rules.weights[op]), count - 1)
            left -= count * rules.weights[op]
    return chosen


@inner
def grow(tree: Nodes, plan: Plan, rules: Rules, pending: Integers, stream: Stream) -> None:
    """Write a random tree. `pending` has three columns and a row for each node there is room for.

    Each open argument holds its share of the nodes, so a tight budget makes no tree lopsided.
    """
    deepest = len(rules.least_for_op) - 1
    pending[0, 0], pending[0, 1], pending[0, 2] = plan.kind, 0, plan.most_nodes
    waiting, size, unspent = 1, 0, 0
    while waiting:
        waiting -= 1
        kind, depth, room = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] + unspent
        level = min(plan.most_depth - depth, deepest)
        least = rules.least_for_op[level]
        branch = depth < plan.depth and (plan.full or depth == 0 or uniform(stream) > _LEAF_CHANCE)
        op = _draw_op(kind, least, 2 if branch else 1, room if branch else 1, rules, stream)
        if op < 0:
            op = _draw_op(kind, least, 1, rules.least_for_type[level, kind], rules, stream)
        put(tree, size, op, 1, new_value(op, rules, stream))
        size += 1
        arity, below = rules.arities[op], min(plan.most_depth - depth - 1, deepest)
        unspent = room - 1
        for argument in range(arity - 1, -1, -1):
            wanted = rules.takes[op, argument]
            share = rules.least_for_type[below, wanted] + (room - least[op]) // arity
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = wanted, depth + 1, share
            waiting, unspent = waiting + 1, unspent - share
    measure_spans(tree, size, rules.arities)


@kernel
def _ramped_half_and_half(
    genes: Nodes, shallowest: int, deepest: int, rules: Rules, key: int
) -> None:
    """Fill empty rows with equal numbers of trees of each depth, half full and half grown."""
    stream, pending = new_stream(), np.empty((rules.max_size, 3), np.int64)
    for slot in range(len(genes)):
        restart(stream, key, slot)
        depth = shallowest + slot // 2 % (deepest - shallowest + 1)
        plan = Plan(0, rules.max_size, rules.max_depth, depth, slot % 2 == 0)
        grow(genes[slot], plan, rules, pending, stream)
