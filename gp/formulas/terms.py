"""A fresh library of small terms for each generation, from which mutations take their material."""

import math
from typing import NamedTuple

from gp.engine.pareto import Floats
from gp.engine.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.anatomy import append, append_leaf, combine, enclose
from gp.formulas.language import ABSENT, Calculus, Ops
from gp.formulas.sweeps import SWEEP_ROWS, Rows, Tiles, forward, magnitude
from gp.trees.nodes import Integers, Nodes, copy_subtree, put
from primitives.addresses import pointer
from primitives.jit import inner, kernel

TERM_NODES = 48
GLANCE_ROWS = 32
"""Enough rows to tell a subtree's scale."""

_BORROWED_NODES = 9


class Library(NamedTuple):
    trees: Nodes
    values: Floats


@inner
def signed_spread(stream: Stream, low: float, high: float) -> float:
    """A number of either sign, whose size is spread evenly over the decades between the two."""
    size = low * math.exp(uniform(stream) * math.log(high / low))
    return size if uniform(stream) < 0.5 else -size


@inner
def apply_function(
    tree: Nodes, at: int, op: int, scale: float, ops: Ops, arities: Integers, stream: Stream
) -> None:
    """Put the subtree at `at`, whose values are about `scale` in size, through a function.

    Its argument is left as it is or brought to where functions bend, so units do not matter.
    """
    if uniform(stream) < 0.5 or not 0.02 < scale < 50:
        factor = signed_spread(stream, 0.3, 4.0 if uniform(stream) < 0.7 else 30.0)
        has_domain = (op == ops.log) | (op == ops.sqrt) | (op == ops.pow)
        combine(tree, at, ops.mul, ops.constant, (abs(factor) if has_domain else factor) / scale)
        scale = abs(factor)
    if uniform(stream) < 0.25 or op == ops.square:
        combine(tree, at, ops.add, ops.constant, signed_spread(stream, 0.3, 3.0) * min(scale, 3.0))
    enclose(tree, at, op)
    for _ in range(arities[op] - 1):
        if uniform(stream) < 0.5:
            append_leaf(tree, at, ops.constant, signed_spread(stream, 0.3, 3.0))
        else:
            append_leaf(tree, at, below(stream, ops.constant), 0.0)


@inner
def _draw_atom(atom: Nodes, donors: Nodes, ops: Ops, stream: Stream) -> None:
    """An input, or a small part of some formula in the population."""
    put(atom, 0, below(stream, ops.constant), 1, 0.0)
    if uniform(stream) < 0.35:
        donor = donors[below(stream, len(donors))]
        at = below(stream, donor[0]["span"])
        if donor[at]["span"] <= _BORROWED_NODES and donor[at]["op"] != ops.constant:
            copy_subtree(donor, at, atom, 0)


@kernel
def fill_library(
    library: Library,
    donors: Nodes,
    nonlinear: Integers,
    rows: Rows,
    calculus: Calculus,
    ops: Ops,
    tiles: Tiles,
    key: int,
) -> None:
    stream, count = new_stream(), len(rows.target)
    atom = library.trees[len(library.values)]
    for slot in range(len(library.values)):
        restart(stream, key, slot)
        term = library.trees[slot]
        _draw_atom(term, donors, ops, stream)
        bent = len(nonlinear) > 0 and uniform(stream) < 0.5
        for _ in range(int(uniform(stream) ** 1.5 * 2.4)):
            _draw_atom(atom, donors, ops, stream)
            choice = uniform(stream)
            op = (
                ops.mul
                if choice < 0.45
                else ops.div
                if choice < 0.75 or not bent
                else ops.sub
                if choice < 0.92
                else ops.add
            )
            enclose(term, 0, ops.mul if op == ABSENT else op)
            append(term, 0, atom, 0)
        if bent:
            forward(term, rows.columns, calculus, tiles, 0, min(count, GLANCE_ROWS))
            scale = magnitude(tiles.values[0], min(count, GLANCE_ROWS))
            apply_function(
                term,
                0,
                nonlinear[below(stream, len(nonlinear))],
                scale,
                ops,
                calculus.arities,
                stream,
            )
            if uniform(stream) < 0.15 and ops.square != ABSENT:
                enclose(term, 0, ops.square)
        elif uniform(stream) < 0.2 and ops.div != ABSENT:
            combine(term, 0, ops.raised, ops.fixed, -1.0)
        elif uniform(stream) < 0.1:
            put(term, 0, ops.constant, 1, 1.0)
        for start in range(0, count, SWEEP_ROWS):
            length = min(SWEEP_ROWS, count - start)
            forward(term, rows.columns, calculus, tiles, start, length)
            values, out = pointer(tiles.values[0], 0.0), library.values[slot, start:]
            for row in range(length):
                out[row] = values[row]
