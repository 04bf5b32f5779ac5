"""Reshape: blind changes of form that keep a subtree at its old scale, so that a fit takes hold."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from gp.formulas.expression.editing import append, combine, enclose
from gp.formulas.expression.ops import ABSENT, Ops
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import KernelData
from gp.formulas.mutation import tuning
from gp.formulas.mutation.terms import (
    TERM_NODES,
    Material,
    TermLibrary,
    apply_function,
    log_uniform,
    scale_of,
)
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put, replace_subtree
from primitives.compiler.jit import inner, kernel

_OWN_PART = 0.1


class Reshapings(NamedTuple):
    """The chance of each. The last takes its term from the subtree itself, if it can."""

    remove: float = 0.25
    replace: float = 0.08
    swap_function: float = 0.0
    apply_function: float = 0.0
    shift_and_raise: float = 0.0
    extend: float = 0.22
    extend_by_own_part: float = _OWN_PART


_REMOVE, _REPLACE, _SWAP, _APPLY, _SHIFT, _EXTEND, _ = range(len(Reshapings._fields))

# Which are possible depends on the function that was drawn, and on the node.
_NO_FUNCTION, _SEVERAL_ARGUMENTS, _UNARY, _UNARY_AT_UNARY_NODE = range(4)
WEIGHTS = (
    Reshapings(shift_and_raise=0.35),
    Reshapings(apply_function=0.12, shift_and_raise=0.23),
    Reshapings(apply_function=0.12, shift_and_raise=0.1, extend=0.35),
    Reshapings(swap_function=0.27, shift_and_raise=0.08),
)
_CUMULATIVE = np.cumsum(WEIGHTS, axis=1)


def reshape(genes: Genes, rows: Indices, material: Material) -> None:
    formulas, library, data, key = material
    reshape_rows(genes, rows, _CUMULATIVE, library, data, formulas.workspace, key)


@inner
def _some_power(stream: Stream) -> float:
    return tuning.POWERS[below(stream, len(tuning.POWERS))]


@inner
def _remove(tree: Nodes, at: int, scale: float, ops: Ops, spare: Nodes, stream: Stream) -> None:
    """Put one of the node's arguments, or a number, in its place."""
    child = at + 1
    if tree[at]["span"] == 1 or uniform(stream) < tuning.REMOVE_TO_NUMBER:
        put(spare, 0, ops.constant, 1, scale)
    else:
        if child + tree[child]["span"] < at + tree[at]["span"] and uniform(stream) < 0.5:
            child += tree[child]["span"]
        copy_subtree(tree, child, spare, 0)
    replace_subtree(tree, at, spare)


@inner
def _extend(
    tree: Nodes, at: int, scale: float, term: Nodes, term_scale: float, ops: Ops, stream: Stream
) -> None:
    """Make n/t, n*t, n*(1 + c*t)**k or n + c*t of the node n and a term t."""
    form = uniform(stream)
    in_bracket = form - tuning.EXTEND_BY_DIVISOR - tuning.EXTEND_BY_FACTOR
    added = in_bracket >= tuning.EXTEND_BY_BRACKET
    enclose(tree, at, ops.add if added else ops.mul)
    new = append(tree, at, term)
    if added:
        alike = 1 / tuning.LIKE_SCALE < abs(scale / term_scale) < tuning.LIKE_SCALE
        unit = alike and uniform(stream) < tuning.UNIT_COEFFICIENT
        size = log_uniform(stream, tuning.NEW_TERM) * scale / term_scale
        combine(tree, new, ops.mul, ops.constant, math.copysign(1.0, size) if unit else size)
    elif in_bracket > 0:
        size, unit = (
            log_uniform(stream, tuning.NEW_TERM) / term_scale,
            in_bracket < tuning.BRACKET_OF_UNIT_TERM,
        )
        combine(tree, new, ops.mul, ops.constant, math.copysign(1.0, size) if unit else size)
        combine(tree, new, ops.add, ops.constant, 1.0)
        combine(tree, new, ops.raised, ops.fixed, _some_power(stream))
    elif form < tuning.EXTEND_BY_DIVISOR and ops.div != ABSENT:
        combine(tree, new, ops.raised, ops.fixed, -1.0)


