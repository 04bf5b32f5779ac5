"""What a formula search found, measured on all the rows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from deap.tools import Logbook

from gp.engine.genome import Floats
from gp.trees.program import Program

Verdict = Literal["exact", "noise", "approximation", "unknown"]
"""What a formula's residuals look like."""


class Constant(NamedTuple):
    value: float
    error: float
    """The standard error given the formula. It is infinite if others can make up for any change."""
    snapped: bool
    """Whether it was set to a simple number that the data cannot tell from the best fit."""
    loadings: tuple[float, ...] = ()
    """How far it moves with each independent source of error. Dot products are covariances."""
    name: str = ""
    """Of a template's parameter."""
    unit: str = ""


class GroupConstant(NamedTuple):
    """One that differs among the groups. The formula reads it as an input of this name."""

    name: str
    values: Floats
    errors: Floats
    loadings: Floats
    """A row for each group: on the sources of the shared constants, and then on its own."""
    unit: str = ""


class Noise(NamedTuple):
    """The scatter of observations about a formula."""

    scale: float
    power: float
    least: float
    """Smaller predictions count as this."""
    fitted: float
    """How many constants were fitted."""
    freedom: float
    """The rows less those."""
    is_whole: bool = False
    """Whether the observations are counts."""
    of_inputs: tuple[float, ...] = ()
    """Each input's typical error, if they have any."""

    def variance(self, predictions: Floats) -> Floats:
        return self.scale * np.maximum(np.abs(predictions), self.least) ** self.power


class Formula(NamedTuple):
    program: Program
    loss: float
    constants: tuple[Constant, ...]
    """In the order in which they are printed."""
    digits: int | None = None
    """The fewest significant digits that leave its predictions as they are; `None` for all."""
    noise: Noise | None = None
    parameters: tuple[Constant, ...] = ()
    """Those of a template that all groups share, in the user's order."""
    by_group: tuple[GroupConstant, ...] = ()

    @property
    def own_constants(self) -> dict[str, Floats]:
        """Each group's values, by the name of the input that stands for them."""
        return {each.name: each.values for each in self.by_group}


@dataclass(frozen=True)
class SearchResult:
    front: tuple[Formula, ...]
    """By rising size and falling loss."""
    chosen: int
    """The member of `front` that the search would choose."""
    loss: str
    """The name of the loss: the one asked for, or "relative_error"."""
    history: Logbook
    """A row for each episode, about the formula with the shortest description then."""
    stopped_by: str
    evaluations: int
    seconds: float
    seed: int
    outliers: tuple[int, ...] = ()
    """The rows of the search's data that lie far off a formula which fits all the others."""
    dropped: bool = False
    """Whether there were outliers, and they were left out of the fit."""
    stated_variance: float = 0.0
    """The loss that the error bars imply; 0 without any."""
