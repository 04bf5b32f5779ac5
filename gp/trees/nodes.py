"""The packed form of a tree, and the edits that operators are built from.

A tree is a row of nodes in prefix order. Each node knows the `span` of its subtree, so a row's
length is its root's span, and a node's next sibling is one span further on. Unused nodes at the
end of a row are zero.
"""

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.jit import inner

NODE = np.dtype([("op", np.int32), ("span", np.int32), ("value", np.float64)], align=True)
"""`op` indexes the vocabulary. `value` is a numeric leaf's number, and 0 for a function."""

Nodes = NDArray[np.void]
Integers = NDArray[np.int64]

MAX_NODES = 10_000
MAX_DEPTH = 1_000


@inner
def put(tree: Nodes, at: int, op: int, span: int, value: float) -> None:
    node = tree[at]
    node["op"], node["span"], node["value"] = op, span, value


@inner
def copy_subtree(source: Nodes, start: int, target: Nodes, at: int) -> int:
    """Copy the subtree at `start` to `at` in another row. Returns where it ends there."""
    span = source[start]["span"]
    for offset in range(span):
        target[at + offset] = source[start + offset]
    return at + span


@inner
def replace_subtree(tree: Nodes, at: int, subtree: Nodes) -> None:
    """Put `subtree` in place of the one at `at`. The row must be wide enough."""
    size, end = tree[0]["span"], at + tree[at]["span"]
    growth = subtree[0]["span"] - tree[at]["span"]
    if growth > 0:
        for index in range(size - 1, end - 1, -1):
            tree[index + growth] = tree[index]
    elif growth < 0:
        for index in range(end, size):
            tree[index + growth] = tree[index]
        for index in range(size + growth, size):
            put(tree, index, 0, 0, 0.0)
    for index in range(at):
        if index + tree[index]["span"] > at:
            tree[index]["span"] += growth
    copy_subtree(subtree, 0, tree, at)


@inner
def measure_spans(tree: Nodes, size: int, arities: Integers) -> None:
    """Fill in the spans of `size` nodes whose ops are in place."""
    for index in range(size - 1, -1, -1):
        end = index + 1
        for _ in range(arities[tree[index]["op"]]):
            end += tree[end]["span"]
        tree[index]["span"] = end - index


@inner
def locate(tree: Nodes, at: int) -> tuple[int, int, int]:
    """A node's depth, its parent (-1 for the root), and which argument of the parent it is."""
    depth, parent, argument, node = 0, -1, 0, 0
    while node != at:
        depth, parent, argument, node = depth + 1, node, 0, node + 1
        while node + tree[node]["span"] <= at:
            argument, node = argument + 1, node + tree[node]["span"]
    return depth, parent, argument


@inner
def height(tree: Nodes, at: int, scratch: Integers) -> int:
    """The most edges from the node at `at` down to a leaf. `scratch` needs an entry a level."""
    depth = deepest = 0
    for index in range(at, at + tree[at]["span"]):
        while depth > 0 and scratch[depth - 1] <= index:
            depth -= 1
        deepest = max(deepest, depth)
        scratch[depth] = index + tree[index]["span"]
        depth += 1
    return deepest
