"""Lexicase selection, which compares individuals on one fitness case at a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Selection
from gp.engine.operators.lexicase_filter import filter_by_cases
from gp.engine.population import Population

if TYPE_CHECKING:
    from gp.engine.problem import Problem


def cases_as_objectives(population: Population) -> Population:
    """The population with an objective for each case, as DEAP's lexicase expects."""
    genes, errors = population.genes, population.cases
    if not (count := errors.shape[1]):
        return population
    return Population(
        genes, errors, population.violations, errors[:, :0], population.weights * count
    )


@dataclass(frozen=True)
class lexicase(Selection):
    """For each parent, go through the cases in a random order, keeping only the best on each.

    It needs a fitness of `gp.cases`, or several objectives, which it takes as the cases.
    """

    def check(self, problem: "Problem") -> None:
        if not problem.evaluator.per_case and len(problem.weights) == 1:
            raise ValueError(
                f"select={self!r} needs a value for each test case: use gp.cases(fitness)"
            )

    def select(self, population: Population, count: int, context: Context) -> Indices:
        eligible = np.flatnonzero(
            (population.violations == 0) & ~np.isnan(population.costs).any(axis=1)
        )
        if len(eligible) == 0:
            return context.rng.choice(
                np.flatnonzero(population.ranking == population.ranking.min()), count
            )
        errors = (population.cases if population.cases.shape[1] else population.costs)[eligible]
        # Individuals with the same errors pass or fail together, so each group is filtered once.
        rows = np.ascontiguousarray(errors).view(f"V{errors[0].nbytes}").ravel()
        _, first, group, sizes = np.unique(
            rows, return_index=True, return_inverse=True, return_counts=True
        )
        by_case = np.ascontiguousarray(errors[first].T)
        winners = filter_by_cases(by_case, self._tolerances(errors), group, count, context.key())
        members = eligible[np.argsort(group, kind="stable")]
        return members[sizes.cumsum()[winners] - 1 - context.rng.integers(sizes[winners])]

    def _tolerances(self, errors: Floats) -> Floats:
        return np.zeros(errors.shape[1])


@dataclass(frozen=True)
class epsilon_lexicase(lexicase):
    """Lexicase for real errors: those within `epsilon` of the best on a case are kept.

    By default each case's `epsilon` is the median absolute deviation of the population's finite
    errors on it, which is La Cava's semi-dynamic form.
    """

    epsilon: float | None = None

    def __post_init__(self) -> None:
        if self.epsilon is not None:
            checks.real_number("epsilon", self.epsilon, 0, 1e300)

    def _tolerances(self, errors: Floats) -> Floats:
        if self.epsilon is not None:
            return np.full(errors.shape[1], float(self.epsilon))
        finite = np.where(np.isfinite(errors.T), errors.T, np.nan)
        with np.errstate(all="ignore"):
            return np.nan_to_num(_medians(np.abs(finite - _medians(finite)[:, None])))


def _medians(rows: Floats) -> Floats:
    """`np.nanmedian` of each row, several times as fast and with no warning for all NaN."""
    ranked, counts = np.sort(rows, axis=1), (~np.isnan(rows)).sum(axis=1)
    each = np.arange(len(rows))
    return ranked[each, (counts - 1) // 2] / 2 + ranked[each, counts // 2] / 2
