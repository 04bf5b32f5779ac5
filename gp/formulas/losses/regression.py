"""The regressor's other losses.

The curvature of a robust one is that of the lowest parabola which touches it at the prediction and
has its vertex at the target, as in iteratively reweighted least squares.
"""

from functools import lru_cache

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.losses.base import Loss, RowFunction, SquaredError


class RelativeError(SquaredError):
    """The squared error, weighted by one over the target's square."""

    name = "relative_error"

    def weighted(self, data: Dataset) -> Dataset:
        if not data.target.any():
            raise ValueError("loss='relative_error' needs a y that is not 0 in every row")
        return data.with_relative_errors()


class AbsoluteError(Loss):
    name = "absolute_error"
    degree = 1.0
    is_robust = True

    @staticmethod
    def value(prediction: float, target: float) -> float:
        return abs(target - prediction)

    @staticmethod
    def curvature(prediction: float, target: float) -> float:
        """The small terms keep it finite for a perfect prediction."""
        return 2 / (2 * abs(target - prediction) + 1e-13 * abs(target) + 1e-100)


class HuberLoss(Loss):
    """Half the squared residual up to `delta`, and a straight line beyond."""

    name = "huber"
    is_robust = True

    def __init__(self, delta: float) -> None:
        self.delta = delta
        self.value, self.curvature = _huber_functions(delta)

    @staticmethod
    def usual_delta(target: Floats) -> float:
        """A tenth of the median absolute deviation."""
        deviations = np.abs(target - np.median(target))
        return 0.1 * float(np.median(deviations) or deviations.mean() or 1.0)


@lru_cache(maxsize=16)  # the same functions are compiled only once
def _huber_functions(delta: float) -> tuple[RowFunction, RowFunction]:
    def value(prediction: float, target: float) -> float:
        size = abs(target - prediction)
        return min(size, delta) * (size - 0.5 * min(size, delta))

    def curvature(prediction: float, target: float) -> float:
        return delta / max(abs(target - prediction), delta)

    return value, curvature
