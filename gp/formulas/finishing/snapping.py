"""Simple numbers that a fitted constant may really be, each with the nats it takes to name it."""

import math
from fractions import Fraction
from functools import cache

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.finishing import tuning

# What a fraction may be multiplied by, and the nats that each costs.
_UNITS = {1.0: 0.0, math.pi: 1.5, 1 / math.pi: 1.5, math.pi**2: 3.5, math.pi**-2: 3.5}
_UNITS |= dict.fromkeys((math.sqrt(2), (2 * math.pi) ** 0.5, (2 * math.pi) ** -0.5), 4.5)


@cache
def _table() -> tuple[Floats, Floats, Floats]:
    """The numbers, their nats, and the further evidence that each irrational one needs."""
    parts = range(1, tuning.LARGEST_PART + 1)
    fractions = sorted(
        {
            Fraction(top, bottom)
            for top in parts
            for bottom in parts
            if min(top, bottom) <= tuning.LARGEST_SMALLER_PART
        }
    )
    values = [float(fraction) * unit for fraction in fractions for unit in _UNITS]
    nats = [
        tuning.FRACTION_NATS * (fraction * unit != 1)
        + _integer_nats(fraction.numerator)
        + _integer_nats(fraction.denominator)
        + tuning.FRACTION_NATS * (min(fraction.numerator, fraction.denominator) > 1)
        + extra
        for fraction in fractions
        for unit, extra in _UNITS.items()
    ]
    # As a proper code, so that a larger table does not make luck more likely.
    code = np.array(nats) + np.log(np.exp(np.negative(nats)).sum())
    irrational = np.tile([unit != 1 for unit in _UNITS], len(fractions))
    evidence = tuning.IRRATIONAL_EVIDENCE + code - code[irrational].min()
    return np.array(values), code, evidence * irrational


def _integer_nats(whole: int) -> float:
    twos = (whole & -whole).bit_length() - 1
    return tuning.DOUBLING_NATS * twos + tuning.ODD_PART_NATS * math.log(whole >> twos)


def free_nats(value: float, error: float) -> float:
    """What it takes to write a constant to the precision that the data gives it."""
    return tuning.MAGNITUDE_NATS + math.log(1 + abs(value) / error)


def simplest_near(value: float, error: float) -> tuple[float, float, float]:
    """The simple number that best explains a constant with this standard error.

    With it come the nats that it takes to name it, and those that its misfit adds.
    """
    size = abs(value)
    values, nats, evidence = _table()
    # Round decimals, such as 250 and 9.81, by their number of digits.
    decimals = [float(f"{size:.{digits}e}") for digits in range(tuning.MAX_DIGITS)]
    values = np.append(values, decimals)
    nats = np.append(nats, tuning.DECIMAL_NATS + math.log(10) * np.arange(1, tuning.MAX_DIGITS + 1))
    with np.errstate(over="ignore"):
        misfits = 0.5 * ((values - size) / error) ** 2
    totals = nats + misfits
    unproven = totals[: len(evidence)] + evidence > free_nats(value, error)
    totals[np.flatnonzero(unproven & (evidence > 0))] = math.inf
    best = int(totals.argmin())
    return math.copysign(values[best], value), float(nats[best]), float(misfits[best])
