"""How compiled code holds values. Each is one float, and a sequence's items lie in an arena.

A string or a list is a handle: the position of its first cell and its length, packed in the bits of
a whole number. So a slice copies nothing. A string's cells are code points, and a character is a
string of length 1. A value that is not finite is a failure.
"""

import math
from typing import Any

import numpy as np

from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64
from primitives.generic.types import STR

RAISES = math.nan
UNKNOWN = math.inf
"""A limit was reached before the answer. It gives way to `RAISES` when the two are added."""

LENGTH_BITS = 20
MAX_LENGTH = 2**LENGTH_BITS - 1
CELL = 8
VECTOR = 4
"""How many comparisons count as one step, in a loop that vectorises."""

MACHINE = np.dtype(
    [
        ("cells", np.int64),  # the arena's address
        ("top", np.int64),  # its first free cell
        ("steps", np.int64),  # left to spend, and negative once out. Each new cell costs one
        ("longest", np.int64),  # the limit on a new sequence
        ("takes", np.int64),  # the type of the current operation's first value
        ("gives", np.int64),
        ("characters", np.int64),  # the address of a table of their properties
        ("character_count", np.int64),
    ]
)
Machine = Any
Cells = Any


@inner
def failed(value: float) -> bool:
    return not abs(value) < math.inf


@inner
def length(sequence: float) -> int:
    return int64(sequence) & MAX_LENGTH


@inner
def cells(m: Machine, sequence: float) -> Cells:
    return pointer(m.cells + CELL * (int64(sequence) >> LENGTH_BITS), 0.0)


@inner
def part(sequence: float, start: int, count: int) -> float:
    return float((int64(sequence) >> LENGTH_BITS) + start << LENGTH_BITS | count)


@inner
def item(m: Machine, sequence: float, index: int) -> float:
    """Of a sequence of the type that the current operation takes."""
    return part(sequence, index, int64(1)) if m.takes == STR else cells(m, sequence)[index]


@inner
def allocate(m: Machine, count: int) -> float:
    """A new sequence whose cells are still to be written, or `UNKNOWN`."""
    if count > m.longest:
        return UNKNOWN
    m.steps -= count
    if m.steps < 0:
        return UNKNOWN
    m.top += count
    return float(m.top - count << LENGTH_BITS | count)


@inner
def copy_into(m: Machine, target: float, at: int, source: float) -> int:
    """Returns where the copy ends."""
    to, given = cells(m, target), cells(m, source)
    for index in range(length(source)):
        to[at + index] = given[index]
    return at + length(source)


@inner
def compare(m: Machine, first: float, second: float) -> float:
    """Negative, zero or positive, as two strings or two lists of numbers are ordered."""
    left, right = cells(m, first), cells(m, second)
    shorter, same = min(length(first), length(second)), 0
    while same < shorter and left[same] == right[same]:
        same += 1
    m.steps -= same + 1
    return left[same] - right[same] if same < shorter else float(length(first) - length(second))
