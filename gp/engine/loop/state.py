"""All that a run carries from one generation to the next."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gp.engine.evaluation.cache import CacheSnapshot
from gp.engine.genome import Genome
from gp.engine.loop.hall_of_fame import updated_hall
from gp.engine.operators import Survival
from gp.engine.population import Population

_MAX_MILESTONES = 64
_MIN_FRONT_CAPACITY = 100


class Milestone(NamedTuple):
    """An individual that was the best so far when it appeared."""

    generation: int
    evaluations: int
    best: Population


@dataclass(slots=True)
class State:
    """It is never changed, though not frozen: that would slow a quick generation by 4%."""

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
    hall_of_fame: Population | None = None
    memory: Any = None
    """What the run's method has learned."""
    brood: tuple[Population, ...] = ()
    """The children of each round so far, while the generation after `generation` is unfinished."""


class ResumePoint(NamedTuple):
    """All that a run needs to resume after a generation: its state, cache and islands."""

    state: State
    cache: CacheSnapshot | None = None
    islands: tuple["ResumePoint", ...] = ()


class Step(NamedTuple):
    """What one round, or one generation of islands, has done."""

    population: Population
    evaluated: Population
    calls: int
    seconds: float
    memory: Any = None
    brood: tuple[Population, ...] = ()


def advance(state: State | None, genome: Genome, settings: Mapping[str, Any], step: Step) -> State:
    """The state after `step`, which ends a generation unless it leaves a `brood`."""
    population, evaluated, calls, seconds, memory, brood = step
    most, survival = max(len(population), _MIN_FRONT_CAPACITY), settings["survive"]
    hall = state.hall_of_fame if state else None
    if settings["hall_of_fame"]:
        hall = updated_hall(hall, evaluated, genome, settings["hall_of_fame"])
    if state is None:
        front = genome.own_front(survival.thinned(evaluated, most), most)
        first = (Milestone(0, calls, front[:1]),)
        return State(0, calls, seconds, population, front, first, 0, 0, hall_of_fame=hall)
    generation, evaluations = state.generation + 1, state.evaluations + calls
    front, milestones, improved_at = state.front, state.milestones, state.improved_at
    if (merged := _updated_front(front, evaluated, genome, survival, most)) is not front:
        if not _same_scores(merged[:1], front[:1]):
            if milestones and milestones[-1].generation == generation:
                milestones = milestones[:-1]
            milestones = _thinned((*milestones, Milestone(generation, evaluations, merged[[0]])))
        front, improved_at = merged, generation
    evaluated_at = generation if calls else state.evaluated_at
    record = front, milestones, improved_at, evaluated_at, state.noise_found, hall, memory, brood
    return State(generation - bool(brood), evaluations, seconds, population, *record)


def _updated_front(
    front: Population, evaluated: Population, genome: Genome, survival: Survival, most: int
) -> Population:
    """The front updated with the `evaluated`; the same object if they do not improve it."""
    if not len(evaluated):
        return front
    if len(front.weights) == 1 and not genome.has_own_order:
        least = evaluated.costs.item(evaluated.costs.argmin())  # NaN if any is
        if least >= front.costs.item() and not front.violations.item():
            return front  # the usual case, which needs no copy
        evaluated = evaluated.front(1)
    merged = genome.own_front(survival.thinned(front + evaluated, most), most)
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
