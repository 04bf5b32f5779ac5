"""What a benchmark case is, and the run that most of them time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import gp

Work = Callable[[], object]
Job = Callable[[int], Work]
"""Prepares the inputs of a size, untimed, and gives the work to time. It may write files here."""

POPULATION = 200
GENERATIONS = 20


class Peer(NamedTuple):
    name: str
    job: Job


@dataclass(frozen=True)
class Case:
    feature: str
    counts: str
    """What the size counts."""
    usual: int
    job: Job
    peer: Peer | None = None
    interface: str = "function"
    least: int = 1
    """The smallest size that makes sense."""
    growth: float = 10
    """How many times larger the job itself is at ten times the size."""

    @property
    def name(self) -> str:
        return f"{self.feature} ({self.interface})"

    @property
    def sizes(self) -> tuple[int, int, int]:
        return max(self.least, self.usual // 10), self.usual, 10 * self.usual


def run(problem: gp.Problem, population: int = POPULATION, **settings: Any) -> Work:
    """A seeded run of a fixed number of generations."""
    settings = {"generations": GENERATIONS, "seed": 1, "progress": False} | settings
    return partial(gp.evolve, problem, population=population, **settings)


def each(function: Callable[[Any], object], items: list[Any]) -> Work:
    return lambda: [function(item) for item in items]
