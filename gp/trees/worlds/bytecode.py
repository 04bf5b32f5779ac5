"""A tree as a list of instructions with jumps. Every value has a fixed slot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import Integers, Nodes
from primitives.jit import inner

VALUE, FUNCTION, SEQUENCE, CONDITIONAL, LOOP = range(5)
"""The forms of op."""

# Numba would compile a function anew for each plain Python number that it is passed.
CALL, JUMP_IF_FALSE, JUMP, TURN, LOAD = np.arange(5)
"""The kinds of instruction. A loop counts its turns in its slot, and tests the next one."""

INSTRUCTION = np.dtype(
    [("kind", np.int32), ("slot", np.int32), ("target", np.int64), ("value", np.float64)]
)
"""`target` is an address or an instruction. `value` is the number to load, or a loop's op."""

MOST_PER_NODE = 3

Code = NDArray[np.void]


class Table(NamedTuple):
    """A world as kernels see it. The first four run over the ops. An address of 0 is none."""

    forms: Integers
    addresses: Integers
    turn_limits: Integers
    total_limits: Integers
    outcomes: Integers
    until: int
    max_steps: int
    pure: bool
    """Whether the ops' functions keep nothing outside the state."""


class Layout(NamedTuple):
    """For each node: how many instructions its subtree takes, the first of them, and its slot."""

    lengths: Integers
    firsts: Integers
    slots: Integers


@inner
def _emit(code: Code, at: int, kind: np.integer, slot: int, target: int, value: float) -> None:
    line = code[at]
    line["kind"], line["slot"], line["target"], line["value"] = kind, slot, target, value


@inner
def _measure(tree: Nodes, table: Table, lengths: Integers) -> None:
    for node in range(tree[0]["span"] - 1, -1, -1):
        op, child = tree[node]["op"], node + 1
        form = table.forms[op]
        length = 0 if form == SEQUENCE else 3 if form == LOOP else 1
        if form == CONDITIONAL:
            length = 3 if table.addresses[op] else 2
        while child < node + tree[node]["span"]:
            length, child = length + lengths[child], child + tree[child]["span"]
        lengths[node] = length


@inner
def _place(layout: Layout, node: int, first: int, slot: int) -> int:
    """Say where a subtree's code goes. Returns where it ends."""
    layout.firsts[node], layout.slots[node] = first, slot
    return first + layout.lengths[node]


@inner
def assemble(tree: Nodes, table: Table, layout: Layout, code: Code) -> int:
    """Write the tree's instructions, and return how many there are."""
    _measure(tree, table, layout.lengths)
    layout.firsts[0] = layout.slots[0] = 0
    for node in range(tree[0]["span"]):
        op, at, slot = tree[node]["op"], layout.firsts[node], layout.slots[node]
        form, address = table.forms[op], table.addresses[op]
        child, end = node + 1, at + layout.lengths[node]
        if form == VALUE:
            _emit(code, at, LOAD, slot, at, tree[node]["value"])
        elif form == LOOP:
            _emit(code, at, LOAD, slot, at, 0.0)
            turn = _place(layout, child + tree[child]["span"], at + 1, slot + 1)
            _emit(code, turn, TURN, slot, end, float(op))
            back = _place(layout, child, turn + 1, slot + 1)
            _emit(code, back, JUMP, slot, at + 1, 0.0)
        elif form == CONDITIONAL:
            if address:
                _emit(code, at, CALL, slot, address, 0.0)
                fork = at + 1
            else:
                fork, child = _place(layout, child, at, slot), child + tree[child]["span"]
            skip = _place(layout, child, fork + 1, slot)
            _emit(code, fork, JUMP_IF_FALSE, slot, skip + 1, 0.0)
            _emit(code, skip, JUMP, slot, end, 0.0)
            _place(layout, child + tree[child]["span"], skip + 1, slot)
        else:
            argument_slot = slot
            while child < node + tree[node]["span"]:
                at, child = _place(layout, child, at, argument_slot), child + tree[child]["span"]
                argument_slot += form == FUNCTION
            if form == FUNCTION:
                _emit(code, at, CALL, slot, address, 0.0)
    return layout.lengths[0]
