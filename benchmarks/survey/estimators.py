"""The three estimators: fitting as the table grows, and using a fitted model.

A fit has five generations unless its case says otherwise. Only a whole fit is set beside a forest.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from scipy.integrate import odeint
from scipy.optimize import curve_fit
from sklearn.ensemble import RandomForestRegressor

import gp
from benchmarks.survey.case import Case, Job, Peer, Work
from benchmarks.survey.inputs import classes, formula, frame, programs, table

_SEARCH = {"generations": 5, "random_state": 0, "progress": False}
_ROWS = 500
_UNITS: dict[str, Any] = {"units": {"x0": "m", "x1": "s"}, "target_unit": "m"}
_UNKNOWN: dict[str, Any] = {"template": "x0*f(x1, x2) + g(x1, x2)"}


def _regression(rows: int = _ROWS, columns: int = 5, **settings: Any) -> Work:
    return partial(gp.SymbolicRegressor(**_SEARCH | settings).fit, *table(rows, columns))


def _classification(estimator: Any, rows: int = _ROWS, count: int = 2, columns: int = 5) -> Work:
    X, y = table(rows, columns)
    return partial(estimator.fit, X, classes(y, count))


def _weighted(rows: int) -> Work:
    return partial(_regression(rows), sample_weight=np.random.default_rng(1).uniform(0.1, 1, rows))


def _with_categories(labels: int) -> Work:
    X, y = table(_ROWS)
    codes = np.random.default_rng(1).integers(labels, size=_ROWS)
    X = pd.DataFrame(X).add_prefix("c").assign(site=[f"site {code}" for code in codes])
    return partial(gp.SymbolicRegressor(**_SEARCH).fit, X, y + codes % 2)


def _grouped(groups: int, first: int = 0) -> tuple[np.ndarray, np.ndarray]:
    X, y = table(10 * groups)
    labels = np.arange(len(y)) % groups
    return np.c_[X, first + labels], y * (1 + labels / groups)


def _with_groups(groups: int) -> Work:
    return partial(gp.SymbolicRegressor(groups=5, **_SEARCH).fit, *_grouped(groups))


def _new_groups(groups: int) -> Work:
    model: Any = _with_groups(10)()
    return partial(model.add_groups, *_grouped(groups, first=10))


def _with_targets(count: int) -> Work:
    X, y = table(_ROWS)
    return partial(gp.SymbolicRegressor(**_SEARCH).fit, X, y[:, None] + X[:, :1] * range(count))


def _with_error_bars(rows: int) -> Work:
    return partial(_regression(rows), sigma=np.full(rows, 0.3), sigma_x={"x0": np.full(rows, 0.02)})


def _counts(rows: int, loss: str) -> Work:
    X, y = table(rows)
    counts = np.random.default_rng(1).poisson(5 * abs(y)) + (loss == "gamma")
    return partial(gp.SymbolicRegressor(loss=loss, **_SEARCH).fit, X, counts)


def _curve_fit(rows: int) -> Work:
    return _regression(rows, template="a*x0*x1/(b + x2) + c", parameters=dict.fromkeys("abc", 1))


def _scipy_curve_fit(rows: int) -> Work:
    X, y = table(rows)
    return partial(curve_fit, lambda x, a, b, c: a * x[0] * x[1] / (b + x[2]) + c, X.T.copy(), y)


def _pinball(prediction: float, target: float) -> float:
    return max(0.9 * (target - prediction), 0.1 * (prediction - target))


def _features(rows: int = _ROWS, columns: int = 5) -> Work:
    return partial(gp.SymbolicTransformer(**_SEARCH).fit, *table(rows, columns))


@cache
def regressor() -> Any:
    data = frame(_ROWS)
    return gp.SymbolicRegressor(**_SEARCH).fit(data.drop(columns="y"), data.y)


def of_size(nodes: int) -> Any:
    """A model that is new each time, with one formula of about this size."""
    X, _ = table(_ROWS, 3)
    y = programs(nodes, 1)[0](*X.T) * np.random.default_rng(1).normal(1, 0.001, _ROWS)
    settings = _SEARCH | {"generations": 0, "initial": formula(nodes), "max_size": 2 * nodes}
    return gp.SymbolicRegressor(**settings).fit(pd.DataFrame(X, columns=list("xyz")), y)


def _exported(export: Callable[[Any], object]) -> Job:
    return lambda nodes: partial(export, of_size(nodes))


def _applied(fit: Callable[[], Work], method: str) -> Job:
    fitted = cache(lambda: fit()())
    return lambda rows: partial(getattr(fitted(), method), table(rows)[0])


def _oscillator(state: np.ndarray, _: float) -> list[float]:
    x, v = state
    return [v, 0.7 * v * (1 - x * x) - 1.3 * x]


@cache
def oscillations(count: int) -> pd.DataFrame:
    t = 0.1 * np.arange(count)
    noise = np.random.default_rng(0).normal(0, 0.02, (count, 2))
    return pd.DataFrame(odeint(_oscillator, [1, 0], t) + noise, columns=["x", "v"]).assign(t=t)


def _states(count: int) -> pd.DataFrame:
    return oscillations(count).drop(columns="t")


def _dynamics(count: int, **settings: Any) -> Work:
    return partial(gp.SymbolicODE(**_SEARCH | settings).fit, oscillations(count), "t")


@cache
def ode() -> Any:
    return _dynamics(300)()


def _numpy_export(rows: int) -> Work:
    namespace: dict[str, Any] = {}
    exec(regressor().python(), namespace)
    return partial(namespace["predict"], frame(rows).drop(columns="y"))


_case = partial(Case, interface="estimator")
_classifier = partial(gp.SymbolicClassifier, **_SEARCH)
_FOREST = Peer("forest", lambda n: partial(RandomForestRegressor(random_state=0).fit, *table(n)))

CASES = [
    _case("SymbolicRegressor", "rows", 1000, _regression),
    _case(
        "SymbolicRegressor, default budget",
        "rows",
        1000,
        partial(_regression, generations=None),
        _FOREST,
    ),
    _case("SymbolicRegressor, a long table", "rows", 20_000, _regression),
    _case("SymbolicRegressor", "columns", 10, lambda n: _regression(columns=n), least=3),
    _case("SymbolicRegressor, a wide table", "columns", 400, lambda n: _regression(columns=n)),
    _case("SymbolicRegressor", "generations", 5, lambda n: _regression(generations=n)),
    _case("SymbolicRegressor, weights", "rows", 1000, _weighted),
    _case(
        "SymbolicRegressor, absolute error",
        "rows",
        1000,
        partial(_regression, loss="absolute_error"),
    ),
    _case("SymbolicRegressor, own loss", "rows", 1000, partial(_regression, loss=_pinball)),
    _case("SymbolicRegressor, categories", "labels", 8, _with_categories, least=2),
    _case("SymbolicRegressor, template", "rows", 1000, _curve_fit, Peer("SciPy", _scipy_curve_fit)),
    _case("SymbolicRegressor, unknown function", "rows", 1000, partial(_regression, **_UNKNOWN)),
    _case("SymbolicRegressor, groups", "groups", 100, _with_groups, least=2),
    _case("add_groups", "groups", 100, _new_groups, least=2),
    _case("SymbolicRegressor, several targets", "targets", 2, _with_targets, least=2),
    _case("SymbolicRegressor, error bars", "rows", 1000, _with_error_bars),
    _case("SymbolicRegressor, outliers", "rows", 1000, partial(_regression, outliers="drop")),
    *(
        _case(f"SymbolicRegressor, {loss}", "rows", 1000, partial(_counts, loss=loss))
        for loss in ("poisson", "gamma", "tweedie")
    ),
    _case("SymbolicRegressor, range", "rows", 1000, partial(_regression, output_range=(0, None))),
    _case("SymbolicRegressor, monotonic", "rows", 1000, partial(_regression, monotonic={"x0": 1})),
    _case("SymbolicRegressor, units", "rows", 1000, partial(_regression, **_UNITS)),
    _case("predict_interval", "rows", 100_000, _applied(_regression, "predict_interval")),
    *(
        _case(f"export, {to}", "nodes", 20, _exported(methodcaller("export", to)), least=5)
        for to in ("c", "excel", "jax", "torch")
    ),
    _case("SymbolicRegressor, refit", "nodes", 20, lambda n: partial(of_size, n), least=5),
    _case(
        "SymbolicClassifier",
        "rows",
        1000,
        lambda n: _classification(_classifier(), n),
    ),
    _case(
        "SymbolicClassifier",
        "columns",
        10,
        lambda n: _classification(_classifier(), columns=n),
        least=3,
    ),
    _case(
        "SymbolicClassifier",
        "classes",
        3,
        lambda n: _classification(_classifier(generations=1), count=n),
        least=2,
    ),
    _case("SymbolicTransformer", "rows", 1000, _features),
    _case("SymbolicTransformer", "columns", 10, lambda n: _features(columns=n), least=3),
    _case(
        "predict",
        "rows",
        100_000,
        lambda n: partial(regressor().predict, frame(n).drop(columns="y")),
        Peer("NumPy", _numpy_export),
    ),
    _case(
        "predict_proba",
        "rows",
        100_000,
        _applied(lambda: _classification(_classifier(), count=3), "predict_proba"),
    ),
    _case("SymbolicODE", "times", 300, _dynamics, least=10),
    _case(
        "SymbolicODE, template",
        "times",
        300,
        partial(
            _dynamics,
            template={"x": "v", "v": "a*v*(1 - x**2) - b*x"},
            parameters={"a": 1, "b": 1},
        ),
        least=10,
    ),
    _case(
        "simulate",
        "times",
        3000,
        lambda n: partial(ode().simulate, [1, 0], 0.1 * np.arange(n)),
        Peer("SciPy", lambda n: partial(odeint, _oscillator, [1, 0], 0.1 * np.arange(n))),
        least=2,
    ),
    _case("predict, dynamics", "times", 3000, lambda n: partial(ode().predict, _states(n))),
    _case("transform", "rows", 100_000, _applied(_features, "transform")),
    _case("front_", "nodes", 20, _exported(lambda model: model.front_), least=5),
    _case("constants_", "nodes", 20, _exported(lambda model: model.constants_), least=5),
    _case("SymPy", "nodes", 20, _exported(lambda model: model.sympy()), least=5),
    _case("LaTeX", "nodes", 20, _exported(lambda model: model.latex()), least=5),
    _case("Python source", "nodes", 20, _exported(lambda model: model.python()), least=5),
]
