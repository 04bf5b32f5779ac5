"""Programs that act on a world: speed beside DEAP, and how often the defaults succeed.

Both sides make whole runs on one core with the same operators, rates and limit on size. DEAP's
side is written as its examples are: a simulator object, and primitives that build closures.
Times are CPU seconds after a warm-up. On our side, a program that runs just as a recent one of the
same run did counts as scored, though it is not run again.
"""

import argparse
import operator
import random
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from deap import algorithms, base, creator, tools
from deap import gp as deap_gp

import gp
from benchmarks.fresh_worlds import TIME, Sketch, cart_pole, wall_follower
from gp.worlds import ant as body
from gp.worlds import blocks

POPULATION, TOURNAMENT, CROSSOVER_RATE, MUTATION_RATE = 300, 7, 0.5, 0.2

ScalarFunction = Callable[[], Any]

creator.create("Score", base.Fitness, weights=(1.0,))
creator.create("Tree", deap_gp.PrimitiveTree, fitness=creator.Score)


def in_order(*parts: ScalarFunction) -> ScalarFunction:
    def run() -> None:
        for part in parts:
            part()

    return run


class PlainAnt:
    def __init__(self, world: gp.World) -> None:
        self.start = start = world.starts[0].tolist()
        self.rows, self.columns = start[body.ROWS], start[body.COLUMNS]
        cells = start[body.GRID :]
        self.trail = {divmod(at, self.columns) for at, cell in enumerate(cells) if cell}
        self.pset = deap_gp.PrimitiveSet("ant", 0)
        self.pset.addPrimitive(self.if_food_ahead, 2)
        self.pset.addPrimitive(in_order, 2, "do2")
        self.pset.addPrimitive(in_order, 3, "do3")
        self.pset.addTerminal(self.move, "move")
        self.pset.addTerminal(partial(self.turn, -1), "left")
        self.pset.addTerminal(partial(self.turn, 1), "right")

    def ahead(self) -> tuple[int, int]:
        row, column = self.place
        return (row + self.down) % self.rows, (column + self.across) % self.columns

    def if_food_ahead(self, then: ScalarFunction, otherwise: ScalarFunction) -> ScalarFunction:
        return lambda: then() if self.ahead() in self.food else otherwise()

    def move(self) -> None:
        if self.time:
            self.time -= 1
            self.place = self.ahead()
            self.food.discard(self.place)

    def turn(self, side: int) -> None:
        if self.time:
            self.time -= 1
            self.down, self.across = side * self.across, -side * self.down

    def score(self, scalar: ScalarFunction) -> int:
        self.place: tuple[int, int] = (self.start[body.ROW], self.start[body.COLUMN])
        self.down, self.across = 0, 1
        self.food, self.time = set(self.trail), self.start[body.TIME_LEFT]
        while self.time and self.food:
            scalar()
        return len(self.trail) - len(self.food)


class PlainBlocks:
    def __init__(self, world: gp.World) -> None:
        self.word = "UNIVERSAL"
        self.starts = [[self.word[i] for i in blocks.stack_of(each)] for each in world.starts]
        self.pset = pset = deap_gp.PrimitiveSet("blocks", 0)
        pset.addTerminal(lambda: self.stack[-1] if self.stack else False, "CS")
        pset.addTerminal(lambda: self.word[n - 1] if (n := self.right()) else False, "TB")
        pset.addTerminal(lambda: self.word[n] if (n := self.right()) < 9 else False, "NN")
        pset.addPrimitive(lambda x: lambda: self.to_stack(x()), 1, "MS")
        pset.addPrimitive(lambda x: lambda: self.to_table(x()), 1, "MT")
        pset.addPrimitive(lambda x, y: lambda: x() == y(), 2, "EQ")
        pset.addPrimitive(lambda x: lambda: not x(), 1, "NOT")
        pset.addPrimitive(lambda x, y: partial(self.do_until, x, y), 2, "DU")

    def right(self) -> int:
        count = 0
        while count < len(self.stack) and self.stack[count] == self.word[count]:
            count += 1
        return count

    def to_stack(self, block: Any) -> bool:
        if on_table := isinstance(block, str) and block not in self.stack:
            self.stack.append(block)
        return on_table

    def to_table(self, block: Any) -> bool:
        if stacked := block in self.stack:
            self.stack.pop()
        return stacked

    def do_until(self, work: ScalarFunction, test: ScalarFunction) -> bool:
        turns = 0
        while not test():
            if turns == 25 or self.turns == 100:
                return False
            turns, self.turns = turns + 1, self.turns + 1
            work()
        return True

    def score(self, scalar: ScalarFunction) -> int:
        solved = 0
        for start in self.starts:
            self.stack, self.turns = list(start), 0
            scalar()
            solved += self.right() == 9
        return solved


class PlainSketch:
    """The same functions as on our side, acting on a list."""

    def __init__(self, sketch: Sketch, _: gp.World) -> None:
        self.sketch, self.pset = sketch, deap_gp.PrimitiveSet("sketch", 0)
        self.state: list[Any] = []
        forms: dict[Any, tuple[Callable[..., ScalarFunction], int]] = {
            "+": (lambda a, b: lambda: a() + b(), 2),
            "-": (lambda a, b: lambda: a() - b(), 2),
            "<": (lambda a, b: lambda: a() < b(), 2),
            gp.if_then_else(): (lambda test, a, b: lambda: a() if test() else b(), 3),
            gp.sequence(2): (in_order, 2),
        }
        for name, function in sketch.functions.items():
            if function in forms:
                self.pset.addPrimitive(*forms[function], name)
            elif isinstance(function, gp.if_then_else):
                self.pset.addPrimitive(partial(self.choice, function.sensor), 2, name)
            else:
                self.pset.addTerminal(partial(function, self.state), name)

    def choice(
        self, sensor: Any, then: ScalarFunction, otherwise: ScalarFunction
    ) -> ScalarFunction:
        state = self.state
        return lambda: then() if sensor(state) else otherwise()

    def score(self, scalar: ScalarFunction) -> float:
        state, until, total = self.state, self.sketch.until, 0.0
        for start in self.sketch.starts:
            state[:], before = start, -1
            while state[TIME] != before and not until(state):  # an idle program stays idle
                before = state[TIME]
                scalar()
            total += self.sketch.outcome(state)
        return total


