"""What `SymbolicRegressor()` does with no settings, on all cores.

    python -m benchmarks.default_fit [DATA_FOLDER]

It times tables of 1,000 and 1,000,000 rows. With the data folder, it also fits the historical
observations in DATA_FOLDER/measured.
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_friedman1

import gp
from benchmarks.fits import markdown

SHAPES = ((1_000, 10), (1_000_000, 20))


def timed_fit(rows: int, columns: int) -> list[str]:
    """A fit to Friedman's first function, whose noise leaves an R² of 0.96 at best."""
    X, y = make_friedman1(rows, columns, noise=1.0, random_state=0)
    started = time.perf_counter()
    model = gp.SymbolicRegressor(random_state=0).fit(X, y)
    seconds = time.perf_counter() - started
    score = model.score(*make_friedman1(10_000, columns, noise=1.0, random_state=1))
    tracemalloc.start()  # apart, since tracing slows the fit
    gp.SymbolicRegressor(generations=60, random_state=0).fit(X, y)
    peak = X.nbytes + y.nbytes + tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    sizes = [f"{each / 1e6:.1f}" for each in (X.nbytes + y.nbytes, peak)]
    return [f"{rows:,} by {columns}", f"{seconds:.1f}", f"{score:.3f}", *sizes]


def measured_law(path: Path) -> list[str]:
    table = pd.read_csv(path, sep="\t")
    model = gp.SymbolicRegressor(random_state=0).fit(table.drop(columns="target"), table["target"])
    return [path.stem, str(len(table)), f"`{model.program_.infix(4)}`"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?")
    folder = parser.parse_args().data
    gp.SymbolicRegressor(generations=20).fit(*make_friedman1(200, noise=1.0))  # compiles
    header = ["table", "seconds", "test R²", "data, MB", "peak with the data, MB"]
    print(markdown(header, [timed_fit(*shape) for shape in SHAPES]))
    if folder:
        laws = [measured_law(path) for path in sorted((folder / "measured").glob("*.tsv"))]
        print("\n" + markdown(["observations", "rows", "chosen formula"], laws))


if __name__ == "__main__":
    main()
