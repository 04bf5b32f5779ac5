"""The island model: populations that evolve apart, and exchange migrants between epochs."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.loop.deme import Deme
from gp.engine.loop.hall_of_fame import updated_hall
from gp.engine.loop.history import Row, islands_row
from gp.engine.loop.state import ResumePoint, State, Step, advance
from gp.engine.loop.termination import target_reached
from gp.engine.operators.migration import ring
from gp.engine.parallel.pool import Pool, worker_count
from gp.engine.parallel.workers import CapturedError, map_on_workers
from gp.engine.population import Population, concatenate
from gp.engine.problem import Problem, target_costs
from gp.engine.result import Generation
from gp.engine.settings import Resolved
from primitives.compiler.jit import clock


class _Epoch(NamedTuple):
    """One island's task: the generations up to the next migration."""

    start: ResumePoint | None
    seed: int
    generations: int
    started_at: float
    """When the run began, by `time.time`, the only clock that machines share."""
    calls_left: int | None = None


class _Record(NamedTuple):
    """One generation of one island."""

    row: Row
    calls: int
    front: Population | None
    """`None` if it did not change."""


class _EpochResult(NamedTuple):
    end: ResumePoint | None
    records: list[_Record]
    complete: bool
    failure: CapturedError | None


class Archipelago:
    """All the islands, with the interface of a `Deme`. Its step is an epoch, not a generation."""

    def __init__(
        self, problem: Problem, settings: Resolved, started: float, start: ResumePoint | None = None
    ) -> None:
        self.problem, self.settings, self._started = problem, settings, started
        count = settings["islands"] or 1
        self.state = start.state if start else None
        self._islands: list[ResumePoint | None] = list(start.islands) if start else [None] * count
        self._seeds = np.random.SeedSequence(settings["seed"]).generate_state(count, np.uint64)
        self._migration: ring = settings["migration"] or ring(migrants=0)
        self.history: list[Row] = []
        self.complete = True
        self.pool = Pool(settings["n_jobs"])
        self._island_settings = settings | {"callback": None, "checkpoint": None}
        if limit := settings["max_evaluations"]:  # for operators that go by the budget spent
            self._island_settings["max_evaluations"] = -(-limit // count)

    @property
    def resume_point(self) -> ResumePoint | None:
        islands = tuple(filter(None, self._islands))
        return ResumePoint(self.state, None, islands) if self.state else None

    def step(self, calls_left: int | None) -> Generation:
        """Migrate if it is time to, let every island evolve, and merge what they found."""
        starts, generations = self._after_migration(), self._epoch_length(calls_left)
        epochs = [
            _Epoch(start, seed, max(generations, 1), self._started_at())
            for start, seed in zip(starts, self._seeds.tolist(), strict=True)
        ]
        results: list[_EpochResult] = []

        def receive(result: _EpochResult) -> None:
            results.append(result)
            if result.failure:
                raise result.failure.error

        try:
            if generations and worker_count(self.settings["n_jobs"]) > 1:
                shared = self.problem, self._island_settings | {"n_jobs": 1}
                map_on_workers(_evolve_island, shared, epochs, self.pool, receive)
            else:
                for epoch in epochs:
                    epoch = epoch._replace(started_at=self._started_at(), calls_left=calls_left)
                    receive(_evolve_island((self.problem, self._island_settings), epoch))
                    if calls_left is not None:
                        calls_left -= sum(record.calls for record in results[-1].records)
        finally:
            self._merge(results)
        assert self.state is not None
        context = Context(self.problem.genome, self.settings["seed"], self.state.generation)
        selection = self.settings["select"]
        return Generation.without_parents(self.problem, self.state, selection, context)

    def replace_state(self, state: State) -> None:
        """Adopt the latest state, whose re-evaluated front replaces that of every island."""
        self.state = state
        self._islands = [
            island and island._replace(state=replace(island.state, front=state.front))
            for island in self._islands
        ]

    def _started_at(self) -> float:
        return time.time() - (clock() - self._started)

    def _after_migration(self) -> list[ResumePoint | None]:
        generation = self.state.generation if self.state else 0
        if generation == 0 or generation % self._migration.every:
            return self._islands
        islands = list(filter(None, self._islands))
        migrated = self._migration.migrate([island.state.population for island in islands])
        return [
            island._replace(state=replace(island.state, population=population))
            for island, population in zip(islands, migrated, strict=True)
        ]

    def _epoch_length(self, calls_left: int | None) -> int:
        """How many generations the islands can run without overstepping a budget.

        0 if even one might. They then take turns at that one, each with the calls that remain.
        """
        state, settings, lengths = self.state, self.settings, [1]
        if state is not None:
            lengths = [self._migration.every - state.generation % self._migration.every]
            if settings["generations"] is not None:
                lengths.append(settings["generations"] - state.generation)
            if settings["patience"] is not None:
                lengths.append(settings["patience"] - (state.generation - state.improved_at))
        if calls_left is not None:
            size = settings["population"]
            most = max(size, settings["method"].most_children(settings))
            if self.problem.noisy:
                most = 2 * (most + size + self.problem.evaluator.validation_calls)
            lengths.append(calls_left // (most * len(self._islands)))
        return min(lengths)

    def _merge(self, results: list[_EpochResult]) -> None:
        """Record the generations as if the islands were one population."""
        longest = max((len(result.records) for result in results), default=0)
        if not longest:
            return
        islands = [result.end for result in results] + self._islands[len(results) :]
        population = concatenate([island.state.population for island in islands if island])
        state, rows = self.state, []
        for number in range(longest):
            records = [each.records[number] for each in results if number < len(each.records)]
            fronts = [record.front for record in records if record.front is not None]
            evaluated = concatenate(fronts or [population[:0]])
            calls, seconds = sum(record.calls for record in records), clock() - self._started
            step = Step(population, evaluated, calls, seconds)
            state = advance(state, self.problem.genome, self.settings, step)
            rows.append(islands_row(state, [record.row for record in records]))
        for island in filter(None, islands):
            if state and (hall := island.state.hall_of_fame) is not None:
                genome, size = self.problem.genome, self.settings["hall_of_fame"]
                hall = updated_hall(state.hall_of_fame, hall, genome, size)
                state = replace(state, hall_of_fame=hall)
        self.complete = len(results) == len(islands) and all(result.complete for result in results)
        self.state, self._islands = state, islands
        self.history += rows


def _evolve_island(shared: tuple[Problem, Resolved], epoch: _Epoch) -> _EpochResult:
    """Evolve one island. The outcome depends on nothing else, so a lost epoch can be run again."""
    problem, settings = shared
    started, target = clock() - (time.time() - epoch.started_at), target_costs(problem)
    deme = Deme(problem, settings | {"seed": epoch.seed}, started, epoch.start)
    records: list[_Record] = []
    failure = None
    while len(records) < epoch.generations and epoch.calls_left != 0:
        before = deme.state
        try:
            deme.step(epoch.calls_left)
        except (Exception, KeyboardInterrupt) as error:
            failure = CapturedError(error)
        if (state := deme.state) is not None and len(deme.history) > len(records):
            calls = state.evaluations - (before.evaluations if before else 0)
            changed = before is None or state.front is not before.front
            records.append(_Record(deme.history[-1], calls, state.front if changed else None))
        if failure or not deme.complete or (state and target_reached(state, target)):
            break
    deme.pool.close()
    end = deme.resume_point
    if end is not None:  # the archipelago keeps the milestones, so they are not sent back
        end = end._replace(state=replace(end.state, milestones=()))
    return _EpochResult(end, records, deme.complete and len(records) == epoch.generations, failure)
