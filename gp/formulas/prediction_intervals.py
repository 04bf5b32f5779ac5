"""Intervals for a formula's curve, by the delta method, and for a new observation."""

import numpy as np
from scipy import stats

from gp.engine.genome import Floats
from gp.formulas.result import Noise

_DEVIANCES = ("poisson", "gamma", "tweedie")


def interval(
    means: Floats, variances: Floats, noise: Noise, loss: str, level: float, is_new: bool
) -> tuple[Floats, Floats]:
    """`variances` are those of the curve, or if `is_new` of a new observation about it."""
    if not noise.freedom:
        return means - np.inf, means + np.inf
    tail = (1 - level) / 2
    spreads = np.sqrt(variances) * stats.t.isf(tail, noise.freedom)
    if loss not in _DEVIANCES:
        return means - spreads, means + spreads
    with np.errstate(all="ignore"):
        if not is_new:  # it stays above 0, as in a generalised linear model
            return means * np.exp(-spreads / means), means * np.exp(spreads / means)
        variances = np.maximum(spreads / stats.norm.isf(tail), 1e-8 * means) ** 2
        if loss == "poisson" and noise.is_whole:
            variances = np.maximum(variances, means * (1 + 1e-6))
            counts = stats.nbinom(means**2 / (variances - means), means / variances)
            return counts.ppf(tail), counts.isf(tail)
        # Below a power of 2 some observations are 0, and the rest are about a gamma's.
        zeros = np.exp(-(means**2) / variances / (2 - noise.power)) if noise.power < 2 else 0.0
        sizes = means / (1 - zeros)
        scales = ((variances + means**2) / means - sizes).clip(1e-16 * means)
        low, high = (
            stats.gamma.ppf(np.clip((share - zeros) / (1 - zeros), 0, 1), sizes / scales) * scales
            for share in (tail, 1 - tail)
        )
        return low, high
