"""Infers the units of a formula's numbers, by Gaussian elimination.

A node's unit is a row: its exponents of the unknown units of the numbers, of the dimensions, of
the scale, and of any further columns, which are carried along. A sum, a function or the target
makes two such rows equal, and the formula is right if those equations have a solution.
"""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.ops import Ops, is_number, is_parameter
from gp.formulas.units.parsing import TOLERANCE
from gp.trees.nodes import Integers, Nodes
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

# What a function asks of its arguments' units: nothing, that the last two be alike, that all be
# pure, or the same unless the exponent is a number.
_ANY, _ALIKE, _PURE, _POWER = range(4)
# With it, the power of each argument's unit in the result's. Any other function is of pure numbers.
_RULES = {
    **dict.fromkeys(("+", "-", "min", "max"), (_ALIKE, 1, 0)),
    **dict.fromkeys(("<", ">"), (_ALIKE, 0, 0)),
    **dict.fromkeys(("neg", "abs"), (_ANY, 1, 0)),
    **dict.fromkeys(("/", "protected_div"), (_ANY, 1, -1)),
    **dict.fromkeys(("sqrt", "protected_sqrt"), (_ANY, 0.5, 0)),
    **{"*": (_ANY, 1, 1), "square": (_ANY, 2, 0), "cube": (_ANY, 3, 0), "step": (_ANY, 0, 0)},
    **{"pow": (_POWER, 0, 0), "if_then_else": (_ALIKE, 0, 1)},
}

# The kinds of number, in the order in which they take on a unit where there is a choice.
_NAMED, _FREE, _SCALE_ONLY = range(3)


class System(NamedTuple):
    units: Floats
    """A row for each input and a last for the target: dimensions, log scale, further columns."""
    dimensions: int
    rules: Floats
    named: int
    """How many parameters have names. Later ones are numbers that a template has written out."""
    dimensionless_constants: bool


def rules_of(vocabulary: Vocabulary) -> Floats:
    rules = [_RULES.get(str(each.built_in), (_PURE, 0, 0)) for each in vocabulary.symbols]
    return np.array(rules, float)


@inner
def _kind(tree: Nodes, at: int, system: System, ops: Ops) -> int:
    if not is_parameter(tree[at]["op"], ops):
        return _SCALE_ONLY if system.dimensionless_constants else _FREE
    if tree[at]["op"] - ops.first_parameter < system.named:
        return _NAMED
    parent = max(at - 1, 0)
    while parent + tree[parent]["span"] <= at:
        parent -= 1
    # A written number takes the unit of what it is added to, but as a factor it is just a number.
    return _FREE if at and system.rules[tree[parent]["op"], 0] == _ALIKE else _SCALE_ONLY


@inner
def _number_unknowns(tree: Nodes, system: System, ops: Ops, columns: Integers) -> tuple[int, int]:
    """Give each number its column. Returns how many may have dimensions, and how many there are."""
    count = free = 0
    for kind in range(3):
        free = count
        for at in range(tree[0]["span"]):
            op = tree[at]["op"]
            if is_number(op, ops) and _kind(tree, at, system, ops) == kind:
                columns[at] = count
                for earlier in range(at if kind == _NAMED else 0):
                    columns[at] = columns[earlier] if tree[earlier]["op"] == op else columns[at]
                count += columns[at] == count
    return free, count


@inner
def _add(to: Floats, multiple: float, row: Floats) -> None:
    for column in range(len(to)):
        to[column] += multiple * row[column]


class _Echelon(NamedTuple):
    equations: Floats
    """Each is zero, or starts with a 1 in the column of its own index. One more is scratch."""
    free: int
    unknowns: int
    dimensions: int


@inner
def _equate(first: Floats, second: Floats, echelon: _Echelon) -> bool:
    """Add an equation, and say whether they still have a solution."""
    equations, free, count, dimensions = echelon
    rest = equations[count, : len(first)]
    for column in range(len(rest)):
        rest[column] = first[column] - second[column]
    for column in range(count + 1):
        for axis in range(dimensions if column == free else 0):
            if abs(rest[count + axis]) > TOLERANCE:
                return False
        if column < count and abs(rest[column]) > TOLERANCE:
            if not equations[column, column]:
                _add(equations[column, : len(rest)], 1 / rest[column], rest)
                return True
            _add(rest, -rest[column], equations[column])
    return abs(rest[count + dimensions]) <= TOLERANCE  # no number is left to make up for a scale


