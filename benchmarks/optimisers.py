"""Default settings beside the specialists, on costly kinds of problem, with one core.

    python -m benchmarks.optimisers reals bits objectives equality easy
    python -m benchmarks.optimisers flowshop --data DATA_FOLDER

reals: the 24 BBOB functions through `ioh`, scored by the share of 51 targets from 1e2 to 1e-8 that
a run reaches, beside BIPOP-CMA-ES from `cma` and SciPy's differential evolution.
bits: five problems with shuffled and masked bits, beside `gomea` with a linkage tree.
objectives: the inverted generational distance on DTLZ problems, beside pymoo's NSGA-III.
flowshop: Taillard's instances in DATA_FOLDER/flowshop, with a best_known.csv, and a compiled
makespan as the fitness, for 5 s by the clock. The peer is Ruiz and Stützle's iterated greedy with
Taillard's acceleration, which looks inside the makespan.
equality: problems whose constraint is `abs(h(x))`.
easy: evaluations to the target, beside the genetic algorithm alone.

Times are CPU seconds, the fitness included. Peers that are not installed are left out.
"""

import argparse
import csv
import math
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median
from typing import Any

import moocore
import numba
import numpy as np

import gp

Fitness = Callable[[Any], float]
Solver = Callable[[Any, int, int], None]
"""Takes a function of `ioh`, a budget and a seed. The function remembers its best."""

TARGETS = 10 ** np.linspace(2, -8, 51)
BIT_BUDGET = 300_000
QUIET: Any = {"n_jobs": 1, "progress": False}


def table(*headings: str) -> None:
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")


def row(*cells: Any) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def ours(function: Any, budget: int, seed: int, **settings: Any) -> None:
    genome = gp.Reals(function.meta_data.n_variables, -5, 5)
    problem = gp.Problem(genome, function, "min", function.optimum.y + TARGETS[-1])
    gp.evolve(problem, max_evaluations=budget, seed=seed, **QUIET, **settings)


class Finished(Exception):
    pass


def limited(function: Any, budget: int) -> Fitness:
    def fitness(x: Any) -> float:
        if function.state.evaluations >= budget or function.state.final_target_found:
            raise Finished
        return function(x)

    return fitness


def cma(function: Any, budget: int, seed: int) -> None:
    import cma

    rng, n = np.random.default_rng(seed), function.meta_data.n_variables
    options = {"bounds": [-5, 5], "seed": seed + 1, "verbose": -9}
    with suppress(Finished):
        fitness = limited(function, budget)
        cma.fmin2(fitness, lambda: rng.uniform(-4, 4, n), 2, options, restarts=9, bipop=True)


def scipy(function: Any, budget: int, seed: int) -> None:
    from scipy.optimize import differential_evolution

    bounds = [(-5, 5)] * function.meta_data.n_variables
    with suppress(Finished):
        differential_evolution(limited(function, budget), bounds, maxiter=budget, tol=0, seed=seed)


def bbob(solve: Solver, number: int, instance: int, n: int, budget: int) -> tuple[float, int]:
    """The share of the targets reached, and the evaluations made."""
    import ioh

    function = ioh.get_problem(number, instance, n)
    solve(function, budget, instance)
    error = function.state.current_best.y - function.optimum.y
    return float((error <= TARGETS).mean()), function.state.evaluations


def reals(arguments: argparse.Namespace) -> None:
    n, solvers = arguments.dimensions, {"gp": ours, "BIPOP-CMA-ES": cma, "SciPy's DE": scipy}
    table(f"BBOB, {n} dimensions", "targets reached", "µs an evaluation", "by function")
    for name, solve in solvers.items():
        if solve is ours or (find_spec(solve.__name__) and not arguments.no_peers):
            started = time.process_time()
            runs = [[bbob(solve, f, i, n, 5000 * n) for i in arguments.seeds] for f in range(1, 25)]
            shares, calls = np.transpose(runs, (2, 0, 1))
            cost = 1e6 * (time.process_time() - started) / calls.sum()
            each = " ".join(f"{share:.2f}" for share in shares.mean(axis=1))
            row(name, f"{shares.mean():.3f}", f"{cost:.1f}", each)


def traps(n: int, rng: np.random.Generator) -> tuple[Fitness, float]:
    scores = np.array([4, 3, 2, 1, 0, 5])
    return lambda bits: scores[bits.reshape(-1, 5).sum(axis=1)].sum(), n


