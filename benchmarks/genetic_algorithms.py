"""The speed of genetic algorithms on one core: two problems beside peers, then each operator.

    python -m benchmarks.genetic_algorithms

OneMax uses tournaments of 3, two-point crossover and a flip rate of 1/length. A figure is the
fitness evaluations of a whole run over its CPU time, after a warm-up. gp and DEAP do not score
a child that equals its parent, and gp's figure does not count those. radiate is timed where it
is installed, which takes Python 3.12 or later.

Rastrigin uses tournaments of 2, simulated binary crossover, polynomial mutation and the best of
parents and children, which are the default operators of both gp and pymoo.
"""

import argparse
import gc
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numba
import numpy as np
from deap import algorithms, base, tools

import gp
from gp.engine.individuals import Fitness, with_fitness

Run = Callable[[int], int]
"""From a number of generations to the evaluations made."""

CROSSOVER_RATE = 0.9
BOUND = 5.12


@numba.njit
def compiled_sum(row: Any) -> Any:
    return row.sum()


def ours(fitness: Any, bits: int, size: int, generations: int) -> int:
    return gp.evolve(
        gp.Problem(gp.Bits(bits), fitness, "max"),
        population=size,
        generations=generations,
        select=gp.tournament(3),
        crossover=gp.two_point(),
        crossover_rate=CROSSOVER_RATE,
        mutate=gp.bit_flip(1 / bits),
        mutation_rate=1,
        seed=0,
        n_jobs=1,
        progress=False,
    ).evaluations


def deap(bits: int, size: int, generations: int) -> int:
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda individual: (sum(individual),))
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / bits)
    start = [with_fitness(random.choices((0, 1), k=bits), Fitness((1,))) for _ in range(size)]
    _, log = algorithms.eaSimple(start, toolbox, CROSSOVER_RATE, 1, generations, verbose=False)
    return sum(log.select("nevals"))


def pygad(bits: int, size: int, generations: int) -> int:
    import pygad

    pygad.GA(
        num_generations=generations,
        num_parents_mating=size,
        initial_population=np.random.default_rng(0).integers(2, size=(size, bits)),
        fitness_func=lambda _, table, __: table.sum(axis=1),
        fitness_batch_size=size,
        gene_type=int,
        gene_space=[0, 1],
        parent_selection_type="tournament",
        K_tournament=3,
        crossover_type="two_points",
        mutation_num_genes=1,
        suppress_warnings=True,
    ).run()
    return size * (generations + 1)


