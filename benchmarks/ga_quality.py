"""How good the answers of genetic algorithms are, with default settings on one core.

    python -m benchmarks.ga_quality DATA_FOLDER

DATA_FOLDER/knapsack holds Pisinger's instances and DATA_FOLDER/tsp TSPLIB's, each with an
optima.csv of `name` and `optimum`. Without a folder those rows are left out. Times are CPU
seconds after a warm-up; runs on instances stop at the optimum or after --seconds.
"""

import argparse
import csv
import string
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import moocore
import numpy as np

import gp
from gp import problems

SENTENCE = "There is grandeur in this view of life, with its several powers..."
ALPHABET = string.ascii_letters + " ,."


def timed(problem: gp.Problem, seed: int, **settings: Any) -> tuple[gp.Result, float]:
    gp.evolve(problem, generations=1, population=4, progress=False)
    started = time.process_time()
    result = gp.evolve(problem, seed=seed, n_jobs=1, progress=False, **settings)
    return result, time.process_time() - started


def solve_to_target(seeds: range) -> None:
    cases = {
        "`i love rl`": problems.match_text("i love rl"),
        f"{len(SENTENCE)} letters out of {len(ALPHABET)}": problems.match_text(SENTENCE, ALPHABET),
        "100 queens": problems.queens(100),
        "100 queens, no local search": problems.queens(100, local_search=False),
        "royal road, 64 bits": problems.royal_road(),
        "10 traps of 4 bits": problems.trap(),
    }
    print("| problem | solved | median evaluations | median seconds |\n|---|---|---|---|")
    for name, problem in cases.items():
        results, seconds = zip(*[timed(problem, seed) for seed in seeds], strict=True)
        solved = sum(result.stopped_by == "target" for result in results)
        evaluations = median(result.evaluations for result in results)
        print(f"| {name} | {solved} of {len(seeds)} | {evaluations:,.0f} | {median(seconds):.3f} |")


def solve_instances(data: Path, seconds: float, seeds: range) -> None:
    print("\n| instance | optimum | worst gap | median seconds |\n|---|---|---|---|")
    kinds: list[tuple[str, str, Callable[[Path], gp.Problem]]] = [
        ("knapsack", ".txt", problems.read_knapsack),
        ("tsp", ".tsp", problems.read_tsplib),
    ]
    for folder, suffix, read in kinds:
        for row in csv.DictReader((data / folder / "optima.csv").read_text().splitlines()):
            problem = read(data / folder / (row["name"] + suffix))
            problem.target = optimum = float(row["optimum"])
            runs = [timed(problem, seed, max_time=seconds) for seed in seeds]
            gap = max(abs(result.fitness / optimum - 1) for result, _ in runs)
            spent = median(spent for _, spent in runs)
            print(f"| {row['name']} | {optimum:g} | {gap:.2%} | {spent:.2f} |", flush=True)


def hypervolume(points: Any) -> float:
    return float(moocore.hypervolume(points, ref=[1.1, 1.1]))


def race_on_zdt1(seeds: range, generations: int = 200) -> None:
    """Both keep 100 points. Ours runs as long as it needs to reach pymoo's hypervolume."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem

    minimize(get_problem("zdt1"), NSGA2(), ("n_gen", 2))
    print(
        f"\n| ZDT1, seed | pymoo's hypervolume after {generations} generations | its seconds ",
        end="",
    )
    print("| gp's generations to reach it | its seconds | ratio |\n|---|---|---|---|---|---|")
    for seed in seeds:
        started = time.process_time()
        theirs = minimize(get_problem("zdt1"), NSGA2(), ("n_gen", generations), seed=seed)
        their_seconds, goal = time.process_time() - started, hypervolume(theirs.F)
        run = gp.Evolution(problems.zdt1(), generations=10 * generations, seed=seed, progress=False)
        needed = next((g.number for g in run if hypervolume(g.state.front.costs) >= goal), None)
        if needed is None:
            print(f"| {seed} | {goal:.4f} | {their_seconds:.2f} | not reached | | |")
            continue
        _, seconds = timed(problems.zdt1(), seed, generations=needed)
        print(
            f"| {seed} | {goal:.4f} | {their_seconds:.2f} | {needed} | {seconds:.3f} "
            f"| {their_seconds / seconds:.1f} |"
        )


def learn_monk1(seeds: range, training_rows: int = 124) -> None:
    rows, classes, names = problems.monk1()
    table, labels, perfect = np.array(rows), np.array(classes), 0
    for seed in seeds:
        seen, unseen = np.split(np.random.default_rng(seed).permutation(len(rows)), [training_rows])
        result, _ = timed(problems.learn_rules(table[seen], labels[seen], names=names), seed)
        perfect += result.best.predict(table[unseen]) == labels[unseen].tolist()
    print(
        f"\nMONK-1 from {training_rows} random rows: all {len(rows) - training_rows} others right "
        f"in {perfect} of {len(seeds)} runs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder of benchmark data")
    parser.add_argument("--seconds", type=float, default=5.0, help="for a run on an instance")
    parser.add_argument("--instance-seeds", type=int, default=1)
    arguments = parser.parse_args()
    solve_to_target(range(20))
    if arguments.data:
        solve_instances(arguments.data, arguments.seconds, range(arguments.instance_seeds))
    race_on_zdt1(range(3))
    learn_monk1(range(20))


if __name__ == "__main__":
    main()
