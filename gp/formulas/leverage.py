"""The loss that rows would have if each were left out of the fit.

It unmasks a term that only serves one or two rows: without them, nothing pins it down.
"""

from gp.engine.pareto import Floats
from gp.formulas.language import Calculus
from gp.formulas.least_squares import Equations, factorise, find_constants, set_scales
from gp.formulas.sweeps import SWEEP_ROWS, Rows, Tiles, differentiate, forward, tile_at
from gp.trees.nodes import Nodes
from primitives.addresses import pointer
from primitives.jit import inner, summing

_DAMPING = 1e-10
# A row's support is 1 less its leverage.
_LONELY = 0.05
_LEAST_SUPPORT = 1e-3


@summing
def _tile_optimism(
    count: int, tiles: Tiles, equations: Equations, residuals: int, roots: Floats, loss: float
) -> float:
    length = len(roots)
    factor, basis = equations.factor, equations.basis
    support = pointer(tile_at(tiles.memory, 2), 0.0)
    for row in range(length):
        support[row] = 1.0
    for index in range(count):  # make the derivatives orthonormal
        scale, unit = equations.scales[index], basis[index]
        derivatives = pointer(tiles.adjoints[equations.nodes[index]], 0.0)
        for row in range(length):
            unit[row] = derivatives[row] * scale if scale else 0.0
        for earlier in range(index):
            overlap, other = factor[index, earlier], basis[earlier]
            for row in range(length):
                unit[row] -= overlap * other[row]
        inverse = factor[index, index]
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
def optimism(
    tree: Nodes, rows: Rows, calculus: Calculus, tiles: Tiles, equations: Equations, loss: float
) -> float:
    """By how much the left-out loss exceeds the plain one, straight after `fit_constants`."""
    count, total = find_constants(tree, calculus.constant, tiles, equations.nodes), 0.0
    set_scales(equations.normal[0], count, equations.scales)
    factorise(equations.normal[0], count, _DAMPING, equations.factor, equations.scales)
    for start in range(0, len(rows.target) if count else 0, SWEEP_ROWS):
        length = min(SWEEP_ROWS, len(rows.target) - start)
        forward(tree, rows.columns, calculus, tiles, start, length)
        residuals = differentiate(tree, rows, calculus, tiles, start, length)
        total += _tile_optimism(
            count, tiles, equations, residuals, rows.roots[start : start + length], loss
        )
    return total
