"""Random trees: Koza's full and grow methods, made to respect types and a budget of nodes."""

from typing import NamedTuple

import numpy as np

from gp.engine.streams import Stream, new_stream, restart, uniform
from gp.trees.nodes import Integers, Nodes, measure_spans, put
from gp.trees.rules import Rules
from primitives.jit import inner, kernel

_LEAF_CHANCE = 0.3  # in the grow method; Koza's share of terminals stunts sets with many inputs


class Plan(NamedTuple):
    """The tree to grow: what it gives, what room it has, and what shape is wished."""

    kind: int
    most_nodes: int
    most_depth: int
    depth: int
    full: bool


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
    for op in range(len(least)):
        if rules.fits[kind, op] and smallest <= least[op] <= largest:
            total += rules.weights[op]
    left, chosen = total * uniform(stream), -1
    for op in range(len(least)):
        if left >= 0 and rules.fits[kind, op] and smallest <= least[op] <= largest:
            left, chosen = left - rules.weights[op], op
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
def ramped_half_and_half(
    genes: Nodes, shallowest: int, deepest: int, rules: Rules, key: int
) -> None:
    """Fill empty rows with equal numbers of trees of each depth, half full and half grown."""
    stream, pending = new_stream(), np.empty((rules.max_size, 3), np.int64)
    for slot in range(len(genes)):
        restart(stream, key, slot)
        depth = shallowest + slot // 2 % (deepest - shallowest + 1)
        plan = Plan(0, rules.max_size, rules.max_depth, depth, slot % 2 == 0)
        grow(genes[slot], plan, rules, pending, stream)
