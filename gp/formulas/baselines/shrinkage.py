"""Ridge, the lasso and subset selection, each taken as far as has the least leave-one-out loss.

Any loss is fitted by reweighted least squares. Leaving a row out is worked out from its leverage,
which for the lasso also allows for the choice of terms (Rad and Maleki, 2020).
"""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Indices
from gp.formulas.baselines import tuning
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection.description_length import residual_nats


class Design(NamedTuple):
    """Weighted least squares on terms that are centred and standardised. The weights sum to 1."""

    terms: Floats
    """Times the roots of the weights."""
    gram: Floats
    agreement: Floats
    """Each term's dot product with the target."""


class Solution(NamedTuple):
    coefficients: Floats
    leverage: Floats
    """Of each row, or just their mean."""
    penalty: float = 0.0
    """That of ridge."""
    nats: float = 0.0
    """What it has to gain besides, for terms that were picked because they fit."""


Path = Callable[[Design, bool], Iterator[Solution]]
"""The solutions for each penalty, with exact leverages or without."""


class LinearFit(NamedTuple):
    used: Indices
    """The terms whose coefficient is not 0."""
    coefficients: Floats
    """Of those, and then the intercept."""
    penalty: float
    freedom: float
    """The effective number of coefficients."""
    left_out: float
    """The leave-one-out loss."""
    predictions: Floats


def ridge(design: Design, exact: bool, penalty: float | None = None) -> Iterator[Solution]:
    rows = design.terms.shape[1]
    sizes, axes = np.linalg.eigh(design.gram)
    sizes, (least, most) = sizes.clip(0), tuning.RIDGE_RANGE
    squares = np.square(axes.T @ design.terms) if exact else sizes[:, None] / rows
    for each in (
        np.geomspace(least / rows, most, tuning.PENALTIES) if penalty is None else [penalty]
    ):
        inverse = 1 / (sizes + each + tuning.MIN_PENALTY)
        yield Solution(axes @ (design.agreement @ axes * inverse), inverse @ squares, each)


