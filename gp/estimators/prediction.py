"""Running formulas on a user's table."""

from collections.abc import Mapping, Sequence

import numpy as np

from gp.engine.genome import Floats
from gp.engine.parallel.threads import run_slices, thread_count
from gp.estimators.frames import Table, require_finite_rows
from gp.estimators.inputs import Inputs
from gp.trees.evaluation.strided import compute_strided
from gp.trees.program import Program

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
            read = {op: block[op] for op in ops}
            finite = finite and compute_strided(evaluator, tree, read, out)
        if not finite:
            for index in checked:
                name = f"column {inputs.columns[index].name!r}"
                require_finite_rows(inputs.read(table, index), name, table)

    size = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // max(1, len(checked), len(used)))
    blocks = [slice(start, start + size) for start in range(0, len(table), size)]
    run_slices(work, blocks, thread_count(n_jobs) if evaluator.compiled else 1)
    return results
