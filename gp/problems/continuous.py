"""Benchmark functions of real numbers. Those with one objective have their minimum at 0."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from gp.chromosomes import Reals
from gp.engine import Problem, checks
from gp.engine.genome import Floats, Genes
from gp.problems.domains import BoundBatch, vectors

_TOLERANCE = 1e-6


def sphere(n: int = 10) -> Problem:
    """The sum of squares: one smooth bowl."""

    def squares(x: Floats) -> Floats:
        return np.sum(np.square(x), axis=-1)

    return _minimise("Sphere", Reals(n, -5.12, 5.12), squares)


def rastrigin(n: int = 10) -> Problem:
    """A bowl with a local minimum near every whole-numbered point."""

    def ripples(x: Floats) -> Floats:
        return np.sum(x**2 + 10 * (1 - np.cos(2 * np.pi * x)), axis=-1)

    return _minimise("Rastrigin's function", Reals(n, -5.12, 5.12), ripples)


def rosenbrock(n: int = 2) -> Problem:
    """A narrow, curved valley that ends where all genes are 1."""

    def valley(x: Floats) -> Floats:
        return np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2, axis=1)

    genome = Reals(checks.whole_number("n", n, 2), -2.048, 2.048)
    return _minimise("Rosenbrock's function", genome, valley)


def ackley(n: int = 10) -> Problem:
    """A nearly flat, rippled plain with one deep hole."""

    def hole(x: Floats) -> Floats:
        radius, ripple = np.sqrt(np.mean(x**2, axis=1)), np.mean(np.cos(2 * np.pi * x), axis=1)
        return 20 * (1 - np.exp(-0.2 * radius)) + np.e - np.exp(ripple)

    return _minimise("Ackley's function", Reals(n, -32.768, 32.768), hole)


def zdt1(n: int = 30) -> Problem:
    """Zitzler, Deb and Thiele's two objectives with a convex front."""
    return _zdt("ZDT1", n, lambda f1, ratio: 1 - np.sqrt(ratio))


def zdt2(n: int = 30) -> Problem:
    """Two objectives with a concave front."""
    return _zdt("ZDT2", n, lambda f1, ratio: 1 - ratio**2)


def zdt3(n: int = 30) -> Problem:
    """Two objectives with a front in five pieces."""
    return _zdt("ZDT3", n, lambda f1, ratio: 1 - np.sqrt(ratio) - ratio * np.sin(10 * np.pi * f1))


def _minimise(name: str, genome: Reals, function: Callable[[Floats], Floats]) -> Problem:
    @wraps(function)
    def on_floats(x: Genes) -> Floats:  # the squares of Integers could overflow
        return function(np.asarray(x, np.float64))

    title = f"{name} in {genome.length} dimensions"
    fitness = BoundBatch(on_floats, genome, vectors(genome.length))
    return Problem(genome, fitness, "min", _TOLERANCE, name=title)


def _zdt(name: str, n: int, h: Callable[[Floats, Floats], Floats]) -> Problem:
    def objectives(x: Floats) -> Floats:
        f1, g = x[:, 0], 1 + 9 * x[:, 1:].mean(axis=1)
        return np.column_stack((f1, g * h(f1, f1 / g)))

    genome = Reals(checks.whole_number("n", n, 2), 0, 1)
    fitness = BoundBatch(objectives, genome, vectors(n, 0, 1))
    return Problem(genome, fitness, ("min", "min"), name=name)
