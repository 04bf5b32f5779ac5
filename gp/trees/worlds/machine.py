"""The compiled interpreter for worlds. It knows no primitive, only their addresses."""

from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.trees.nodes import Integers, Nodes
from gp.trees.worlds.bytecode import (
    CALL,
    INSTRUCTION,
    JUMP,
    JUMP_IF_FALSE,
    LOAD,
    MOST_PER_NODE,
    Code,
    Layout,
    Table,
    assemble,
)
from primitives.actions import FAILED
from primitives.addresses import call_loop
from primitives.jit import inner, kernel


class Workspace(NamedTuple):
    """States are held as 64-bit words, whichever kind of number they are."""

    frame: Integers
    state: Integers
    values: Floats
    totals: Integers
    """By op, the turns that its loops have taken from this start."""
    snapshot: Integers


@inner
def _copy(source: Integers, target: Integers) -> None:
    for word in range(len(source)):
        target[word] = source[word]


@inner
def _unchanged(state: Integers, snapshot: Integers) -> bool:
    difference = 0
    for word in range(len(state)):
        difference |= state[word] ^ snapshot[word]
    return difference == 0


@inner
def _run_once(code: Code, length: int, table: Table, work: Workspace, steps_left: int) -> int:
    """Returns the steps that are left, or -1 if the program was stopped.

    With pure functions, a loop whose turn left the state as it was would repeat that turn up to
    its limit. Those turns are counted without being run.
    """
    values, totals, frame = work.values, work.totals, np.int64(work.frame.ctypes.data)
    at, watched, watched_steps = 0, -1, 0
    while at < length:
        line = code[np.uint64(at)]  # an unsigned index needs no test for wrapping around
        kind, slot = line["kind"], np.uint64(line["slot"])
        at += 1
        if kind == CALL:
            if steps_left == 0:
                return -1
            steps_left -= 1
            call_loop(line["target"], frame, np.int64(slot))
        elif kind == JUMP_IF_FALSE:
            if values[slot] == 0:
                at = line["target"]
        elif kind == JUMP:
            at = line["target"]
        elif kind == LOAD:
            values[slot] = line["value"]
        elif values[slot + np.uint64(1)] != 0:
            values[slot], at = 1.0, line["target"]
        else:
            op, turns = np.uint64(line["value"]), np.int64(values[slot])
            room = min(table.turn_limits[op] - turns, table.total_limits[op] - totals[op])
            skipped = 0
            if turns and watched == at and _unchanged(work.state, work.snapshot):
                steps_each = watched_steps - steps_left
                skipped = min(room, steps_left // steps_each)
                steps_left -= skipped * steps_each
                totals[op] += skipped
            if skipped == room:
                values[slot], at = 0.0, line["target"]
                continue
            if steps_left == 0 or work.frame[FAILED]:
                return -1
            watched = -1
            if table.pure and turns & (turns - 1) == 0:  # ever more rarely, as a state may be large
                _copy(work.state, work.snapshot)
                watched, watched_steps = at, steps_left
            values[slot] = turns + skipped + 1
            totals[op] += 1
            steps_left -= 1
    return steps_left


@inner
def _finish(code: Code, length: int, table: Table, work: Workspace) -> None:
    for op in range(len(work.totals)):
        work.totals[op] = 0
    steps_left = table.max_steps
    while steps_left > 0 and not work.frame[FAILED]:
        if table.until:
            call_loop(table.until, np.int64(work.frame.ctypes.data), 0)
            steps_left -= 1
            if work.values[0] != 0:
                return
        steps_left = _run_once(code, length, table, work, steps_left)
        if not table.until:
            return


@kernel
def run_programs(
    genes: Nodes, table: Table, starts: Integers, work: Workspace, per_start: bool
) -> tuple[Floats, Integers]:
    """Run every program from every start, and call the outcomes on the states that they leave.

    Returns their values by program, start and outcome (summed over the starts unless
    `per_start`), and each program's `FAILED` word, which is 0 unless a function raised.
    """
    size, frame = genes.shape[1], np.int64(work.frame.ctypes.data)
    code = np.empty(MOST_PER_NODE * size, INSTRUCTION)
    layout = Layout(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64))
    results = np.zeros((len(genes), len(starts) if per_start else 1, len(table.outcomes)))
    failed = np.empty(len(genes), np.int64)
    for program in range(len(genes)):
        length = assemble(genes[program], table, layout, code)
        work.frame[FAILED] = 0
        for start in range(len(starts)):
            _copy(starts[start], work.state)
            _finish(code, length, table, work)
            for outcome in range(len(table.outcomes)):
                call_loop(table.outcomes[outcome], frame, 0)
                results[program, start if per_start else 0, outcome] += work.values[0]
        failed[program] = work.frame[FAILED]
    return results, failed
