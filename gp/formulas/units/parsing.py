"""Units as vectors of exponents, read by pint."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gp.engine.genome import Floats

TOLERANCE = 1e-9
"""A smaller exponent is a rounding error."""


class Unit(NamedTuple):
    dimensions: dict[str, float]
    log_scale: float
    """Of its size in base units, which tells km from m."""
    symbols: dict[str, float]
    """As the user wrote it."""
    has_offset: bool
    """Whether its 0 is not the quantity's, as in °C."""


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("fraction = 1")  # what `read_table` calls a column of percentages
    return registry


def parse_unit(text: Any, argument: str) -> Unit:
    """An empty text, or "1", is that of a pure number."""
    import pint

    if not isinstance(text, str):
        raise TypeError(f"{argument} must be text such as 'm/s**2', not {text!r}")
    registry = _registry()
    try:
        unit = registry.parse_units(text)
        zero, one = (registry.Quantity(each, unit).to_base_units().magnitude for each in (0, 1))
        powers: Any = pint.util.to_units_container(unit)
        symbols = {registry.get_symbol(name): float(power) for name, power in powers.items()}
        return Unit(dict(unit.dimensionality), math.log(abs(one - zero)), symbols, zero != 0)
    except Exception as error:  # pint's parser raises errors of a dozen kinds
        place, problem = _mistake(text, getattr(error, "unit_names", ()))
    raise ValueError(
        f"{argument} has {problem} at position {place}. Write units such as 'kg*m/s**2', and '' "
        f"for a pure number\n    {text}\n    {' ' * place}^"
    )


def _mistake(text: str, unknown: Sequence[str]) -> tuple[int, str]:
    """Where a text goes wrong: at a name that pint lacks, or else after the most that it reads."""
    for name in unknown:
        if found := re.search(rf"(?<![^\W\d]){re.escape(name)}(?![^\W\d])", text):
            return found.start(), f"the unknown unit {name!r}"
    for end in range(min(len(text) - 1, 200), 0, -1):
        try:
            _registry().parse_units(
                text[:end] + ")" * (text.count("(", 0, end) - text.count(")", 0, end))
            )
        except Exception:
            continue
        return end, "a mistake"
    return 0, "a mistake"


def as_rows(exponents: Sequence[Mapping[str, float]]) -> tuple[list[str], Floats]:
    """The names that they have among them, and a row of exponents for each."""
    names = list(dict.fromkeys(name for each in exponents for name in each))
    return names, np.array([[each.get(name, 0) for name in names] for each in exponents], float)


def unit_text(symbols: Sequence[str], exponents: Floats) -> str:
    """Such as "kg*m/s**2", which pint reads back."""
    above, below = (
        [_raised(s, power) for s, power in zip(symbols, signed, strict=True) if power > TOLERANCE]
        for signed in (exponents.tolist(), (-exponents).tolist())
    )
    return "/".join(["*".join(above) or "1", *below]) if below else "*".join(above)


def _raised(symbol: str, power: float) -> str:
    short = round(power, 6)
    power = short if abs(power - short) < TOLERANCE else power
    return symbol if power == 1 else f"{symbol}**{power!r}".removesuffix(".0")
