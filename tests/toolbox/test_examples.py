"""Toolboxes in the manner of DEAP's examples, each against a loop like that example's own.

Run this file as a script to compare them over more seeds and evaluations.
"""

import array
import functools
import itertools
import math
import operator
import random
import sys
from collections import Counter
from functools import partial

import moocore
import numpy as np
import pytest
from deap import algorithms, base, benchmarks, creator, tools
from deap import gp as deap_gp

import gp

TOURNAMENT = partial(tools.selTournament, tournsize=3)


def toolbox_of(kind, weights, genes, attributes=(), **functions):
    fitness = creator.MetaCreator("Fitness", base.Fitness, {"weights": weights})
    kind = creator.class_replacers.get(kind, kind)
    made = creator.MetaCreator("Individual", kind, {"fitness": fitness, **dict(attributes)})
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initIterate, made, genes)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    for name, function in ({"select": TOURNAMENT} | functions).items():
        toolbox.register(name, getattr(function, "func", function), **keywords_of(function))
    return toolbox


def keywords_of(function):
    return getattr(function, "keywords", {})


# The loops. Each goes on until `evaluate` raises.


def simple(crossing=0.5, mutating=0.2):
    return lambda box, start: algorithms.eaSimple(
        start, box, crossing, mutating, 10**6, verbose=False
    )


def plus(crossing, mutating):
    return lambda box, start: algorithms.eaMuPlusLambda(
        start, box, len(start), 2 * len(start), crossing, mutating, 10**6, verbose=False
    )


def harm(box, start):
    deap_gp.harm(start, box, 0.5, 0.1, 10**6, 0.05, 10, 0.25, 0.9, 2 * len(start), verbose=False)


def scored(box, individuals):
    for individual in individuals:
        if not individual.fitness.valid:
            individual.fitness.values = box.evaluate(individual)
    return individuals


def elitist_loop(parents_of, crossing, mutating):
    def loop(box, start):
        population = box.select(scored(box, start), len(start))
        while True:
            children = [box.clone(each) for each in parents_of(population, len(start))]
            vary(children, [box.mate], [box.mutate], crossing, mutating)
            population = box.select(population + scored(box, children), len(start))

    return loop


def vary(children, crossovers, mutations, crossing, mutating):
    """In place, ignoring what the operators return."""
    for first, second in zip(children[::2], children[1::2], strict=True):
        for crossover in crossovers:
            if random.random() < crossing:
                crossover(first, second)
                del first.fitness.values, second.fitness.values
    for child, mutation in itertools.product(children, mutations):
        if random.random() < mutating:
            mutation(child)
            del child.fitness.values


def as_they_stand(population, _):
    return population


# Genetic algorithms.


def swap_copies(first, second):
    start, stop = sorted(random.sample(range(1, len(first)), 2))
    first[start:stop], second[start:stop] = second[start:stop].copy(), first[start:stop].copy()
    return first, second


def onemax(kind=list, mate=tools.cxTwoPoint, **attributes):
    return simple(), toolbox_of(
        kind,
        (1.0,),
        lambda: random.choices((0, 1), k=100),
        attributes,
        evaluate=lambda bits: (sum(bits),),
        mate=mate,
        mutate=partial(tools.mutFlipBit, indpb=0.05),
    )


def knapsack():
    items = np.random.default_rng(0).integers(1, (11, 100), (20, 2)).tolist()

    def load(sack):
        weight, worth = (sum(items[item][column] for item in sack) for column in (0, 1))
        return (weight, worth) if weight <= 50 else (1000, 0)

    def common_and_rest(first, second):
        shared = first & second
        second ^= first
        first &= shared
        return first, second

    def toggle(sack):
        if sack and random.random() < 0.5:
            sack.remove(random.choice(sorted(sack)))
        else:
            sack.add(random.randrange(20))
        return (sack,)

    functions = {"evaluate": load, "mate": common_and_rest, "mutate": toggle}
    genes = partial(random.sample, range(20), 5)
    return plus(0.7, 0.2), toolbox_of(set, (-1.0, 1.0), genes, select=tools.selNSGA2, **functions)


