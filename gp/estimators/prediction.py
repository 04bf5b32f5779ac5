"""Running formulas on a user's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    by_row = isinstance(table, np.ndarray) and table.flags.c_contiguous
    results = np.empty((len(trees), len(table)))

    def work(rows: slice) -> None:
        block = [np.empty(0)] * len(inputs.names)
        if not all(_surely_finite(each[rows]) for each in ([table] if by_row else columns)):
            for column, values in zip(inputs.columns, columns, strict=True):
                if not np.isfinite(values[rows]).all():
                    require_finite(values, f"column {column.name!r}")
        for op in used:
            source, label = inputs.sources[op]
            values = columns[source][rows]
            block[op] = np.ascontiguousarray(values if label is None else values == label, float)
        for result, tree in zip(results[:, rows], trees, strict=True):
            result[:] = machine.outputs(tree, block, len(result), 1)

    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, len(table), _BLOCK_ROWS)]
    run_slices(work, blocks, thread_count(n_jobs) if machine.compiled else 1)
    return results


def _surely_finite(values: NDArray[Any]) -> bool:
    return values.dtype.kind != "f" or bool(np.isfinite(values).all())
