"""The covariance of fitted numbers, from which every reported error and interval comes."""

import math
from typing import Any, NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.fitting import tuning


class Covariance(NamedTuple):
    loadings: Floats
    """A row for each number, whose dot products are the covariances."""
    errors: Floats
    """Their lengths, or infinity where other numbers can make up for any change."""


def covariance_of(jacobian: Floats, variance: float, residuals: Floats | None) -> Covariance:
    """From the Jacobian, which keeps twice the digits that the normal equations do.

    It has a row of weighted derivatives for each number, and is overwritten. `variance` is that of
    a weighted residual. With the `residuals` themselves, noise may differ among the rows.
    """
    count, rows = jacobian.shape
    scales = np.maximum(jacobian.max(axis=1, initial=0.0), -jacobian.min(axis=1, initial=0.0))
    if not scales.any() or count > rows or variance == math.inf:
        return Covariance(np.zeros((count, 0)), np.full(count, math.inf))
    scales[scales == 0] = 1.0
    jacobian /= scales[:, None]
    blocks = [slice(at, at + tuning.BLOCK_ROWS) for at in range(0, rows, tuning.BLOCK_ROWS)]
    parts: list[Any] = [jacobian[:, each].T for each in blocks]
    if len(parts) > 1:
        parts = [np.linalg.qr(each, mode="r") for each in parts]
    _, sizes, axes = np.linalg.svd(np.vstack(parts), full_matrices=False)
    root = axes / np.maximum(sizes, tuning.ROUNDING * sizes[0])[:, None]
    is_known = _lengths(root.T) * sizes[0] < tuning.MAX_INFLATION
    root = root[sizes > sizes[0] / tuning.MAX_INFLATION]
    if residuals is None:
        loadings = root.T * math.sqrt(variance)
    else:
        loadings = _sandwich(jacobian, root, residuals, variance, blocks)
    errors = np.where(is_known, _lengths(loadings), math.inf)
    return Covariance(loadings / scales[:, None], errors / scales)


def _sandwich(
    jacobian: Floats, root: Floats, residuals: Floats, variance: float, blocks: list[slice]
) -> Floats:
    """MacKinnon and White's HC3. A row that is fitted alone, or is NaN, gets the pooled `variance`.

    A row counts for more the more some number rests on it. That widens an error which rests on few
    rows, about as Student's t is wider than the normal.
    """
    middle, directions = (
        np.zeros((len(root), len(root))),
        root.T / (_lengths(root.T) + 1e-300)[:, None],
    )
    for rows in blocks:
        orthonormal = root @ jacobian[:, rows]
        support = 1 - np.square(orthonormal).sum(axis=0)
        is_telling = (support > tuning.MIN_SUPPORT) & ~np.isnan(residuals[rows])
        squares = np.where(is_telling, (residuals[rows] / support) ** 2, variance)
        squares *= np.square(1 + np.square(directions @ orthonormal).max(axis=0))
        middle += orthonormal * squares @ orthonormal.T
    if not np.isfinite(middle).all():  # the squares overflowed
        return np.full(root.T.shape, math.inf)
    sizes, axes = np.linalg.eigh(middle)
    return root.T @ axes * np.sqrt(sizes.clip(0))


def _lengths(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))
