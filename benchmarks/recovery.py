"""How often each method recovers a known law from 1,000 rows.

    python -m benchmarks.recovery DATA_FOLDER --noise 0 0.01 --out recovery.jsonl
    python -m benchmarks.recovery --laws benchmarks/laws.csv

The laws are those of DATA_FOLDER/feynman.csv. As in SRBench, the chosen model recovers one if its
test R² is above 0.5 and it differs from the law by a constant or a constant factor, as it stands
or with constants rounded to three decimals. It may have twice the law's SymPy nodes plus 8.

The constants of other laws (--laws) cannot be rounded, so under noise a model of that size also
counts if refitting its constants to clean rows makes it exact.
"""

import csv
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sympy

from benchmarks import fits
from benchmarks.judging import Truth, evaluate, judge, size
from benchmarks.regressors import LAW_FUNCTIONS, Settings

ROWS = 1000
WIDE_RANGE = 100


class Law(NamedTuple):
    """A formula in x0, x1, ... and the range of each variable."""

    name: str
    expression: sympy.Expr
    lows: list[float]
    highs: list[float]


def read_laws(path: Path) -> dict[str, Law]:
    """The laws of a CSV file with the columns name, formula, variables, lows and highs."""
    laws = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            names = row["variables"].split()
            symbols = dict(zip(names, sympy.symbols(f"x:{len(names)}"), strict=True))
            lows, highs = ([float(end) for end in row[side].split()] for side in ("lows", "highs"))
            expression = sympy.sympify(row["formula"], symbols)
            laws[row["name"]] = Law(row["name"], expression, lows, highs)
    return laws


def sample(law: Law, noise: float, seed: int) -> tuple[tuple[np.ndarray, np.ndarray], Truth]:
    """Training rows, with noise as a share of the target's root mean square, and clean test rows.

    Variables are drawn evenly, in the logarithm where they span two decades or more.
    """
    rng = np.random.default_rng([seed, zlib.crc32(law.name.encode())])
    X = np.column_stack(
        [
            np.exp(rng.uniform(np.log(low), np.log(high), 2 * ROWS))
            if 0 < low <= high / WIDE_RANGE
            else rng.uniform(low, high, 2 * ROWS)
            for low, high in zip(law.lows, law.highs, strict=True)
        ]
    )
    y = evaluate(law.expression, X)
    noisy = y[:ROWS] + rng.normal(0, noise * np.sqrt(np.mean(y[:ROWS] ** 2)), ROWS)
    return (X[:ROWS], noisy), Truth(size(law.expression), X[ROWS:], y[ROWS:])


def measure(law: Law, noise: float, entrant: fits.Row, refit: bool) -> fits.Row:
    """Fit one method to one law and judge its formula."""
    train, truth = sample(law, noise, entrant["seed"])
    settings = Settings(entrant["time"], entrant["generations"], entrant["seed"], LAW_FUNCTIONS)
    formula, score = fits.fit_and_score(entrant["method"], settings, train, (truth.X, truth.y))
    row = score | judge(formula, truth, refit and noise > 0)
    return row | {"recovered": row["recovered"] and (row["r2"] or 0) > 0.5}


def summary(rows: list[fits.Row]) -> str:
    """A line for each method and noise level. A fit that failed counts as a miss."""
    lines = []
    groups = fits.grouped(rows, lambda row: (fits.label(row), row["noise"]))
    for (label, noise), group in groups.items():
        found = sum(row.get("recovered", False) for row in group)
        share = f"{found / len(group):.0%} ({found} of {len(group)})"
        failed = sum("error" in row for row in group)
        medians = [fits.median(group, field) for field in ("size", "cpu")]
        lines.append([label, f"{100 * noise:g}%", share, *medians, failed])
    header = ["method", "noise", "recovered", "median size", "median CPU s", "failed fits"]
    return fits.markdown(header, lines)


def main() -> None:
    """Run the benchmark as the command line asks."""
    parser = fits.make_parser(__doc__)
    parser.add_argument("--noise", nargs="+", type=float, default=[0.0, 0.01])
    parser.add_argument("--laws", type=Path, metavar="FILE", help="in place of feynman.csv")
    options = parser.parse_args()
    path = options.laws or options.data / "feynman.csv"
    if not path.is_file():
        parser.error(f"there is no {path}: name the data folder, or a file with --laws")
    laws = read_laws(path)
    refit = path.name != "feynman.csv"
    wanted = [
        fits.Fit(
            entrant | {"name": name, "noise": noise},
            partial(measure, laws[name], noise, entrant, refit),
        )
        for name in fits.choose(laws, options)
        for noise in options.noise
        for entrant in fits.entrants(options)
    ]
    print("\n" + summary(fits.run(wanted, options.out, options.jobs)))


if __name__ == "__main__":
    main()
