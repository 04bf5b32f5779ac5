"""The chordal distance, in which infinity is a point like any other.

Under squared error, a pole that is slightly misplaced costs more than no pole at all, so no fit can
move one into place. Here a prediction and its target stand for the angles whose tangents they are.
"""

import math

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.losses.base import Loss

_ROUNDING = 1e-13
_CLOSE = 1e-3  # nearer rows all weigh the same, or a few that are hit would hold the fit still


def _sine(prediction: float, target: float) -> float:
    return math.sqrt((target - prediction) ** 2 / ((1 + prediction**2) * (1 + target**2)))


class ChordalDistance(Loss):
    """The sine of the angle between them. It suits a target whose typical size is 1."""

    name = "chordal"
    degree = 1.0

    @staticmethod
    def value(prediction: float, target: float) -> float:
        return _sine(prediction, target)

    @staticmethod
    def curvature(prediction: float, target: float) -> float:
        return 1 / ((1 + prediction**2) ** 2 * (_sine(prediction, target) + _CLOSE))

    @staticmethod
    def gradient(prediction: float, target: float) -> float:
        slope = (prediction - target) * (1 + prediction * target) / (1 + target**2)
        return slope / ((1 + prediction**2) ** 2 * (_sine(prediction, target) + _CLOSE))

    def baseline(self, target: Floats, weights: Floats) -> float:
        return float(weights @ self.per_row(np.full(len(target), np.median(target)), target))

    def floor(self, target: Floats, weights: Floats) -> float:
        return _ROUNDING
