"""Proves a claim about a formula over a box, by branch and bound on its enclosures."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats
from gp.formulas.shapes.enclosure import INPUT, STEP, Functions, Steps, enclose, record
from gp.formulas.shapes.interval_arithmetic import ENTIRE, Interval, negated
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.jit import inner, kernel

VALUE = -1
"""In a claim, for the formula itself and not a derivative."""

_PLAIN, _BY_LOGARITHM = np.bool_(False), np.bool_(True)  # a literal would be compiled for apart
_PROBES = 6  # points that are tried before any box is split
_MAX_BOXES = 200  # for one claim. A formula that needs more is refused, though it may be right
_MAX_DEPTH = 20  # a box that is still in doubt by then has a pole or a turning point
_WIDE = 8  # an interval whose ends differ by a larger factor is split on a log scale


class Claims(NamedTuple):
    """Each says that sign * (the derivative by an input, or the value) >= least."""

    inputs: Integers
    signs: Floats
    least: Floats


Claim = tuple[int, float, float]


class _Formula(NamedTuple):
    tape: Steps
    bounds: Floats
    inputs: Integers
    """Those that it reads."""


@inner
def _derivative(formula: _Formula, box: Floats, by: int) -> Interval:
    """Bounds that have its sign, if that can be told."""
    slope = enclose(formula.tape, box, by, _PLAIN, formula.bounds)[1]
    if slope[0] < 0 < slope[1] and not box[by, 0] < 0 < box[by, 1]:
        other = enclose(formula.tape, box, by, _BY_LOGARITHM, formula.bounds)[1]
        return slope if other[0] < 0 < other[1] else other
    return slope


@inner
def _margin(formula: _Formula, box: Floats, claim: Claim) -> Interval:
    """Bounds on what must not be negative."""
    by, sign, least = claim
    if by == VALUE:
        found = enclose(formula.tape, box, by, _PLAIN, formula.bounds)[0]
    else:
        found = _derivative(formula, box, by)
    low, high = found if sign > 0 else negated(found)
    return low - least, high - least


@inner
def _to_worst_face(formula: _Formula, box: Floats, sign: float) -> None:
    """Where the formula is monotone in an input, only one end of that input matters."""
    for by in formula.inputs:
        slope = _derivative(formula, box, by) if box[by, 0] < box[by, 1] else ENTIRE
        if slope[0] >= 0 or slope[1] <= 0:
            box[by, 0] = box[by, 1] = box[by, int((slope[0] >= 0) != (sign > 0))]


@inner
def _middle(low: float, high: float) -> float:
    if low < 0 < high:
        return 0.0
    return math.sqrt(low) * math.sqrt(high) if 0 < _WIDE * low < high else low / 2 + high / 2


@inner
def _input_to_split(formula: _Formula, box: Floats, whole: Floats, claim: Claim) -> int:
    """The one whose width costs most, or else the widest. -1 if the claim is found to be false."""
    chosen, best, widest = -1, -math.inf, 0.0
    for each in formula.inputs:
        low, high = box[each, 0], box[each, 1]
        if low < high:
            box[each, 0] = box[each, 1] = _middle(low, high)
            least, most = _margin(formula, box, claim)
            box[each, 0], box[each, 1] = low, high
            if most < 0:
                return -1
            width = (high - low) / (whole[each, 1] - whole[each, 0])
            if least > best or (least == best and width > widest):
                chosen, best, widest = each, least, width
    return chosen


@inner
def _holds(formula: _Formula, whole: Floats, probes: Floats, claim: Claim, stack: Floats) -> bool:
    for each in formula.inputs:
        stack[0, each, 0], stack[0, each, 1] = whole[each, 0], whole[each, 1]
    depth = 0
    for tried in range(_MAX_BOXES):
        box, other = stack[depth], stack[depth + 1]
        least, most = _margin(formula, box, claim)
        if claim[0] == VALUE and -math.inf < least < 0 <= most:
            _to_worst_face(formula, box, claim[1])
            least, most = _margin(formula, box, claim)
        if least >= 0:
            if depth == 0:
                return True
            depth -= 1
            continue
        for probe in range(0 if tried else _PROBES):
            for each in formula.inputs:
                inside = min(max(probes[each, probe], whole[each, 0]), whole[each, 1])
                other[each, 0] = other[each, 1] = inside
            if _margin(formula, other, claim)[0] < 0:
                return False
        by = _input_to_split(formula, box, whole, claim) if most >= 0 else -1
        if by < 0 or depth == _MAX_DEPTH:
            return False
        for each in formula.inputs:
            other[each, 0], other[each, 1] = box[each, 0], box[each, 1]
        box[by, 0] = other[by, 1] = _middle(box[by, 0], box[by, 1])
        depth += 1
    return False


@kernel
def proved(
    genes: Nodes,
    wanted: NDArray[np.bool_],
    functions: Functions,
    claims: Claims,
    box: Floats,
    probes: Floats,
) -> NDArray[np.bool_]:
    """Which of the wanted formulas are finite and meet every claim, all over the box."""
    results, room = wanted.copy(), genes.shape[1] * functions.longest
    tape, bounds = np.empty(room, STEP), np.empty((room, 6))
    places, inputs = np.zeros(genes.shape[1] + room, np.int64), np.empty(len(box), np.int64)
    stack = np.empty((_MAX_DEPTH + 2, len(box), 2))
    for row in range(len(genes)):
        if not wanted[row]:
            continue
        end, count = record(genes[row], functions, tape, places) + 1, 0
        for at in range(end):
            is_new, each = tape[at]["operation"] == INPUT, tape[at]["operands"][0]
            for earlier in range(count):
                is_new &= inputs[earlier] != each
            if is_new:
                inputs[count], count = each, count + 1
        formula = _Formula(tape[:end], bounds, inputs[:count])
        for index in range(len(claims.inputs)):
            claim = claims.inputs[index], claims.signs[index], claims.least[index]
            results[row] = results[row] and _holds(formula, box, probes, claim, stack)
    return results
