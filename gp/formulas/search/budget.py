"""How much a formula search may do, and how much it has done."""

import math
from dataclasses import dataclass, replace

from gp.formulas.dataset import Dataset
from gp.formulas.search import tuning


@dataclass(frozen=True)
class Usage:
    """How much of its budget a search has used."""

    episodes: int = 0
    generations: int = 0
    evaluations: int = 0
    work: float = 0.0
    improved_at: float = 0.0
    """The work done when the best formula last changed."""
    stalled: int = 0
    """The episodes since then."""

    def plus(self, generations: int, evaluations: int, sample: Dataset) -> "Usage":
        cost = 1 + len(sample) / tuning.ROWS_PER_WORK
        cost *= 1 if sample.groups is None else tuning.WORK_WITH_GROUPS
        return replace(
            self,
            generations=self.generations + generations,
            evaluations=self.evaluations + evaluations,
            work=self.work + (generations + 1) * cost,
        )

    def after_episode(self, improved: bool) -> "Usage":
        if improved:
            return replace(self, episodes=self.episodes + 1, improved_at=self.work, stalled=0)
        return replace(self, episodes=self.episodes + 1, stalled=self.stalled + 1)


@dataclass(frozen=True)
class Budget:
    """With neither limit, the search does a fixed amount of work, or less if it gets nowhere."""

    generations: int | None = None
    max_time: float | None = None
    share: float = 1.0
    """Of the fixed amount of work."""

    @property
    def _is_default(self) -> bool:
        return self.generations is None and self.max_time is None

    def share_spent(self, usage: Usage, seconds: float) -> float:
        if self._is_default:
            return min(1.0, usage.work / (self.share * tuning.DEFAULT_WORK))
        of_generations = usage.generations / (self.generations or math.inf)
        return min(1.0, max(of_generations, seconds / (self.max_time or math.inf)))

    def reason_to_stop(self, usage: Usage, seconds: float, persists: bool = False) -> str | None:
        """A search that `persists` knows that there is more to find."""
        if self.generations is not None and usage.generations >= self.generations:
            return "generations"
        if self.max_time is not None and seconds >= self.max_time:
            return "time"
        if not self._is_default:
            return None
        if usage.work >= self.share * tuning.DEFAULT_WORK:
            return "generations"
        enough = self.share * tuning.MIN_WORK + tuning.PATIENCE_IN_WORK * usage.improved_at
        return "patience" if usage.work >= enough and not persists else None
