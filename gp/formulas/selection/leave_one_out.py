"""The leave-one-out loss (Allen's PRESS), from the leverages of the linearised formula.

It unmasks a term that only serves one or two rows: without them, nothing pins it down.
"""

from gp.engine.genome import Floats
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import (
    SPARE_TILES,
    TILE_ROWS,
    KernelData,
    differentiate,
    forward,
    tile_at,
)
from gp.formulas.fitting.normal_equations import factorise, set_scales
from gp.formulas.selection import tuning
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, summing


@summing
def _tile_optimism(
    workspace: Workspace, residuals: int, root_weights: Floats, loss: float
) -> float:
    length, tiles, equations = len(root_weights), workspace.tiles, workspace.equations
    support = pointer(tile_at(tiles, 2), 0.0)
    for row in range(length):
        support[row] = 1.0
    for index in range(equations.count):  # make the derivatives orthonormal
        scale, unit = equations.scales[index], pointer(tile_at(tiles, SPARE_TILES + index), 0.0)
        derivatives = pointer(tiles.adjoints[equations.nodes[index]], 0.0)
        for row in range(length):
            unit[row] = derivatives[row] * scale if scale else 0.0
        for earlier in range(index):
            overlap = equations.factor[index, earlier]
            other = pointer(tile_at(tiles, SPARE_TILES + earlier), 0.0)
            for row in range(length):
                unit[row] -= overlap * other[row]
        inverse = equations.factor[index, index]
        for row in range(length):
            unit[row] *= inverse
            support[row] -= unit[row] * unit[row]
    errors, total = pointer(residuals, 0.0), 0.0
    for row in range(length):
        bounded = support[row] if support[row] > tuning.MIN_SUPPORT else tuning.MIN_SUPPORT
        total += errors[row] * errors[row] * (1 / (bounded * bounded) - 1)
        # A row that is fitted alone has no residual to magnify, but its prediction is a guess.
        guess = 1 / bounded - 1 / tuning.LOW_SUPPORT
        total += loss * root_weights[row] * root_weights[row] * guess if guess > 0 else 0.0
    return total


@inner
def optimism(tree: Nodes, data: KernelData, workspace: Workspace, loss: float) -> float:
    """By how much the leave-one-out loss exceeds the plain one, right after `fit_parameters`."""
    equations, total = workspace.equations, 0.0
    set_scales(equations, equations.normal[0])
    factorise(equations, equations.normal[0], tuning.LEVERAGE_DAMPING)
    for start in range(0, len(data.target) if equations.count else 0, TILE_ROWS):
        length = min(TILE_ROWS, len(data.target) - start)
        forward(tree, data.op_table, workspace.tiles, start, length)
        residuals = differentiate(tree, data, workspace.tiles, start, length)
        total += _tile_optimism(
            workspace, residuals, data.root_weights[start : start + length], loss
        )
    return total
