"""The standard errors of a formula's parameters."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import is_number, is_parameter
from gp.formulas.fitting import tuning
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.normal_equations import unit_covariance
from gp.formulas.fitting.objective import Objective
from gp.formulas.result import Constant
from gp.trees.nodes import Integers


class StandardErrors(NamedTuple):
    nodes: Integers
    """Where each parameter that varies first stands."""
    errors: Floats
    alone: Floats
    """What each error would be if all other parameters were known."""


def standard_errors(row: Genes, mean_square: float, objective: Objective) -> StandardErrors:
    """From the normal equations, given the formula and the residuals' `mean_square`."""
    if np.isnan(objective.losses(row[None])[0]):  # which else leaves the equations in the workspace
        return StandardErrors(np.arange(0), np.empty(0), np.empty(0))
    equations, criterion = objective.formulas.workspace.equations, objective.criterion
    count = equations.count
    variance = max(mean_square, criterion.floor) / max(criterion.rows - count, 1)
    if criterion.is_likelihood:
        variance = 0.5 / criterion.rows  # the equations hold half the curvature
    spreads = np.diag(unit_covariance(equations, tuning.COVARIANCE_DAMPING))
    errors = np.where(spreads > 0, np.sqrt(np.abs(spreads)) * math.sqrt(variance), math.inf)
    alone = equations.scales[:count] * math.sqrt(variance)
    return StandardErrors(equations.nodes[:count].copy(), errors, alone)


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
        predictions = formulas.program(row)(*data.columns)
        seen = loss.residual_variance(predictions, data.target, data.normalised_weights)
        return max(seen, formulas.options.stated_variance * (1 - count / len(data)))

    def _errors_by_node(self, row: Genes, variance: float) -> Floats:
        """Infinite where other parameters can make up for any change, and 0 if it does not vary."""
        nodes, errors, alone = standard_errors(row, variance, self._objective)
        by_node = np.where(row["op"] == self._formulas.ops.constant, math.inf, 0.0)
        by_node[nodes] = np.where(errors < tuning.MAX_INFLATION * alone, errors, math.inf)
        for node in nodes[is_parameter(row["op"][nodes], self._formulas.ops)]:
            by_node[row["op"] == row["op"][node]] = by_node[node]
        return by_node
