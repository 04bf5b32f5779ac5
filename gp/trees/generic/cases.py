"""Cases laid out for the interpreter, and the memory in which each thread runs programs on them."""

import math
import reprlib
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.trees.generic.arena import decode, encode
from gp.trees.generic.code import Code, running
from gp.trees.generic.interpreter import (
    MEMO,
    MEMOS,
    OP,
    ROOT,
    SITE,
    Workspace,
    compiled_evaluate,
    link,
    run,
)
from gp.trees.generic.scopes import scopes_of
from gp.trees.genome import Trees
from gp.trees.nodes import MAX_NODES, Nodes
from gp.trees.program import Program
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import int64, kernel
from primitives.compiler.loops import interrupts_deferred, raise_failure
from primitives.generic.primitive_set import is_storable
from primitives.generic.runtime.memory import MACHINE, MAX_LENGTH, UNKNOWN
from primitives.generic.runtime.text import character_table
from primitives.generic.types import NAMES, TUPLE, has_type, plain, zero

MAX_STEPS = 2**23
"""Of one run, on however many cases. Each may take a cell of the arena."""
_KEPT_CELLS = 2**20  # of earlier runs, for their memos; a function that runs in Python gets none


class Cases:
    """Rows of inputs. Any values after a row's inputs are stored too, in `extras`.

    `unbound` has, for each row, what the first variable of each type is outside a loop, and then
    the second.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        rows: Sequence[Sequence[Any]],
        unbound: Sequence[Sequence[Any]] | None = None,
    ) -> None:
        self.vocabulary, self.code = vocabulary, vocabulary.cached(Code, vocabulary.pooled)
        cells, count = list(self.code.cells), len(vocabulary.inputs)
        unbound = unbound or [[zero(code) for code in range(TUPLE)] * 2] * len(rows)
        whole = ([*row[:count], *own, *row[count:]] for row, own in zip(rows, unbound, strict=True))
        table = np.array([[encode(value, cells) for value in row] for row in whole]).T.copy()
        self._inputs, self.extras = np.split(table, [count + 2 * TUPLE])
        self._cells = np.array(cells)
        constants = [v for symbol in vocabulary.symbols for v in (symbol.meaning, *symbol.pool)]
        texts = (v for row in (*rows, constants) for v in row if isinstance(v, str | list))
        text = "".join({each for v in texts for each in v if isinstance(each, str)})
        last = max("a" + text + text.upper() + text.lower())
        self._characters = character_table(1 << max(9, ord(last).bit_length()))
        self._local = threading.local()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a kernel whose last argument is the `Workspace`."""
        if not hasattr(self._local, "memory"):
            self._local.memory = self._new_memory()
        work, running.cells = self._local.memory
        running.machine = work.machine.view(np.recarray)[0] if self.code.calls_python else None
        with interrupts_deferred() if self.code.calls_python else nullcontext():
            result = function(*arguments, work)
        raise_failure()
        return result

    def _new_memory(self) -> tuple[Workspace, Floats]:
        kept, free = 0 if self.code.calls_python else _KEPT_CELLS, len(self._cells)
        cells = np.empty(free + kept + MAX_STEPS)  # only what is touched takes memory
        cells[:free] = self._cells
        machine, root, memos = np.zeros(1, MACHINE), np.zeros(1, ROOT), np.zeros(MEMOS, MEMO)
        machine["cells"], machine["characters"] = cells.ctypes.data, self._characters.ctypes.data
        machine["character_count"], machine["top"] = len(self._characters) - 1, free
        root["machine"], root["stride"] = machine.ctypes.data, self._inputs.strides[0]
        root["evaluate"] = compiled_evaluate().address
        root["memos"], root["kept_cells"] = memos.ctypes.data, kept
        ops, scopes = np.asarray(self.code.ops).view(OP), self.vocabulary.cached(scopes_of)
        sites = np.empty(MAX_NODES, SITE)
        results = np.zeros(len(self.vocabulary.pset.outputs), np.int64)
        work = Workspace(ops, scopes, machine, root, sites, self._inputs, results, memos, free)
        return work, cells


class CompiledCalls:
    """What `Trees.compiled_on` gives."""

    def __init__(self, trees: Trees, rows: Sequence[Sequence[Any]]) -> None:
        if not trees.vocabulary.generic:
            raise TypeError(
                f"compiled_on needs a gp.GenericSet or a set of np.ndarray, not {trees.pset!r}"
            )
        codes = list(trees.pset.inputs.values())
        rows = [list(map(plain, row)) for row in rows]
        for position, row in enumerate(rows):
            is_typed = len(row) == len(codes) and all(map(has_type, row, codes))
            if not (is_typed and all(map(is_storable, row))):
                raise TypeError(
                    f"rows[{position}] must have {', '.join(NAMES[code] for code in codes)}, with "
                    f"finite numbers within ±2**52, not {reprlib.repr(row)}"
                )
        self._trees, self._rows, self._cases = trees, rows, dict[int, Cases]()

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledCalls, (self._trees, self._rows)

    def __call__(self, program: Program | str) -> list[Any]:
        vocabulary, genes = self._trees.vocabulary, self._trees.pack_to_score([program])
        self._trees.check_output(genes)
        if not self._rows:
            return []
        if vocabulary.pooled not in self._cases:  # the program may have brought a new constant
            self._cases = {vocabulary.pooled: Cases(vocabulary, self._rows)}
        codes = vocabulary.pset.outputs
        table = np.full((len(self._rows), len(codes)), UNKNOWN)
        self._cases[vocabulary.pooled].call(_run_once, genes[0], table)

        def result(values: list[float]) -> Any:
            if not all(map(math.isfinite, values)):
                return sum(map(abs, values))
            each = tuple(map(partial(decode, cells=running.cells), values, codes))
            return each if len(each) > 1 else each[0]

        return list(map(result, table.tolist()))


@kernel
def _run_once(tree: Nodes, table: Floats, work: Workspace) -> None:
    link(tree, work)
    if run(tree, work, int64(0), len(table), int64(MAX_STEPS), int64(MAX_LENGTH)):
        for case in range(len(table)):
            for output in range(table.shape[1]):
                table[case, output] = pointer(work.results[output], 0.0)[case]
