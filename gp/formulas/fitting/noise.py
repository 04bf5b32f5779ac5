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
    squares, power, least = weights * residuals**2, loss.variance_power or 0.0, 0.0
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
