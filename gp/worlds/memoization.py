"""Memoizes outcomes by the blocks of a program that ran.

Many children differ from an earlier program only in branches that neither ever enters. A run
depends on just the blocks that it enters, and those entered so far settle which comes next. So a
chain of hashes leads from a program's first block, through each that would run, to the outcomes.

Threads share it without a lock: a wrong link or a torn row fails the checksum, and is a miss.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.utils.streams import scramble
from gp.trees.nodes import Integers, Nodes
from gp.worlds.codegen import CONDITIONAL, LOOP, ROOT, VALUE, Records
from primitives.compiler.jit import inner, int64

Words = NDArray[np.uint64]

_LINKS = 2**18
_MAX_ROWS, _MAX_WORDS = 2**14, 2**20


class MemoTable(NamedTuple):
    """Both arrays are indexed by a hash. With no rows, nothing is stored."""

    links: NDArray[np.int16]
    """Which of the blocks met so far is entered next; 0, the first, if none is."""
    rows: Words
    """The outcomes' bits, and then a checksum of them and of the hash."""
    salt: int
    """Changing it invalidates every entry."""


NO_MEMO = MemoTable(np.zeros(0, np.int16), np.zeros((0, 1), np.uint64), 0)


def memo_table(outcomes: int) -> MemoTable:
    rows = min(_MAX_ROWS, max(1, _MAX_WORDS >> outcomes.bit_length()))
    return MemoTable(np.zeros(_LINKS, np.int16), np.zeros((rows, outcomes + 1), np.uint64), 0)


class Blocks(NamedTuple):
    """Scratch memory for a walk through a program's blocks."""

    roots: Integers
    """The roots of those met so far."""
    indices: Integers
    """By node, its index in `roots`, or 0 if it is not there."""


@inner
def _begin(memo: MemoTable, tree: Nodes, blocks: Blocks) -> np.uint64:
    """Start a walk at the first block. Returns the initial hash."""
    blocks.roots[0] = 0
    for node in range(tree[0]["span"]):
        blocks.indices[node] = 0
    return scramble(~np.uint64(memo.salt))  # 0 would stay 0


@inner
def _hash_block(
    tree: Nodes, ops: Records, blocks: Blocks, index: int, met: int, key: np.uint64
) -> tuple[int, np.uint64]:
    """Hash a block, and append those nested in it to the `met` roots. Returns `met` and `key`."""
    node = root = blocks.roots[index]
    key, blocks.roots[index] = scramble(key + np.uint64(index)), -1
    while node < root + tree[root]["span"]:
        if node != root and blocks.indices[node]:
            node += tree[node]["span"]
            continue
        op, child = ops[tree[node]["op"]], node + 1
        key = scramble(key + np.uint64(tree[node]["op"]))
        if op.kind == VALUE:
            key = scramble(key ^ np.float64(tree[node]["value"]).view(np.uint64))
        elif op.kind == CONDITIONAL or op.kind == LOOP:
            if not op.handler:  # its first argument is its test
                child += tree[child]["span"]
            for _ in range(1 if op.kind == LOOP else 2):
                blocks.roots[met], blocks.indices[child], met = child, met, met + 1
                child += tree[child]["span"]
        node += 1
    return met, key


@inner
def _bucket(key: np.uint64, count: int) -> int:
    return int64(key & np.uint64(count - 1))


@inner
def _checksum(key: np.uint64, outcomes: Words) -> np.uint64:
    for word in outcomes:
        key = scramble(key + word)
    return key


@inner
def look_up(memo: MemoTable, tree: Nodes, ops: Records, blocks: Blocks, outcomes: Words) -> bool:
    """Whether the program's outcomes are known. Either way, `outcomes` is written over."""
    index, met, key = ROOT, ROOT + 1, _begin(memo, tree, blocks)
    while blocks.roots[index] >= 0:
        met, key = _hash_block(tree, ops, blocks, index, met, key)
        index = int64(memo.links[_bucket(key, len(memo.links))])
        if not 0 <= index < met:
            return False
    row = memo.rows[_bucket(key, len(memo.rows))]
    for word in range(len(outcomes)):
        outcomes[word] = row[word]
    return row[-1] == _checksum(key, outcomes)


@inner
def store(
    memo: MemoTable, tree: Nodes, ops: Records, blocks: Blocks, entered: Integers, outcomes: Words
) -> None:
    """`entered` has the roots of the blocks, in the order that they first ran."""
    met, key = _hash_block(tree, ops, blocks, ROOT, ROOT + 1, _begin(memo, tree, blocks))
    for root in entered[1:]:
        memo.links[_bucket(key, len(memo.links))] = blocks.indices[root]
        met, key = _hash_block(tree, ops, blocks, blocks.indices[root], met, key)
    memo.links[_bucket(key, len(memo.links))] = 0
    row = memo.rows[_bucket(key, len(memo.rows))]
    for word in range(len(outcomes)):
        row[word] = outcomes[word]
    row[-1] = _checksum(key, outcomes)
