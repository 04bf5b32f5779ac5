"""The compiled interpreter: a tree becomes a tape of loop calls, which runs once for each tile.

The tape holds addresses only, so this code serves every primitive set. Inputs are read where
they lie, and intermediate results reuse the few tiles that are hot in the cache.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.nodes import Integers, Nodes
from primitives.addresses import call_loop
from primitives.jit import inner, kernel

TILE_ROWS = 512
_LINE_BYTES = 64


class Instructions(NamedTuple):
    """By op: how many arguments it takes, and its loop's address (0 for inputs and numbers)."""

    arities: Integers
    loops: Integers


class Tape(NamedTuple):
    code: Integers
    """For each call: its loop, its number of operands, and the operands' addresses."""
    moving: Integers
    """The places in `code` that point into an input column, and so move on with each tile."""
    stack: Integers
    free: Integers
    tiles: NDArray[Any]
    counts: Integers
    """The used length of `code` and of `moving`."""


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
def new_tape(width: int, rows: int, like: NDArray[Any]) -> Tape:
    """Room for any tree of up to `width` nodes, on numbers of the same type as `like`."""
    words = np.empty(7 * width + 6, np.int64)
    tiles = aligned_rows(width + 1, min(rows, TILE_ROWS), like)
    code, rest = words[: 4 * width + 2], words[4 * width + 2 :]
    moving, stack, free = (
        rest[: width + 1],
        rest[width + 1 : 2 * width + 1],
        rest[2 * width + 1 : -2],
    )
    return Tape(code, moving, stack, free, tiles, rest[-2:])


@inner
def _operand(tape: Tape, at: int, place: int, columns: Integers, first_row: int) -> int:
    """Write the address of a place: a tile's index, or the complement of an input's.

    Returns how many moving operands that added.
    """
    if place >= 0:
        tape.code[at] = np.int64(tape.tiles.ctypes.data) + place * tape.tiles.strides[0]
        return 0
    tape.code[at] = columns[~place] + first_row * tape.tiles.itemsize
    tape.moving[tape.counts[1]] = at
    return 1


@inner
def record(
    tape: Tape, tree: Nodes, instructions: Instructions, columns: Integers, first_row: int
) -> None:
    """Put a tree on the tape, ready to run from `first_row` of the columns at these addresses."""
    tiles, stack, free = tape.tiles, tape.stack, tape.free
    end = depth = spare = fresh = tape.counts[1] = 0
    numbers = len(tiles)  # their tiles are filled once, so they come from the other end
    for index in range(tree[0]["span"] - 1, -1, -1):
        op = tree[index]["op"]
        if op < len(columns):
            place = ~np.int64(op)
        elif instructions.loops[op] == 0:
            place = numbers = numbers - 1
            tile, value = tiles[place], tree[index]["value"]
            for row in range(len(tile)):
                tile[row] = value
        else:
            # Never an argument's tile: a loop whose output overlaps an input stays scalar.
            place = free[spare - 1] if spare else fresh
            spare, fresh = max(spare - 1, 0), max(fresh, place + 1)
            arity = instructions.arities[op]
            tape.code[end], tape.code[end + 1] = instructions.loops[op], 1 + arity
            _operand(tape, end + 2, place, columns, first_row)
            for at in range(end + 3, end + 3 + arity):
                depth -= 1
                tape.counts[1] += _operand(tape, at, stack[depth], columns, first_row)
                if 0 <= stack[depth] < fresh:
                    free[spare], spare = stack[depth], spare + 1
            end += 3 + arity
        stack[depth], depth = place, depth + 1
    tape.counts[1] += _operand(tape, end, stack[0], columns, first_row)
    tape.counts[0] = end


@inner
def run_tile(tape: Tape, rows: int) -> int:
    """Run the tape on the next `rows` rows, a tile at most. Returns the results' address."""
    code, at = tape.code, 0
    while at < tape.counts[0]:
        call_loop(code[at], np.int64(code.ctypes.data) + 8 * (at + 2), rows)
        at += 2 + code[at + 1]
    results = code[at]
    for index in range(tape.counts[1]):
        code[tape.moving[index]] += rows * tape.tiles.itemsize
    return results
