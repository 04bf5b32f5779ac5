"""A fault-tolerant map over worker processes, on this machine or a cluster."""

import hashlib
import os
import pickle
import traceback
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any

from gp.engine.parallel.pool import Pool, exit_with_driver

_MAX_ATTEMPTS = 4  # in a row that lose a worker and finish no task
_SMALL_PAYLOAD = 2**18  # bytes; a larger one is sent only if a worker turns out to lack it
_CACHED_PAYLOADS = 4

_payloads: dict[bytes, Any] = {}
"""In a worker, the latest functions and shared arguments by digest, with their compiled code."""


def map_on_workers(
    function: Callable[[Any, Any], Any],
    shared: Any,
    tasks: Sequence[Any],
    pool: Pool,
    receive: Callable[[Any], None],
) -> None:
    """Hand `function(shared, task)` of each task to `receive`, in order.

    A task that is lost with its worker is run again. An error, also in `receive`, cancels the rest.
    """
    # Pickled anew for each call, so that workers see what a callback has changed in a closure.
    payload = _pickled((function, shared))
    # Bytes travel inside a Dask task. Arrays would be scattered to a worker, and die with it.
    with closing(_replies(payload, list(map(_pickled, tasks)), pool)) as replies:
        for result in map(pickle.loads, replies):
            if isinstance(result, CapturedError):
                raise result.error
            receive(result)


def _replies(payload: bytes, tasks: list[bytes], pool: Pool) -> Generator[bytes]:
    """Each task's pickled result, in order."""
    digest = hashlib.sha256(payload).digest()
    sent = payload if len(payload) <= _SMALL_PAYLOAD else None
    waiting = dict(enumerate(tasks))
    finished: dict[int, bytes] = {}
    next_index = failures = 0
    while waiting:
        calls = [(os.getpid(), digest, sent, *each) for each in waiting.items()]
        try:
            with closing(pool.starmap_unordered(_run_task, calls)) as replies:
                for index, reply in replies:
                    if reply is not None:
                        finished[index], failures = reply, 0
                        del waiting[index]
                    while next_index in finished:
                        yield finished.pop(next_index)
                        next_index += 1
        except RuntimeError as error:  # the pool broke or was shut down: tasks return their errors
            if (failures := failures + 1) == _MAX_ATTEMPTS:
                raise RuntimeError(
                    f"a worker died {failures} times in a row. The fitness may be crashing its "
                    "process or running out of memory; n_jobs=1 runs it in this one"
                ) from error
        sent = payload


class CapturedError:
    """An exception that keeps its traceback, as text, on its way back from a worker."""

    def __init__(self, error: BaseException, remote_traceback: str | None = None) -> None:
        self.error = error
        if remote_traceback is not None:
            error.__cause__ = WorkerTraceback(f"\n{remote_traceback}")

    def __reduce__(self) -> tuple[Any, ...]:
        error = self.error
        try:
            pickle.loads(_pickled(error))
        except Exception:  # such as one whose constructor takes other arguments than it stores
            error = RuntimeError(f"{type(error).__name__}: {error}")
            error.__notes__ = getattr(self.error, "__notes__", [])
        return CapturedError, (error, "".join(traceback.format_exception(self.error)))


class WorkerTraceback(Exception):
    """Where an exception was raised in a worker."""


def _pickled(value: Any) -> bytes:
    from gp.engine.parallel.pickling import pickled  # a run without workers needs no cloudpickle

    return pickled(value)


def _run_task(
    driver: int, digest: bytes, payload: bytes | None, index: int, task: bytes
) -> tuple[int, bytes | None]:
    """In a worker, a task's pickled result or error; `None` if the payload must be sent first."""
    exit_with_driver(driver)
    try:
        # It is out of the cache while in use, so a worker's threads never share one.
        if (unpickled := _payloads.pop(digest, None)) is None:
            if payload is None:
                return index, None
            unpickled = pickle.loads(payload)
        function, shared = unpickled
        result = function(shared, pickle.loads(task))
        _payloads[digest] = unpickled
        for stale in list(_payloads)[:-_CACHED_PAYLOADS]:
            _payloads.pop(stale, None)
        return index, _pickled(result)
    except Exception as error:
        return index, _pickled(CapturedError(error))