def ising_ring(n: int, rng: np.random.Generator) -> tuple[Fitness, float]:
    after = np.roll(np.arange(n), 1)
    return lambda bits: np.count_nonzero(bits == bits[after]), n


def ising_torus(n: int, rng: np.random.Generator) -> tuple[Fitness, float]:
    grid = np.arange(n).reshape(math.isqrt(n), -1)
    neighbours = np.array([np.roll(grid, 1, axis).ravel() for axis in (0, 1)])
    return lambda bits: np.count_nonzero(bits == bits[neighbours]), 2 * n


def hiff(n: int, rng: np.random.Generator) -> tuple[Fitness, float]:
    blocks = [(at, 2**k) for k in range(n.bit_length()) for at in range(0, n, 2**k)]
    starts, sizes = np.transpose(blocks)

    def fitness(bits: Any) -> float:
        ones = np.append(0, bits.cumsum())
        return sizes[(ones[starts + sizes] - ones[starts]) % sizes == 0].sum()

    return fitness, n * n.bit_length()


def sat(n: int, rng: np.random.Generator) -> tuple[Fitness, float]:
    """Random clauses of three literals, 4.27 for each variable, which all ones satisfies."""
    count = round(4.27 * n)
    variables = np.array([rng.choice(n, 3, replace=False) for _ in range(count)]).T
    signs = rng.integers(1, 8, count) >> np.arange(3)[:, None] & 1
    return lambda bits: np.count_nonzero((bits[variables] == signs).any(axis=0)), count


BIT_PROBLEMS = [(traps, 150), (ising_ring, 100), (ising_torus, 100), (hiff, 128), (sat, 100)]


def disguised(make: Any, n: int, seed: int) -> tuple[Fitness, float]:
    rng = np.random.default_rng(seed)
    (fitness, optimum), order, mask = make(n, rng), rng.permutation(n), rng.integers(2, size=n)
    return lambda bits: float(fitness(np.asarray(bits, np.int64)[order] ^ mask)), optimum


def ours_on_bits(fitness: Fitness, n: int, optimum: float, seed: int, **settings: Any) -> float:
    on_arrays = gp.batch(lambda rows: list(map(fitness, rows)))  # as gomea calls it
    problem = gp.Problem(gp.Bits(n), on_arrays, "max", optimum)
    result = gp.evolve(problem, max_evaluations=BIT_BUDGET, seed=seed, **QUIET, **settings)
    return result.evaluations if result.stopped_by == "target" else math.inf


def gomea(fitness: Fitness, n: int, optimum: float, seed: int) -> float:
    import gomea

    values: list[float] = []

    class Function(gomea.fitness.BBOFitnessFunctionDiscrete):
        def objective_function(self, _: int, bits: Any) -> float:
            values.append(fitness(bits))
            return values[-1]

    function, model = Function(n, value_to_reach=optimum), gomea.linkage.LinkageTree()
    limits = {"max_number_of_evaluations": BIT_BUDGET, "random_seed": seed + 1}
    gomea.DiscreteGOMEA(fitness=function, linkage_model=model, **limits).run()
    return values.index(optimum) + 1 if optimum in values else math.inf


def bits(arguments: argparse.Namespace) -> None:
    table("problem", "method", "solved", "median evaluations", "mean seconds")
    solvers: dict[str, Any] = {"gp": ours_on_bits}
    if find_spec("gomea") and not arguments.no_peers:
        solvers["gomea"] = gomea
    ours_on_bits(sum, 8, 9, 0, generations=50)  # a warm-up
    for make, n in BIT_PROBLEMS:
        for name, solve in solvers.items():
            started, calls = time.process_time(), []
            for seed in arguments.seeds:
                fitness, optimum = disguised(make, n, seed)
                calls.append(solve(fitness, n, optimum, seed))
            cost = (time.process_time() - started) / len(calls)
            solved = f"{np.isfinite(calls).sum()} of {len(calls)}"
            row(f"{make.__name__}, {n} bits", name, solved, f"{median(calls):,.0f}", f"{cost:.2f}")


