"""A program as compiled code holds it: the address of its tape, which can be called.

Its inputs are tiles of their own, so a call writes the arguments there and runs the tape.
"""

import threading
from collections import deque
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import literal_unroll

from gp.engine.pareto import Floats
from gp.trees.evaluation.tape import Instructions, Tape, entry, execute, new_tape, record
from gp.trees.nodes import Integers, Nodes
from gp.trees.program import Branch, Program
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.addresses import pointer
from primitives.compiler.handle_type import (
    HandleType,
    broadcast_item,
    broadcast_length,
    register_class,
)
from primitives.compiler.jit import inner, kernel
from primitives.compiler.vectorising import compiled_scalar

ROWS = 64
"""The rows of a tile. It is small, since callers pass few and each constant has to fill one."""

CODE, ENTRY, INPUTS, NOT_FINITE = range(4)
"""The words at a handle's address. The last counts the results that were not finite."""

_SCALAR_CALLER = """
def on_scalars(address, inputs, like):
    words = pointer(address, address)
    cells, code, at = pointer(words[INPUTS], 0.0), pointer(words[CODE], address), words[ENTRY]
    for index in range(len(inputs) - 1):
        cells[index * ROWS] = inputs[index]
    while True:{steps}
        break
    rest = code[at + 2] if code[at] == 0 else execute(words[CODE], at, np.int64(1), 0.0)
    result = pointer(rest, 0.0)[0]
    words[NOT_FINITE] += not abs(result) < np.inf
    return result
"""
_STEP = """
        if code[at] == {loop}:
            pointer(code[at + 2], 0.0)[0] = f{op}({cells})
            at += {words}
            continue"""
_helper = partial(numba.njit, no_cpython_wrapper=True, no_cfunc_wrapper=True)

Buffers = tuple[Tape, Floats, Integers, Integers]
"""A tape, the tiles of its inputs, their addresses, and the words of a handle on it."""


class _Recent(threading.local):
    """Keeps alive the buffers of the programs that Python last passed to compiled functions."""

    def __init__(self) -> None:
        self.buffers: deque[Buffers] = deque(maxlen=64)


_recent = _Recent()


@kernel
def new_buffers(width: int, inputs: Any) -> Buffers:
    tiles = np.zeros((inputs + 1, ROWS))
    columns, words = np.empty(inputs, np.int64), np.empty(NOT_FINITE + 1, np.int64)
    for index in range(inputs):
        columns[index] = np.int64(tiles.ctypes.data) + index * tiles.strides[0]
    tape = new_tape(width, np.int64(ROWS), tiles[0])
    words[CODE], words[INPUTS] = tape.code.ctypes.data, tiles.ctypes.data
    return tape, tiles, columns, words


@kernel
def load_program(buffers: Buffers, tree: Nodes, instructions: Instructions) -> Any:
    """Record a program's tape in the buffers, and return its handle's address."""
    tape, _, columns, words = buffers
    record(tape, tree, instructions, columns, np.int64(0))
    words[ENTRY], words[NOT_FINITE] = entry(tape), 0
    return np.int64(words.ctypes.data)


def handle_type(vocabulary: Vocabulary) -> HandleType:
    """Numba's type for the programs of a vocabulary."""
    gives = float if vocabulary.output is object else vocabulary.output
    if not vocabulary.tiled or gives not in (float, bool) or vocabulary.structure.outputs > 1:
        raise TypeError(
            "a numba.njit function needs programs of numbers that give one float or bool; "
            "use a plain function"
        )
    return vocabulary.cached(_new_type, gives)


def _new_type(vocabulary: Vocabulary, gives: type) -> HandleType:
    on_scalars = _scalar_caller(vocabulary)
    return HandleType(len(vocabulary.inputs), gives, on_scalars, _on_arrays, _address_of)


def _type_of(program: Program) -> HandleType:
    kind = handle_type(program.vocabulary)
    evaluator = program.vocabulary.evaluator()
    evaluator.refresh()
    if isinstance(program, Branch):
        raise TypeError(f"{program} is one branch of a program, and cannot run alone")
    scalars = [s.scalar for s in program.vocabulary.symbols if s.kind is Kind.FUNCTION]
    # An exception from one of these could not reach the caller.
    if not evaluator.compiled or any(scalar.raises or scalar.whole for scalar in scalars):
        raise TypeError("this program may need Python; use problem.evaluate, or the py_func")
    return kind


register_class(Program, _type_of)  # so that Python can call a compiled fitness on `result.best`


def _address_of(program: Program) -> int:
    vocabulary = program.vocabulary
    _recent.buffers.append(buffers := new_buffers(len(program), len(vocabulary.inputs)))
    return load_program(buffers, np.array(program.row), vocabulary.evaluator().instructions)


def _scalar_caller(vocabulary: Vocabulary) -> Any:
    """Runs a tape on one row. Functions are inlined, as calling a loop costs more than they do."""
    scope = dict(globals())
    steps = []
    for op, symbol in enumerate(vocabulary.symbols):
        if (
            symbol.kind is Kind.FUNCTION
            and (loop := symbol.scalar.loop(np.float64))
            and symbol.scalar.inlinable
        ):
            scope[f"f{op}"] = compiled_scalar(symbol.scalar.function)
            cells = [
                f"pointer(code[at + {3 + index}], 0.0)[0]{' != 0' * (kind is bool)}"
                for index, kind in enumerate(symbol.takes)
            ]
            steps.append(
                _STEP.format(loop=loop, op=op, cells=", ".join(cells), words=3 + len(cells))
            )
    exec(_SCALAR_CALLER.format(steps="".join(steps)), scope)
    return _helper(forceinline=True)(scope["on_scalars"])


@_helper()
def _on_arrays(address: int, inputs: Any, like: Any) -> Any:
    words, count = pointer(address, address), -1
    for measured in literal_unroll(inputs):
        if count >= 0 and broadcast_length(measured, count) != count:
            raise ValueError("the program was given arrays of different lengths")
        count = broadcast_length(measured, count)
    out = np.full(count, like)
    for start in range(0, count, ROWS):
        rows, tile = min(ROWS, count - start), words[INPUTS]
        for column in literal_unroll(inputs):
            _fill_tile(column, start, rows, tile)
            tile += 8 * ROWS
        results = pointer(execute(words[CODE], words[ENTRY], rows, 0.0), 0.0)
        failed = 0
        for row in range(rows):
            out[start + row] = results[row]
            failed += not abs(results[row]) < np.inf
        words[NOT_FINITE] += failed
    return out


@inner
def _fill_tile(value: Any, start: int, rows: int, tile: int) -> None:
    cells = pointer(tile, 0.0)
    for row in range(rows):
        cells[row] = broadcast_item(value, np.uint64(start + row))  # unsigned: no wraparound test
