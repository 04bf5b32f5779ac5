"""The search distribution of CMA-ES, and how a ranked sample moves it.

The rates and the negative weights follow Hansen's tutorial (2016). A Cholesky factor stands for the
covariance's root, as in Krause et al. (2016). Nothing here calls BLAS, whose rounding depends on
its number of threads.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.engine.utils.streams import new_stream, normal, restart
from primitives.compiler.jit import kernel

_FASTEST_DIAGONAL = 0.1
_GENES_PER_DELAY = 40  # a large covariance changes slowly, and need not be factored every time


class _Rates(NamedTuple):
    weights: Floats
    """By rank: positive for the better half, and negative for the worse."""
    effective: float
    """The effective number of parents."""
    sigma_path: float
    damping: float
    path: float
    rank_one: float
    rank_mu: float
    diagonal: float
    """The further rate at which each gene's own variance is learned."""


@lru_cache(maxsize=64)
def _rates(n: int, count: int) -> _Rates:
    raw = math.log((count + 1) / 2) - np.log(np.arange(1, count + 1))
    good, bad = raw.clip(min=0), raw.clip(max=0)
    effective, against = (each.sum() ** 2 / np.square(each).sum() for each in (good, bad))
    one = 2 / ((n + 1.3) ** 2 + effective)
    mu = min(1 - one, 2 * (effective - 1.75 + 1 / effective) / ((n + 2) ** 2 + effective))
    negative = min(1 + one / mu, 1 + 2 * against / (effective + 2), (1 - one - mu) / (n * mu))
    sigma_path = (effective + 2) / (n + effective + 3)
    damping = 1 + 2 * max(0, math.sqrt((effective - 1) / (n + 1)) - 1) + sigma_path
    path = (4 + effective / n) / (n + 4 + 2 * effective / n)
    weights = good / good.sum() - negative * bad / bad.sum()
    diagonal = min(_FASTEST_DIAGONAL, (effective - 1) / (4 * (n + 1) ** 0.75))
    return _Rates(weights, effective, sigma_path, damping, path, one, mu, max(0, diagonal - mu))


class Gaussian(NamedTuple):
    """A sample is `mean + sigma * scale * (factor @ normals)`."""

    mean: Floats
    scale: Floats
    sigma: float
    covariance: Floats
    factor: Floats
    sigma_path: Floats
    path: Floats
    updates: int

    @classmethod
    def around(cls, mean: Floats, scale: Floats, sigma: float) -> "Gaussian":
        identity, zeros = np.eye(len(mean)), np.zeros(len(mean))
        return cls(mean, scale, sigma, identity, identity, zeros, zeros, 0)

    @property
    def deviations(self) -> Floats:
        """The standard deviation along each axis, as a share of its `scale`."""
        return self.sigma * np.sqrt(self.covariance.diagonal())

    def normals(self, count: int, key: int) -> Floats:
        drawn = np.empty((count, len(self.mean)))
        _draw_normals(drawn, key)
        return drawn

    def points(self, normals: Floats) -> Floats:
        return self.mean + self.sigma * self.scale * np.einsum("ij,kj", normals, self.factor)

    def updated(self, normals: Floats) -> "Gaussian | None":
        """The distribution after a sample, best first. `None` once it has collapsed."""
        count, n = normals.shape
        rates, parents = _rates(n, count), count // 2
        steps, weights = np.einsum("ij,kj", normals, self.factor), rates.weights.copy()
        shift = np.einsum("i,ij", weights[:parents], steps[:parents])
        whitened = np.einsum("i,ij", weights[:parents], normals[:parents])
        sigma_path = _cumulated(self.sigma_path, whitened, rates.sigma_path, rates.effective)
        length = math.sqrt(np.square(sigma_path).sum() / n) / (1 - 1 / (4 * n) + 1 / (21 * n * n))
        # While sigma is far too small, the path would stretch the covariance in its place.
        warmed = math.sqrt(1 - (1 - rates.sigma_path) ** (2 * self.updates + 2))
        steady = length / warmed < 1.4 + 2 / (n + 1)
        path = _cumulated(self.path, steady * shift, rates.path, rates.effective)
        weights[parents:] *= n / np.square(normals[parents:]).sum(axis=1)
        covariance = np.einsum("ij,ik", rates.rank_mu * weights[:, None] * steps, steps)
        covariance += rates.rank_one * path[:, None] * path
        covariance += (1 - rates.rank_one - rates.rank_mu * rates.weights.sum()) * self.covariance
        stretch = self._stretch(steps, rates)
        covariance *= stretch[:, None] * stretch
        factor = stretch[:, None] * self.factor
        if self.updates % (1 + n // _GENES_PER_DELAY) == 0:
            factor = np.zeros((n, n))
            if not _cholesky(covariance, factor):
                return None
        mean = self.mean + self.sigma * self.scale * shift
        sigma = self.sigma * math.exp(min(1, rates.sigma_path / rates.damping * (length - 1)))
        return Gaussian(
            mean, self.scale, sigma, covariance, factor, sigma_path, path, self.updates + 1
        )

    def _stretch(self, steps: Floats, rates: _Rates) -> Floats:
        """A factor for each axis, after diagonal decoding (Akimoto and Hansen 2020).

        The variances alone can be learned far faster than the whole matrix. That would spoil strong
        correlations, so it slows down as they grow.
        """
        variances = self.covariance.diagonal()
        excess = np.einsum("i,ij", rates.weights, np.square(steps) / variances - 1)
        independence = (np.square(self.factor.diagonal()) / variances).min()
        return np.exp(rates.diagonal * independence**2 / 2 * excess)


def _cumulated(path: Floats, step: Floats, rate: float, effective: float) -> Floats:
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * effective) * step


@kernel
def _draw_normals(drawn: Floats, key: int) -> None:
    stream = new_stream()
    restart(stream, key, 0)
    for row in range(len(drawn)):
        for column in range(drawn.shape[1]):
            drawn[row, column] = normal(stream)


@kernel
def _cholesky(matrix: Floats, factor: Floats) -> bool:
    """Fill the lower triangle of `factor`. False if the matrix is singular, up to rounding."""
    for row in range(len(matrix)):
        for column in range(row + 1):
            rest = matrix[row, column]
            for earlier in range(column):
                rest -= factor[row, earlier] * factor[column, earlier]
            if column < row:
                factor[row, column] = rest / factor[column, column]
            elif rest > 1e-15 * abs(matrix[row, row]):
                factor[row, row] = math.sqrt(rest)
            else:
                return False
    return True
