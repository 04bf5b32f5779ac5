"""A formula's values and derivatives on a tile of rows: one sweep up the tree and one down."""

from typing import NamedTuple

import numpy as np

from gp.engine.pareto import Floats
from gp.formulas.language import Calculus
from gp.trees.nodes import Integers, Nodes
from gp.trees.tape import aligned_rows
from primitives.addresses import call_loop, pointer
from primitives.jit import inner, int64, summing

SWEEP_ROWS = 128
SPARE_TILES = 4


class Rows(NamedTuple):
    """The data that a kernel works on."""

    columns: Integers
    """By op, the address of its column; 0 if it has none."""
    target: Floats
    roots: Floats
    """Square roots of the rows' weights. The weights sum to 1."""


class Tiles(NamedTuple):
    """One thread's room for sweeps. The first tiles are spare; then each node has two."""

    memory: Floats
    values: Integers
    """By node, the address of its values."""
    adjoints: Integers
    """By node, the address of the weighted derivative of the formula by it."""
    wanted: Integers
    """By node, whether the sweep down has to reach it."""
    operands: Integers


def new_tiles(width: int, calculus: Calculus) -> Tiles:
    memory = aligned_rows(SPARE_TILES + 2 * width, SWEEP_ROWS, np.empty(0))
    values, adjoints, wanted = np.zeros((3, width), np.int64)
    return Tiles(memory, values, adjoints, wanted, np.zeros(calculus.slopes.shape[1] + 3, np.int64))


@inner
def tile_at(memory: Floats, index: int) -> int:
    return int64(memory.ctypes.data) + index * memory.strides[0]


@inner
def forward(
    tree: Nodes, columns: Integers, calculus: Calculus, tiles: Tiles, start: int, count: int
) -> None:
    """Compute every node on `count` rows from `start`."""
    values, operands = tiles.values, tiles.operands
    for index in range(tree[0]["span"] - 1, -1, -1):
        op = tree[index]["op"]
        if columns[op]:
            values[index] = columns[op] + 8 * start
            continue
        values[index] = operands[0] = tile_at(tiles.memory, SPARE_TILES + 2 * index)
        if calculus.loops[op]:
            child = index + 1
            for argument in range(calculus.arities[op]):
                operands[1 + argument] = values[child]
                child += tree[child]["span"]
            call_loop(calculus.loops[op], int64(operands.ctypes.data), count)
        elif start == 0:  # a number's tile lasts through the later rows
            out, number = pointer(values[index], 0.0), tree[index]["value"]
            for row in range(count):
                out[row] = number


@inner
def _backward(tree: Nodes, calculus: Calculus, tiles: Tiles, count: int) -> None:
    values, adjoints, operands = tiles.values, tiles.adjoints, tiles.operands
    for index in range(tree[0]["span"]):
        op = tree[index]["op"]
        if not tiles.wanted[index]:
            continue
        operands[1], operands[2], child = adjoints[index], values[index], index + 1
        for argument in range(calculus.arities[op]):
            operands[3 + argument] = values[child]
            child += tree[child]["span"]
        child = index + 1
        for argument in range(calculus.arities[op]):
            adjoints[child] = adjoints[index]
            if tiles.wanted[child] and calculus.slopes[op, argument]:
                adjoints[child] = operands[0] = tile_at(tiles.memory, SPARE_TILES + 2 * child + 1)
                call_loop(calculus.slopes[op, argument], int64(operands.ctypes.data), count)
            child += tree[child]["span"]


@inner
def _of_prediction(loop: int, spare: int, rows: Rows, tiles: Tiles, start: int, count: int) -> int:
    """Run one of the loss's loops into a spare tile, and return that tile's address."""
    operands = tiles.operands
    operands[0], operands[1] = tile_at(tiles.memory, spare), tiles.values[0]
    operands[2] = int64(rows.target.ctypes.data) + 8 * start
    call_loop(loop, int64(operands.ctypes.data), count)
    return operands[0]


@summing
def tile_loss(rows: Rows, calculus: Calculus, tiles: Tiles, start: int, count: int) -> float:
    """These rows' share of the loss, after `forward`."""
    losses = pointer(_of_prediction(calculus.loss[0], 0, rows, tiles, start, count), 0.0)
    roots, total = rows.roots[start:], 0.0
    for row in range(count):
        total += roots[row] * roots[row] * losses[row]
    return total


@inner
def differentiate(
    tree: Nodes, rows: Rows, calculus: Calculus, tiles: Tiles, start: int, count: int
) -> int:
    """Fill the wanted adjoints after `forward`. Returns the address of the weighted residuals."""
    tiles.adjoints[0] = _of_prediction(calculus.loss[1], 0, rows, tiles, start, count)
    residuals = _of_prediction(calculus.loss[2], 1, rows, tiles, start, count)
    stiffness, pull, roots = (
        pointer(tiles.adjoints[0], 0.0),
        pointer(residuals, 0.0),
        rows.roots[start:],
    )
    for row in range(count):
        stiffness[row] *= roots[row]
        pull[row] *= stiffness[row]
    _backward(tree, calculus, tiles, count)
    return residuals


@summing
def add_dots(address: int, others: Integers, length: int, count: int, sums: Floats) -> None:
    """Add one tile's dot product with each of the first `length` others to `sums`.

    They go four at a time, which spares most loads. So `sums` needs three spare places.
    """
    left = pointer(address, 0.0)
    for at in range(0, length, 4):
        a, b = pointer(others[at], 0.0), pointer(others[min(at + 1, length - 1)], 0.0)
        c, d = (
            pointer(others[min(at + 2, length - 1)], 0.0),
            pointer(others[min(at + 3, length - 1)], 0.0),
        )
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
