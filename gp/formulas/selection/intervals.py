"""Bounds on a formula over a box of inputs, by interval arithmetic.

No function has a rule of its own but the sine and the cosine. The others are called at the ends of
their arguments' intervals and at zero, which is where built-ins have their extremes and poles.
"""

import math

from gp.engine.genome import Floats
from gp.formulas.expression.ops import OpTable
from gp.formulas.expression.workspace import Workspace
from gp.formulas.fitting.autodiff import tile_at
from gp.formulas.shapes.interval_arithmetic import holds_phase
from gp.trees.nodes import Nodes
from primitives.compiler.addresses import call_loop, pointer
from primitives.compiler.jit import inner, int64, kernel

_VARIED = 4  # arguments at most; further ones move with these, so that the points fit in a tile


@inner
def bound(tree: Nodes, box: Floats, op_table: OpTable, workspace: Workspace, out: Floats) -> bool:
    """Whether the formula is sure to be finite.

    `box` has each input's least and greatest value. `out` gets those of each node, or NaN.
    """
    ops, tiles, operands = workspace.ops, workspace.tiles, workspace.tiles.operands
    for index in range(tree[0]["span"]):
        out[index, 0] = out[index, 1] = math.nan
    for index in range(tree[0]["span"] - 1, -1, -1):
        op, low, high = tree[index]["op"], tree[index]["value"], tree[index]["value"]
        if op < ops.constant:
            low, high = box[op, 0], box[op, 1]
        elif op_table[op].loop:
            count, child = 3 ** min(op_table[op].arity, _VARIED), index + 1
            for argument in range(op_table[op].arity):
                operands[1 + argument] = tile_at(tiles, 1 + argument)
                points, stride = pointer(operands[1 + argument], 0.0), 3 ** (argument % _VARIED)
                for row in range(count):
                    side = row // stride % 3
                    nearest_zero = min(max(0.0, out[child, 0]), out[child, 1])
                    points[row] = out[child, side] if side < 2 else nearest_zero
                child += tree[child]["span"]
            operands[0] = tile_at(tiles, 0)
            call_loop(op_table[op].loop, int64(operands.ctypes.data), count)
            results, low, high = pointer(operands[0], 0.0), math.inf, -math.inf
            for row in range(count):
                if not abs(results[row]) < math.inf:
                    return False
                low, high = min(low, results[row]), max(high, results[row])
            if op == ops.sin or op == ops.cos:
                peak, angles = (op == ops.sin) * math.pi / 2, (out[index + 1, 0], out[index + 1, 1])
                low = -1.0 if holds_phase(angles, peak + math.pi) else low
                high = 1.0 if holds_phase(angles, peak) else high
        out[index, 0], out[index, 1] = low, high
    return True


@kernel
def is_bounded(
    tree: Nodes, box: Floats, op_table: OpTable, workspace: Workspace, out: Floats
) -> bool:
    """`bound`, for Python."""
    return bound(tree, box, op_table, workspace, out)
