"""The DEAP node for a number in a tree."""

import random
from dataclasses import dataclass
from functools import cache
from typing import Any

from deap.gp import MetaEphemeral, Terminal

CONSTANT_NAME, WINDOW_NAME = "constant", "random_window"


@dataclass(slots=True)
class _Edits:
    """Counts changes to constants in place, which leave programs' packed forms out of date."""

    count: int = 0


edits = _Edits()


@dataclass(frozen=True)
class Interval:
    """DEAP's operators draw from the global generator, so this does too."""

    low: float
    high: float

    def __call__(self) -> float:
        return random.uniform(self.low, self.high)


@dataclass(frozen=True)
class WholeInterval:
    """The same for whole numbers, with both ends."""

    low: int
    high: int

    def __call__(self) -> int:
        return random.randint(self.low, self.high)


def _count_edit(node: Terminal, name: str, value: Any) -> None:
    if hasattr(node, name):
        edits.count += 1
    Terminal.__setattr__(node, name, value)


@cache  # DEAP never frees such a class
def constant_class(draw: Any, kind: type = float, name: str = CONSTANT_NAME) -> Any:
    """The ephemeral constant whose new instances get their value from `draw`."""
    made = MetaEphemeral(name, draw, kind)
    made.__setattr__ = _count_edit
    return made
