"""Runs episodes side by side. Their outcomes are taken in order, so cores change no result."""

import contextvars
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from gp.engine.loop.state import State
from gp.formulas.search.budget import Budget
from gp.formulas.search.episodes import Episode

_AT_ONCE = 2  # a third of an episode's time is Python's, so more would mostly wait for the GIL
_POLL_SECONDS = 0.1  # for the progress bar


class Scheduler:
    def __init__(self, threads: int, left: Callable[[], Budget]) -> None:
        """`left` gives what remains of the budget."""
        self._threads, self._left = threads, left
        self._pool = ThreadPoolExecutor(_AT_ONCE, thread_name_prefix="gp-episode")
        self._started: dict[Episode, Future[None]] = {}
        self._closed = threading.Event()

    def start(self, episodes: Sequence[Episode]) -> None:
        """Begin those that will have all their generations, however many the earlier ones take."""
        spare = self._left().generations
        for episode in episodes if self._threads > 1 and len(episodes) > 1 else ():
            if spare is not None and (spare := spare - episode.plan.generations) < 0:
                break
            with suppress(RuntimeError):  # Python closes its pools once the main thread has ended
                context = contextvars.copy_context()  # which holds NumPy's error state
                self._started[episode] = self._pool.submit(context.run, self._run, episode)

    def states(self, episode: Episode) -> Iterator[State]:
        """Where it stands from time to time, and at its end. It runs now, unless it has begun."""
        if (future := self._started.get(episode)) is None:
            yield from episode.run(self._left(), self._threads)
            return
        while not wait([future], _POLL_SECONDS).done:
            yield from filter(None, [episode.state])
        future.result()
        assert episode.state
        yield episode.state

    def close(self) -> None:
        """End those that still run, after their present generation."""
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, episode: Episode) -> None:
        budget = Budget(max_time=self._left().max_time)
        for _ in episode.run(budget, max(1, self._threads // _AT_ONCE)):
            if self._closed.is_set():
                return
