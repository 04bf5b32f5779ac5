"""A smooth map from all of space onto the bounds, so that an optimum on a bound is a smooth one.

It is the identity but for a margin at each bound, where it is a parabola, and mirrors beyond.
"""

import numpy as np

from gp.chromosomes.numbers import Bounded
from gp.engine.genome import Floats

_MARGIN = 0.02  # of a gene's range


def into_bounds(points: Floats, genome: Bounded) -> Floats:
    margin = _MARGIN * (genome.high - genome.low)
    inside = (genome.low + margin <= points) & (points <= genome.high - margin)
    if inside.all():
        return points
    span = genome.high - genome.low + 2 * margin
    with np.errstate(invalid="ignore", divide="ignore"):  # a gene may have no range
        rise = span - abs((points - genome.low + margin) % (2 * span) - span)
        depth = np.minimum(rise, span - rise)
        depth = np.where(depth < 2 * margin, depth * (depth / (4 * margin)), depth - margin)
    folded = np.where(2 * rise < span, genome.low + depth, genome.high - depth)
    return np.where(inside, points, np.fmin(np.fmax(folded, genome.low), genome.high))


def out_of_bounds(genes: Floats, genome: Bounded) -> Floats:
    """A point that `into_bounds` takes to these genes."""
    margin = _MARGIN * (genome.high - genome.low)
    above, below = genes - genome.low, genome.high - genes
    depth = np.minimum(np.minimum(above, below), margin)
    return genes + np.sign(above - below) * (np.sqrt(margin) - np.sqrt(depth)) ** 2
