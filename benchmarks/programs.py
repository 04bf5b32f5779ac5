"""Genetic programming beside DEAP: whole runs, single calls, and Koza's yardsticks.

    python -m benchmarks.programs [speed] [calls] [solving] [effort]

All times are of CPU, on one core, after compilation. For like sizes, DEAP starts from a sample of
all the programs of our run, and goes on for three generations, too few to bloat.
"""

import argparse
import itertools
import math
import operator
import random
import statistics
import time
import timeit
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import gp as deap_gp

import gp
from benchmarks import usual_deap
from examples import dispatching_rule

ARITHMETIC = {operator.add: 2, operator.sub: 2, operator.mul: 2, usual_deap.protected_div: 2}
OUR_ARITHMETIC = ["+", "-", "*", "protected_div"]
KOZA_EFFORT = {"trees": 6_528_000, "subroutines": 464_000}
LOOKED_UP = {False: 0.5, True: 2.0}


def looked_up(a: float) -> float:
    """Numba cannot compile it, since the dictionary might change."""
    return a * LOOKED_UP[a > 0]


def plain_product(a: float, b: float) -> float:
    return a * b


def plain_sine(a: float) -> float:
    return math.sin(a)


def timed_run(problem: gp.Problem, **settings: Any) -> tuple[gp.Result, float]:
    started = time.process_time()
    result = gp.evolve(problem, n_jobs=1, progress=False, **settings)
    return result, time.process_time() - started


def as_deap_text(program: gp.Program) -> str:
    return str(deap_gp.PrimitiveTree(program)).replace("if_(", "if_then_else(")


def compare(title: str, problem: gp.Problem, generations: int, pset: Any, cost: Any) -> None:
    problem.target = None
    sample: list[gp.Program] = []
    each = math.ceil(100 / generations)
    gp.evolve(
        problem,
        generations=generations,
        seed=0,
        callback=lambda g: sample.extend(g.children[:each]),
    )
    result, seconds = timed_run(problem, generations=generations, seed=0)
    ours, size = result.evaluations / seconds, np.mean(result.history.select("size"))
    theirs, their_size = usual_deap.whole_run(pset, cost, list(map(as_deap_text, sample)), 3)
    print(
        f"| {title} | {theirs:,.0f} | {their_size:.0f} | {ours:,.0f} | {size:.0f} "
        f"| {ours / theirs:.1f} |"
    )


