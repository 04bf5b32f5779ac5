"""A pool of nodes in which `simplify` builds subtrees, each known by where it starts.

Node 0 is the pool's header: its span is the first free place, and its op is 1 after a failure.
"""

from gp.formulas.expression.workspace import Items
from gp.trees.nodes import Nodes, copy_subtree, put
from primitives.compiler.jit import inner, int64

NONE = -1
"""Stands for an empty product or sum."""
SAME_NUMBER = 1e-11
"""The share by which an exact fit may leave two constants apart that are one."""


@inner
def new_leaf(pool: Nodes, op: int, value: float) -> int:
    return _reserve(pool, op, 1, value)


@inner
def _reserve(pool: Nodes, op: int, span: int, value: float) -> int:
    at = int64(pool[0]["span"])
    if op < 0 or at + span > len(pool):
        pool[0]["op"] = 1
        return NONE
    pool[0]["span"] += span
    put(pool, at, op, span, value)
    return at


@inner
def join(pool: Nodes, op: int, first: int, second: int) -> int:
    """`op` of one subtree or two. It fails if the set lacks the op or the pool is full."""
    if first == NONE or pool[0]["op"]:
        return first
    at = _reserve(
        pool, op, 1 + pool[first]["span"] + (0 if second == NONE else pool[second]["span"]), 0.0
    )
    if at == NONE:
        return first
    end = copy_subtree(pool, first, pool, at + 1)
    if second != NONE:
        copy_subtree(pool, second, pool, end)
    return at


@inner
def chain(pool: Nodes, op: int, first: int, second: int) -> int:
    """`op` of two subtrees, or just the one that is there."""
    if first == NONE or second == NONE:
        return max(first, second)
    return join(pool, op, first, second)


@inner
def _compare(pool: Nodes, first: int, second: int) -> int:
    """Below 0 if the first goes first, and 0 if they are the same. Numbers only break ties."""
    order = pool[first]["span"] - pool[second]["span"]
    numbers_differ = False
    for offset in range(0 if order else pool[first]["span"]):
        if order == 0:
            order = pool[first + offset]["op"] - pool[second + offset]["op"]
        one, other = pool[first + offset]["value"], pool[second + offset]["value"]
        numbers_differ |= not abs(one - other) <= SAME_NUMBER * abs(one)
    return order if order else int64(numbers_differ)


@inner
def gather(pool: Nodes, items: Items, count: int, subtree: int, amount: float) -> int:
    """Add a subtree to a sorted list, or its amount to an equal one. Returns the new count."""
    place = count
    for index in range(count):
        order = _compare(pool, subtree, items[index]["subtree"])
        if order == 0:
            items[index]["amount"] += amount
            return count
        if order < 0:
            place = min(place, index)
    for index in range(count, place, -1):
        items[index] = items[index - 1]
    items[place]["subtree"], items[place]["amount"] = subtree, amount
    return count + 1


@inner
def push(stack: Items, depth: int, subtree: int, amount: float) -> int:
    stack[depth]["subtree"], stack[depth]["amount"] = subtree, amount
    return depth + 1
