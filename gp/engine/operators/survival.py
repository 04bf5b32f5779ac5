"""Survivor selection: which parents and children make the next generation."""

from dataclasses import dataclass

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Indices
from gp.engine.operators import Survival
from gp.engine.population import Population


@dataclass(frozen=True)
class elitist(Survival):
    """Children replace their parents, all but the `count` best."""

    count: int = 1

    def __post_init__(self) -> None:
        checks.whole_number("count", self.count)

    def brood_size(self, size: int) -> int:
        return max(1, size - self.count)

    def contenders(self, parents: Population) -> Indices:
        return parents.best(self.count)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        # Children go first, so that one as good as an elite takes over and the search can drift.
        pool = children + parents[parents.best(self.count)] if self.count else children
        return pool if len(pool) <= size else pool[pool.best(size)]


class _PlusSurvival(Survival):
    """Keeps the best of parents and children together."""

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = children + parents
        return pool[pool.best(size)]


@dataclass(frozen=True)
class nsga2(_PlusSurvival):
    """The best of parents and children, by Pareto front and then by crowding distance."""


@dataclass(frozen=True)
class mu_plus_lambda(_PlusSurvival):
    """The best of parents and children. With `distinct`, repeats of a fitness come last."""

    distinct: bool = False

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        if not self.distinct:
            return super().survive(parents, children, size, context)
        pool = children + parents
        order = pool.best(len(pool))
        scores = pool.costs_and_violations[order]
        repeated = np.append(False, (scores[1:] == scores[:-1]).all(axis=1))
        repeated |= pool.ranking[order] == np.inf  # NaN stays behind even those
        return pool[order[np.argsort(repeated, kind="stable")[:size]]]


@dataclass(frozen=True)
class mu_comma_lambda(Survival):
    """The best of the children: no parent survives.

    By default `children` is seven times the population, and it cannot be less than once.
    """

    children: int | None = None

    def __post_init__(self) -> None:
        if self.children is not None:
            checks.whole_number("children", self.children, 1)

    def brood_size(self, size: int) -> int:
        if self.children is not None and self.children < size:
            raise ValueError(f"{self!r} needs at least as many children as population={size}")
        return self.children or 7 * size

    def contenders(self, parents: Population) -> Indices:
        return np.arange(0)

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        if len(children) < size:  # a budget has cut the generation short
            return children + parents[parents.best(size - len(children))]
        return children[children.best(size)]


@dataclass(frozen=True)
class steady_state(_PlusSurvival):
    """Each step makes a few children, and each replaces the worst member unless it is worse.

    By default `children` is a tenth of the population.
    """

    children: int | None = None

    def __post_init__(self) -> None:
        if self.children is not None:
            checks.whole_number("children", self.children, 1)

    def brood_size(self, size: int) -> int:
        return self.children or max(2, size // 10)
