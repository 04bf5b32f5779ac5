"""What a regressor says about its fitted numbers: parameters, covariance and intervals."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gp.engine import checks
from gp.engine.genome import Floats, Indices
from gp.estimators.frames import Table
from gp.estimators.model import FormulaModel
from gp.estimators.targets import sigma_of
from gp.estimators.training import per_row
from gp.formulas.prediction_intervals import NO_COVARIANCE, interval
from gp.formulas.result import Formula
from gp.formulas.sensitivity import loadings_of


class Inference(FormulaModel):
    @property
    def parameters_(self) -> pd.DataFrame:
        """A template's, by name: value and standard error. One of a group is `name[group]`."""
        tables = []
        for formula in self._fitted.formulas:
            rows = [(each.name, each.value, each.error, each.unit) for each in formula.parameters]
            for each in formula.by_group:
                cells = zip(self._group_labels, each.values, each.errors, strict=True)
                rows += [(f"{each.name}[{group}]", a, b, each.unit) for group, a, b in cells]
            tables.append(rows)
        table = self._stacked(tables, ["name", "value", "error", "unit"])
        table = table.astype({"value": float, "error": float})
        return table.set_index(["target", "name"] if self._fitted.targets else "name")

    @property
    def group_constants_(self) -> Any:
        """A row for each group, and a column for each constant that differs among them."""
        index = self._group_labels
        return self._by_label([pd.DataFrame(e.own_constants, index) for e in self._fitted.formulas])

    @property
    def covariance_(self) -> Any:
        """Of a template's shared parameters, or else of the rows of `constants_`."""
        return self._by_label(list(map(_covariance, self._fitted.formulas)))

    @property
    def reduced_chi_squared_(self) -> Any:
        """Chi-squared per degree of freedom, after a fit with `sigma`."""
        if not (values := self._fitted.selected_chi_squared):
            raise AttributeError("reduced_chi_squared_ needs error bars: fit(X, y, sigma=...)")
        return self._by_label(values)

    def predict_interval(
        self,
        X: ArrayLike,
        level: float = 0.95,
        kind: Literal["observation", "mean"] = "observation",
        sigma: ArrayLike | None = None,
    ) -> tuple[Floats, Floats]:
        """The low and the high end for each row, given that the formula's form is right.

        Args:
            X: As for `predict`.
            level: The share of the time that an interval should hold the truth.
            kind: For a new "observation", or for the "mean", which is the curve itself.
            sigma: The new observations' error bars. By default, like the fit's noise.
        """
        if not 0 < checks.real_number("level", level) < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level}")
        is_new = checks.choice("kind", kind, ("observation", "mean")) == "observation"
        outcome, ends = self._fitted, []
        names, table = list(outcome.targets) or ["y"], self._table(X)
        self._outputs(outcome.formulas, X)  # which refuses what `predict` would
        for index, formula in enumerate(outcome.formulas):
            bars = sigma_of(sigma, names, names[index])
            if bars is not None:
                misfit = max([1.0, *outcome.selected_chi_squared[index : index + 1]])
                bars = per_row("sigma", bars, len(table)) * math.sqrt(misfit)
            columns, groups = self._columns_for(formula, table)
            loss = outcome.findings[index].loss
            ends.append(interval(formula, columns, groups, loss, level, is_new, bars))
        low, high = np.stack(ends, axis=2) if outcome.targets else ends[0]
        return low, high

    def _columns_for(self, formula: Formula, table: Table) -> tuple[list[Any], Indices | None]:
        """The inputs that it reads, and each row's group."""
        inputs = self._fitted.inputs
        columns: list[Any] = [np.zeros(len(table))] * len(inputs.names)
        for op in inputs.read_by(formula.program):
            source, label = inputs.sources[op]
            cells = inputs.read(table, source)
            columns[op] = cells if label is None else cells == label
        return columns, None if inputs.groups is None else inputs.read(table, inputs.groups)

    @property
    def _group_labels(self) -> pd.Index:
        if (index := (inputs := self._fitted.inputs).groups) is None:
            raise AttributeError("the model has no groups: fit one with groups=, a column of X")
        column = inputs.columns[index]
        labels = pd.Index(column.labels, name=column.name)
        kind = column.grouping and column.grouping.kind
        if kind == "truths":
            return labels.map({"False": False, "True": True})
        return pd.to_numeric(labels, errors="coerce") if kind == "numbers" else labels


def _covariance(formula: Formula) -> pd.DataFrame:
    if formula.noise is None:
        raise AttributeError(NO_COVARIANCE)
    constants = formula.parameters or formula.constants
    loadings, errors = loadings_of(constants), np.array([each.error for each in constants])
    covariance, is_unknown = loadings @ loadings.T, np.isinf(errors)
    covariance[is_unknown], covariance[:, is_unknown] = math.nan, math.nan
    np.fill_diagonal(covariance, errors**2)
    names = [each.name for each in formula.parameters] or None
    return pd.DataFrame(covariance, names, names)
