"""Random places along a chromosome."""

import math

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Indices
from gp.engine.pareto import Floats
from gp.engine.streams import below, new_stream, restart
from primitives.jit import kernel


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
    scale = -1 / math.log1p(-rate) if rate < 1 else 0.0
    expected = len(rows) * length * rate
    gaps = np.empty(0)
    while True:
        more = context.rng.standard_exponential(int(expected + 3 * expected**0.5) + 4)
        gaps = np.append(gaps, more) if len(gaps) else more
        found = np.empty((2, len(gaps)), np.int64)
        if (count := _walk(gaps, scale, rows, length, found)) < len(gaps):
            return found[0, :count], found[1, :count]


@kernel
def _walk(gaps: Floats, scale: float, rows: Indices, length: int, found: Indices) -> int:
    place, total = -1, len(rows) * length
    for count in range(len(gaps)):
        place += 1 + int(min(total, gaps[count] * scale))
        if place >= total:
            return count
        which = int((place + 0.5) / length)  # faster than dividing whole numbers
        found[0, count], found[1, count] = rows[which], place - which * length
    return len(gaps)


@kernel
def _draw(drawn: Indices, places: int, key: int) -> None:
    stream = new_stream()
    for row in range(len(drawn)):
        restart(stream, key, row)
        for taken in range(drawn.shape[1]):
            place, slot = below(stream, places - taken), 0
            while slot < taken and drawn[row, slot] <= place:  # step over the places taken
                place, slot = place + 1, slot + 1
            for later in range(taken, slot, -1):
                drawn[row, later] = drawn[row, later - 1]
            drawn[row, slot] = place
