"""Runs a program on columns that need not be contiguous, and checks them on the way."""

from collections.abc import Mapping

import numpy as np

from gp.engine.genome import Floats
from gp.trees.evaluation.evaluator import TapeEvaluator, addresses_of
from gp.trees.evaluation.tape import (
    TILE_ROWS,
    Instructions,
    aligned_rows,
    entry,
    execute,
    new_tape,
    record,
)
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64, kernel


def compute_strided(
    evaluator: TapeEvaluator, tree: Nodes, columns: Mapping[int, Floats], out: Floats
) -> bool:
    """Fill `out` from the columns that the tree reads, by op. False if one is not finite."""
    steps = [column.strides[0] // column.itemsize for column in columns.values()]
    places = np.array([list(columns), addresses_of(list(columns.values())), steps], np.int64)
    inputs = max(columns, default=-1) + 1
    return evaluator.run(_compute, tree, evaluator.instructions, inputs, places, out)


@kernel
def _compute(
    tree: Nodes, instructions: Instructions, inputs: int, places: Integers, out: Floats
) -> bool:
    """`places` has the inputs' ops, their addresses, and the steps from number to number."""
    tiles = aligned_rows(places.shape[1], int64(TILE_ROWS), out)
    addresses = np.zeros(inputs, np.int64)
    for index in range(len(tiles)):
        addresses[places[0, index]] = tiles[index].ctypes.data
    tape = new_tape(np.int64(tree[0]["span"]), len(out), out)
    record(tape, tree, instructions, addresses, np.int64(0))
    for start in range(0, len(out), TILE_ROWS):
        part = out[start : start + TILE_ROWS]
        for index in range(len(tiles)):
            address, step = places[1, index], places[2, index]
            if not _gather(address + start * step * out.itemsize, step, tiles[index], len(part)):
                return False
        at = execute(np.int64(tape.code.ctypes.data), entry(tape), len(part), np.float64(0))
        results = pointer(at, np.float64(0))
        for row in range(len(part)):
            part[row] = results[row]
    return True


@inner
def _gather(address: int, step: int, tile: Floats, rows: int) -> bool:
    """Copy a column's next rows to a tile, and say whether all are finite."""
    column, spoilt = pointer(address, np.float64(0)), 0
    if step == 1:  # a loop of its own, which is vectorised
        for row in range(rows):
            tile[row] = value = column[row]
            spoilt += value - value != 0
    else:
        for row in range(rows):
            tile[row] = column[row * step]
        for row in range(rows):
            spoilt += tile[row] - tile[row] != 0
    return spoilt == 0
