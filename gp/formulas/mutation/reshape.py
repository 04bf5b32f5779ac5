"""Blind changes of form that keep the changed part at its old scale, so a fit can take hold."""

import math

import numpy as np

from gp.engine.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, combine, enclose
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.mutation.terms import TERM_NODES, Library, apply_function, scale_of, signed_spread
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put, replace_subtree
from primitives.compiler.jit import inner, kernel

_REUSED_NODES = 13  # of the formula's own, in place of a term from the library
_POWERS = (-1.0, -1.0, -1.0, 0.5, 0.5, -0.5, -0.5, 2.0, 2.0, -2.0)


@inner
def _some_power(stream: Stream) -> float:
    return _POWERS[below(stream, len(_POWERS))]


@inner
def _remove(tree: Nodes, at: int, scale: float, ops: Ops, piece: Nodes, stream: Stream) -> None:
    """Put one of the node's arguments, or a number, in its place."""
    child = at + 1
    if tree[at]["span"] == 1 or uniform(stream) < 0.2:
        put(piece, 0, ops.constant, 1, scale)
    else:
        if child + tree[child]["span"] < at + tree[at]["span"] and uniform(stream) < 0.5:
            child += tree[child]["span"]
        copy_subtree(tree, child, piece, 0)
    replace_subtree(tree, at, piece)


@inner
def _extend(
    tree: Nodes, at: int, scale: float, term: Nodes, term_scale: float, ops: Ops, stream: Stream
) -> None:
    """Make n*t, n/t, n*(1 + c*t)**k or n + c*t of the node n and a term t."""
    form = uniform(stream)
    enclose(tree, at, ops.mul if form < 0.7 else ops.add)
    new = append(tree, at, term)
    if form < 0.1 and ops.div != ABSENT:
        combine(tree, new, ops.raised, ops.fixed, -1.0)
    elif 0.3 < form < 0.7:
        size = signed_spread(stream, 0.05, 1.0) / term_scale
        combine(tree, new, ops.mul, ops.constant, math.copysign(1.0, size) if form < 0.4 else size)
        combine(tree, new, ops.add, ops.constant, 1.0)
        combine(tree, new, ops.raised, ops.fixed, _some_power(stream))
    elif form >= 0.7:
        unit = 0.1 < abs(scale / term_scale) < 10 and uniform(stream) < 0.3
        size = signed_spread(stream, 0.05, 1.0) * scale / term_scale
        combine(tree, new, ops.mul, ops.constant, math.copysign(1.0, size) if unit else size)


@inner
def _bend(tree: Nodes, at: int, op: int, scale: float, ops: Ops, stream: Stream) -> None:
    """Make f(a + c*n) - f(a) of the node n: the same near 0, but curved further out."""
    anchor = 1.0 if op == ops.log or op == ops.sqrt else 0.0
    combine(tree, at, ops.mul, ops.constant, signed_spread(stream, 0.1, 1.5) / abs(scale))
    combine(tree, at, ops.add, ops.constant, anchor)
    enclose(tree, at, op)
    level = combine(tree, at, ops.add, ops.constant, anchor)
    enclose(tree, level, op)
    combine(tree, level, ops.mul, ops.constant, -1.0)


@inner
def _correct(
    tree: Nodes, at: int, op: int, term: Nodes, term_scale: float, ops: Ops, stream: Stream
) -> None:
    """Bring in bend(t)/t or its inverse, which is a constant for a small t, as sin(t)/t is."""
    if uniform(stream) < 0.5:
        enclose(tree, at, ops.mul)
        at = append(tree, at, term)
    else:
        replace_subtree(tree, at, term)
    _bend(tree, at, op, term_scale, ops, stream)
    enclose(tree, at, ops.mul)
    combine(tree, append(tree, at, term), ops.raised, ops.fixed, -1.0)
    combine(tree, at, ops.raised, ops.fixed, 1.0 if uniform(stream) < 0.5 else -1.0)


@inner
def _shift_and_raise(tree: Nodes, at: int, scale: float, ops: Ops, stream: Stream) -> None:
    """Make n + c, n**k or (n + c)**k."""
    form = uniform(stream)
    if form < 0.75:
        combine(tree, at, ops.add, ops.constant, signed_spread(stream, 0.1, 3.0) * scale)
    if form > 0.25:
        combine(tree, at, ops.raised, ops.fixed, _some_power(stream))


@inner
def _swap_function(tree: Nodes, at: int, op: int, ops: Ops, stream: Stream) -> None:
    """Such as cos(u) for u**2. A shift makes up for the functions' different values at 0."""
    tree[at]["op"] = op
    if uniform(stream) < 0.6:
        combine(tree, at, ops.add, ops.constant, signed_spread(stream, 0.5, 2.0))


@kernel
def reshape(
    genes: Nodes,
    chosen: Integers,
    library: Library,
    rows: KernelData,
    workspace: Workspace,
    key: int,
) -> None:
    stream, piece = new_stream(), np.empty(genes.shape[1], NODE)
    ops, op_table, nonlinear = workspace.ops, rows.op_table, library.functions
    reused = np.empty(_REUSED_NODES, NODE)
    for row in chosen:
        restart(stream, key, row)
        tree = genes[row]
        for _ in range(1 if uniform(stream) < 0.7 else 2):
            if tree[0]["span"] + 2 * TERM_NODES + 20 > len(tree):
                break
            at = 0 if uniform(stream) < 0.1 else below(stream, tree[0]["span"])
            scale = scale_of(tree[at:], rows, workspace)
            term, choice = library.trees[below(stream, len(library.values))], uniform(stream)
            own = (
                at + below(stream, tree[at]["span"])
                if choice > 0.9
                else below(stream, tree[0]["span"])
            )
            if 1 < tree[own]["span"] <= _REUSED_NODES and uniform(stream) < 0.5:
                term = reused
                copy_subtree(tree, own, term, 0)
            term_scale = scale_of(term, rows, workspace)
            op = nonlinear[below(stream, len(nonlinear))] if len(nonlinear) else ops.add
            arity = op_table[op].arity
            if choice < 0.25:
                _remove(tree, at, scale, ops, piece, stream)
            elif choice < 0.33:
                replace_subtree(tree, at, term)
            elif choice < 0.6 and arity == 1 == op_table[tree[at]["op"]].arity:
                _swap_function(tree, at, op, ops, stream)
            elif choice < 0.45 and len(nonlinear):
                apply_function(tree, at, op, arity, abs(scale), ops, stream)
            elif choice < 0.58 and arity == 1:
                _bend(tree, at, op, scale, ops, stream)
            elif choice < 0.68:
                _shift_and_raise(tree, at, scale, ops, stream)
            elif choice > 0.9 and arity == 1:
                _correct(tree, at, op, term, term_scale, ops, stream)
            else:
                _extend(tree, at, scale, term, term_scale, ops, stream)
            ratio = scale / scale_of(tree[at:], rows, workspace)
            if not 0.2 < ratio < 5 or uniform(stream) < 0.3:
                combine(tree, at, ops.mul, ops.constant, ratio)
