"""Timing a case."""

import contextlib
import gc
import os
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

from numba.core.event import install_recorder

from benchmarks.survey.case import Case, Job

Clock = Callable[[], float]

MAX_REPEATS = 3
ENOUGH_SECONDS = 0.1


class Timing(NamedTuple):
    case: Case
    small: float
    usual: float
    tenfold: float
    peer: float | None
    """The peer's seconds at the usual size."""


def cpu_time() -> float:
    """The CPU seconds of this process and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(case: Case, clock: Clock) -> Timing:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        case.job(case.sizes[0])()  # imports and compiles
        small, usual, tenfold = (_best(case.job, size, clock) for size in case.sizes)
        peer = None
        if case.peer:
            case.peer.job(case.sizes[0])()
            peer = _best(case.peer.job, case.usual, clock)
    return Timing(case, small, usual, tenfold, peer)


def _best(job: Job, size: int, clock: Clock) -> float:
    # A large input may need a kernel that the warm-up did not.
    with install_recorder("numba:compiler_lock") as compilations:
        first = _once(job, size, clock)
    seconds = [] if compilations.buffer else [first]
    while len(seconds) < MAX_REPEATS and sum(seconds) < ENOUGH_SECONDS:
        seconds.append(_once(job, size, clock))
    return min(seconds)


def _once(job: Job, size: int, clock: Clock) -> float:
    work = job(size)
    gc.freeze()  # the collector must not walk what other cases have left
    try:
        started = clock()
        work()
        return clock() - started
    finally:
        gc.unfreeze()
