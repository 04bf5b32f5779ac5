"""How far a new observation may lie from a formula, judged by the residuals."""

import math

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting import tuning
from gp.formulas.result import Noise


def noise_of(predictions: Floats, data: Dataset, fitted: float, formulas: Formulas) -> Noise:
    """A variance that is a power of the prediction, by maximum likelihood."""
    loss, freedom = formulas.loss, len(data) - fitted
    if freedom <= 0:
        return Noise(math.inf, 0.0, 0.0, fitted, 0.0)
    residuals, sizes = data.target - predictions, np.abs(predictions)
    # Weights of a relative loss only stand for what the power says.
    weights = np.ones(len(data)) if data.is_relative else data.normalised_weights * len(data)
    squares, power, least = weights * residuals**2, loss.variance_power or 0.0, 1e-100
    if loss.variance_power is None and (formulas.options.robust_errors or data.is_relative):
        place = int(tuning.LEAST_PREDICTION * len(data))
        least = float(np.partition(sizes, place)[place]) or float(sizes.mean()) or 1.0
        logs, powers = np.log(np.maximum(sizes, least)), np.array(tuning.NOISE_POWERS)
        spreads = [squares @ np.exp(each * (logs.mean() - logs)) for each in powers]
        nats = len(data) / 2 * np.log(spreads) + tuning.UNEVEN_NOISE_NATS * (powers > 0)
        power = float(powers[np.nan_to_num(nats, nan=math.inf).argmin()])
    scale = max(float(squares @ np.maximum(sizes, least) ** -power) / freedom, data.stated_variance)
    scale *= float(np.mean(1 / weights))  # a new row's weight is not known
    return Noise(scale, power, least, fitted, freedom, power == 1 and not (data.target % 1).any())


def robust_residuals(predictions: Floats, data: Dataset, formulas: Formulas) -> Floats:
    """Weighted ones, whose squares stand for each row's variance.

    Where the noise grows with the prediction, the few largest rows would decide an error. So each
    square is then averaged with what that trend says.
    """
    loss, weights = formulas.loss, data.normalised_weights
    residuals = np.sqrt(weights) * loss.equivalent_residuals(predictions, data.target, weights)
    if not loss.is_quadratic or data.is_relative:
        return residuals
    if not (noise := noise_of(predictions, data, 0, formulas)).power:
        return residuals
    trend = noise.variance(predictions)
    return np.sqrt((residuals**2 + trend * np.mean(residuals**2 / trend)) / 2)
