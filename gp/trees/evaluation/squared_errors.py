"""The mean squared errors of a population on a table, with no column of results ever stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.engine.pareto import Floats
from gp.trees.evaluation.machine import Machine
from gp.trees.evaluation.sharing import advance, assign_tiles, link, merge, new_graph
from gp.trees.evaluation.tape import (
    TILE_ROWS,
    Instructions,
    aligned_rows,
    new_tape,
    record,
    run_tile,
)
from gp.trees.nodes import Integers, Nodes
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import int64, kernel, summing

_BLOCK_BYTES = 2**18  # of data that all the trees visit before moving on, so it stays in the cache
_LEAST_SHARED_ROWS = 1000  # on fewer, finding the common subtrees costs more than it saves
_SHARED_NODES = 2**14  # in one graph, which bounds its memory
_SHARED_TILE_BYTES = 8192
_MERGING_TILES = 1  # merging a tree takes about as long as running it on this many


def mean_squared_errors(
    machine: Machine, rows: Nodes, columns: Integers, target: NDArray[Any]
) -> Floats:
    """Infinity for a program with any result that is not finite.

    A program's error does not depend on which others are scored with it.
    """
    table = machine.instructions, columns, target
    if len(target) < _LEAST_SHARED_ROWS or not machine.can_share():
        return machine.run(_separate_errors, rows, *table)
    groups = np.array_split(rows, 1 + rows["span"][:, 0].sum() // _SHARED_NODES)
    return np.concatenate([machine.run(_shared_errors, group, *table) for group in groups])


@summing
def _squared_error(address: int, target: NDArray[Any]) -> float:
    total = target.dtype.type(0)
    results = pointer(address, total)
    for row in range(len(target)):
        miss = results[row] - target[row]
        total += miss * miss
    return total


@kernel
def _separate_errors(
    rows: Nodes, instructions: Instructions, columns: Integers, target: NDArray[Any]
) -> Floats:
    tape = new_tape(rows.shape[1], len(target), target)
    tiles = _BLOCK_BYTES // ((len(columns) + 1) * target.itemsize * TILE_ROWS)
    totals, block = np.zeros(len(rows)), max(8, tiles) * TILE_ROWS
    for first_row in range(0, len(target), block):
        for index in range(len(rows)):
            if totals[index] == np.inf:
                continue
            record(tape, rows[index], instructions, columns, first_row)
            for start in range(first_row, min(first_row + block, len(target)), TILE_ROWS):
                part = target[start : start + TILE_ROWS]
                totals[index] += _squared_error(run_tile(tape, len(part)), part) / len(target)
                if not totals[index] < np.inf:
                    totals[index] = np.inf
                    break
    return totals


@kernel
def _shared_errors(
    rows: Nodes, instructions: Instructions, columns: Integers, target: NDArray[Any]
) -> Floats:
    """The same from one graph of all the trees, which is made anew once enough have failed."""
    graph, step = new_graph(rows, instructions, target), _SHARED_TILE_BYTES // target.itemsize
    totals, finite = np.zeros(len(rows)), np.empty(len(rows), np.bool_)
    for index in range(len(rows)):
        finite[index] = True
    start, left = int64(0), len(rows)
    while left and start < len(target):
        merge(graph, rows, finite, instructions, len(columns))
        tiles = aligned_rows(assign_tiles(graph, instructions), step, target)
        link(graph, instructions, columns, tiles)
        merged = left
        while start < len(target):
            part = target[start : start + step]
            for index in range(len(rows)):
                results = advance(graph, index, start, len(part))
                if finite[index]:
                    totals[index] += _squared_error(results, part) / len(target)
                    if not totals[index] < np.inf:
                        totals[index], finite[index], left = np.inf, False, left - 1
            start += step
            if (merged - left) * (len(target) - start) > _MERGING_TILES * step * left:
                break
        tiles[0, 0] = 0  # Numba would free them after their last mention
    return totals
