"""The errors of a formula's constants where some differ among groups, in time linear in those."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from gp.engine.genome import Floats, Indices
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting import tuning
from gp.formulas.fitting.covariance import Covariance, covariance_of
from gp.formulas.fitting.noise import robust_residuals
from gp.formulas.fitting.uncertainty import residual_variance
from gp.formulas.losses import Loss
from gp.formulas.result import Constant, GroupConstant, Noise
from gp.formulas.sensitivity import deviations, slope, values_of
from gp.trees.program import Program


def columns_for(program: Program, own: Mapping[str, Floats], data: Dataset) -> list[Floats]:
    """The data's inputs, and then each row's value of each of its group's `own` constants.

    Any column stands in for a constant that only other formulas have.
    """
    names = program.vocabulary.inputs[len(data.columns) :]
    by_row = (own[name][data.groups] if name in own else data.weights for name in names)
    return [*data.columns, *by_row]


def misfits(predictions: Floats, data: Dataset, noise: Noise, constants: int) -> Floats:
    """Each group's reduced χ² against this noise, or 1 unless it is clearly more."""
    assert data.groups is not None
    squares = (data.target - predictions) ** 2 / _variances(predictions, data, noise)
    chi_squared = np.bincount(data.groups, np.nan_to_num(squares))
    freedom = (np.bincount(data.groups) - constants).clip(1)
    is_clear = chi_squared > freedom + tuning.MISFIT_DEVIATIONS * np.sqrt(2 * freedom)
    return np.where(is_clear, chi_squared / freedom, 1.0)


def _variances(predictions: Floats, data: Dataset, noise: Noise) -> Floats:
    uneven = np.ones(len(data)) if data.is_relative else 1 / data.weights
    stated = (
        (tuning.EXACT_NOISE * predictions) ** 2 if data.sigma is None else np.mean(data.sigma**2)
    )
    return np.maximum(noise.variance(predictions), stated) * uneven / uneven.mean()


class GroupUncertainty:
    """`own` has each group's value of the constants that the program reads as inputs."""

    def __init__(
        self, program: Program, own: Mapping[str, Floats], data: Dataset, loss: Loss
    ) -> None:
        self._program, self._own, self._data, self._loss = program, own, data, loss
        self._columns = columns_for(program, own, data)
        self.predictions = values_of(program, self._columns)
        self._roots = loss.for_covariance().linearised(self.predictions, data.target)[0]
        self._roots *= np.sqrt(data.normalised_weights)
        self._count, slopes = len(next(iter(own.values()))), []
        for name, values in own.items():
            sizes = np.where(values, np.abs(values), np.abs(values).max() or 1.0)[data.groups]
            along = {program.vocabulary.inputs.index(name): sizes}
            slopes.append(slope(program, self._columns, inputs=along) / sizes)
        self._jacobian = self._weighted(slopes)
        normal = self._products(self._jacobian, self._jacobian)
        scales = np.sqrt(np.einsum("gii->gi", normal)).clip(1e-150)
        scales = scales[:, :, None] * scales[:, None]
        inverse = np.linalg.pinv(normal / scales, tuning.REDUNDANT, hermitian=True)
        self._is_known = np.einsum("gij,gji->gi", inverse, normal / scales) > 1 - 1e-3
        self._inverse = inverse / scales

    def shared(self, directions: Floats, formulas: Formulas) -> Covariance:
        """`directions` has a row for each shared constant, which is 1 at each of its numbers."""
        data, row = self._data, self._program.row
        numbers = row["value"][row["op"] == self._program.vocabulary.constant]
        sizes = [float(np.abs(each * numbers).max()) or 1.0 for each in directions]
        jacobian = self._weighted(
            [
                slope(self._program, self._columns, each * size) / size
                for each, size in zip(directions, sizes, strict=True)
            ]
        )
        whole = np.abs(jacobian).max(axis=1, initial=0.0)
        jacobian -= np.einsum("in,nij->jn", self._jacobian, self._regressed(jacobian)[data.groups])
        jacobian[np.abs(jacobian).max(axis=1, initial=0.0) < tuning.ABSORBED * whole] = 0.0
        fitted = len(directions) + self._is_known.sum()
        variance = residual_variance(self.predictions, data, fitted, self._loss)
        own = np.einsum("in,nij,jn->n", self._jacobian, self._inverse[data.groups], self._jacobian)
        residuals = robust_residuals(self.predictions, data, formulas)
        residuals = np.where(1 - own > tuning.MIN_SUPPORT, residuals / np.sqrt(1 - own), np.nan)
        per_row = variance / max(len(data) - fitted, 1)
        return covariance_of(
            jacobian, per_row, residuals if formulas.options.robust_errors else None
        )

    def own(self, shared: Sequence[Constant], noise: Noise) -> tuple[GroupConstant, ...]:
        """A group has few rows to judge their noise by, so they only correct a clear misfit."""
        data, predictions = self.as_least_squares(), self.predictions
        variances = _variances(predictions, data, noise)
        variances *= misfits(predictions, data, noise, len(self._own))[data.groups]
        scaled = self._jacobian * self._roots * np.sqrt(np.nan_to_num(variances, posinf=0.0))
        sizes, axes = np.linalg.eigh(self._products(scaled, scaled))
        moved = self._weighted(list(deviations(self._program, shared, self._columns)))
        parts = -self._regressed(moved), self._inverse @ axes * np.sqrt(sizes.clip(0))[:, None]
        loadings = np.concatenate(parts, axis=2).swapaxes(0, 1)
        is_known = self._is_known.T & (noise.freedom > 0)
        errors = np.where(is_known, np.linalg.norm(loadings, axis=2), math.inf)
        return tuple(map(GroupConstant, self._own, self._own.values(), errors, loadings))

    def as_least_squares(self) -> Dataset:
        """Under a robust loss, Huber's pseudo-observations, in which an outlier is pulled in."""
        data, predictions, loss = self._data, self.predictions, self._loss
        if loss.is_likelihood or loss.is_quadratic:
            return data
        residuals = loss.equivalent_residuals(predictions, data.target, data.normalised_weights)
        is_usable = np.isfinite(residuals).all()
        return replace(data, target=predictions + residuals) if is_usable else data

    @property
    def fitted(self) -> int:
        return int(self._is_known.sum())

    def _weighted(self, rows: list[Floats]) -> Floats:
        weighted = np.reshape(rows, (len(rows), len(self._data))) * self._roots
        return np.where(np.isfinite(weighted), weighted, 0.0)

    def _products(self, first: Floats, second: Floats) -> Floats:
        """For each group, the dot products on its rows."""
        groups: Indices = self._data.groups  # type: ignore[assignment]
        sums = [np.bincount(groups, a * b, self._count) for a in first for b in second]
        return (
            np.array(sums, float).reshape(len(first), len(second), self._count).transpose(2, 0, 1)
        )

    def _regressed(self, vectors: Floats) -> Floats:
        """For each group, how its own constants would move to follow each of the vectors."""
        return self._inverse @ self._products(self._jacobian, vectors)
