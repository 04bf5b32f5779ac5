"""The normal equations of a formula's parameters: adding them up, and solving them."""

import math

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.workspace import Equations, Workspace
from gp.formulas.fitting.autodiff import TILE_ROWS, KernelData, add_dots, differentiate, forward
from gp.formulas.fitting.parameters import find_parameters
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel


@inner
def clear(table: Floats, rows: int, columns: int) -> None:
    for row in range(rows):
        for column in range(columns + 4):
            table[row, column] = 0.0


@inner
def add_products(workspace: Workspace, residuals: int, length: int, normal: Floats) -> None:
    """Add one differentiated tile to the normal equations."""
    count, nodes, jacobian = (
        workspace.equations.count,
        workspace.equations.nodes,
        workspace.equations.jacobian,
    )
    for index in range(count + 1):
        jacobian[index] = workspace.tiles.adjoints[nodes[index]] if index < count else residuals
        add_dots(jacobian[index], jacobian, min(index + 1, count), length, normal[index])


@inner
def set_scales(equations: Equations, normal: Floats) -> None:
    for index in range(equations.count):
        length = normal[index, index]
        equations.scales[index] = 1 / math.sqrt(length) if 1e-300 < length < 1e300 else 0.0


@inner
def project(equations: Equations, products: Floats, count: int, out: Floats) -> float:
    """From a vector's dot products with `count` derivatives, its orthonormal coordinates there.

    Returns the squared length of that projection.
    """
    factor, scales, total = equations.factor, equations.scales, 0.0
    for index in range(count):
        rest = products[index] * scales[index] if scales[index] else 0.0
        for earlier in range(index):
            rest -= factor[index, earlier] * out[earlier]
        out[index] = rest * factor[index, index]
        total += out[index] * out[index]
    return total


@inner
def factorise(equations: Equations, normal: Floats, damping: float) -> None:
    """Cholesky's factor of the scaled and damped equations, with its diagonal inverted."""
    for index in range(equations.count):
        row, scale = equations.factor[index], equations.scales[index]
        for earlier in range(index):
            row[earlier] = normal[index, earlier] * scale if scale else 0.0
        rest = 1 + damping - project(equations, row, index, row)
        row[index] = 1 / math.sqrt(max(rest, damping))


@inner
def back_substitute(equations: Equations, vector: Floats) -> None:
    """Turn coordinates from `project` into a scaled step of the parameters."""
    factor = equations.factor
    for index in range(equations.count - 1, -1, -1):
        vector[index] *= factor[index, index]
        for earlier in range(index):
            vector[earlier] -= factor[index, earlier] * vector[index]


@inner
def invert(equations: Equations, damping: float, out: Floats) -> None:
    """The parameters' covariance for residuals of unit variance, after a fit.

    A parameter that has no effect gets zeros.
    """
    count = equations.count
    set_scales(equations, equations.normal[0])
    factorise(equations, equations.normal[0], damping)
    for index in range(count):
        column = out[index]
        for other in range(count):
            column[other] = other == index
        project(equations, column, count, column)
        back_substitute(equations, column)
        for other in range(count):
            column[other] *= equations.scales[other]


@kernel
def jacobian_of(tree: Nodes, data: KernelData, workspace: Workspace) -> Floats:
    """A row of weighted derivatives for each parameter, which it lists in the workspace."""
    find_parameters(tree, workspace)
    workspace.tiles.has_gaps = 1
    equations, tiles = workspace.equations, workspace.tiles
    out = np.empty((equations.count, len(data.target)))
    for start in range(0, len(data.target), TILE_ROWS):
        length = min(TILE_ROWS, len(data.target) - start)
        forward(tree, data.op_table, tiles, start, length)
        differentiate(tree, data, tiles, start, length)
        for index in range(equations.count):
            derivatives = pointer(tiles.adjoints[equations.nodes[index]], 0.0)
            for row in range(length):
                out[index, start + row] = derivatives[row]
    return out


@kernel
def unit_covariance(equations: Equations, damping: float) -> Floats:
    """`invert`, for Python."""
    out = np.empty((equations.count, equations.count))
    invert(equations, damping, out)
    return out
