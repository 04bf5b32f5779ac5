import math
import random
from functools import partial

import numpy as np
import pytest
from deap import tools
from deap.gp import cxOnePoint, mutInsert, staticLimit

import gp

ALL_FOUR = {
    "select": partial(tools.selTournament, tournsize=3),
    "crossover": tools.cxTwoPoint,
    "mutate": partial(tools.mutFlipBit, indpb=0.03),
    "survive": tools.selBest,
}


def onemax():
    return gp.Problem(gp.Bits(30), sum, "max", target=30)


@pytest.mark.parametrize("slots", [[slot] for slot in ALL_FOUR] + [list(ALL_FOUR)], ids=str)
def test_they_solve_onemax_repeatably_and_leave_the_global_generators_alone(slots):
    before = random.getstate(), np.random.get_state()[1].tolist()
    settings = {slot: ALL_FOUR[slot] for slot in slots}
    first, second = (gp.evolve(onemax(), population=30, seed=1, **settings) for _ in range(2))
    assert first.stopped_by == "target"
    assert first.history == second.history
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_they_see_indices_in_place_of_labels():
    problem = gp.Problem(
        gp.Permutation("fcbaed"), lambda word: sum(map(str.__eq__, word, "abcdef")), "max", 6
    )
    mutate = partial(tools.mutShuffleIndexes, indpb=0.1)
    result = gp.evolve(problem, crossover=tools.cxPartialyMatched, mutate=mutate, seed=1)
    assert result.best == list("abcdef")
    with pytest.raises(ValueError, match="no permutation"):
        gp.evolve(problem, crossover=tools.cxTwoPoint, population=10, seed=1)


@pytest.mark.parametrize("genome", [gp.Reals(3, -1, 1), gp.Integers(3, -1, 1)], ids=repr)
def test_children_are_kept_in_bounds(genome):
    mutate = partial(tools.mutGaussian, mu=0, sigma=5, indpb=1)
    result = gp.evolve(gp.Problem(genome, sum, "max"), mutate=mutate, generations=5, seed=1)
    assert result.best == [1, 1, 1]
    assert np.abs(result.population).max() == 1


@pytest.mark.parametrize(
    ("genome", "change", "words"),
    [
        (gp.Bits(4), lambda genes: genes[1:], "4 genes"),
        (gp.Reals(4, 0, 1), lambda genes: [*genes, 0], "4 genes"),
        (gp.Permutation(range(4)), lambda genes: genes[1:], "4 genes"),
        (gp.Bits(4), lambda genes: [0.5, *genes[1:]], "0.5"),
        (gp.Integers(4, 0, 9), lambda genes: [math.nan, *genes[1:]], "nan"),
    ],
)
def test_a_child_that_the_genome_cannot_hold_is_an_error(genome, change, words):
    def spoil(genes):
        return (change(genes),)

    with pytest.raises(ValueError, match=f"a child of spoil.*{words}"):
        gp.evolve(gp.Problem(genome, sum, "max"), mutate=spoil, seed=1)


def test_a_tree_over_the_size_limit_leaves_its_parent():
    pset = gp.PrimitiveSet(["x"], ["+", "neg"])
    problem = gp.Problem(gp.Trees(pset, max_size=9), len, "max")
    operators = {"crossover": cxOnePoint, "mutate": partial(mutInsert, pset=pset)}
    result = gp.evolve(problem, **operators, population=20, generations=5, seed=1)
    assert result.fitness == 9


def test_users_functions_see_true_fitnesses():
    seen = []

    def looking(*individuals):
        seen.extend((each.fitness.wvalues, (-sum(each),)) for each in individuals)
        return individuals

    def select(individuals, count):
        return tools.selTournament(looking(*individuals), count, 2)

    problem = gp.Problem(gp.Bits(30), sum, "min")
    for slot in ("crossover", "mutate"):
        operators = {"crossover": None, "mutate": None, "select": select, slot: looking}
        gp.evolve(problem, **operators, population=50, generations=2, seed=1)
    assert len(seen) > 300 and all(shown == true for shown, true in seen)


def test_deaps_lexicase_sees_the_cases():
    errors = [(0, 9), (9, 0), (4, 4)]
    problem = gp.Problem(gp.Integers(1, 0, 2), gp.cases(lambda genes: errors[genes[0]]), "min")
    start = {"initial": [[0], [1], [2]], "population": 3, "generations": 0}
    [generation] = gp.Evolution(problem, select=tools.selLexicase, **start, seed=1)
    assert generation.chances == pytest.approx([0.5, 0.5, 0], abs=0.1)


def test_deap_does_not_take_nan_for_the_best():
    problem = gp.Problem(gp.Bits(10), lambda bits: math.nan if bits[0] else sum(bits), "max")
    result = gp.evolve(problem, **ALL_FOUR, generations=10, population=30, seed=1)
    assert not any(bits[0] for bits in result.population)


@pytest.mark.parametrize(
    "survive",
    [
        tools.selNSGA2,
        tools.selSPEA2,
        partial(tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 8)),
    ],
)
@pytest.mark.parametrize("size", [12, 13])
def test_several_objectives(survive, size):
    problem = gp.Problem(gp.Reals(1, -9, 9), lambda x: (x[0] ** 2, (x[0] - 2) ** 2), ("min", "min"))
    settings = {"select": tools.selTournamentDCD, "survive": survive, "population": size}
    result = gp.evolve(problem, **settings, generations=15, seed=1)
    assert np.abs(np.array(result.population) - 1).max() < 1.2


@pytest.mark.parametrize("size", [6, 100])
@pytest.mark.parametrize("select", [tools.selNSGA2, lambda pool, count: tools.selBest(pool, count)])
def test_a_selection_without_pressure_is_sent_to_survive(select, size):
    with pytest.raises(ValueError, match="survive="):
        gp.evolve(onemax(), select=select, population=size, seed=1)


def test_an_operator_must_return_a_tuple():
    with pytest.raises(TypeError, match="tuple of 1"):
        gp.evolve(onemax(), mutate=lambda bits: bits, seed=1)


def test_a_static_limit_holds_for_operators_that_are_passed_straight_in():
    pset = gp.PrimitiveSet(["x"], ["+", "neg"])
    limited = staticLimit(len, 9)
    result = gp.evolve(
        gp.Problem(gp.Trees(pset, max_size=50), len, "max"),
        crossover=limited(cxOnePoint),
        mutate=limited(partial(mutInsert, pset=pset)),
        initial=["x + x"] * 20,
        population=20,
        generations=15,
        seed=1,
    )
    assert result.fitness == 9


def test_a_static_limit_gives_the_children_that_deaps_own_code_does():
    pset = gp.PrimitiveSet(["x", "y"], ["+", "*", "neg"])
    problem = gp.Problem(gp.Trees(pset), lambda f: abs(f(2.0, 3.0) - 1001), "min")
    cross, grow = map(staticLimit(len, 12), (cxOnePoint, mutInsert))
    settings = {"population": 40, "generations": 8, "seed": 1}
    seen = gp.evolve(problem, crossover=cross, mutate=partial(grow, pset=pset), **settings)
    hidden = gp.evolve(
        problem, crossover=lambda a, b: cross(a, b), mutate=lambda a: grow(a, pset=pset), **settings
    )
    assert seen.history == hidden.history and seen.population == hidden.population
