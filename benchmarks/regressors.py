"""The regression methods under comparison, each at its strong settings and on one thread.

A method's library is imported when it is first fitted, so only those asked for need installing.
"""

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

LAW_FUNCTIONS = ("+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos")
UNTIMED = ("linear", "forest")
UNLIMITED = 10**9
_ARITHMETIC_NAMES = {"+": "add", "-": "sub", "*": "mul", "/": "div"}


class Settings(NamedTuple):
    """What a fit is given besides its data."""

    seconds: float | None
    generations: int | None = None
    seed: int = 0
    functions: tuple[str, ...] | None = None  # None leaves the choice to the method
    standardise: bool = False  # for the peers that need it


class Model(NamedTuple):
    """A fitted model. Its formula is a SymPy expression or text in x0, x1, ..., if it has one."""

    predict: Callable[[np.ndarray], np.ndarray]
    formula: Callable[[], Any] = lambda: None


def fit_gp(X: np.ndarray, y: np.ndarray, settings: Settings) -> Model:
    """This project's estimator, with its defaults wherever the settings are silent."""
    import gp

    options = {
        "functions": settings.functions and list(settings.functions),
        "max_time": settings.seconds,
        "generations": settings.generations,
    }
    given = {name: value for name, value in options.items() if value is not None}
    model = gp.SymbolicRegressor(random_state=settings.seed, n_jobs=1, **given).fit(X, y)
    return Model(model.predict, model.sympy)


def fit_operon(X: np.ndarray, y: np.ndarray, settings: Settings) -> Model:
    """Operon as SRBench runs it. The forest that estimates the noise is outside its time limit.

    A standardised fit's formula stays in standardised variables, where it is shortest.
    """
    from pyoperon.sklearn import SymbolicRegressor
    from sklearn.preprocessing import StandardScaler

    inputs, target = (
        StandardScaler(with_mean=settings.standardise, with_std=settings.standardise).fit(columns)
        for columns in (X, y[:, None])
    )
    X, y = inputs.transform(X), target.transform(y[:, None])[:, 0]
    noise = np.sqrt(np.mean((fit_forest(X, y, settings).predict(X) - y) ** 2))
    model = SymbolicRegressor(
        allowed_symbols=",".join([*_peer_functions(settings), "constant", "variable"]),
        objectives=["r2", "length"],
        optimizer_iterations=1,
        uncertainty=[float(noise)],
        max_time=_whole_seconds(settings),
        generations=UNLIMITED,
        max_evaluations=UNLIMITED,
        n_threads=1,
        random_state=settings.seed,
    ).fit(X, y)
    names = [f"x{column}" for column in range(X.shape[1])]

    def predict(rows: np.ndarray) -> np.ndarray:
        values = model.predict(inputs.transform(rows)).astype(float)
        return values * target.scale_ + target.mean_ if settings.standardise else values

    # The precision is in decimal places, and SI constants start late.
    return Model(predict, lambda: model.get_model_string(model.model_, 40, names))


def fit_linear(X: np.ndarray, y: np.ndarray, settings: Settings) -> Model:
    """Ordinary least squares."""
    from sklearn.linear_model import LinearRegression

    model = LinearRegression().fit(X, y)
    terms = [f"({weight})*x{column}" for column, weight in enumerate(model.coef_)]
    return Model(model.predict, lambda: " + ".join([str(model.intercept_), *terms]))


def fit_forest(X: np.ndarray, y: np.ndarray, settings: Settings) -> Model:
    """A random forest of 100 trees."""
    from sklearn.ensemble import RandomForestRegressor

    return Model(RandomForestRegressor(100, random_state=settings.seed).fit(X, y).predict)


def fit_gplearn(X: np.ndarray, y: np.ndarray, settings: Settings) -> Model:
    """gplearn, a generation at a time because it has no time limit of its own."""
    from gplearn.functions import make_function
    from gplearn.genetic import SymbolicRegressor

    # gplearn insists on functions that are finite everywhere.
    missing = {
        "square": lambda x: np.clip(x, -1e100, 1e100) ** 2,
        "exp": lambda x: np.exp(np.minimum(x, 100)),
    }
    functions = [
        make_function(function=missing[name], name=name, arity=1, wrap=False)
        if name in missing
        else name
        for name in _peer_functions(settings)
    ]
    model = SymbolicRegressor(
        function_set=functions,
        feature_names=[f"x{column}" for column in range(X.shape[1])],
        generations=0,
        warm_start=True,
        random_state=settings.seed,
    )
    deadline = time.perf_counter() + (settings.seconds or 0)
    while model.generations == 0 or time.perf_counter() < deadline:
        model.set_params(generations=model.generations + 1).fit(X, y)
        if model.run_details_["best_fitness"][-1] < 1e-12 * y.std():
            break
    return Model(model.predict, lambda: _gplearn_text(model._program.program))


def fit_rils_rols(X: np.ndarray, y: np.ndarray, settings: Settings) -> Model:
    """RILS-ROLS, whose own fixed functions are those of the laws."""
    from rils_rols.rils_rols import RILSROLSRegressor

    model = RILSROLSRegressor(UNLIMITED, _whole_seconds(settings), random_state=settings.seed)
    model.fit(X, y)
    return Model(model.predict, lambda: str(model.model_string()))


METHODS = {
    "gp": fit_gp,
    "operon": fit_operon,
    "linear": fit_linear,
    "forest": fit_forest,
    "gplearn": fit_gplearn,
    "rils-rols": fit_rils_rols,
}


@functools.cache
def warm_up(method: str, functions: tuple[str, ...] | None) -> None:
    """Fit a small table once in this process, so that no timed fit imports or compiles."""
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 2, (200, 3))
    y = X[:, 0] * np.sin(X[:, 1]) + rng.normal(0, 0.01, len(X))
    METHODS[method](X, y, Settings(1, generations=3, functions=functions)).predict(X)


def _peer_functions(settings: Settings) -> list[str]:
    return [_ARITHMETIC_NAMES.get(name, name) for name in settings.functions or LAW_FUNCTIONS]


def _whole_seconds(settings: Settings) -> int:
    if not settings.seconds or settings.seconds % 1:
        raise ValueError(f"this method takes a whole number of seconds, not {settings.seconds}")
    return int(settings.seconds)


def _gplearn_text(prefix: list[Any]) -> str:
    """Infix text for a gplearn program, with the absolute values that its functions imply."""
    forms = {name: f"({{}} {sign} {{}})" for sign, name in _ARITHMETIC_NAMES.items()}
    forms |= {"square": "({})**2", "sqrt": "sqrt(Abs({}))", "log": "log(Abs({}))"}
    stack: list[str] = []
    for node in reversed(prefix):
        if hasattr(node, "arity"):
            arguments = [stack.pop() for _ in range(node.arity)]
            stack.append(forms.get(node.name, node.name + "({})").format(*arguments))
        else:
            stack.append(f"({node})" if isinstance(node, float) else f"x{node}")
    return stack.pop()
