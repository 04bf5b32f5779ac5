"""The one loop."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from deap.tools import Logbook

from gp.engine import checks
from gp.engine.breeding import pack_initial
from gp.engine.cautions import caution
from gp.engine.checkpoints.run_file import Resumption, RunFile
from gp.engine.context import Context
from gp.engine.deme import Deme
from gp.engine.evaluation.rescoring import Rescoring, may_hide_noise, reserved_calls, spare_calls
from gp.engine.generation import Generation
from gp.engine.genome import Floats, Genes
from gp.engine.history import logbook, restated
from gp.engine.parallel.islands import Archipelago
from gp.engine.problem import Problem, target_costs
from gp.engine.progress import Progress
from gp.engine.result import Result
from gp.engine.settings import Settings, listing_settings, resolve
from gp.engine.signals import announce_interrupt
from gp.engine.state import State
from gp.engine.stopping import reached, reason_to_stop, share_spent
from primitives.compiler.jit import clock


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
        self._may_hide_noise = may_hide_noise(problem)
        self._reserved = reserved_calls(problem, self.settings)
        self._awaited: tuple[Rescoring, str] | None = None
        """The scores that `tell` has yet to give before the run ends, and why it ends."""
        self._cautioned = False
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
        result = self._result()
        if not (self.done or self._cautioned or result.feasible):  # its end may never come
            self._cautioned = True
            caution(result.violation, noise_found=False)
        return result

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
        if self._may_hide_noise:  # told scores need not be the fitness's
            self._may_hide_noise, self._reserved = False, 0
        return self.problem.genome.unpack(self._asked())

    def tell(self, fitnesses: Sequence[Any] | Floats) -> Generation:
        """Finish a generation with the fitness of each individual from `ask`, in order.

        The last round of a noisy problem asks for copies of the best, whose mean is its fitness.
        """
        deme = self._deme()
        if deme.brood is None and self._awaited is None:
            raise RuntimeError("call ask() before tell()")
        asked = len(self._asked())
        if len(fitnesses) != asked:
            raise ValueError(f"fitnesses must have {asked} values, not {len(fitnesses)}")
        scores = self.problem.evaluator.new_scores()
        scores.add(fitnesses)
        if self._awaited is None:
            generation = self._conclude(deme.accept(scores.table(), self._calls_left()))
        else:
            generation = self._conclude_told(scores.table(), *self._awaited)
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
            reason = reason_to_stop(self.state, settings, self._target, self._reserved)
            if start.stopped_by and (reason == start.stopped_by or not start.whole):
                self.stopped_by = start.stopped_by
            elif reason:
                self._end(reason)
            if self.done:
                self.close()
                self._caution()
        elif isinstance(self._world, Deme):
            self._world.breed()  # a bad `initial` is refused here
        elif settings["initial"] is not None:
            pack_initial(problem.genome, settings["initial"])

    def _result(self) -> Result:
        if self.state is None:
            raise RuntimeError("no individual has been scored yet")
        if np.isnan(self.state.front.costs).any():
            hidden = ' or raised (on_error="raise" shows why)' * (self.problem.on_error == "last")
            raise ValueError(
                f"the fitness {checks.name_of(self.problem.fitness)} was NaN{hidden} for all "
                f"{self.state.evaluations} individuals, so none is the best"
            )
        return Result(self.problem, self.state, self.history, self.stopped_by, self.settings)

    def _asked(self) -> Genes:
        if self._awaited is not None:
            return self._awaited[0].genes
        return self._deme().breed().unscored[: self._calls_left()]

    def _conclude(self, generation: Generation) -> Generation:
        self._record()
        if reason := reason_to_stop(generation.state, self.settings, self._target, self._reserved):
            generation = replace(generation, state=self._end(reason))
        if (callback := self.settings["callback"]) is not None:
            answer = callback(generation)
            if (answer is True or answer is np.True_) and not (self.done or self._awaited):
                generation = replace(generation, state=self._end("callback"))
        if self.done:
            self._caution()
        return generation

    def _conclude_told(self, values: Floats, rescoring: Rescoring, reason: str) -> Generation:
        context = self._last_context()
        fresh = self.problem.evaluator.population(rescoring.genes, values, context)
        self._awaited = None
        state = self._amend(rescoring.averaged(fresh), reason)
        if self.done:
            self._caution()
        return Generation.without_parents(self.problem, state, self.settings["select"], context)

    def _end(self, reason: str) -> State:
        """End the run, after scoring its best afresh if luck may have chosen it."""
        assert self.state is not None
        spare = spare_calls(self.state, self.settings, reason)
        if not (spare and self._needs_rescoring(self.state)):
            self.stopped_by = reason
            self._record()
            return self.state
        rescoring = Rescoring(self.problem, self.state, spare)
        if not self.problem.evaluator.validates:
            self._awaited = rescoring, reason
            return self.state
        return self._amend(rescoring.run(self._last_context(), reason == "evaluations"), reason)

    def _amend(self, state: State, reason: str) -> State:
        """Take the fresh scores. If only luck had reached the target, the run goes on."""
        world = self._world
        if reason == "evaluations" or state.noise_found or self.problem.noisy:
            world.history[-1] = restated(world.history[-1], state)
        world.amend(state)
        stopped_by: str | None = reason
        if reason == "target" and not reached(state, self._target):
            stopped_by = reason_to_stop(state, self.settings, None, self._reserved)
            if stopped_by == "evaluations":
                return self._end(stopped_by)  # which spends what is left
        self.stopped_by = stopped_by
        if self.done:  # a longer run goes on from before the fresh scores
            world.whole = False
        self._record()
        return state

    def _needs_rescoring(self, state: State) -> bool:
        if not self.problem.noisy:
            return self._may_hide_noise
        cut_at_once = state.generation == 0 and not self._world.whole
        return bool(self._reserved or cut_at_once or not self.problem.evaluator.validates)

    def _interrupt(self) -> None:
        """Ctrl-C. Whatever comes of the fresh scores, the best so far is returned."""
        self.stopped_by = None
        with suppress(KeyboardInterrupt, Exception), closing(self):
            self._end("interrupt")
        self.stopped_by = "interrupt"

    def _last_context(self) -> Context:
        assert self.state is not None
        seed, n_jobs, pool = self.settings["seed"], self.settings["n_jobs"], self._world.pool
        return Context(self.problem.genome, seed, self.state.generation + 1, 1.0, n_jobs, pool=pool)

    def _caution(self) -> None:
        assert self.state is not None
        caution(self.state.front.violations[0], self.state.noise_found)

    def _record(self) -> None:
        world = self._world
        if self._file is not None and (position := world.position):
            ended = None if self.stopped_by == "interrupt" else self.stopped_by
            self._file.record(position, world.whole, world.history, ended)

    def _calls_left(self) -> int | None:
        limit = self.settings["max_evaluations"]
        spent = self._reserved + (self.state.evaluations if self.state else 0)
        return None if limit is None else limit - spent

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
        callback: Called with each `Generation`; `True`, and nothing else, stops the run.
        checkpoint: A file that the run is saved to as it goes. An existing one is refused.
        resume: Go on from `checkpoint`, or start if there is none. A larger budget extends a run.
        seed: One seed gives one result on one kind of CPU. Without one, see `result.seed`.
        n_jobs: Cores to use. By default all for a compiled fitness, one for a Python one.
            A Python fitness or whole islands go to joblib's workers, which may be a cluster's.
        progress: Whether to show a bar. By default, only on a terminal or in a notebook.

    A run in which nothing met the constraints ends with an `InfeasibleWarning`. If the fitness
    proves noisy without `noisy=True`, the result has a mean of fresh scores, with a `NoiseWarning`.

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
        evolution._interrupt()
        announce_interrupt(evolution.state.generation)
        evolution._caution()
    except Exception as error:
        with suppress(RuntimeError, ValueError):  # there may be no best yet
            vars(error)["result"] = result = evolution._result()
            error.add_note(f"The best so far is kept in this error's .result: {result!r}")
        raise
    return evolution.result
