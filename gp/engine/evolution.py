"""The one loop."""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np
from deap.tools import Logbook

from gp.engine import checks
from gp.engine.breeding import Brood, Cache, breed, first_offspring
from gp.engine.context import Context
from gp.engine.generation import Generation
from gp.engine.history import history_row
from gp.engine.pareto import Floats
from gp.engine.problem import Problem
from gp.engine.progress import Progress
from gp.engine.result import Result
from gp.engine.settings import Settings, resolve
from gp.engine.state import State, advance
from gp.engine.stopping import reason_to_stop, share_spent
from primitives.jit import clock

_SECOND_INTERRUPT_SECONDS = 1.0


class Evolution:
    """A run taken one generation at a time. It takes the settings of `evolve`.

    Iterate over it to get each `Generation`, or score the individuals yourself with `ask` and
    `tell` until `done`. Either way, `result` is where it stands.
    """

    def __init__(self, problem: Problem, **settings: Unpack[Settings]) -> None:
        self.problem = problem
        self.settings = resolve(problem, settings)
        self.state: State | None = None
        self.history = Logbook()
        self.stopped_by: str | None = None
        self._target = problem.target_costs()
        self._cache = Cache()
        self._started = clock()
        self._brood: Brood | None = self._breed()  # a bad `initial` is refused here

    @property
    def done(self) -> bool:
        return self.stopped_by is not None

    @property
    def result(self) -> Result:
        if self.state is None:
            raise RuntimeError("no individual has been scored yet")
        if np.isnan(self.state.front.costs).any():
            raise ValueError(
                f"the fitness {checks.name_of(self.problem.fitness)} was NaN for all "
                f"{self.state.evaluations} individuals, so none is the best"
            )
        history = Logbook()
        history.extend(self.history)
        history.header = list(self.history[0])
        return Result(self.problem, self.state, history, self.stopped_by, self.settings)

    def __iter__(self) -> Iterator[Generation]:
        progress = Progress(self.settings["progress"])
        try:
            while not self.done:
                generation = self._step()
                progress.update(generation.state, share_spent(generation.state, self.settings))
                yield generation
        finally:
            progress.close()

    def ask(self) -> list[Any]:
        """The individuals to score next. Asking again before `tell` gives the same ones."""
        if self.done:
            raise RuntimeError(f"the run has ended, stopped by {self.stopped_by}")
        self._brood = self._brood or self._breed()
        return self.problem.genome.unpack(self._brood.unscored[: self._calls_left()])

    def tell(self, fitnesses: Sequence[Any] | Floats) -> Generation:
        """Finish a generation with the fitness of each individual from `ask`, in order."""
        if self._brood is None:
            raise RuntimeError("call ask() before tell()")
        asked = len(self._brood.unscored[: self._calls_left()])
        if len(fitnesses) != asked:
            raise ValueError(f"fitnesses must have {asked} values, not {len(fitnesses)}")
        scores = self.problem.new_scores()
        scores.add(fitnesses)
        return self._conclude(self._accept(self._brood, scores.table()))

    def _step(self) -> Generation:
        brood, scores = self._brood or self._breed(), self.problem.new_scores()
        try:
            self.problem.score(brood.unscored[: self._calls_left()], scores, brood.context)
        except BaseException:
            if scores.count:  # the best so far may be among them
                self._accept(brood, scores.table())
            raise
        return self._conclude(self._accept(brood, scores.table()))

    def _breed(self) -> Brood:
        state, settings = self.state, self.settings
        context = Context(self.problem.genome, settings["seed"], n_jobs=settings["n_jobs"])
        context.deadline = (
            math.inf if settings["max_time"] is None else self._started + settings["max_time"]
        )
        if state is None:
            offspring = first_offspring(self.problem, settings, context)
        else:
            context.generation = state.generation + 1
            context.progress = share_spent(state, settings)
            offspring = breed(state.population, settings, context)
        return Brood(offspring, self.problem, self._cache, context)

    def _accept(self, brood: Brood, values: Floats) -> Generation:
        """Let the scored children compete, and record the generation."""
        old = self.state.population if self.state else None
        newcomers = brood.newcomers(values)
        population = children = brood.children(newcomers, old)
        if old is not None:
            size = self.settings["population"]
            population = self.settings["survive"].survive(old, children, size, brood.context)
        state = advance(self.state, population, newcomers, len(values), clock() - self._started)
        row = history_row(state, self.problem.genome)
        self.history.append(row)
        self.state, self._brood = state, None
        parents, selection = brood.offspring.parents, self.settings["select"]
        return Generation(self.problem, state, old, parents, children, selection, brood.context)

    def _conclude(self, generation: Generation) -> Generation:
        self.stopped_by = reason_to_stop(generation.state, self.settings, self._target)
        callback = self.settings["callback"]
        if callback is not None and callback(generation):
            self.stopped_by = self.stopped_by or "callback"
        return generation

    def _calls_left(self) -> int | None:
        limit = self.settings["max_evaluations"]
        return None if limit is None else limit - (self.state.evaluations if self.state else 0)


def evolve(problem: Problem, **settings: Unpack[Settings]) -> Result:
    """Evolve a solution to `problem`. Settings left out come from the problem and its genome.

    Args:
        population: How many individuals live at once.
        generations: How many follow the starting one; `None` for no limit.
        max_evaluations: The most individuals that the fitness may score.
        max_time: Seconds, not counting compilation.
        patience: Stop after this many generations without improvement. Giving any of these
            four budgets lifts the default ones.
        convergence: Stop when the population's median fitness is within this of its best.
        select: How parents are chosen, such as `gp.tournament(3)`. This and the other three
            operators may also be DEAP's.
        crossover: How parents are combined; `None` for not at all.
        crossover_rate: The chance that a set of parents is crossed.
        mutate: How children are changed; `None` for not at all.
        mutation_rate: The chance that a child is handed to `mutate`.
        survive: Who makes the next generation, such as `gp.elitist(2)`.
        initial: Individuals to start from. Random ones fill the rest of the population.
        callback: Called with each `Generation`; a true result stops the run.
        seed: The same seed gives the same result. Without one, see `result.seed`.
        n_jobs: Cores to use. By default all for a compiled fitness, one for a Python one.
        progress: Whether to show a bar. By default, only on a terminal or in a notebook.

    Ctrl-C ends the run and returns the best so far. A second one within a second is raised.
    """
    evolution = Evolution(problem, **settings)
    try:
        for _ in evolution:
            pass
    except KeyboardInterrupt:
        if evolution.state is None:
            raise
        evolution.stopped_by = "interrupt"
        print(
            f"Interrupted in generation {evolution.state.generation}: keeping the best so far. "
            "Press Ctrl-C again now to stop the program.",
            file=sys.stderr,
        )
        time.sleep(_SECOND_INTERRUPT_SECONDS)  # else a loop over runs could never be stopped
    return evolution.result
