"""The mean squared errors of a population on a table, with no column of results ever stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.engine.pareto import Floats
from gp.trees.evaluation.common_subexpressions import (
    assign_tiles,
    build_graph,
    link,
    new_graph,
    run_tree,
)
from gp.trees.evaluation.evaluator import TapeEvaluator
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
_MIN_GRAPH_ROWS = 1000  # on fewer, finding common subexpressions costs more than it saves
_MAX_GRAPH_NODES = 2**14  # which bounds its memory
_GRAPH_TILE_BYTES = 8192
_REBUILD_COST_IN_TILES = 1  # adding a tree to a graph takes about as long as running it on one


def mean_squared_errors(
    evaluator: TapeEvaluator, rows: Nodes, columns: Integers, target: NDArray[Any]
) -> Floats:
    """Infinity for a program with any result that is not finite.

    A program's error does not depend on which others are scored with it.
    """
    table = evaluator.instructions, columns, target
    if len(target) < _MIN_GRAPH_ROWS or not evaluator.can_share():
        return evaluator.run(_tape_errors, rows, *table)
    groups = np.array_split(rows, 1 + rows["span"][:, 0].sum() // _MAX_GRAPH_NODES)
    return np.concatenate([evaluator.run(_graph_errors, group, *table) for group in groups])


@summing
def _squared_error(address: int, target: NDArray[Any]) -> float:
    total = target.dtype.type(0)
    results = pointer(address, total)
    for row in range(len(target)):
        residual = results[row] - target[row]
        total += residual * residual
    return total


@kernel
def _tape_errors(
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
def _graph_errors(
    rows: Nodes, instructions: Instructions, columns: Integers, target: NDArray[Any]
) -> Floats:
    """The same from one graph, which is rebuilt without the non-finite trees when that pays."""
    graph, step = new_graph(rows, instructions, target), _GRAPH_TILE_BYTES // target.itemsize
    totals, finite = np.zeros(len(rows)), np.empty(len(rows), np.bool_)
    for index in range(len(rows)):
        finite[index] = True
    start, left = int64(0), len(rows)
    while left and start < len(target):
        build_graph(graph, rows, finite, instructions, len(columns))
        tiles = aligned_rows(assign_tiles(graph, instructions), step, target)
        link(graph, instructions, columns, tiles)
        built_with = left
        while start < len(target):
            part = target[start : start + step]
            for index in range(len(rows)):
                results = run_tree(graph, index, start, len(part))
                if finite[index]:
                    totals[index] += _squared_error(results, part) / len(target)
                    if not totals[index] < np.inf:
                        totals[index], finite[index], left = np.inf, False, left - 1
            start += step
            if (built_with - left) * (len(target) - start) > _REBUILD_COST_IN_TILES * step * left:
                break
        tiles[0, 0] = 0  # keeps them alive: Numba frees an array after its last use
    return totals
