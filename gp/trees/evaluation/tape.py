"""The compiled interpreter: a tree becomes a tape of loop calls, which runs once for each tile.

A tile is a block of rows, and a loop applies one primitive to a tile. The tape holds addresses
only, so this code serves every primitive set. Inputs are read in place, and intermediate results
are allocated to tiles as a compiler allocates registers, so that few are used and stay in cache.

An instruction is a loop's address, its number of operands, and the operands' addresses, with the
output first. In place of an address it may have one of three words: END, whose operands are the
program's outputs; COPY; and JUMP, which enters or leaves a subroutine.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import Integers, Nodes
from gp.trees.structure import MAX_ARGUMENTS, MAX_SUBROUTINES
from gp.trees.symbols import Kind, Symbol
from primitives.compiler.addresses import call_loop, pointer
from primitives.compiler.jit import inner, kernel

TILE_ROWS = 512
_LINE_BYTES = 64
_END, _COPY, _JUMP = 0, -1, -2
_KINDS = 16
_REFERENCE, _PARAMETER, _CALL, _DEFINITION, _BUNDLE = (int(k) for k in Kind if k > Kind.FUNCTION)
_PARAMETER_TILES = MAX_SUBROUTINES * MAX_ARGUMENTS
# The entries of `Tape.state`: the lengths of `code` and `input_operands`, the entry point, the
# tiles handed out, the length of `free`, and the subroutines defined so far.
_LENGTH, _INPUT_OPERANDS, _START, _USED_TILES, _FREE, _DEFINED = range(6)


class Instructions(NamedTuple):
    """Each op's arity, and its loop's address or, if it has no loop, its `loop_tag`."""

    arities: Integers
    loops: Integers


def loop_tag(symbol: Symbol) -> int:
    """0 for an input or a number; for a `Structure`'s symbol, its kind and index, negated."""
    return -(symbol.kind + _KINDS * symbol.index) if symbol.kind > Kind.FUNCTION else 0


class Tape(NamedTuple):
    code: Integers
    input_operands: Integers
    """The places in `code` that point into an input column, and so advance with each tile."""
    addresses: Integers
    """The address of each node's result; its bitwise complement if it is in an input column."""
    reusable: Integers
    """Whether each node's tile is free once its parent has read it."""
    free: Integers
    """A stack of the free tiles' addresses."""
    subroutines: Integers
    """Three words for each: its entry point, the slot for its return address, and its result."""
    state: Integers
    tiles: NDArray[Any]