def permutations(size, cost, rate, kind=list, **attributes):
    return toolbox_of(
        kind,
        (-1.0,),
        partial(random.sample, range(size), size),
        attributes,
        evaluate=lambda order: (cost(order),),
        mate=tools.cxPartialyMatched,
        mutate=partial(tools.mutShuffleIndexes, indpb=rate),
    )


def queens():
    def attacks(rows):
        diagonals = ({row + sign * file for file, row in enumerate(rows)} for sign in (1, -1))
        return 2 * len(rows) - sum(map(len, diagonals))

    return simple(), permutations(20, attacks, 0.1)


def tour():
    cities = np.random.default_rng(0).random((17, 2)).tolist()

    def length(order):
        return sum(math.dist(cities[order[i - 1]], cities[order[i]]) for i in range(17))

    return simple(0.7), permutations(17, length, 0.05, array.array, typecode="i")


def nearest_neighbours():
    rows = np.random.default_rng(0).normal(size=(40, 13))
    labels = rows[:, :4].sum(axis=1) > 0
    gaps = (rows[:20, None] - rows[None, 20:]) ** 2

    def accuracy_and_share(used):
        nearest = (gaps @ np.array(used)).argmin(axis=1)
        return (labels[20:][nearest] == labels[:20]).mean(), sum(used) / 13

    return plus(0.7, 0.2), toolbox_of(
        list,
        (1.0, -1.0),
        lambda: random.choices((0, 1), k=13),
        evaluate=accuracy_and_share,
        mate=partial(tools.cxUniform, indpb=0.1),
        mutate=partial(tools.mutFlipBit, indpb=0.05),
        select=tools.selNSGA2,
    )


def kursawe():
    def clipping(operator):
        def clipped(*parents, **keywords):
            for child in (children := operator(*parents, **keywords)):
                child[:] = array.array("d", (min(5, max(-5, gene)) for gene in child))
            return children

        return clipped

    toolbox = toolbox_of(
        array.array,
        (-1.0, -1.0),
        lambda: [random.uniform(-5, 5) for _ in range(3)],
        {"typecode": "d"},
        evaluate=benchmarks.kursawe,
        mate=partial(tools.cxBlend, alpha=1.5),
        mutate=partial(tools.mutGaussian, mu=0, sigma=3, indpb=0.3),
        select=tools.selNSGA2,
    )
    for name in ("mate", "mutate"):
        toolbox.decorate(name, clipping)
    return plus(0.5, 0.2), toolbox


def unit_cube(size, objectives, evaluate, select, **attributes):
    bounds = {"low": 0.0, "up": 1.0, "eta": 20.0}
    return toolbox_of(
        list,
        (-1.0,) * objectives,
        lambda: [random.random() for _ in range(size)],
        attributes,
        evaluate=evaluate,
        mate=partial(tools.cxSimulatedBinaryBounded, **bounds),
        mutate=partial(tools.mutPolynomialBounded, indpb=1 / size, **bounds),
        select=select,
    )


def nsga2(select=tools.selNSGA2):
    loop = elitist_loop(tools.selTournamentDCD, 0.9, 1.0)
    return loop, unit_cube(30, 2, benchmarks.zdt1, select)


def nsga3():
    select = tools.selNSGA3WithMemory(tools.uniform_reference_points(3, 6))
    evaluate = partial(benchmarks.dtlz2, obj=3)
    return elitist_loop(as_they_stand, 1.0, 1.0), unit_cube(12, 3, evaluate, select)


def hypervolume():
    """The example's loop, and not its toolbox, does the choosing. Here `select` does it."""

    def by_contribution(individuals, count):
        costs = np.array([each.fitness.values for each in individuals])
        fronts, shares = moocore.pareto_rank(costs), np.zeros(len(costs))
        for members in (fronts == front for front in set(fronts)):
            shares[members] = moocore.hv_contributions(costs[members], costs.max(axis=0) + 1)
        return [individuals[index] for index in np.lexsort((-shares, fronts))[:count]]

    return elitist_loop(tools.selRandom, 0.9, 1.0), unit_cube(
        30, 2, benchmarks.zdt1, by_contribution
    )