def deap_run(plain: Any, problem: Any, generations: int, seed: int) -> tuple[int, list[float]]:
    """The programs scored, and each generation's mean size."""
    pset, toolbox = plain.pset, base.Toolbox()
    toolbox.register("evaluate", lambda tree: (plain.score(deap_gp.compile(tree, pset)),))
    toolbox.register("select", tools.selTournament, tournsize=TOURNAMENT)
    toolbox.register("mate", deap_gp.cxOnePointLeafBiased, termpb=0.1)
    toolbox.register("mutate", deap_gp.mutUniform, expr=partial(deap_gp.genGrow, min_=0, max_=3))
    toolbox.register("mutate", toolbox.mutate, pset=pset)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, deap_gp.staticLimit(len, problem.genome.max_size))
    sizes = tools.Statistics(len)
    sizes.register("size", statistics.fmean)
    random.seed(seed)
    starting = problem.genome.random(POPULATION, seed)
    trees = [creator.Tree(pset.mapping[node.name] for node in each) for each in starting]
    rates = CROSSOVER_RATE, MUTATION_RATE
    trees, log = algorithms.eaSimple(trees, toolbox, *rates, generations, sizes, verbose=False)
    best = max(trees, key=operator.attrgetter("fitness"))
    if problem.evaluate([str(best)])[0] != best.fitness.values[0]:
        raise RuntimeError(f"the two sides score {best} differently")
    return sum(log.select("nevals")), log.select("size")


def our_run(problem: gp.Problem, generations: int, seed: int) -> tuple[int, list[float]]:
    result = gp.evolve(
        gp.Problem(problem.genome, problem.fitness, "max"),
        population=POPULATION,
        generations=generations,
        select=gp.tournament(TOURNAMENT),
        crossover=gp.subtree_crossover(),
        crossover_rate=CROSSOVER_RATE,
        mutate=gp.subtree_mutation(),
        mutation_rate=MUTATION_RATE,
        survive=gp.elitist(0),
        seed=seed,
        n_jobs=1,
        progress=False,
    )
    return result.evaluations, result.history.select("size")


def pace(run: Callable[[int], tuple[int, list[float]]], seeds: int) -> tuple[float, float]:
    """Programs a second, and their mean size."""
    started = time.process_time()
    counts, sizes = zip(*map(run, range(seeds)), strict=True)
    seconds = time.process_time() - started
    return sum(counts) / seconds, statistics.fmean(map(statistics.fmean, sizes))


def speed_row(problem: Any, plain: Any, generations: int, seeds: int) -> str:
    our_run(problem, 2, 0)
    ours, our_size = pace(partial(our_run, problem, generations), seeds)
    theirs, their_size = pace(partial(deap_run, plain(problem.genome), problem, generations), seeds)
    return (
        f"| {problem.name} | {theirs:,.0f} | {their_size:.0f} "
        f"| {ours:,.0f} | {our_size:.0f} | {ours / theirs:.3g} |"
    )


def success_row(label: str, problem: gp.Problem, seeds: int) -> str:
    gp.evolve(problem, generations=2, progress=False)
    times, solved = [], []
    for seed in range(seeds):
        started = time.process_time()
        result = gp.evolve(problem, seed=seed, n_jobs=1, progress=False)
        times.append(time.process_time() - started)
        solved += times[-1:] * (result.stopped_by == "target")
    slowest = f"{max(solved):.2f}" if solved else ""
    return f"| {label} | {len(solved)} of {seeds} | {statistics.median(times):.2f} | {slowest} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trail", help="a file for the ant, such as the Santa Fe trail")
    parser.add_argument("--only", choices=["speed", "success"])
    arguments = parser.parse_args()
    stacking, ant = gp.problems.block_stacking(), gp.problems.ant(arguments.trail)
    if arguments.only != "success":
        print("| whole runs | DEAP, programs/s | its mean size | gp, programs/s | its mean size "
              "| ratio |\n|---|---|---|---|---|---|")  # fmt: skip
        print(speed_row(stacking, PlainBlocks, generations=5, seeds=2))
        print(speed_row(gp.problems.ant(arguments.trail, max_size=64), PlainAnt, 20, 2))
        warnings.simplefilter("ignore", gp.SlowPrimitiveWarning)
        for sketch in (cart_pole(), wall_follower(), cart_pole(False), wall_follower(False)):
            print(speed_row(sketch.problem(), partial(PlainSketch, sketch), 10, 2), flush=True)
        print()
    if arguments.only != "speed":
        print("| defaults, one core | solved | median, s | slowest solved, s |\n|---|---|---|---|")
        print(success_row("Block stacking", stacking, 100))
        print(success_row("in the fewest moves", gp.problems.block_stacking(moves=True), 10))
        print(success_row(str(ant.name), ant, 20))


if __name__ == "__main__":
    main()
