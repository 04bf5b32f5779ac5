"""Every ready-made problem, with every other genome: the true fitness, or a refusal."""

from functools import cache

import numpy as np
import pytest
from deap import benchmarks

import gp
from gp import problems

rng = np.random.default_rng(0)
X, DISTANCES = rng.random((8, 2)), rng.random((6, 6))
Y, NAMES = X.sum(axis=1), list("fedcba")
ROWS, CLASSES = [("a", 1), ("b", 1), ("b", 2)], [False, True, False]
EXAMPLES = [((n,), n**5 % 97) for n in range(9)]
ATTRIBUTES = {"x0": ["a", "b"], "x1": [1, 2]}


def numeric(inputs="xy", functions="+*"):
    return gp.PrimitiveSet(list(inputs), list(functions), constants=(-1, 1))


def series(functions, inputs="xy"):
    return gp.PrimitiveSet(dict.fromkeys(inputs, np.ndarray), functions, output=np.ndarray)


def boolean(inputs, functions=("xor", "nand", "or")):
    return gp.PrimitiveSet(dict.fromkeys(inputs.split(), bool), functions, output=bool)


GENOMES = {
    "bits": lambda: gp.Bits(6),
    "fewer bits": lambda: gp.Bits(3),
    "more bits": lambda: gp.Bits(600),
    "binary integers": lambda: gp.Integers(6, 0, 1),
    "binary choices": lambda: gp.Choices(6, [1, 0]),
    "integers": lambda: gp.Integers(6, 0, 5),
    "huge integers": lambda: gp.Integers(6, 0, 2**40),
    "named choices": lambda: gp.Choices(6, "ab"),
    "reals": lambda: gp.Reals(6, 0, 1),
    "fewer reals": lambda: gp.Reals(1, 0, 1),
    "more reals": lambda: gp.Reals(7, 0, 1),
    "binary reals": lambda: gp.BinaryReals(6, 0, 1),
    "a real of six bits": lambda: gp.BinaryReals(1, 0, 1, bits=6),
    "mixed": lambda: gp.Mixed(dict.fromkeys(NAMES, bool)),
    "text": lambda: gp.Text(6, "ab"),
    "other letters": lambda: gp.Text(6, "ba"),
    "longer text": lambda: gp.Text(7, "ab"),
    "order": lambda: gp.Permutation(6),
    "named order": lambda: gp.Permutation(NAMES),
    "shorter order": lambda: gp.Permutation(3),
    "longer order": lambda: gp.Permutation(5000),
    "order from 1": lambda: gp.Permutation(range(1, 7)),
    "reversed order": lambda: gp.Permutation(range(5, -1, -1)),
    "order with repeats": lambda: gp.Permutation("aabbcc"),
    "rules": lambda: gp.Rules(ATTRIBUTES, max_rules=30, adaptive=True),
    "other rules": lambda: gp.Rules(dict(reversed(ATTRIBUTES.items()))),
    "other otherwise": lambda: gp.Rules(ATTRIBUTES, otherwise=True),
    "trees": lambda: gp.Trees(numeric(), max_size=100),
    "other functions": lambda: gp.Trees(numeric(functions="*-+")),
    "subroutines": lambda: gp.Subroutines(numeric()),
    "grammar": lambda: gp.Grammar(numeric()),
    "cartesian": lambda: gp.Cartesian(numeric()),
    "linear": lambda: gp.Linear(numeric()),
    "stack": lambda: gp.Stack(numeric()),
    "two outputs": lambda: gp.Cartesian(numeric(), outputs=2),
    "swapped inputs": lambda: gp.Trees(numeric("yx")),
    "more inputs": lambda: gp.Trees(numeric("xyz")),
    "forest": lambda: gp.Forest([gp.Trees(numeric())]),
    "sentences": lambda: gp.Grammar("<s> ::= a | b"),
    "multiplexer gates": lambda: gp.Linear(boolean("a0 d0 d1")),
    "larger multiplexer": lambda: problems.multiplexer(3).genome,
    "parity gates": lambda: gp.Subroutines(boolean("d0 d1 d2")),
    "multiplier gates": lambda: gp.Stack(boolean("a0 b0"), outputs=2),
    "one product bit": lambda: gp.Trees(boolean("a0 b0")),
    "synthesis": lambda: gp.Trees(problems.synthesis(EXAMPLES).genome.pset, max_size=9),
    "other constants": lambda: problems.synthesis(EXAMPLES, [7]).genome,
    "series": lambda: gp.Trees(series(["delta", "*"])),
    "swapped series": lambda: gp.Trees(series(["+"], "yx")),
    "ant": lambda: problems.ant(max_size=40).genome,
    "hurried ant": lambda: problems.ant(steps=10).genome,
    "blocks": lambda: problems.block_stacking("AB").genome,
    "more blocks": lambda: problems.block_stacking("ABC").genome,
}
BITS = {"bits", "binary integers", "binary choices"}
SHARES = {"reals", "binary reals", "binary integers", "binary choices"}
NUMBERS = SHARES | {"integers", "huge integers"}
ORDERS = {"order", "named order"}
PROGRAMS = {"trees", "other functions", "subroutines", "grammar", "cartesian", "linear", "stack"}


