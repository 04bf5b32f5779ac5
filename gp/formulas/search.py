"""The formula search: episodes of the one engine around an archive of the best of each size."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from deap.tools import Logbook

from gp.engine.genome import Genes
from gp.engine.progress import Progress
from gp.formulas.archive import Archive
from gp.formulas.dataset import Dataset
from gp.formulas.episodes import Episode, E
from gp.formulas.planning import next_plan
from gp.formulas.space import Formulas
from gp.formulas.stability import probes_for
from gp.formulas.weighting import relative_weights, spans_decades
from primitives.jit import clock

_JUDGED_ROWS = 16_384
_OFFERED = 32
"""Of an episode's last population, best first."""

_DEFAULT_WORK = 2400.0
_ROWS_PER_WORK = 200  # a generation costs 1, and 1 more for each this many rows
_LARGEST_RELATIVE_MISS = 0.15


@dataclass(frozen=True)
class Budget:
    """With neither limit, the search does a fixed amount of work, or less if it gets nowhere."""

    generations: int | None = None
    max_time: float | None = None


@dataclass
class Tally:
    episodes: int = 0
    generations: int = 0
    evaluations: int = 0
    work: float = 0.0
    improved_at: float = 0.0
    """The work done when the best last changed."""


class Search:
    def __init__(
        self,
        formulas: Formulas,
        data: Dataset,
        seeds: Genes | None,
        budget: Budget,
        seed: int,
        n_jobs: int | None,
        may_reweight: bool,
    ) -> None:
        """`may_reweight` lets it try relative errors, where the target spans decades."""
        self.formulas, self.data, self.budget, self.seed = formulas, data, budget, seed
        self.tally, self.history = Tally(), Logbook()
        self.stopped_by: str | None = None
        self.n_jobs, self._seeded = n_jobs, seeds is not None
        self._started, self._reserve = clock(), 0.0
        rng = np.random.default_rng(seed)
        judged = data.sample(_JUDGED_ROWS, rng)
        self.probes = probes_for(judged, 1024, formulas.ops, rng)
        self.archives = [Archive(formulas, judged, self.probes)]
        if may_reweight and spans_decades(judged.target):
            weights = relative_weights(judged.target)
            self.archives.append(Archive(formulas, judged.weighted(weights), self.probes))
        for archive in self.archives:
            archive.offer(formulas.simplest(float(judged.target.mean())))
            if seeds is not None:
                archive.offer(seeds)

    @property
    def seconds(self) -> float:
        return clock() - self._started

    @property
    def favoured(self) -> Archive:
        """The archive whose way of counting misses explains the data best."""
        plain, other = self.archives[0], self.archives[-1]
        if other is plain or plain.exact or other.total_nats > plain.total_nats - 2:
            return plain
        relative_miss = math.sqrt(other.best.loss / (other.data.shares @ other.data.target**2))
        return other if relative_miss < _LARGEST_RELATIVE_MISS else plain

    def run(self, progress: Progress) -> None:
        while self.stopped_by is None:
            before = self.favoured.best if self.favoured.exact else None
            self._run_episode(progress)
            if before is not None and self.favoured.best.nats > before.nats - 0.1:
                self.stopped_by = "target"  # exact, and an episode could not shorten it
            self.stopped_by = self.stopped_by or self._budget_spent()

    def _run_episode(self, progress: Progress) -> None:
        tally, budget = self.tally, self.budget
        rng = np.random.default_rng([self.seed, tally.episodes + 1])
        plan = next_plan(
            tally.episodes, self.archives, self.favoured, self.formulas.max_size, self._seeded, rng
        )
        if budget.generations is not None:
            plan = replace(
                plan, generations=min(plan.generations, budget.generations - tally.generations)
            )
        time_left = None if budget.max_time is None else max(0.0, self._time_left())
        probes = probes_for(self.archives[0].data, 128, self.formulas.ops, rng)
        episode = Episode(self.formulas, plan, probes, rng, time_left, self.n_jobs)
        try:
            for state in episode:
                tally.generations += state.generation > 0
                tally.work += 1 + len(plan.sample) / _ROWS_PER_WORK
                progress.update(replace(state, generation=tally.generations), self._share_spent())
        finally:
            if episode.state is not None:
                tally.evaluations += episode.state.evaluations
                self._take_in(
                    episode.state.population.genes[: _OFFERED if episode.state.generation else None]
                )
        if E("DEBUG", 0):
            b = self.favoured.best
            print(
                f"{self.seconds:.2f} g{tally.generations} {'expl' if plan.seeds is None else 'deep'} {len(plan.sample)} res {self._reserve:.3f} {b.nats:.1f} {self.favoured.unexplained:.3g} {b.size} {self.formulas.program(b.row).infix(4)}"
            )
            if E("DEBUG", 0) > 1:
                print("      ", self.formulas.program(episode.state.population.genes[0]).infix(3))

    def _take_in(self, genes: Genes) -> None:
        started, before = clock(), self.favoured.best
        for archive in self.archives:
            archive.offer(genes)
        self._reserve = clock() - started
        best, tally = self.favoured.best, self.tally
        tally.episodes += 1
        if best.nats < before.nats - 1:
            tally.improved_at = tally.work
        row: dict[str, Any] = {"gen": tally.generations, "evaluations": tally.evaluations}
        formula = self.formulas.program(best.row).infix(4)
        self.history.append(row | {"best": best.loss, "size": best.size, "formula": formula})

    def _time_left(self) -> float:
        """Less what it takes to judge an episode's formulas and to wrap up."""
        return 0.99 * (self.budget.max_time or 0.0) - self.seconds - 1.5 * self._reserve

    def _share_spent(self) -> float:
        generations, max_time = self.budget.generations, self.budget.max_time
        if generations is None and max_time is None:
            return min(1.0, self.tally.work / _DEFAULT_WORK)
        shares = (
            self.tally.generations / (generations or math.inf),
            self.seconds / (max_time or math.inf),
        )
        return min(1.0, max(shares))

    def _budget_spent(self) -> str | None:
        budget, tally = self.budget, self.tally
        if budget.generations is not None and tally.generations >= budget.generations:
            return "generations"
        if budget.max_time is not None and self._time_left() <= 0.5 * self._reserve:
            return "time"
        if budget == Budget() and tally.work >= _DEFAULT_WORK:
            return "generations"
        if budget == Budget() and tally.work >= _DEFAULT_WORK / 4 + 2 * tally.improved_at:
            return "patience"
        return None
