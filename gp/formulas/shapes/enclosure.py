"""Bounds on a formula and its derivative over a box, by forward differentiation on intervals.

Each step also bounds its rate, the derivative over the value. Rates add in a product, and a sum's
lies between those of its terms. So x/(k + x) is seen to rise at once, where the quotient rule alone
would need boxes narrower than k. A jump counts as a derivative without bound.
"""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.shapes.interval_arithmetic import (
    ENTIRE,
    ONE,
    ZERO,
    Interval,
    hull,
    narrowed,
    negated,
    over,
    plus,
    raised,
    sine,
    times,
)
from gp.trees.nodes import Integers, Nodes
from gp.trees.symbols import Kind
from gp.trees.text.decompositions import EXACT, Decompositions, lowered
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner

_OPERATIONS = ["argument", "number", "add", "negative", "multiply", "divide", "float_power", "exp"]
_OPERATIONS += ["log", "sin", "tanh", "arctan", "arcsin", "erf", "maximum", "greater", "where"]
INPUT, NUMBER, ADD, NEGATE, MULTIPLY, DIVIDE, POWER, EXP = range(8)
LOG, SIN, TANH, ARCTAN, ARCSIN, ERF, MAXIMUM, GREATER, WHERE = range(8, len(_OPERATIONS))

# These hold for finite numbers, with truth values as 0 and 1.
_DECOMPOSITIONS: Decompositions = {
    **EXACT,
    "subtract": lambda a, b: a + -b,
    "square": lambda x: x**2,
    "cube": lambda x: x**3,
    "sqrt": lambda x: x**0.5,
    "expm1": lambda x: np.exp(x) - 1,
    "log1p": lambda x: np.log(1 + x),
    "cos": lambda x: np.sin(x + math.pi / 2),
    "arccos": lambda x: math.pi / 2 - np.arcsin(x),
    "sinh": lambda x: (np.exp(x) - np.exp(-x)) / 2,
    "cosh": lambda x: (np.exp(x) + np.exp(-x)) / 2,
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    "erfc": lambda x: 1 - math.erf(x),
    "absolute": lambda x: np.maximum(np.maximum(x, -x), 0),
    **dict.fromkeys(("max", "fmax", "logical_or"), lambda a, b: np.maximum(a, b)),
    **dict.fromkeys(("min", "fmin", "minimum", "logical_and"), lambda a, b: -np.maximum(-a, -b)),
    "logical_not": lambda x: 1 - x,
    "logical_xor": lambda a, b: abs(a - b),
    "float": lambda x: x,
    "step": lambda x: x > 0,
    "sign": lambda x: 1.0 * (x > 0) - (x < 0),
    "less": lambda a, b: b > a,
    "less_equal": lambda a, b: 1 - (a > b),
    "greater_equal": lambda a, b: 1 - (b > a),
    "not_equal": lambda a, b: (a > b) | (b > a),
    "equal": lambda a, b: 1 - (a != b),
}

STEP = np.dtype([("operation", np.int64), ("operands", np.int64, 3), ("number", np.float64)])
Steps = np.ndarray

Bounds = tuple[Interval, Interval, Interval]
"""On a value, its derivative and its rate. The value's are infinite if it may not be defined."""


class Functions(NamedTuple):
    """The steps of a vocabulary's functions. An operand counts from its function's first."""

    steps: Steps
    starts: Integers
    """By op, and one more for the end. An op that is no function has no steps."""
    results: Integers
    inputs: int
    longest: int
    """The most steps that one has."""


def functions_of(vocabulary: Vocabulary) -> Functions:
    steps, starts, results = [], [0], []
    for symbol in vocabulary.symbols:
        results.append(0)
        if symbol.kind is Kind.FUNCTION:
            try:
                trace = lowered(symbol, _OPERATIONS, _DECOMPOSITIONS)
            except ValueError as error:
                raise ValueError(
                    f"monotonic and output_range need bounds on every function, but "
                    f"{symbol.label!r} has none: {error}. Rewrite it, or leave it out of functions"
                ) from None
            results[-1] = trace.last
            for name, operands, number, _ in trace.steps:
                steps.append((_OPERATIONS.index(name), (*operands * 3, 0, 0, 0)[:3], number))
        starts.append(len(steps))
    tables = np.array(steps, STEP), np.array(starts), np.array(results)
    return Functions(*tables, len(vocabulary.inputs), int(np.diff(starts).max()))


@inner
def record(tree: Nodes, functions: Functions, tape: Steps, places: Integers) -> int:
    """Write the formula's steps on the tape, and return the place of its result.

    `places` is scratch, for those of the nodes' results and then of one function's steps.
    """
    end, size = 0, tree[0]["span"]
    for index in range(size - 1, -1, -1):
        op, child = tree[index]["op"], index + 1
        if tree[index]["span"] == 1:
            tape[end]["operation"] = INPUT if op < functions.inputs else NUMBER
            tape[end]["operands"][0], tape[end]["number"] = op, tree[index]["value"]
            places[index], end = end, end + 1
            continue
        for at in range(functions.starts[op + 1] - functions.starts[op]):
            step = functions.steps[functions.starts[op] + at]
            if step["operation"] == INPUT:
                places[size + at], child = places[child], child + tree[child]["span"]
                continue
            tape[end]["operation"], tape[end]["number"] = step["operation"], step["number"]
            for operand in range(3):
                tape[end]["operands"][operand] = places[size + step["operands"][operand]]
            places[size + at], end = end, end + 1
        places[index] = places[size + functions.results[op]]
    return places[0]


@inner
def _is_finite(value: Interval) -> bool:
    return -math.inf < value[0] <= value[1] < math.inf


