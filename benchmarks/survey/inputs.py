"""Seeded inputs that no part of gp was tuned to."""

import random
from collections.abc import Sequence
from functools import cache
from operator import mul
from typing import Any

import numpy as np
import pandas as pd

import gp

_WEIGHTS = np.random.default_rng(0).normal(size=10_000).tolist()

ARITHMETIC = gp.PrimitiveSet(["x", "y", "z"], ["+", "-", "*", "sin"], constants=(-1, 1))


def imbalance(genes: Sequence[float]) -> float:
    """How far a weighted sum is from zero: cheap, for any numbers, and never solved."""
    return abs(sum(map(mul, genes, _WEIGHTS)) - 0.1)


def weights(count: int) -> np.ndarray:
    return np.array(_WEIGHTS[:count])


def balancing(genes: int = 50, **options: Any) -> gp.Problem:
    return gp.Problem(gp.Bits(genes), imbalance, "min", **options)


def trade_off(objectives: int = 2) -> gp.Problem:
    """Be near each of several corners, so that the front is wide."""

    def distances(genes: list[float]) -> tuple[float, ...]:
        squares = sum(gene * gene for gene in genes)
        return tuple(squares - 2 * gene + 1 for gene in genes[:objectives])

    return gp.Problem(gp.Reals(8, 0, 1), distances, ("min",) * objectives)


@cache
def table(rows: int, columns: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """Noisy rows with a kink that no short formula fits, so that no search ends early."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0.5, 3, (rows, columns))
    a, b, c = X[:, :3].T
    return X, a * b / (1 + c) + np.abs(b - 1.3 * c) + rng.normal(0, 0.1, rows)


def frame(rows: int, columns: int = 5) -> pd.DataFrame:
    """The table as a user keeps it: named columns, four decimals, and the target as `y`."""
    X, y = table(rows, columns)
    return pd.DataFrame(X).add_prefix("c").assign(y=y).round(4)


def classes(y: np.ndarray, count: int) -> np.ndarray:
    """Equally large classes, by the rank of y."""
    return y.argsort().argsort() * count // len(y)


def formula(nodes: int, seed: int = 0, calls: bool = False) -> str:
    """A random formula of `ARITHMETIC`, as infix text or as the calls that DEAP reads."""
    rng = random.Random(seed)

    def grow(size: int) -> str:
        if size == 1:
            return rng.choice(["x", "y", "z", f"{rng.uniform(0.1, 1):.3f}"])
        if size == 2 or rng.random() < 0.1:
            return f"sin({grow(size - 1)})"
        left = rng.randint(1, size - 2)
        sign, name = rng.choice([("+", "add"), ("-", "sub"), ("*", "mul")])
        a, b = grow(left), grow(size - 1 - left)
        return f"{name}({a}, {b})" if calls else f"({a} {sign} {b})"

    return grow(nodes)


def programs(nodes: int, count: int) -> list[gp.Program]:
    trees = gp.Trees(ARITHMETIC)
    return [trees.parse(formula(nodes, seed)) for seed in range(count)]
