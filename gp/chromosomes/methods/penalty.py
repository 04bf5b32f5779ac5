"""An exact penalty whose weight adapts, so that a search can follow the edge of a constraint.

Putting the feasible first stalls at that edge, and an equality has nothing but edge. The weight
must exceed the constraint's Lagrange multiplier, and slows the search if it is far above.
"""

import numpy as np

from gp.engine.genome import Floats

_STEP = 1.2
_OUTSIDE = 0.4  # a sample is clear of the edge if its least violation is this share of the mean
_ENOUGH = 3.0  # times the spread of the costs, for the spread of the penalties
_TOO_MUCH = 1e3


def penalised(standings: Floats, weight: float) -> tuple[Floats, float]:
    """A sample's costs with their penalties, and the weight, which is 0 until one is needed."""
    violations, costs = standings.T
    if not violations.any():
        return costs, weight
    with np.errstate(all="ignore"):
        finite = standings[np.isfinite(standings).all(axis=1)]
        if len(finite) and (spreads := np.ptp(finite, axis=0)).all():
            balance = float(spreads[1] / spreads[0])
            weight = weight or balance
            if finite[:, 0].min() > _OUTSIDE * finite[:, 0].mean():
                weight *= _STEP if weight < _TOO_MUCH * balance else 1
            elif weight > _ENOUGH * balance:
                weight /= _STEP
        return np.fmin(costs + (weight or 1) * violations, np.inf), weight
