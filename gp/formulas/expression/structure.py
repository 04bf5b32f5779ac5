"""Which parts of a formula the search may change: all of a free tree, or a template's unknowns."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Genes
from gp.formulas.fitting.parameters import Parameter

if TYPE_CHECKING:
    from gp.formulas.expression.genome import Formulas


class Structure:
    """A free tree, any of whose nodes may change.

    Operators see only the parts that `edit` hands them, each as a tree of its own.
    """

    parameters: Sequence[Parameter] = ()
    """The named ones, to which nodes refer by op."""
    names: Sequence[str] = ()
    """Those of the first of them. The rest are written numbers."""
    size = 0
    """How many nodes every formula has beside its parts."""
    unknowns = 1
    """How many parts there are."""
    reserved: Sequence[int] = ()
    """The ops of functions that no part may have."""

    def __repr__(self) -> str:
        return "a free tree"

    def around(self, parts: Genes) -> Genes:
        """Formulas that have these trees for their parts."""
        return parts

    def edit(
        self, genes: Genes, change: Callable[[Genes], object], part: int | None = None
    ) -> None:
        """Let `change` edit this part of the formulas in place, or else each in turn."""
        change(genes)

    def draw_part(self, rng: np.random.Generator) -> int:
        return int(rng.integers(self.unknowns)) if self.unknowns > 1 else 0

    def admits(self, genes: Genes, formulas: "Formulas") -> NDArray[np.bool_] | bool:
        """Which of the formulas have this structure."""
        return True
