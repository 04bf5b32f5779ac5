"""The standard errors of a formula's parameters."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.ops import is_number
from gp.formulas.fitting import tuning
from gp.formulas.fitting.covariance import Covariance, covariance_of
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.noise import noise_of, robust_residuals
from gp.formulas.fitting.normal_equations import unit_covariance
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.thresholds import thresholds_in
from gp.formulas.losses import Loss
from gp.formulas.result import Constant, Noise
from gp.trees.nodes import Integers


def quick_errors(row: Genes, mean_square: float, objective: Objective) -> tuple[Integers, Floats]:
    """Where each parameter first stands, and a rough error for the search's own use."""
    if not objective.linearise(row):
        return np.arange(0), np.empty(0)
    equations = objective.formulas.workspace.equations
    deviation = math.sqrt(row_variance(mean_square, equations.count, objective))
    spreads = np.diag(unit_covariance(equations, tuning.COVARIANCE_DAMPING))
    errors = np.where(spreads > 0, np.sqrt(np.abs(spreads)) * deviation, math.inf)
    return equations.nodes[: equations.count].copy(), errors


def row_variance(mean_square: float, count: float, objective: Objective) -> float:
    """That of one weighted residual."""
    criterion = objective.criterion
    if criterion.is_likelihood:
        return 0.5 / criterion.rows  # the equations hold half the curvature
    return max(mean_square, criterion.floor) / max(criterion.rows - count, 1)


class Errors(NamedTuple):
    """By node of a formula."""

    constants: dict[int, Constant]
    noise: Noise


class Uncertainty:
    """The errors that are reported. A loss that is no likelihood has those of an M-estimator."""

    def __init__(self, objective: Objective) -> None:
        self._formulas = formulas = objective.formulas
        if (loss := formulas.loss.for_covariance()) is not formulas.loss:
            twin = formulas.with_options(replace(formulas.options, loss=loss))
            objective = Objective(twin, objective.data, objective.probes)
        self._objective = objective

    def of(self, row: Genes, fitted_by: Objective, tolerances: Tolerances) -> Errors:
        """Our own data may be a sample of the rows that the formula was fitted to."""
        formulas, data, row = self._formulas, fitted_by.data, row[: row[0]["span"]].copy()
        ops, predictions = formulas.ops, formulas.values(row, data)
        nodes, snapped = np.flatnonzero(is_number(row["op"], ops)), row["op"] == ops.fixed
        # A snap may be wrong. So all count as free, and how far it moved them adds to the errors.
        row["op"][snapped] = ops.constant
        count = len(formulas.varying(row))
        variance = residual_variance(predictions, data, count, formulas.loss)
        loadings, errors = self._by_node(row, variance)
        if (settled := snapped & np.isinf(errors)).any():  # part of the form, as a whole exponent
            row["op"][settled] = ops.fixed
            loadings, errors = self._by_node(row, variance)
        loadings *= math.sqrt(len(self._objective.data) / len(data))
        is_unknown, shifts = np.isinf(errors), []
        for threshold in thresholds_in(row, fitted_by):
            loadings[threshold.nodes], is_unknown[threshold.nodes] = 0.0, False
            shifts.append(threshold.error * np.isin(np.arange(len(row)), threshold.nodes))
        if snapped.any() and np.isfinite(
            fitted_by.fit(free := formulas.padded([row]), tolerances)[0][0]
        ):
            shifts.append(free["value"][0, : len(row)] - row["value"])
        loadings = np.column_stack([loadings, *shifts]) if shifts else loadings
        errors = np.where(is_unknown, math.inf, np.hypot.reduce(loadings, axis=1, initial=0.0))
        errors[snapped & (errors < tuning.SNAPPED_ROUNDING * np.abs(row["value"]))] = 0.0
        fields = (each[nodes].tolist() for each in (row["value"], errors, snapped, loadings))
        constants = [Constant(a, b, c, tuple(d)) for a, b, c, d in zip(*fields, strict=True)]
        noise = noise_of(predictions, data, count, formulas)
        return Errors(dict(zip(nodes.tolist(), constants, strict=True)), noise)

    def _by_node(self, row: Genes, variance: float) -> Covariance:
        """It is 0 for a node that does not vary."""
        formulas, objective, residuals = self._formulas, self._objective, None
        if formulas.options.robust_errors and variance > objective.criterion.floor:
            residuals = robust_residuals(
                formulas.values(row, objective.data), objective.data, formulas
            )
        nodes, jacobian = objective.jacobian(row)
        found = covariance_of(jacobian, row_variance(variance, len(nodes), objective), residuals)
        loadings, errors = np.zeros((len(row), found.loadings.shape[1])), np.zeros(len(row))
        for index, node in enumerate(nodes.tolist()):
            same = formulas.sharing(row, node)
            loadings[same], errors[same] = found.loadings[index], found.errors[index]
        return Covariance(loadings, errors)


def residual_variance(predictions: Floats, data: Dataset, count: float, loss: Loss) -> float:
    """What the residuals show, or what the user's error bars say if that is more."""
    if loss.is_likelihood:
        return 0.0
    if len(data) <= count:
        return math.inf
    residuals = loss.equivalent_residuals(predictions, data.target, data.normalised_weights)
    seen = float(data.normalised_weights @ residuals**2)
    return max(seen, data.stated_variance * (1 - count / len(data)))
