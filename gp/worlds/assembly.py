"""From a tree to threaded code: each node is told where its value goes, and what runs next.

A block is a program, a branch or a loop's body, less the blocks inside it. Many are never entered,
so each is assembled only when a run first reaches it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner
from primitives.compiler.threaded_code import Record, address_of, line_at

VALUE, FUNCTION, SEQUENCE, CONDITIONAL, LOOP, PASS, END = range(7)
"""The forms of op. A pass is a turn of the loop that a world's `until` puts around a program."""

OP = np.dtype(
    [(name, np.int64) for name in ("form", "code", "callee", "arity", "turns", "total", "taken")]
)
"""`code` is 0 for a form that needs no line. `callee` is the Python object to call in its place, if
any. A loop has the limits `turns` and `total`, and has `taken` so many turns from this start."""

LINES_PER_NODE = 3
CELL = 8  # bytes
NO_BLOCK = -1

Records = NDArray[np.void]


class Listing(NamedTuple):
    """Room for a program's code."""

    lines: Records
    """By node, its own line and two more for a loop."""
    load: int
    halt: int
    """The addresses of those two codes."""


@inner
def route(line: Record, cell: int, if_true: int, if_false: int) -> None:
    line.cell, line.if_true, line.if_false, line.is_block = cell, if_true, if_false, False


@inner
def _entry(tree: Nodes, ops: Records, listing: Listing, node: int) -> int:
    """The address of the first line that a subtree runs."""
    while tree[node]["span"] > 1:
        op = ops[tree[node]["op"]]
        if op.code and op.form != FUNCTION:
            break
        node += 1
    return address_of(listing.lines[node, 0])


@inner
def put_off(
    tree: Nodes, ops: Records, listing: Listing, root: int, cell: int, if_true: int, if_false: int
) -> int:
    """Route a block, and have it halt until it is assembled. Returns where it begins."""
    route(listing.lines[root, 0], cell, if_true, if_false)
    listing.lines[root, 0].is_block = True
    entry = _entry(tree, ops, listing, root)
    line_at(entry).code, line_at(entry).awaited = listing.halt, root
    return entry


@inner
def _loop(tree: Nodes, ops: Records, listing: Listing, node: int) -> None:
    """Its own line sets the count of turns, which is kept in its cell until it ends."""
    lines, test = listing.lines, node + 1 + tree[node + 1]["span"]
    line, turn, done = lines[node, 0], lines[node, 1], lines[node, 2]
    turn.code, turn.op, turn.awaited = line.code, line.op, NO_BLOCK
    line.code, done.code, done.value = listing.load, listing.load, 1.0
    again, cell = _entry(tree, ops, listing, test), line.cell
    body = put_off(tree, ops, listing, node + 1, cell + CELL, again, again)
    route(turn, cell, body, line.if_false)
    route(done, cell, line.if_true, line.if_false)
    route(line, cell, again, again)
    route(lines[test, 0], cell + CELL, address_of(done), address_of(turn))


@inner
def _conditional(tree: Nodes, ops: Records, listing: Listing, node: int) -> None:
    line, child = listing.lines[node, 0], node + 1
    test, then = (node, child) if line.code else (child, child + tree[child]["span"])
    otherwise, cell = then + tree[then]["span"], line.cell
    if_true = put_off(tree, ops, listing, then, cell, line.if_true, line.if_false)
    if_false = put_off(tree, ops, listing, otherwise, cell, line.if_true, line.if_false)
    route(listing.lines[test, 0], cell, if_true, if_false)


@inner
def _in_order(tree: Nodes, ops: Records, listing: Listing, node: int) -> None:
    """A sequence's arguments share its cell. A function's lie side by side, and then it runs."""
    lines, child, end = listing.lines, node + 1, node + tree[node]["span"]
    line, cell = lines[node, 0], lines[node, 0].cell
    while child + tree[child]["span"] < end:
        sibling = _entry(tree, ops, listing, child + tree[child]["span"])
        route(lines[child, 0], cell, sibling, sibling)
        child += tree[child]["span"]
        cell += CELL * (line.code != 0)
    if line.code:
        route(lines[child, 0], cell, address_of(line), address_of(line))
    else:
        route(lines[child, 0], cell, line.if_true, line.if_false)


@inner
def assemble(tree: Nodes, ops: Records, listing: Listing, root: int) -> None:
    """Write the lines of a block that was put off."""
    node = root
    while node < root + tree[root]["span"]:
        line, op = listing.lines[node, 0], ops[tree[node]["op"]]
        if node != root and line.is_block:
            node += tree[node]["span"]
            continue
        line.code, line.op, line.value = op.code, tree[node]["op"], tree[node]["value"]
        line.awaited = NO_BLOCK
        if op.form == LOOP:
            _loop(tree, ops, listing, node)
        elif op.form == CONDITIONAL:
            _conditional(tree, ops, listing, node)
        elif tree[node]["span"] > 1:
            _in_order(tree, ops, listing, node)
        node += 1
