"""Whether a formula is exact, leaves only noise, or leaves a pattern and so is an approximation.

The test is Moran's: if residuals are noise, their products over pairs of neighbouring rows add up
to about 0. Each sum is scaled by its own terms, so the noise may differ among the rows.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from gp.engine.genome import Floats, Indices
from gp.formulas.dataset import Dataset
from gp.formulas.groups.uncertainty import columns_for
from gp.formulas.result import Formula, SearchResult, Verdict
from gp.formulas.sensitivity import values_of

_ROWS = 1000
_SPARE_ROWS = 3  # beyond the constants; with fewer, any formula could be exact
_LEAST_FREEDOM = 20  # with fewer rows beyond the constants, no pattern could be significant
_EXACT, _ROUNDING = 1e-9, 1e-14  # of a target's distance from the median, and of its size
_SERIES, _LAST_DIGITS = 5, 1e-12  # constants; of the target's standard deviation
_LEAST_SQUARES = ("squared_error", "relative_error")
_CLIPPED = 0.95  # a quantile of the residuals' sizes, so that a few rows do not hide a pattern
_WINDOW = 8  # rows on either side, along one input
_NEIGHBOURS = 4  # in several inputs at once
_SLACK = 3.0  # of the search for them, which is then far quicker and ends 5% further off
_MOST_INPUTS = 32
_DEVIATIONS = 4.5


def verdicts_on(search: SearchResult, data: Dataset) -> list[Verdict]:
    """One for each formula on the front."""
    data = data.without(np.array(search.outliers * search.dropped, np.int64))
    rng = np.random.default_rng(search.seed)
    rows = rng.choice(len(data), min(len(data), _ROWS), replace=False)
    # A row that is given twice has the same residual twice, which is no pattern.
    fingerprints = data.target[rows] + rng.random(len(data.columns)) @ data.columns[:, rows]
    sample = data[rows[np.sort(np.unique(fingerprints, return_index=True)[1])]]
    ops = search.front[search.chosen].program.row["op"]
    is_used = np.bincount(ops, minlength=len(data.columns))[: len(data.columns)] > 0
    inputs = np.argsort(~is_used, kind="stable")[:_MOST_INPUTS]
    orders = np.argsort(sample.columns[inputs], axis=1, kind="stable")
    pairs = cache(lambda: list(_neighbours(np.argsort(orders, axis=1), is_used.sum())))

    def has_pattern(residuals: Floats, predictions: Floats) -> bool:
        along = residuals[np.vstack((orders, np.argsort(predictions, kind="stable")))]
        return bool((_along_rows(along) > _DEVIATIONS).any()) or any(
            _among_pairs(residuals, each) > _DEVIATIONS for each in pairs()
        )

    def verdict(formula: Formula) -> Verdict:
        freedom, predictions = len(sample) - len(formula.constants), _predicted(formula, sample)
        residuals = _standardised(predictions, sample, formula)
        can_tell = freedom >= _LEAST_FREEDOM and np.isfinite(residuals).all()
        if _is_exact(predictions, sample) and _is_exact(_predicted(formula, data), data):
            is_suspect = can_tell and _may_be_a_series(formula, predictions, sample)
            if is_suspect and has_pattern(residuals, predictions):
                return "approximation"
            return "exact" if freedom >= _SPARE_ROWS else "unknown"
        if not can_tell:
            return "unknown"
        is_patterned = has_pattern(residuals, predictions)
        # Outliers that pull a law off the other rows leave a pattern, or all on one side.
        if (is_patterned or _is_one_sided(predictions, sample)) and _is_pulled(
            formula, search, data
        ):
            return "unknown"
        return "approximation" if is_patterned else "noise"

    with np.errstate(all="ignore"):
        return list(map(verdict, search.front))


def _predicted(formula: Formula, data: Dataset) -> Floats:
    return values_of(formula.program, columns_for(formula.program, formula.own_constants, data))


def _is_exact(predictions: Floats, data: Dataset) -> bool:
    residuals, sizes = np.abs(predictions - data.target), np.abs(data.target)
    if residuals.max() > 5 * _EXACT * sizes.max():  # as most are, which saves the medians
        return False
    distances = np.abs(data.target - np.median(data.target))
    allowed = _EXACT * (distances + np.median(distances)) + _ROUNDING * sizes
    return bool((residuals <= allowed).all())


def _may_be_a_series(formula: Formula, predictions: Floats, data: Dataset) -> bool:
    """Enough constants bring one close to any smooth curve, though not to the last digits."""
    allowed = _LAST_DIGITS * data.target.std() + _ROUNDING * np.abs(data.target).mean()
    return len(formula.constants) >= _SERIES and np.std(predictions - data.target) > allowed


def _is_pulled(formula: Formula, search: SearchResult, data: Dataset) -> bool:
    """Whether outliers that were kept hold most of a least-squares loss."""
    if not search.outliers or search.dropped or search.loss not in _LEAST_SQUARES:
        return False
    squares = data.weights * (_predicted(formula, data) - data.target) ** 2
    return bool(squares[list(search.outliers)].sum() > squares.sum() / 2)


def _is_one_sided(predictions: Floats, data: Dataset) -> bool:
    """A sign test."""
    return bool(abs(np.sign(data.target - predictions).sum()) > _DEVIATIONS * len(data) ** 0.5)


def _standardised(predictions: Floats, data: Dataset, formula: Formula) -> Floats:
    """The residuals, with about one variance and a mean of 0."""
    residuals = (data.target - predictions) * (1 if data.is_relative else np.sqrt(data.weights))
    if noise := formula.noise:
        residuals /= np.maximum(np.abs(predictions), noise.least) ** (noise.power / 2)
    most = np.quantile(np.abs(residuals), _CLIPPED) or np.abs(residuals).max()
    residuals = (residuals / most).clip(-1, 1)
    return residuals - residuals.mean()


def _neighbours(ranks: Indices, used: int) -> Iterator[Indices]:
    """Pairs of rows that are close in the first `used` inputs, and then in all."""
    count = ranks.shape[1]
    for inputs in {used, len(ranks)} - {0, 1} if count >= _LEAST_FREEDOM else ():
        points = ranks[:inputs].T
        others = KDTree(points).query(points, _NEIGHBOURS + 1, _SLACK)[1][:, 1:]
        rows = np.arange(count)[:, None]
        codes = np.sort(np.minimum(rows, others) * count + np.maximum(rows, others), axis=None)
        yield np.array(np.divmod(codes[np.diff(codes, prepend=-1) > 0], count))


def _among_pairs(residuals: Floats, pairs: Indices) -> float:
    products = residuals[pairs[0]] * residuals[pairs[1]]
    return float(products.sum() / np.linalg.norm(products))


def _along_rows(residuals: Floats) -> Floats:
    """The same for each row of sorted residuals, whose pairs are those within a window."""

    def products(values: Floats) -> Floats:
        lags = range(1, _WINDOW + 1)
        return np.sum([np.einsum("ij,ij->i", values[:, k:], values[:, :-k]) for k in lags], axis=0)

    return products(residuals) / np.sqrt(products(residuals**2))
