"""Remembers outcomes by the parts of a program that ran.

Many children differ from an earlier program only in branches that neither ever enters. A run
depends on just the blocks that it enters, and those entered so far settle which comes next. So a
chain of hashes leads from a program's first block, through each that would run, to the outcomes.

Threads share it without a lock: a wrong link or a torn row fails the checksum, and is a miss.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.streams import scramble
from gp.trees.nodes import Integers, Nodes
from gp.worlds.assembly import CONDITIONAL, LOOP, VALUE, Records
from primitives.compiler.jit import inner, int64

Words = NDArray[np.uint64]

_LINKS = 2**18
_MOST_ROWS, _MOST_WORDS = 2**14, 2**20
_ROOT = int64(0)  # Numba would compile a function anew for a plain number


class Memory(NamedTuple):
    """Both arrays are indexed by a hash. With no rows, nothing is remembered."""

    links: NDArray[np.int16]
    """Which of the blocks met so far is entered next; 0, the first, if none is."""
    rows: Words
    """The outcomes' bits, and then a checksum of them and of the hash."""
    salt: int
    """Changing it forgets everything."""


NO_MEMORY = Memory(np.zeros(0, np.int16), np.zeros((0, 1), np.uint64), 0)


def memory_for(outcomes: int) -> Memory:
    rows = min(_MOST_ROWS, max(1, _MOST_WORDS >> outcomes.bit_length()))
    return Memory(np.zeros(_LINKS, np.int16), np.zeros((rows, outcomes + 1), np.uint64), 0)


class Walk(NamedTuple):
    """Room to go through a program's blocks."""

    blocks: Integers
    """The roots of those met so far."""
    places: Integers
    """By node, its place among them; 0 for a node that is no root."""


@inner
def _begin(memory: Memory, tree: Nodes, walk: Walk) -> np.uint64:
    """Meet the first block. Returns the hash of none."""
    walk.blocks[0] = 0
    for node in range(tree[0]["span"]):
        walk.places[node] = 0
    return scramble(~np.uint64(memory.salt))  # 0 would stay 0


@inner
def _enter(
    tree: Nodes, ops: Records, walk: Walk, place: int, met: int, key: np.uint64
) -> tuple[int, np.uint64]:
    """Add a block to the hash, and the blocks inside it to the `met` that there are."""
    node = root = walk.blocks[place]
    key, walk.blocks[place] = scramble(key + np.uint64(place)), -1
    while node < root + tree[root]["span"]:
        if node != root and walk.places[node]:
            node += tree[node]["span"]
            continue
        op, child = ops[tree[node]["op"]], node + 1
        key = scramble(key + np.uint64(tree[node]["op"]))
        if op.form == VALUE:
            key = scramble(key ^ np.float64(tree[node]["value"]).view(np.uint64))
        elif op.form == CONDITIONAL or op.form == LOOP:
            if not op.code:  # its first argument is its test
                child += tree[child]["span"]
            for _ in range(1 if op.form == LOOP else 2):
                walk.blocks[met], walk.places[child], met = child, met, met + 1
                child += tree[child]["span"]
        node += 1
    return met, key


@inner
def _slot(key: np.uint64, count: int) -> int:
    return int64(key & np.uint64(count - 1))


@inner
def _checksum(key: np.uint64, outcomes: Words) -> np.uint64:
    for word in outcomes:
        key = scramble(key + word)
    return key


@inner
def recall(memory: Memory, tree: Nodes, ops: Records, walk: Walk, outcomes: Words) -> bool:
    """Whether the program's outcomes are known. Either way, `outcomes` is written over."""
    place, met, key = _ROOT, _ROOT + 1, _begin(memory, tree, walk)
    while walk.blocks[place] >= 0:
        met, key = _enter(tree, ops, walk, place, met, key)
        place = int64(memory.links[_slot(key, len(memory.links))])
        if not 0 <= place < met:
            return False
    row = memory.rows[_slot(key, len(memory.rows))]
    for index in range(len(outcomes)):
        outcomes[index] = row[index]
    return row[-1] == _checksum(key, outcomes)


@inner
def remember(
    memory: Memory, tree: Nodes, ops: Records, walk: Walk, entered: Integers, outcomes: Words
) -> None:
    """`entered` has the roots of the blocks, in the order that they first ran."""
    met, key = _enter(tree, ops, walk, _ROOT, _ROOT + 1, _begin(memory, tree, walk))
    for root in entered[1:]:
        memory.links[_slot(key, len(memory.links))] = walk.places[root]
        met, key = _enter(tree, ops, walk, walk.places[root], met, key)
    memory.links[_slot(key, len(memory.links))] = 0
    row = memory.rows[_slot(key, len(memory.rows))]
    for index in range(len(outcomes)):
        row[index] = outcomes[index]
    row[-1] = _checksum(key, outcomes)
