"""Migration between islands."""

from collections.abc import Sequence
from dataclasses import dataclass

from gp.engine import checks
from gp.engine.population import Population


@dataclass(frozen=True)
class ring:
    """At intervals, copies of each island's best replace the next island's worst.

    Args:
        every: The generations between two migrations.
        migrants: How many leave each island.
    """

    every: int = 10
    migrants: int = 2

    def __post_init__(self) -> None:
        checks.whole_number("every", self.every, 1)
        checks.whole_number("migrants", self.migrants)

    def migrate(self, islands: Sequence[Population]) -> list[Population]:
        if self.migrants == 0:
            return list(islands)
        migrated = []
        for source, destination in zip([islands[-1], *islands], islands, strict=False):
            migrants = source[source.best(min(self.migrants, len(destination)))]
            migrated.append(
                migrants + destination[destination.best(len(destination) - len(migrants))]
            )
        return migrated