def menu():
    prices, waits = [2.1, 2.8, 3.3, 3.6, 4.2, 5.9], [3, 1, 4, 2, 5, 2.5]

    class Order(Counter):
        __reduce__ = object.__reduce__  # Counter's own loses the attributes

    def miss_and_wait(order):
        bill = sum(prices[dish] * count for dish, count in order.items())
        return abs(bill - 21.05), sum(waits[dish] * count for dish, count in order.items())

    def trade(first, second):
        for dish in range(6):
            if random.random() < 0.1:
                first[dish], second[dish] = second[dish], first[dish]
        return first, second

    def amend(order):
        dish = random.randrange(6)
        order[dish] = max(0, order[dish] + random.choice((-1, 1)))
        return (order,)

    functions = {"evaluate": miss_and_wait, "mate": trade, "mutate": amend}
    genes = lambda: random.choices(range(6), k=3)  # noqa: E731
    return plus(0.3, 0.6), toolbox_of(
        Order, (-1.0, -1.0), genes, select=tools.selNSGA2, **functions
    )


def sorting_network():
    def wire():
        return tuple(sorted(random.sample(range(6), 2)))

    def unsorted_and_length(wires):
        lines = truth_table(6)
        for low, high in wires:
            lines[low], lines[high] = lines[low] & lines[high], lines[low] | lines[high]
        wrong = functools.reduce(operator.or_, (a & ~b for a, b in itertools.pairwise(lines)))
        return wrong.bit_count(), len(wires)

    def rewire(wires):
        wires[:] = [wire() if random.random() < 0.05 else each for each in wires]

    functions = {"evaluate": unsorted_and_length, "mate": tools.cxTwoPoint, "mutate": rewire}
    genes = lambda: [wire() for _ in range(random.randint(9, 12))]  # noqa: E731
    toolbox = toolbox_of(list, (-1.0, -1.0), genes, select=tools.selNSGA2, **functions)
    return elitist_loop(as_they_stand, 0.5, 0.2), toolbox


def truth_table(inputs):
    """Each input's column, as the bits of one number."""
    return [sum((row >> bit & 1) << row for row in range(2**inputs)) for bit in range(inputs)]


# Genetic programming.

XS = [x / 5 for x in range(-5, 5)]


def pset_of(name, inputs, *functions):
    pset = deap_gp.PrimitiveSet(name, inputs)
    for function, arity in functions:
        pset.addPrimitive(function, arity, function.__name__)
    return pset


def trees(pset, weights, score, depths=(1, 2), **functions):
    grow = partial(deap_gp.genGrow, min_=0, max_=2)
    toolbox = toolbox_of(
        deap_gp.PrimitiveTree,
        weights,
        partial(deap_gp.genHalfAndHalf, pset, *depths),
        evaluate=lambda tree: score(deap_gp.compile(tree, pset)),
        mate=deap_gp.cxOnePoint,
        mutate=partial(deap_gp.mutUniform, expr=grow, pset=pset),
        **functions,
    )
    toolbox.decorate("mate", deap_gp.staticLimit(len, 80))
    return toolbox


def arithmetic(name="main", inputs=1, module=math):
    binary = [(function, 2) for function in (operator.add, operator.sub, operator.mul)]
    return pset_of(name, inputs, *binary, (module.cos, 1), (module.sin, 1))


def errors(function):
    return tuple(abs(function(x) - x**4 - x**3 - x**2 - x) for x in XS)


def regression(loop=None):
    pset = arithmetic()
    pset.addEphemeralConstant("unit", partial(random.randint, -1, 1))
    return loop or simple(0.5, 0.1), trees(pset, (-1.0,), lambda f: (sum(errors(f)),))


