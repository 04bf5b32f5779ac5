"""sin and cos: polynomials for all but huge angles, which go to the C library."""

from math import inf, pi

from primitives.compiler.elementary.fallback import with_fallback
from primitives.compiler.elementary.values import Bits, Real, fma, polynomial, select


def sin(x: Real) -> Real:
    """Return the sine of any angle."""
    return with_fallback("sin", _near_sin, _is_huge, x)


def cos(x: Real) -> Real:
    """Return the cosine of any angle."""
    return with_fallback("cos", _near_cos, _is_huge, x)


def _is_huge(x: Real) -> Bits:
    """Tell where three parts of pi are too few. Infinity gives NaN without help."""
    return (abs(x) > 2.0 ** (x.precision.mantissa_bits - 5)) & (abs(x) < inf)


def _near_sin(x: Real) -> Real:
    # The sign is set aside so that sin(-0.0) keeps it.
    sign = x.as_bits() & x.like(-0.0).as_bits()
    return (_turned_sine(abs(x), quarter_turns=0).as_bits() ^ sign).as_real()


def _near_cos(x: Real) -> Real:
    return _turned_sine(x, quarter_turns=1)


def _turned_sine(x: Real, quarter_turns: int) -> Real:
    """Write the angle as n pi/2 + r; n modulo 4 picks among sin r, cos r and their negatives."""
    constants = x.precision
    rounder = constants.rounder + quarter_turns
    rounded = fma(x, 2 / pi, rounder)
    n, quadrant = rounded - rounder, rounded.as_bits()
    r = x
    for part in constants.half_pi:
        r = fma(n, -part, r)
    square = r * r
    sine = fma(r * square, polynomial(square, constants.sin_series), r)
    cosine = polynomial(square, (1.0, *constants.cos_series))
    sign = (quadrant >> 1) << (x.width - 1)
    return (select(quadrant.is_odd(), cosine, sine).as_bits() ^ sign).as_real()
