"""What a formula search found, measured on all the rows."""

from dataclasses import dataclass
from typing import NamedTuple

from deap.tools import Logbook

from gp.trees.program import Program


class Constant(NamedTuple):
    value: float
    error: float
    """The standard error given the formula. It is infinite if others can make up for any change."""
    snapped: bool
    """Whether it was set to a simple number that the data cannot tell from the best fit."""


class Formula(NamedTuple):
    program: Program
    loss: float
    constants: tuple[Constant, ...]
    """In the order in which they are printed."""
    digits: int | None = None
    """The fewest significant digits that leave its predictions as they are; `None` for all."""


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
