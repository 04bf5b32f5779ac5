"""Reading a formula as sums of products, and editing it in place."""

import numpy as np

from gp.formulas.expression.ops import Ops
from gp.trees.nodes import Integers, Nodes, copy_subtree, put
from primitives.compiler.jit import inner, int64, kernel

NO_PARENT = -2


@inner
def is_sum(op: int, ops: Ops) -> bool:
    return (op == ops.add) | (op == ops.sub)


@inner
def is_product(op: int, ops: Ops) -> bool:
    powers = (op == ops.square) | (op == ops.cube) | (op == ops.sqrt) | (op == ops.raised)
    return powers | (op == ops.mul) | (op == ops.div) | (op == ops.neg)


@inner
def find_parent_ops(tree: Nodes, parents: Integers) -> None:
    parents[0] = NO_PARENT
    for index in range(tree[0]["span"]):
        child = index + 1
        while child < index + tree[index]["span"]:
            parents[child] = tree[index]["op"]
            child += tree[child]["span"]


@inner
def coefficient_of(tree: Nodes, at: int, ops: Ops) -> int:
    """Where the constant stands that the term at `at` begins with; -1 if it has none."""
    while tree[at]["op"] in (ops.mul, ops.div, ops.scaled):
        at += 1
    return at if tree[at]["op"] == ops.constant else -1


@inner
def mark_linear(tree: Nodes, ops: Ops, linear: Integers, wanted: bool) -> None:
    """If `wanted`, mark the coefficients of the top-level terms, in which the formula is linear."""
    for index in range(tree[0]["span"]):
        linear[index] = 0
    at = 0
    while at < tree[0]["span"]:
        if is_sum(tree[at]["op"], ops):
            at += 1
            continue
        coefficient = coefficient_of(tree, at, ops)
        if coefficient >= 0:
            linear[coefficient] = wanted
        at += tree[at]["span"]


def inner_constants(tree: Nodes, ops: Ops) -> Integers:
    """Where the constants stand that are no coefficients of top-level terms."""
    linear = np.empty(tree[0]["span"], np.int64)
    _mark_linear(tree, ops, linear)
    return np.flatnonzero((tree["op"][: len(linear)] == ops.constant) & (linear == 0))


@kernel
def _mark_linear(tree: Nodes, ops: Ops, linear: Integers) -> None:
    mark_linear(tree, ops, linear, True)


@inner
def _open_gap(tree: Nodes, at: int, where: int, count: int) -> None:
    """Make room for `count` nodes at `where`, inside every subtree that holds the node at `at`."""
    for index in range(tree[0]["span"] - 1, where - 1, -1):
        tree[index + count] = tree[index]
    for index in range(min(at + 1, where)):
        if index + tree[index]["span"] > at:
            tree[index]["span"] += count


@inner
def enclose(tree: Nodes, at: int, op: int) -> None:
    """Make the subtree at `at` the first argument of `op`. Others follow with `append`."""
    span = tree[at]["span"]
    _open_gap(tree, at, at, 1)
    put(tree, at, op, span + 1, 0.0)


@inner
def append(tree: Nodes, at: int, subtree: Nodes) -> int:
    """Give the node at `at` a further argument from another row. Returns where it begins."""
    end = at + tree[at]["span"]
    _open_gap(tree, at, end, int64(subtree[0]["span"]))
    copy_subtree(subtree, 0, tree, end)
    return end


@inner
def append_leaf(tree: Nodes, at: int, op: int, value: float) -> int:
    end = at + tree[at]["span"]
    _open_gap(tree, at, end, 1)
    put(tree, end, op, 1, value)
    return end


@inner
def combine(tree: Nodes, at: int, op: int, leaf: int, value: float) -> int:
    """Turn the subtree at `at` into `op(subtree, leaf)`. Returns where the leaf stands."""
    enclose(tree, at, op)
    return append_leaf(tree, at, leaf, value)
