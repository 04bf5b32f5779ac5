"""One breeding population, and the step that takes it to its next generation."""

import math
from dataclasses import replace

from gp.engine.context import Context
from gp.engine.evaluation.cache import Cache
from gp.engine.genome import Floats
from gp.engine.loop.breeding import PendingOffspring, VariationBuffer, breed, initial_offspring
from gp.engine.loop.history import Row, history_row
from gp.engine.loop.state import ResumePoint, State, advance
from gp.engine.loop.termination import fraction_spent
from gp.engine.parallel.pool import Pool
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.result import Generation
from gp.engine.settings import Resolved
from primitives.compiler.jit import clock


class Deme:
    """The population of a run without islands, or of one island.

    Attributes:
        history: A row for each generation made here.
        complete: False if a budget, an error or Ctrl-C cut the last generation short. It then
            counts for the result, but a run cannot resume from it.
    """

    def __init__(
        self, problem: Problem, settings: Resolved, started: float, start: ResumePoint | None = None
    ) -> None:
        """`started` is when the run began, on `clock`."""
        self.problem, self.settings, self._started = problem, settings, started
        self.state = start.state if start else None
        self._cache = Cache(start.cache if start else None)
        # A fitness that rewrites rows may need their padding as well.
        self._buffer = VariationBuffer(problem.genome, trims=not problem.evaluator.rewrites)
        self.history: list[Row] = []
        self.complete = True
        self.pending: PendingOffspring | None = None
        self.pool = Pool(settings["n_jobs"])

    @property
    def resume_point(self) -> ResumePoint | None:
        return ResumePoint(self.state, self._cache.snapshot()) if self.state else None

    def step(self, calls_left: int | None) -> Generation:
        """One generation: breed, evaluate at most `calls_left` children, and choose survivors."""
        pending = self.breed()
        scores = self.problem.evaluator.new_scores(self.state.population if self.state else None)
        try:
            self.problem.evaluator.score(pending.unscored[:calls_left], scores, pending.context)
        except BaseException:
            if scores.count and scores.width:  # the best so far may be among them
                self.accept(scores.table(), calls_left=0)
            raise
        return self.accept(scores.table(), calls_left)

    def breed(self) -> PendingOffspring:
        """The offspring to evaluate next. Until `accept`, every call returns the same ones."""
        if self.pending is None:
            problem, state, settings = self.problem, self.state, self.settings
            context = Context(problem.genome, settings["seed"], n_jobs=settings["n_jobs"])
            context.pool = self.pool
            if settings["max_time"] is not None:
                context.deadline = self._started + settings["max_time"]
            if state is None:
                offspring = initial_offspring(problem, settings, context)
            else:
                context.generation = state.generation + 1
                context.progress = fraction_spent(state, settings)
                offspring = breed(state.population, settings, self._buffer, context, problem.noisy)
            self.pending = PendingOffspring(offspring, problem, self._cache, self._buffer, context)
        return self.pending

    def accept(self, values: Floats, calls_left: int | None) -> Generation:
        """Finish the generation, given the fitness values of the first `unscored` children."""
        pending, state, settings = self.breed(), self.state, self.settings
        context = pending.context
        old = competitors = state.population if state else None
        evaluated, calls = pending.evaluated(values), len(values)
        population = children = pending.children(evaluated, old)
        complete = calls == len(pending.unscored) and not context.out_of_time()
        if self.problem.noisy:
            spare = 0 if not complete else math.inf if calls_left is None else calls_left - calls
            evaluated, validations, validated = self._validate_best(evaluated, spare, context)
            if complete and old is not None:  # else the parents keep their old scores
                child_count = len(children) - pending.offspring.reevaluated
                children, competitors = children[:child_count], children[child_count:]
            calls, complete = calls + validations, validated
        if competitors is not None:
            size = settings["population"]
            population = settings["survive"].survive(competitors, children, size, context)
        seconds = clock() - self._started
        state = advance(state, self.problem.genome, population, evaluated, calls, seconds)
        if self.problem.noisy and not self.problem.evaluator.validates and len(evaluated):
            state = replace(state, front=evaluated)  # it is validated when the run ends
        row = history_row(state, self.problem.genome, self.problem.constraints is not None)
        self.complete, self.state, self.pending = complete, state, None
        self.history.append(row)
        parents, selection = pending.offspring.parents, settings["select"]
        return Generation(self.problem, state, old, parents, children, selection, context)

    def replace_state(self, state: State) -> None:
        """Adopt the latest state, after its front was re-evaluated."""
        self.state = state

    def _validate_best(
        self, scored: Population, spare: float, context: Context
    ) -> tuple[Population, int, bool]:
        """Validate the best of a noisy generation, within `spare` fitness calls.

        Returns them with their validated fitness, the calls used, and whether `spare` was enough.
        """
        problem, calls_each = self.problem, self.problem.evaluator.validation_calls
        if spare:
            best = scored.front(max(2, len(scored) // calls_each)).without_cases()
            if not problem.evaluator.validates:
                return best, 0, True
            if self.state is not None:
                known = set(problem.genome.keys(self.state.front.genes))
                best = best[[key not in known for key in problem.genome.keys(best.genes)]]
            if (calls := len(best) * calls_each) <= spare:
                return problem.evaluator.final_population(best.genes, context), calls, True
        unvalidated = scored if self.state is None else scored[:0]  # better than no result at all
        return unvalidated.without_cases(), 0, False
