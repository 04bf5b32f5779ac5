"""Random places along a chromosome."""

import math

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Indices
from gp.engine.streams import below, new_stream, restart, uniform
from primitives.compiler.jit import kernel


def distinct_places(count: int, each: int, places: int, context: Context) -> Indices:
    """`count` rows of `each` different numbers below `places`, in rising order."""
    drawn = np.empty((count, min(each, places)), np.int64)
    _draw(drawn, places, context.key())
    return drawn


def sites(rows: Indices, length: int, rate: float | None, context: Context) -> tuple[Indices, ...]:
    """The rows and columns of the genes that mutate, each with chance `rate` or 1 / `length`.

    The work grows with the number of genes that mutate, not with the number there are.
    """
    rate = 1 / length if rate is None else float(rate)
    if rate == 0:
        return rows[:0], rows[:0]
    # The gap to the next gene that mutates is an exponential variate, scaled and rounded down.
    scale = 1 / math.log1p(-rate) if rate < 1 else 0.0
    expected, key = len(rows) * length * rate, context.key()
    room = int(expected + 4 * expected**0.5) + 4
    while True:
        found = np.empty((2, room), np.int64)
        if (count := _walk(rows, length, scale, key, found)) < room:
            return found[0, :count], found[1, :count]
        room *= 2  # the same key gives the same walk, which now goes further


@kernel
def _walk(rows: Indices, length: int, scale: float, key: int, found: Indices) -> int:
    stream, place, total = new_stream(), -1, len(rows) * length
    restart(stream, key, 0)
    for count in range(found.shape[1]):
        gap = math.log(1 - uniform(stream)) * scale
        place += 1 + (int(gap) if gap < total else total)
        if place >= total:
            return count
        which = int((place + 0.5) / length)  # faster than dividing whole numbers
        found[0, count], found[1, count] = rows[which], place - which * length
    return found.shape[1]


@kernel
def _draw(drawn: Indices, places: int, key: int) -> None:
    stream = new_stream()
    restart(stream, key, 0)
    for row in range(len(drawn)):
        for taken in range(drawn.shape[1]):
            place = below(stream, places - taken)
            for slot in range(taken):  # step over the places taken
                place += drawn[row, slot] <= place
            for slot in range(taken):  # sort it in; a branch here would be a coin toss
                earlier = drawn[row, slot]
                drawn[row, slot], place = min(earlier, place), max(earlier, place)
            drawn[row, taken] = place
