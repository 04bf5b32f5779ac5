"""Which genomes a ready-made fitness, constraint, repair, local search or view accepts."""

import copy
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from gp.engine import checks
from gp.engine.genome import Genome


class Domain(NamedTuple):
    description: str
    """For error messages, such as "Bits(10)"."""
    contains: Callable[[Genome], bool]


class GenomeBound:
    """A part of a problem that was made for one genome, and accepts any in its domain.

    Kernels check no bounds, so a `Problem` takes each such part through `for_genome`.
    """

    genome: Any
    domain: Domain

    def check_genome(self, genome: Genome) -> None:
        if not self.domain.contains(genome):
            error = ValueError if type(genome) is type(self.genome) else TypeError
            raise error(
                f"{checks.name_of(self)} needs {self.domain.description}, "
                f"not {textwrap.shorten(repr(genome), 300)}"
            )

    def for_genome(self, genome: Genome) -> Self:
        """The same part for that genome. Raises `TypeError` or `ValueError` if there is none."""
        if genome is self.genome:
            return self
        self.check_genome(genome)
        return self._made_for(genome)

    def _made_for(self, genome: Any) -> Self:
        """Override it if anything else was worked out from the genome."""
        adapted = copy.copy(self)
        adapted.genome = genome
        return adapted


def bound_to(genome: Genome, name: str, part: Any) -> Any:
    """The argument called `name` adapted to this genome. A user's function stays as it is."""
    if not hasattr(part, "for_genome"):
        return part
    with checks.prefix_errors(f"{name} does not suit the genome"):
        return part.for_genome(genome)
