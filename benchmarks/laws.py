"""How often long laws are recovered, with the default functions.

    python -m benchmarks.laws DATA_FOLDER --sets srsd inverted classic nested --part aside
    python -m benchmarks.laws DATA_FOLDER --sets srsd --rows 100 --noise 0.05 --part aside

The chosen model recovers a law if it has at most twice the law's SymPy nodes plus 8, and its ratio
to the law is constant to 1e-6 on 99% of fresh rows. Its constants may first be refitted to clean
rows, if none moves by a fifth. That is unfair to Operon, whose formulas always have an intercept,
so a formula of any form counts as close if its median relative error is under 1e-4.
Every third law of each set is put aside: nothing is tuned on it.
"""

import zlib
from functools import partial

import numpy as np

from benchmarks import fits
from benchmarks.judging import Truth, is_close, is_proportional, judge, size
from benchmarks.law_sets import Law, nested_laws, published_laws
from benchmarks.regressors import Settings

SETS = ("srsd", "inverted", "classic", "nested")
PARTS = {"all": (0, 1, 2), "tuning": (0, 1), "aside": (2,)}
TESTS = ("recovered", "close")
FRESH_ROWS = 1000


def measure(law: Law, rows: int, key: fits.Row) -> fits.Row:
    """Fit one method to one law and judge its formula. Noise is relative to each value."""
    rng = np.random.default_rng([key["seed"], zlib.crc32(key["name"].encode())])
    (X, y), fresh = law.rows(rows, rng), law.rows(FRESH_ROWS, rng)
    train = X, y * (1 + key["noise"] * rng.normal(size=len(y)))
    settings = Settings(key["time"], key["generations"], key["seed"])
    formula, score = fits.fit_and_score(key["method"], settings, train, fresh)
    truth = Truth(size(law.expression), *fresh)
    close = judge(formula, truth, test=is_close)["recovered"]
    return score | judge(formula, truth, test=is_proportional) | {"close": close}


def summary(rows: list[fits.Row]) -> str:
    """A line for each set and method. A fit that failed counts as a miss."""
    lines = []
    groups = fits.grouped(rows, lambda row: (row["split"], fits.label(row), row["noise"]))
    for (laws, label, noise), group in groups.items():
        counts = [sum(row.get(test, False) for row in group) for test in TESTS]
        shares = [f"{count / len(group):.0%} ({count} of {len(group)})" for count in counts]
        lines.append([laws, label, f"{100 * noise:g}%", *shares, fits.median(group, "cpu")])
    return fits.markdown(["laws", "method", "noise", *TESTS, "median CPU s"], lines)


def main() -> None:
    """Run the benchmark as the command line asks."""
    parser = fits.make_parser(__doc__)
    parser.set_defaults(methods=["gp"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--part", choices=PARTS, default="all")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--noise", type=float, default=0.0)
    options, wanted = parser.parse_args(), []
    for kind in options.sets:
        path = options.data / "laws" / f"{kind}.csv"
        if kind != "nested" and not path.is_file():
            parser.error(f"there is no {path}: name the data folder")
        laws = nested_laws() if kind == "nested" else published_laws(path)
        part = [name for index, name in enumerate(laws) if index % 3 in PARTS[options.part]]
        for name in fits.choose(part, options):
            split = f"{kind}, {options.rows:,} rows"
            for entrant in fits.entrants(options):
                key = entrant | {"name": name, "noise": options.noise, "split": split}
                wanted.append(fits.Fit(key, partial(measure, laws[name], options.rows, key)))
    print("\n" + summary(fits.run(wanted, options.out, options.jobs)))


if __name__ == "__main__":
    main()
