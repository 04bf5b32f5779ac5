"""Fitting a formula's constants by Levenberg-Marquardt."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.formulas.language import Calculus
from gp.formulas.sweeps import SWEEP_ROWS, Rows, Tiles, add_dots, differentiate, forward, tile_loss
from gp.trees.nodes import Integers, Nodes
from gp.trees.tape import aligned_rows
from primitives.jit import inner

MOST_CONSTANTS = 64
"""Fitted at once. Any further ones keep their values."""

LEAST_DAMPING = 1e-13
_FIRST_DAMPING = 1e-4
_DETOUR = 1e3  # how many times worse a trial may be before its linear constants are solved for
_OPTIMISM = 2.0  # later steps may gain more than the next one promises


class Equations(NamedTuple):
    """One thread's room for the normal equations of `count` constants."""

    nodes: Integers
    """Where each constant stands in the tree."""
    jacobian: Integers
    """The address of each one's tile of derivatives, and then that of the residuals."""
    normal: Floats
    """Two lower triangles of dot products, accepted and on trial. Row `count` is the gradient."""
    factor: Floats
    scales: Floats
    """What brings each constant's derivatives to unit length; 0 for one that is held still."""
    step: Floats
    before: Floats
    basis: Floats
    """A tile for each constant."""


def new_equations() -> Equations:
    size = MOST_CONSTANTS + 8
    nodes, jacobian = np.zeros((2, size), np.int64)
    normal, factor = np.zeros((2, size, size)), np.zeros((size, size))
    scales, step, before = np.zeros((3, size))
    basis = aligned_rows(size, SWEEP_ROWS, np.empty(0))
    return Equations(nodes, jacobian, normal, factor, scales, step, before, basis)


@inner
def find_constants(tree: Nodes, constant: int, tiles: Tiles, nodes: Integers) -> int:
    """List the constants, and mark the paths down to them as wanted. Returns how many."""
    count, size = 0, tree[0]["span"]
    for index in range(size):
        if tree[index]["op"] == constant and count < MOST_CONSTANTS:
            nodes[count], count = index, count + 1
    following = size
    for index in range(size - 1, -1, -1):
        following = index if tree[index]["op"] == constant else following
        tiles.wanted[index] = following < index + tree[index]["span"]
    return count


@inner
def clear(table: Floats, rows: int, columns: int) -> None:
    for row in range(rows):
        for column in range(columns + 4):
            table[row, column] = 0.0


@inner
def add_products(
    tiles: Tiles, equations: Equations, count: int, residuals: int, length: int, normal: Floats
) -> None:
    """Add one differentiated tile to the normal equations."""
    jacobian = equations.jacobian
    for index in range(count + 1):
        jacobian[index] = tiles.adjoints[equations.nodes[index]] if index < count else residuals
        add_dots(jacobian[index], jacobian, min(index + 1, count), length, normal[index])


@inner
def _linearise(
    tree: Nodes,
    rows: Rows,
    calculus: Calculus,
    tiles: Tiles,
    equations: Equations,
    count: int,
    bar: float,
    normal: Floats,
) -> float:
    """The loss and, if `count` is above 0, the normal equations. Gives up on reaching `bar`."""
    clear(normal, count + 1, count)
    loss = 0.0
    for start in range(0, len(rows.target), SWEEP_ROWS):
        length = min(SWEEP_ROWS, len(rows.target) - start)
        forward(tree, rows.columns, calculus, tiles, start, length)
        loss += tile_loss(rows, calculus, tiles, start, length)
        if not loss < bar:
            return math.inf
        if count:
            residuals = differentiate(tree, rows, calculus, tiles, start, length)
            add_products(tiles, equations, count, residuals, length, normal)
    return loss


@inner
def set_scales(normal: Floats, count: int, scales: Floats) -> None:
    for index in range(count):
        length = normal[index, index]
        scales[index] = 1 / math.sqrt(length) if 1e-300 < length < 1e300 else 0.0


@inner
def project(products: Floats, count: int, factor: Floats, scales: Floats, out: Floats) -> float:
    """From a vector's dot products with the derivatives, its orthonormal coordinates among them.

    Returns the squared length of that projection.
    """
    total = 0.0
    for index in range(count):
        rest = products[index] * scales[index] if scales[index] else 0.0
        for earlier in range(index):
            rest -= factor[index, earlier] * out[earlier]
        out[index] = rest * factor[index, index]
        total += out[index] * out[index]
    return total


