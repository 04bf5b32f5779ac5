"""A formula from a table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators import exports, starting
from gp.estimators.diagnostics import warn_about, warn_about_groups
from gp.estimators.excerpt import excerpt_of
from gp.estimators.inference import Inference
from gp.estimators.inputs import labels_in, stated_units
from gp.estimators.new_groups import with_new_groups
from gp.estimators.outcome import outcome_of
from gp.estimators.searching import Searches, Task
from gp.estimators.targets import for_target, sigma_of, split_targets, with_error_bars
from gp.estimators.templates import checked_parameters
from gp.estimators.training import Training, kept_target, numeric_target, training_rows
from gp.formulas import losses
from gp.formulas.dataset import Dataset
from gp.formulas.fitting.parameters import Parameter
from gp.formulas.losses import Loss
from gp.formulas.options import Options
from gp.formulas.result import SearchResult
from gp.formulas.shapes.constraint import shape_constraints
from gp.formulas.units.arguments import unit_constraints
from gp.formulas.verdicts import verdicts_on
from gp.trees import PrimitiveSet, Program, Trees

LossName = Literal[
    "auto",
    "squared_error",
    "relative_error",
    "absolute_error",
    "huber",
    "poisson",
    "gamma",
    "tweedie",
]

_LOSSES: dict[str, type[Loss]] = {
    "auto": losses.SquaredError,
    "squared_error": losses.SquaredError,
    "relative_error": losses.RelativeError,
    "absolute_error": losses.AbsoluteError,
}


@dataclass(eq=False, repr=False, kw_only=True)
class SymbolicRegressor(RegressorMixin, Inference):
    """Finds a short formula for y, or fits the one that you give.

    With several targets, each gets a search of its own, and they share `max_time`. Then
    `program_`, `selected_`, `findings_`, `verdict_` and `sympy()` are dicts by target, and the
    tables have a column "target".

    Args:
        template: What you know of the formula, such as "a*exp(-k*t)". Columns are inputs,
            `parameters` are fitted and written numbers stay. Any other function, as in
            "exp(-k*t)*f(p, q)", is searched for.
        parameters: The template's, by name: a starting value, or a `gp.Parameter`.
        groups: The name or position of a column of X. All its groups get one form, and some of the
            constants differ among them.
        monotonic: `{"dose": 1}` allows only formulas that never fall as that column grows, and -1
            only those that never rise. It is proved between each input's least and greatest value.
        output_range: The least and the greatest value that the formula may have there, such as
            `(0, None)`.
        units: Each column's, such as `{"g": "m/s**2"}`, or "header" to read them from names such
            as "speed (m/s)". Every formula is then dimensionally right.
        target_unit: That of y, or "" for a pure number.
        dimensionless_constants: Whether constants must be pure numbers.
        loss: "squared_error", "relative_error", "absolute_error", "huber", "poisson", "gamma",
            "tweedie", or a function of one row's `(prediction, target)`. "auto" is the first, or
            a relative one where y spans decades and that explains it better; `loss_` says which.
        huber_delta: The residual, in y's units, past which the Huber loss grows in a straight line.
            By default a tenth of y's median distance from its median.
        tweedie_power: The power of the mean that y's variance grows as, from 1 to 3. Between 1 and
            2, y may be 0.
        outliers: Whether to "keep" or "drop" the few rows that lie far off a formula which fits
            all the others. Either way `outliers_` lists them.
        errors: Whether standard errors and intervals are "robust" to noise that differs among the
            rows, or "classical", which takes it to be even.
    """

    template: str | None = None
    parameters: Mapping[str, float | Parameter] | None = None
    groups: str | int | None = None
    monotonic: Mapping[str, int] | None = None
    output_range: tuple[float | None, float | None] | None = None
    units: Mapping[str, str] | Literal["header"] | None = None
    target_unit: str | Mapping[str, str] | None = None
    dimensionless_constants: bool = False
    loss: LossName | Callable[[float, float], float] | Loss = "auto"
    huber_delta: float | None = None
    tweedie_power: float = 1.5
    outliers: Literal["keep", "drop"] = "keep"
    errors: Literal["robust", "classical"] = "robust"

    if TYPE_CHECKING:  # for one target, as is usual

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
        sigma_x: ArrayLike | Mapping[str, ArrayLike] | None = None,
    ) -> Self:
        """Search.

        Args:
            X: The inputs.
            y: The target, or a table with a column for each.
            sample_weight: How much each row counts.
            sigma: The error bar of each y or of all, in place of `sample_weight`.
            sigma_x: Those of the inputs, as a dict by column or an array like X. It needs `sigma`.
        """
        targets = split_targets(y)
        training = self._training(X, next(iter(targets.values())), sample_weight, self.groups)
        if (earlier := self._earlier) and len(earlier.findings) != len(targets):
            raise ValueError(
                f"warm_start needs {len(earlier.findings)} targets, not {len(targets)}"
            )
        tasks = self._tasks(training, targets, sample_weight, sigma, sigma_x)
        findings, seed = Searches(self, training.inputs).run(tasks)
        data, names = tasks[0].data, tuple(targets) * (len(targets) > 1)
        if names:
            data = replace(data, target=np.stack([each.data.target for each in tasks]))
        found = sorted({row for each in findings for row in each.outliers})
        self.outcome_ = replace(
            outcome_of(training.inputs, data, findings, seed),
            reduced_chi_squared=() if sigma is None else _reduced_chi_squared(findings, training),
            outliers=tuple(np.flatnonzero(training.kept)[found].tolist()),
            targets=names,
            verdicts=tuple(chain(*map(verdicts_on, findings, (each.data for each in tasks)))),
        )
        self._excerpt = excerpt_of(training.table, y, [each.data for each in tasks], found)
        warn_about(self.outcome_, X, tasks[0].options.loss.is_robust)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The selected formula on each row: NaN where it is not defined."""
        outputs = self._outputs(self._fitted.formulas, X)
        return outputs.T if self._fitted.targets else outputs[0]

    def add_groups(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
        sigma_x: ArrayLike | Mapping[str, ArrayLike] | None = None,
    ) -> Self:
        """Fit the constants of new groups, with no search. The shared ones stay as they are."""
        outcome, table, targets = self._fitted, self._table(X), split_targets(y)
        if (index := outcome.inputs.groups) is None:
            raise ValueError("add_groups needs a model that was fitted with groups=")
        if len(targets) != len(outcome.findings):
            raise ValueError(f"y must have {len(outcome.findings)} targets, not {len(targets)}")
        if set(targets) == set(outcome.targets):
            targets = {name: targets[name] for name in outcome.targets}
        column = outcome.inputs.columns[index]
        labels = labels_in(pd.DataFrame(table).iloc[:, index], column.name)
        for label in set(labels) & set(column.labels):
            raise ValueError(f"the group {label!r} is in the model already; give only new ones")
        inputs = outcome.inputs.with_group_constants(()).with_groups(labels)
        training = training_rows(table, next(iter(targets.values())), sample_weight, inputs)
        parameters, findings = checked_parameters(self.parameters, inputs), []
        tasks = self._tasks(training, targets, sample_weight, sigma, sigma_x)
        for (data, options), search, chosen in zip(
            tasks, outcome.findings, outcome.selected, strict=True
        ):
            if search.loss == losses.RelativeError.name and not data.is_relative:
                data = data.with_relative_errors()
            with np.errstate(all="ignore"):
                fits = [with_new_groups(each, data, options, parameters) for each in search.front]
            findings.append(replace(search, front=tuple(formula for formula, _ in fits)))
            warn_about_groups(labels, fits[chosen][1])
        inputs = outcome.inputs.with_groups((*column.labels, *labels))
        self.outcome_ = replace(outcome, inputs=inputs, findings=tuple(findings))
        return self

    @property
    def outliers_(self) -> NDArray[np.int64]:
        """The positions of the rows that lie far off a formula which fits all the others."""
        return np.array(self._fitted.outliers, np.int64)

    @property
    def verdict_(self) -> Any:
        """Whether the formula is "exact", leaves only "noise", or is an "approximation".

        An approximation leaves a pattern in its residuals. With too few rows, it is "unknown".
        """
        return self._by_label(self._fitted.selected_verdicts)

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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _check_arguments(self) -> None:
        super()._check_arguments()
        if self.parameters is not None and self.template is None:
            raise ValueError("parameters needs template=, the formula that has them")
        if self.template is not None and self.initial is not None:
            raise ValueError("give template or initial, not both: a template says where to start")
        if self.warm_start and (self.template is not None or self.groups is not None):
            raise ValueError(
                "with a template or groups, go on from a checkpoint, not by warm_start"
            )

    def _options(self) -> Options:
        checks.choice("outliers", self.outliers, ("keep", "drop"))
        is_robust = checks.choice("errors", self.errors, ("robust", "classical")) == "robust"
        options = replace(super()._options(), simple_constants=self.dimensionless_constants)
        return replace(options, outliers=self.outliers, robust_errors=is_robust)

    def _tasks(
        self, training: Training, targets: dict[str, Any], weights: Any, sigma: Any, sigma_x: Any
    ) -> list[Task]:
        self._check_error_bars(weights, sigma, sigma_x)
        inputs, names, tasks = training.inputs, list(targets), list[Task]()
        groups = None if inputs.groups is None else inputs.read(training.table, inputs.groups)
        for name, y in targets.items():
            target = kept_target(y, training.kept, y, name) if tasks else training.target
            target = numeric_target(target, training.table)
            loss, options = self._loss(target), self._options()
            data = loss.weighted(Dataset(training.columns, target, training.weights, groups))
            if sigma is not None:
                data = with_error_bars(data, sigma_of(sigma, names, name), sigma_x, inputs)
                options = replace(options, robust_errors=False)
            if loss.variance_power:  # it expects a few targets far above the rest
                if self.outliers == "drop":
                    raise ValueError(f"outliers='drop' does not go with loss={loss.name!r}")
                options = replace(options, outliers=None)
            ends = for_target("output_range", self.output_range, names, name)
            shapes = shape_constraints(self.monotonic, ends, inputs.names, data.columns)
            units = unit_constraints(
                self.units,
                for_target("target_unit", self.target_unit, names, name),
                self.dimensionless_constants,
                inputs.names,
                *stated_units(inputs, y),
            )
            options = replace(options, constraints=(*options.constraints, *shapes, *units))
            is_even = sigma is None and self.loss == "auto" and bool((data.weights == 1).all())
            tasks.append(Task(data, replace(options, loss=loss, try_relative=is_even)))
        return tasks

    def _check_error_bars(self, sample_weight: Any, sigma: Any, sigma_x: Any) -> None:
        if sigma is None and sigma_x is not None:
            raise ValueError("sigma_x needs sigma, the error bars of y, to be weighed against")
        if sigma is not None and sample_weight is not None:
            raise ValueError("give sigma or sample_weight, not both: sigma sets the weights")
        if sigma is not None and self.loss not in ("auto", "squared_error"):
            raise ValueError(f"sigma needs loss='squared_error', not {self.loss!r}")

    def _loss(self, target: Floats) -> Loss:
        delta = self.huber_delta
        if delta is not None and not 0 < checks.real_number("huber_delta", delta) < math.inf:
            raise ValueError(f"huber_delta must be a number above 0, not {delta}")
        power = checks.real_number("tweedie_power", self.tweedie_power, 1, 3)
        if isinstance(self.loss, Loss):
            if self.loss.link is not Loss.link:
                raise ValueError(f"a formula for y needs a loss with no link, not {self.loss!r}")
            return self.loss
        if callable(self.loss):
            return losses.UserLoss(self.loss, target)
        if checks.choice("loss", self.loss, get_args(LossName)) == "huber":
            return losses.HuberLoss(float(delta or losses.HuberLoss.usual_delta(target)))
        if self.loss in _LOSSES:
            return _LOSSES[self.loss]()
        return losses.TweedieLoss({"poisson": 1.0, "gamma": 2.0}.get(self.loss, power), target)


def _reduced_chi_squared(
    findings: tuple[SearchResult, ...], training: Training
) -> tuple[float, ...]:
    values = []
    for search in findings:
        rows = len(training.target) - len(search.outliers) * search.dropped
        for formula in search.front:
            freedom = rows - (formula.noise.fitted if formula.noise else 0)
            values.append(
                rows * formula.loss / search.stated_variance / freedom if freedom > 0 else math.nan
            )
    return tuple(values)
