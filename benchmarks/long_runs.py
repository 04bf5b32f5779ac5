"""Long and large runs: one result however a run is spread or killed, and what that costs.

    python -m benchmarks.long_runs [PART ...] [--full]

`--full` kills each search 50 times, not 5, and watches memory over 100,000 generations and 1,000
fits, not 20,000 and 100. It takes several minutes.
"""

import argparse
import gc
import multiprocessing
import pickle
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import psutil
from distributed import Client, LocalCluster

import gp
from gp.engine.checkpoints import checkpoint
from gp.engine.checkpoints.checkpoint import Checkpoint

Rows = Iterator[tuple[str, str]]

X = np.random.default_rng(0).uniform(1, 3, (200, 3))
y = X[:, 0] * np.sin(X[:, 1]) + np.random.default_rng(1).normal(0, 0.1, 200)


def evolved(problem: gp.Problem, **settings: Any) -> tuple[str, list[Any]]:
    result = gp.evolve(problem, seed=1, progress=False, **settings)
    return str(result.best), list(result.history)


def chromosomes(length: float = 1, **settings: Any) -> tuple[str, list[Any]]:
    problem = gp.Problem(gp.Bits(2000), sum, "max")
    return evolved(problem, population=60, generations=int(400 * length), **settings)


def trees(length: float = 1, **settings: Any) -> tuple[str, list[Any]]:
    pset = gp.PrimitiveSet(["a", "b", "c"], ["+", "-", "*"], constants=(-1, 1))
    problem = gp.Problem(gp.Trees(pset), lambda f: np.abs(f(*X.T) - y).mean(), "min")
    return evolved(problem, population=60, generations=int(150 * length), **settings)


def islands(length: float = 1, **settings: Any) -> tuple[str, list[Any]]:
    return chromosomes(length / 4, islands=4, **settings)


def regressor(length: float = 1, **settings: Any) -> tuple[str, list[Any]]:
    model = gp.SymbolicRegressor(generations=int(400 * length), random_state=1, **settings)
    [findings] = model.fit(X, y).outcome_.findings
    return str(model.program_), list(findings.history)


SEARCHES = (chromosomes, trees, islands, regressor)


@contextmanager
def dask_cluster(workers: int) -> Iterator[Client]:
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        yield client


def verdict(same: bool) -> str:
    return "same best and history" if same else "DIFFERENT"


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def saving_often(search: Callable[..., Any], settings: dict[str, Any]) -> None:
    """So that many kills fall inside a save."""
    checkpoint._WORK_PER_SAVE = 2
    search(**settings)


def kills(full: bool) -> Rows:
    """Each child is forked with its code compiled, so that the kills fall inside the search."""
    wanted, moments, fork = 50 if full else 5, random.Random(0), multiprocessing.get_context("fork")
    for search in SEARCHES:
        expected, seconds = search(), timed(search)
        killed, same = 0, True
        while killed < wanted:
            with tempfile.TemporaryDirectory() as folder:
                settings = {"checkpoint": Path(folder, "run.ckpt"), "resume": True}
                while killed < wanted:
                    child = fork.Process(target=saving_often, args=(search, settings))
                    child.start()
                    child.join(moments.uniform(0, seconds / 2))
                    child.kill()
                    child.join()
                    if child.exitcode != -9:
                        same &= child.exitcode == 0
                        break
                    killed += 1
                same &= search(**settings) == expected
        yield f"{search.__name__}, `kill -9` {killed} times", verdict(same)


def jobs(full: bool) -> Rows:
    expected = {search: search(0.1, n_jobs=1) for search in SEARCHES}
    for search in SEARCHES:
        yield f"{search.__name__}, 2 jobs", verdict(search(0.1, n_jobs=2) == expected[search])
    with dask_cluster(2) as client:
        for search in SEARCHES:
            yield f"{search.__name__}, Dask", verdict(search(0.1, n_jobs=-1) == expected[search])

        def kill_a_worker(generation: gp.Generation) -> None:
            if generation.number == 5:
                psutil.Process(min(client.run(lambda: psutil.Process().pid).values())).kill()

        survived = chromosomes(0.1, callback=kill_a_worker)
        yield "chromosomes, a Dask worker killed", verdict(survived == expected[chromosomes])


def busy(genes: list[float]) -> float:
    end = time.process_time() + 0.01
    while time.process_time() < end:
        pass
    return sum(genes)