@cache
def genome_named(name):
    return GENOMES[name]()


def positions(order):
    return [NAMES.index(item) if item in NAMES else item for item in order]


def tour_length(order):
    cities = positions(order)
    return sum(DISTANCES[cities[place - 1], cities[place]] for place in range(6))


def attacks(order):
    at = positions(order)
    return sum(abs(at[a] - at[b]) == a - b for a in range(6) for b in range(a))


def rules_fitness(rules):
    right = sum(map(np.equal, rules.predict(ROWS), CLASSES))
    return (right / 3) ** 2


def squared_error(program):
    return np.mean((program(*X.T) - Y) ** 2)


def correlation(program):
    values = program(*X.T)
    filled = np.nan_to_num(values, nan=np.nanmean(values) if np.isfinite(values).any() else 0)
    return np.corrcoef(filled, Y)[0, 1] if np.ptp(filled) > 1e-12 * abs(filled).max() else 0


def error_and_cost(program):
    return squared_error(program) ** 0.5, sum(node.arity > 0 for node in program)


def hits(wanted, inputs):
    cases = [[bool(case >> bit & 1) for bit in range(inputs)] for case in range(2**inputs)]
    return lambda program: sum(np.equal(program(*case), wanted(*case)).sum() for case in cases)


def real_function(name, genomes):
    return lambda: getattr(problems, name)(6), genomes, getattr(benchmarks, name)


# How to make each, the genomes that it serves, and its fitness. Without one, the oracle is the
# problem on its own genome.
PROBLEMS = {
    "onemax": (lambda: problems.onemax(6), BITS, sum),
    "royal_road": (lambda: problems.royal_road(3, 2), BITS, None),
    "trap": (lambda: problems.trap(2, 3), BITS, None),
    "nk": (lambda: problems.nk(6, 2), BITS, None),
    "knapsack": (lambda: problems.knapsack(range(6), range(6, 0, -1), 7), {"bits"}, None),
    "match_text": (lambda: problems.match_text("aaaaaa", "ab"), {"text"}, lambda t: t.count("a")),
    "queens": (lambda: problems.queens(6), ORDERS, attacks),
    "tsp": (lambda: problems.tsp(DISTANCES), ORDERS, tour_length),
    **{n: real_function(n, NUMBERS) for n in ("sphere", "rastrigin", "rosenbrock", "ackley")},
    **{name: real_function(name, SHARES) for name in ("zdt1", "zdt2", "zdt3")},
    "learn_rules": (
        lambda: problems.learn_rules(ROWS, CLASSES, parsimony=0),
        {"rules"},
        rules_fitness,
    ),
    "regression": (lambda: problems.regression(numeric(), X, Y), PROGRAMS, squared_error),
    "improvement": (
        lambda: problems.improvement(numeric(), "x + y", X),
        PROGRAMS - {"subroutines"},
        error_and_cost,
    ),
    "multiplexer": (
        lambda: problems.multiplexer(1),
        {"multiplexer gates"},
        hits(lambda a0, d0, d1: d1 if a0 else d0, 3),
    ),
    "parity": (lambda: problems.parity(3), {"parity gates"}, hits(lambda *d: sum(d) % 2 == 0, 3)),
    "multiplier": (
        lambda: problems.multiplier(1),
        {"multiplier gates"},
        hits(lambda a, b: (a and b, False), 2),
    ),
    "signal": (lambda: problems.signal(series(["+"]), list(X.T), Y), {"series"}, correlation),
    "synthesis": (lambda: problems.synthesis(EXAMPLES), {"synthesis"}, None),
    "ant": (problems.ant, {"ant"}, None),
    "block_stacking": (lambda: problems.block_stacking("AB"), {"blocks"}, None),
}


