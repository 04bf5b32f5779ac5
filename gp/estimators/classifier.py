"""A formula for the log-odds of a class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators import exports
from gp.estimators.base import SymbolicEstimator
from gp.estimators.excerpt import excerpt_of
from gp.estimators.model import FormulaModel
from gp.estimators.outcome import Outcome, outcome_of
from gp.estimators.searching import Searches, Task
from gp.estimators.training import Training
from gp.formulas import classification
from gp.formulas.dataset import Dataset, relative
from gp.formulas.losses import LogLoss
from gp.formulas.search.tuning import SEARCHES_IN_FULL

MAX_CLASSES = 100


@dataclass(eq=False, repr=False, kw_only=True)
class SymbolicClassifier(ClassifierMixin, FormulaModel):
    """Finds a short formula for the log-odds of `classes_[1]`, or of each class against the rest.

    With three or more classes, they share `max_time` and each has its own `generations`. Then
    `program_`, `selected_`, `findings_` and `sympy()` are dicts by class, and the tables have a
    column "class".

    Args:
        class_weight: A weight for each label, or "balanced" to give every class the same total.
            It multiplies `sample_weight`, and so shifts the probabilities.
    """

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Search. `y` holds labels of any kind."""
        training = self._training(X, y, sample_weight)
        if self.class_weight is not None:
            weights = training.weights * _class_weights(self.class_weight, training)
            training = training._replace(weights=relative(weights))
        self.outcome_ = search_classes(self, training)
        positions = np.searchsorted(self.classes_, training.target).astype(float)
        data = Dataset(training.columns, positions, training.weights)
        self._excerpt = excerpt_of(training.table, y, [data], [])
        return self

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted."""
        return self._fitted.classes

    def decision_function(self, X: ArrayLike) -> Floats:
        """The formulas' log-odds. Where one is not defined, those of its class in training."""
        outcome = self._fitted
        log_odds = self._outputs(outcome.programs, X)
        return classification.class_scores(log_odds, outcome.base_rates)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """A column for each of `classes_`."""
        return classification.probabilities(self.decision_function(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        positions = classification.likeliest(self.decision_function(X))
        return self.classes_.take(positions)

    def python(self) -> str:
        """The source of `predict(X)` and `predict_proba(X)`, which need only NumPy."""
        return exports.classifier_source(self._fitted)


def _class_weights(class_weight: Any, training: Training) -> Floats:
    """Each row's."""
    check_classification_targets(training.target)
    classes, positions = np.unique(training.target, return_inverse=True)
    if not isinstance(class_weight, Mapping):
        checks.choice("class_weight, unless it is a dict,", class_weight, ("balanced",))
        return 1 / np.bincount(positions, training.weights)[positions]
    labels = classes.tolist()
    # A fold of a cross-validation may lack a class, but then every class that it has is named.
    if (unknown := set(class_weight) - set(labels)) and set(labels) - set(class_weight):
        raise ValueError(f"class_weight names {unknown.pop()!r}, but the classes are {labels}")
    weights = [checks.real_number("class_weight", class_weight.get(each, 1)) for each in labels]
    if not 0 < min(weights) <= max(weights) < np.inf:
        raise ValueError(f"class_weight must hold numbers above 0, not {class_weight!r}")
    return np.array(weights)[positions]


def search_classes(estimator: SymbolicEstimator, training: Training) -> Outcome:
    check_classification_targets(training.target)
    classes, positions = np.unique(training.target, return_inverse=True)
    if len(classes) == 1:
        raise ValueError(
            f"y must have at least two classes, but has one class: {classes.tolist()[0]!r}"
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y may have {MAX_CLASSES} classes, not {len(classes):,}; "
            "SymbolicRegressor takes amounts"
        )
    if (earlier := estimator._earlier) and earlier.classes.tolist() != classes.tolist():
        raise ValueError(
            f"warm_start needs the classes {earlier.classes.tolist()}, not {classes.tolist()}"
        )
    sought = range(len(classes)) if len(classes) > 2 else [1]
    data = Dataset(training.columns, positions.astype(float), training.weights)
    options = replace(estimator._options(), loss=LogLoss())
    tasks = [Task(replace(data, target=positions == each), options) for each in sought]
    share = min(1.0, SEARCHES_IN_FULL / len(tasks))
    found = Searches(estimator, training.inputs).run(tasks, share)
    outcome = outcome_of(training.inputs, data, *found)
    totals = np.bincount(positions, data.normalised_weights)
    rates = [float(np.log(totals[each] / np.delete(totals, each).sum())) for each in sought]
    return replace(outcome, classes=classes, base_rates=tuple(rates))
