"""A run's pool of joblib workers, which survives a fork and never outlives the driver process."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache
from typing import Any

from primitives.compiler.shutdown import python_is_exiting

_IMPORTING_PROCESS = os.getpid()


def worker_count(n_jobs: int | None) -> int:
    """`None` means 1, or what an enclosing `joblib.parallel_config` says."""
    if n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules) or python_is_exiting():
        return 1
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


def configured_backend() -> Any:
    """The back end that a `joblib.parallel_config` or an enclosing joblib worker set, or `None`."""
    joblib: Any = sys.modules.get("joblib")
    if not hasattr(joblib, "parallel_config"):  # nothing can have set one
        return None
    with joblib.parallel_config() as config:
        backend = config["backend"]
    return backend if isinstance(backend, joblib.ParallelBackendBase) else None


class Pool:
    """The workers of one run. They start on first use, and again after one has died."""

    def __init__(self, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        self._parallel: Any = None
        self._pid = 0

    def starmap_unordered(
        self, function: Callable[..., Any], calls: list[tuple[Any, ...]]
    ) -> Generator[Any]:
        """The results of the calls as they finish. Closing the generator cancels the rest."""
        from joblib import delayed

        if self._parallel is None or self._pid != os.getpid():
            self._start()
        results = None
        try:
            results = self._parallel([delayed(function)(*arguments) for arguments in calls])
            for result in results:  # noqa: UP028  # `yield from` would close it, and joblib warn
                yield result
        except BaseException:
            with suppress(CancelledError):
                if isinstance(results, Generator):
                    results.throw(CancelledError())
            self.close()
            raise

    def close(self) -> None:
        """joblib keeps the processes for a while, so the next run need not start them again."""
        parallel, self._parallel = self._parallel, None
        if parallel is not None and self._pid == os.getpid():
            parallel.__exit__(None, None, None)

    def _start(self) -> None:
        from joblib import Parallel

        _prepare_process(os.getpid())
        _report_dask_failures(configured_backend())
        n_jobs = 1 if python_is_exiting() else self._n_jobs
        try:
            parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        except ValueError:  # the back end returns only lists
            parallel = Parallel(n_jobs, batch_size=1)
        self._parallel, self._pid = parallel.__enter__(), os.getpid()


@cache
def _prepare_process(pid: int) -> None:
    """Make loky's reusable executor, which joblib keeps between runs, safe in a child process."""
    from multiprocessing import active_children, parent_process, util

    from joblib.externals.loky import get_reusable_executor

    def stop_idle_workers() -> None:
        if active_children():
            get_reusable_executor(reuse=True).shutdown()

    if pid != _IMPORTING_PROCESS:  # a fork copies the executor without the thread that drives it
        get_reusable_executor(reuse=True).shutdown(wait=False)
    if parent_process() is not None:  # at its exit it would wait for them to time out
        util.Finalize(None, stop_idle_workers, exitpriority=100)  # before the queues close


def _report_dask_failures(backend: Any) -> None:
    """Dask gives up a task that has killed several workers, but joblib would wait for it forever.

    Its Dask back end sets the error on the future without calling the task's callback. No option
    changes that, so `submit`, the public method of every back end, is wrapped to call it.
    """
    if type(backend).__name__ != "DaskDistributedBackend" or "submit" in vars(backend):
        return
    original = backend.submit

    def submit(function: Any, callback: Callable[[Any], Any]) -> Any:
        future = original(function, callback)
        future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
        return future

    backend.submit = submit


def exit_with_driver(driver: int) -> None:
    """In a worker that the process `driver` started: ignore Ctrl-C, and exit when it does."""
    if os.getppid() == driver and threading.current_thread() is threading.main_thread():
        _start_watchdog(driver)


@cache
def _start_watchdog(driver: int) -> None:
    def wait() -> None:
        while _is_alive(driver):
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=wait, daemon=True).start()


def _is_alive(parent: int) -> bool:
    """An orphan gets a new parent id, except on Windows, where it has a handle on its parent."""
    from multiprocessing import parent_process

    if sys.platform == "win32" and (process := parent_process()):
        return process.is_alive()
    return os.getppid() == parent
