"""Runs a tree on many cases at once: each node gives a column, with a value for each case.

A loop's body runs once too, in a frame that has a lane for each item of each case, as in Blelloch's
flattening of nested parallelism. A subtree that does not use a frame's variables is computed in
the frame around it. The interpreter knows no primitive, only the addresses of the runtime's loops.

Columns of the outermost frame are memoised by their subtree's hash, for the programs that follow,
until the arena has filled up. A hit costs the steps that it saves, so it never changes a result.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from gp.engine.genome import Floats
from gp.engine.utils.streams import scramble
from gp.trees.generic.scopes import NONE, Scopes
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import call_loop, pointer
from primitives.compiler.disk_cache import cached_cfunc
from primitives.compiler.jit import inner, int64
from primitives.compiler.records import record_at
from primitives.generic.primitive_set import LARGEST_INTEGER, MAX_ARGUMENTS
from primitives.generic.runtime.memory import CELL, MACHINE, UNKNOWN, Machine
from primitives.generic.types import INT, TUPLE

FIXED, NUMBER, POOLED, VARIABLE, FUNCTION = range(5)
"""A leaf's value is its op's, or its node's, or in a pool. An input is a variable of the root."""


def _record(whole: str, *others: Any) -> np.dtype[np.void]:
    return np.dtype([*((name, np.int64) for name in whole.split()), *others])


OP = _record("kind arity bodies steps step_count column pool", ("value", np.float64))
"""`bodies` has a bit for each argument that is one. `column` is a variable's in the root frame."""
STEP = _record("loop takes gives", ("literal", np.float64), ("operands", np.int64, MAX_ARGUMENTS))
SITE = _record("op span parent argument owner slot hash", ("value", np.float64))
"""A linked node. `owner` is the address of the innermost body whose variables it uses, or 0."""
FRAME = _record("machine evaluate parent lanes count body variables stride result")
"""`lanes` has each lane's position in the parent frame, and `stride` parts the variables."""
ROOT = _record(" ".join([*(FRAME.names or ()), "memos kept_cells epoch salt"]))
"""The outermost frame. `salt` is a hash of its cases, its limits and the arena's `epoch`."""
MEMO = _record("key column steps")
MEMOS = 2**14

Frame = Any
Records = Any
WORD = np.int64(0)
_ODD = 0x100000001B3
_STEP_SIZE, _SITE_SIZE, _MEMO_SIZE = STEP.itemsize, SITE.itemsize, MEMO.itemsize


class Workspace(NamedTuple):
    """One thread's memory, with the set's tables and the cases."""

    ops: Records
    scopes: Scopes
    machine: Records
    root: Records
    sites: Records
    inputs: Floats
    """A row for each input, and then two for each type: the values of its unbound variables."""
    results: Integers
    """The address of each output's column."""
    memos: Records
    first_free: int


@inner
def reserve(m: Machine, count: int) -> int:
    """The address of new cells, which must not be touched if they have used up the steps."""
    m.steps, m.top = m.steps - count, m.top + count
    return m.cells + CELL * (m.top - count)


@inner
def column_of(frame: Frame, address: int, site: int) -> int:
    """Evaluate a node in the frame at `address`. The column is void if the steps ran out."""
    call_loop(frame.evaluate, address, site)
    return frame.result


@inner
def _fill(address: int, count: int, value: float) -> None:
    column = pointer(address, 0.0)
    for lane in range(count):
        column[lane] = value


@inner
def _apply(frame: Frame, address: int, site: int) -> int:
    """Evaluate a function's arguments, and then its steps. A body is passed on as its address."""
    m, op = record_at(frame.machine, MACHINE), record_at(record_at(site, SITE).op, OP)
    block = reserve(m, 3 + MAX_ARGUMENTS + op.arity + op.step_count)
    if m.steps < 0:
        return 0
    call, columns = pointer(block, WORD), pointer(block + CELL * (3 + MAX_ARGUMENTS), WORD)
    child, out = site + _SITE_SIZE, 0
    for argument in range(op.arity):
        columns[argument] = child if op.bodies >> argument & 1 else column_of(frame, address, child)
        child += _SITE_SIZE * record_at(child, SITE).span
    for index in range(op.step_count):
        step = record_at(op.steps + index * _STEP_SIZE, STEP)
        columns[op.arity + index] = out = reserve(m, frame.count)
        if m.steps < 0:
            break
        if step.loop:
            call[0], call[1], call[2] = address, frame.machine, out
            for operand in range(MAX_ARGUMENTS):
                call[3 + operand] = columns[step.operands[operand]]
            m.takes, m.gives = step.takes, step.gives
            call_loop(step.loop, block + 2 * CELL, frame.count)
        else:
            _fill(out, frame.count, step.literal)
    return out


