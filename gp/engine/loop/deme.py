"""One breeding population, and the step that takes it to its next generation."""

import math
from dataclasses import replace

from gp.engine.context import Context
from gp.engine.evaluation.cache import Cache
from gp.engine.genome import Floats
from gp.engine.loop.breeding import PendingOffspring, VariationBuffer, initial_offspring
from gp.engine.loop.history import Row, history_row, own_columns
from gp.engine.loop.state import ResumePoint, State, Step, advance
from gp.engine.loop.termination import fraction_spent
from gp.engine.methods import Proposal, Situation
from gp.engine.parallel.pool import Pool
from gp.engine.population import Population, concatenate
from gp.engine.problem import Problem, target_costs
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
        self._proposal: Proposal | None = None
        self._target = target_costs(problem)
        self.pool = Pool(settings["n_jobs"])

    @property
    def resume_point(self) -> ResumePoint | None:
        return ResumePoint(self.state, self._cache.snapshot()) if self.state else None

    def step(self, calls_left: int | None) -> Generation:
        """One generation: breed, evaluate at most `calls_left` children, and choose survivors."""
        evaluator = self.problem.evaluator
        while True:
            pending, state = self.breed(), self.state
            scores = evaluator.new_scores(state.population if state else None)
            try:
                evaluator.score(pending.unscored[:calls_left], scores, pending.context)
            except BaseException:
                if scores.width and (scores.count or (state and state.brood)):
                    self.accept(scores.table(), calls_left=0)  # the best so far may be among them
                raise
            generation = self.accept(scores.table(), calls_left)
            if not generation.state.brood:
                return generation
            calls_left = None if calls_left is None else calls_left - scores.count

    def breed(self) -> PendingOffspring:
        """The offspring of the next round. Until `accept`, every call returns the same ones."""
        if self.pending is None:
            problem, state, settings = self.problem, self.state, self.settings
            context = Context(problem.genome, settings["seed"], n_jobs=settings["n_jobs"])
            context.pool = self.pool
            if settings["max_time"] is not None:
                context.deadline = self._started + settings["max_time"]
            if state is None:
                offspring = initial_offspring(problem, settings, context)
            else:
                context.generation, context.round = state.generation + 1, len(state.brood)
                context.progress = fraction_spent(state, settings)
                known = state.population, state.front, not state.brood
                run = Situation(problem, settings, *known, self._buffer, context)
                self._proposal = proposal = settings["method"].propose(state.memory, run)
                offspring = proposal.offspring
            self.pending = PendingOffspring(offspring, problem, self._cache, self._buffer, context)
        return self.pending

    def accept(self, values: Floats, calls_left: int | None) -> Generation:
        """Finish the round, given the fitness values of the first `unscored` children."""
        pending, state, settings = self.breed(), self.state, self.settings
        context, proposal, genome = pending.context, self._proposal, self.problem.genome
        old = competitors = proposal.parents if proposal else None
        evaluated, calls = pending.evaluated(values), len(values)
        population = children = pending.children(evaluated, old)
        complete = calls == len(pending.unscored) and not context.out_of_time()
        spare = 0 if not complete else math.inf if calls_left is None else calls_left - calls
        if self.problem.noisy:
            evaluated, validations, validated = self._validate_best(evaluated, spare, context)
            if complete and old is not None:  # else the parents keep their old scores
                child_count = len(children) - pending.offspring.reevaluated
                children, competitors = children[:child_count], children[child_count:]
            calls, complete = calls + validations, validated
        memory = None
        brood: tuple[Population, ...] = ()
        if state and proposal and competitors is not None:
            memory = proposal.learn(children) if complete else state.memory
            size, rounds = settings["population"], (*state.brood, children)
            if sum(map(len, rounds)) < proposal.survival.brood_size(size):
                complete = spare > 0 and evaluated.first_at(self._target) is None
                population, brood = state.population, rounds if complete else ()
            if not brood:
                children = concatenate(rounds) if state.brood else children
                survivors = proposal.survival.survive(competitors, children, size, context)
                memory, population = settings["method"].end_generation(memory, survivors)
        step = Step(population, evaluated, calls, clock() - self._started, memory, brood)
        state = advance(state, genome, settings, step)
        if self.problem.noisy and not self.problem.evaluator.validates and len(evaluated):
            state = replace(state, front=evaluated)  # it is validated when the run ends
        rows = [] if brood else [self._row(state)]
        self.complete, self.state, self.pending, self._proposal = complete, state, None, None
        self.history += rows
        parents, selection = pending.offspring.parents, settings["select"]
        return Generation(self.problem, state, old, parents, children, selection, context)

    def _row(self, state: State) -> Row:
        genome, statistics = self.problem.genome, self.settings["statistics"]
        row = history_row(state, genome, self.problem.constraints is not None)
        return row | own_columns(statistics, state.population, genome) if statistics else row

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
