"""Counts a loop's turns, and skips those that would only repeat a cycle of states.

With pure functions, a loop that comes back to a state will go round that cycle up to its limit.
Brent's algorithm detects that: the state is compared with a snapshot taken at doubling intervals.
"""

import numpy as np

from gp.worlds.codegen import LOOP
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner
from primitives.compiler.threaded_code import Record, instruction_at

_WORDS_PER_STEP = 16  # copying this much of a snapshot takes about as long as a step

FRAME = np.dtype(
    [
        ("steps", np.int64),  # how many are left
        ("state", np.int64),  # its address
        ("length", np.int64),
        ("quantum", np.int64),  # the steps that may run between two checks for a cycle
        ("entered", np.int64),  # how many blocks the program has entered, from any start
        ("snapshot", np.int64),  # its address
        ("snapshot_at", np.int64),  # the instruction at which it was taken, or 0
        ("snapshot_turns", np.int64),
        ("snapshot_steps", np.int64),
        ("last_difference", np.int64),  # the word to compare first
    ]
)
"""A program's run from one start. States are held as 64-bit words, whether integers or floats."""


@inner
def copy_words(source: int, target: int, length: int) -> None:
    read, written = pointer(source, length), pointer(target, length)
    for word in range(length):
        written[word] = read[word]


@inner
def _matches_snapshot(frame: Record) -> bool:
    state, snapshot = pointer(frame.state, frame.length), pointer(frame.snapshot, frame.length)
    if state[frame.last_difference] != snapshot[frame.last_difference]:
        return False
    for word in range(frame.length):
        if state[word] != snapshot[word]:
            frame.last_difference = word
            return False
    return True


@inner
def next_turn(address: int, op: Record, frame: Record) -> int:
    """Begin another turn, if the limits allow it. Returns the address of the next instruction."""
    this = instruction_at(address)
    slot = pointer(this.slot, 0.0)
    turns = np.int64(slot[0])
    allowed = min(op.turns - turns, op.total - op.taken)
    if frame.snapshot_at != address or turns == 0:  # another loop's turns have other limits
        frame.snapshot_at = 0
    elif _matches_snapshot(frame):
        period, cost = turns - frame.snapshot_turns, frame.snapshot_steps - frame.steps
        cycles = min(allowed // period, frame.steps // cost)
        turns, allowed = turns + cycles * period, allowed - cycles * period
        op.taken += cycles * period
        frame.steps, frame.snapshot_at = frame.steps - cycles * cost, 0
    if allowed == 0 or frame.steps == 0:
        slot[0] = 0.0
        return this.if_false
    is_due = turns == 0 or (op.kind == LOOP and turns & (turns - 1) == 0)
    if is_due and frame.snapshot_steps - frame.steps >= frame.length // _WORDS_PER_STEP:
        copy_words(frame.state, frame.snapshot, frame.length)
        frame.snapshot_at, frame.snapshot_turns, frame.snapshot_steps = address, turns, frame.steps
    slot[0] = turns + 1
    op.taken += 1
    frame.steps -= op.kind == LOOP
    return this.if_true
