"""One breeding population, and the step that takes it to its next generation."""

import math
from dataclasses import replace

from gp.engine.breeding import Brood, breed, first_offspring
from gp.engine.context import Context
from gp.engine.evaluation.cache import Cache
from gp.engine.generation import Generation
from gp.engine.genome import Floats
from gp.engine.history import Row, history_row
from gp.engine.padding import Bench
from gp.engine.parallel.pool import Pool
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.settings import Resolved
from gp.engine.state import Position, State, advance
from gp.engine.stopping import share_spent
from primitives.compiler.jit import clock


class Deme:
    """All of a run without islands, or one island.

    Attributes:
        history: A row for each generation made here.
        whole: False if a budget, an error or Ctrl-C cut the last generation short. It then
            counts for the result, but is no place to resume from.
    """

    def __init__(
        self, problem: Problem, settings: Resolved, started: float, start: Position | None = None
    ) -> None:
        """`started` is when the run began, on `clock`."""
        self.problem, self.settings, self._started = problem, settings, started
        self.state = start.state if start else None
        self._cache = Cache(start.known if start else None)
        # A fitness that rewrites rows may need their room as well.
        self._bench = Bench(problem.genome, trimming=not problem.evaluator.rewrites)
        self.history: list[Row] = []
        self.whole = True
        self.brood: Brood | None = None
        self.pool = Pool(settings["n_jobs"])

    @property
    def position(self) -> Position | None:
        return Position(self.state, self._cache.known()) if self.state else None

    def step(self, calls_left: int | None) -> Generation:
        """Breed, score, and let the children compete."""
        brood, scores = self.breed(), self.problem.evaluator.new_scores()
        if self.state is not None:
            scores.width = self.state.population.cases.shape[1] or scores.width
        try:
            self.problem.evaluator.score(brood.unscored[:calls_left], scores, brood.context)
        except BaseException:
            if scores.count and scores.width:  # the best so far may be among them
                self.accept(scores.table(), calls_left=0)
            raise
        return self.accept(scores.table(), calls_left)

    def breed(self) -> Brood:
        """The children that wait for their scores, made now unless they are waiting already."""
        if self.brood is None:
            state, settings = self.state, self.settings
            context = Context(self.problem.genome, settings["seed"], n_jobs=settings["n_jobs"])
            context.pool = self.pool
            if settings["max_time"] is not None:
                context.deadline = self._started + settings["max_time"]
            if state is None:
                offspring = first_offspring(self.problem, settings, context)
            else:
                context.generation = state.generation + 1
                context.progress = share_spent(state, settings)
                offspring = breed(
                    state.population, settings, self._bench, context, self.problem.noisy
                )
            self.brood = Brood(offspring, self.problem, self._cache, self._bench, context)
        return self.brood

    def accept(self, values: Floats, calls_left: int | None) -> Generation:
        """Finish the generation, given the values of the brood's first `unscored` children."""
        brood, state, settings = self.breed(), self.state, self.settings
        old = rivals = state.population if state else None
        newcomers, calls = brood.newcomers(values), len(values)
        population = children = brood.children(newcomers, old)
        whole = calls == len(brood.unscored) and not brood.context.out_of_time()
        if self.problem.noisy:
            spare = 0 if not whole else math.inf if calls_left is None else calls_left - calls
            newcomers, validations, validated = self._finalists(newcomers, spare, brood.context)
            if whole and old is not None:  # else the old scores have to do
                born = len(children) - brood.offspring.veterans
                children, rivals = children[:born], children[born:]
            calls, whole = calls + validations, validated
        if rivals is not None:
            size = settings["population"]
            population = settings["survive"].survive(rivals, children, size, brood.context)
        seconds = clock() - self._started
        state = advance(state, self.problem.genome, population, newcomers, calls, seconds)
        if self.problem.noisy and not self.problem.evaluator.validates and len(newcomers):
            state = replace(state, front=newcomers)  # the latest, which is validated at the end
        row = history_row(state, self.problem.genome, self.problem.constraints is not None)
        self.whole, self.state, self.brood = whole, state, None
        self.history.append(row)
        parents, selection = brood.offspring.parents, settings["select"]
        return Generation(self.problem, state, old, parents, children, selection, brood.context)

    def amend(self, state: State) -> None:
        """Take the latest state back, after its front was scored afresh."""
        self.state = state

    def _finalists(
        self, scored: Population, spare: float, context: Context
    ) -> tuple[Population, int, bool]:
        """A noisy generation's leaders with their validated fitness, the calls that this took,
        and whether there were enough calls to spare for it."""
        problem, each = self.problem, self.problem.evaluator.validation_calls
        if spare:
            leaders = scored.front(max(2, len(scored) // each)).without_cases()
            if not problem.evaluator.validates:
                return leaders, 0, True
            if self.state is not None:
                known = set(problem.genome.keys(self.state.front.genes))
                leaders = leaders[[key not in known for key in problem.genome.keys(leaders.genes)]]
            if len(leaders) * each <= spare:
                return (
                    problem.evaluator.final_population(leaders.genes, context),
                    len(leaders) * each,
                    True,
                )
        unproven = scored if self.state is None else scored[:0]  # better than no result at all
        return unproven.without_cases(), 0, False
