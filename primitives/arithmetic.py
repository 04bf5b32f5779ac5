"""The built-in functions of numbers, written as a user would write their own.

None is silently protected: a division by zero is infinite and a root of a negative number is
NaN. Koza's protected forms have their own names.
"""

import math
from collections.abc import Callable

import numpy as np


def add(a: float, b: float) -> float:
    return a + b


def sub(a: float, b: float) -> float:
    return a - b


def mul(a: float, b: float) -> float:
    return a * b


def div(a: float, b: float) -> float:
    return a / b


def neg(x: float) -> float:
    return -x


def square(x: float) -> float:
    return x * x


def cube(x: float) -> float:
    return x * x * x


def sqrt(x: float) -> float:
    return math.sqrt(x)


def power(base: float, exponent: float) -> float:
    return math.pow(base, exponent)


def exp(x: float) -> float:
    return math.exp(x)


def log(x: float) -> float:
    return math.log(x)


def expm1(x: float) -> float:
    return math.expm1(x)


def log1p(x: float) -> float:
    return math.log1p(x)


def erf(x: float) -> float:
    return math.erf(x)


def sin(x: float) -> float:
    return math.sin(x)


def cos(x: float) -> float:
    return math.cos(x)


def tan(x: float) -> float:
    return math.sin(x) / math.cos(x)  # math.tan would keep the loop scalar


def tanh(x: float) -> float:
    return math.tanh(x)


def asin(x: float) -> float:
    return math.asin(x)


def acos(x: float) -> float:
    return math.acos(x)


def atan(x: float) -> float:
    return math.atan(x)


def absolute(x: float) -> float:
    return abs(x)


def minimum(a: float, b: float) -> float:
    return np.minimum(a, b)  # unlike min, this passes on a NaN in either place


def maximum(a: float, b: float) -> float:
    return np.maximum(a, b)


def step(x: float) -> float:
    return np.maximum(np.sign(x), 0.0)  # 1 above zero, else 0, and NaN for NaN


def protected_div(a: float, b: float) -> float:
    return 1.0 if b == 0 else a / b


def protected_sqrt(x: float) -> float:
    return math.sqrt(abs(x))


def protected_log(x: float) -> float:
    return 0.0 if x == 0 else math.log(abs(x))


FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": div,
    "pow": power,
    "abs": absolute,
    "min": minimum,
    "max": maximum,
    **{each.__name__: each for each in (neg, square, cube, sqrt, exp, log, sin, cos, tan, tanh)},
    **{each.__name__: each for each in (asin, acos, atan, step, expm1, log1p, erf)},
    **{each.__name__: each for each in (protected_div, protected_sqrt, protected_log)},
}
"""By the name that a primitive set and a printed program use."""
