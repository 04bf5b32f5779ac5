"""Runs one primitive set's programs on columns of numbers."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gp.engine.parallel.threads import run_slices, thread_count
from gp.engine.warnings import warn
from gp.trees.evaluation.tape import (
    TILE_ROWS,
    Instructions,
    loop_tag,
    new_tape,
    record,
    row_address,
    run_tile,
)
from gp.trees.nodes import NODE, Integers, Nodes
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import kernel
from primitives.compiler.loops import interrupts_deferred, raise_failure
from primitives.compiler.whole_arrays import needs_whole_arrays

Outcome = TypeVar("Outcome")

_NODE_ROWS_PER_SLICE = 4_000_000  # about what repays waking a thread


class SlowPrimitiveWarning(UserWarning):
    """A function in the primitive set runs at Python's speed."""


class TapeEvaluator:
    """The addresses of a set's loops for one dtype. Call kernels that use them through `run`."""

    def __init__(self, vocabulary: Vocabulary, dtype: Any) -> None:
        vocabulary.require_tiled()
        self.dtype, self._outputs = dtype, vocabulary.structure.outputs
        loops = np.array(list(map(loop_tag, vocabulary.symbols)), np.int64)
        self.instructions = Instructions(vocabulary.arities, loops)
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
        scalars = [symbol.scalar for symbol in self._functions.values()]
        self._pure = not vocabulary.structure.subroutines and all(r.inlinable for r in scalars)

    def can_share(self) -> bool:
        """Whether common subexpressions may be computed once: every function is pure."""
        self.refresh()
        return self._pure and self.compiled

    def refresh(self) -> None:
        """Fall back to Python for any function that reads a global which has changed."""
        for op in [op for op in self._watched if self._functions[op].scalar.obstacle]:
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
        return self.all_outputs(row, columns, count, n_jobs)[0]

    def all_outputs(
        self, row: Nodes, columns: Sequence[NDArray[Any]], count: int, n_jobs: int | None = None
    ) -> NDArray[Any]:
        """The same, with a row for each of the program's outputs."""
        out, addresses = np.empty((self._outputs, count), self.dtype), addresses_of(columns)
        tree = _writable(row)
        self.refresh()
        threads = thread_count(n_jobs) if self.compiled else 1
        slices = max(1, min(threads, count * len(row) // _NODE_ROWS_PER_SLICE))
        edges = [count * index // slices for index in range(slices + 1)]

        def work(part: slice) -> None:
            self.run(_outputs, tree, self.instructions, addresses, part.start, part.stop, out)

        run_slices(work, list(map(slice, edges, edges[1:])), threads)
        return out

    def on_table(self, row: Nodes, table: NDArray[Any]) -> NDArray[Any]:
        """The same in this thread, with less to prepare: the columns are the rows of one array."""
        count = table.shape[1]
        out, tree = np.empty((self._outputs, count), self.dtype), _writable(row)
        self.run(_outputs, tree, self.instructions, _row_addresses(table), 0, count, out)
        return out

    def _link(self, op: int) -> None:
        symbol = self._functions[op]
        self.instructions.loops[op] = symbol.scalar.loop(self.dtype)
        if symbol.scalar.obstacle:
            report_obstacle(symbol)
            self.compiled = False
        elif symbol.scalar.watched:
            self._watched.append(op)


def report_obstacle(symbol: Symbol) -> None:
    """Warn that its loop runs in Python, or raise if it was not written for single numbers."""
    if needs_whole_arrays(symbol.meaning, len(symbol.takes)):
        raise TypeError(
            f"{symbol.label} gives other results on a whole array than on its elements, and would "
            "be given one number at a time. If that is meant, annotate its arguments as float. If "
            "it needs whole arrays, annotate its arguments and result as np.ndarray, and give the "
            "set's inputs and output that type"
        )
    message = f"{symbol.label} runs at Python's speed, because it {symbol.scalar.obstacle}"
    warn(message, SlowPrimitiveWarning)


def addresses_of(columns: Sequence[NDArray[Any]] | NDArray[Any]) -> Integers:
    """Where each column starts. The caller keeps the columns alive."""
    return np.array([column.ctypes.data for column in columns], np.int64)


def _writable(row: Nodes) -> Nodes:
    """A copy, as Numba would compile again for a read-only array. `row.copy()` is slower."""
    return np.frombuffer(bytearray(row.tobytes()), NODE)


@kernel
def _row_addresses(table: NDArray[Any]) -> Integers:
    addresses = np.empty(len(table), np.int64)
    for index in range(len(table)):
        addresses[index] = row_address(table, index)
    return addresses


@kernel
def _outputs(
    tree: Nodes,
    instructions: Instructions,
    columns: Integers,
    first: int,
    stop: int,
    out: NDArray[Any],
) -> None:
    tape = new_tape(np.int64(tree[0]["span"]), stop - first, out[0])
    outputs = record(tape, tree, instructions, columns, first)
    addresses = np.empty(len(out), np.int64)
    for start in range(first, stop, TILE_ROWS):
        for output in range(len(out)):
            addresses[output] = tape.code[outputs + output]  # `run_tile` advances an input's
        run_tile(tape, min(TILE_ROWS, stop - start))
        for output in range(len(out)):
            part = out[output, start : min(start + TILE_ROWS, stop)]
            results = pointer(addresses[output], out.dtype.type(0))
            for row in range(len(part)):
                part[row] = results[row]
