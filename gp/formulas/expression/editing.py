"""Reading a formula as sums of products, and editing it in place."""

from typing import Any

import numpy as np

from gp.formulas.expression.ops import Ops, is_number, is_parameter
from gp.trees.nodes import Integers, Nodes, copy_subtree, put
from primitives.compiler.jit import inner, int64, kernel

NO_PARENT = -2


@inner
def is_sum(op: Any, ops: Ops) -> Any:
    return (op == ops.add) | (op == ops.sub)


@inner
def is_product(op: int, ops: Ops) -> bool:
    powers = (op == ops.square) | (op == ops.cube) | (op == ops.sqrt) | (op == ops.raised)
    return powers | (op == ops.mul) | (op == ops.div) | (op == ops.neg)


@inner
def is_test(op: int, ops: Ops) -> bool:
    return (op == ops.greater) | (op == ops.less)


@inner
def ignores_scale(op: int, ops: Ops) -> bool:
    """Whether a constant outside the function could stand for a factor on its argument."""
    piecewise = (op == ops.min) | (op == ops.max) | (op == ops.step)
    return is_product(op, ops) | (op == ops.log) | (op == ops.pow) | piecewise | is_test(op, ops)


@inner
def find_parent_ops(tree: Nodes, parents: Integers) -> None:
    parents[0] = NO_PARENT
    for index in range(tree[0]["span"]):
        child = index + 1
        while child < index + tree[index]["span"]:
            parents[child] = tree[index]["op"]
            child += tree[child]["span"]


@inner
def _first_factor(tree: Nodes, at: int, ops: Ops) -> int:
    while tree[at]["op"] in (ops.mul, ops.div, ops.scaled):
        at += 1
    return at


@inner
def coefficient_of(tree: Nodes, at: int, ops: Ops) -> int:
    """Where the constant stands that the term at `at` begins with; -1 if it has none."""
    at = _first_factor(tree, at, ops)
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
        first = _first_factor(tree, at, ops)
        if tree[first]["op"] == ops.constant or is_parameter(tree[first]["op"], ops):
            linear[first] = wanted
        at += tree[at]["span"]


def inner_constants(tree: Nodes, ops: Ops) -> Integers:
    """Where the constants stand that are no coefficients of top-level terms."""
    linear = np.empty(tree[0]["span"], np.int64)
    _mark_linear(tree, ops, linear)
    return np.flatnonzero((tree["op"][: len(linear)] == ops.constant) & (linear == 0))


def is_linear(tree: Nodes, ops: Ops) -> bool:
    """Whether it only adds up inputs and scales them."""
    kinds = tree["op"][: tree[0]["span"]]
    is_input, is_scaling = kinds < ops.constant, np.flatnonzero(kinds == ops.mul)
    second = is_scaling + 1 + tree["span"][is_scaling + 1]
    scales = is_number(kinds[is_scaling + 1], ops) | is_number(kinds[second], ops)
    others = (
        is_input | is_number(kinds, ops) | is_sum(kinds, ops) | np.isin(kinds, (ops.mul, ops.neg))
    )
    return bool(scales.all() and others.all())


@kernel
def _mark_linear(tree: Nodes, ops: Ops, linear: Integers) -> None:
    mark_linear(tree, ops, linear, True)


@inner
def find_hidden_factors(tree: Nodes, ops: Ops, parents: Integers, places: Integers) -> int:
    """List the terms that rely on a factor of 1, as in `a + b` and `sin(a)`. Returns their count.

    In other units it would be some other number. `parents` is scratch memory.
    """
    find_parent_ops(tree, parents)
    count = 0
    for start in range(tree[0]["span"]):
        op, parent = tree[start]["op"], parents[start]
        if is_sum(parent, ops) or (is_product(parent, ops) and not is_sum(op, ops)):
            continue
        at, spare = start, ignores_scale(parent, ops)
        while at < start + tree[start]["span"]:
            if is_sum(tree[at]["op"], ops):
                at += 1
                continue
            first = tree[_first_factor(tree, at, ops)]["op"]
            if not (is_number(first, ops) or is_test(first, ops) or first == ops.branch):
                places[count], count, spare = at, count + (not spare), False
            at += tree[at]["span"]
    return count


def hidden_factors(tree: Nodes, ops: Ops) -> list[int]:
    parents, places = np.empty((2, len(tree)), np.int64)
    return sorted(places[: find_hidden_factors(tree, ops, parents, places)].tolist())


def prepend_factor(tree: Nodes, at: int, ops: Ops) -> int:
    """Begin the product at `at` with a constant of 1. Returns where that stands."""
    at = _first_factor(tree, at, ops)
    enclose(tree, at, ops.mul)
    _open_gap(tree, at, at + 1, 1)
    put(tree, at + 1, ops.constant, 1, 1.0)
    return at + 1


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
