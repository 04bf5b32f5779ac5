"""Runs programs from every start. It knows no primitive, only the addresses of their handlers.

Threaded code halts here for what it cannot do itself: emitting a block, counting a loop's turns
and calling Python.
"""

from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.trees.nodes import Integers, Nodes
from gp.worlds import codegen
from gp.worlds.codegen import LOOP, NO_BLOCK, REPEAT, ROOT, SLOT, Code, Records, link
from gp.worlds.loops import FRAME, copy_words, next_turn
from gp.worlds.memoization import Blocks, MemoTable, look_up, store
from primitives.compiler.addresses import pointer
from primitives.compiler.c_api import PythonAPI, acquire_gil, call_python, release_gil
from primitives.compiler.jit import inner, int64, kernel
from primitives.compiler.threaded_code import (
    FAILED,
    INSTRUCTION,
    Record,
    address_of,
    instruction_at,
    run_from,
)

# Under `until`, a program runs for a quantum of steps, and then a few repeats are checked for a
# cycle. The quantum doubles each time.
_STEPS_PER_CHECK = 32  # steps of a quantum for each repeat that is checked after it
_STEPS_PER_WORD = 4  # steps of the first quantum for each word that a snapshot copies
_UNLIMITED = 2**61
_END, _REPEAT, _UNTIL, _OUTCOMES = range(4)  # the driver: the instructions around every program


class OpTable(NamedTuple):
    """A world as the interpreter sees it."""

    ops: Records
    """The programs' ops, and then the driver's: the end, the repeat, `until` and the outcomes."""
    first_driver_op: int
    load: int
    halt: int
    max_steps: int
    python: PythonAPI


class Output(NamedTuple):
    results: Floats
    """By program, the outcomes from each start, or else their sums."""
    state: Integers
    """As the last program that ran left it."""
    error: Integers
    """What a Python function raised."""


class _Workspace(NamedTuple):
    code: Code
    ops: Records
    """A copy, since loops count their turns in it."""
    driver: Records
    slots: Floats
    """One for each of the driver's instructions, and then the program's."""
    scratch: Integers
    snapshot: Integers
    entered: Integers
    """The roots of the blocks that the program has entered."""
    frame: Records


@inner
def _call_back(python: PythonAPI, address: int, op: Record, scratch: int) -> int:
    """Run an instruction whose op has a callee. Returns the address of the next."""
    this = instruction_at(address)
    if not call_python(python, op.callee, this.slot, op.arity, scratch):
        return FAILED
    return this.if_true if pointer(this.slot, 0.0)[0] != 0 else this.if_false


@inner
def _dispatch(address: int, tree: Nodes, python: PythonAPI, work: _Workspace) -> bool:
    """Run to the end, or until no step is left. Returns whether no function raised."""
    frame, until, repeat = work.frame[0], work.driver[_UNTIL], work.driver[_REPEAT]
    while address != FAILED:
        fuel = min(frame.steps, frame.quantum)
        address, left = run_from(address, frame.state, frame.length, fuel)
        frame.steps -= fuel - left
        if address == FAILED or frame.steps == 0 or address == address_of(work.driver[_END]):
            break
        this = instruction_at(address)
        if this.pending_block != NO_BLOCK:
            work.entered[frame.entered] = this.pending_block
            codegen.emit_block(tree, work.ops, work.code, work.entered[frame.entered])
            frame.entered += 1
            continue
        op = work.ops[this.op]
        if op.kind == LOOP or op.kind == REPEAT:
            address = next_turn(address, op, frame)
            if work.slots[_REPEAT] > frame.quantum // _STEPS_PER_CHECK:
                until.if_false, work.slots[_REPEAT] = repeat.if_true, 0.0
                frame.quantum = min(2 * frame.quantum, _UNLIMITED)
        elif op.callee:
            frame.steps, frame.snapshot_at = frame.steps - 1, 0  # it may have state of its own
            address = _call_back(python, address, op, int64(work.scratch.ctypes.data))
        else:  # the quantum is over
            until.if_false = address_of(repeat)
    return address != FAILED


