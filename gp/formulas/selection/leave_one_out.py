"""The loss that rows would have if each were left out of the fit.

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
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, summing

_DAMPING = 1e-10
# A row's support is 1 less its leverage.
_LONELY = 0.05
_LEAST_SUPPORT = 1e-3


@summing
def _tile_optimism(workspace: Workspace, residuals: int, roots: Floats, loss: float) -> float:
    length, tiles, equations = len(roots), workspace.tiles, workspace.equations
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
    misses, total = pointer(residuals, 0.0), 0.0
    for row in range(length):
        held = support[row] if support[row] > _LEAST_SUPPORT else _LEAST_SUPPORT
        total += misses[row] * misses[row] * (1 / (held * held) - 1)
        # A row that is fitted alone has no miss to magnify, but its prediction is a guess.
        doubt = 1 / held - 1 / _LONELY
        total += loss * roots[row] * roots[row] * doubt if doubt > 0 else 0.0
    return total


@inner
def optimism(tree: Nodes, rows: KernelData, workspace: Workspace, loss: float) -> float:
    """By how much the left-out loss exceeds the plain one, straight after `fit_constants`."""
    equations, total = workspace.equations, 0.0
    set_scales(equations, equations.normal[0])
    factorise(equations, equations.normal[0], _DAMPING)
    for start in range(0, len(rows.target) if equations.count else 0, TILE_ROWS):
        length = min(TILE_ROWS, len(rows.target) - start)
        forward(tree, rows.op_table, workspace.tiles, start, length)
        residuals = differentiate(tree, rows, workspace.tiles, start, length)
        total += _tile_optimism(workspace, residuals, rows.roots[start : start + length], loss)
    return total
