"""All that a run carries from one generation to the next."""

import operator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp.engine.evaluation.cache import CacheSnapshot
from gp.engine.genome import Floats, Genome
from gp.engine.population import Population

_MAX_MILESTONES = 64
_MIN_FRONT_CAPACITY = 100


class Milestone(NamedTuple):
    """An individual that was the best so far when it appeared."""

    generation: int
    evaluations: int
    best: Population


@dataclass(frozen=True)
class State:
    generation: int
    evaluations: int
    seconds: float
    population: Population
    front: Population
    """The best individual so far or, with several objectives, the Pareto front so far."""
    milestones: tuple[Milestone, ...]
    improved_at: int
    """The last generation that changed `front`."""
    evaluated_at: int
    """The last generation that called the fitness."""
    noise_found: bool = False
    """Whether a fitness that was not declared noisy has scored one individual differently."""

    def first_at_target(self, target: Floats | None) -> int | None:
        """The first member of `front` that is feasible and costs at most `target`, if any."""
        if target is None:
            return None
        meets = (self.front.costs <= target).all(axis=1) & (self.front.violations == 0)
        return int(meets.argmax()) if meets.any() else None


class ResumePoint(NamedTuple):
    """All that a run needs to resume after a generation: its state, cache and islands."""

    state: State
    cache: CacheSnapshot | None = None
    islands: tuple["ResumePoint", ...] = ()


def advance(
    state: State | None,
    genome: Genome,
    population: Population,
    evaluated: Population,
    calls: int,
    seconds: float,
) -> State:
    """The state after a generation that scored `evaluated` and left `population`."""
    most = max(len(population), _MIN_FRONT_CAPACITY)
    if state is None:
        front = genome.own_front(evaluated, most)
        return State(0, calls, seconds, population, front, (Milestone(0, calls, front[:1]),), 0, 0)
    generation, evaluations = state.generation + 1, state.evaluations + calls
    front, milestones, improved_at = state.front, state.milestones, state.improved_at
    if len(evaluated) and (merged := _updated_front(front, evaluated, genome, most)) is not front:
        if not _same_scores(merged[:1], front[:1]):
            milestones = _thinned((*milestones, Milestone(generation, evaluations, merged[[0]])))
        front, improved_at = merged, generation
    evaluated_at = generation if calls else state.evaluated_at
    record = front, milestones, improved_at, evaluated_at, state.noise_found
    return State(generation, evaluations, seconds, population, *record)


def _updated_front(
    front: Population, evaluated: Population, genome: Genome, most: int
) -> Population:
    """The front updated with the `evaluated`; the same object if they do not improve it."""
    if len(front.weights) == 1 and not genome.has_own_order:
        least = evaluated.costs.item(evaluated.costs.argmin())  # NaN if any is
        if least >= front.costs.item() and not front.violations.item():
            return front  # the usual case, which needs no copy
        evaluated = evaluated.front(1)
    merged = genome.own_front(front + evaluated, most)
    same = _same_scores(merged, front)
    if same and genome.has_own_order:  # which may prefer one of two with equal values
        same = all(map(operator.is_, merged.genes, front.genes))
    return front if same else merged


def _same_scores(first: Population, second: Population) -> bool:
    return np.array_equal(first.costs, second.costs, equal_nan=True) and np.array_equal(
        first.violations, second.violations
    )


def _thinned(milestones: tuple[Milestone, ...]) -> tuple[Milestone, ...]:
    """Drop the one closest to its neighbours, so that a long run keeps a bounded number."""
    if len(milestones) <= _MAX_MILESTONES:
        return milestones
    when = np.sqrt([milestone.generation for milestone in milestones])
    dropped = 1 + int(np.argmin(when[2:] - when[:-2]))
    return milestones[:dropped] + milestones[dropped + 1 :]
