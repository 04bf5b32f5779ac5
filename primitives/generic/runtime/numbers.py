"""Python's operations on numbers and truth values."""

import math

import numpy as np

from primitives.compiler.jit import inner
from primitives.generic.primitive_set import LARGEST_INTEGER
from primitives.generic.runtime.memory import RAISES, UNKNOWN, Machine, failed
from primitives.generic.runtime.operations import operation
from primitives.generic.types import FLOAT, Number, Value

_ARITHMETIC = (Number, Number, Number), (float, int, float), (int, float, float)
_COMPARISON = (Number, int, bool), (Number, float, bool)


@inner
def exact(m: Machine, result: float) -> float:
    """An integer must not have been rounded, and has no negative zero."""
    if m.gives == FLOAT:
        return result
    return result + 0.0 if abs(result) < LARGEST_INTEGER else UNKNOWN


@operation("a + b", *_ARITHMETIC)
def add(m: Machine, a: float, b: float) -> float:
    return exact(m, a + b)


@operation("a - b", *_ARITHMETIC)
def subtract(m: Machine, a: float, b: float) -> float:
    return exact(m, a - b)


@operation("a * b", *_ARITHMETIC)
def multiply(m: Machine, a: float, b: float) -> float:
    return exact(m, a * b)


@operation("a / b", (Number, int, float), (Number, float, float))
def divide(m: Machine, a: float, b: float) -> float:
    return a / b if b else RAISES


@operation("a // b", (int, int, int))
def floor_divide(m: Machine, a: float, b: float) -> float:
    return np.floor(a / b) + 0.0 if b else RAISES


@operation("a % b", (int, int, int))
def remainder(m: Machine, a: float, b: float) -> float:
    return a - b * floor_divide(m, a, b)


@operation("-a", (Number, Number))
def negate(m: Machine, a: float) -> float:
    return exact(m, -a)


@operation("abs(a)", (Number, Number))
def absolute(m: Machine, a: float) -> float:
    return abs(a)


@operation("min(a, b)", (Number, Number, Number))
def smaller(m: Machine, a: float, b: float) -> float:
    return b if b < a else a


@operation("max(a, b)", (Number, Number, Number))
def larger(m: Machine, a: float, b: float) -> float:
    return b if b > a else a


@operation("math.sqrt(a)", (Number, float))
def root(m: Machine, a: float) -> float:
    return math.sqrt(a)


@operation("round(a)", (float, int))
def nearest(m: Machine, a: float) -> float:
    return exact(m, np.rint(a))


@operation("int(a)", (float, int), (bool, int))
def truncate(m: Machine, a: float) -> float:
    return exact(m, np.trunc(a))


@operation("float(a)", (int, float))
def widen(m: Machine, a: float) -> float:
    return a


@operation("a == b", *_COMPARISON, (bool, bool, bool))
def equal(m: Machine, a: float, b: float) -> bool:
    return a == b


@operation("a != b", *_COMPARISON, (bool, bool, bool))
def unequal(m: Machine, a: float, b: float) -> bool:
    return a != b


@operation("a < b | b > a", *_COMPARISON)
def less(m: Machine, a: float, b: float) -> bool:
    return a < b


@operation("a <= b | b >= a", *_COMPARISON)
def at_most(m: Machine, a: float, b: float) -> bool:
    return a <= b


@operation("not a", (bool, bool))
def opposite(m: Machine, a: float) -> float:
    return 1 - a


# Both branches have been computed, but only the failure of the one that Python takes counts.


@operation("b if a else c", (bool, Value, Value, Value), lazy=True)
def choose(m: Machine, a: float, b: float, c: float) -> float:
    return a if failed(a) else b if a else c


@operation("a and b", (bool, bool, bool), lazy=True)
def both(m: Machine, a: float, b: float) -> float:
    return b if a == 1 else a


@operation("a or b", (bool, bool, bool), lazy=True)
def either(m: Machine, a: float, b: float) -> float:
    return b if a == 0 else a
