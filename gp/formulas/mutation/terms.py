"""A fresh library of small terms for each generation, from which mutations take their material."""

import math
from typing import NamedTuple

from gp.engine.genome import Floats
from gp.engine.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, append_leaf, combine, enclose
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import TILE_ROWS, KernelData, forward, magnitude
from gp.trees.nodes import Integers, Nodes, copy_subtree, put
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64, kernel

TERM_NODES = 48
GLANCE_ROWS = 32
"""Enough rows to tell a subtree's scale."""

_BORROWED_NODES = 9


class Library(NamedTuple):
    trees: Nodes
    """With a spare row at the end."""
    values: Floats
    functions: Integers
    """The ops other than + - * /."""


@inner
def signed_spread(stream: Stream, low: float, high: float) -> float:
    """A number of either sign, whose size is spread evenly over the decades between the two."""
    size = low * math.exp(uniform(stream) * math.log(high / low))
    return size if uniform(stream) < 0.5 else -size


@inner
def apply_function(
    tree: Nodes, at: int, op: int, arity: int, scale: float, ops: Ops, stream: Stream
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
    for _ in range(arity - 1):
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


@inner
def _draw_operator(bent: bool, ops: Ops, stream: Stream) -> int:
    """Sums only go inside a function, since a graft adds terms anyway."""
    choice = uniform(stream)
    op = ops.mul if choice < 0.45 else ops.div
    if bent and choice >= 0.75:
        op = ops.sub if choice < 0.92 else ops.add
    return ops.mul if op == ABSENT else op


@inner
def scale_of(tree: Nodes, rows: KernelData, workspace: Workspace) -> float:
    """The typical size of a tree's values, with the sign of the first."""
    count, tiles = min(len(rows.target), GLANCE_ROWS), workspace.tiles
    forward(tree, rows.op_table, tiles, int64(0), count)
    return math.copysign(magnitude(tiles.values[0], count), pointer(tiles.values[0], 0.0)[0])


@inner
def _compute(term: Nodes, rows: KernelData, workspace: Workspace, out: Floats) -> None:
    for start in range(0, len(rows.target), TILE_ROWS):
        length = min(TILE_ROWS, len(rows.target) - start)
        forward(term, rows.op_table, workspace.tiles, start, length)
        values, part = pointer(workspace.tiles.values[0], 0.0), out[start:]
        for row in range(length):
            part[row] = values[row]


@kernel
def fill_library(
    library: Library, donors: Nodes, rows: KernelData, workspace: Workspace, key: int
) -> None:
    stream, ops, functions = new_stream(), workspace.ops, library.functions
    atom = library.trees[len(library.values)]
    for slot in range(len(library.values)):
        restart(stream, key, slot)
        term, root = library.trees[slot], int64(0)
        _draw_atom(term, donors, ops, stream)
        bent = len(functions) > 0 and uniform(stream) < 0.5
        for _ in range(int(uniform(stream) ** 1.5 * 2.4)):
            _draw_atom(atom, donors, ops, stream)
            enclose(term, root, _draw_operator(bent, ops, stream))
            append(term, root, atom)
        if bent:
            op, scale = (
                functions[below(stream, len(functions))],
                abs(scale_of(term, rows, workspace)),
            )
            apply_function(term, root, op, rows.op_table[op].arity, scale, ops, stream)
            if uniform(stream) < 0.15 and ops.square != ABSENT:
                enclose(term, root, ops.square)
        elif uniform(stream) < 0.2 and ops.div != ABSENT:
            combine(term, root, ops.raised, ops.fixed, -1.0)
        elif uniform(stream) < 0.1:
            put(term, 0, ops.constant, 1, 1.0)
        _compute(term, rows, workspace, library.values[slot])
