"""The evolutionary loop: `Evolution` steps through it, and `evolve` runs it to its end."""

import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from deap.tools import Logbook

from gp.engine import checks
from gp.engine.checkpoints.run_file import RestoredRun, RunCheckpoint, saved_identity
from gp.engine.context import Context
from gp.engine.evaluation.reevaluation import (
    Reevaluation,
    may_hide_noise,
    reserved_calls,
    spare_calls,
)
from gp.engine.genome import Floats, Genes
from gp.engine.loop.breeding import pack_initial
from gp.engine.loop.deme import Deme
from gp.engine.loop.history import logbook, updated_row
from gp.engine.loop.state import State
from gp.engine.loop.termination import fraction_spent, reason_to_stop, target_reached
from gp.engine.parallel.islands import Archipelago
from gp.engine.problem import Problem, target_costs
from gp.engine.result import Generation, Result
from gp.engine.settings import Settings, resolve, settings_in_signature
from gp.engine.utils.progress import Progress
from gp.engine.utils.signals import announce_interrupt
from gp.engine.warnings import warn_about_result
from primitives.compiler.jit import clock


class Evolution:
    """A run taken one generation at a time. It takes the settings of `evolve`.

    Iterate over it to get each `Generation`, or score the individuals yourself with `ask` and
    `tell` until `done`. Either way, `result` has the best so far. With islands, a step of the
    iteration is a migration interval.
    """

    @settings_in_signature
    def __init__(self, problem: Problem, **settings: Unpack[Settings]) -> None:
        self.problem = problem
        self.settings = resolve(problem, settings)
        if self.settings["resume"] and (saved := saved_identity(self.settings["checkpoint"])):
            self.settings = resolve(problem, settings, saved)
        self.stopped_by: str | None = None
        self._target = target_costs(problem)
        self._may_hide_noise = may_hide_noise(problem)
        self._reserved = reserved_calls(problem, self.settings)
        self._awaited: tuple[Reevaluation, str] | None = None
        """The re-evaluation that waits for `tell` before the run ends, and the reason to end."""
        self._warned = False
        self._checkpoint: RunCheckpoint | None = None
        if (path := self.settings["checkpoint"]) is None:
            self._start(RestoredRun(None, []))
            return
        seeded = (problem.defaults | settings).get("seed") is not None
        self._checkpoint = RunCheckpoint(path, problem, self.settings, seeded)
        weakref.finalize(self, self._checkpoint.release)
        try:
            self._start(self._checkpoint.restore())
        except BaseException:
            self._checkpoint.release()
            raise

    @property
    def state(self) -> State | None:
        """The run in packed form, as the engine keeps it; `None` before the first scores."""
        return self._demes.state

    @property
    def history(self) -> Logbook:
        """A row for each generation so far."""
        return logbook(self._demes.history)

    @property
    def done(self) -> bool:
        """Whether the run has ended. `stopped_by` then says why."""
        return self.stopped_by is not None

    @property
    def result(self) -> Result:
        """The result so far."""
        result = self._result()
        if not (self.done or self._warned or result.feasible):  # a stepped run may never end
            self._warned = True
            warn_about_result(result.violation, noise_found=False)
        return result

    def __iter__(self) -> Iterator[Generation]:
        with closing(self), closing(Progress(self.settings["progress"])) as progress:
            while not self.done:
                generation = self._finish_generation(self._demes.step(self._calls_left()))
                if progress.shown:
                    state = generation.state
                    progress.update(state, fraction_spent(state, self.settings))
                yield generation

    def ask(self) -> list[Any]:
        """The individuals to score next. Asking again before `tell` gives the same ones."""
        if self.done:
            raise RuntimeError(f"the run has ended, stopped by {self.stopped_by}")
        if self._may_hide_noise:  # told scores may not come from the fitness
            self._may_hide_noise, self._reserved = False, 0
        return self.problem.genome.unpack(self._asked())

    def tell(self, fitnesses: Sequence[Any] | Floats) -> Generation:
        """Finish a round with the fitness of each individual from `ask`, in order.

        A generation is one round of the genetic algorithm, and may be several of another method.
        The last round of a noisy problem asks for copies of the best, whose mean is its fitness.
        """
        deme = self._single_deme()
        if deme.pending is None and self._awaited is None:
            raise RuntimeError("call ask() before tell()")
        asked = len(self._asked())
        if len(fitnesses) != asked:
            raise ValueError(f"fitnesses must have {asked} values, not {len(fitnesses)}")
        scores = self.problem.evaluator.new_scores()
        scores.add(fitnesses)
        if self._awaited is None:
            generation = self._finish_generation(deme.accept(scores.table(), self._calls_left()))
        else:
            generation = self._finish_reevaluation(scores.table(), *self._awaited)
        if self.done:
            self.close()
        return generation

    def close(self) -> None:
        """Bring the checkpoint up to date, and let another run have it.

        This happens by itself when the run ends, and when a loop over it is left.
        """
        self._demes.pool.close()
        if self._checkpoint is not None:
            try:
                self._update_checkpoint()
            finally:
                self._checkpoint.release()

    def _start(self, start: RestoredRun) -> None:
        problem, settings = self.problem, self.settings
        started = clock() - (start.point.state.seconds if start.point else 0)
        kind = Archipelago if settings["islands"] else Deme
        self._demes: Deme | Archipelago = kind(problem, settings, started, start.point)
        self._demes.history, self._demes.complete = start.history, start.complete
        if self.state is not None:
            reason = reason_to_stop(self.state, settings, self._target, self._reserved)
            if start.stopped_by and (reason == start.stopped_by or not start.complete):
                self.stopped_by = start.stopped_by
            elif reason:
                self._end(reason)
            if self.done:
                self.close()
                self._warn_if_done()
        elif isinstance(self._demes, Deme):
            self._demes.breed()  # a bad `initial` is refused here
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
        return self._single_deme().breed().unscored[: self._calls_left()]

    def _finish_generation(self, generation: Generation) -> Generation:
        self._update_checkpoint()
        if reason := reason_to_stop(generation.state, self.settings, self._target, self._reserved):
            generation = replace(generation, state=self._end(reason))
        if (callback := self.settings["callback"]) is not None and not generation.state.brood:
            answer = callback(generation)
            if (answer is True or answer is np.True_) and not (self.done or self._awaited):
                generation = replace(generation, state=self._end("callback"))
        self._warn_if_done()
        return generation

    def _finish_reevaluation(
        self, values: Floats, reevaluation: Reevaluation, reason: str
    ) -> Generation:
        context = self._final_context()
        scored = self.problem.evaluator.population(reevaluation.genes, values, context)
        self._awaited = None
        state = self._apply_reevaluation(reevaluation.averaged(scored), reason)
        self._warn_if_done()
        return Generation.without_parents(self.problem, state, self.settings["select"], context)

    def _end(self, reason: str) -> State:
        """End the run, after re-evaluating its best if the fitness may be noisy."""
        assert self.state is not None
        spare = spare_calls(self.state, self.settings, reason)
        if not (spare and self._needs_reevaluation(self.state)):
            self.stopped_by = reason
            self._update_checkpoint()
            return self.state
        reevaluation = Reevaluation(self.problem, self.state, spare)
        if not self.problem.evaluator.validates:
            self._awaited = reevaluation, reason
            return self.state
        state = reevaluation.run(self._final_context(), spend_all=reason == "evaluations")
        return self._apply_reevaluation(state, reason)

    def _apply_reevaluation(self, state: State, reason: str) -> State:
        """Adopt the re-evaluated state. If it misses the target after all, the run goes on."""
        demes = self._demes
        if reason == "evaluations" or state.noise_found or self.problem.noisy:
            demes.history[-1] = updated_row(demes.history[-1], state)
        demes.replace_state(state)
        stopped_by: str | None = reason
        if reason == "target" and not target_reached(state, self._target):
            stopped_by = reason_to_stop(state, self.settings, None, self._reserved)
            if stopped_by == "evaluations":
                return self._end(stopped_by)  # which spends what is left
        self.stopped_by = stopped_by
        if self.done:  # an extended run resumes from before the re-evaluation
            demes.complete = False
        self._update_checkpoint()
        return state

    def _needs_reevaluation(self, state: State) -> bool:
        if not self.problem.noisy:
            return self._may_hide_noise
        first_incomplete = state.generation == 0 and not self._demes.complete
        return bool(self._reserved or first_incomplete or not self.problem.evaluator.validates)

    def _interrupt(self) -> None:
        """End the run on Ctrl-C. The best so far is kept even if its re-evaluation fails."""
        self.stopped_by = None
        with suppress(KeyboardInterrupt, Exception), closing(self):
            self._end("interrupt")
        self.stopped_by = "interrupt"

    def _final_context(self) -> Context:
        assert self.state is not None
        seed, n_jobs, pool = self.settings["seed"], self.settings["n_jobs"], self._demes.pool
        return Context(self.problem.genome, seed, self.state.generation + 1, 1.0, n_jobs, pool=pool)

    def _warn_if_done(self) -> None:
        if self.done and self.state is not None:
            warn_about_result(self.state.front.violations[0], self.state.noise_found)

    def _update_checkpoint(self) -> None:
        demes = self._demes
        if self._checkpoint is not None and (point := demes.resume_point):
            ended = None if self.stopped_by == "interrupt" else self.stopped_by
            self._checkpoint.record(point, demes.complete, demes.history, ended)

    def _calls_left(self) -> int | None:
        limit = self.settings["max_evaluations"]
        spent = self._reserved + (self.state.evaluations if self.state else 0)
        return None if limit is None else limit - spent

    def _single_deme(self) -> Deme:
        if not isinstance(self._demes, Deme):
            raise ValueError("ask() and tell() work on one population: leave islands out")
        return self._demes


@settings_in_signature
def evolve(problem: Problem, **settings: Unpack[Settings]) -> Result:
    """Evolve a solution to `problem`. Settings left out come from the problem and its genome.

    Args:
        problem: What to solve.
        method: How to search, such as `gp.cma_es()`. By default the genome chooses, unless
            `population`, an operator, a rate or `convergence` is given: that means
            `gp.genetic_algorithm()`.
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
        statistics: Further columns of the history, each a function from the population, a list
            of individuals, to a number: `{"tallest": lambda trees: max(t.height for t in trees)}`.
        hall_of_fame: How many of the best distinct individuals `result.hall_of_fame` keeps.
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
        evolution._warn_if_done()
    except Exception as error:
        with suppress(RuntimeError, ValueError):  # there may be no best yet
            vars(error)["result"] = result = evolution._result()
            error.add_note(f"The best so far is kept in this error's .result: {result!r}")
        raise
    return evolution.result