@inner
def _exponent(tree: Nodes, at: int, ops: Ops) -> float:
    """The value of a number, or of a product or quotient of two. NaN for anything else."""
    op, span = tree[at]["op"], tree[at]["span"]
    if span == 3 and is_number(tree[at + 1]["op"], ops) and is_number(tree[at + 2]["op"], ops):
        first, second = tree[at + 1]["value"], tree[at + 2]["value"]
        return first * second if op == ops.mul else first / second if op == ops.div else math.nan
    return tree[at]["value"] if is_number(op, ops) else math.nan


@inner
def _is_spelled_power(tree: Nodes, at: int, ops: Ops) -> bool:
    """Whether it is exp(c*log(x)), which is how a set without `pow` writes x**c."""
    if at < 0 or tree[at]["op"] != ops.exp or tree[at + 1]["op"] != ops.mul:
        return False
    return is_number(tree[at + 2]["op"], ops) and tree[at + 3]["op"] == ops.log


@inner
def _call(tree: Nodes, at: int, system: System, ops: Ops, rows: Floats, echelon: _Echelon) -> bool:
    """Fill in a function's unit from its arguments', and say whether those match."""
    width, rule = echelon.unknowns + system.units.shape[1], system.rules[tree[at]["op"]]
    unit, pure, end = rows[at, :width], rows[-1, :width], at + tree[at]["span"]
    base, exponent = at + 1, at + 1 + tree[at + 1]["span"]
    if _is_spelled_power(tree, at - 3, ops):
        return True
    is_power = _is_spelled_power(tree, at, ops)
    if is_power:
        base, exponent = at + 4, at + 2
    if is_power or (rule[0] == _POWER and not math.isnan(_exponent(tree, exponent, ops))):
        _add(unit, _exponent(tree, exponent, ops), rows[base])
        return _equate(pure, rows[exponent], echelon)
    last, before, argument = at + 1, at + 1, 0
    while True:
        if rule[0] >= _PURE and not _equate(pure, rows[last], echelon):
            return False
        _add(unit, rule[1 + argument] if argument < 2 else 0.0, rows[last])
        if last + tree[last]["span"] == end:
            return rule[0] != _ALIKE or _equate(rows[before, :width], rows[last], echelon)
        before, last, argument = last, last + tree[last]["span"], argument + 1


@inner
def _solve(
    tree: Nodes, system: System, ops: Ops, columns: Integers, rows: Floats, equations: Floats
) -> int:
    """A node whose arguments do not match, or the size if the target does not, or else -1.

    `rows` takes the unit of each node, and last those of the target and of a pure number.
    """
    free, count = _number_unknowns(tree, system, ops, columns)
    size, width = tree[0]["span"], count + system.units.shape[1]
    echelon = _Echelon(equations, free, count, system.dimensions)
    for column in range(width):
        for at in range(-2, size):
            rows[at, column] = 0.0
        for at in range(count):
            equations[at, column] = 0.0
    for at in range(size - 1, -1, -1):
        if tree[at]["op"] < ops.constant:
            _add(rows[at, count:width], 1.0, system.units[tree[at]["op"]])
        elif is_number(tree[at]["op"], ops):
            rows[at, columns[at]] = 1.0
        elif not _call(tree, at, system, ops, rows, echelon):
            return at
    _add(rows[-2, count:width], 1.0, system.units[-1])
    return -1 if _equate(rows[0, :width], rows[-2], echelon) else size


@kernel
def solve(genes: Nodes, system: System, ops: Ops) -> tuple[Integers, Integers, Floats]:
    """What `_solve` says of each formula. For the last, its numbers' columns and its equations."""
    size = 0
    for row in range(len(genes)):
        size = max(size, genes[row, 0]["span"])
    width = size + system.units.shape[1]
    rows, equations = np.empty((size + 2, width)), np.empty((size + 1, width))
    faults, columns = np.empty(len(genes), np.int64), np.empty(size, np.int64)
    for row in range(len(genes)):
        faults[row] = _solve(genes[row], system, ops, columns, rows, equations)
    return faults, columns, equations


class Equations(NamedTuple):
    """They say that `left @ unknown units = right`. Their rows are like those of `System.units`."""

    left: Floats
    right: Floats
    columns: Integers
    """By node, the unknown that is a number's unit."""
    free: int
    """The unknowns from here on have no dimensions."""


def equations_of(row: Nodes, system: System, ops: Ops) -> Equations:
    """Those of a formula that is right."""
    _, columns, equations = solve(row[None], system, ops)
    free, count = _number_unknowns(row, system, ops, columns)
    left, right = np.hsplit(equations[:count, : count + system.units.shape[1]], [count])
    return Equations(left, -right, columns, free)
