"""Default fits on measured tables, beside ridge and a random forest.

    python -m benchmarks.real_tables DATA_FOLDER engineering classes weak --jobs 2

`engineering` fits DATA_FOLDER/engineering/*_train.csv with five seeds, and scores *_test.csv.
`classes` gives each method three 75/25 splits of DATA_FOLDER/classes/*.tsv.gz. `weak` takes five
splits of scikit-learn's small tables and of simulated lines with many weak effects. Each fit has
the default budget and one thread.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import gp
from benchmarks.fits import markdown
from benchmarks.tables import OTHER_TABLES, Table, read_table

Job = tuple[str, int, list[Any]]
"""A table's name, a seed, and the inputs and targets to fit and to test on."""


def engineering(folder: Path) -> Iterator[Job]:
    for path in sorted(folder.glob("engineering/*_train.csv")):
        name = path.stem.removesuffix("_train")
        train, test = pd.read_csv(path), pd.read_csv(path.with_name(f"{name}_test.csv"))
        targets = [train.pop("target"), test.pop("target")]
        yield from ((name, seed, [train, test, *targets]) for seed in range(5))


def classes(folder: Path) -> Iterator[Job]:
    for path in sorted(folder.glob("classes/*.tsv.gz")):
        yield from _splits(path.name.removesuffix(".tsv.gz"), read_table(path), 3)


def weak(folder: Path) -> Iterator[Job]:
    for name in ("diabetes", "wine_alcohol", "digits_pixel", "sparse_uncorrelated", "wide_linear"):
        yield from _splits(name, OTHER_TABLES[name](), 5)
    for rows, columns in (60, 6), (130, 12), (200, 30), (400, 100):
        rng = np.random.default_rng([rows, columns])
        X = rng.normal(size=(rows, columns))
        y = X @ rng.normal(0, 2.4 / columns**0.5, columns) + rng.normal(0, 2, rows)
        yield from _splits(f"{columns} weak effects in {rows} rows", (X, y), 5)


def _splits(name: str, table: Table, count: int) -> Iterator[Job]:
    for seed in range(100, 100 + count):
        yield name, seed, train_test_split(*table, test_size=0.25, random_state=seed)


def _scaled(model: Any) -> Any:
    return make_pipeline(StandardScaler(), model)


SETS: dict[str, Callable[[Path], Iterator[Job]]] = {
    each.__name__: each for each in (engineering, classes, weak)
}


def measure(classifies: bool, job: Job) -> dict[str, Any]:
    name, seed, (X, test_X, y, test_y) = job
    estimator = gp.SymbolicClassifier if classifies else gp.SymbolicRegressor
    peers = {"ridge": _scaled(RidgeCV(np.logspace(-3, 3, 13)))}
    if classifies:
        peers = {"forest": RandomForestClassifier(random_state=seed)}
        peers["logistic"] = _scaled(LogisticRegression(max_iter=1000))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        model = estimator(random_state=seed, n_jobs=1).fit(X, y)
        row = {"table": name, "CPU s": time.process_time() - started}
        row |= {
            "gp": model.score(test_X, test_y),
            "nodes": np.mean([*map(len, model.outcome_.programs)]),
        }
        return row | {label: each.fit(X, y).score(test_X, test_y) for label, each in peers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+", choices=SETS)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    for name in options.sets:
        with ProcessPoolExecutor(options.jobs) as pool:
            rows = pd.DataFrame(
                pool.map(partial(measure, name == "classes"), SETS[name](options.data))
            )
        tables = rows.groupby("table", sort=False)
        summary = tables.median() if name == "engineering" else tables.mean()
        summary["worst gp"] = tables["gp"].min()
        summary.loc["mean"] = summary.mean()
        lines = summary.round(3).reset_index().to_numpy().tolist()
        print(markdown(["table", *summary.columns], lines), end="\n\n")
        print(f"Median nodes: {rows['nodes'].median():g}\n", flush=True)


if __name__ == "__main__":
    main()
