"""The classifier's loss, of log-odds against a target from 0 to 1.

A row's margin is its log-odds with the sign of its class, and its smoothing is how far its target
is from 0 or 1.
"""

import math
from typing import ClassVar

from gp.engine.genome import Floats
from gp.formulas.losses.base import Loss, PredictionRange

_PRIOR_ROWS = 4  # labels are smoothed by one over the number of rows and this
_LOG_ODDS_VARIANCE = 4.0  # the variance of the labels would understate it
_PERIODIC_NATS = 30.0  # in log-odds a sine mostly serves to level off, and turns back past the data


def _excess(log_odds: float, target: float) -> float:
    """How far the margin lies below the point where a wrong label is the likelier cause.

    That counts only by its logarithm, or one such row would buy a cosine to bring it back.
    """
    margin, smoothing = math.copysign(1.0, target - 0.5) * log_odds, min(target, 1 - target)
    return max(math.log(smoothing) - margin, 0.0) if smoothing > 0 else 0.0


class LogLoss(Loss):
    name = "log_loss"
    valid_targets = (0.0, 1.0)
    is_likelihood = True
    complexity_price = 0.5  # a label says so little that the full price would bar useful terms
    function_nats: ClassVar = dict.fromkeys(("sin", "cos", "tan"), _PERIODIC_NATS)

    @staticmethod
    def link(mean: float) -> float:
        return math.log((mean + 1e-12) / (1 - mean + 1e-12))

    @staticmethod
    def value(log_odds: float, target: float) -> float:
        margin, smoothing = math.copysign(1.0, target - 0.5) * log_odds, min(target, 1 - target)
        excess = _excess(log_odds, target)
        margin = math.log(smoothing) if excess > 0 else margin
        plain = max(-margin, 0.0) + smoothing * margin + math.log(1 + math.exp(-abs(margin)))
        return plain + math.log(1 + excess)

    @staticmethod
    def gradient(log_odds: float, target: float) -> float:
        sign, smoothing = math.copysign(1.0, target - 0.5), min(target, 1 - target)
        slope = 1 / (1 + math.exp(min(sign * log_odds, 700.0))) - smoothing
        return -sign * slope / (1 + _excess(log_odds, target))

    @staticmethod
    def curvature(log_odds: float, target: float) -> float:
        """The true one near the fit. Further out that would make Newton's step far too long."""
        margin, smoothing = math.copysign(1.0, target - 0.5) * log_odds, min(target, 1 - target)
        right, wrong = min(max(margin, 0.0), 700.0), max(-margin, 0.0)
        slope = 1 / (1 + math.exp(right - wrong))
        bound = slope / (1 + math.exp(-right) + wrong) + smoothing / (1 + 0.5 * max(margin, 0.0))
        return bound / (1 + _excess(log_odds, target))

    def smoothed(self, target: Floats) -> Floats:
        """Separable classes so get finite odds, and a wide gap between them beats a narrow one."""
        smoothing = 1 / (len(target) + _PRIOR_ROWS)
        return target.clip(smoothing, 1 - smoothing)

    def plausible_predictions(self, target: Floats) -> PredictionRange:
        return PredictionRange(-math.inf, math.inf, _LOG_ODDS_VARIANCE)

    def is_perfect(self, predictions: Floats, target: Floats) -> bool:
        return bool((predictions * (target - 0.5) > 0).all())

    def for_covariance(self) -> Loss:
        return _ExactLogLoss()


class _ExactLogLoss(LogLoss):
    """With the true curvature, so that its normal equations are Fisher's information."""

    gradient = None  # type: ignore[assignment]

    @staticmethod
    def curvature(log_odds: float, target: float) -> float:
        odds = math.exp(-abs(log_odds))
        return odds / (1 + odds) ** 2
