"""A formula's values and derivatives on a tile of rows, by reverse-mode differentiation."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.ops import OpTable
from gp.formulas.expression.workspace import MAX_CONSTANTS, Tiles
from gp.trees.evaluation.tape import aligned_rows
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import call_loop, pointer
from primitives.compiler.jit import inner, int64, summing

TILE_ROWS = 128
SPARE_TILES = 4
"""A thread's tiles are these, then one for each parameter, then two for each node."""

_FIRST_NODE_TILE = SPARE_TILES + MAX_CONSTANTS


class KernelData(NamedTuple):
    """The data that a kernel works on."""

    op_table: OpTable
    """With the addresses of this data's columns."""
    target: Floats
    root_weights: Floats
    """Square roots of the rows' weights. The weights sum to 1."""
    loss: tuple[int, int, int]
    """From `Loss.loops`."""


def tile_memory(width: int) -> Floats:
    """For trees of up to `width` nodes."""
    return aligned_rows(_FIRST_NODE_TILE + 2 * width, TILE_ROWS, np.empty(0))


@inner
def tile_at(tiles: Tiles, index: int) -> int:
    return tiles.memory + index * (8 * TILE_ROWS)


@inner
def forward(tree: Nodes, op_table: OpTable, tiles: Tiles, start: int, count: int) -> None:
    """Compute every node on `count` rows from `start`."""
    values, operands = tiles.values, tiles.operands
    for index in range(tree[0]["span"] - 1, -1, -1):
        op = op_table[tree[index]["op"]]
        if op.column:
            values[index] = op.column + 8 * start
            continue
        values[index] = operands[0] = tile_at(tiles, _FIRST_NODE_TILE + 2 * index)
        if op.loop:
            child = index + 1
            for argument in range(op.arity):
                operands[1 + argument] = values[child]
                child += tree[child]["span"]
            call_loop(op.loop, int64(operands.ctypes.data), count)
        elif start == 0:  # a number's tile lasts through the later rows
            out, number = pointer(values[index], 0.0), tree[index]["value"]
            for row in range(count):
                out[row] = number


@inner
def _backward(tree: Nodes, op_table: OpTable, tiles: Tiles, count: int) -> None:
    """From the root's adjoint, those of the wanted nodes."""
    values, adjoints, operands, wanted = tiles.values, tiles.adjoints, tiles.operands, tiles.wanted
    for index in range(tree[0]["span"]):
        op = op_table[tree[index]["op"]]
        if not wanted[index]:
            continue
        operands[1], operands[2], child = adjoints[index], values[index], index + 1
        for argument in range(op.arity):
            operands[3 + argument] = values[child]
            child += tree[child]["span"]
        child = index + 1
        for argument in range(op.arity):
            adjoints[child], slope = adjoints[index], op.partials[argument]
            if wanted[child] and slope:
                adjoints[child] = operands[0] = tile_at(tiles, _FIRST_NODE_TILE + 2 * child + 1)
                call_loop(slope, int64(operands.ctypes.data), count)
            child += tree[child]["span"]


@inner
def _add_adjoint(node: int, first: int, tiles: Tiles, count: int) -> None:
    """The derivative by a shared parameter is the sum over its nodes, and is kept at the first."""
    extra, so_far = pointer(tiles.adjoints[node], 0.0), pointer(tiles.adjoints[first], 0.0)
    tiles.adjoints[first] = tile_at(tiles, _FIRST_NODE_TILE + 2 * first + 1)
    total = pointer(tiles.adjoints[first], 0.0)
    for row in range(count):
        total[row] = so_far[row] + extra[row]


@inner
def _of_prediction(loop: int, out: int, target: Floats, tiles: Tiles, count: int) -> int:
    """Run one of the loss's loops into the tile at `out`, and return that."""
    operands = tiles.operands
    operands[0], operands[1], operands[2] = out, tiles.values[0], int64(target.ctypes.data)
    call_loop(loop, int64(operands.ctypes.data), count)
    return out


@summing
def tile_loss(data: KernelData, tiles: Tiles, start: int, count: int) -> float:
    """These rows' share of the loss, after `forward`."""
    losses = _of_prediction(data.loss[0], tile_at(tiles, 0), data.target[start:], tiles, count)
    each, root_weights, total = pointer(losses, 0.0), data.root_weights[start:], 0.0
    for row in range(count):
        total += root_weights[row] * root_weights[row] * each[row]
    return total


@inner
def differentiate(tree: Nodes, data: KernelData, tiles: Tiles, start: int, count: int) -> int:
    """Fill the wanted adjoints after `forward`. Returns the tile of working residuals.

    Both are multiplied by the roots of the weights.
    """
    target, root_weights = data.target[start:], data.root_weights[start:]
    tiles.adjoints[0] = root = _of_prediction(data.loss[1], tile_at(tiles, 0), target, tiles, count)
    residuals = _of_prediction(data.loss[2], tile_at(tiles, 1), target, tiles, count)
    weights, working = pointer(root, 0.0), pointer(residuals, 0.0)
    for row in range(count):
        weights[row] *= root_weights[row]
        working[row] *= weights[row]
    _backward(tree, data.op_table, tiles, count)
    for index in range(tree[0]["span"] if tiles.has_gaps else 0):
        derivatives = pointer(tiles.adjoints[index], 0.0)
        for row in range(count if tiles.wanted[index] else 0):
            derivatives[row] = derivatives[row] if abs(derivatives[row]) < math.inf else 0.0
    for repeat in range(tiles.repeats):
        _add_adjoint(tiles.repeated[repeat, 0], tiles.repeated[repeat, 1], tiles, count)
    return residuals


@summing
def add_dots(address: int, others: Integers, length: int, count: int, sums: Floats) -> None:
    """Add one tile's dot product with each of the first `length` others to `sums`.

    They go four at a time, which spares most loads. So `sums` needs three spare places.
    """
    left, last = pointer(address, 0.0), length - 1
    for at in range(0, length, 4):
        a, b = pointer(others[at], 0.0), pointer(others[min(at + 1, last)], 0.0)
        c, d = pointer(others[min(at + 2, last)], 0.0), pointer(others[min(at + 3, last)], 0.0)
        with_a = with_b = with_c = with_d = 0.0
        for row in range(count):
            with_a += left[row] * a[row]
            with_b += left[row] * b[row]
            with_c += left[row] * c[row]
            with_d += left[row] * d[row]
        sums[at] += with_a
        sums[at + 1] += with_b
        sums[at + 2] += with_c
        sums[at + 3] += with_d


@summing
def magnitude(address: int, count: int) -> float:
    """The mean absolute value of a tile."""
    values, total = pointer(address, 0.0), 0.0
    for row in range(count):
        total += abs(values[row])
    return total / count
