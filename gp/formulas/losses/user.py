"""A loss that the user gives as a function of one row."""

import math
from functools import lru_cache

import numpy as np

from gp.engine import checks
from gp.engine.genome import Floats
from gp.formulas.losses.base import PAIR, Loss, RowFunction
from primitives.primitive_set import signature_of
from primitives.scalar_function import ScalarFunction, scalar_function

_TRIAL_ROWS = 1000
_DEGREES = (1, 4)


class UserLoss(Loss):
    """`function(prediction, target)`. It is tried on these targets, which shows its degree."""

    def __init__(self, function: RowFunction, target: Floats) -> None:
        self.name = checks.name_of(function)
        if len(signature_of(function)[0]) != 2:
            raise TypeError(f"loss must take (prediction, target), which {self.name} does not")
        self.value, self.curvature = function, _curvature_of(scalar_function(function, PAIR))
        sample = target[:: max(1, len(target) // _TRIAL_ROWS)]
        errors = (sample.mean() - sample) if np.ptp(sample) else 0.1 * sample + 0.1
        exact, near, far = (self.per_row(sample + part * errors, sample) for part in (0, 0.25, 0.5))
        if not (
            np.isfinite(far).all()
            and far.min() >= -1e-9 * far.max()
            and far.sum() >= near.sum() > 0
            and abs(exact).max() <= 1e-9 * far.max()
        ):
            raise ValueError(
                "loss must be 0 for a perfect prediction and grow with the residual, "
                f"which {self.name} does not"
            )
        self.degree = float(np.clip(math.log2(far.sum() / near.sum()), *_DEGREES))


@lru_cache(maxsize=16)  # a routine is new only if something that its function reads has changed
def _curvature_of(loss: ScalarFunction) -> RowFunction:
    """That of the parabola with the loss's slope, by central differences, and its vertex at y."""
    function = loss.function

    def curvature(prediction: float, target: float) -> float:
        step = 1e-4 * (target - prediction)
        fall = function(prediction - step, target) - function(prediction + step, target)
        return abs(fall) * 0.5e-4 / (step * step) if step * step > 0 else 0.0

    return curvature
