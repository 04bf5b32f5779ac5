"""The formula search: episodes of the one engine around an archive of the best of each size."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from deap.tools import Logbook

from gp.engine.genome import Genes
from gp.engine.progress import Progress
from gp.engine.state import State
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.search.budget import Budget, Usage
from gp.formulas.search.episodes import Episode, Plan
from gp.formulas.search.planning import next_plan
from gp.formulas.selection.model_selection import Leeway, ModelSelection
from gp.formulas.selection.stability import probes_for
from primitives.compiler.jit import clock

_CONCLUDING_SECONDS = 0.03
_NODE_NATS = 0.5  # a little less than the cheapest node costs
_TELLING_NATS = 3.0  # in noise, a smaller gain is as likely luck
_DOUBTING_EPISODES = 3
_OFFERED = 32  # of an episode's last population, best first


class Search:
    """One seed gives one result: each episode draws only from the seed and its own number."""

    def __init__(
        self,
        formulas: Formulas,
        data: Dataset,
        seeds: Genes | None,
        budget: Budget,
        seed: int,
        n_jobs: int | None,
        leeway: Leeway,
    ) -> None:

        self.formulas, self.data, self.seeds, self.budget = formulas, data, seeds, budget
        self.seed, self.n_jobs = seed, n_jobs
        self.tally, self.history = Usage(), Logbook()
        self.stopped_by: str | None = None
        self.started = clock()
        self._judging_seconds = 0.0
        self.selection = ModelSelection(formulas, data, leeway, seed)
        if seeds is not None:
            self.selection.offer(seeds)

    @property
    def seconds(self) -> float:
        return clock() - self.started

    @property
    def _committed(self) -> float:
        """The seconds spent, with those that judging one more episode and concluding will take."""
        return self.seconds + 2 * self._judging_seconds + _CONCLUDING_SECONDS

    @property
    def _review_is_due(self) -> bool:
        """After episodes 1, 2, 4, 8..., as better formulas show up smaller faults."""
        in_time = self._committed < (self.budget.max_time or math.inf)
        return (self.tally.episodes + 1).bit_count() == 1 and in_time

    def run(self, progress: Progress, on_whole_episode: Callable[[], None]) -> None:
        """Search until the law is found or the budget is spent."""
        while not (self.tally.episodes and (reason := self._reason_to_stop())):
            rng = np.random.default_rng([self.seed, self.tally.episodes + 1])
            plan = next_plan(self.tally, self.selection, self.seeds is not None, rng)
            if self._run_episode(plan, rng, progress):
                on_whole_episode()
        self.stopped_by = reason

    def _reason_to_stop(self) -> str | None:
        favoured = self.selection.pursued
        # An exact formula is left in peace sooner the simpler it is: a long one may be a series.
        patience = 1 + self.formulas.constants_in(favoured.best.row) ** 2 // 2
        patience += favoured.best.size // 12 + 3 * self.selection.trimming
        if favoured.exact and not self.selection.keeps_outliers and self.tally.stalled >= patience:
            return "target"
        return self.budget.reason_to_stop(self.tally, self._committed + 0.5 * self._judging_seconds)

    def _run_episode(self, plan: Plan, rng: np.random.Generator, progress: Progress) -> bool:
        """Returns whether it ran as it would have with no budget."""
        budget, before = self.budget, self.tally
        generations = (
            None if budget.generations is None else budget.generations - before.generations
        )
        seconds = budget.max_time and max(0, budget.max_time - self._committed)
        probes = probes_for(self.selection.archives[0].data, 1, self.formulas.op_table, rng)
        episode = Episode(
            self.formulas, plan, probes, rng, Budget(generations, seconds), self.n_jobs
        )
        try:
            for state in episode:
                self.tally = before.plus(state.generation, state.evaluations, len(plan.sample))
                shown = replace(state, generation=self.tally.generations)
                progress.update(shown, budget.share_spent(self.tally, self.seconds))
        except KeyboardInterrupt:
            if episode.state is not None:
                self._take_in(episode.state)
            raise
        self._take_in(state)
        return episode.whole

    def _take_in(self, state: State) -> None:
        started, before = clock(), self.selection.pursued.best
        population = state.population  # which survival sorts, from the first generation on
        leaders = population[slice(_OFFERED) if state.generation else population.best(_OFFERED)]
        self.selection.offer(leaders.genes)
        self._judging_seconds = clock() - started
        if self._review_is_due:
            self.selection.review_outliers(keep_suspects=self.tally.episodes < _DOUBTING_EPISODES)
        best = self.selection.pursued.best
        gain = _NODE_NATS if self.selection.pursued.exact else _TELLING_NATS
        self.tally = self.tally.after_episode(improved=best.nats < before.nats - gain)
        self.history.record(
            gen=self.tally.generations,
            evaluations=self.tally.evaluations,
            best=best.loss,
            size=best.size,
            diversity=self.formulas.statistics(population.genes)["diversity"],
            formula=self.formulas.program(with_plain_signs(best.row, self.formulas)).infix(4),
        )
