"""joblib's workers, and what it takes for them to outlast neither a fork nor their driver.

joblib has no public way to drop its pool after a fork, or to hear that Dask has given up a task.
The functions that reach past its interface for that are all in this file, each with a test.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

_LOCAL_POOL = "joblib.externals.loky.reusable_executor"


def worker_count(n_jobs: int | None) -> int:
    """`None` means 1, or what an enclosing `joblib.parallel_config` says."""
    if n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules) or pools_are_closed():
        return 1
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


def pools_are_closed() -> bool:
    """Python and joblib close theirs when the main thread ends, though other threads may go on."""
    return getattr(threading, "_SHUTTING_DOWN", False)


class Pool:
    """The workers of one run. They start on first use, and again after one has died."""

    def __init__(self, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        self._parallel: Any = None
        self._owner = 0

    @contextmanager
    def running(
        self, function: Callable[..., Any], calls: list[tuple[Any, ...]]
    ) -> Iterator[Iterable[Any]]:
        """The results of the calls as they come. An error in the block cancels the rest."""
        from joblib import Parallel, delayed
        from joblib.parallel import get_active_backend

        if self._parallel is None or self._owner != os.getpid():
            self._owner, backend = os.getpid(), get_active_backend()[0]
            _close_pool_at_exit(self._owner)
            form = "generator_unordered" if backend.supports_return_generator else "list"
            n_jobs = 1 if pools_are_closed() else self._n_jobs
            self._parallel = Parallel(n_jobs, return_as=form, batch_size=1).__enter__()
            _hear_of_abandoned_tasks(backend)
        results = None
        try:
            results = self._parallel([delayed(function)(*arguments) for arguments in calls])
            yield results
        except BaseException as error:
            try:
                if isinstance(results, Generator):
                    results.throw(error)  # joblib warns if it is merely closed
                raise
            finally:
                self.close()

    def close(self) -> None:
        """joblib keeps the processes for a while, so the next run need not start them again."""
        parallel, self._parallel = self._parallel, None
        if parallel is not None and self._owner == os.getpid():
            parallel.__exit__(None, None, None)


def _hear_of_abandoned_tasks(backend: Any) -> None:
    """Dask gives up a task that has killed several workers, but joblib would go on waiting."""
    if type(backend).__name__ != "DaskDistributedBackend" or "submit" in vars(backend):
        return
    original = backend.submit

    def submit(function: Any, callback: Callable[[Any], Any]) -> Any:
        future = original(function, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future

    backend.submit = submit


def follow(driver: int) -> None:
    """In a worker that `driver` started: leave Ctrl-C to it, and end when it does."""
    if os.getppid() == driver and threading.current_thread() is threading.main_thread():
        _watch(driver)


@cache
def _watch(driver: int) -> None:
    def wait() -> None:
        while _is_alive(driver):
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=wait, daemon=True).start()


def _is_alive(parent: int) -> bool:
    """Windows gives an orphan no new parent. Elsewhere joblib gives it no handle on the old one."""
    from multiprocessing import parent_process

    if sys.platform == "win32" and (process := parent_process()):
        return process.is_alive()
    return os.getppid() == parent


@cache
def _close_pool_at_exit(process: int) -> None:
    """A child of `multiprocessing` would wait at its end until the idle workers timed out."""
    from multiprocessing import parent_process, util

    def close() -> None:
        if executor := getattr(sys.modules.get(_LOCAL_POOL), "_executor", None):
            executor.shutdown()

    if parent_process() is not None:
        util.Finalize(None, close, exitpriority=100)  # before the queues close


def _forget_pool() -> None:
    """A forked child would be handed its parent's pool, whose threads it does not have."""
    if module := sys.modules.get(_LOCAL_POOL):
        vars(module).update(_executor=None, _executor_lock=threading.RLock())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_pool)
