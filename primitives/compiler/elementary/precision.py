"""The constants of each precision, derived from Taylor series and the digits of pi and ln 2."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import factorial, pi
from typing import NamedTuple

import numpy as np

LN2 = Fraction("0.69314718055994530941723212145817656807550013436025525412068")
PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494")

Floats = tuple[float, ...]


class Precision(NamedTuple):
    """What the algorithms need to know of float32 or float64. Series start at the constant."""

    mantissa_bits: int
    bias: int
    rounder: float  # adding it rounds to an integer, left in the low bits of the sum
    exp_limit: float  # exp has overflowed, or underflowed to zero, by here
    ln2: Floats  # the first part is short, so its product with any exponent is exact
    half_pi: Floats
    two_thirds: Floats
    exp_series: Floats  # (exp(r) - 1 - r) / r^2, in r
    log_series: Floats  # (2 atanh(s) - 2s) / s^3, in s^2
    long_log_series: Floats  # (2 atanh(s) - 2s - 2s^3/3) / s^5, in s^2
    sin_series: Floats  # (sin(r) - r) / r^3, in r^2
    cos_series: Floats  # (cos(r) - 1) / r^2, in r^2


@cache
def precision(bits: int) -> Precision:
    """Return the constants of the floating-point type that is `bits` wide."""
    info = np.finfo(f"float{bits}")
    digits = info.nmant + 1
    exp, log, long_log, sin, cos = {32: (5, 3, 3, 3, 4), 64: (11, 7, 8, 6, 7)}[bits]
    exp_range = (-0.35, 0.35)  # ln(2) / 2
    log_range = (0.0, 0.0295)  # s^2 for s = (sqrt(2) - 1) / (sqrt(2) + 1)
    angle_range = (0.0, (1.02 * pi / 4) ** 2)  # large angles round to a quadrant imperfectly
    return Precision(
        mantissa_bits=info.nmant,
        bias=info.maxexp - 1,
        rounder=1.5 * 2.0**info.nmant,
        exp_limit=float((info.maxexp + digits) * LN2),
        ln2=_split(LN2, digits - info.nexp, digits),
        half_pi=_split(PI / 2, digits, digits, digits),
        two_thirds=_split(Fraction(2, 3), digits, digits),
        exp_series=_economise(lambda k: 1 / factorial(k + 2), exp, exp_range),
        log_series=_economise(lambda k: 2 / (2 * k + 3), log, log_range),
        long_log_series=_economise(lambda k: 2 / (2 * k + 5), long_log, log_range),
        sin_series=_economise(lambda k: -((-1) ** k) / factorial(2 * k + 3), sin, angle_range),
        cos_series=_economise(lambda k: -((-1) ** k) / factorial(2 * k + 2), cos, angle_range),
    )


def _split(number: Fraction, *lengths: int) -> Floats:
    """Write `number` as a sum of ever smaller floats with these numbers of significant bits."""
    parts = []
    for length in lengths:
        unit = Fraction(2) ** (int(np.frexp(float(number))[1]) - length)
        part = round(number / unit) * unit
        parts.append(float(part))
        number -= part
    return tuple(parts)


def _economise(taylor: Callable[[int], float], terms: int, interval: Floats) -> Floats:
    """Shorten a Taylor series to the nearly best polynomial of `terms` terms on `interval`.

    Each top term is cancelled by a multiple of the Chebyshev polynomial of its degree.
    """
    series = np.array([taylor(k) for k in range(terms + 4)])
    for degree in reversed(range(terms, len(series))):
        chebyshev = np.polynomial.Chebyshev.basis(degree, interval)
        powers = chebyshev.convert(kind=np.polynomial.Polynomial).coef
        series = (series - series[degree] / powers[degree] * powers)[:degree]
    return tuple(series.tolist())
