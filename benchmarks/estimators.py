"""Classification beside gplearn and logistic regression, and `predict` beside NumPy.

    python -m benchmarks.estimators DATA_FOLDER --time 1.5 --splits 3
    python -m benchmarks.estimators

The tables are DATA_FOLDER/classification/*.tsv.gz, with the label in `target`. The score is the
mean accuracy on the held-out quarter, and both searches have the same time on one core. Without a
folder, only `predict` and the memory of a fit are measured, on a million rows.
"""

import argparse
import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gp
from benchmarks.tables import read_table

ROWS = 1_000_000
FORMULAS = {
    "2.5*x0*x1 + 1.5": 2,
    "2.5*x0*sin(x1) + exp(-0.3*x2**2)/(x3 + 1.5)": 4,
    "2.5*x0*sin(x1) + exp(-0.3*x2**2)/(x3 + 1.7)": 20,
}
"""With the number of columns in the table."""


def fit_gp(X: np.ndarray, y: np.ndarray, seconds: float, seed: int) -> Any:
    return gp.SymbolicClassifier(max_time=seconds, random_state=seed, n_jobs=1).fit(X, y)


def fit_gplearn(X: np.ndarray, y: np.ndarray, seconds: float, seed: int) -> Any:
    """A generation at a time, because it has no time limit of its own."""
    from gplearn.genetic import SymbolicClassifier

    scaler, end = StandardScaler().fit(X), time.perf_counter() + seconds
    model = SymbolicClassifier(generations=0, warm_start=True, random_state=seed)
    while time.perf_counter() < end:
        model.set_params(generations=model.generations + 1).fit(scaler.transform(X), y)
    return make_pipeline(scaler, model)


def fit_logistic(X: np.ndarray, y: np.ndarray, seconds: float, seed: int) -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(X, y)


METHODS = {"gp": fit_gp, "gplearn": fit_gplearn, "logistic regression": fit_logistic}


def print_row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def classification(folder: Path, seconds: float, splits: int) -> None:
    print_row("table", *METHODS)
    print_row(*["---"] * (len(METHODS) + 1))
    means = []
    for path in sorted(folder.glob("classification/*.tsv.gz")):
        X, y = read_table(path)
        scores = []
        for seed in range(splits):
            X_fit, X_test, y_fit, y_test = train_test_split(X, y, stratify=y, random_state=seed)
            models = (fit(X_fit, y_fit, seconds, seed) for fit in METHODS.values())
            scores.append([np.mean(model.predict(X_test) == y_test) for model in models])
        means.append(np.mean(scores, axis=0))
        print_row(path.name.split(".")[0], *(f"{each:.3f}" for each in means[-1]))
    print_row("mean", *(f"{each:.3f}" for each in np.mean(means, axis=0)))
    print()


def milliseconds(work: Callable[[], Any]) -> str:
    return f"{1000 * min(timeit.repeat(work, number=1, repeat=7)):.1f}"


def prediction() -> None:
    """NumPy's side is the model's own exported source, which checks nothing."""
    print_row("formula", "columns", "table", "predict, ms", "NumPy, ms")
    print_row(*["---"] * 5)
    for formula, width in FORMULAS.items():
        array = np.random.default_rng(0).uniform(1, 2, (ROWS, width))
        frame = pd.DataFrame(array).add_prefix("x").copy()
        y = gp.Trees(gp.PrimitiveSet(list(frame), gp.SymbolicRegressor().functions)).parse(formula)(
            *array[:99].T
        )
        for name, X in {"array": array, "DataFrame": frame}.items():
            model = gp.SymbolicRegressor(initial=formula, generations=0).fit(X[:99], y)
            namespace: dict[str, Any] = {}
            exec(model.python(), namespace)
            times = (milliseconds(partial(f, X)) for f in (model.predict, namespace["predict"]))
            print_row(f"`{formula}`", width, name, *times)


def memory() -> None:
    X = np.random.default_rng(0).uniform(1, 2, (ROWS, 20))
    y = X[:, 0] * np.sin(X[:, 1]) + 0.1 * X[:, 2]
    tracemalloc.start()
    gp.SymbolicRegressor(generations=10, random_state=0).fit(X, y).predict(X)
    peak = 1 + tracemalloc.get_traced_memory()[1] / X.nbytes
    print(f"\nA fit on {ROWS:,} rows by 20 peaks at {peak:.1f} times the data, the data included.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--time", type=float, default=1.5, help="seconds for each search")
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()
    if options.folder:
        classification(options.folder, options.time, options.splits)
    prediction()
    memory()


if __name__ == "__main__":
    main()