@inner
def _mixed(share: float, a: Interval, b: Interval) -> Interval:
    return plus(times((share, share), a), times((1 - share, 1 - share), b))


@inner
def _sum(first: Bounds, second: Bounds) -> Bounds:
    (a, da, ra), (b, db, rb), rate = first, second, ENTIRE
    p, q = (a, b) if a[0] >= 0 and b[0] >= 0 else (negated(a), negated(b))
    if p[0] >= 0 and q[0] >= 0:  # the rates are averaged by the terms' shares of the sum
        least, most = p[0] / (p[0] + q[1]) if p[0] else 0.0, p[1] / (p[1] + q[0]) if q[0] else 1.0
        rate = hull(_mixed(least, ra, rb), _mixed(most, ra, rb))
    return plus(a, b), plus(da, db), rate


@inner
def _power(base: Bounds, exponent: Bounds) -> Bounds:
    (a, da, ra), (b, db, _) = base, exponent
    if b[0] == b[1] and db[0] == db[1] == 0:
        return raised(a, b[0]), times(times(b, raised(a, b[0] - 1)), da), times(b, ra)
    if a[0] < 0:
        return ENTIRE, ENTIRE, ENTIRE
    logarithm = math.log(a[0]), math.log(a[1])
    (low, high), rate = times(b, logarithm), plus(times(db, logarithm), times(b, ra))
    return (math.exp(low), math.exp(high)), ENTIRE, rate


@inner
def _of_one(operation: int, operand: Bounds) -> Bounds:
    a, da, ra = operand
    if operation == NEGATE:
        return negated(a), negated(da), ra
    if operation == EXP:
        value = math.exp(a[0]), math.exp(a[1])
        return value, times(value, da), da
    if operation == LOG:
        return (math.log(a[0]), math.log(a[1])), ra, ENTIRE
    square = raised(a, 2.0)
    if operation == SIN:
        value, slope = sine(a), sine(plus(a, (math.pi / 2, math.pi / 2)))
    elif operation == TANH:
        value = math.tanh(a[0]), math.tanh(a[1])
        slope = plus(ONE, negated(raised(value, 2.0)))
    elif operation == ARCTAN:
        value, slope = (math.atan(a[0]), math.atan(a[1])), over(ONE, plus(ONE, square))
    elif operation == ARCSIN:
        value, slope = (math.asin(a[0]), math.asin(a[1])), raised(plus(ONE, negated(square)), -0.5)
    else:
        value, peak = (math.erf(a[0]), math.erf(a[1])), 2 / math.sqrt(math.pi)
        slope = peak * math.exp(-square[1]), peak * math.exp(-square[0])
    return value, times(slope, da), ENTIRE


@inner
def _applied(operation: int, first: Bounds, second: Bounds, third: Bounds) -> Bounds:
    (a, da, ra), (b, db, rb), (c, dc, _) = first, second, third
    if operation == WHERE and a[0] == a[1]:  # the other branch need not be defined
        return second if a[0] else third
    if not (_is_finite(a) and _is_finite(b) and _is_finite(c)):
        return ENTIRE, ENTIRE, ENTIRE
    if operation == ADD:
        return _sum(first, second)
    if operation == MULTIPLY:
        return times(a, b), plus(times(da, b), times(a, db)), plus(ra, rb)
    if operation == DIVIDE:
        value = ENTIRE if b[0] <= 0 <= b[1] else over(a, b)
        return value, over(plus(da, negated(times(value, db))), b), plus(ra, negated(rb))
    if operation == POWER:
        return _power(first, second)
    if operation == MAXIMUM:
        if a[0] >= b[1] or b[0] >= a[1]:
            return first if a[0] >= b[1] else second
        return (max(a[0], b[0]), max(a[1], b[1])), hull(da, db), hull(ra, rb)
    if operation == GREATER:
        if a[0] > b[1] or a[1] <= b[0]:
            return ONE if a[0] > b[1] else ZERO, ZERO, ZERO
        return (0.0, 1.0), times((0.0, math.inf), plus(da, negated(db))), ENTIRE
    if operation == WHERE:
        return hull(b, c), plus(hull(db, dc), times(plus(b, negated(c)), da)), ENTIRE
    return _of_one(operation, first)


@inner
def _read(at: Floats) -> Bounds:
    return (at[0], at[1]), (at[2], at[3]), (at[4], at[5])


@inner
def enclose(
    tape: Steps, box: Floats, by: int, by_logarithm: np.bool_, bounds: Floats
) -> tuple[Interval, Interval]:
    """Bounds on the last step and on its derivative by an input, or by the log of its size.

    The second has the sign of the first, and needs the input to keep its sign in the box.
    """
    value = slope = ENTIRE
    for at in range(len(tape)):
        operation, operands = tape[at]["operation"], tape[at]["operands"]
        value, slope, rate = (tape[at]["number"], tape[at]["number"]), ZERO, ZERO
        if operation == INPUT:
            value = box[operands[0], 0], box[operands[0], 1]
            if operands[0] == by and by_logarithm:
                slope, rate = (value, ONE) if value[0] >= 0 else (negated(value), negated(ONE))
            elif operands[0] == by:
                slope, rate = ONE, ENTIRE
        elif operation != NUMBER:
            first, second, third = bounds[operands[0]], bounds[operands[1]], bounds[operands[2]]
            value, slope, rate = _applied(operation, _read(first), _read(second), _read(third))
        if _is_finite(value):
            rate = narrowed(rate, over(slope, value))
            slope = narrowed(slope, times(rate, value))
        else:
            value = slope = ENTIRE
        for place, end in enumerate(value + slope + rate):
            bounds[at, place] = end
    return value, slope