def regression_on_arrays():
    x = np.array(XS)

    def error(function):
        return (abs(function(x) - x**4 - x**3 - x**2 - x).sum(),)

    return simple(0.5, 0.1), trees(arithmetic(module=np), (-1.0,), error)


def regression_by_cases():
    select = tools.selAutomaticEpsilonLexicase
    return simple(0.5, 0.1), trees(arithmetic(), (-1.0,) * len(XS), errors, select=select)


def logic(inputs, wanted, *functions):
    columns = truth_table(inputs)
    gates = [(operator.and_, 2), (operator.or_, 2), (operator.invert, 1), *functions]

    def hits(circuit):
        return ((~(circuit(*columns) ^ wanted(*columns)) % 2**2**inputs).bit_count(),)

    return trees(pset_of("main", inputs, *gates), (1.0,), hits, (2, 3))


def parity():
    return simple(), logic(4, lambda *bits: functools.reduce(operator.xor, bits), (operator.xor, 2))


def multiplexer():
    def choose(test, yes, no):
        return test & yes | ~test & no

    def addressed(high, low, *data):
        return choose(high, choose(low, *data[:2]), choose(low, *data[2:]))

    return simple(0.8, 0.1), logic(6, addressed, (choose, 3))


def ant():
    """The primitives share one world, which `evaluate` resets."""
    trail = set(np.random.default_rng(0).choice([1, 1j, -1, -1j], 400).cumsum().tolist())
    world = {}

    def act(turn, step):
        if world["moves"] < 60:
            world["moves"] += 1
            world["heading"] *= turn
            world["place"] += step * world["heading"]
            world["food"].discard(world["place"])

    def both(first, second):
        return lambda: (first(), second())

    def if_food(yes, no):
        return lambda: yes() if world["place"] + world["heading"] in world["food"] else no()

    def eaten(scalar):
        world.update(moves=0, place=0, heading=1, food=trail.copy())
        while world["moves"] < 60:
            scalar()
        return (len(trail) - len(world["food"]),)

    pset = pset_of("main", 0, (both, 2), (if_food, 2))
    for name, move in {"ahead": (1, 1), "left": (1j, 0), "right": (-1j, 0)}.items():
        pset.addTerminal(partial(act, *move), name)
    return simple(), trees(pset, (1.0,), eaten, select=partial(tools.selTournament, tournsize=7))


def typed():
    rows = np.random.default_rng(0).random((4, 200))
    labels = (rows[0] + rows[1] > 1) & (rows[2] < 0.8)
    pset = deap_gp.PrimitiveSetTyped("main", [float] * 4, bool)
    for function in (operator.add, operator.sub, operator.mul):
        pset.addPrimitive(function, [float, float], float)
    for function in (operator.and_, operator.or_):
        pset.addPrimitive(function, [bool, bool], bool)
    pset.addPrimitive(operator.lt, [float, float], bool)
    pset.addEphemeralConstant("share", partial(random.uniform, 0, 1), float)
    pset.addTerminal(True, bool)
    return simple(), trees(pset, (1.0,), lambda rule: ((rule(*rows) == labels).sum(),))


def subroutines():
    psets = arithmetic(), arithmetic("first", 2), arithmetic("second", 2)
    for caller, called in itertools.combinations(psets, 2):
        caller.addADF(called)
    toolbox = toolbox_of(
        list,
        (-1.0,),
        lambda: [deap_gp.PrimitiveTree(deap_gp.genFull(pset, 1, 2)) for pset in psets],
        compile=partial(deap_gp.compileADF, psets=psets),
        evaluate=lambda forest: (sum(errors(toolbox.compile(forest))),),
        mate=deap_gp.cxOnePoint,
        mutate=partial(deap_gp.mutUniform, expr=partial(deap_gp.genFull, min_=1, max_=2)),
    )

    def loop(box, population):
        crossovers = [lambda a, b, i=i: box.mate(a[i], b[i]) for i in range(3)]
        mutations = [lambda a, i=i: box.mutate(a[i], pset=psets[i]) for i in range(3)]
        while True:
            chosen = box.select(scored(box, population), len(population))
            population = [box.clone(each) for each in chosen]
            vary(population, crossovers, mutations, 0.5, 0.2)

    return loop, toolbox


