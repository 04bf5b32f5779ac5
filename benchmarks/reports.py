"""The time and size of reports, from usual ones to a million rows and 100,000 generations.

    python -m benchmarks.reports

Times are wall-clock. The first of each kind is in a new process, which has loaded the run but must
still import the plotting library. The second is the same report again.
"""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

import gp

Case = tuple[str, Any, Any]


def table(rows: int, seed: int) -> tuple[Any, Any]:
    """Friedman's first problem, which gives a long front."""
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 5))
    a, b, c, d, e = X.T
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return X, y + rng.normal(0, 0.1, rows)


def cases() -> Iterator[Case]:
    for rows, generations in ((1000, 300), (1_000_000, 30)):
        model = gp.SymbolicRegressor(generations=generations, random_state=0).fit(*table(rows, 0))
        name = f"{rows:,} rows and as many held out, {len(model.front_)} formulas"
        yield name, model, table(rows, 1)
    yield "block stacking", gp.evolve(gp.problems.block_stacking(), seed=0), None
    problem = gp.problems.nk(100, 4)
    yield "20 runs compared", [gp.evolve(problem, generations=50, seed=s) for s in range(20)], None
    endless = gp.Problem(gp.Bits(100), gp.batch(lambda bits: bits.sum(axis=1)), "max")
    yield (
        "100,000 generations",
        gp.evolve(endless, generations=100_000, population=10, seed=0),
        None,
    )


def measure(pickled: bytes) -> str:
    thing, held_out = cloudpickle.loads(pickled)
    if isinstance(thing, gp.Result):
        thing.problem.evaluate([thing.best])  # compiles what the run itself would have
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        for _ in range(2):
            started = time.perf_counter()
            gp.report(thing, path, held_out=held_out)
            seconds.append(time.perf_counter() - started)
        return f"{seconds[0]:.2f} | {seconds[1]:.2f} | {path.stat().st_size / 1000:.0f}"


def main() -> None:
    print("| report | first (s) | again (s) | kB |\n|---|--:|--:|--:|")
    for name, thing, held_out in cases():
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            figures = pool.apply(measure, [cloudpickle.dumps((thing, held_out))])
        print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
