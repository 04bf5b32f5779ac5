"""Fitting a formula's constants by Levenberg-Marquardt."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.formulas.language import Calculus
from gp.formulas.sweeps import SWEEP_ROWS, Rows, Tiles, add_dots, differentiate, forward, tile_loss
from gp.trees.nodes import Integers, Nodes
from primitives.jit import inner

MOST_CONSTANTS = 64
"""Fitted at once. Any further ones keep their values."""

LEAST_DAMPING = 1e-13
_FIRST_DAMPING = 1e-4


class Equations(NamedTuple):
    """One thread's room for the normal equations of `count` constants."""

    nodes: Integers
    """Where each constant stands in the tree."""
    jacobian: Integers
    """The address of each one's tile of derivatives, and then that of the residuals."""
    normal: Floats
    """Two lower triangles of dot products, the accepted and the trial. Row `count` is the gradient."""
    factor: Floats
    scales: Floats
    """What brings each constant's derivatives to unit length; 0 for one that is held still."""
    step: Floats
    before: Floats


def new_equations() -> Equations:
    size = MOST_CONSTANTS + 8
    nodes, jacobian = np.zeros((2, size), np.int64)
    return Equations(
        nodes, jacobian, np.zeros((2, size, size)), np.zeros((size, size)), *np.zeros((3, size))
    )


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
    """From a vector's dot products with the derivatives, its coordinates in their orthonormal basis.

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
def fit_constants(
    tree: Nodes,
    rows: Rows,
    calculus: Calculus,
    tiles: Tiles,
    equations: Equations,
    linear: Integers,
    effort: Effort,
) -> float:
    """Improve the constants in place and return the loss, which is infinite for a failed formula.

    The first step solves exactly for the constants that `linear` marks by node, so that the
    others start from a formula of the right scale. `equations.normal[0]` ends up describing the
    result.
    """
    nodes, scales, step, before = (
        equations.nodes,
        equations.scales,
        equations.step,
        equations.before,
    )
    count = find_constants(tree, calculus.constant, tiles, nodes)
    accepted, trial = equations.normal[0], equations.normal[1]
    loss, damping = math.inf, _FIRST_DAMPING
    for attempt in range(effort.steps + 1):
        if attempt:
            set_scales(accepted, count, scales)
            for index in range(count if attempt == 1 else 0):
                scales[index] *= linear[nodes[index]]
            factorise(
                accepted,
                count,
                LEAST_DAMPING if attempt == 1 else damping,
                equations.factor,
                scales,
            )
            gain = project(accepted[count], count, equations.factor, scales, step)
            if not gain > effort.tolerance * loss:
                if attempt > 1 and (damping <= 1e-9 or damping > _FIRST_DAMPING):
                    break
                damping *= 1e-3 if attempt > 1 else 1.0  # a long valley may still lead far
                continue
            back_substitute(count, equations.factor, step)
            for index in range(count):
                before[index] = tree[nodes[index]]["value"]
                tree[nodes[index]]["value"] += step[index] * scales[index]
        tried = _linearise(
            tree, rows, calculus, tiles, equations, count if effort.steps else 0, loss, trial
        )
        if tried < loss:
            damping = max(damping * (0.1 if attempt > 1 else 1.0), LEAST_DAMPING)
            loss = tried
            for index in range(count + 1):
                for other in range(count):
                    accepted[index, other] = trial[index, other]
            if loss <= effort.floor:
                break
        elif attempt == 0:
            break
        else:
            damping = max(damping * 30, 1e-7)
            for index in range(count):
                tree[nodes[index]]["value"] = before[index]
    return loss