EXAMPLES = {
    "onemax": onemax,
    "onemax_short": partial(onemax, array.array, typecode="b"),
    "onemax_numpy": partial(onemax, np.ndarray, swap_copies),
    "knapsack": knapsack,
    "nqueens": queens,
    "tsp": tour,
    "evoknn": nearest_neighbours,
    "kursawefct": kursawe,
    "nsga2": nsga2,
    "nsga2_wrapped": partial(nsga2, lambda pool, count: tools.selNSGA2(pool, count)),
    "nsga3": nsga3,
    "mo_rhv": hypervolume,
    "xkcd": menu,
    "evosn": sorting_network,
    "symbreg": regression,
    "symbreg_numpy": regression_on_arrays,
    "symbreg_epsilon_lexicase": regression_by_cases,
    "symbreg_harm": partial(regression, harm),
    "parity": parity,
    "multiplexer": multiplexer,
    "ant": ant,
    "spambase": typed,
    "adf_symbreg": subroutines,
}


class SpentError(Exception):
    pass


def costs_seen(example, seed, budget, size, ours, **settings):
    """A row of costs for each evaluation of one run."""
    (loop, toolbox), seen = example(), []
    evaluate, signs = toolbox.evaluate, -np.sign(toolbox.individual().fitness.weights)

    def counted(individual):
        if len(seen) == budget:
            raise SpentError
        seen.append(evaluate(individual))
        return seen[-1]

    toolbox.register("evaluate", counted)
    if ours:
        settings |= {"population": size, "max_evaluations": budget, "seed": seed}
        assert gp.evolve(gp.from_toolbox(toolbox), **settings).evaluations == len(seen)
    else:
        random.seed(seed), np.random.seed(seed)
        with pytest.raises(SpentError):
            loop(toolbox, toolbox.population(size))
    costs = np.array(seen) * signs
    return costs.sum(axis=1, keepdims=True) if len(signs) > 3 else costs


def gains(example, seeds, budget, size, **settings):
    """How far each run of DEAP's, and then each of ours, got beyond its first generation.

    That is in hypervolume, which for one objective is the least cost.
    """
    runs = [
        [costs_seen(example, seed, budget, size, ours, **settings) for seed in seeds]
        for ours in (False, True)
    ]
    starts = np.concatenate([costs[:size] for costs in runs[0]])
    corner = np.median(starts, axis=0) if starts.shape[1] == 1 else np.quantile(starts, 0.6, axis=0)

    def volume(costs):
        return moocore.hypervolume(costs, corner) if len(corner) > 1 else corner[0] - costs.min()

    start = np.mean([volume(costs[:size]) for costs in runs[0]])
    return np.array([[volume(costs) - start for costs in side] for side in runs])


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_toolbox_does_as_well_as_in_its_own_loop(name):
    theirs, ours = gains(EXAMPLES[name], range(2), 400, 20).mean(axis=1)
    assert ours > 0.5 * theirs > 0


def test_nsga2_needs_no_settings_to_match_its_own_loop():
    theirs = costs_seen(nsga2, 0, 3000, 100, ours=False)
    front = gp.evolve(gp.from_toolbox(nsga2()[1]), max_evaluations=3000, seed=0).front
    ours = [each.fitness.values for each in front]
    assert moocore.hypervolume(ours, [1, 2]) > 0.95 * moocore.hypervolume(theirs, [1, 2])


if __name__ == "__main__":
    for name in sys.argv[1:] or EXAMPLES:
        both = gains(EXAMPLES[name], range(10), 4000, 100)
        theirs, ours = both.mean(axis=1)
        error = np.hypot(*both.std(axis=1, ddof=1)) / math.sqrt(both.shape[1])
        print(f"{name}: {ours / theirs:.3f} ± {error / theirs:.3f} of its own loop's gain")
