"""Arithmetic on intervals, each a pair (low, high). Ends are rounded as any float is."""

import math

from primitives.compiler.jit import inner

Interval = tuple[float, float]

ZERO, ONE, ENTIRE = (0.0, 0.0), (1.0, 1.0), (-math.inf, math.inf)


@inner
def negated(a: Interval) -> Interval:
    return -a[1], -a[0]


@inner
def plus(a: Interval, b: Interval) -> Interval:
    low, high = a[0] + b[0], a[1] + b[1]
    return (low, high) if low <= high else ENTIRE  # infinity less infinity


@inner
def _product(x: float, y: float) -> float:
    return x * y if x and y else 0.0  # an infinite end is never reached


@inner
def times(a: Interval, b: Interval) -> Interval:
    p, q = _product(a[0], b[0]), _product(a[0], b[1])
    r, s = _product(a[1], b[0]), _product(a[1], b[1])
    return min(min(p, q), min(r, s)), max(max(p, q), max(r, s))


@inner
def over(a: Interval, b: Interval) -> Interval:
    if b[0] < 0 < b[1] or b[0] == b[1] == 0:
        return ZERO if a[0] == a[1] == 0 else ENTIRE
    return times(a, (1 / b[1] if b[1] else -math.inf, 1 / b[0] if b[0] else math.inf))


@inner
def raised(a: Interval, exponent: float) -> Interval:
    if a[0] < 0 and (exponent % 1 or (exponent < 0 and a[1] >= 0)):
        return ENTIRE
    p, q = math.pow(a[0], exponent), math.pow(a[1], exponent)
    low = min(p, q)
    return min(low, 0.0) if a[0] < 0 < a[1] and exponent else low, max(p, q)


@inner
def holds_phase(a: Interval, phase: float) -> bool:
    """Whether the interval has a point that is whole turns from `phase`."""
    return (a[1] - phase) // math.tau > (a[0] - phase) // math.tau


@inner
def sine(a: Interval) -> Interval:
    p, q = math.sin(a[0]), math.sin(a[1])
    low = -1.0 if holds_phase(a, -math.pi / 2) else min(p, q)
    return low, 1.0 if holds_phase(a, math.pi / 2) else max(p, q)


@inner
def hull(a: Interval, b: Interval) -> Interval:
    return min(a[0], b[0]), max(a[1], b[1])


@inner
def narrowed(a: Interval, b: Interval) -> Interval:
    """What two bounds on one quantity share, or the first if rounding has parted them."""
    low, high = max(a[0], b[0]), min(a[1], b[1])
    return (low, high) if low <= high else a
