"""The turns of a loop, and skipping those that would only repeat earlier ones.

With pure functions, a loop that comes back to a state will go round that cycle up to its limit.
The state is compared with a snapshot that is taken ever more rarely, as in Brent's method.
"""

import numpy as np

from gp.worlds.assembly import LOOP
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner
from primitives.compiler.threaded_code import Record, line_at

_WORDS_PER_STEP = 16  # how much of a snapshot takes about as long as a step

RUN = np.dtype(
    [
        (name, np.int64)
        for name in (
            "steps",  # how many are left
            "state",
            "length",
            "leg",  # how many may run before the passes are next watched
            "entered",  # how many blocks the program has entered, from any start
            "snapshot",
            "watched",  # the line at which the snapshot was taken, or 0
            "watched_turns",
            "watched_steps",
            "restless",  # the word that differed last
        )
    ]
)
"""A program's run from one start. States are held as words, whichever kind of number they are."""


@inner
def copy_words(source: int, target: int, length: int) -> None:
    read, written = pointer(source, length), pointer(target, length)
    for word in range(length):
        written[word] = read[word]


@inner
def _is_back(run: Record) -> bool:
    state, snapshot = pointer(run.state, run.length), pointer(run.snapshot, run.length)
    if state[run.restless] != snapshot[run.restless]:
        return False
    for word in range(run.length):
        if state[word] != snapshot[word]:
            run.restless = word
            return False
    return True


@inner
def turn(address: int, op: Record, run: Record) -> int:
    """Begin another turn, if the limits allow it. Returns the address of the next line."""
    line = line_at(address)
    cell = pointer(line.cell, 0.0)
    turns = np.int64(cell[0])
    room = min(op.turns - turns, op.total - op.taken)
    if run.watched != address or turns == 0:  # another loop's turns count towards other limits
        run.watched = 0
    elif _is_back(run):
        period, cost = turns - run.watched_turns, run.watched_steps - run.steps
        cycles = min(room // period, run.steps // cost)
        turns, room = turns + cycles * period, room - cycles * period
        op.taken += cycles * period
        run.steps, run.watched = run.steps - cycles * cost, 0
    if room == 0 or run.steps == 0:
        cell[0] = 0.0
        return line.if_false
    is_due = turns == 0 or (op.form == LOOP and turns & (turns - 1) == 0)
    if is_due and run.watched_steps - run.steps >= run.length // _WORDS_PER_STEP:
        copy_words(run.state, run.snapshot, run.length)
        run.watched, run.watched_turns, run.watched_steps = address, turns, run.steps
    cell[0] = turns + 1
    op.taken += 1
    run.steps -= op.form == LOOP
    return line.if_true
