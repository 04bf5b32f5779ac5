"""The deviances of Poisson's, the gamma and Tweedie's distributions.

Their variance is a power of the mean, times a dispersion. That is estimated, as in
quasi-likelihood, so counts may scatter more than Poisson's do.
"""

import math
from functools import lru_cache

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.losses.base import Loss, PredictionRange, RowFunction

_ROUNDING = 1e-13  # of the deviance of the mean


class TweedieLoss(Loss):
    """`power` is 1 for Poisson's, and 2 for the gamma. The formula is the mean."""

    def __init__(self, power: float, target: Floats) -> None:
        self.name = {1: "poisson", 2: "gamma"}.get(power, "tweedie")  # type: ignore[call-overload]
        self.variance_power = power
        self.value, self.gradient, self.curvature = _functions(power)[:3]
        wrong = target[target <= 0 if power >= 2 else target < 0]
        if len(wrong):
            wanted = "above 0" if power >= 2 else "0 or more"
            raise ValueError(f"y must be {wanted} for loss={self.name!r}, but has {wrong[0]:g}")
        # Among mostly zeros the deviance understates the dispersion, and noise would be fitted.
        deviance = self.baseline(target, np.full(len(target), 1 / len(target)))
        if deviance > 0 and 0 in target:
            pearson = float(np.var(target / target.mean()) * target.mean() ** (2 - power))
            self.degree = 2 * max(1.0, pearson / deviance)

    def plausible_predictions(self, target: Floats) -> PredictionRange:
        return super().plausible_predictions(target)._replace(low=0.0)

    def floor(self, target: Floats, weights: Floats) -> float:
        return max(_ROUNDING * self.baseline(target, weights), 1e-300)

    def for_covariance(self) -> Loss:
        return self

    def for_linear_models(self) -> Loss:
        return _LogLinked(self)

    def equivalent_residuals(self, predictions: Floats, target: Floats, weights: Floats) -> Floats:
        """Pearson's."""
        roots, residuals = self.linearised(predictions, target)
        return roots * residuals


class _LogLinked(TweedieLoss):
    """Of the mean's logarithm, as in a generalised linear model."""

    link = staticmethod(math.log)

    def __init__(self, loss: TweedieLoss) -> None:
        self.variance_power = loss.variance_power
        self.value, self.gradient, self.curvature = _functions(loss.variance_power)[3:]


@lru_cache(maxsize=16)
def _functions(power: float) -> tuple[RowFunction, ...]:
    """The curvature is the expected one, which makes the steps Fisher's scoring."""
    is_poisson, is_gamma = power == 1, power == 2

    def value(mean: float, target: float) -> float:
        if not mean > 0:
            return 0.0 if mean == target == 0 and power < 2 else math.inf
        ratio = max(target / mean, 1e-300)
        if is_poisson:
            return max(2 * (target * math.log(ratio) - target + mean), 0.0)
        if is_gamma:
            return max(2 * (ratio - 1 - math.log(ratio)), 0.0)
        rest = (ratio ** (2 - power) - 1) / (2 - power) - (ratio - 1)
        return max(2 * mean ** (2 - power) * rest / (1 - power), 0.0)

    def gradient(mean: float, target: float) -> float:
        return (mean - target) * curvature(mean, target)

    def curvature(mean: float, target: float) -> float:
        variance = mean if is_poisson else mean * mean if is_gamma else abs(mean) ** power
        return 2 / max(variance, 1e-200)

    def log_value(logarithm: float, target: float) -> float:
        return value(math.exp(min(logarithm, 700.0)), target)

    def log_gradient(logarithm: float, target: float) -> float:
        return (1 - target * math.exp(min(-logarithm, 700.0))) * log_curvature(logarithm, target)

    def log_curvature(logarithm: float, target: float) -> float:
        return 2 * math.exp(min((2 - power) * logarithm, 700.0))

    functions = value, gradient, curvature, log_value, log_gradient, log_curvature
    for each in functions:  # under this name its loop is kept on disk
        each.__qualname__ = f"tweedie_{float(power)!r}_{each.__name__}"
    return functions
