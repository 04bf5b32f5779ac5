"""The standard errors that are reported with a formula's constants."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.fitting.objective import Objective
from gp.formulas.losses import LOG_INFORMATION, SQUARED_ERROR
from gp.formulas.selection.stability import Probes

_ROUNDING = 1e-10  # of a snapped constant; a smaller error only says that the data is exact
_MOST_INFLATION = 1e6  # of an error by the other constants; past it, only rounding sets the figure


class Constant(NamedTuple):
    value: float
    error: float
    """The standard error given the formula. It is infinite if others can make up for any change."""
    snapped: bool
    """Whether it was set to a simple number that the data cannot tell from the best fit."""


class Uncertainty:
    """Any loss but a likelihood has the errors of least squares, for the noise that it sees."""

    def __init__(self, formulas: Formulas, data: Dataset, probes: Probes) -> None:
        self._formulas, self._data = formulas, data
        if formulas.loss.value is not SQUARED_ERROR.value:
            twin = SQUARED_ERROR if formulas.loss.degree else LOG_INFORMATION
            formulas = Formulas(formulas, twin, formulas.limits)
        self._refiner = Refiner(Objective(formulas, data, probes))

    def constants(self, candidate: Candidate, fitted_by: Refiner) -> tuple[Constant, ...]:
        """The data may be a sample of the rows that the formula was fitted to."""
        ops, row = self._formulas.ops, candidate.row.copy()
        nodes = np.flatnonzero(np.isin(row["op"][: candidate.size], (ops.constant, ops.fixed)))
        snapped = row["op"][nodes] == ops.fixed
        noise = self._noise(row, len(nodes), fitted_by.fitness.data)
        # A snap may be wrong. So all count as free, and how far it moved them adds to the errors.
        row["op"][nodes] = ops.constant
        errors = self._errors(row, noise)[nodes]
        if (settled := snapped & np.isinf(errors)).any():  # part of the form, as a whole exponent
            row["op"][nodes[settled]] = ops.fixed
            errors = np.where(settled, 0.0, self._errors(row, noise)[nodes])
        errors *= math.sqrt(len(self._data) / len(fitted_by.fitness.data))
        for free in fitted_by.polished(row[None].copy()) if snapped.any() else ():
            errors = np.hypot(errors, (free.row["value"] - row["value"])[nodes])
        errors[snapped & (errors < _ROUNDING * np.abs(row["value"][nodes]))] = 0.0
        return tuple(map(Constant, row["value"][nodes].tolist(), errors.tolist(), snapped.tolist()))

    def _noise(self, row: Genes, count: int, data: Dataset) -> float:
        formulas, loss = self._formulas, self._formulas.loss
        if not loss.degree:
            return 0.0
        predictions = formulas.program(row)(*data.columns)
        seen = loss.noise(predictions, data.target, data.shares) if len(data) > count else math.inf
        return max(seen, loss.stated_noise * (1 - count / len(data)))

    def _errors(self, row: Genes, noise: float) -> Floats:
        """By node; NaN for what is no fitted constant."""
        nodes, errors = self._refiner.standard_errors(Candidate(row, noise, 0.0))
        fitness = self._refiner.fitness
        stiffness = np.diag(fitness.formulas.workspace.equations.normal[0])[: len(nodes)]
        with np.errstate(all="ignore"):
            variance = max(noise, fitness.criterion.floor) if fitness.criterion.degree else 0.5
            alone = np.sqrt(variance / fitness.criterion.rows / stiffness)
        by_node = np.full(len(row), math.nan)
        by_node[nodes] = np.where(errors < _MOST_INFLATION * alone, errors, math.inf)
        return by_node
