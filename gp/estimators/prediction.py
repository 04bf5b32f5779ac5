"""Running formulas on a user's table."""

from collections.abc import Sequence

import numpy as np

from gp.engine.pareto import Floats
from gp.engine.threads import run_slices, thread_count
from gp.estimators.inputs import Inputs, Table
from gp.formulas.table import require_finite
from gp.trees.program import Program

_BLOCK_ROWS = 32_768  # checked, gathered and computed while they are in the cache


def outputs(
    programs: Sequence[Program], inputs: Inputs, table: Table, n_jobs: int | None
) -> Floats:
    """A row of results for each program. Only the inputs that they read are converted."""
    columns, machine = inputs.read(table), programs[0].vocabulary.machine()
    trees = [program.row for program in programs]
    used = {op for tree in trees for op in tree["op"].tolist() if op < len(inputs.names)}
    # scikit-learn wants all of an array checked. A DataFrame's other columns are never touched.
    whole = isinstance(table, np.ndarray)
    checked = range(len(columns)) if whole else sorted({inputs.sources[op][0] for op in used})
    parts = [table] if whole else [columns[index] for index in checked]
    results = np.empty((len(trees), len(table)))

    def work(rows: slice) -> None:
        block = [np.empty(0)] * len(inputs.names)
        if not all(np.isfinite(part[rows]).all() for part in parts):
            for index in checked:
                require_finite(columns[index], f"column {inputs.columns[index].name!r}")
        for op in used:
            source, label = inputs.sources[op]
            values = columns[source][rows]
            block[op] = np.ascontiguousarray(values if label is None else values == label, float)
        for result, tree in zip(results[:, rows], trees, strict=True):
            result[:] = machine.outputs(tree, block, len(result), 1)

    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, len(table), _BLOCK_ROWS)]
    run_slices(work, blocks, thread_count(n_jobs) if machine.compiled else 1)
    return results
