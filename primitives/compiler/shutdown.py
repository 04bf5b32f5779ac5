"""Whether CPython has begun to exit, which it tells only through a private flag of `threading`."""

import threading


def python_is_exiting() -> bool:
    """Executors take no tasks once the main thread has ended, though other threads may go on."""
    return getattr(threading, "_SHUTTING_DOWN", False)