@inner
def _shift_and_raise(tree: Nodes, at: int, scale: float, ops: Ops, stream: Stream) -> None:
    """Make n + c, n**k or (n + c)**k."""
    form = uniform(stream)
    if form < tuning.SHIFT:
        combine(tree, at, ops.add, ops.constant, log_uniform(stream, tuning.SHIFT_SIZE) * scale)
    if form > 1 - tuning.RAISE:
        combine(tree, at, ops.raised, ops.fixed, _some_power(stream))


@inner
def _swap_function(tree: Nodes, at: int, op: int, ops: Ops, stream: Stream) -> None:
    """Such as cos(u) for u**2. A shift makes up for the functions' different values at 0."""
    tree[at]["op"] = op
    if uniform(stream) < tuning.SHIFT_AFTER_SWAP:
        combine(tree, at, ops.add, ops.constant, log_uniform(stream, tuning.SWAP_SHIFT_SIZE))


@inner
def _choose(draw: float, cumulative: Floats, functions: int, arity: int, node_arity: int) -> int:
    case = _SEVERAL_ARGUMENTS if functions else _NO_FUNCTION
    if arity == 1:
        case = _UNARY_AT_UNARY_NODE if node_arity == 1 else _UNARY
    form = 0
    while form < _EXTEND and draw >= cumulative[case, form]:
        form += 1
    return form


@kernel
def reshape_rows(
    genes: Nodes,
    rows: Integers,
    cumulative: Floats,
    library: TermLibrary,
    data: KernelData,
    workspace: Workspace,
    key: int,
) -> None:
    """`cumulative` has the running sums of each row of `WEIGHTS`."""
    stream, spare = new_stream(), np.empty(genes.shape[1], NODE)
    ops, op_table, functions = workspace.ops, data.op_table, library.functions
    reused = np.empty(tuning.REUSED_NODES, NODE)
    for row in rows:
        restart(stream, key, row)
        tree = genes[row]
        for _ in range(1 if uniform(stream) < tuning.ONE_RESHAPING else 2):
            size = tree[0]["span"]
            if size + 2 * TERM_NODES + tuning.RESHAPING_GROWTH > len(tree):
                break
            at = 0 if uniform(stream) < tuning.RESHAPE_AT_ROOT else below(stream, size)
            scale = scale_of(tree[at:], data, workspace)
            term, draw = library.trees[below(stream, len(library.values))], uniform(stream)
            own = (
                at + below(stream, tree[at]["span"])
                if draw > 1 - _OWN_PART
                else below(stream, size)
            )
            if 1 < tree[own]["span"] <= len(reused) and uniform(stream) < tuning.REUSE_OWN_SUBTREE:
                term = reused
                copy_subtree(tree, own, term, 0)
            term_scale = scale_of(term, data, workspace)
            op = functions[below(stream, len(functions))] if len(functions) else ops.add
            arity = op_table[op].arity
            form = _choose(draw, cumulative, len(functions), arity, op_table[tree[at]["op"]].arity)
            if form == _REMOVE:
                _remove(tree, at, scale, ops, spare, stream)
            elif form == _REPLACE:
                replace_subtree(tree, at, term)
            elif form == _SWAP:
                _swap_function(tree, at, op, ops, stream)
            elif form == _APPLY:
                apply_function(tree, at, op, arity, abs(scale), ops, stream)
            elif form == _SHIFT:
                _shift_and_raise(tree, at, scale, ops, stream)
            else:
                _extend(tree, at, scale, term, term_scale, ops, stream)
            ratio = scale / scale_of(tree[at:], data, workspace)
            changed = not 1 / tuning.SCALE_CHANGE < ratio < tuning.SCALE_CHANGE
            if changed or uniform(stream) < tuning.RESTORE_SCALE:
                combine(tree, at, ops.mul, ops.constant, ratio)
