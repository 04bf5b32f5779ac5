"""How much a formula search may do, and how much it has done."""

import math
from dataclasses import dataclass, replace

_DEFAULT_WORK = 2400.0
_ROWS_PER_WORK = 200  # a generation costs 1, and 1 more for each this many rows


@dataclass(frozen=True)
class Usage:
    episodes: int = 0
    generations: int = 0
    evaluations: int = 0
    work: float = 0.0
    improved_at: float = 0.0
    """The work done when the best formula last changed."""
    stalled: int = 0
    """The episodes since then."""

    def plus(self, generations: int, evaluations: int, rows: int) -> "Usage":
        return replace(
            self,
            generations=self.generations + generations,
            evaluations=self.evaluations + evaluations,
            work=self.work + (generations + 1) * (1 + rows / _ROWS_PER_WORK),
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

    def share_spent(self, tally: Usage, seconds: float) -> float:
        if self == Budget():
            return min(1.0, tally.work / _DEFAULT_WORK)
        of_generations = tally.generations / (self.generations or math.inf)
        return min(1.0, max(of_generations, seconds / (self.max_time or math.inf)))

    def reason_to_stop(self, tally: Usage, seconds: float) -> str | None:
        if self.generations is not None and tally.generations >= self.generations:
            return "generations"
        if self.max_time is not None and seconds >= self.max_time:
            return "time"
        if self == Budget() and tally.work >= _DEFAULT_WORK:
            return "generations"
        if self == Budget() and tally.work >= _DEFAULT_WORK / 4 + 2 * tally.improved_at:
            return "patience"
        return None
