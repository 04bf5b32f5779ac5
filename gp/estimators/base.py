"""What the three estimators share: their arguments, and scikit-learn's conventions."""

import inspect
import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, estimator_html_repr
from sklearn.utils.validation import check_is_fitted, validate_data

from gp.display import for_notebook
from gp.engine import checks
from gp.engine.genome import Floats
from gp.engine.utils.files import FilePath
from gp.estimators.exports import Language, export
from gp.estimators.frames import Table, as_table
from gp.estimators.outcome import Outcome
from gp.estimators.prediction import outputs
from gp.estimators.search_space import DEFAULT_FUNCTIONS
from gp.estimators.training import Training, training_rows
from gp.formulas.options import Options
from gp.formulas.result import Formula
from gp.trees import Program

Function = str | Callable[..., float]


@dataclass(eq=False, repr=False)
class SymbolicEstimator(BaseEstimator):
    """These arguments are the same for the regressor, the classifier and the transformer.

    Args:
        functions: Names of built-ins, and plain Python functions of floats.
        max_size: The most nodes that a formula may have. By default 60, but a linear model
            has as many terms as it needs.
        generations: How long to search. With 0, the formulas in `initial` are only refitted.
        max_time: The same in seconds. With neither, the search does a fixed amount of work.
        constants: Whether formulas may hold numbers.
        initial: Formulas to start from, such as "2*mass + 1".
        forbid_nesting: `{"sin": ["sin", "cos"]}` bars those anywhere inside a sine.
        constant_arguments: `{"pow": 1}` allows only a number as the exponent.
        warm_start: Whether `fit` goes on from the formulas of the last fit.
        checkpoint: A file that the search is saved to as it goes. An existing one is refused.
        resume: Go on from `checkpoint`, or start if there is none.
        random_state: The seed. On one kind of CPU it gives one result, whatever `n_jobs` is.
        n_jobs: How many cores to use; all by default.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.
    """

    functions: Sequence[Function] | Mapping[str, Function] = DEFAULT_FUNCTIONS
    _: KW_ONLY
    max_size: int | None = None
    generations: int | None = None
    max_time: float | None = None
    constants: bool = True
    initial: str | Sequence[str] | None = None
    forbid_nesting: Mapping[str, Sequence[str]] | None = None
    constant_arguments: Mapping[str, Sequence[int] | int] | None = None
    warm_start: bool = False
    checkpoint: FilePath | None = None
    resume: bool = False
    random_state: int | np.random.Generator | np.random.RandomState | None = None
    n_jobs: int | None = None
    progress: bool | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        """So that `help` on any of the three explains every argument."""
        super().__init_subclass__(**options)
        texts = cls.__doc__, SymbolicEstimator.__doc__
        cls.__doc__ = "\n\n".join(inspect.cleandoc(text) for text in texts if text)

    @property
    def n_features_in_(self) -> int:
        """How many columns X had."""
        return len(self._fitted.inputs.columns)

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of X's columns, if it had any."""
        if not (inputs := self._fitted.inputs).named:
            raise AttributeError("X had no column names, so there is no feature_names_in_")
        return np.array([column.name for column in inputs.columns], object)

    @property
    def time_scales_(self) -> dict[str, str]:
        """For each column of dates or durations, its unit and origin in the formula."""
        return {each.name: str(each.time) for each in self._fitted.inputs.columns if each.time}

    @property
    def seed_(self) -> int:
        """The `random_state` that repeats the fit, also when none was given."""
        return self._fitted.seed

    def export(self, language: Language) -> str:
        """Source text in "c", "excel", "jax" or "torch", which reads X's columns in order."""
        return export(self._fitted, language)

    @property
    def _fitted(self) -> Outcome:
        if "outcome_" not in vars(self):
            check_is_fitted(self)
        return vars(self)["outcome_"]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _repr_html_(self) -> str:
        return for_notebook(self) if hasattr(self, "outcome_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def __getstate__(self) -> dict[str, Any]:
        """Users' functions go by value where they cannot be imported, as from a notebook."""
        import cloudpickle

        return {"pickled": cloudpickle.dumps(super().__getstate__())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickle.loads(state["pickled"]))

    def _options(self) -> Options:
        """What its arguments tell the search. A subclass may add constraints or mutations."""
        return Options(
            forbid_nesting=self.forbid_nesting,
            constant_arguments=self.constant_arguments,
            long_rivals=self.max_size is None,
        )

    @property
    def _earlier(self) -> Outcome | None:
        return getattr(self, "outcome_", None) if self.warm_start else None

    def _training(self, X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Training:
        self._check_arguments()
        if earlier := self._earlier:
            return training_rows(self._table(X), y, sample_weight, earlier.inputs)
        return training_rows(X, y, sample_weight, groups=groups)

    def _check_arguments(self) -> None:
        if self.generations is not None:
            checks.whole_number("generations", self.generations)
        if (
            self.max_time is not None
            and not 0 < checks.real_number("max_time", self.max_time) < np.inf
        ):
            raise ValueError(f"max_time must be a number of seconds above 0, not {self.max_time}")
        if self.n_jobs is not None and not checks.whole_number("n_jobs", self.n_jobs, -(2**16)):
            raise ValueError("n_jobs must be a number of cores, or -1 for all, not 0")
        progress = False if self.progress is None else self.progress
        flags = {"constants": self.constants, "warm_start": self.warm_start, "progress": progress}
        flags["resume"] = self.resume
        if self.checkpoint is not None and not isinstance(self.checkpoint, str | os.PathLike):
            raise TypeError(f"checkpoint must be a file's path, not {self.checkpoint!r}")
        if self.resume and self.checkpoint is None:
            raise ValueError("resume=True needs checkpoint=, the file to go on from")
        for name, value in flags.items():
            if not isinstance(value, bool | np.bool_):
                raise TypeError(f"{name} must be True or False, not {value!r}")

    def _table(self, X: Any) -> Table:
        X = self._fitted.inputs.aligned(X)
        table = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return table

    def _outputs(self, formulas: Sequence[Formula | Program], X: Any) -> Floats:
        programs = [each.program if isinstance(each, Formula) else each for each in formulas]
        own = [each.own_constants if isinstance(each, Formula) else {} for each in formulas]
        return outputs(programs, own, self._fitted.inputs, self._table(X), self.n_jobs)