@kernel
def aligned_rows(count: int, length: int, like: NDArray[Any]) -> NDArray[Any]:
    """Rows of at least `length` that start on cache lines, where vector loads are quickest.

    Each is an odd number of lines long, so that rows do not compete for the same cache sets.
    """
    per_line = _LINE_BYTES // like.itemsize
    stride = ((length + per_line - 1) // per_line | 1) * per_line
    memory = np.empty(count * stride + per_line, like.dtype)
    start = -np.int64(memory.ctypes.data) % _LINE_BYTES // like.itemsize
    return memory[start : start + count * stride].reshape(count, stride)


@kernel
def new_tape(width: Any, rows: Any, like: NDArray[Any]) -> Tape:
    """An empty tape for any tree of up to `width` nodes, on numbers of the same type as `like`."""
    lists = np.empty((6, max(width + 1, 3 * MAX_SUBROUTINES)), np.int64)
    tiles = aligned_rows(_PARAMETER_TILES + width + 1, min(rows, TILE_ROWS), like)
    code = np.empty(13 * width + 4, np.int64)
    return Tape(code, lists[0], lists[1], lists[2], lists[3], lists[4], lists[5], tiles)


@inner
def _emit_pair(tape: Tape, word: int, first: int, second: int) -> None:
    at = tape.state[_LENGTH]
    tape.code[at], tape.code[at + 1], tape.code[at + 2], tape.code[at + 3] = word, 2, first, second
    tape.state[_LENGTH] = at + 4


@inner
def _emit_operand(tape: Tape, node: int, at: int) -> None:
    """Make the operand at `at` a node's result, whose tile may then be reused."""
    address, state = tape.addresses[node], tape.state
    tape.code[at] = max(address, ~address)
    tape.input_operands[state[_INPUT_OPERANDS]], tape.free[state[_FREE]] = at, address
    state[_INPUT_OPERANDS] += address < 0
    state[_FREE] += tape.reusable[node]


@inner
def row_address(array: NDArray[Any], index: int) -> Any:
    """The address of `array[index]`."""
    return np.int64(array.ctypes.data) + index * array.strides[0]


@inner
def _allocate_tile(tape: Tape) -> int:
    """Call it before freeing arguments: a loop whose output overlaps an input stays scalar."""
    if tape.state[_FREE]:
        tape.state[_FREE] -= 1
        return tape.free[tape.state[_FREE]]
    tape.state[_USED_TILES] += 1
    return row_address(tape.tiles, tape.state[_USED_TILES] - 1)


@inner
def _emit(tape: Tape, tree: Nodes, node: int, word: int, arity: int, out: int) -> None:
    """An instruction on a node's arguments. It has no output if `out` is 0."""
    at, child = tape.state[_LENGTH], node + 1
    tape.code[at], tape.code[at + 1], tape.code[at + 2] = word, arity + (out != 0), out
    at += 2 + (out != 0)
    for argument in range(arity):
        _emit_operand(tape, child, at + argument)
        child += tree[child]["span"]
    tape.state[_LENGTH] = at + arity


@inner
def _emit_structure(tape: Tape, tree: Nodes, node: int, tag: int, arity: int) -> None:
    kind, index, state = tag % _KINDS, tag // _KINDS, tape.state
    subroutines = tape.subroutines
    if kind == _CALL:
        # Nothing recurses, so each subroutine has tiles of its own for its parameters.
        tape.addresses[node], child = _allocate_tile(tape), node + 1
        for argument in range(arity):
            _emit_pair(tape, _COPY, row_address(tape.tiles, index * MAX_ARGUMENTS + argument), 0)
            _emit_operand(tape, child, state[_LENGTH] - 1)
            child += tree[child]["span"]
        _emit_pair(tape, _JUMP, subroutines[3 * index], subroutines[3 * index + 1])
        _emit_pair(tape, _COPY, tape.addresses[node], subroutines[3 * index + 2])
        return
    tape.reusable[node] = 0
    if kind == _REFERENCE:
        tape.addresses[node] = tape.addresses[node + int(tree[node]["value"])]
    elif kind == _PARAMETER:
        tape.addresses[node] = row_address(tape.tiles, state[_DEFINED] * MAX_ARGUMENTS + index)
    elif kind == _DEFINITION:
        subroutines[3 * index], subroutines[3 * index + 1] = state[_START], state[_LENGTH] + 2
        subroutines[3 * index + 2] = tape.addresses[node + 1]
        _emit_pair(tape, _JUMP, 0, state[_LENGTH] + 2)
        state[_START], state[_FREE], state[_DEFINED] = state[_LENGTH], 0, index + 1


@inner
def record(
    tape: Tape, tree: Nodes, instructions: Instructions, columns: Integers, first_row: Any
) -> int:
    """Put a tree on the tape, ready to run from `first_row` of the columns at these addresses.

    Returns the place in the code of the address of its first output. The others follow.
    """
    tiles, state, size = tape.tiles, tape.state, tree[0]["span"]
    state[_LENGTH] = state[_INPUT_OPERANDS] = state[_START] = state[_FREE] = state[_DEFINED] = 0
    state[_USED_TILES], numbers = _PARAMETER_TILES, len(tiles)
    for node in range(size):
        tape.reusable[node] = instructions.loops[tree[node]["op"]] != 0
    for node in range(size):
        if instructions.loops[tree[node]["op"]] == -_REFERENCE:
            tape.reusable[node + int(tree[node]["value"])] = 0
    for node in range(size - 1, -1, -1):
        op = tree[node]["op"]
        loop, arity = instructions.loops[op], instructions.arities[op]
        if op < len(columns):
            tape.addresses[node] = ~(columns[op] + first_row * tiles.itemsize)
        elif loop > 0:
            tape.addresses[node] = _allocate_tile(tape)
            _emit(tape, tree, node, loop, arity, tape.addresses[node])
        elif loop < 0:
            _emit_structure(tape, tree, node, -loop, arity)
        else:
            numbers -= 1  # a constant's tile is filled once and never reused
            tape.addresses[node] = row_address(tiles, numbers)
            tile, value = tiles[numbers], tree[node]["value"]
            for row in range(len(tile)):
                tile[row] = value
    outputs, root = state[_LENGTH] + 2, tree[0]["op"]
    bundled = instructions.loops[root] == -_BUNDLE
    count = instructions.arities[root] - state[_DEFINED] if bundled else 1
    _emit(tape, tree, 0 if bundled else -1, _END, count, 0)
    return outputs


@inner
def entry(tape: Tape) -> int:
    """Where in the code the program starts."""
    return tape.state[_START]


@inner
def execute(address: Any, at: int, rows: int, like: Any) -> int:
    """Run the code at an address from place `at`. Returns the address of the first output."""
    code = pointer(address, np.int64(0))
    while True:
        word = code[at]
        if word > 0:
            call_loop(word, address + 8 * (at + 2), rows)
            at += 2 + code[at + 1]
        elif word == _END:
            return code[at + 2]
        elif word == _COPY:
            target, source = pointer(code[at + 2], like), pointer(code[at + 3], like)
            for row in range(rows):
                target[row] = source[row]
            at += 4
        else:
            return_to, at, return_slot = at + 4, code[at + 2], code[at + 3]
            code[return_slot] = return_to


@inner
def run_tile(tape: Tape, rows: int) -> int:
    """Run the tape on the next `rows` rows, a tile at most. Returns the results' address."""
    results = execute(np.int64(tape.code.ctypes.data), entry(tape), rows, tape.tiles.dtype.type(0))
    for index in range(tape.state[_INPUT_OPERANDS]):
        tape.code[tape.input_operands[index]] += rows * tape.tiles.itemsize
    return results
