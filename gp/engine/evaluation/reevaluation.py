"""Re-evaluating a run's best at its end, since the best of many noisy scores is biased."""

import math
from dataclasses import replace

import numpy as np

from gp.engine.context import Context
from gp.engine.evaluation.fitness import Compiled
from gp.engine.evaluation.noise import validation_instances
from gp.engine.genome import Genes, Indices
from gp.engine.loop.state import State
from gp.engine.parallel.pool import worker_count
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.settings import Resolved

_BUDGET_PER_CALL = 100  # so a deterministic fitness loses at most 1% of a large budget
_OVERTIME = 0.1  # the fraction of its evaluations that a run may add after `max_time`
_SECONDS_AFTER_INTERRUPT = 0.5


def may_hide_noise(problem: Problem) -> bool:
    """Whether to test for undeclared noise.

    `cache=True` rules it out, and a compiled fitness that tunes its rows would tune them again.
    """
    fitness = problem.evaluator.fitness
    tunes = isinstance(fitness, Compiled) and fitness.rewrites
    return not (fitness is None or problem.noisy or problem.cache or tunes)


def reserved_calls(problem: Problem, settings: Resolved) -> int:
    """How much of `max_evaluations` the search leaves for re-evaluating its best."""
    limit, each = settings["max_evaluations"], problem.evaluator.validation_calls
    if limit is None:
        return 0
    if may_hide_noise(problem):
        return min(each, limit // 2, max(1, limit // _BUDGET_PER_CALL))
    size, islands = settings["population"], settings["islands"] or 1
    validation = each if len(problem.weights) == 1 else max(2 * each, size)
    validated = problem.evaluator.validates and limit >= (size + validation) * islands
    return min(each, limit // 2) if problem.noisy and not validated else 0


def spare_calls(state: State, settings: Resolved, reason: str) -> float:
    """How many re-evaluations a run that ends for this `reason` can afford."""
    if np.isnan(state.front.costs).any():
        return 0  # there is no best
    spare = max(0, (settings["max_evaluations"] or math.inf) - state.evaluations)
    if reason == "time":
        return min(spare, math.ceil(_OVERTIME * state.evaluations))
    if reason == "interrupt":
        if worker_count(settings["n_jobs"]) > 1 or not state.seconds:
            return 0  # workers are slow to start again
        return min(spare, int(_SECONDS_AFTER_INTERRUPT * state.evaluations / state.seconds))
    return spare


class Reevaluation:
    """Up to `validation` new scores for each member of a front, within `spare` calls.

    If the calls are fewer than the members, evenly spread ones stand for the front.
    """

    def __init__(self, problem: Problem, state: State, spare: float) -> None:
        self._problem, self._state = problem, state
        calls = int(min(spare, len(state.front) * problem.evaluator.validation_calls))
        self._members = np.linspace(0, len(state.front) - 1, min(calls, len(state.front)))
        self._members[1:] = self._members[:0:-1].copy()  # the front's two ends come first
        self._rows: Indices = np.resize(self._members.round().astype(np.int64), calls)

    @property
    def genes(self) -> Genes:
        """An individual for each call."""
        return self._state.front.genes[self._rows]

    def run(self, context: Context, spend_all: bool) -> State:
        """The state after re-evaluation.

        If no noise is known, it stops once the front's two ends repeat their scores. With
        `spend_all`, every member is checked in that way.
        """
        state = self._state
        noisy = self._problem.noisy or state.noise_found
        first = len(self._rows) if noisy or spend_all else min(2, len(self._members))
        fresh = self._scored(self.genes[:first], context)
        if not noisy and (self._scores_repeat(fresh) or self._were_edited(fresh)):
            return replace(state, evaluations=state.evaluations + first)
        if first < len(self._rows):
            later = replace(context, generation=context.generation + 1)  # for other seeds
            fresh += self._scored(self.genes[first:], later)
        return self.averaged(fresh)

    def averaged(self, fresh: Population) -> State:
        """The state with the means of the scores that `genes` got. Failed calls are left out."""
        state, count = self._state, len(self._members)
        members = state.front[self._rows[:count]]
        old, new = members.costs_and_violations, fresh.costs_and_violations
        for member in range(count):
            own = new[member::count]
            if len(own := own[~np.isnan(own).any(axis=1)]):
                old[member] = own.mean(axis=0)
        front = replace(members, costs=old[:, :-1].copy(), violations=old[:, -1].copy())
        front = self._problem.genome.own_front(front, count)
        return replace(
            state,
            evaluations=state.evaluations + len(fresh),
            front=front,
            milestones=(*state.milestones[:-1], state.milestones[-1]._replace(best=front[:1])),
            noise_found=not self._problem.noisy,
        )

    def _scored(self, genes: Genes, context: Context) -> Population:
        evaluator = self._problem.evaluator
        scores = evaluator.new_scores(self._state.population)
        if evaluator.noisy:
            instances = validation_instances(evaluator.validation_calls, len(self._members))
            evaluator.validate(genes, scores, replace(context, instances=instances[: len(genes)]))
        else:
            evaluator.score(genes, scores, context)
        return evaluator.population(genes, scores.table(), context).without_cases()

    def _were_edited(self, fresh: Population) -> bool:
        """A fitness that improves what it scores gives another value, without being noisy."""
        genome = self._problem.genome
        pairs = zip(
            genome.unpack(fresh.genes), genome.unpack(self.genes[: len(fresh)]), strict=True
        )
        return genome.keeps_edits and any(str(new) != str(old) for new, old in pairs)

    def _scores_repeat(self, fresh: Population) -> bool:
        """Whether the scores repeat up to rounding, which may depend on the size of a batch."""
        old = self._state.front[self._rows[: len(fresh)]].costs_and_violations
        new = fresh.costs_and_violations
        scale = np.nan_to_num(abs(self._state.milestones[0].best.costs[0]), posinf=0)
        close = np.isclose(new, old, rtol=1e-6, atol=np.append(1e-14 * scale, 1e-9))
        return bool((close | np.isnan(new)).all())
