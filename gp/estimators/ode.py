"""Differential equations from time series."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from gp.display import for_notebook
from gp.dynamics import exports
from gp.dynamics.discovery import discovered
from gp.dynamics.result import Dynamics, r_squared
from gp.dynamics.trajectories import Interpolation, Trajectories, resolved, subdivided
from gp.engine import checks
from gp.engine.genome import Floats
from gp.engine.utils.progress import explain_compiling
from gp.estimators import time_series
from gp.estimators.base import Function
from gp.estimators.diagnostics import PoorFitWarning
from gp.estimators.exports import Digits
from gp.estimators.ode_spaces import spaces_for
from gp.estimators.search_space import SMOOTH_FUNCTIONS
from gp.estimators.searching import _blas, _seed
from gp.formulas.fitting.parameters import Parameter
from gp.formulas.search.budget import Budget
from gp.trees import Program

_FUNCTION_SAMPLES = 10_000  # of an input that is given as a function, in a simulation


@dataclass(eq=False, repr=False)
class SymbolicODE(BaseEstimator):
    """Finds a differential equation for each state of a time series, or fits those that you give.

    Args:
        functions: Names of built-ins, and plain Python functions of floats.
        max_size: The most nodes that one equation may have. By default 60.
        generations: How long to search, summed over the formula searches.
        max_time: The same in seconds. With neither, the search does a limited amount of work.
        time_input: Whether the equations may read the time.
        interpolation: How inputs run between their times: "cubic", "linear", or "previous" to hold
            each value. "auto" holds an input that is unchanged at most times, and else is cubic.
        template: What you know of some states' rates, such as `{"x": "v", "v": "-k*x + f(v)"}`.
            `parameters` are fitted, written numbers stay, and any other function is searched for.
        parameters: By name: a starting value, or a `gp.Parameter`. Equations may share one.
        units: Of the states and inputs, such as `{"v": "m/s"}`, or "header" to read them from
            names such as "speed (m/s)".
        time_unit: That of the times, or "" for a pure number.
        dimensionless_constants: Whether constants must be pure numbers.
        forbid_nesting: `{"sin": ["sin", "cos"]}` bars those anywhere inside a sine.
        constant_arguments: `{"pow": 1}` allows only a number as the exponent.
        random_state: The seed. On one kind of CPU it gives one result, whatever `n_jobs` is.
        n_jobs: How many cores the formula searches use; all by default.
        progress: Whether to show a bar; by default, on a terminal or in a notebook.
    """

    functions: Sequence[Function] | Mapping[str, Function] = (*SMOOTH_FUNCTIONS, "abs")
    _: KW_ONLY
    max_size: int | None = None
    generations: int | None = None
    max_time: float | None = None
    time_input: bool = False
    interpolation: Interpolation = "auto"
    template: Mapping[str, str] | str | None = None
    parameters: Mapping[str, float | Parameter] | None = None
    units: Mapping[str, str] | Literal["header"] | None = None
    time_unit: str | None = None
    dimensionless_constants: bool = False
    forbid_nesting: Mapping[str, Sequence[str]] | None = None
    constant_arguments: Mapping[str, Sequence[int] | int] | None = None
    random_state: int | np.random.Generator | np.random.RandomState | None = None
    n_jobs: int | None = None
    progress: bool | None = None

    def fit(self, X: Any, t: Any = None, u: Any = None) -> Self:
        """Search.

        Args:
            X: A row for each time and a column for each state, with NaN in any gaps. For several
                trajectories, a list of such tables.
            t: The times, the step between them, or the name of their column in X. For several
                trajectories it may be a list. By default, X's index of dates or durations.
            u: Measured inputs that drive the system: a table or a list of tables like X, the names
                of their columns in X, or a function of the time.
        """
        checks.choice("interpolation", self.interpolation, get_args(Interpolation))
        given, seed = time_series.split(X, t, u), _seed(self.random_state)
        variables = time_series.variables_of(given[0], checks.truth("time_input", self.time_input))
        parts = time_series.trajectories_of(given, variables)
        time_series.require_measured(parts, variables)
        inputs = np.vstack([each.inputs[:, : len(variables.inputs)] for each in parts])
        kinds = resolved(self.interpolation, inputs, variables.reads_time)
        job = Trajectories(parts, kinds), Budget(self.generations, self.max_time), seed
        explain_compiling(self.progress)
        # Candidates overflow all the time, and the threads of BLAS would change the rounding.
        with np.errstate(all="ignore"), _blas().limit(limits=1):
            spaces = spaces_for(self, variables)
            self.dynamics_ = discovered(spaces, variables, *job, self.n_jobs, self.progress)
        if note := self.dynamics_.on_convergence:
            warnings.warn(note, ConvergenceWarning, stacklevel=2)
        if note := self.dynamics_.on_poor_fit:
            warnings.warn(note, PoorFitWarning, stacklevel=2)
        return self

    def simulate(self, start: Any, t: ArrayLike, u: Any = None) -> Floats:
        """A row of states for each time. From where the solution fails, NaN, with a warning.

        Args:
            start: The states at the first time, in order or by name.
            t: Rising times.
            u: The inputs at those times, or a function of the time.
        """
        dynamics, variables = self._fitted, self._fitted.variables
        row = (
            pd.DataFrame([start])
            if isinstance(start, Mapping | pd.Series)
            else np.atleast_2d(start)
        )
        states = time_series.states_of(row, variables, "start")
        if len(states) != 1 or not np.isfinite(states).all():
            raise ValueError(f"start must have one number for each state, not {start!r:.200}")
        times = time_series.times_of(t, None, variables)
        splits = np.ceil(np.diff(times) * _FUNCTION_SAMPLES / np.ptp(times)) if callable(u) else 1
        fine, places = subdivided(times, splits)
        path = dynamics.simulated(states[0], fine, time_series.inputs_of(u, fine, variables))
        path = path[places]
        for failed in np.flatnonzero(np.isnan(path).any(axis=1))[:1]:
            warnings.warn(
                f"The solution explodes, leaves the equations' domain or is too stiff after "
                f"{variables.time} = {times[failed - 1]:g}, so the later states are NaN.",
                RuntimeWarning,
                stacklevel=2,
            )
        return path

    def predict(self, X: Any, u: Any = None, t: Any = None) -> Any:
        """Each state's rate of change on each row, or a list for a list of trajectories.

        `t` is needed only if the equations read the time, or if `u` is a function.
        """
        variables, rates = self._fitted.variables, []
        for table, times, inputs in time_series.split(X, t, u):
            states = time_series.states_of(table, variables)
            times = times if variables.reads_time or callable(inputs) else np.zeros(len(states))
            read = time_series.times_of if np.ndim(times) == 0 else time_series.plain_times
            inputs = time_series.inputs_of(inputs, read(times, len(states), variables), variables)
            rates.append(np.column_stack([e(*states.T, *inputs.T) for e in self._fitted.programs]))
        return rates if time_series.is_several(X, t) else rates[0]

    def score(self, X: Any, t: Any = None, u: Any = None, horizon: float | None = None) -> float:
        """The states' mean R², for simulations from each trajectory's first row without a gap.

        If every row has a gap, they start from states that are interpolated.
        With a `horizon`, they start again from the data after that much time, as chaos calls for.
        """
        dynamics, observed, simulated = self._fitted, [], []
        if horizon is not None and not checks.real_number("horizon", horizon) > 0:
            raise ValueError(f"horizon must be a time above 0, not {horizon}")
        for part in time_series.trajectories_of(time_series.split(X, t, u), dynamics.variables):
            starts = time_series.starts_in(part)
            whole = np.flatnonzero(np.isfinite(starts).all(axis=1))
            periods = (part.times[whole] - part.times[whole[0]]) // (horizon or math.inf)
            firsts = whole[np.unique(periods, return_index=True)[1]].tolist()
            for first, last in zip(firsts, [*firsts[1:], len(part.times)], strict=True):
                times, states, inputs = part.at(slice(first, last + 1))
                observed.append(states[1:])
                simulated.append(dynamics.simulated(starts[first], times, inputs)[1:])
        return float(r_squared(np.vstack(observed), np.vstack(simulated)).mean())

    @property
    def programs_(self) -> dict[str, Program]:
        """Each state's rate, as a `Program` of the states, the inputs and perhaps the time."""
        return dict(zip(self._fitted.variables.states, self._fitted.programs, strict=True))

    @property
    def constants_(self) -> pd.DataFrame:
        """The equations' numbers in printed order: value, standard error, and whether snapped."""
        dynamics = self._fitted
        rows = [
            (state, each.value, each.error, each.snapped, each.unit)
            for state, formula in zip(dynamics.variables.states, dynamics.formulas, strict=True)
            for each in formula.constants
        ]
        return _table(rows, ["state", "value", "error", "snapped", "unit"])

    @property
    def parameters_(self) -> pd.DataFrame:
        """The template's, by name: value and standard error."""
        rows = [(e.name, e.value, e.error, e.unit) for e in self._fitted.parameters]
        return _table(rows, ["name", "value", "error", "unit"]).set_index("name")

    @property
    def starts_(self) -> Floats:
        """A row for each trajectory: the fitted states at its first time."""
        return self._fitted.starts.copy()

    @property
    def seed_(self) -> int:
        """The `random_state` that repeats the fit, also when none was given."""
        return self._fitted.seed

    def sympy(self) -> dict[str, Any]:
        """Each state's rate as a SymPy expression, in the order of X's columns."""
        return {state: program.sympy() for state, program in self.programs_.items()}

    def text(self, digits: Digits = "auto") -> str:
        """A line for each equation, with `digits` as in `latex`."""
        return exports.text(self._fitted, digits)

    def latex(self, digits: Digits = "auto", *, errors: bool = False) -> str:
        """The equations for LaTeX's math mode.

        Args:
            digits: How many a number keeps, or None for all. "auto" keeps as many as the data
                can tell, and at least 4.
            errors: Whether each constant has its standard error.
        """
        return exports.latex(self._fitted, digits, errors)

    def python(self) -> str:
        """NumPy source of `rates(t, x)`, or of `rates(t, x, u)`, where `u(t)` gives the inputs."""
        return exports.python(self._fitted)

    @property
    def _fitted(self) -> Dynamics:
        check_is_fitted(self)
        return self.dynamics_

    def _repr_html_(self) -> str:
        return for_notebook(self) if hasattr(self, "dynamics_") else estimator_html_repr(self)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


def _table(rows: list[Any], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=columns).astype({"value": float, "error": float})
    return table if any(table["unit"]) else table.drop(columns="unit")
