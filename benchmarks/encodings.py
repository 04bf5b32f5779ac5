"""The five kinds of program side by side: how often and how fast their defaults solve.

    python -m benchmarks.encodings [solving] [speed]

All times are of CPU, on one core, after compilation.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import gp
from benchmarks.programs import timed_run

LIMIT = 5.0
KOZA = ["+", "-", "*", "protected_div", "sin", "cos", "exp", "protected_log"]
ENCODINGS = [gp.Grammar, gp.Cartesian, gp.Linear, gp.Stack]


def quartic(genome: Any, rows: int = 20) -> gp.Problem:
    x = np.linspace(-1, 1, rows)
    pset = gp.PrimitiveSet(["x"], KOZA)
    return gp.problems.regression(pset, x, x**4 + x**3 + x**2 + x, genome=genome, target=1e-20)


PROBLEMS: dict[str, Callable[[Any], gp.Problem]] = {
    "quartic": quartic,
    "6-multiplexer": lambda genome: gp.problems.multiplexer(2, genome=genome),
}


def solving(seeds: int = 20) -> None:
    print(f"| default settings | genome | solved in {LIMIT:g} s | median s | median evaluations |")
    print("|---|---|--:|--:|--:|")
    cases = [(title, make(each), each) for title, make in PROBLEMS.items() for each in ENCODINGS]
    for title, problem, genome in [
        *cases,
        ("2-bit multiplier", gp.problems.multiplier(2), gp.Cartesian),
    ]:
        gp.evolve(problem, generations=2, progress=False)
        runs = [timed_run(problem, seed=seed) for seed in range(seeds)]
        solved = sum(run.stopped_by == "target" and seconds <= LIMIT for run, seconds in runs)
        print(
            f"| {title} | {genome.__name__} | {solved} of {seeds} "
            f"| {statistics.median(seconds for _, seconds in runs):.2f} "
            f"| {statistics.median(run.evaluations for run, _ in runs):,.0f} |",
            flush=True,
        )


def rate(problem: gp.Problem) -> tuple[float, float]:
    """Evaluations a second over whole runs with default settings, and the programs' mean size."""
    problem.target = None
    gp.evolve(problem, generations=2, progress=False)
    runs = [timed_run(problem, seed=seed, max_evaluations=30_000) for seed in range(3)]
    sizes = [size for run, _ in runs for size in run.history.select("size")]
    return sum(run.evaluations for run, _ in runs) / sum(s for _, s in runs), float(np.mean(sizes))


def speed() -> None:
    print(
        "| evaluations a second | genome | its rate | mean size | Trees | mean size | slower by |"
    )
    print("|---|---|--:|--:|--:|--:|--:|")
    for title, make in (PROBLEMS | {"quartic, 1,000 rows": partial(quartic, rows=1000)}).items():
        for genome in ENCODINGS:
            ours, size = rate(make(genome))
            limits = [max(3, round(size * factor)) for factor in (1.3, 2, 3)]
            rivals = [rate(make(partial(gp.Trees, max_size=limit))) for limit in limits]
            trees, tree_size = min(rivals, key=lambda rival: abs(rival[1] - size))
            print(
                f"| {title} | {genome.__name__} | {ours:,.0f} | {size:.0f} | {trees:,.0f} "
                f"| {tree_size:.0f} | {trees / ours:.1f} |",
                flush=True,
            )


def main() -> None:
    tables = {table.__name__: table for table in (solving, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables), help=" ".join(tables))
    for name in parser.parse_args().tables:
        tables[name]()
        print(flush=True)


if __name__ == "__main__":
    main()
