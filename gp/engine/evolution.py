"""The one loop."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, Unpack

import numpy as np
from deap.tools import Logbook

from gp.engine import checks
from gp.engine.breeding import pack_initial
from gp.engine.deme import Deme
from gp.engine.generation import Generation
from gp.engine.genome import Floats
from gp.engine.history import logbook
from gp.engine.islands import Archipelago
from gp.engine.problem import Problem, target_costs
from gp.engine.progress import Progress
from gp.engine.result import Result
from gp.engine.run_file import Resumption, RunFile
from gp.engine.settings import Settings, listing_settings, resolve
from gp.engine.signals import announce_interrupt
from gp.engine.state import State
from gp.engine.stopping import reason_to_stop, share_spent
from primitives.jit import clock


class Evolution:
    """A run taken one generation at a time. It takes the settings of `evolve`.

    Iterate over it to get each `Generation`, or score the individuals yourself with `ask` and
    `tell` until `done`. Either way, `result` is where it stands. With islands, a step of the
    iteration is a migration interval.
    """

    @listing_settings
    def __init__(self, problem: Problem, **settings: Unpack[Settings]) -> None:
        self.problem = problem
        self.settings = resolve(problem, settings)
        self.stopped_by: str | None = None
        self._target = target_costs(problem)
        self._file: RunFile | None = None
        if (path := self.settings["checkpoint"]) is None:
            self._begin(Resumption(None, []))
            return
        seeded = (problem.defaults | settings).get("seed") is not None
        self._file = RunFile(path, problem, self.settings, seeded)
        weakref.finalize(self, self._file.release)
        try:
            self._begin(self._file.resumption())
        except BaseException:
            self._file.release()
            raise

    @property
    def state(self) -> State | None:
        """The run in packed form, as the engine keeps it; `None` before the first scores."""
        return self._world.state

    @property
    def history(self) -> Logbook:
        """A row for each generation so far."""
        return logbook(self._world.history)

    @property
    def done(self) -> bool:
        """Whether the run has ended. `stopped_by` then says why."""
        return self.stopped_by is not None

    @property
    def result(self) -> Result:
        """Where the run stands now."""
        if self.state is None:
            raise RuntimeError("no individual has been scored yet")
        if np.isnan(self.state.front.costs).any():
            hidden = ' or raised (on_error="raise" shows why)' * (self.problem.on_error == "last")
            raise ValueError(
                f"the fitness {checks.name_of(self.problem.fitness)} was NaN{hidden} for all "
                f"{self.state.evaluations} individuals, so none is the best"
            )
        return Result(self.problem, self.state, self.history, self.stopped_by, self.settings)

    def __iter__(self) -> Iterator[Generation]:
        with closing(self), closing(Progress(self.settings["progress"])) as progress:
            while not self.done:
                generation = self._conclude(self._world.step(self._calls_left()))
                progress.update(generation.state, share_spent(generation.state, self.settings))
                yield generation

    def ask(self) -> list[Any]:
        """The individuals to score next. Asking again before `tell` gives the same ones."""
        if self.done:
            raise RuntimeError(f"the run has ended, stopped by {self.stopped_by}")
        return self.problem.genome.unpack(self._deme().breed().unscored[: self._calls_left()])

    def tell(self, fitnesses: Sequence[Any] | Floats) -> Generation:
        """Finish a generation with the fitness of each individual from `ask`, in order."""
        deme = self._deme()
        if deme.brood is None:
            raise RuntimeError("call ask() before tell()")
        asked = len(deme.brood.unscored[: self._calls_left()])
        if len(fitnesses) != asked:
            raise ValueError(f"fitnesses must have {asked} values, not {len(fitnesses)}")
        scores = self.problem.judge.new_scores()
        scores.add(fitnesses)
        generation = self._conclude(deme.accept(scores.table(), self._calls_left()))
        if self.done:
            self.close()
        return generation

    def close(self) -> None:
        """Bring the checkpoint up to date, and let another run have it.

        This happens by itself when the run ends, and when a loop over it is left.
        """
        self._world.pool.close()
        if self._file is not None:
            try:
                self._record()
            finally:
                self._file.release()

    def _begin(self, start: Resumption) -> None:
        problem, settings = self.problem, self.settings
        started = clock() - (start.position.state.seconds if start.position else 0)
        kind = Archipelago if settings["islands"] else Deme
        self._world: Deme | Archipelago = kind(problem, settings, started, start.position)
        self._world.history, self._world.whole = start.history, start.whole
        if self.state is not None:
            self.stopped_by = reason_to_stop(self.state, settings, self._target)
            if self.done:
                self.close()
        elif isinstance(self._world, Deme):
            self._world.breed()  # a bad `initial` is refused here
        elif settings["initial"] is not None:
            pack_initial(problem.genome, settings["initial"])

    def _conclude(self, generation: Generation) -> Generation:
        self.stopped_by = reason_to_stop(generation.state, self.settings, self._target)
        self._record()
        callback = self.settings["callback"]
        if callback is not None and callback(generation):
            self.stopped_by = self.stopped_by or "callback"
        return generation

    def _record(self) -> None:
        world = self._world
        if self._file is not None and (position := world.position):
            self._file.record(position, world.whole, world.history, self.stopped_by)

    def _calls_left(self) -> int | None:
        limit = self.settings["max_evaluations"]
        return None if limit is None else limit - (self.state.evaluations if self.state else 0)

    def _deme(self) -> Deme:
        if not isinstance(self._world, Deme):
            raise ValueError("ask() and tell() work on one population: leave islands out")
        return self._world


@listing_settings
def evolve(problem: Problem, **settings: Unpack[Settings]) -> Result:
    """Evolve a solution to `problem`. Settings left out come from the problem and its genome.

    Args:
        problem: What to solve.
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
        islands: How many populations, each of size `population`, evolve side by side.
        migration: How islands exchange individuals, by default `gp.ring()`; `None` for not at all.
        callback: Called with each `Generation`; a true result stops the run.
        checkpoint: A file that the run is saved to as it goes. An existing one is refused.
        resume: Go on from `checkpoint`, or start if there is none. A larger budget extends a run.
        seed: The same seed gives the same result. Without one, see `result.seed`.
        n_jobs: Cores to use. By default all for a compiled fitness, one for a Python one.
            A Python fitness or whole islands go to joblib's workers, which may be a cluster's.
        progress: Whether to show a bar. By default, only on a terminal or in a notebook.

    Ctrl-C ends the run and returns the best so far. A second one within a second is raised.
    An error that ends the run has the best so far as its attribute `result`.
    """
    evolution = Evolution(problem, **settings)
    try:
        for _ in evolution:
            pass
    except KeyboardInterrupt:
        if evolution.state is None:
            raise
        evolution.stopped_by = "interrupt"
        announce_interrupt(evolution.state.generation)
    except Exception as error:
        with suppress(RuntimeError, ValueError):  # there may be no best yet
            vars(error)["result"] = result = evolution.result
            error.add_note(f"The best so far is kept in this error's .result: {result!r}")
        raise
    return evolution.result
