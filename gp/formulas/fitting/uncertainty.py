"""The standard errors of a formula's parameters."""

import math
from dataclasses import replace

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import is_number, is_parameter
from gp.formulas.fitting import tuning
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.normal_equations import unit_covariance
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.thresholds import thresholds_in
from gp.formulas.result import Constant
from gp.trees.nodes import Integers


def quick_errors(row: Genes, mean_square: float, objective: Objective) -> tuple[Integers, Floats]:
    """Where each parameter first stands, and its classical error, from the normal equations."""
    if np.isnan(objective.losses(row[None])[0]):  # which else leaves the equations in the workspace
        return np.arange(0), np.empty(0)
    equations = objective.formulas.workspace.equations
    deviation = math.sqrt(_row_variance(mean_square, equations.count, objective))
    spreads = np.diag(unit_covariance(equations, tuning.COVARIANCE_DAMPING))
    errors = np.where(spreads > 0, np.sqrt(np.abs(spreads)) * deviation, math.inf)
    return equations.nodes[: equations.count].copy(), errors


def _row_variance(mean_square: float, count: int, objective: Objective) -> float:
    criterion = objective.criterion
    if criterion.is_likelihood:
        return 0.5 / criterion.rows  # the equations hold half the curvature
    return max(mean_square, criterion.floor) / max(criterion.rows - count, 1)


def standard_errors(jacobian: Floats, variance: float, residuals: Floats | None) -> Floats:
    """From the Jacobian, which keeps twice the digits that the normal equations do.

    They are infinite where other parameters can make up for any change. With each row's weighted
    `residuals`, they allow for noise that differs among the rows.
    """
    scales = np.abs(jacobian).max(axis=1, initial=0.0)
    has_effect = scales > 0
    errors, units = np.full(len(scales), math.inf), jacobian[has_effect] / scales[has_effect, None]
    if not len(units) or len(units) > units.shape[1] or variance == math.inf:
        return errors
    _, sizes, axes = np.linalg.svd(np.linalg.qr(units.T, mode="r"))
    root = axes / np.maximum(sizes, tuning.ROUNDING * sizes[0])[:, None]  # of the covariance
    is_known = np.linalg.norm(root, axis=0) * sizes[0] < tuning.MAX_INFLATION
    root = root[sizes > sizes[0] / tuning.MAX_INFLATION]
    known = np.linalg.norm(root, axis=0) * math.sqrt(variance)
    known = known if residuals is None else _sandwich(units, root, residuals, variance)
    errors[has_effect] = np.where(is_known, known, math.inf) / scales[has_effect]
    return errors


def _sandwich(jacobian: Floats, root: Floats, residuals: Floats, variance: float) -> Floats:
    """MacKinnon and White's HC3. A row that is fitted alone is given the pooled `variance`.

    An error that rests on few rows is widened, about as Student's t is wider than the normal.
    """
    sums = np.zeros((3, len(jacobian)))
    for start in range(0, len(residuals), tuning.SANDWICH_ROWS):
        rows = slice(start, start + tuning.SANDWICH_ROWS)
        orthonormal = root @ jacobian[:, rows]
        support = 1 - np.square(orthonormal).sum(axis=0)
        squares = np.where(support > tuning.MIN_SUPPORT, (residuals[rows] / support) ** 2, variance)
        shares = np.square(root.T @ orthonormal)
        sums += shares @ squares, shares.sum(axis=1), np.square(shares).sum(axis=1)
    freedom = sums[1] ** 2 / sums[2]  # Satterthwaite's
    return np.sqrt(sums[0]) * (1 + 1 / freedom)


class Uncertainty:
    """The errors that are reported. A loss that is no likelihood has those of an M-estimator."""

    def __init__(self, objective: Objective) -> None:
        self._formulas = formulas = objective.formulas
        if (loss := formulas.loss.for_covariance()) is not formulas.loss:
            twin = Formulas(formulas, replace(formulas.options, loss=loss))
            objective = Objective(twin, objective.data, objective.probes)
        self._objective = objective

    def constants(
        self, row: Genes, fitted_by: Objective, tolerances: Tolerances
    ) -> tuple[Constant, ...]:
        """Our own data may be a sample of the rows that the formula was fitted to."""
        ops, row = self._formulas.ops, row.copy()
        nodes = np.flatnonzero(is_number(row["op"][: row[0]["span"]], ops))
        snapped = row["op"][nodes] == ops.fixed
        # A snap may be wrong. So all count as free, and how far it moved them adds to the errors.
        row["op"][nodes[snapped]] = ops.constant
        variance = self._residual_variance(row, len(nodes), fitted_by.data)
        errors = self._errors_by_node(row, variance)[nodes]
        if (settled := snapped & np.isinf(errors)).any():  # part of the form, as a whole exponent
            row["op"][nodes[settled]] = ops.fixed
            errors = np.where(settled, 0.0, self._errors_by_node(row, variance)[nodes])
        errors *= math.sqrt(len(self._objective.data) / len(fitted_by.data))
        for threshold in thresholds_in(row, fitted_by):
            errors[np.isin(nodes, threshold.nodes)] = threshold.error
        values, free = row["value"][nodes], row[None].copy()
        if snapped.any() and np.isfinite(fitted_by.fit(free, tolerances)[0][0]):
            errors = np.hypot(errors, free["value"][0, nodes] - values)
        errors[snapped & (errors < tuning.SNAPPED_ROUNDING * np.abs(values))] = 0.0
        return tuple(map(Constant, values.tolist(), errors.tolist(), snapped.tolist()))

    def _residual_variance(self, row: Genes, count: int, data: Dataset) -> float:
        """What the residuals show, or what the user's error bars say if that is more."""
        formulas, loss = self._formulas, self._formulas.loss
        if loss.is_likelihood:
            return 0.0
        if len(data) <= count:
            return math.inf
        seen = float(data.normalised_weights @ self._residuals(row, data) ** 2)
        return max(seen, formulas.options.stated_variance * (1 - count / len(data)))

    def _residuals(self, row: Genes, data: Dataset) -> Floats:
        predictions, loss = self._formulas.values(row, data), self._formulas.loss
        return loss.equivalent_residuals(predictions, data.target, data.normalised_weights)

    def _errors_by_node(self, row: Genes, variance: float) -> Floats:
        """Infinite where other parameters can make up for any change, and 0 if it does not vary."""
        objective, residuals = self._objective, None
        if self._formulas.options.robust_errors and variance > objective.criterion.floor:
            residuals = self._residuals(row, objective.data) * objective.kernel_data.root_weights
        nodes, jacobian = objective.jacobian(row)
        by_node = np.where(row["op"] == self._formulas.ops.constant, math.inf, 0.0)
        per_row = _row_variance(variance, len(nodes), objective)
        by_node[nodes] = standard_errors(jacobian, per_row, residuals)
        for node in nodes[is_parameter(row["op"][nodes], self._formulas.ops)]:
            by_node[row["op"] == row["op"][node]] = by_node[node]
        return by_node