def pymoo(bits: int, size: int, generations: int) -> int:
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    class OneMax(Problem):
        def _evaluate(self, table: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = -table.sum(axis=1)

    algorithm = GA(
        pop_size=size,
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(prob_var=1 / bits),
        eliminate_duplicates=False,
    )
    problem = OneMax(n_var=bits, n_obj=1, xl=0, xu=1, vtype=bool)
    result = minimize(problem, algorithm, ("n_gen", generations + 1), seed=0)
    return int(result.algorithm.evaluator.n_eval)


def radiate(bits: int, size: int, generations: int) -> int:
    import radiate as rd

    engine = (
        rd.Engine.bit(bits)
        .fitness(sum)
        .size(size)
        .select(rd.Select.tournament(3), rd.Select.elite(), frac=1 - 1 / size)
        .alter(rd.Cross.multipoint(CROSSOVER_RATE, 2), rd.Mutate.bit_flip(1 / bits))
        .age(max_phenotype_age=generations + 2)
        .limit(rd.Limit.generations(generations))
    )

    return int(engine.run().metrics()["count.evaluation"].sum())


def numpy_loop(bits: int, size: int, generations: int) -> int:
    rng = np.random.default_rng(0)
    genes, places = rng.integers(2, size=(size, bits), dtype=np.uint8), np.arange(bits, dtype="i2")
    for _ in range(generations):
        fitness = genes.sum(axis=1, dtype=np.uint16)
        rivals = rng.integers(size, size=(size, 3))
        genes = genes[rivals[np.arange(size), fitness[rivals].argmax(axis=1)]]
        cuts = np.sort(rng.integers(bits + 1, size=(2, size // 2, 1), dtype="i2"), axis=0)
        cuts[1] *= rng.random((size // 2, 1)) < CROSSOVER_RATE
        swapped = (genes[::2] ^ genes[1::2]) & ((places >= cuts[0]) & (places < cuts[1]))
        genes[::2] ^= swapped
        genes[1::2] ^= swapped
        genes.ravel()[rng.integers(genes.size, size=rng.binomial(genes.size, 1 / bits))] ^= 1
    return size * generations


def rastrigin(table: Any) -> Any:
    return (table * table + 10 - 10 * np.cos(2 * np.pi * table)).sum(axis=1)


def ours_on_rastrigin(genes: int, size: int, generations: int) -> int:
    problem = gp.Problem(gp.Reals(genes, -BOUND, BOUND), gp.batch(rastrigin), "min")
    settings: Any = {"population": size, "generations": generations, "progress": False}
    return gp.evolve(problem, seed=0, n_jobs=1, **settings).evaluations


def pymoo_on_rastrigin(genes: int, size: int, generations: int) -> int:
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Rastrigin(Problem):
        def _evaluate(self, table: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = rastrigin(table)

    problem = Rastrigin(n_var=genes, n_obj=1, xl=-BOUND, xu=BOUND)
    algorithm = GA(pop_size=size, eliminate_duplicates=False)
    result = minimize(problem, algorithm, ("n_gen", generations + 1), seed=0)
    return int(result.algorithm.evaluator.n_eval)


def numpy_on_rastrigin(genes: int, size: int, generations: int) -> int:
    rng = np.random.default_rng(0)
    table = rng.uniform(-BOUND, BOUND, (size, genes))
    table = table[np.argsort(costs := rastrigin(table))]
    costs.sort()
    for _ in range(generations):
        children = table[rng.integers(size, size=(2, size)).min(axis=0)]
        draws = 2 * rng.random((size // 2, genes))
        spread = np.sqrt(np.where(draws < 1, draws, 1 / (2 - draws)))
        crossed = rng.integers(2, size=draws.shape, dtype=bool)
        crossed &= rng.random((size // 2, 1)) < CROSSOVER_RATE
        steps = (1 - spread) / 2 * crossed * (children[1::2] - children[::2])
        children[::2] += steps
        children[1::2] -= steps
        sites = rng.integers(children.size, size=size // 2)
        draws = rng.uniform(-1, 1, len(sites))
        children.ravel()[sites] += 2 * BOUND * np.sign(draws) * (1 - abs(draws) ** (1 / 21))
        children.clip(-BOUND, BOUND, out=children)
        costs = np.concatenate((rastrigin(children), costs))
        kept = costs.argsort()[:size]
        table, costs = np.concatenate((children, table))[kept], costs[kept]
    return size * (generations + 1)


def rate(run: Run, seconds: float) -> float:
    """Evaluations a second, in the first of ever longer runs that lasts half of `seconds`."""
    run(1)
    generations = 2
    while True:
        gc.collect()  # or one run would pay for the garbage of those before it
        started = time.process_time()
        evaluations = run(generations)
        spent = time.process_time() - started
        if spent >= seconds / 2:
            return evaluations / spent
        generations = int(generations * min(10, seconds / max(spent, 1e-6)))


def compare_on_onemax(seconds: float) -> None:
    methods: dict[str, Callable[[int, int, int], int]] = {
        "DEAP `eaSimple`": deap,
        "PyGAD, batched": pygad,
        "pymoo, batched": pymoo,
        "radiate, plain Python fitness": radiate,
        "a NumPy loop for this one problem": numpy_loop,
        "gp, plain Python fitness": partial(ours, sum),
        "gp, batched fitness": partial(ours, gp.batch(lambda table: table.sum(axis=1))),
        "gp, compiled fitness": partial(ours, compiled_sum),
    }
    missing = [peer for peer in (pygad, pymoo, radiate) if find_spec(peer.__name__) is None]
    print("| evaluations a second | 100 bits, population 300 | 1,000 bits, population 1,000 |")
    print("|---|---|---|")
    for name, method in methods.items():
        if method in missing:
            print(f"| {name} | not installed | |")
            continue
        small, large = (
            rate(partial(method, *each), seconds) for each in [(100, 300), (1000, 1000)]
        )
        print(f"| {name} | {small:,.0f} | {large:,.0f} |", flush=True)


def compare_on_rastrigin(seconds: float) -> None:
    methods: dict[str, Callable[[int, int, int], int]] = {
        "a NumPy loop for this one problem": numpy_on_rastrigin,
        "gp, batched fitness": ours_on_rastrigin,
    }
    if find_spec("pymoo"):
        methods = {"pymoo, batched": pymoo_on_rastrigin} | methods
    print("\n| evaluations a second | 10 reals, population 100 | 100 reals, population 1,000 |")
    print("|---|---|---|")
    for name, method in methods.items():
        small, large = (rate(partial(method, *each), seconds) for each in [(10, 100), (100, 1000)])
        print(f"| {name} | {small:,.0f} | {large:,.0f} |", flush=True)


def variations() -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each genome of 100 genes with its defaults, and each operator on a genome that suits it."""
    bits, reals, order = gp.Bits(100), gp.Reals(100, -1, 1), gp.Permutation(100)
    mixed = gp.Mixed({f"g{i}": [(0, 9), (0.0, 1.0), [1, 2, 4]][i % 3] for i in range(100)})
    rules = gp.Rules({f"a{i}": range(3) for i in range(8)}, max_rules=4)
    others = [gp.Text(100), gp.Integers(100, 0, 9), gp.BinaryReals(10, -1, 1, 10), mixed, rules]
    for genome in [bits, reals, order, *others]:
        yield genome, {}
    wheels = [gp.roulette(), gp.roulette(gp.power_scaling()), gp.stochastic_universal()]
    slots: list[tuple[Any, str, list[Any]]] = [
        (bits, "select", [*wheels, gp.rank(), gp.truncation(), gp.fitness_uniform()]),
        (bits, "survive", [gp.mu_plus_lambda(), gp.steady_state(), gp.nsga2()]),
        (bits, "crossover", [gp.one_point(), gp.two_point(), gp.k_point(5), gp.three_parent()]),
        (bits, "mutate", [gp.bit_flip(0.05), gp.invert_bits()]),
        (reals, "crossover", [gp.two_point(), gp.uniform_crossover(), gp.blend()]),
        (reals, "mutate", [gp.uniform_reset(), gp.gaussian(), gp.non_uniform()]),
        (order, "mutate", [gp.inversion(), gp.swap(), gp.insertion()]),
        (rules, "mutate", [gp.add_alternative(), gp.drop_condition()]),
    ]
    for genome, slot, operators in slots:
        for operator in operators:
            yield genome, {slot: operator}


def children_made(genome: Any, settings: dict[str, Any], generations: int) -> int:
    fitness = len if isinstance(genome, gp.Rules) else compiled_sum
    result = gp.evolve(
        gp.Problem(genome, fitness, "max"),
        **settings,
        population=1000,
        generations=generations,
        seed=0,
        n_jobs=1,
        progress=False,
    )
    return 1000 + generations * int(result.settings["survive"].brood_size(1000))


def time_operators(seconds: float) -> None:
    print("\n| genome, population 1,000 | in place of the default | individuals a second |")
    print("|---|---|---|")
    for genome, settings in variations():
        speed = rate(partial(children_made, genome, settings), seconds)
        changed = ", ".join(f"`{operator}`" for operator in settings.values())
        print(f"| {type(genome).__name__} | {changed} | {speed:,.0f} |", flush=True)


def measure_memory() -> None:
    # On Linux a child's getrusage starts from its parent's peak, but VmHWM does not.
    script = (
        "import gp, pathlib;"
        "gp.evolve(gp.Problem(gp.Bits(100), sum, 'max'), population=10**6, generations=2);"
        "print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script]))
    print(f"\nA million individuals of 100 bits, the whole process: {kilobytes / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each figure beside a peer")
    seconds = parser.parse_args().seconds
    compare_on_onemax(seconds)
    compare_on_rastrigin(seconds)
    time_operators(seconds / 5)
    if sys.platform == "linux":
        measure_memory()


if __name__ == "__main__":
    main()
