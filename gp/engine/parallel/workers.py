"""Sends work to other processes, on this machine or a cluster, so that none of it is lost."""

import hashlib
import os
import pickle
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

from gp.engine.parallel.pool import Pool, follow, pools_are_closed

_ATTEMPTS = 4  # in a row that lose a worker and finish nothing
_SMALL_PARCEL = 2**18  # bytes; a larger one is sent only to workers that turn out to lack it
_PARCELS_KEPT = 4

_parcels: dict[bytes, Any] = {}
"""In a worker, what its latest tasks had in common. Compiled code lives on in there."""


def spread(
    work: Callable[[Any, Any], Any],
    common: Any,
    tasks: Sequence[Any],
    pool: Pool,
    receive: Callable[[Any], None],
) -> None:
    """Hand `work(common, task)` of each task to `receive`, in order.

    A task that is lost with its worker is run again. If `receive` raises, the rest are abandoned.
    """
    from joblib.externals.loky.process_executor import ShutdownExecutorError

    # Pickled anew for each call, so that workers see what a callback has changed in a closure.
    parcel = _pickled((work, common))
    name, sent = hashlib.sha256(parcel).digest(), parcel if len(parcel) <= _SMALL_PARCEL else None
    # Bytes travel inside a Dask task. Arrays would be parked on a worker, and die with it.
    waiting = {index: _pickled(task) for index, task in enumerate(tasks)}
    finished: dict[int, bytes] = {}
    turn = losses = 0
    while waiting:
        try:
            calls = [(os.getpid(), name, sent, *each) for each in waiting.items()]
            with pool.running(_serve, calls) as replies:
                for index, reply in replies:
                    if reply is not None:
                        finished[index], losses = reply, 0
                        del waiting[index]
                    while turn in finished:
                        receive(pickle.loads(finished.pop(turn)))
                        turn += 1
        except RuntimeError as error:
            lost = isinstance(error, BrokenExecutor | ShutdownExecutorError) or pools_are_closed()
            if not lost or isinstance(error.__cause__, WorkerTraceback):  # the fitness's own
                raise
            if (losses := losses + 1) == _ATTEMPTS:
                raise RuntimeError(
                    f"a worker died {losses} times in a row. The fitness may be crashing its "
                    "process or running out of memory; n_jobs=1 runs it in this one"
                ) from error
        sent = parcel


class Caught:
    """An exception that keeps its traceback, as text, on its way back from a worker."""

    def __init__(self, error: BaseException, where: str | None = None) -> None:
        self.error = error
        if where is not None:
            error.__cause__ = WorkerTraceback(f"\n{where}")

    def __reduce__(self) -> tuple[Any, ...]:
        error = self.error
        try:
            pickle.loads(_pickled(error))
        except Exception:  # such as one whose constructor takes other arguments than it stores
            error = RuntimeError(f"{type(error).__name__}: {error}")
            error.__notes__ = getattr(self.error, "__notes__", [])
        return Caught, (error, "".join(traceback.format_exception(self.error)))


class WorkerTraceback(Exception):
    """Where an exception was raised in a worker."""


def _pickled(value: Any) -> bytes:
    from gp.engine.parallel.pickling import pickled  # a run without workers needs no cloudpickle

    return pickled(value)


def _serve(
    driver: int, name: bytes, parcel: bytes | None, index: int, task: bytes
) -> tuple[int, bytes | None]:
    """In a worker, the outcome of a task; `None` if the parcel is needed for it."""
    follow(driver)
    if (contents := _parcels.pop(name, None)) is None:
        if parcel is None:
            return index, None
        contents = pickle.loads(parcel)
    # It is out of the store while in use, so a worker's threads never share one.
    work, common = contents
    outcome = work(common, pickle.loads(task))
    _parcels[name] = contents
    for stale in list(_parcels)[:-_PARCELS_KEPT]:
        _parcels.pop(stale, None)
    return index, _pickled(outcome)
