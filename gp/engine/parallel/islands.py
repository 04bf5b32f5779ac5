"""Several populations that evolve apart, and meet only to exchange migrants."""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.deme import Deme
from gp.engine.generation import Generation
from gp.engine.history import Row, pooled_row
from gp.engine.parallel.migration import ring
from gp.engine.parallel.pool import Pool, worker_count
from gp.engine.parallel.workers import CapturedError, map_on_workers
from gp.engine.population import Population, joined
from gp.engine.problem import Problem, target_costs
from gp.engine.settings import Resolved
from gp.engine.state import Position, State, advance
from gp.engine.stopping import reached
from primitives.compiler.jit import clock


class _Leg(NamedTuple):
    """What one island is to do before the next meeting."""

    start: Position | None
    seed: int
    generations: int
    began_at: float
    """When the run began, as a time of day, which is all that two machines can agree on."""
    calls_left: int | None = None


class _Entry(NamedTuple):
    """One generation of one island."""

    row: Row
    calls: int
    front: Population | None
    """`None` if it is as it was."""


class _Report(NamedTuple):
    end: Position | None
    entries: list[_Entry]
    whole: bool
    failure: CapturedError | None


class Archipelago:
    """Takes the place of one `Deme`. Its step is a migration interval, not a generation."""

    def __init__(
        self, problem: Problem, settings: Resolved, started: float, start: Position | None = None
    ) -> None:
        self.problem, self.settings, self._started = problem, settings, started
        count = settings["islands"] or 1
        self.state = start.state if start else None
        self._islands: list[Position | None] = list(start.islands) if start else [None] * count
        self._seeds = np.random.SeedSequence(settings["seed"]).generate_state(count, np.uint64)
        self._migration: ring = settings["migration"] or ring(migrants=0)
        self.history: list[Row] = []
        self.whole = True
        self.pool = Pool(settings["n_jobs"])
        self._local = settings | {"callback": None, "checkpoint": None}
        if limit := settings["max_evaluations"]:  # for operators that go by the budget spent
            self._local["max_evaluations"] = -(-limit // count)

    @property
    def position(self) -> Position | None:
        return (
            Position(self.state, None, tuple(filter(None, self._islands))) if self.state else None
        )

    def step(self, calls_left: int | None) -> Generation:
        """Migrate if it is time to, let every island evolve, and merge what they found."""
        starts, generations = self._after_migration(), self._interval(calls_left)
        legs = [
            _Leg(start, seed, max(generations, 1), self._began_at())
            for start, seed in zip(starts, self._seeds.tolist(), strict=True)
        ]
        reports: list[_Report] = []

        def receive(report: _Report) -> None:
            reports.append(report)
            if report.failure:
                raise report.failure.error

        try:
            if generations and worker_count(self.settings["n_jobs"]) > 1:
                shared = self.problem, self._local | {"n_jobs": 1}
                map_on_workers(_travel, shared, legs, self.pool, receive)
            else:
                for leg in legs:
                    leg = leg._replace(began_at=self._began_at(), calls_left=calls_left)
                    receive(_travel((self.problem, self._local), leg))
                    if calls_left is not None:
                        calls_left -= sum(entry.calls for entry in reports[-1].entries)
        finally:
            self._merge(reports)
        assert self.state is not None
        context = Context(self.problem.genome, self.settings["seed"], self.state.generation)
        selection = self.settings["select"]
        return Generation.without_parents(self.problem, self.state, selection, context)

    def amend(self, state: State) -> None:
        """Take the latest state back, with a front scored afresh. No island keeps a lucky one."""
        self.state = state
        self._islands = [
            island and island._replace(state=replace(island.state, front=state.front))
            for island in self._islands
        ]

    def _began_at(self) -> float:
        return time.time() - (clock() - self._started)

    def _after_migration(self) -> list[Position | None]:
        generation = self.state.generation if self.state else 0
        if generation == 0 or generation % self._migration.every:
            return self._islands
        islands = list(filter(None, self._islands))
        settled = self._migration.migrate([island.state.population for island in islands])
        return [
            island._replace(state=replace(island.state, population=population))
            for island, population in zip(islands, settled, strict=True)
        ]

    def _interval(self, calls_left: int | None) -> int:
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
            most = max(size, settings["survive"].brood_size(size))
            if self.problem.noisy:
                most = 2 * (most + size + self.problem.evaluator.validation_calls)
            lengths.append(calls_left // (most * len(self._islands)))
        return min(lengths)

    def _merge(self, reports: list[_Report]) -> None:
        """Record the generations as if the islands were one population."""
        longest = max((len(report.entries) for report in reports), default=0)
        if not longest:
            return
        islands = [report.end for report in reports] + self._islands[len(reports) :]
        population = joined([island.state.population for island in islands if island])
        state, rows = self.state, []
        for number in range(longest):
            entries = [each.entries[number] for each in reports if number < len(each.entries)]
            fronts = [entry.front for entry in entries if entry.front is not None]
            newcomers, calls = joined(fronts or [population[:0]]), sum(e.calls for e in entries)
            seconds = clock() - self._started
            state = advance(state, self.problem.genome, population, newcomers, calls, seconds)
            rows.append(pooled_row(state, [entry.row for entry in entries]))
        self.whole = len(reports) == len(islands) and all(report.whole for report in reports)
        self.state, self._islands = state, islands
        self.history += rows


def _travel(shared: tuple[Problem, Resolved], leg: _Leg) -> _Report:
    """Evolve one island. The outcome depends on nothing else, so a lost leg can be run again."""
    problem, settings = shared
    started, target = clock() - (time.time() - leg.began_at), target_costs(problem)
    deme = Deme(problem, settings | {"seed": leg.seed}, started, leg.start)
    entries: list[_Entry] = []
    failure = None
    while len(entries) < leg.generations and leg.calls_left != 0:
        before = deme.state
        try:
            deme.step(leg.calls_left)
        except (Exception, KeyboardInterrupt) as error:
            failure = CapturedError(error)
        if (state := deme.state) is not None and len(deme.history) > len(entries):
            calls = state.evaluations - (before.evaluations if before else 0)
            changed = before is None or state.front is not before.front
            entries.append(_Entry(deme.history[-1], calls, state.front if changed else None))
        if failure or not deme.whole or (state and reached(state, target)):
            break
    deme.pool.close()
    end = deme.position
    if end is not None:  # the archipelago keeps the milestones, so they need not travel
        end = end._replace(state=replace(end.state, milestones=()))
    return _Report(end, entries, deme.whole and len(entries) == leg.generations, failure)