@inner
def factorise(normal: Floats, count: int, damping: float, factor: Floats, scales: Floats) -> None:
    """Cholesky's factor of the scaled and damped equations, with its diagonal inverted."""
    for index in range(count):
        row = factor[index]
        for earlier in range(index):
            row[earlier] = normal[index, earlier] * scales[index] if scales[index] else 0.0
        rest = 1 + damping - project(row, index, factor, scales, row)
        row[index] = 1 / math.sqrt(max(rest, damping))


@inner
def back_substitute(count: int, factor: Floats, vector: Floats) -> None:
    """Turn coordinates from `project` into a scaled step of the constants."""
    for index in range(count - 1, -1, -1):
        vector[index] *= factor[index, index]
        for earlier in range(index):
            vector[earlier] -= factor[index, earlier] * vector[index]


class Effort(NamedTuple):
    steps: int
    tolerance: float
    """Stop when a step is expected to gain less than this share of the loss."""
    floor: float
    """A loss that is as good as none."""


@inner
def _plan_step(normal: Floats, count: int, damping: float, equations: Equations) -> float:
    """Work out a step of the constants that have a scale. Returns what it should gain."""
    factorise(normal, count, damping, equations.factor, equations.scales)
    return project(normal[count], count, equations.factor, equations.scales, equations.step)


@inner
def _move(tree: Nodes, count: int, equations: Equations, share: float) -> None:
    for index in range(count):
        node = tree[equations.nodes[index]]
        node["value"] += share * equations.step[index] * equations.scales[index]


@inner
def _take_step(tree: Nodes, count: int, equations: Equations) -> None:
    back_substitute(count, equations.factor, equations.step)
    _move(tree, count, equations, 1.0)


@inner
def _try(
    tree: Nodes,
    rows: Rows,
    calculus: Calculus,
    tiles: Tiles,
    equations: Equations,
    linear: Integers,
    count: int,
    bar: float,
) -> float:
    """The loss at the present constants, or after solving for the linear ones if that pays.

    Without that, a step along a curved valley would leave it and be refused.
    """
    trial, unsolved = equations.normal[1], math.inf
    for turn in range(3):  # as it is, solved, and as it was if solving did harm
        limit = bar * _DETOUR if turn == 0 else bar
        loss = _linearise(tree, rows, calculus, tiles, equations, count, limit, trial)
        if turn == 0 and loss < math.inf:
            set_scales(trial, count, equations.scales)
            for index in range(count):
                equations.scales[index] *= linear[equations.nodes[index]]
            gain, unsolved = _plan_step(trial, count, LEAST_DAMPING, equations), loss
            if not (gain > 0.1 * loss and loss - gain < bar):
                break
            _take_step(tree, count, equations)
        elif turn == 1 and unsolved < min(loss, bar):  # the solve is exact only for squared error
            _move(tree, count, equations, -1.0)
        else:
            break
    return loss


@inner
def fit_constants(
    tree: Nodes,
    rows: Rows,
    calculus: Calculus,
    tiles: Tiles,
    equations: Equations,
    linear: Integers,
    effort: Effort,
    bar: float,
) -> float:
    """Improve the constants in place and return the loss, which is infinite for a failed formula.

    `linear` marks, by node, the constants that the formula is linear in. The fit gives up if it
    is not heading for a loss below `bar`. `equations.normal[0]` ends up describing the result.
    """
    nodes, before = equations.nodes, equations.before
    count = find_constants(tree, calculus.constant, tiles, nodes)
    accepted, trial = equations.normal[0], equations.normal[1]
    loss, damping = math.inf, _FIRST_DAMPING
    for attempt in range(effort.steps + 1):
        for index in range(count):
            before[index] = tree[nodes[index]]["value"]
        if attempt:
            set_scales(accepted, count, equations.scales)
            gain = _plan_step(accepted, count, damping, equations)
            if loss - _OPTIMISM * gain > bar:
                break
            if not gain > effort.tolerance * loss:
                if not 1e-10 < damping <= _FIRST_DAMPING:
                    break
                damping *= 1e-3  # a long valley may still lead far
                continue
            _take_step(tree, count, equations)
        tried = _try(tree, rows, calculus, tiles, equations, linear, count, loss)
        if tried < loss:
            loss, damping = tried, max(damping * 0.1, LEAST_DAMPING)
            for index in range(count + 1):
                for other in range(count):
                    accepted[index, other] = trial[index, other]
        else:
            damping = max(damping * 30, 1e-7)
            for index in range(count):
                tree[nodes[index]]["value"] = before[index]
        if not effort.floor < loss < math.inf:
            break
    return loss
