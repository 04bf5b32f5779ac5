"""Runs programs on fixed arrays, and keeps the results of subtrees for the programs that follow."""

import sys
import threading
from collections import OrderedDict
from typing import Any

import numpy as np

from gp.engine import checks
from gp.trees.arrays.functions import read_only
from gp.trees.arrays.inputs import as_inputs, in_order
from gp.trees.evaluation.interpreter import value_visitor
from gp.trees.genome import Trees
from gp.trees.nodes import NODE, Nodes
from gp.trees.program import Program
from gp.trees.structure import TREE, records
from gp.trees.text.printing import text

_ENTRY_BYTES = 300  # what Python spends on an entry, besides its key and its numbers


class SubtreeCache:
    """Results by the bytes of their subtree. The least recently used go first.

    Most subtrees are met only once, and keeping their results would push the others out of the
    processor's cache. So the first time, only the key is kept.
    """

    def __init__(self, capacity: float) -> None:
        self.capacity, self.used = capacity, 0
        self._results: OrderedDict[bytes, Any] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Any:
        with self._lock:
            if (result := self._results.get(key)) is not None:
                self._results.move_to_end(key)
            return result

    def offer(self, key: bytes, result: Any) -> None:
        with self._lock:
            if key in self._results:
                self.used -= _size(key, self._results.pop(key))
            else:
                result = None
            self._results[key] = result
            self.used += _size(key, result)
            while self.used > self.capacity:
                self.used -= _size(*self._results.popitem(last=False))


def _size(key: bytes, result: Any) -> int:
    return _ENTRY_BYTES + len(key) + (getattr(result, "nbytes", 0) or sys.getsizeof(result))


class SharedCalls:
    """What `Trees.compiled_on` gives for a set of arrays."""

    def __init__(self, trees: Trees, inputs: Any, memory: float) -> None:
        vocabulary = trees.vocabulary
        if vocabulary.structure != TREE:
            raise TypeError("compiled_on needs plain trees, with one output and no shared results")
        self.trees, self.memory = trees, checks.real_number("memory", memory, 0)
        values = as_inputs(in_order("inputs", inputs, vocabulary), vocabulary)
        # Copies, as an edit by their owner would leave the cache out of date.
        self.inputs = [read_only(v.copy()) if isinstance(v, np.ndarray) else v for v in values]
        self.cache = SubtreeCache(self.memory * 1e6)
        self._visit = value_visitor(vocabulary, self.inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedCalls, (self.trees, self.inputs, self.memory)

    def __call__(self, program: Program | str) -> Any:
        return self.result_of(self.trees.pack_to_score([program])[0])

    def result_of(self, row: Nodes) -> Any:
        row = row[: row.item(0)[1]]
        try:
            return self._evaluate(row.tobytes())
        except Exception as error:
            error.add_note(f"in the program {text(row, self.trees.vocabulary)[:2000]}")
            raise

    def _evaluate(self, packed: bytes) -> Any:
        """From the root down, so that nothing below a cached subtree is visited."""
        nodes, symbols, at = records(packed), self.trees.vocabulary.symbols, 0
        open_calls: list[tuple[int, bytes, list[Any]]] = []
        while True:
            op, span, value = nodes[at]
            key = packed[at * NODE.itemsize : (at + span) * NODE.itemsize]
            if span == 1:
                result = self._visit(op, symbols[op], value, [])
            elif (result := self.cache.get(key)) is None:
                open_calls.append((op, key, []))
                at += 1
                continue
            at += span
            while open_calls:
                op, key, arguments = open_calls[-1]
                arguments.append(result)
                if len(arguments) < len(symbols[op].takes):
                    break
                open_calls.pop()
                result = read_only(self._visit(op, symbols[op], 0.0, arguments))
                self.cache.offer(key, result)
            else:
                return result
