"""Evolved features for another model."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin

from gp.engine import checks
from gp.engine.genome import Floats
from gp.estimators import exports, searching
from gp.estimators.base import SymbolicEstimator
from gp.estimators.classifier import search_classes
from gp.estimators.features import pick_features
from gp.estimators.outcome import outcome_of
from gp.estimators.training import numeric_target
from gp.formulas.dataset import Dataset
from gp.trees import PrimitiveSet, Program, Trees

Task = Literal["auto", "regression", "classification"]


@dataclass(eq=False, repr=False, kw_only=True)
class SymbolicTransformer(TransformerMixin, SymbolicEstimator):
    """Finds a formula for y, and gives its terms as features.

    Args:
        n_components: The most features to give. None is a linear mix of the others.
        task: "regression" or "classification". "auto" takes y as classes if it holds text or has
            just two integers or truth values.
    """

    n_components: int = 10
    task: Task = "auto"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Search for a formula for y, and pick the features from what was found."""
        count = checks.whole_number("n_components", self.n_components, 1)
        checks.choice("task", self.task, get_args(Task))
        training = self._training(X, y, sample_weight)
        y = training.target
        if self._classifies(y):
            outcome = search_classes(self, training)
            targets = [(y == label).astype(float) for label in outcome.searched_classes]
            data = Dataset(training.columns, targets[0], training.weights)
        else:
            data = Dataset(training.columns, numeric_target(y, training.table), training.weights)
            targets = [data.target]
            found = searching.Searches(self, training.inputs).run(
                [searching.Task(data, self._options())]
            )
            outcome = outcome_of(training.inputs, data, *found)
        features = pick_features(outcome.findings, data, targets, count, outcome.seed)
        self.outcome_ = replace(outcome, features=features)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """A column for each of `programs_`: NaN where one is not defined."""
        return self._outputs(self._fitted.features, X).T

    @property
    def programs_(self) -> list[Program]:
        """The formula of each feature."""
        return list(self._fitted.features)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """Each feature's formula. `input_features` names the columns, if X did not."""
        inputs, programs = self._fitted.inputs, self.programs_
        if input_features is not None:
            names = list(map(str, np.asarray(input_features)))
            if len(names) != len(inputs.columns):
                raise ValueError(
                    f"input_features should have length equal to number of features "
                    f"({len(inputs.columns)}), got {len(names)}"
                )
            if inputs.named and names != self.feature_names_in_.tolist():
                raise ValueError("input_features is not equal to feature_names_in_")
            columns = [c._replace(name=name) for c, name in zip(inputs.columns, names, strict=True)]
            old = programs[0].vocabulary
            functions = {symbol.label: symbol.meaning for symbol in old.symbols if symbol.takes}
            renamed = Trees(
                PrimitiveSet([n for c in columns for n in c.inputs], functions)
            ).vocabulary
            programs = [Program.from_row(renamed, program.row) for program in programs]
        names = [program.infix(4) for program in programs]
        return np.array(
            names if len(set(names)) == len(names) else list(map(str, programs)), object
        )

    def sympy(self) -> list[Any]:
        """The features as SymPy expressions."""
        return [program.sympy() for program in self.programs_]

    def python(self) -> str:
        """The source of a function `transform(X)` that needs only NumPy."""
        return exports.transformer_source(self._fitted)

    def _classifies(self, target: NDArray[Any]) -> bool:
        if self.task != "auto":
            return self.task == "classification"
        if earlier := self._earlier:
            return len(earlier.classes) > 0
        return isinstance(target[0], str) or (
            target.dtype.kind in "biu" and len(np.unique(target)) == 2
        )
