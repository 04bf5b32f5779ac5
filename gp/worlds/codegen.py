"""Generates threaded code from a tree: each node gets a slot for its value, and its successors.

A block is a program, a branch or a loop's body, less the blocks nested in it. Many are never
entered, so each is emitted lazily, when a run first reaches it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner, int64
from primitives.compiler.threaded_code import Record, address_of, instruction_at

VALUE, FUNCTION, SEQUENCE, CONDITIONAL, LOOP, REPEAT, END = range(7)
"""The kinds of op. `REPEAT` is the loop that a world's `until` puts around a program."""

OP = np.dtype(
    [
        ("kind", np.int64),
        ("handler", np.int64),  # 0 if the op needs no instruction
        ("callee", np.int64),  # the Python object to call instead, if any
        ("arity", np.int64),
        ("turns", np.int64),  # a loop's two limits, as in `do_until`
        ("total", np.int64),
        ("taken", np.int64),  # how much of `total` is used, from this start
    ]
)

INSTRUCTIONS_PER_NODE = 3
SLOT = 8  # bytes
NO_BLOCK = -1
ROOT = int64(0)  # for a literal 0, Numba would compile each function that takes it again

Records = NDArray[np.void]


class Code(NamedTuple):
    """A buffer for one program's instructions."""

    at: Records
    """By node, its own instruction and two more for a loop."""
    load: int
    halt: int
    """The addresses of those two handlers."""


@inner
def link(this: Record, slot: int, if_true: int, if_false: int) -> None:
    this.slot, this.if_true, this.if_false, this.is_block = slot, if_true, if_false, False


@inner
def _entry(tree: Nodes, ops: Records, code: Code, node: int) -> int:
    """The address of the first instruction that a subtree runs."""
    while tree[node]["span"] > 1:
        op = ops[tree[node]["op"]]
        if op.handler and op.kind != FUNCTION:
            break
        node += 1
    return address_of(code.at[node, 0])


@inner
def emit_stub(
    tree: Nodes, ops: Records, code: Code, root: int, slot: int, if_true: int, if_false: int
) -> int:
    """Link a block, whose entry halts until `emit_block` is called. Returns the entry."""
    link(code.at[root, 0], slot, if_true, if_false)
    code.at[root, 0].is_block = True
    entry = _entry(tree, ops, code, root)
    instruction_at(entry).handler, instruction_at(entry).pending_block = code.halt, root
    return entry


@inner
def _emit_loop(tree: Nodes, ops: Records, code: Code, node: int) -> None:
    """The loop's own instruction resets its counter, which stays in its slot until it ends."""
    test = node + 1 + tree[node + 1]["span"]
    this, turn, done = code.at[node, 0], code.at[node, 1], code.at[node, 2]
    turn.handler, turn.op, turn.pending_block = this.handler, this.op, NO_BLOCK
    this.handler, done.handler, done.value = code.load, code.load, 1.0
    again, slot = _entry(tree, ops, code, test), this.slot
    body = emit_stub(tree, ops, code, node + 1, slot + SLOT, again, again)
    link(turn, slot, body, this.if_false)
    link(done, slot, this.if_true, this.if_false)
    link(this, slot, again, again)
    link(code.at[test, 0], slot + SLOT, address_of(done), address_of(turn))


@inner
def _emit_conditional(tree: Nodes, ops: Records, code: Code, node: int) -> None:
    """The test is the node's own sensor, or else its first child."""
    this, child = code.at[node, 0], node + 1
    test, then = (node, child) if this.handler else (child, child + tree[child]["span"])
    otherwise, slot = then + tree[then]["span"], this.slot
    if_true = emit_stub(tree, ops, code, then, slot, this.if_true, this.if_false)
    if_false = emit_stub(tree, ops, code, otherwise, slot, this.if_true, this.if_false)
    link(code.at[test, 0], slot, if_true, if_false)


@inner
def _emit_arguments(tree: Nodes, ops: Records, code: Code, node: int) -> None:
    """A sequence's arguments share its slot. A function's lie side by side, and then it runs."""
    this, child, end = code.at[node, 0], node + 1, node + tree[node]["span"]
    slot = this.slot
    while child + tree[child]["span"] < end:
        sibling = _entry(tree, ops, code, child + tree[child]["span"])
        link(code.at[child, 0], slot, sibling, sibling)
        child += tree[child]["span"]
        slot += SLOT * (this.handler != 0)
    if this.handler:
        link(code.at[child, 0], slot, address_of(this), address_of(this))
    else:
        link(code.at[child, 0], slot, this.if_true, this.if_false)


@inner
def emit_block(tree: Nodes, ops: Records, code: Code, root: int) -> None:
    """Replace a block's stub with its instructions."""
    node = root
    while node < root + tree[root]["span"]:
        this, op = code.at[node, 0], ops[tree[node]["op"]]
        if node != root and this.is_block:
            node += tree[node]["span"]
            continue
        this.handler, this.op, this.value = op.handler, tree[node]["op"], tree[node]["value"]
        this.pending_block = NO_BLOCK
        if op.kind == LOOP:
            _emit_loop(tree, ops, code, node)
        elif op.kind == CONDITIONAL:
            _emit_conditional(tree, ops, code, node)
        elif tree[node]["span"] > 1:
            _emit_arguments(tree, ops, code, node)
        node += 1
