"""A generic set as the interpreter sees it: the steps of each function, and each leaf's value."""

import reprlib
import threading
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from gp.engine.warnings import warn
from gp.trees.evaluation.evaluator import SlowPrimitiveWarning
from gp.trees.generic import interpreter
from gp.trees.generic.arena import decode, encode
from gp.trees.generic.interpreter import OP, STEP
from gp.trees.generic.loops import ENUMERATED, SINGLE, ZIPPED, compiled_loop
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.loops import address_of, python_loop
from primitives.generic.lowering import Step, lower
from primitives.generic.primitive_set import CLASSES, MAX_ARGUMENTS, is_storable
from primitives.generic.runtime.memory import RAISES, UNKNOWN, failed
from primitives.generic.types import NAMES, TUPLE, Body, Signature, Variable, has_type

_FAILURES = (ArithmeticError, LookupError, ValueError)
"""What a function raises for arguments that it cannot take. Any other error is a bug in it."""

running = threading.local()
"""Its `machine` and `cells` are those of the kernel that this thread is in."""


class Code:
    """The table of ops, and all that its addresses point to. `_pooled` is in its cache's key."""

    def __init__(self, vocabulary: Vocabulary, _pooled: int) -> None:
        self.cells: list[float] = []
        """The start of every arena, which has the constants."""
        self.calls_python = False
        self.ops = np.zeros(len(vocabulary.symbols), OP).view(np.recarray)
        self._kept: list[Any] = []
        for number, (op, symbol) in enumerate(zip(self.ops, vocabulary.symbols, strict=True)):
            if symbol.takes:
                self._add_function(op, symbol, vocabulary.signature(symbol))
            elif symbol.kind is Kind.INPUT:
                op.kind, op.column = interpreter.VARIABLE, number
            elif isinstance(symbol.meaning, Variable):
                op.kind, op.column = interpreter.VARIABLE, vocabulary.constant + symbol.meaning.type
            elif symbol.kind is Kind.VALUE:
                op.kind, op.value = interpreter.FIXED, encode(symbol.meaning, self.cells)
            elif symbol.holds is object:
                code = CLASSES.index(symbol.gives)
                pool = [_encoded(each, code, symbol.label, self.cells) for each in symbol.pool]
                op.kind, op.pool = interpreter.POOLED, self._address(np.array(pool))
            else:
                op.kind = interpreter.NUMBER
                _encoded(symbol.holds(), CLASSES.index(symbol.gives), symbol.label, [])  # checks it

    def _address(self, array: Any) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def _add_function(self, op: Any, symbol: Symbol, signature: Signature) -> None:
        op.kind, op.arity = interpreter.FUNCTION, len(symbol.takes)
        op.bodies = sum(isinstance(kind, Body) << at for at, kind in enumerate(signature))
        if signature[-1] == TUPLE:
            return
        if steps := lower(symbol.meaning, signature):
            records = list(self._records(steps, op.arity))
        elif op.bodies:
            raise TypeError(f"{symbol.label} takes a function, so it must be one that compiles")
        else:
            self.calls_python = True
            message = f"{symbol.label} runs at Python's speed, because it is not one expression"
            warn(f"{message} of the built-ins' operations", SlowPrimitiveWarning)
            call = partial(_call_on_columns, symbol, signature)
            self._kept.append(loop := python_loop(call, [float] * op.arity, np.float64))
            records = [(address_of(loop), 0, 0, 0.0, _padded(list(range(op.arity))))]
        op.steps, op.step_count = self._address(np.array(records, STEP)), len(records)

    def _records(self, steps: list[Step], arity: int) -> Iterator[tuple[Any, ...]]:
        """A comprehension takes two: one for its body's results, and one that uses them."""
        columns, made = list(range(arity)), arity
        for operation, positions, (*takes, gives), literal in steps:
            operands = [columns[position] for position in positions]
            types = next((kind for kind in takes if not isinstance(kind, Body)), 0), gives
            if operation is None:
                yield 0, *types, encode(literal, self.cells), _padded([0])
            elif isinstance(operation.function, str):
                yield compiled_loop(operation.function).address, *types, 0.0, _padded(operands)
            else:
                if isinstance(takes[0], Body):
                    form = ZIPPED if takes[2:] else ENUMERATED if takes[0].binds[1:] else SINGLE
                    yield compiled_loop("each").address, types[0], form, 0.0, _padded(operands)
                    operands[0], made = made, made + 1
                yield operation.loop.address, *types, 0.0, _padded(operands)
            columns.append(made)
            made += 1


def _padded(operands: list[int]) -> list[int]:
    return operands + operands[-1:] * (MAX_ARGUMENTS - len(operands))


def _encoded(value: Any, code: int, source: str, cells: list[float], start: int = 0) -> float:
    if not has_type(value, code):
        raise TypeError(f"{source} must give {NAMES[code]}, but gave {reprlib.repr(value)}")
    return encode(value, cells, start) if is_storable(value) else UNKNOWN


def _call_on_columns(symbol: Symbol, signature: Signature, _: int, *columns: Any) -> list[float]:
    m, arena = running.machine, running.cells

    def call(*values: float) -> float:
        if failed(failure := sum(map(abs, values))) or m.steps < 0:
            return failure
        try:
            result = symbol.meaning(*map(partial(decode, cells=arena), values, signature))
        except _FAILURES:
            return RAISES
        if isinstance(result, str | list) and len(result) > m.longest:
            return UNKNOWN
        cells: list[float] = []
        value = _encoded(result, signature[-1], symbol.label, cells, int(m.top))
        m.steps -= len(cells)
        if m.steps >= 0:
            arena[m.top : m.top + len(cells)] = cells
            m.top += len(cells)
        return value

    return list(map(call, *columns))
