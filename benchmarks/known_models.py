"""Templates beside `scipy.optimize.curve_fit`, groups, and deviances beside scikit-learn.

    python -m benchmarks.known_models DATA_FOLDER nist sizes unknowns groups deviances

`nist` fits DATA_FOLDER/nist from both of NIST's starts. A fit is right if its values have 4 of the
certified digits and its errors 2. Times are the least of five, on arrays. The rest is simulated.
"""

import argparse
import re
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sympy
from scipy.optimize import curve_fit
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import d2_tweedie_score

import gp
from benchmarks.fits import markdown

Line = list[Any]


def _seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats + 1):  # the first may compile
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times[1:])


def _both(text: str, start: np.ndarray, X: np.ndarray, y: np.ndarray) -> Iterator[Any]:
    """For gp and then SciPy: a fit that gives the values and their errors, and its seconds."""
    names, inputs = [f"b{i + 1}" for i in range(len(start))], sympy.symbols(f"x:{X.shape[1]}")
    parameters = dict(zip(names, start, strict=True))
    model = gp.SymbolicRegressor(template=text, parameters=parameters, errors="classical")
    yield model.fit(X, y).parameters_.to_numpy().T, _seconds(partial(model.fit, X, y))
    curve, columns = sympy.lambdify([inputs, *sympy.symbols(names)], text), X.T.copy()

    def theirs() -> Any:
        with suppress(RuntimeError):
            values, covariance = curve_fit(curve, columns, y, start, maxfev=100_000)
            return values, np.sqrt(np.diag(covariance))
        return np.full((2, len(start)), np.nan)

    yield theirs(), _seconds(theirs)


def nist(folder: Path) -> Iterator[Line]:
    found = []
    for problem in pd.read_csv(folder / "nist/certified.csv").to_dict("records"):
        X = pd.read_csv(folder / f"nist/{problem['name']}.csv")
        y = np.log(X.pop("y")) if "log" in problem["target"] else X.pop("y")
        text = problem["formula"]
        for place, name in enumerate(X):
            text = re.sub(rf"\b{name}\b", f"x{place}", text)
        values, errors, *starts = (
            np.array(problem[each].split(), float)
            for each in ("certified", "certified_sd", "start1", "start2")
        )
        for start in starts:
            for (ours, spread), seconds in _both(text, start, X.to_numpy(), y.to_numpy()):
                is_right = np.allclose(ours, values, 1e-4, 0) and np.allclose(
                    spread, errors, 1e-2, 0
                )
                found.append((is_right, 1e3 * seconds))
    yield ["method", "right", "median ms", "total ms"]
    for name, (right, times) in zip(
        ("gp", "SciPy"), np.reshape(found, (-1, 2, 2)).transpose(1, 2, 0), strict=True
    ):
        yield [
            name,
            f"{right.sum():g} of {len(right)}",
            f"{np.median(times):.2f}",
            f"{times.sum():.0f}",
        ]


def sizes(_: Path) -> Iterator[Line]:
    yield ["rows of a peak on a decay", "gp, ms", "SciPy, ms"]
    for rows in 100, 1000, 10_000, 1_000_000:
        x = np.linspace(0, 10, rows)
        y = 5 * np.exp(-0.3 * x) + 2 * np.exp(-((x - 6) ** 2) / 0.8)
        y += np.random.default_rng(0).normal(0, 0.1, rows)
        text, start = "b1*exp(-b2*x0) + b3*exp(-(x0 - b4)**2/b5)", np.array([3, 0.5, 1, 5.5, 2])
        yield [f"{rows:,}", *(f"{1e3 * t:.3g}" for _, t in _both(text, start, x[:, None], y))]


def unknowns(_: Path) -> Iterator[Line]:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0.5, 3, (500, 3)), columns=list("tpq"))
    y = np.exp(-0.8 * X.t) * X.p**2 / (X.q + np.sin(X.p)) + rng.normal(0, 0.05, 500)
    yield ["search", "formulas a second", "formula"]
    for known in {}, {"template": "exp(-k*t)*f(p, q)", "parameters": {"k": 1}}:
        model = gp.SymbolicRegressor(generations=200, random_state=0, n_jobs=1, **known)
        seconds = _seconds(partial(model.fit, X, y), 1)
        speed = f"{model.findings_.evaluations / seconds:,.0f}"
        yield [known.get("template", "free"), speed, model.text()]


def groups(_: Path) -> Iterator[Line]:
    yield ["groups of 8 rows", "template, s", "search of 100 generations, s", "formula"]
    for count in 10, 100, 1000, 10_000:
        rng, labels = np.random.default_rng(0), np.repeat(np.arange(count), 8)
        X = pd.DataFrame({"group": labels, "t": rng.uniform(0, 5, len(labels))})
        heights, rates = rng.uniform((1, 0.3), (5, 1), (count, 2))[labels].T
        y = heights * np.exp(-rates * X.t) + 0.7 + rng.normal(0, 0.05, len(labels))
        regressor = partial(gp.SymbolicRegressor, groups="group", random_state=0, n_jobs=1)
        known = regressor(template="a*exp(-k*t) + c", parameters={"a": 1, "k": 1, "c": 0})
        searched = regressor(generations=100)
        times = (_seconds(partial(each.fit, X, y), 1) for each in (known, searched))
        yield [f"{count:,}", *(f"{each:.2g}" for each in times), searched.text()]


def deviances(_: Path) -> Iterator[Line]:
    yield ["loss", "gp, test D²", "scikit-learn's GLM"]
    for loss, power in ("poisson", 1), ("gamma", 2), ("tweedie", 1.5):
        scores = []
        for seed in range(100, 105):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(5500, 6))
            means = np.exp(X @ rng.normal(0, 0.3, 6) + rng.uniform(-1, 2))
            y = {
                "poisson": rng.poisson(means),
                "gamma": rng.gamma(2, means / 2),
                "tweedie": rng.gamma(rng.poisson(2 * means**0.5), means**0.5 / 2),
            }[loss]
            ours = gp.SymbolicRegressor(loss=loss, generations=100, random_state=0, n_jobs=1)
            for model in ours, TweedieRegressor(power=power, alpha=0, link="log"):
                predicted = model.fit(X[:500], y[:500]).predict(X[500:])
                scores.append(d2_tweedie_score(y[500:], predicted, power=power))
        yield [loss, *(f"{each:.3f}" for each in np.reshape(scores, (-1, 2)).mean(axis=0))]


def main() -> None:
    tables = {each.__name__: each for each in (nist, sizes, unknowns, groups, deviances)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    options = parser.parse_args()
    for name in options.tables:
        with warnings.catch_warnings(action="ignore"):
            header, *lines = tables[name](options.data)
        print(markdown(header, lines), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
