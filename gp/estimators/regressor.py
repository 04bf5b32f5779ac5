"""A formula from a table."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from gp.engine import checks
from gp.engine.pareto import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.findings import find_formulas
from gp.formulas.limits import limits_for
from gp.formulas.losses import SQUARED_ERROR
from gp.formulas.search import Budget, Search
from gp.formulas.space import Formulas
from gp.formulas.table import as_columns
from gp.trees import PrimitiveSet, Program, Trees
from gp.trees.nodes import MOST_DEPTH

DEFAULT_FUNCTIONS = ("+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos")
import os


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    def __init__(
        self,
        functions: Sequence[str | Callable[..., float]] = DEFAULT_FUNCTIONS,
        *,
        max_size: int = int(os.environ.get("SIZE", 60)),
        generations: int | None = None,
        max_time: float | None = None,
        constants: bool = True,
        initial: Sequence[str] | None = None,
        forbid_nesting: Mapping[str, Sequence[str]] | None = None,
        constant_arguments: Mapping[str, Sequence[int] | int] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.functions = functions
        self.max_size = max_size
        self.generations = generations
        self.max_time = max_time
        self.constants = constants
        self.initial = initial
        self.forbid_nesting = forbid_nesting
        self.constant_arguments = constant_arguments
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        X, y = validate_data(self, X, y, ensure_all_finite=False, y_numeric=True)
        names = list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])]))
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        data = Dataset(as_columns(X, names), np.array(y, np.float64), weights)
        pset = PrimitiveSet(names, self.functions, constants=(-2, 2) if self.constants else None)
        trees = Trees(pset, self.max_size, MOST_DEPTH)
        limits = limits_for(
            trees.vocabulary, self.max_size, self.forbid_nesting, self.constant_arguments
        )
        formulas = Formulas(trees, SQUARED_ERROR, limits)
        seeds = formulas.pack(self.initial) if self.initial else None
        seed = (
            self.random_state
            if isinstance(self.random_state, int)
            else int(check_random_state(self.random_state).randint(2**31))
        )
        budget = Budget(self.generations, self.max_time)
        search = Search(formulas, data, seeds, budget, seed, self.n_jobs, sample_weight is None)
        self.findings_ = find_formulas(search, self.progress)
        self.selected_ = self.findings_.chosen
        return self

    @property
    def program_(self) -> Program:
        return self.findings_.front[self.selected_].program

    @property
    def front_(self) -> pd.DataFrame:
        rows = [(len(each.program), each.loss, str(each.program)) for each in self.findings_.front]
        return pd.DataFrame(rows, columns=["size", "loss", "formula"])

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.program_(*validate_data(self, X, reset=False).T)

    def sympy(self) -> Any:
        return self.program_.sympy()
