"""The normal equations of a formula's constants: adding them up, and solving them."""

import math

from gp.engine.genome import Floats
from gp.formulas.expression.workspace import MOST_CONSTANTS, Equations, Workspace
from gp.formulas.fitting.autodiff import add_dots
from gp.trees.nodes import Nodes
from primitives.compiler.jit import inner


@inner
def find_constants(tree: Nodes, workspace: Workspace) -> None:
    """List the constants, and mark the paths down to them as wanted."""
    count, size, constant = 0, tree[0]["span"], workspace.ops.constant
    for index in range(size):
        if tree[index]["op"] == constant and count < MOST_CONSTANTS:
            workspace.equations.nodes[count], count = index, count + 1
    workspace.equations.count, following = count, size
    for index in range(size - 1, -1, -1):
        following = index if tree[index]["op"] == constant else following
        workspace.tiles.wanted[index] = following < index + tree[index]["span"]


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
    """Turn coordinates from `project` into a scaled step of the constants."""
    factor = equations.factor
    for index in range(equations.count - 1, -1, -1):
        vector[index] *= factor[index, index]
        for earlier in range(index):
            vector[earlier] -= factor[index, earlier] * vector[index]
