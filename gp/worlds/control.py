"""Control forms for programs that act on a world. They decide which of their arguments run.

A value counts as false if it is 0, and else as true.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gp.engine import checks

_MAX_ARGUMENTS = 100


@dataclass(frozen=True)
class if_then_else:
    """`(if test then else)` runs one branch and gives its value.

    Given a `sensor`, a function of the state, the form asks that and takes just the two branches.
    """

    sensor: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        if self.sensor is not None and not callable(self.sensor):
            raise TypeError(f"sensor must be a function of the state, not {self.sensor!r}")

    @property
    def arity(self) -> int:
        return 3 if self.sensor is None else 2

    @property
    def name(self) -> str:
        sensor = getattr(self.sensor, "__name__", "sensor").strip("<>")
        return "if" if self.sensor is None else f"if_{sensor}"


@dataclass(frozen=True)
class sequence:
    """`(do2 first second)` runs its `arity` arguments in order and gives the last one's value."""

    arity: int = 2

    def __post_init__(self) -> None:
        checks.whole_number("arity", self.arity, 1, _MAX_ARGUMENTS)

    @property
    def name(self) -> str:
        return f"do{self.arity}"


@dataclass(frozen=True)
class do_until:
    """`(do_until body test)` runs `test`, then `body` and `test` again until `test` is true.

    It gives true, or false if a limit ends it.

    Args:
        turns: The most turns of one loop.
        total: The most turns of all the loops of this form, from one start.
    """

    turns: int | None = None
    total: int | None = None

    arity = 2
    name = "do_until"

    def __post_init__(self) -> None:
        for name, limit in (("turns", self.turns), ("total", self.total)):
            if limit is not None:
                checks.whole_number(name, limit, 1, 10**15)


Control = if_then_else | sequence | do_until