def speed() -> None:
    print("| programs a second | DEAP | mean size | gp | mean size | ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    compare("11-multiplexer", gp.problems.multiplexer(3), 50, *usual_deap.multiplexer())
    compare("even-6 parity", gp.problems.parity(6), 50, *usual_deap.parity())

    jobs = dispatching_rule.TRAINING.tolist()
    trees = gp.Trees(gp.PrimitiveSet(["a", "b", "c"], OUR_ARITHMETIC), max_size=31)
    compare(
        "dispatching rule",
        gp.Problem(trees, dispatching_rule.on_training_jobs, "min"),
        25,
        usual_deap.primitive_set(3, ARITHMETIC),
        lambda rule: dispatching_rule.tardiness.py_func(rule, jobs),
    )

    kinds = {
        "built-ins": ("sin", math.sin),
        "a primitive that cannot be compiled": (looked_up,) * 2,
    }
    for (kind, (ours, theirs)), count in itertools.product(kinds.items(), (20, 500)):
        trees = gp.Trees(gp.PrimitiveSet(["x"], [*OUR_ARITHMETIC, ours]))
        pset = usual_deap.primitive_set(1, ARITHMETIC | {theirs: 1})
        points = np.linspace(-1, 1, count).tolist()

        def error(function: Any, points: list[float] = points) -> float:
            return sum(abs(function(x) - math.cos(3 * x)) for x in points)

        title = f"Python fitness, {kind}, {count} calls"
        compare(title, gp.Problem(trees, error, "min"), 10, pset, error)


def nanoseconds(functions: list[Callable[..., Any]]) -> float:
    def job() -> None:
        for function in functions:
            for _ in range(200):
                function(0.3, 1.7)

    return (
        min(timeit.repeat(job, number=1, repeat=5, timer=time.process_time)) / len(functions) * 5e6
    )


def calls() -> None:
    print("| nodes | a call of DEAP's lambda, ns | of a program, ns | ratio |\n|--:|--:|--:|--:|")
    pset = usual_deap.primitive_set(2, ARITHMETIC)
    trees, rng = gp.Trees(gp.PrimitiveSet(["x", "y"], OUR_ARITHMETIC)), random.Random(0)
    trees.random(1)  # which starts Numba, as any run does

    def text(size: int) -> str:
        if size == 1:
            return rng.choice("xy")
        left = rng.randrange(1, size - 1, 2)
        return f"({rng.choice(OUR_ARITHMETIC)} {text(left)} {text(size - 1 - left)})"

    for size in (3, 7, 15, 31, 63):
        programs = [trees.parse(text(size)) for _ in range(40)]
        theirs = nanoseconds([deap_gp.compile(as_deap_text(each), pset) for each in programs])
        ours = nanoseconds(programs)
        print(f"| {size} | {theirs:.0f} | {ours:.0f} | {theirs / ours:.2f} |")

    print("\n| functions | trees a second on 10,000 rows |\n|---|--:|")
    X = np.random.default_rng(0).uniform(0.5, 1, (10_000, 2))
    for title, functions in {"built in": ["*", "sin"], "own": [plain_product, plain_sine]}.items():
        problem = gp.problems.regression(gp.PrimitiveSet(["x", "y"], functions), X, X[:, 0])
        programs = problem.genome.random(500, seed=0)
        job = timeit.Timer(
            lambda p=problem, each=programs: p.evaluate(each, 1), timer=time.process_time
        )
        print(f"| {title} | {len(programs) / min(job.repeat(4, 1)):,.0f} |")


def solving(seeds: int = 20) -> None:
    print("| default settings | limit, s | solved | median s | slowest s |\n|---|--:|--:|--:|--:|")
    for title, problem, limit in [
        ("11-multiplexer", gp.problems.multiplexer(3), 5),
        ("even-7 parity with subroutines", gp.problems.parity(7, genome=gp.Subroutines), 30),
    ]:
        gp.evolve(problem, generations=3)
        runs = [timed_run(problem, seed=seed) for seed in range(seeds)]
        solved = sum(run.stopped_by == "target" and seconds <= limit for run, seconds in runs)
        times = [seconds for _, seconds in runs]
        print(
            f"| {title} | {limit} | {solved} of {seeds} | {statistics.median(times):.2f} "
            f"| {max(times):.2f} |"
        )


def koza_effort(solved_in: list[float], population: int) -> float:
    """The fewest individuals to process for a 99% chance, over all lengths of run."""
    efforts = [math.inf]
    for last in set(solved_in) - {math.inf}:
        chance = np.mean(np.array(solved_in) <= last)
        runs = 1 if chance >= 0.99 else math.ceil(math.log(0.01) / math.log(1 - chance))
        efforts.append(population * (last + 1) * runs)
    return min(efforts)


def effort(seeds: int = 20) -> None:
    print("| even-5 parity | solved | effort | Koza's |\n|---|--:|--:|--:|")
    for title, genome in {"trees": gp.Trees, "subroutines": gp.Subroutines}.items():
        problem = gp.problems.parity(5, genome=genome)
        runs = [timed_run(problem, seed=seed, generations=200)[0] for seed in range(seeds)]
        ends = [len(run.history) - 1 if run.stopped_by == "target" else math.inf for run in runs]
        figure = koza_effort(ends, len(runs[0].population))
        solved = sum(map(math.isfinite, ends))
        print(f"| {title} | {solved} of {seeds} | {figure:,.0f} | {KOZA_EFFORT[title]:,} |")


def main() -> None:
    tables = {table.__name__: table for table in (speed, calls, solving, effort)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables), help=" ".join(tables))
    warnings.simplefilter("ignore", gp.NonFiniteWarning)
    for name in parser.parse_args().tables:
        tables[name]()
        print(flush=True)


if __name__ == "__main__":
    main()
