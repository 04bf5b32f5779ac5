"""Runs one primitive set's programs on columns of numbers."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gp.engine.threads import run_slices, thread_count
from gp.trees.nodes import Integers, Nodes
from gp.trees.tape import TILE_ROWS, Instructions, new_tape, record, run_tile
from gp.trees.vocabulary import Kind, Vocabulary
from primitives.addresses import pointer
from primitives.jit import kernel
from primitives.loops import interrupts_deferred, raise_failure

Outcome = TypeVar("Outcome")

_NODE_ROWS_PER_SLICE = 4_000_000  # about what repays waking a thread


class SlowPrimitiveWarning(UserWarning):
    """A function in the primitive set runs at Python's speed."""


class Machine:
    """The table of a set's loops for one precision. Call kernels that use it through `run`."""

    def __init__(self, vocabulary: Vocabulary, dtype: Any) -> None:
        if not vocabulary.numeric:
            raise TypeError("pset must have only float and bool types to run on a table")
        self.dtype = dtype
        self.instructions = Instructions(vocabulary.arities, np.zeros_like(vocabulary.arities))
        self.compiled = True
        """Whether no loop calls back into Python."""
        self._functions = {
            op: symbol
            for op, symbol in enumerate(vocabulary.symbols)
            if symbol.kind is Kind.FUNCTION
        }
        self._watched: list[int] = []
        for op in self._functions:
            self._link(op)

    def refresh(self) -> None:
        """Move to Python any function whose compiled form holds a value that has changed."""
        for op in [op for op in self._watched if self._functions[op].routine.obstacle]:
            self._watched.remove(op)
            self._link(op)

    def run(self, work: Callable[..., Outcome], *arguments: Any) -> Outcome:
        """Call a kernel, and raise what a primitive raised inside it."""
        if self._watched:
            self.refresh()
        if self.compiled:
            outcome = work(*arguments)
        else:
            with interrupts_deferred():
                outcome = work(*arguments)
        raise_failure()
        return outcome

    def outputs(
        self, row: Nodes, columns: Sequence[NDArray[Any]], count: int, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """One program's results on `count` rows of contiguous columns of this precision."""
        out, addresses = np.empty(count, self.dtype), addresses_of(columns)
        self.refresh()
        threads = thread_count(n_jobs) if self.compiled else 1
        pieces = max(1, min(threads, count * len(row) // _NODE_ROWS_PER_SLICE))
        edges = [count * piece // pieces for piece in range(pieces + 1)]

        def work(part: slice) -> None:
            self.run(_outputs, row, self.instructions, addresses, part.start, out[part])

        run_slices(work, list(map(slice, edges, edges[1:])), threads)
        return out

    def _link(self, op: int) -> None:
        symbol = self._functions[op]
        self.instructions.loops[op] = symbol.routine.loop(self.dtype)
        if obstacle := symbol.routine.obstacle:
            self.compiled = False
            message = f"{symbol.label} runs at Python's speed, because it {obstacle}"
            warnings.warn(message, SlowPrimitiveWarning, stacklevel=2)
        elif symbol.routine.watched:
            self._watched.append(op)


def addresses_of(columns: Sequence[NDArray[Any]] | NDArray[Any]) -> Integers:
    """Where each column starts. The caller keeps the columns alive."""
    return np.array([column.ctypes.data for column in columns], np.int64)


@kernel
def _outputs(
    tree: Nodes, instructions: Instructions, columns: Integers, first_row: int, out: NDArray[Any]
) -> None:
    tape = new_tape(np.int64(tree[0]["span"]), len(out), out)
    record(tape, tree, instructions, columns, first_row)
    for start in range(0, len(out), TILE_ROWS):
        part = out[start : start + TILE_ROWS]
        results = pointer(run_tile(tape, len(part)), out.dtype.type(0))
        for row in range(len(part)):
            part[row] = results[row]


@kernel
def one_output(tree: Nodes, arities: Integers, loops: Integers, inputs: Any) -> float:
    """A program's result for one tuple of floats, with a spare one at its end."""
    cells = np.empty(len(inputs))
    columns = np.empty(len(inputs) - 1, np.int64)
    for index in range(len(columns)):
        cells[index], columns[index] = inputs[index], np.int64(cells.ctypes.data) + 8 * index
    tape = new_tape(np.int64(tree[0]["span"]), len(cells[:1]), cells)
    record(tape, tree, Instructions(arities, loops), columns, 0)
    cells[-1] = pointer(run_tile(tape, 1), 0.0)[0]
    return cells[-1]
