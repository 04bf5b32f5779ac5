"""Runs kernels that release the GIL on several cores.

Numba's own `parallel=True` can abort after a fork or under two calling threads; a pool cannot.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Generic, TypeVar

from gp.engine.parallel.cores import available_cores, default_cores
from primitives.compiler.jit import clock

Outcome = TypeVar("Outcome")

_ROUND_SECONDS = 0.1  # Ctrl-C and the time limit are checked between rounds
_SLICE_SECONDS = 3e-4  # less work than this is not worth waking a thread
_SLICES_PER_THREAD = 4  # so that a thread that finishes early finds more to do


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean all of this process's share of the cores, -2 all but one."""
    if n_jobs == 1:
        return 1
    if n_jobs is None:
        return default_cores()
    return min(n_jobs, available_cores()) if n_jobs > 0 else max(1, default_cores() + 1 + n_jobs)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(available_cores(), thread_name_prefix="gp")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child inherits no threads


def run_slices(
    work: Callable[[slice], Outcome], slices: list[slice], threads: int
) -> list[Outcome]:
    """`work` of every slice, in order. The calling thread takes its share."""
    if threads == 1 or len(slices) == 1:
        return [work(part) for part in slices]
    outcomes: dict[int, Outcome] = {}
    waiting = iter(range(len(slices)))

    def drain() -> None:
        for index in waiting:
            outcomes[index] = work(slices[index])

    others = []
    with suppress(RuntimeError):  # Python closes its pools once the main thread has ended
        for _ in range(min(threads, len(slices)) - 1):
            others.append(_pool().submit(drain))
    try:
        drain()
    finally:
        for other in others:
            if not other.cancel():
                other.result()
    return [outcomes[index] for index in range(len(slices))]


class Pacer(Generic[Outcome]):
    """Runs a recurring job on threads, in slices sized by how long its items took before.

    The cuts depend on timing, so an item's outcome must not depend on its slice.
    """

    def __init__(self) -> None:
        self._seconds_each = _ROUND_SECONDS / 4

    def rounds(
        self, work: Callable[[slice], Outcome], count: int, threads: int
    ) -> Iterator[list[Outcome]]:
        """The outcomes of `work` on consecutive slices of `count` items, a round at a time."""
        done = 0
        if count and count * self._seconds_each < _SLICE_SECONDS:  # too little to be worth cutting
            started, outcome = clock(), work(slice(0, count))
            self._seconds_each, done = max(1e-9, (clock() - started) / count), count
            yield [outcome]
        while done < count:
            size = min(count - done, threads * max(1, int(_ROUND_SECONDS / self._seconds_each)))
            worthwhile = int(size * self._seconds_each / _SLICE_SECONDS)
            slices = max(
                1, min(size, worthwhile, threads * _SLICES_PER_THREAD if threads > 1 else 1)
            )
            edges = [done + size * index // slices for index in range(slices + 1)]
            started = clock()
            outcomes = run_slices(work, list(map(slice, edges, edges[1:])), threads)
            self._seconds_each = max(1e-9, (clock() - started) * min(threads, slices) / size)
            done += size
            yield outcomes