@inner
def _memoised(frame: Frame, address: int, site: int) -> int:
    root, m = record_at(address, ROOT), record_at(frame.machine, MACHINE)
    key, before = record_at(site, SITE).hash ^ root.salt, m.steps
    memo = record_at(root.memos + _MEMO_SIZE * (key & MEMOS - 1), MEMO)
    if memo.key == key:
        m.steps -= memo.steps
        return memo.column
    column = _apply(frame, address, site)
    if m.steps >= 0 and root.kept_cells:
        memo.key, memo.column, memo.steps = key, column, before - m.steps
    return column


def _evaluate(address: int, at: int) -> None:
    frame, site = record_at(address, FRAME), record_at(at, SITE)
    m, kind = record_at(frame.machine, MACHINE), record_at(site.op, OP).kind
    if kind == VARIABLE and site.owner >= frame.body:
        result = frame.variables + site.slot * frame.stride
    elif kind == FUNCTION and not frame.body:
        result = _memoised(frame, address, at)
    elif kind == FUNCTION and site.owner >= frame.body:
        result = _apply(frame, address, at)
    else:
        outer = column_of(record_at(frame.parent, FRAME), frame.parent, at) if kind > POOLED else 0
        result = reserve(m, frame.count)
        if m.steps >= 0 and outer:
            column, given, lanes = (
                pointer(result, 0.0),
                pointer(outer, 0.0),
                pointer(frame.lanes, WORD),
            )
            for lane in range(frame.count):
                column[lane] = given[lanes[lane]]
        elif m.steps >= 0:
            _fill(result, frame.count, site.value)
    frame.result = result


@cache
def compiled_evaluate() -> Any:
    """It calls itself through its address, since Numba cannot cache a recursive function."""
    return cached_cfunc(_evaluate, types.void(types.int64, types.int64))


@inner
def _bind(tree: Nodes, at: int, work: Workspace) -> None:
    """Find the body that binds a variable, and make it the owner of the nodes in between."""
    sites, scopes, op = work.sites, work.scopes, tree[at]["op"]
    skip, body = scopes.indices[op], at
    while body:
        for slot in range(1, -1, -1):
            bound = scopes.binds[tree[sites[body].parent]["op"], sites[body].argument, slot]
            skip -= bound == scopes.gives[op]
            if skip < 0:
                sites[at].slot, owner = slot, int64(sites.ctypes.data) + _SITE_SIZE * body
                while at >= body:
                    sites[at].owner, at = max(sites[at].owner, owner), sites[at].parent
                return
        body = sites[body].parent
    sites[at].slot += TUPLE * min(skip, 1)


@inner
def _mixed(first: int, second: int) -> int:
    return int64(scramble(np.uint64(first * _ODD + second + 1)))


@inner
def link(tree: Nodes, work: Workspace) -> None:
    """Make this the tree that `run` runs."""
    sites = work.sites
    for at in range(tree[0]["span"]):
        node, site, child = tree[at], sites[at], at + 1
        op = work.ops[node["op"]]
        site.op = int64(work.ops.ctypes.data) + work.ops.itemsize * node["op"]
        site.span, site.owner, site.slot, site.value = node["span"], 0, op.column, op.value
        if op.kind == POOLED:
            site.value = pointer(op.pool, 0.0)[int64(node["value"])]
        elif op.kind == NUMBER:
            is_large = (
                work.scopes.gives[node["op"]] == INT and abs(node["value"]) >= LARGEST_INTEGER
            )
            site.value = UNKNOWN if is_large else node["value"]
        elif work.scopes.indices[node["op"]] != NONE:
            _bind(tree, int64(at), work)
        for argument in range(op.arity):
            sites[child].parent, sites[child].argument = at, argument
            child += tree[child]["span"]
    for at in range(tree[0]["span"] - 1, -1, -1):
        site, child = sites[at], at + 1
        mixed = _mixed(_mixed(site.op, site.slot), int64(np.float64(site.value).view(np.int64)))
        while child < at + site.span:
            mixed, child = _mixed(mixed, sites[child].hash), child + sites[child].span
        site.hash = mixed


@inner
def run(tree: Nodes, work: Workspace, first: int, count: int, steps: int, longest: int) -> bool:
    """Run the linked tree on consecutive cases. Returns whether `steps` were enough."""
    m, root, at = work.machine[0], work.root[0], int(work.scopes.gives[tree[0]["op"]] == TUPLE)
    if m.top > work.first_free + root.kept_cells:
        m.top, root.epoch = work.first_free, root.epoch + 1
    m.steps, m.longest = steps, longest
    root.salt = _mixed(_mixed(_mixed(root.epoch, first), count), longest)
    root.count, root.variables = count, int64(work.inputs.ctypes.data) + CELL * first
    for output in range(len(work.results) if at else 1):
        site = int64(work.sites.ctypes.data) + _SITE_SIZE * at
        address = int64(work.root.ctypes.data)
        work.results[output] = column_of(record_at(address, FRAME), address, site)
        at += tree[at]["span"]
    return m.steps >= 0
