"""How well each method predicts the held-out quarter of a table, and with how large a formula.

    python -m benchmarks.tables DATA_FOLDER --methods gp operon linear forest --time 2 10
    python -m benchmarks.tables --other

The tables are DATA_FOLDER/regression/*.tsv.gz, with the label in `target`. The score is the mean
test R² over three random 75/25 splits of each, a negative one counted as 0. With --other they
come from scikit-learn, and show whether a gain carries over.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from benchmarks import fits
from benchmarks.judging import judge
from benchmarks.regressors import Settings

Table = tuple[np.ndarray, np.ndarray]


def read_table(path: Path) -> Table:
    """The inputs and the target of a tab-separated file."""
    frame = pd.read_csv(path, sep="\t")
    return frame.drop(columns="target").to_numpy(float), frame["target"].to_numpy(float)


def linnerud_waist() -> Table:
    """Waists from three exercises: 20 rows with little to find."""
    X, body = datasets.load_linnerud(return_X_y=True)
    return X, body[:, 1]


def one_column(load: Callable[..., Table], column: int) -> Table:
    """One measurement of a classification table, from the other ones."""
    X, _ = load(return_X_y=True)
    return np.delete(X, column, axis=1), X[:, column]


OTHER_TABLES: dict[str, Callable[[], Table]] = {
    "diabetes": partial(datasets.load_diabetes, return_X_y=True, scaled=False),
    "linnerud_waist": linnerud_waist,
    "iris_petal_width": partial(one_column, datasets.load_iris, 3),
    "wine_alcohol": partial(one_column, datasets.load_wine, 0),
    "wine_flavanoids": partial(one_column, datasets.load_wine, 6),
    "cancer_concavity": partial(one_column, datasets.load_breast_cancer, 6),
    "digits_pixel": partial(one_column, datasets.load_digits, 36),
    # Friedman's noise levels, a third of the signal's deviation.
    "friedman2": partial(datasets.make_friedman2, 500, noise=125, random_state=0),
    "friedman3": partial(datasets.make_friedman3, 500, noise=0.1, random_state=0),
    "sparse_uncorrelated": partial(datasets.make_sparse_uncorrelated, 200, random_state=0),
    "wide_linear": partial(datasets.make_regression, 300, 50, noise=40, random_state=0),
}


def measure(load: Callable[[], Table], split: int, entrant: fits.Row) -> fits.Row:
    """Fit one method to one split of one table."""
    seed = 1000 * entrant["seed"] + split
    X, test_X, y, test_y = train_test_split(*load(), test_size=0.25, random_state=seed)
    settings = Settings(entrant["time"], entrant["generations"], seed, standardise=True)
    formula, score = fits.fit_and_score(entrant["method"], settings, (X, y), (test_X, test_y))
    return score | judge(formula)


def r2(row: fits.Row) -> float:
    """A fit's test R², or minus infinity if it failed or predicted something not finite."""
    return -np.inf if row.get("r2") is None else row["r2"]


def mean_score(rows: list[fits.Row]) -> str:
    """The mean R² with negative ones counted as 0, as a table's cell."""
    return f"{np.mean([max(r2(row), 0) for row in rows]):.3f}" if rows else ""


def summary(rows: list[fits.Row]) -> str:
    """Each method's score on each table, then a line for each method."""
    methods = fits.grouped(rows, fits.label)
    by_table = [
        [name, *(mean_score([r for r in group if fits.label(r) == method]) for method in methods)]
        for name, group in fits.grouped(rows, lambda row: row["name"]).items()
    ]
    totals = []
    for method, group in methods.items():
        worst = min(group, key=r2)
        medians = [fits.median(group, field) for field in ("size", "cpu")]
        wild = [sum(r2(row) < 0 for row in group), f"{r2(worst):.3g} on {worst['name']}"]
        totals.append([method, len(group), mean_score(group), *medians, *wild])
    header = ["method", "fits", "mean R²", "median size", "median CPU s", "below 0", "worst"]
    return fits.markdown(["table", *methods], by_table) + "\n\n" + fits.markdown(header, totals)


def main() -> None:
    """Run the benchmark as the command line asks."""
    parser = fits.make_parser(__doc__)
    parser.add_argument("--splits", type=int, default=3, help="random splits of each table")
    parser.add_argument("--other", action="store_true", help="use scikit-learn's tables")
    options = parser.parse_args()
    paths = sorted((options.data / "regression").glob("*.tsv.gz"))
    files = {path.name.removesuffix(".tsv.gz"): partial(read_table, path) for path in paths}
    tables = OTHER_TABLES if options.other else files
    if not tables:
        parser.error(f"no tables in {options.data / 'regression'}: name the data folder")
    wanted = [
        fits.Fit(
            entrant | {"name": name, "split": split}, partial(measure, tables[name], split, entrant)
        )
        for split in range(options.splits)
        for name in fits.choose(tables, options)
        for entrant in fits.entrants(options)
    ]
    print("\n" + summary(fits.run(wanted, options.out, options.jobs)))


if __name__ == "__main__":
    main()
