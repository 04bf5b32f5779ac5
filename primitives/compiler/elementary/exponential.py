"""exp, tanh, log and power, without a branch.

A name ending in `_low` holds what rounding dropped from its namesake.
"""

from math import e, inf, log2, nan, sqrt

from primitives.compiler.elementary.values import Bits, Real, fma, polynomial, select


def exp(x: Real) -> Real:
    """Use exp(x) = 2^n exp(r), where x = n ln 2 + r."""
    exponent, r, r_low = _remove_ln2(_clamp(x, x.precision.exp_limit))
    return _scale(polynomial(r + r_low, (1.0, 1.0, *x.precision.exp_series)), exponent)


def tanh(x: Real) -> Real:
    """Use tanh(x) = t / (t + 2), where t = exp(2x) - 1 is found without cancellation."""
    constants = x.precision
    size = abs(x)
    exponent, r, r_low = _remove_ln2(2.0 * select(size > 20.0, 20.0, size))  # tanh(20) rounds to 1
    r += r_low
    scale = ((exponent - constants.bias) << constants.mantissa_bits).as_real()
    t = fma(scale, fma(r * r, polynomial(r, constants.exp_series), r), scale - 1.0)
    return (t / (t + 2.0)).intrinsic("copysign", x)


def log(x: Real) -> Real:
    """Use log(2^n (1 + f)) = n ln 2 + 2 atanh(s), where s = f / (2 + f)."""
    ln2, ln2_low = x.precision.ln2
    n, mantissa = _decompose(x)
    f = mantissa - 1.0
    s = f / (mantissa + 1.0)
    square = s * s
    # 2s = f - sf, and f is exact: the division's rounding then touches only a small term.
    rest = fma(square, polynomial(square, x.precision.log_series), -f)
    return _with_log_limits(x, fma(n, ln2, f + fma(s, rest, n * ln2_low)))


def power(x: Real, y: Real) -> Real:
    """Use |x|^y = exp(y log |x|), in doubled precision as exp magnifies its argument's error."""
    size = abs(x)
    logarithm, logarithm_low = _long_log(size)
    product, product_low = _long_product(y, _with_log_limits(size, logarithm))
    result = _long_exp(product, fma(y, logarithm_low, product_low))

    whole = _is_whole(y)
    result = select(whole & ~_is_whole(y * 0.5), result.intrinsic("copysign", x), result)
    result = select((x < 0.0) & (x > -inf) & ~whole, nan, result)
    return select(
        y.equals(0.0) | x.equals(1.0) | (size.equals(1.0) & abs(y).equals(inf)), 1.0, result
    )


def _is_whole(x: Real) -> Bits:
    return x.intrinsic("trunc").equals(x)


def _clamp(x: Real, limit: float) -> Real:
    """Keep `x` within the limit on both sides, and NaN as it is."""
    x = select(x > limit, limit, x)
    return select(x < -limit, -limit, x)


def _remove_ln2(x: Real) -> tuple[Bits, Real, Real]:
    """Write x = n ln 2 + r. Return n plus twice the bias (in the low bits), and r in two parts."""
    ln2, ln2_low = x.precision.ln2
    rounder = x.precision.rounder + 2 * x.precision.bias
    rounded = fma(x, log2(e), rounder)
    n = rounded - rounder
    return rounded.as_bits(), fma(n, -ln2, x), n * -ln2_low


def _scale(x: Real, exponent: Bits) -> Real:
    """Multiply by 2^n in two halves, which reach infinity and the subnormals by themselves."""
    shift = x.precision.mantissa_bits
    half = exponent >> 1
    return x * (half << shift).as_real() * ((exponent - half) << shift).as_real()


def _decompose(x: Real) -> tuple[Real, Real]:
    """Return n and m such that x = 2^n m, with m between sqrt(1/2) and sqrt(2)."""
    shift, bias = x.precision.mantissa_bits, x.precision.bias
    subnormal = x < 2.0 ** (1 - bias)
    lowest = x.like(sqrt(0.5)).as_bits()
    bits = select(subnormal, x * 2.0**shift, x).as_bits() + (x.like(1.0).as_bits() - lowest)
    # AVX2 cannot convert 64-bit integers, so the exponent is set into the mantissa of a float.
    holder = 2.0**shift
    biased = ((bits >> shift) | x.like(holder).as_bits()).as_real()
    n = biased - select(subnormal, holder + bias + shift, x.like(holder + bias))
    return n, ((bits & (2**shift - 1)) + lowest).as_real()


def _with_log_limits(x: Real, logarithm: Real) -> Real:
    """Put in the logarithms of zero, negative numbers, infinity and NaN."""
    not_positive = select(x.equals(0.0), -inf, x.like(nan))
    return select(x > 0.0, select(x < inf, logarithm, x), not_positive)


def _long_sum(larger: Real, smaller: Real) -> tuple[Real, Real]:
    total = larger + smaller
    return total, (larger - total) + smaller


def _long_product(a: Real, b: Real) -> tuple[Real, Real]:
    product = a * b
    return product, fma(a, b, -product)


def _long_log(x: Real) -> tuple[Real, Real]:
    """Return n ln 2 + 2s + s^3 (2/3 + ...) in two parts, with about ten bits to spare."""
    constants = x.precision
    n, mantissa = _decompose(x)
    f = mantissa - 1.0
    divisor, divisor_low = _long_sum(x.like(2.0), f)
    inverse = x.like(1.0) / divisor
    s = f * inverse
    s_low = fma(-s, divisor_low, fma(-s, divisor, f)) * inverse

    square, square_low = _long_product(s, s)
    cube, cube_low = _long_product(s, square)
    series = square * polynomial(square, constants.long_log_series)
    factor, factor_low = _long_sum(x.like(constants.two_thirds[0]), series)
    tail, low = _long_product(cube, factor)
    low = fma(cube, factor_low + constants.two_thirds[1], low)
    low = fma(fma(s, square_low, cube_low), factor, low)
    low = fma(s_low, polynomial(square, (2.0, 2.0, 2.0)), low)  # the slope of 2 atanh(s)

    head, head_low = _long_sum(n * constants.ln2[0], 2.0 * s)
    total, total_low = _long_sum(head, tail)
    return total, fma(n, constants.ln2[1], low + head_low + total_low)


def _long_exp(x: Real, x_low: Real) -> Real:
    """Return exp(x + x_low), so closely that a power such as 3^2 is exact."""
    limit = x.precision.exp_limit
    exponent, r, r_low = _remove_ln2(_clamp(x, limit))
    r, r_low = _long_sum(r, select(abs(x) < limit, r_low + x_low, r_low))
    head, head_low = _long_sum(x.like(1.0), r)
    tail = fma(r * r, polynomial(r, x.precision.exp_series), fma(r_low, head, head_low))
    return _scale(head + tail, exponent)