def objectives(arguments: argparse.Namespace, budget: int = 25_000) -> None:
    from pymoo.algorithms.moo.nsga3 import NSGA3
    from pymoo.optimize import minimize
    from pymoo.problems import get_problem
    from pymoo.util.ref_dirs import get_reference_directions

    def front_of(theirs: Any, partitions: int | None, seed: int) -> Any:
        if partitions:
            lines = get_reference_directions("das-dennis", theirs.n_obj, n_partitions=partitions)
            return minimize(theirs, NSGA3(lines), ("n_eval", budget), seed=seed).F
        genome, directions = gp.Reals(theirs.n_var, 0, 1), ["min"] * theirs.n_obj
        problem = gp.Problem(genome, gp.batch(theirs.evaluate), directions)
        return gp.evolve(problem, max_evaluations=budget, seed=seed, **QUIET).state.front.costs

    table("problem", "method", "points", "IGD", "seconds")
    for name, count, sizes in [("dtlz2", 5, (5, 6)), ("dtlz1", 5, (5, 6)), ("dtlz4", 4, (7, 9))]:
        theirs = get_problem(name, n_obj=count, n_var=count + (4 if name == "dtlz1" else 9))
        truth = theirs.pareto_front(get_reference_directions("das-dennis", count, n_partitions=12))
        for partitions in (None,) if arguments.no_peers else (None, *sizes):
            started = time.process_time()
            fronts = [front_of(theirs, partitions, seed) for seed in arguments.seeds]
            seconds = (time.process_time() - started) / len(fronts)
            distance = median(moocore.igd(front, truth) for front in fronts)
            method, title = "pymoo" if partitions else "gp", f"{name}, {count} objectives"
            row(title, method, len(fronts[0]), f"{distance:.4f}", f"{seconds:.2f}")


def flow_shop(times: Any) -> gp.Problem:
    """`times` has a row for each job and a column for each machine."""

    @numba.njit
    def makespan(order: Any) -> int:
        free = np.zeros(times.shape[1], np.int64)
        for job in order:
            done = 0
            for machine in range(len(free)):
                free[machine] = done = max(done, free[machine]) + times[job, machine]
        return free[-1]

    return gp.Problem(gp.Permutation(len(times)), makespan, "min")


@numba.njit
def insert_best(times: Any, order: list[int], job: int) -> int:
    """Put the job where the makespan is least, and return that."""
    count, machines = len(order), times.shape[1]
    heads, tails = np.zeros((2, count + 1, machines + 1), np.int64)
    for place in range(count):
        for m in range(machines):
            back, n = count - 1 - place, machines - 1 - m
            heads[place + 1, m + 1] = max(heads[place, m + 1], heads[place + 1, m])
            heads[place + 1, m + 1] += times[order[place], m]
            tails[back, n] = max(tails[back + 1, n], tails[back, n + 1]) + times[order[back], n]
    spans = np.zeros(count + 1, np.int64)
    for place in range(count + 1):
        done = 0
        for m in range(machines):
            done = max(done, heads[place, m + 1]) + times[job, m]
            spans[place] = max(spans[place], done + tails[place, m])
    order.insert(spans.argmin(), job)
    return spans.min()


@numba.njit
def rebuilt(times: Any, start: Any, removed: int, seed: int) -> tuple[int, Any]:
    np.random.seed(seed)
    order, span, before = list(start), 2**61, 2**62
    for job in [order.pop(np.random.randint(len(order))) for _ in range(removed)]:
        span = insert_best(times, order, job)
    while span < before:
        before = span
        for job in np.random.permutation(start):
            order.remove(job)
            span = insert_best(times, order, job)
    return span, np.array(order)


def iterated_greedy(times: Any, seconds: float, seed: int) -> int:
    rng, temperature = np.random.default_rng(seed), 0.04 * times.mean()
    span, order = rebuilt(times, np.arange(len(times)), len(times), seed)
    least, end = span, time.perf_counter() + seconds
    while time.perf_counter() < end:
        new_span, new_order = rebuilt(times, order, 4, rng.integers(2**31))
        if new_span <= span + rng.exponential(temperature):
            span, order, least = new_span, new_order, min(least, new_span)
    return least


