"""Random places along a chromosome."""

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Indices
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
    total = len(rows) * length
    count = context.rng.binomial(total, 1 / length if rate is None else rate)
    places = context.rng.choice(total, count, replace=False, shuffle=False)
    which = places // length
    return rows[which], places - which * length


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