@inner
def _run_program(
    tree: Nodes, table: OpTable, starts: Integers, results: Floats, work: _Workspace
) -> int:
    """Returns the number of starts that it ran from before any failure."""
    driver, frame, outcomes = work.driver, work.frame[0], len(work.driver) - _OUTCOMES
    after = address_of(driver[_UNTIL if driver[_UNTIL].handler else _END])
    entry = codegen.emit_stub(tree, work.ops, work.code, ROOT, driver[-1].slot + SLOT, after, after)
    driver[_REPEAT].if_true, frame.entered = entry, 0
    for index in range(len(results)):
        results[index] = 0.0
    for start in range(len(starts)):
        copy_words(int64(starts[start].ctypes.data), frame.state, frame.length)
        for op in range(table.first_driver_op + _UNTIL):
            work.ops[op].taken = 0
        frame.steps = frame.snapshot_steps = table.max_steps
        frame.quantum = _STEPS_PER_WORD * frame.length + _STEPS_PER_CHECK
        driver[_UNTIL].if_false, work.slots[_REPEAT] = entry, 0.0
        address = after if driver[_UNTIL].handler else entry
        for _ in range(2 if outcomes else 1):  # the program, and then the outcomes
            if not _dispatch(address, tree, table.python, work):
                return start
            address = address_of(driver[_END]) + _OUTCOMES * driver.itemsize
            frame.steps = _UNLIMITED
        first = start * outcomes if len(results) > outcomes else 0
        for outcome in range(outcomes):
            results[first + outcome] += work.slots[_OUTCOMES + outcome]
    return len(starts)


@inner
def _emit_driver(table: OpTable, state: Integers, work: _Workspace) -> None:
    driver, frame, end = work.driver, work.frame[0], address_of(work.driver[_END])
    for index in range(len(driver)):
        this, slot = driver[index], int64(work.slots.ctypes.data) + SLOT * index
        this.op, this.pending_block = table.first_driver_op + index, NO_BLOCK
        this.handler = table.ops[this.op].handler
        after = address_of(driver[index + 1]) if _OUTCOMES <= index < len(driver) - 1 else end
        link(this, slot, after, after)
    frame.state, frame.snapshot = int64(state.ctypes.data), int64(work.snapshot.ctypes.data)
    frame.length, frame.last_difference, frame.snapshot_at = len(state), 0, 0


@kernel
def run_programs(
    genes: Nodes, table: OpTable, starts: Integers, memo: MemoTable, out: Output
) -> int:
    """Run every program from every start, until a function raises. Returns the number of runs."""
    results, state, error = out
    size, driver_size = genes.shape[1], len(table.ops) - table.first_driver_op
    blocks = Blocks(np.empty(size, np.int64), np.empty(size, np.int64))
    work = _Workspace(
        Code(np.empty((size, codegen.INSTRUCTIONS_PER_NODE), INSTRUCTION), table.load, table.halt),
        table.ops.copy(),
        np.empty(driver_size, INSTRUCTION),
        np.empty(driver_size + size),
        np.empty(size, np.int64),
        np.empty(len(state), np.int64),
        np.empty(size, np.int64),
        np.empty(1, FRAME),
    )
    _emit_driver(table, state, work)
    calls_python, runs, words = False, 0, results.view(np.uint64)
    for op in table.ops:
        calls_python |= op.callee != 0
    gil_state = acquire_gil(table.python) if calls_python else 0
    for program in range(len(genes)):
        tree, bits = genes[program], words[program]
        if len(memo.rows) and look_up(memo, tree, table.ops, blocks, bits):
            runs += len(starts)
            continue
        runs += _run_program(tree, table, starts, results[program], work)
        if runs < (program + 1) * len(starts):
            break
        if len(memo.rows):
            store(memo, tree, table.ops, blocks, work.entered[: work.frame[0].entered], bits)
    if calls_python:
        release_gil(table.python, gil_state, error)
    return runs