def test_no_problem_is_left_out():
    wrappers = {"monk1", "read_knapsack", "read_tsplib", "truth_table"}
    assert set(problems.__all__) - wrappers <= set(PROBLEMS)


@pytest.mark.parametrize("name", PROBLEMS)
def test_another_genome_gets_the_true_fitness(name):
    make, served, oracle = PROBLEMS[name]
    own = make()
    for genome in map(genome_named, sorted(served)):
        problem = own.replace(genome=genome, target=None)
        result = gp.evolve(problem, population=8, generations=1, seed=1, n_jobs=1)
        everyone = [*genome.random(5, seed=1), *result.population]
        wanted = np.ravel(list(map(oracle, everyone)) if oracle else own.evaluate(everyone))
        assert problem.evaluate(everyone).ravel() == pytest.approx(wanted), genome
        scored = np.ravel([each.fitness.values for each in result.population])
        assert scored == pytest.approx(wanted[-len(scored) :]), genome
        if problem.view:
            assert problem.view(result.best)["kind"]


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_part_refuses_the_other_genomes(name):
    make, served, _ = PROBLEMS[name]
    own = make()
    parts = [(part, getattr(own, part)) for part in ("fitness", "constraints", "repair", "view")]
    parts += [("fitness", gp.cases(own.fitness)), ("constraints", [own.fitness])]
    parts += [("validation", own.fitness)]
    if name != "improvement":  # whose local search steps aside for other encodings
        parts += [("local_search", own.local_search)]
    for argument, part in parts:
        for other in sorted(GENOMES.keys() - served) if part else ():
            arguments = {"fitness": None, "direction": "max", "noisy": True, argument: part}
            with pytest.raises((TypeError, ValueError), match=f"{argument} does not suit"):
                gp.Problem(genome_named(other), **arguments)


def test_a_fitness_inside_cases_is_rebuilt_too():
    fitness = gp.cases(problems.regression(numeric(), X, Y).fitness)
    problem = gp.Problem(genome_named("other functions"), fitness, "min")
    assert problem.evaluate(["x + y", "x*y"]) == pytest.approx([0, np.mean((X.prod(1) - Y) ** 2)])


def test_the_fitter_of_constants_is_rebuilt_or_refuses():
    fitter = problems.improvement(numeric(), "x + y", X).local_search
    assert fitter("0.5*x + y", genome=genome_named("other functions"))(1, 0) == pytest.approx(1)
    with pytest.raises(ValueError, match="needs Trees of floats"):
        gp.Problem(genome_named("more inputs"), len, "min", local_search=fitter)


def test_parts_that_are_called_directly_check_the_individual():
    tour, sack = problems.tsp(DISTANCES), problems.knapsack([2, 1], [1, 1], 2)
    assert tour.fitness([0, 2, 4, 1, 3, 5]) == pytest.approx(tour_length([0, 2, 4, 1, 3, 5]))
    assert problems.match_text("abc").fitness("abd") == 2
    assert sack.fitness([[1, 0], [1, 1]]).tolist() == [1, 0]
    assert sack.repair([1, 1]) == [0, 1]
    for part in (tour.fitness, tour.local_search, tour.view, sack.constraints, sack.repair):
        for wrong in ([0, 1, 2], [0, 1, 2, 3, 4, -1]):
            with pytest.raises(ValueError, match=r"genes|too many"):
                part(wrong)
    with pytest.raises(ValueError, match=r"needs Permutation\(6\)"):
        gp.evolve(gp.Problem(gp.Permutation(50), sum, "min"), mutate=tour.local_search)


def test_what_was_made_for_one_direction_does_not_serve_the_other():
    with pytest.raises(ValueError, match="local_search=None"):
        problems.tsp(DISTANCES).replace(direction="max")
    with pytest.raises(ValueError, match="target=None"):
        problems.onemax(9).replace(direction="min")
    assert gp.evolve(problems.onemax(9).replace(direction="min", target=0), seed=1).fitness == 0
