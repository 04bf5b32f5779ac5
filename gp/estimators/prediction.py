"""Running formulas on a user's table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Floats
from gp.engine.parallel.threads import run_slices, thread_count
from gp.estimators.frames import Table, require_finite_rows
from gp.estimators.inputs import Inputs
from gp.trees.evaluation.evaluator import addresses_of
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
from gp.trees.program import Program
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, kernel

_BLOCK_CELLS = 2**19  # converted, checked and computed while they are in the cache
_MIN_BLOCK_ROWS = 4096


def outputs(
    programs: Sequence[Program],
    own_constants: Sequence[Mapping[str, Floats]],
    inputs: Inputs,
    table: Table,
    n_jobs: int | None,
) -> Floats:
    """A row of results for each program. Only the inputs that they read are converted."""
    evaluator = programs[0].vocabulary.evaluator()
    trees = [np.array(program.row) for program in programs]
    reads = list(map(inputs.read_by, programs))
    used = set().union(*reads)
    # A new label is refused even in a column that no formula reads: they may not hold for it.
    needed = {inputs.sources[op][0] for op in used}
    needed |= {index for index, column in enumerate(inputs.columns) if column.labels}
    columns = {index: inputs.read(table, index) for index in sorted(needed)}
    # scikit-learn wants all of an array checked. A DataFrame's other columns are never touched.
    whole = isinstance(table, np.ndarray)
    checked = range(len(inputs.columns)) if whole else columns.keys()
    results = np.empty((len(trees), len(table)))

    def cells(op: int, rows: slice) -> Floats:
        source, label = inputs.sources[op]
        values = columns[source][rows]
        return np.require(values if label is None else values == label, float, "A")

    def work(rows: slice) -> None:
        finite = (
            not whole
            or len(used) == len(checked) == len(inputs.names)
            or np.isfinite(table[rows]).all()
        )
        block = {op: cells(op, rows) for op in used if inputs.sources[op][0] != inputs.groups}
        for tree, ops, own, out in zip(trees, reads, own_constants, results[:, rows], strict=True):
            for name, values in own.items():
                op = inputs.names.index(name)
                block[op] = values[columns[inputs.sources[op][0]][rows]]
            places = _places(ops, [block[op] for op in ops])
            job = (tree, evaluator.instructions, len(inputs.names), places, out)
            finite = finite and evaluator.run(_compute, *job)
        if not finite:
            for index in checked:
                name = f"column {inputs.columns[index].name!r}"
                require_finite_rows(inputs.read(table, index), name, table)

    size = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // max(1, len(checked), len(used)))
    blocks = [slice(start, start + size) for start in range(0, len(table), size)]
    run_slices(work, blocks, thread_count(n_jobs) if evaluator.compiled else 1)
    return results


def _places(ops: list[int], columns: list[Floats]) -> Integers:
    """Three rows: the inputs' ops, their addresses, and the steps from one number to the next."""
    steps = [column.strides[0] // column.itemsize for column in columns]
    return np.array([ops, addresses_of(columns), steps], np.int64)


@kernel
def _compute(
    tree: Nodes, instructions: Instructions, inputs: int, places: Integers, out: NDArray[Any]
) -> bool:
    """Fill `out`, reading the inputs where they lie. False if one of them is not finite."""
    tiles, addresses = aligned_rows(places.shape[1], TILE_ROWS, out), np.zeros(inputs, np.int64)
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
