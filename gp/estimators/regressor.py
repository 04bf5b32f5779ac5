"""A formula from a table."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score

from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators import exports, starting
from gp.estimators.frames import row_name
from gp.estimators.model import FormulaModel
from gp.estimators.outcome import Outcome
from gp.estimators.searching import Searches
from gp.estimators.training import numeric_target, per_row, relative, training_rows
from gp.formulas import losses
from gp.formulas.dataset import Dataset
from gp.formulas.goodness import on_chi_squared
from gp.formulas.losses import Loss
from gp.formulas.options import Options
from gp.formulas.result import SearchResult
from gp.trees import PrimitiveSet, Program, Trees

LossName = Literal["auto", "squared_error", "relative_error", "absolute_error", "huber"]

_LOSSES: dict[str, type[Loss]] = {
    "auto": losses.SquaredError,
    "squared_error": losses.SquaredError,
    "relative_error": losses.RelativeError,
    "absolute_error": losses.AbsoluteError,
}


_UNCONVERGED = (
    "The fit of the constants did not converge, so neither they nor their errors can be trusted. "
    "Start from other numbers"
)


class PoorFitWarning(UserWarning):
    """The residuals are far larger than the error bars allow."""


class OutlierWarning(UserWarning):
    """A few rows lie far off a formula which fits all the others."""


@dataclass(eq=False, repr=False, kw_only=True)
class SymbolicRegressor(RegressorMixin, FormulaModel):
    """Finds a short formula for y.

    Args:
        loss: "squared_error", "relative_error", "absolute_error", "huber", or a function of one
            row's `(prediction, target)`. "auto" is the first, or the second where y spans decades
            and that explains it better; `loss_` says which.
        huber_delta: The residual, in y's units, past which the Huber loss grows in a straight line.
            By default a tenth of y's median distance from its median.
        outliers: Whether to "keep" or "drop" the few rows that lie far off a formula which fits
            all the others. Either way `outliers_` lists them.
        errors: Whether the standard errors in `constants_` are "robust" to noise that differs
            among the rows, or "classical", which takes it to be even.
    """

    loss: LossName | Callable[[float, float], float] | Loss = "auto"
    huber_delta: float | None = None
    outliers: Literal["keep", "drop"] = "keep"
    errors: Literal["robust", "classical"] = "robust"

    if TYPE_CHECKING:  # there is one formula, so these are never dicts

        @property
        def program_(self) -> Program: ...
        @property
        def selected_(self) -> int: ...
        @property
        def findings_(self) -> SearchResult: ...

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
    ) -> Self:
        """Search. `sigma` is each y's error bar, in place of `sample_weight`."""
        training = self._training(X, y, sample_weight)
        target = numeric_target(training.target, training.table)
        data = Dataset(training.columns, target, training.weights)
        loss, options = self._loss(data.target), self._options()
        data = data.weighted(loss.weighted(data.weights, data.target))
        if sigma is not None:
            bars = self._error_bars(sigma, sample_weight, len(data))
            data = data.weighted(relative((bars.min() / bars) ** 2))
            options = replace(options, stated_variance=_stated_variance(bars), robust_errors=False)
        unweighted = sigma is None and bool((data.weights == 1).all())
        options = replace(options, loss=loss, try_relative=self.loss == "auto" and unweighted)
        outcome = Searches(self, training.inputs, data, options).run([data.target])
        found, dropped = list(outcome.findings[0].outliers), outcome.findings[0].dropped
        if sigma is not None:
            outcome = _with_chi_squared(outcome, np.delete(bars, found) if dropped else bars)
        outliers = np.flatnonzero(training.kept)[found].tolist()
        self.outcome_ = replace(outcome, outliers=tuple(outliers))
        if dropped or (outliers and not loss.is_robust):
            warnings.warn(_about(outliers, X, dropped), OutlierWarning, stacklevel=2)
        if sigma is not None and (note := on_chi_squared(self.reduced_chi_squared_, len(data))):
            warnings.warn(note, PoorFitWarning, stacklevel=2)
        if outcome.findings[0].stopped_by == "unconverged":
            warnings.warn(_UNCONVERGED, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The selected formula on each row: NaN where it is not defined."""
        return self._outputs(self._fitted.programs, X)[0]

    @property
    def outliers_(self) -> NDArray[np.int64]:
        """The positions of the rows that lie far off a formula which fits all the others."""
        return np.array(self._fitted.outliers, np.int64)

    @property
    def reduced_chi_squared_(self) -> float:
        """Chi-squared per degree of freedom, after a fit with `sigma`."""
        if not (values := self._fitted.reduced_chi_squared):
            raise AttributeError("reduced_chi_squared_ needs error bars: fit(X, y, sigma=...)")
        return values[self.selected_]

    def score_formula(
        self, formula: str, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """The R² that `score` would give a hand-written formula. No fit is needed."""
        inputs, columns, target, weights, _, table = training_rows(X, y, sample_weight)
        functions = starting.functions_for([formula], inputs.names, self.functions)
        predictions = Trees(PrimitiveSet(inputs.names, functions)).parse(formula)(*columns)
        if not np.isfinite(predictions).all():
            return -math.inf
        return float(r2_score(numeric_target(target, table), predictions, sample_weight=weights))

    def python(self) -> str:
        """The source of a function `predict(X)` that needs only NumPy."""
        return exports.regressor_source(self._fitted)

    def _options(self) -> Options:
        checks.choice("outliers", self.outliers, ("keep", "drop"))
        is_robust = checks.choice("errors", self.errors, ("robust", "classical")) == "robust"
        return replace(super()._options(), outliers=self.outliers, robust_errors=is_robust)

    def _loss(self, target: Floats) -> Loss:
        delta = self.huber_delta
        if delta is not None and not 0 < checks.real_number("huber_delta", delta) < math.inf:
            raise ValueError(f"huber_delta must be a number above 0, not {delta}")
        if isinstance(self.loss, Loss):
            if self.loss.link is not Loss.link:
                raise ValueError(f"a formula for y needs a loss with no link, not {self.loss!r}")
            return self.loss
        if callable(self.loss):
            return losses.UserLoss(self.loss, target)
        if checks.choice("loss", self.loss, get_args(LossName)) == "huber":
            return losses.HuberLoss(float(delta or losses.HuberLoss.usual_delta(target)))
        return _LOSSES[self.loss]()

    def _error_bars(self, sigma: ArrayLike, sample_weight: ArrayLike | None, rows: int) -> Floats:
        if sample_weight is not None:
            raise ValueError("give sigma or sample_weight, not both: sigma sets the weights")
        if self.loss not in ("auto", "squared_error"):
            raise ValueError(f"sigma needs loss='squared_error', not {self.loss!r}")
        if not (bars := per_row("sigma", sigma, rows)).all():
            raise ValueError(
                f"sigma must be above 0, but row {row_name(sigma, bars.argmin())} has 0"
            )
        return bars


def _stated_variance(bars: Floats) -> float:
    return float(bars.min() ** 2 / np.mean((bars.min() / bars) ** 2))


def _about(outliers: list[int], X: ArrayLike, dropped: bool) -> str:
    listed = ", ".join(row_name(X, row) for row in outliers[:10]) + ", ..." * (len(outliers) > 10)
    fate = "Left out of the fit" if dropped else "Kept in the fit"
    advice = "" if dropped else " Check the data; if they are faulty, pass outliers='drop'."
    return (
        f"{fate}, and far off a formula that fits all the others: row {listed}. Rows are counted "
        f"from 0; see outliers_.{advice}"
    )


def _with_chi_squared(outcome: Outcome, bars: Floats) -> Outcome:
    rows, variance = len(bars), _stated_variance(bars)
    reduced = [
        rows * loss / variance / (rows - len(constants)) if rows > len(constants) else math.nan
        for _, loss, constants, _ in outcome.findings[0].front
    ]
    return replace(outcome, reduced_chi_squared=tuple(reduced))
