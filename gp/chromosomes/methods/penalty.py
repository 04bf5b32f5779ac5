"""An exact penalty whose weight adapts, so that a search can follow the edge of a constraint.

Putting the feasible first stalls at that edge, and an equality has nothing but edge. The weight
must exceed the constraint's Lagrange multiplier, and slows the search if it is far above.
"""

import numpy as np

from gp.engine.genome import Floats

_STEP = 1.2
_OUTSIDE = 0.45  # a sample is off the edge if its least violation is this share of its median
_ENOUGH = 3.0  # times the spread of the costs, for the spread of the penalties
_HEAVIEST = 1e300


def penalised(standings: Floats, weight: float) -> tuple[Floats, float]:
    """A sample's costs with their penalties, and the weight, which is 0 until one is needed."""
    violations, costs = standings.T
    if not violations.any():
        return costs, weight
    with np.errstate(all="ignore"):
        ordered = np.sort(standings, axis=0)
        least, median = ordered[0], ordered[len(ordered) // 2]
        spreads = median - least  # which a few huge violations leave alone
        balance = float(spreads[1] / (spreads[0] or ordered[-1, 0]))
        if not weight and 0 < balance < _HEAVIEST:
            weight = balance
        elif least[0] > _OUTSIDE * median[0]:
            weight = min(weight * _STEP, _HEAVIEST)
        elif weight > _ENOUGH * balance > 0:
            weight /= _STEP
        return np.fmin(costs + (weight or 1) * violations, np.inf), weight