def flowshop(arguments: argparse.Namespace, seconds: float = 5) -> None:
    folder, seeds = arguments.data / "flowshop", arguments.seeds
    table("above the best known", "gp", "its evaluations", "iterated greedy")
    for known in csv.DictReader((folder / "best_known.csv").read_text().splitlines()):
        times = np.loadtxt(folder / f"{known['name']}.fsp", int, skiprows=3).T.copy()
        problem, best = flow_shop(times), float(known["best_known"])
        results = [gp.evolve(problem, max_time=seconds, seed=seed, **QUIET) for seed in seeds]
        cells = [f"{mean(each.fitness for each in results) / best - 1:.2%}"]
        cells.append(f"{mean(each.evaluations for each in results):,.0f}")
        if not arguments.no_peers:
            cells.append(
                f"{mean(iterated_greedy(times, seconds, s) for s in seeds) / best - 1:.2%}"
            )
        row(known["name"], *cells)


EQUALITIES: dict[str, tuple[int, Fitness, Any, float]] = {
    "a bowl on a plane": (
        3,
        lambda x: x[0] ** 2 + 2 * x[1] ** 2 + 3 * x[2] ** 2,
        lambda x: abs(sum(x) - 1),
        6 / 11,
    ),
    "a slope on a sphere": (9, sum, lambda x: abs(math.hypot(*x) - 1), -3),
    "a bowl on two planes": (
        6,
        lambda x: sum(each**2 for each in x),
        lambda x: (abs(sum(x) - 3), abs(x[0] - x[1] - 1)),
        2,
    ),
}


def equality(arguments: argparse.Namespace) -> None:
    table("problem", "feasible", "worst error", "evaluations")
    for name, (n, fitness, rule, least) in EQUALITIES.items():
        problem = gp.Problem(gp.Reals(n, -5, 5), fitness, "min", constraints=rule)
        results = [gp.evolve(problem, seed=seed, **QUIET) for seed in arguments.seeds]
        feasible = f"{sum(result.feasible for result in results)} of {len(results)}"
        error = max(abs(result.fitness / least - 1) for result in results)
        row(name, feasible, f"{error:.1e}", f"{results[0].evaluations:,}")


def leading_ones(bits: list[int]) -> int:
    return [*bits, 0].index(0)


def easy(arguments: argparse.Namespace) -> None:
    def inversions(order: Any) -> Any:
        return np.triu(order[:, :, None] > order[:, None]).sum(axis=(1, 2))

    def plateaus(x: Any) -> Any:
        return (x > 0.9).sum(axis=1)

    squares = gp.batch(lambda x: np.square(x - 7).sum(axis=1))
    problems = {
        "OneMax, 100 bits": gp.problems.onemax(100),
        "OneMax, 1,000 bits": gp.problems.onemax(1000),
        "leading ones, 60 bits": gp.Problem(gp.Bits(60), leading_ones, "max", 60),
        "royal road": gp.problems.royal_road().replace(defaults=None),
        "a text": gp.problems.match_text("methinks it is like a weasel"),
        "20 integers": gp.Problem(gp.Integers(20, 0, 30), squares, "min", 0),
        "sorting 30": gp.Problem(gp.Permutation(30), gp.batch(inversions), "min", 0),
        "30 queens": gp.problems.queens(30, local_search=False).replace(defaults=None),
        "plateaus, 30 reals": gp.Problem(gp.Reals(30, 0, 1), gp.batch(plateaus), "max", 30),
        "sphere": gp.problems.sphere(),
        "Ackley": gp.problems.ackley(),
        "Rastrigin, 5": gp.problems.rastrigin(5),
        "Rastrigin, 10": gp.problems.rastrigin(10),
        "Rastrigin, 30": gp.problems.rastrigin(30),
    }
    table("median evaluations", "defaults", "genetic algorithm")
    for name, problem in problems.items():
        cells = []
        for settings in ({}, {"method": gp.genetic_algorithm()}):
            settings |= QUIET | {"max_evaluations": 200_000}
            results = [gp.evolve(problem, seed=seed, **settings) for seed in arguments.seeds]
            calls = [r.evaluations if r.stopped_by == "target" else math.inf for r in results]
            cells.append(f"{median(calls):,.0f}")
        row(name, *cells)


def main() -> None:
    parts = {each.__name__: each for each in (reals, bits, objectives, flowshop, equality, easy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13], help="and instances")
    parser.add_argument("--dimensions", type=int, default=10)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments)


if __name__ == "__main__":
    main()