def speedup(fitness: Any, seconds_each: float, n_jobs: int, **settings: Any) -> float:
    """Over the calls' own time, with the workers started and their kernels loaded."""
    problem = gp.Problem(gp.Reals(20, 0, 1), fitness, "min")
    gp.evolve(problem, islands=2 * n_jobs, population=4, generations=3, n_jobs=n_jobs)
    result = gp.evolve(problem, n_jobs=n_jobs, seed=1, progress=False, **settings)
    return result.evaluations * seconds_each / result.seconds


def scaling(full: bool) -> Rows:
    yield "a 10 ms fitness on 2 cores", f"{speedup(busy, 0.01, 2, generations=5):.2f} times one"

    def sleeping(genes: list[float]) -> float:
        time.sleep(0.05)
        return sum(genes)

    shapes = {
        "a population of 320": {"population": 320, "generations": 2},
        "16 islands of 8": {"islands": 16, "population": 8, "generations": 10},
    }
    for name, shape in shapes.items():
        efficiency = speedup(sleeping, 0.05, 16, **shape) / 16
        yield f"a 50 ms sleep on 16 workers, {name}", f"{efficiency:.0%} efficient"
    if full:
        with dask_cluster(16):
            for name, shape in shapes.items():
                efficiency = speedup(sleeping, 0.05, 16, **shape) / 16
                yield f"a 50 ms sleep on 16 Dask workers, {name}", f"{efficiency:.0%} efficient"


def migration(full: bool) -> Rows:
    """The driver's own CPU time is what no number of workers can shorten."""
    problem = gp.Problem(gp.Reals(100, 0, 1), gp.batch(lambda table: table.sum(axis=1)), "min")

    def cost(n_jobs: int) -> str:
        settings = {"islands": 16, "migration": gp.ring(every=1), "n_jobs": n_jobs}
        gp.evolve(problem, generations=2, **settings)
        started = time.process_time()
        gp.evolve(problem, generations=19, **settings)
        each = (time.process_time() - started) / (20 * 16)
        return (
            f"{each * 1e3:.2f} ms of the driver's CPU; with intervals of 10 s, an estimated "
            f"90% efficient at {10 / (9 * each):,.0f} workers and 50% at {10 / each:,.0f}"
        )

    yield "one migration of an island of 100 by 100 reals", cost(2)
    with dask_cluster(2):
        yield "the same on Dask, scheduler included", cost(-1)


def saving(full: bool) -> Rows:
    spent, save = [], Checkpoint.save
    Checkpoint.save = lambda self: spent.append(timed(save, self))
    try:
        for genome, size in [(gp.Bits(100), 100), (gp.Reals(1000, 0, 1), 2000)]:
            spent.clear()
            problem = gp.Problem(genome, gp.batch(lambda table: table.sum(axis=1)), "max")
            with tempfile.TemporaryDirectory() as folder:
                settings = {"max_time": 30 if full else 8, "checkpoint": Path(folder, "run.ckpt")}
                seconds = timed(gp.evolve, problem, population=size, **settings)
            share = f"{sum(spent) / seconds:.1%} of {seconds:.0f} s, in {len(spent)} saves"
            yield f"checkpoints of {size} of `{genome!r}`", share
    finally:
        Checkpoint.save = save


def megabytes() -> float:
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


def memory(full: bool) -> Rows:
    generations, fits = (100_000, 1000) if full else (20_000, 100)
    run = gp.Evolution(gp.Problem(gp.Reals(5, 0, 1), sum, "min"), population=10, generations=None)
    steps = iter(run)
    for count in (1000, generations):
        before = megabytes()
        for _ in range(count):
            next(steps)
    grown, before = megabytes() - before, megabytes()
    copy = pickle.loads(pickle.dumps(run.history))
    history = (megabytes() - before) * generations / len(copy)
    yield f"memory over {generations:,} generations", f"{grown:+.1f} MB; history {history:.1f} MB"
    for search in (trees, regressor):
        for count in (20, fits):
            before = megabytes()
            for _ in range(count):
                search(0.01)
        yield f"memory over {fits:,} fits, {search.__name__}", f"{megabytes() - before:+.1f} MB"


def main() -> None:
    parts = {part.__name__: part for part in (memory, kills, saving, jobs, scaling, migration)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--full", action="store_true")
    options = parser.parse_args()
    print("| | measured |\n|---|---|")
    for name in options.parts or parts:
        for what, figure in parts[name](options.full):
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
