"""Orthogonal distance regression, for inputs that have error bars too (Boggs et al., 1987).

Each row's inputs are moved to where they most likely were. About that place the formula is a
straight line, which turns the inputs' errors into errors of the target.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.fitting import tuning

Fit = TypeVar("Fit")
Predict = Callable[[Dataset], Floats]


def orthogonal_fit(
    fit: Fit,
    data: Dataset,
    refit: Callable[[Fit, Dataset], Fit | None],
    predictor: Callable[[Fit], Predict],
) -> Fit:
    """The last `refit` is on data whose least squares give the same constants, errors and χ²."""
    assert data.sigma_parts is not None
    shifts, sigma = np.zeros_like(data.columns), data.sigma_parts[-1]  # in error bars
    for _ in range(tuning.ORTHOGONAL_STEPS):
        linear, slopes = linearised(predictor(fit), data, shifts)
        if (better := refit(fit, linear)) is None:
            break
        fit, predict = better, predictor(better)

        def chi_squared(trial: Floats, predict: Predict = predict) -> Floats:
            residuals = (data.target - predict(_shifted(data, trial))) / sigma
            return residuals**2 + np.square(trial).sum(axis=0)

        assert linear.sigma is not None
        steps = slopes / linear.sigma * ((linear.target - predict(linear)) / linear.sigma) - shifts
        before = chi_squared(shifts) + tuning.SETTLED
        for _ in range(tuning.ORTHOGONAL_HALVINGS):
            if not (is_worse := ~(chi_squared(shifts + steps) <= before)).any():
                break
            steps[:, is_worse] /= 2
        shifts += np.where(is_worse, 0.0, steps)
        if np.abs(steps).max() < tuning.SETTLED_SHIFT:
            break
    return fit


def linearised(
    predict: Predict, data: Dataset, shifts: Floats | float = 0.0
) -> tuple[Dataset, Floats]:
    """Data with exact inputs that stands for this, and the slopes for one error bar of each."""
    assert data.sigma_parts is not None
    slopes = np.zeros_like(data.columns)
    for index in np.flatnonzero(data.sigma_parts[:-1].any(axis=1)):
        step = tuning.SLOPE_STEP * (np.arange(len(slopes)) == index)[:, None]
        ahead, behind = (predict(_shifted(data, shifts + each)) for each in (step, -step))
        slopes[index] = (ahead - behind) / (2 * tuning.SLOPE_STEP)
    slopes[~np.isfinite(slopes)] = 0.0
    target = data.target + (slopes * shifts).sum(axis=0)
    linear = replace(_shifted(data, shifts), target=target, sigma_parts=None)
    return linear.with_sigma(np.hypot(np.hypot.reduce(slopes), data.sigma_parts[-1])), slopes


def _shifted(data: Dataset, shifts: Floats | float) -> Dataset:
    assert data.sigma_parts is not None
    return replace(
        data, columns=np.ascontiguousarray(data.columns + shifts * data.sigma_parts[:-1])
    )
