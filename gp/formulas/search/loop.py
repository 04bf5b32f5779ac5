"""The formula search: episodes of the one engine around an archive of the best of each size."""

import math
from contextlib import closing
from dataclasses import replace

import numpy as np
from deap.tools import Logbook

from gp.engine.checkpoints.checkpoint import Checkpoint
from gp.engine.genome import Genes
from gp.engine.utils.progress import Progress
from gp.engine.utils.signals import announce_interrupt
from gp.formulas.baselines.stepwise import forward_stepwise
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.front import result_of
from gp.formulas.finishing.refinement import Candidate
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.losses import TweedieLoss
from gp.formulas.options import Options
from gp.formulas.result import SearchResult
from gp.formulas.search import tuning
from gp.formulas.search.budget import Budget, Usage
from gp.formulas.search.checkpoint import restore, snapshot_of
from gp.formulas.search.episodes import Episode, Plan
from gp.formulas.search.planning import allows_other_views, next_rounds
from gp.formulas.search.scheduler import Scheduler
from gp.formulas.selection.model_selection import ModelSelection
from gp.formulas.selection.tuning import EXCHANGED
from primitives.compiler.jit import clock


class Search:
    """One seed gives one result: each round draws only from the seed and its own number."""

    def __init__(
        self,
        formulas: Formulas,
        data: Dataset,
        seeds: Genes | None,
        budget: Budget,
        seed: int,
        n_jobs: int | None,
        options: Options,
    ) -> None:
        """`seeds` are formulas to start from."""
        formulas.loss.check_target(data.target)
        data = formulas.origins.shifted(data)
        self.formulas, self.data, self.seeds, self.budget = formulas, data, seeds, budget
        self.seed, self.n_jobs = seed, n_jobs
        self.usage, self.history = Usage(), Logbook()
        self.stopped_by: str | None = None
        self.started = clock()
        self._archiving_seconds = 0.0
        self.selection = ModelSelection(formulas, data, options, seed)
        if seeds is not None:
            self.selection.offer(seeds)

    @property
    def seconds(self) -> float:
        return clock() - self.started

    @property
    def _seconds_needed(self) -> float:
        """The seconds spent, and those that the next archiving and the result will take."""
        return self.seconds + 2 * self._archiving_seconds + tuning.CONCLUDING_SECONDS

    @property
    def _review_is_due(self) -> bool:
        """After episodes 1, 2, 4, 8..., as better formulas show up smaller faults."""
        return (self.usage.episodes + 1).bit_count() == 1 and self._in_time()

    def run(self, progress: bool | None, checkpoint: Checkpoint | None = None) -> SearchResult:
        """Search until a law is found, the budget is spent or Ctrl-C is pressed."""
        if checkpoint is not None:
            restore(self, checkpoint)
        self._offer(checkpoint)
        try:
            with closing(Progress(progress)) as bar:
                while not (self.usage.episodes and (reason := self._reason_to_stop())):
                    if self._run_batch(bar):
                        self._offer(checkpoint)
                self.stopped_by = reason
        except KeyboardInterrupt:
            self.stopped_by = "interrupt"
            announce_interrupt(self.usage.generations)
        if checkpoint is not None:
            checkpoint.save()
        if self.selection.best.suits_gamma and not (
            self.selection.has_outliers and self.selection.drops_outliers
        ):
            self._switch_to_gamma()
        return result_of(self)

    def _switch_to_gamma(self) -> None:
        """Fit what has been found to the deviance of noise in proportion to the mean."""
        seeds = np.concatenate([each.seeds() for each in self.selection.archives])
        loss = TweedieLoss(2.0, self.data.target)
        options = replace(self.formulas.options, loss=loss, try_relative=False, outliers=None)
        self.formulas = self.formulas.with_options(options)
        self.selection = ModelSelection(self.formulas, self.data, options, self.seed)
        self.selection.offer(seeds)

    def _offer(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint is not None:
            snapshot = snapshot_of(self)
            checkpoint.offer(lambda: snapshot)

    def _reason_to_stop(self) -> str | None:
        selection = self.selection
        best = selection.to_improve.best
        # An exact formula with many constants may be a mere series, so it gets more episodes.
        patience = 1 + self.formulas.constants_in(best.row) ** 2 // 2
        patience += best.size // tuning.NODES_PER_EXTRA_EPISODE
        patience += tuning.EPISODES_FOR_OUTLIERS * selection.has_outliers
        unexplained = selection.has_outliers and not selection.drops_outliers
        if selection.to_improve.exact and not unexplained and self.usage.stalled >= patience:
            return "target"
        seconds = self._seconds_needed + 0.5 * self._archiving_seconds
        stated = self.data.stated_variance
        is_misfit = 0 < tuning.POOR_CHI_SQUARED * stated < selection.best.best.loss
        return self.budget.reason_to_stop(
            self.usage, seconds, is_misfit or bool(stated and unexplained)
        )

    def _run_batch(self, progress: Progress) -> bool:
        """Rounds that are planned together. Returns whether they ran as with no budget."""
        rounds = [
            (
                [
                    self._episode_for(*each)
                    for each in zip(plans, rng.spawn(len(plans)), strict=True)
                ],
                rng,
            )
            for plans, rng in next_rounds(
                self.usage, self.selection, self.seeds is not None, self.seed
            )
        ]
        with closing(Scheduler(self.formulas.threads(self.n_jobs), self._left)) as scheduler:
            scheduler.start([each for episodes, _ in rounds for each in episodes])
            for index, (episodes, rng) in enumerate(rounds):
                if index and self.selection.to_improve.exact:
                    break
                if index and self._reason_to_stop():
                    return False
                if not self._run_round(episodes, rng, scheduler, progress):
                    return False
        return True

    def _run_round(
        self,
        episodes: list[Episode],
        rng: np.random.Generator,
        scheduler: Scheduler,
        progress: Progress,
    ) -> bool:
        """Returns whether it ran as it would have with no budget."""
        begun: list[Episode] = []
        try:
            for episode in episodes:
                begun.append(episode)
                before = self.usage
                for state in scheduler.states(episode):
                    self.usage = before.plus(
                        state.generation, state.evaluations, episode.plan.sample
                    )
                    shown = replace(state, generation=self.usage.generations)
                    progress.update(shown, self.budget.share_spent(self.usage, self.seconds))
                if episode.is_exact or not episode.whole:
                    break
        except KeyboardInterrupt:
            scheduler.close()
            if begun := [each for each in begun if each.state]:
                self._archive(begun, rng)
            raise
        self._archive(begun, rng)
        return episode.whole

    def _left(self) -> Budget:
        generations, seconds = self.budget.generations, self.budget.max_time
        return Budget(
            None if generations is None else generations - self.usage.generations,
            seconds and max(0, seconds - self._seconds_needed),
        )

    def _episode_for(self, plan: Plan, rng: np.random.Generator) -> Episode:
        formulas, data = self.formulas, self.selection.archives[0].data
        if plan.view:
            return Episode(plan.view.formulas, plan, None, rng)
        for constraint in formulas.options.constraints:
            if groups := constraint.substitution(formulas, plan.sample, rng):
                seeds = None if plan.seeds is None else groups.read_in(plan.seeds)
                sample = groups.transformed(plan.sample)
                plan = replace(plan, sample=sample, seeds=seeds, inputs=None, view=groups)
                return Episode(groups.formulas, plan, groups.transformed(data), rng)
        return Episode(formulas, plan, data, rng)

    def _add_terms(self) -> None:
        """Stepwise regression: from a constant after the first episode, and from the best."""
        archive = self.selection.to_improve
        if self.formulas.is_free and not archive.exact:
            starts = [archive.best]
            if self.usage.episodes == 0:
                starts += archive.refiner.polished(self.formulas.simplest(1.0)[-1:])
            for start in starts:
                forward_stepwise(start, archive, self._in_time)

    def _in_time(self) -> bool:
        return self._seconds_needed < (self.budget.max_time or math.inf)

    def _is_news(self, best: Candidate, before: Candidate) -> bool:
        """Whether this round or the last has found it. Else it has been scanned already."""
        return not self.usage.stalled or abs(best.nats - before.nats) > tuning.EXACT_GAIN

    def _offer_leaders(self, episodes: list[Episode], rng: np.random.Generator) -> bool:
        """Returns whether the robust archive gained much, which the others may not show yet."""
        selection, robust, gain = self.selection, self.selection.robust, 0.0
        leader = selection.to_improve.best
        found = [each.leaders() for each in episodes]
        if robust and any(each.plan.view for each in episodes):
            before = robust.best
            robust.offer(robust.read_in(np.concatenate(found)))
            if self._is_news(robust.best, before):
                robust.scan(rng, self._in_time)
            gain = (before.nats - robust.best.nats) / len(robust.data)
            found = [e for e, by in zip(found, episodes, strict=True) if by.plan.view is not robust]
            found.append(robust.written_out(robust.leaders(EXCHANGED)))
        selection.offer(np.concatenate(found))
        archive = selection.to_improve
        is_done = archive.exact and (self.usage.stalled or archive.best.size <= tuning.SHORT_ENOUGH)
        is_due = self.usage.episodes and not is_done and self._is_news(archive.best, leader)
        if is_due and allows_other_views(archive):
            archive.scan(rng, self._in_time)
        return gain > tuning.ROBUST_GAIN

    def _archive(self, episodes: list[Episode], rng: np.random.Generator) -> None:
        started, before = clock(), self.selection.to_improve.best
        improved = self._offer_leaders(episodes, rng)
        self._archiving_seconds = clock() - started
        if self._review_is_due:
            is_new = self._is_news(self.selection.to_improve.best, before)
            if is_new or 2 * self.usage.stalled < self.usage.episodes:  # since the last review
                self._add_terms()
            self.selection.review_outliers(
                keep_suspects=self.usage.episodes < tuning.EPISODES_WITH_SUSPECTS
            )
        best = self.selection.to_improve.best
        gain = tuning.EXACT_GAIN if self.selection.to_improve.exact else tuning.NOISY_GAIN
        self.usage = self.usage.after_episode(improved or best.nats < before.nats - gain)
        self.history.record(
            gen=self.usage.generations,
            evaluations=self.usage.evaluations,
            best=best.loss,
            size=best.size,
            diversity=self.formulas.statistics(episodes[-1].population.genes)["diversity"],
            formula=self.formulas.published(with_plain_signs(best.row, self.formulas)).infix(4),
        )
