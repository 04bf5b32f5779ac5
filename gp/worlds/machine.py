"""Runs programs from every start. It knows no primitive, only the addresses of their code."""

from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.trees.nodes import Integers, Nodes
from gp.worlds.assembly import (
    CELL,
    LINES_PER_NODE,
    LOOP,
    NO_BLOCK,
    PASS,
    Listing,
    Records,
    assemble,
    put_off,
    route,
)
from gp.worlds.callbacks import Interface, call_back, enter, leave
from gp.worlds.loops import RUN, copy_words, turn
from gp.worlds.memory import Memory, Walk, recall, remember
from primitives.compiler.jit import inner, int64, kernel
from primitives.compiler.threaded_code import FAILED, LINE, address_of, line_at, run_from

_STEPS_PER_LOOK = 32  # steps that run unwatched for each pass that is watched
_STEPS_PER_WORD = 4  # and before the first, for each word of the state that a snapshot copies
_ENDLESS = 2**61
_ROOT = int64(0)  # Numba would compile a function anew for a plain number
_END, _PASS, _UNTIL, _OUTCOMES = range(4)  # the world's own ops
_WORDS_PER_STEP = 16  # how much of a snapshot takes about as long as a step


class Table(NamedTuple):
    """A world as kernels see it."""

    ops: Records
    """The programs' ops, and then the world's own: the end, a pass, `until` and the outcomes."""
    own: int
    """Where the world's own begin."""
    load: int
    halt: int
    max_steps: int
    python: Interface


class Output(NamedTuple):
    results: Floats
    """By program, the outcomes from each start, or else their sums."""
    state: Integers
    """As the last program that ran left it."""
    error: Integers
    """What a Python function raised."""


class _Room(NamedTuple):
    listing: Listing
    ops: Records
    """A copy, since loops count their turns in it."""
    lines: Records
    """One for each of the world's own ops. Each has a cell, and the program's cells follow."""
    cells: Floats
    scratch: Integers
    snapshot: Integers
    entered: Integers
    """The roots of the blocks that the program has entered."""
    run: Records


@inner
def _follow(address: int, tree: Nodes, python: Interface, room: _Room) -> bool:
    """Run to the end, or until no step is left. Returns whether no function raised."""
    run, until, again = room.run[0], room.lines[_UNTIL], room.lines[_PASS]
    while address != FAILED:
        fuel = min(run.steps, run.leg)
        address, left = run_from(address, run.state, run.length, fuel)
        run.steps -= fuel - left
        if address == FAILED or run.steps == 0 or address == address_of(room.lines[_END]):
            break
        line = line_at(address)
        if line.awaited != NO_BLOCK:
            room.entered[run.entered] = line.awaited
            assemble(tree, room.ops, room.listing, room.entered[run.entered])
            run.entered += 1
            continue
        op = room.ops[line.op]
        if op.form == LOOP or op.form == PASS:
            address = turn(address, op, run)
            if room.cells[_PASS] > run.leg // _STEPS_PER_LOOK:
                until.if_false, room.cells[_PASS] = again.if_true, 0.0
                run.leg = min(2 * run.leg, _ENDLESS)
        elif op.callee:
            run.steps, run.watched = run.steps - 1, 0  # it may keep something outside the state
            address = call_back(python, address, op, int64(room.scratch.ctypes.data))
        else:  # the leg is over, so the next few passes are watched for a cycle
            until.if_false = address_of(again)
    return address != FAILED


@inner
def _run_program(tree: Nodes, table: Table, starts: Integers, results: Floats, room: _Room) -> int:
    """Returns how many starts it came through without a failure."""
    lines, run, outcomes = room.lines, room.run[0], len(room.lines) - _OUTCOMES
    after = address_of(lines[_UNTIL if lines[_UNTIL].code else _END])
    entry = put_off(tree, room.ops, room.listing, _ROOT, lines[-1].cell + CELL, after, after)
    lines[_PASS].if_true, run.entered = entry, 0
    for index in range(len(results)):
        results[index] = 0.0
    for start in range(len(starts)):
        copy_words(int64(starts[start].ctypes.data), run.state, run.length)
        for op in range(table.own + _UNTIL):
            room.ops[op].taken = 0
        run.steps = run.watched_steps = table.max_steps
        run.leg = _STEPS_PER_WORD * run.length + _STEPS_PER_LOOK
        lines[_UNTIL].if_false, room.cells[_PASS] = entry, 0.0
        address = after if lines[_UNTIL].code else entry
        for _ in range(2 if outcomes else 1):  # the program, and then the outcomes
            if not _follow(address, tree, table.python, room):
                return start
            address, run.steps = address_of(lines[_END]) + _OUTCOMES * lines.itemsize, _ENDLESS
        first = start * outcomes if len(results) > outcomes else 0
        for outcome in range(outcomes):
            results[first + outcome] += room.cells[_OUTCOMES + outcome]
    return len(starts)


@inner
def _prepare(table: Table, state: Integers, room: _Room) -> None:
    lines, run, end = room.lines, room.run[0], address_of(room.lines[_END])
    for index in range(len(lines)):
        line, cell = lines[index], int64(room.cells.ctypes.data) + CELL * index
        line.op, line.awaited = table.own + index, NO_BLOCK
        line.code = table.ops[line.op].code
        after = address_of(lines[index + 1]) if _OUTCOMES <= index < len(lines) - 1 else end
        route(line, cell, after, after)
    run.state, run.snapshot = int64(state.ctypes.data), int64(room.snapshot.ctypes.data)
    run.length, run.restless, run.watched = len(state), 0, 0


@kernel
def run_programs(genes: Nodes, table: Table, starts: Integers, memory: Memory, out: Output) -> int:
    """Run every program from every start, until a function raises. Returns the number of runs."""
    results, state, error = out
    size, own = genes.shape[1], len(table.ops) - table.own
    walk = Walk(np.empty(size, np.int64), np.empty(size, np.int64))
    room = _Room(
        Listing(np.empty((size, LINES_PER_NODE), LINE), table.load, table.halt),
        table.ops.copy(),
        np.empty(own, LINE),
        np.empty(own + size),
        np.empty(size, np.int64),
        np.empty(len(state), np.int64),
        np.empty(size, np.int64),
        np.empty(1, RUN),
    )
    _prepare(table, state, room)
    calls_back, runs, words = False, 0, results.view(np.uint64)
    for op in table.ops:
        calls_back |= op.callee != 0
    ticket = enter(table.python) if calls_back else 0
    for program in range(len(genes)):
        tree, bits = genes[program], words[program]
        if len(memory.rows) and recall(memory, tree, table.ops, walk, bits):
            runs += len(starts)
            continue
        runs += _run_program(tree, table, starts, results[program], room)
        if runs < (program + 1) * len(starts):
            break
        if len(memory.rows):
            remember(memory, tree, table.ops, walk, room.entered[: room.run[0].entered], bits)
    if calls_back:
        leave(table.python, ticket, error)
    return runs
