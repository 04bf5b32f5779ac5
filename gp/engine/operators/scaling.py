"""Fitness scaling, which sets the selection pressure of roulette-wheel selection."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.genome import Floats

Scaling = Callable[[Floats, int], Floats]
"""From non-negative fitness values and the generation to selection weights."""


@dataclass(frozen=True)
class linear_scaling:
    """Scales a fitness `F` to `a * F + b`, or 0 if that is less."""

    a: float = 1.0
    b: float = 0.0

    def __post_init__(self) -> None:
        checks.real_number("a", self.a, 0, 1e300)
        checks.real_number("b", self.b, -1e300, 1e300)

    def __call__(self, fitness: Floats, generation: int = 0) -> Floats:
        return np.maximum(self.a * np.asarray(fitness) + self.b, 0)


@dataclass(frozen=True)
class power_scaling:
    """Scales a fitness `F` to `a * F**k`, where `k` is a number or a function of the generation.

    Chances do not depend on `a`, so it is chosen to make the best 1, and nothing overflows.
    """

    k: float | Callable[[int], float] = 2.0

    def __post_init__(self) -> None:
        if not callable(self.k):
            checks.real_number("k", self.k, 0)

    def __call__(self, fitness: Floats, generation: int = 0) -> Floats:
        power = checks.real_number("k", self.k(generation) if callable(self.k) else self.k, 0)
        return (np.asarray(fitness) / (np.max(fitness) or 1)) ** power


@dataclass(frozen=True)
class sigma_scaling:
    """A fitness `F` less the value `c` standard deviations below the mean, or 0 if that is less."""

    c: float = 2.0

    def __post_init__(self) -> None:
        checks.real_number("c", self.c, 0, 1e6)

    def __call__(self, fitness: Floats, generation: int = 0) -> Floats:
        relative = np.asarray(fitness) / (np.max(fitness) or 1)
        return np.maximum(relative - relative.mean() + self.c * relative.std(), 0)
