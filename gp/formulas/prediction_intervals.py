"""Intervals for a formula's curve, by the delta method, and for a new observation."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from gp.engine.genome import Floats, Indices
from gp.formulas.result import Formula, Noise
from gp.formulas.sensitivity import deviations, slope, values_of

NO_COVARIANCE = "this model was saved without its covariance; fit it again"

_DEVIANCES = ("poisson", "gamma", "tweedie")
_BLOCK = 2**15  # rows at a time, so that the many passes over them stay in the cache


def interval(
    formula: Formula,
    columns: Sequence[Any],
    groups: Indices | None,
    loss: str,
    level: float,
    is_new: bool,
    sigma: Floats | None = None,
) -> tuple[Floats, Floats]:
    """For the curve, or if `is_new` for an observation, whose error bars may be given."""
    if (noise := formula.noise) is None:
        raise ValueError(NO_COVARIANCE)
    columns = [np.asarray(each) for each in columns]
    input_errors = noise.of_inputs if is_new else ()
    ends = np.empty((2, len(columns[0])))
    for start in range(0, len(columns[0]), _BLOCK):
        rows = slice(start, start + _BLOCK)
        labels = None if groups is None else groups[rows]
        block = [np.ascontiguousarray(each[rows], float) for each in columns]
        means, variances = _curve(formula, block, labels, input_errors)
        if is_new:
            variances += noise.variance(means) if sigma is None else sigma[rows] ** 2
        is_sure = (means == 0) & (loss in _DEVIANCES)
        ends[:, rows] = np.where(is_sure, 0.0, _ends(means, variances, noise, loss, level, is_new))
    return ends[0], ends[1]


def _curve(
    formula: Formula, columns: list[Floats], groups: Indices | None, input_errors: Sequence[float]
) -> tuple[Floats, Floats]:
    """Its values, and their variances from the errors of the constants and of the inputs."""
    program = formula.program
    variances, loadings = np.zeros(len(columns[0])), {}
    for own in formula.by_group:
        op = program.vocabulary.inputs.index(own.name)
        columns[op], loadings[op] = own.values[groups], own.loadings[groups]
        variances[np.isinf(own.errors[groups])] = math.inf
    for each in deviations(program, formula.constants, columns, loadings):
        variances += each**2
    for op, error in enumerate(input_errors):
        if error:
            variances += slope(program, columns, inputs={op: np.full(1, error)}) ** 2
    return values_of(program, columns), variances


def _ends(
    means: Floats, variances: Floats, noise: Noise, loss: str, level: float, is_new: bool
) -> tuple[Floats, Floats]:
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
