"""An estimator that predicts with a formula from a front, and the ways to look at that formula."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gp.engine import checks
from gp.estimators import exports
from gp.estimators.base import SymbolicEstimator
from gp.estimators.exports import Digits


class FormulaModel(SymbolicEstimator):
    """There is one formula, or one for each of several targets or of three or more classes."""

    @property
    def findings_(self) -> Any:
        """The search's record: its `history`, `stopped_by`, `evaluations` and `seconds`."""
        return self._by_label(list(self._fitted.findings))

    @property
    def loss_(self) -> str:
        """The name of the loss in `front_`."""
        return self._fitted.findings[0].loss

    @property
    def front_(self) -> pd.DataFrame:
        """The best formula of each size that beats all smaller ones: size, loss and formula."""
        fronts = [
            [(len(each.program), each.loss, str(each.program)) for each in findings.front]
            for findings in self._fitted.findings
        ]
        return self._stacked(fronts, ["size", "loss", "formula"])

    @property
    def selected_(self) -> Any:
        """The row of `front_` that predicts and is exported."""
        return self._by_label(self._fitted.selected_rows)

    def select(self, row: int) -> Self:
        """Use this row of `front_` from now on. Negative rows count from the end."""
        members, selected = self._fitted.members, list(self._fitted.selected)
        search, member = members[checks.whole_number("row", row, -len(members), len(members) - 1)]
        selected[search] = member
        self.outcome_ = replace(self._fitted, selected=tuple(selected))
        return self

    @property
    def program_(self) -> Any:
        """The formula, as a `Program` of the columns and indicators."""
        return self._by_label(self._fitted.programs)

    @property
    def constants_(self) -> pd.DataFrame:
        """The formula's numbers in printed order: value, standard error, and whether snapped."""
        constants = [
            [(each.value, each.error, each.snapped, each.unit) for each in formula.constants]
            for formula in self._fitted.formulas
        ]
        table = self._stacked(constants, ["value", "error", "snapped", "unit"])
        return table.astype({"value": float, "error": float, "snapped": bool})

    def sympy(self) -> Any:
        """The formula as a SymPy expression, in symbols named after the columns."""
        return self._by_label([program.sympy() for program in self._fitted.programs])

    def text(self, digits: Digits = "auto") -> Any:
        """The formula as text that `initial` reads back, with `digits` as in `latex`."""
        return self._by_label(exports.formula_texts(self._fitted, digits))

    def latex(self, digits: Digits = "auto", *, errors: bool = False) -> str:
        r"""The formula for LaTeX's math mode.

        Args:
            digits: How many a number keeps, or None for all. "auto" keeps as many as it takes to
                leave the predictions as they are, and at least 4.
            errors: Whether each constant, snapped or not, has its standard error, as in
                `(1.83 \pm 0.02)`. The error then says where the constant is rounded.
        """
        return exports.formula_latex(self._fitted, digits, errors)

    def latex_table(self, digits: Digits = "auto") -> str:
        """The front as a `tabular`, with the selected size in bold."""
        return exports.front_latex(self._fitted, digits)

    def _by_label(self, values: list[Any]) -> Any:
        labels = self._fitted.labels
        return dict(zip(labels, values, strict=True)) if len(values) > 1 else values[0]

    def _stacked(self, groups: list[Any], columns: list[str]) -> pd.DataFrame:
        table = pd.DataFrame([row for group in groups for row in group], columns=columns)
        if len(groups) > 1:
            targets, counts = self._fitted.targets, [len(group) for group in groups]
            labels = np.repeat(np.array(targets) if targets else self._fitted.classes, counts)
            table.insert(0, "target" if targets else "class", labels)
        has_no_units = "unit" in table and not any(table["unit"])
        return table.drop(columns="unit") if has_no_units else table
