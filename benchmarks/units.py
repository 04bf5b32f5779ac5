"""How many Feynman laws are recovered under noise, with and without their units.

    python -m benchmarks.units DATA_FOLDER --out units.jsonl

The data and the verdict are those of benchmarks.recovery. The units are in
DATA_FOLDER/laws/feynman_units.csv, and constants are dimensionless.
"""

import argparse
import csv
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import gp
from benchmarks import fits
from benchmarks.judging import evaluate, judge
from benchmarks.recovery import Law, read_laws, sample
from benchmarks.regressors import LAW_FUNCTIONS

BASE_UNITS = {"m": "m", "s": "s", "kg": "kg", "T": "K", "V": "V"}


def read_exponents(data: Path) -> dict[str, np.ndarray]:
    """By law, a row for each variable with its exponents of the base units."""
    with (data / "laws" / "feynman_units.csv").open(encoding="utf-8-sig", newline="") as file:
        known = {r["variable"]: [float(r[u]) for u in BASE_UNITS] for r in csv.DictReader(file)}
    with (data / "feynman.csv").open(encoding="utf-8", newline="") as file:
        return {
            row["name"]: np.array([known[name] for name in row["variables"].split()])
            for row in csv.DictReader(file)
        }


def target_exponents(law: Law, exponents: np.ndarray) -> np.ndarray:
    """Those of the law's value, from how it changes when each base unit is halved."""
    point = np.random.default_rng(0).uniform(law.lows, law.highs)
    values = evaluate(law.expression, np.vstack([point, point * 2**exponents.T]))
    return np.log2(values[1:] / values[0]).round(6)


def measure(law: Law, exponents: np.ndarray, key: fits.Row) -> fits.Row:
    """Fit one law and judge the formula."""
    train, truth = sample(law, key["noise"], key["seed"])
    model = gp.SymbolicRegressor(LAW_FUNCTIONS, generations=key["generations"], n_jobs=1)
    model.random_state = key["seed"]
    if key["method"] == "units":
        *units, target = (
            "*".join(
                f"{unit}**{power}"
                for unit, power in zip(BASE_UNITS.values(), row, strict=True)
                if power
            )
            for row in [*exponents, target_exponents(law, exponents)]
        )
        model.units = {f"x{index}": unit for index, unit in enumerate(units)}
        model.target_unit, model.dimensionless_constants = target, True
    with warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        model.fit(*train)
        cpu = time.process_time() - started
    r2 = float(1 - np.mean((model.predict(truth.X) - truth.y) ** 2) / truth.y.var())
    row = judge(model.sympy(), truth)
    return row | {"recovered": row["recovered"] and r2 > 0.5, "cpu": round(cpu, 3)}


def summary(rows: list[fits.Row]) -> str:
    """Over the laws that were fitted both ways."""
    pairs = [
        {row["method"]: row.get("recovered", False) for row in group}
        for group in fits.grouped(rows, lambda row: row["name"]).values()
    ]
    plain, units = (
        np.array([(p["plain"], p["units"]) for p in pairs if len(p) == 2], bool).reshape(-1, 2).T
    )
    counts = len(plain), plain.sum(), units.sum(), f"{(units & ~plain).sum()} of {(~plain).sum()}"
    header = ["laws", "without units", "with units", "misses recovered", "lost"]
    return fits.markdown(header, [[*counts, (plain & ~units).sum()]])


def main() -> None:
    """Run the benchmark as the command line asks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--methods", nargs="+", default=["plain", "units"])
    parser.add_argument("--noise", type=float, default=0.1)
    parser.add_argument("--generations", type=int, default=250)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run just these laws")
    parser.add_argument("--every", type=int, default=1, metavar="K", help="run every Kth law")
    parser.add_argument("--seed", type=int, default=0, help="of the data and of the search")
    parser.add_argument("--jobs", type=int, default=1, help="worker processes")
    parser.add_argument("--out", type=Path, metavar="FILE.jsonl", help="add a row per fit")
    options = parser.parse_args()
    laws, exponents = read_laws(options.data / "feynman.csv"), read_exponents(options.data)
    shared = {name: getattr(options, name) for name in ("noise", "generations", "seed")}
    wanted = [
        fits.Fit(key, partial(measure, laws[name], exponents[name], key))
        for name in fits.choose(laws, options)
        for method in options.methods
        for key in [shared | {"method": method, "name": name}]
    ]
    print("\n" + summary(fits.run(wanted, options.out, options.jobs)))


if __name__ == "__main__":
    main()