def lasso(design: Design, exact: bool) -> Iterator[Solution]:
    from sklearn.linear_model import lars_path_gram

    rows, scale = design.terms.shape[1], np.abs(design.agreement).max() or 1.0
    gram = design.gram + tuning.LASSO_RIDGE * np.eye(len(design.gram))
    steps = min(tuning.MAX_LASSO_TERMS, rows // 2)
    with warnings.catch_warnings(action="ignore"):  # of terms that it leaves out as redundant
        knots = lars_path_gram(
            design.agreement / scale, gram, n_samples=1, max_iter=steps, method="lasso"
        )[2].T[1:]
    for knot in _spread(len(knots)):
        coefficients = knots[knot] * scale
        yield Solution(coefficients, _leverage(design, gram, np.flatnonzero(coefficients), exact))


def subset_selection(design: Design, exact: bool) -> Iterator[Solution]:
    """Least squares on a few terms, with the price of the extended BIC."""
    count, rows = design.terms.shape
    gram = design.gram + tuning.MIN_PENALTY * np.eye(count)
    forward = _forward(design, gram, min(count, rows - 3, tuning.MAX_SELECTED))
    backward = list(forward)
    while backward:  # a term that went in early may be idle beside later ones
        fits = []
        for used in np.array([forward[: len(backward)], backward]):
            inverse = np.linalg.inv(gram[np.ix_(used, used)])
            fits.append((inverse @ design.agreement[used], used))
        slopes, used = max(fits, key=lambda fit: fit[0] @ design.agreement[fit[1]])
        coefficients = np.zeros(count)
        coefficients[used] = slopes
        nats = len(used) * math.log(rows) / 2 + log_choices(count, len(used))
        yield Solution(coefficients, _leverage(design, gram, used, exact), nats=nats)
        del backward[int((fits[1][0] ** 2 / np.diag(inverse)).argmin())]


def _forward(design: Design, gram: Floats, most: int) -> list[int]:
    """The order in which orthogonal least squares takes the terms."""
    novelty, agreement = np.diag(gram).copy(), design.agreement.copy()
    factor, used = np.empty((max(most, 0), len(gram))), list[int]()
    while len(used) < most and (is_novel := novelty > tuning.MIN_NOVELTY * np.diag(gram)).any():
        best, earlier = (
            int(np.where(is_novel, agreement**2 / novelty, -1).argmax()),
            factor[: len(used)],
        )
        factor[len(used)] = row = (gram[best] - earlier[:, best] @ earlier) / novelty[best] ** 0.5
        agreement -= row * agreement[best] / novelty[best] ** 0.5
        novelty -= row**2
        used.append(best)
    return used


def log_choices(count: int, size: int) -> float:
    """The nats that name `size` out of `count`. Past half of them, none is taken back."""
    return math.log(math.comb(count, min(size, count // 2)))


def _spread(count: int) -> list[int]:
    """Some indices below `count`, closer together at the start."""
    return (
        sorted({round(each) - 1 for each in np.geomspace(1, count, tuning.PENALTIES)})
        if count
        else []
    )


def _leverage(design: Design, gram: Floats, used: Indices, exact: bool) -> Floats:
    if not exact:
        return np.array([len(used) / design.terms.shape[1]])
    terms = design.terms[used]
    return (terms * (np.linalg.inv(gram[np.ix_(used, used)]) @ terms)).sum(axis=0)


def with_penalty(penalty: float) -> Path:
    return partial(ridge, penalty=penalty)


def fit_linear(
    values: Floats, objective: Objective, path: Path, start: Floats | None = None
) -> LinearFit | None:
    """`values` has a row for each term, which varies. `start` is a like model's predictions."""
    data, criterion = objective.data, objective.criterion
    loss = objective.formulas.loss.for_linear_models()
    target, rows = data.target, len(data)
    level = loss.link(float(data.normalised_weights @ target))
    predictions, fit = np.full(rows, level) if start is None else start, None
    spreads = values.std(axis=1)
    # The weights of a robust loss make a row that is fitted well look like a lever.
    exact = rows <= tuning.EXACT_LEVERAGE_ROWS and bool(
        loss.is_likelihood or loss.is_quadratic or loss.variance_power
    )
    for _ in range(1 if loss.is_quadratic else tuning.REWEIGHTINGS):
        roots, residuals = loss.linearised(predictions, target)
        weights, working = data.normalised_weights * roots**2, predictions + residuals
        weights /= weights.sum()
        means, mean = values @ weights, working @ weights
        terms = values - means[:, None]
        terms *= np.sqrt(weights)
        terms /= spreads[:, None]
        design = Design(terms, terms @ terms.T, terms @ ((working - mean) * np.sqrt(weights)))
        if not (np.isfinite(design.gram).all() and np.isfinite(design.agreement).all()):
            break
        least, best = math.inf, None
        for solution in path(design, exact):
            slopes = solution.coefficients / spreads
            fitted = slopes @ values + (mean - slopes @ means)
            leverage = (solution.leverage + (weights if exact else 1 / rows)).clip(
                0, tuning.MAX_LEVERAGE
            )
            if leverage.mean() > tuning.MAX_MEAN_LEVERAGE:
                continue  # it all but passes through the rows, which leaves nothing to judge by
            without = fitted - (working - fitted) * leverage / (1 - leverage)
            left_out = float(data.normalised_weights @ loss.per_row(without, target))
            if (nats := residual_nats(left_out, 0, criterion) + solution.nats) < least:
                freedom = float(leverage.mean() * rows)
                least, best = nats, (solution, slopes, fitted, freedom, left_out)
        if best is None:
            break
        solution, slopes, predictions, freedom, left_out = best
        used = np.flatnonzero(slopes)
        coefficients = np.append(slopes[used], mean - slopes @ means)
        settled = fit is not None and abs(left_out - fit.left_out) < tuning.SETTLED * left_out
        fit = LinearFit(used, coefficients, solution.penalty, freedom, left_out, predictions)
        if settled:
            break
    return fit
