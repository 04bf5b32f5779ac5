import random

import numpy as np
import pytest
from deap import algorithms, tools

import gp


def regression():
    x = np.linspace(-1, 1, 30)
    problem = gp.problems.regression(gp.PrimitiveSet(["x"], ["+", "*"]), x, x * x + x)
    return problem, 0


@pytest.mark.parametrize(
    "make",
    [lambda: (gp.problems.onemax(30), 30), lambda: (gp.problems.block_stacking(), 166), regression],
)
def test_deaps_simple_loop_solves_our_problems(make):
    problem, goal = make()
    toolbox, best = gp.to_toolbox(problem), tools.HallOfFame(1)
    statistics = tools.Statistics(lambda individual: individual.fitness.values[0])
    statistics.register("values", set)
    random.seed(1)
    population, log = algorithms.eaSimple(
        toolbox.population(n=150), toolbox, 0.7, 0.4, 15, statistics, best, verbose=False
    )
    assert best[0].fitness.values == (goal,)
    assert any(goal in values for values in log.select("values"))
    assert [each.fitness.values[0] for each in population] == problem.evaluate(population).tolist()


def test_map_scores_a_whole_batch_at_once_and_still_maps_anything_else():
    sizes = []

    def ones(rows):
        sizes.append(len(rows))
        return rows.sum(axis=1)

    toolbox = gp.to_toolbox(gp.Problem(gp.Bits(5), gp.batch(ones), "max"))
    population = toolbox.population(n=40)
    assert toolbox.map(toolbox.evaluate, population) == [(sum(each),) for each in population]
    assert sizes == [40]
    assert toolbox.map(len, population) == [5] * 40
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda _: False, -1))
    assert toolbox.map(toolbox.evaluate, population) == [(-1,)] * 40


def test_mu_plus_lambda_with_deaps_operators_is_repeatable():
    problem = gp.Problem(gp.Bits(6), lambda bits: (sum(bits), sum(bits)), ("max", "min"))
    toolbox = gp.to_toolbox(problem)
    toolbox.register("select", tools.selNSGA2)
    toolbox.register("mate", tools.cxTwoPoint)

    def run():
        random.seed(0)
        start = toolbox.population(n=20)
        return algorithms.eaMuPlusLambda(start, toolbox, 20, 40, 0.5, 0.5, 10, verbose=False)[0]

    assert run() == run()
    assert set(map(sum, run())) == set(range(7))


def test_nan_and_broken_constraints_rank_last():
    def value(genes):
        return float("nan") if genes[0] == 0 else genes[0]

    problem = gp.Problem(gp.Integers(1, 0, 9), value, "max", constraints=lambda genes: genes[0] - 5)
    toolbox = gp.to_toolbox(problem)
    ranked = sorted(range(10), key=lambda gene: toolbox.evaluate([gene]))
    assert ranked == [0, 9, 8, 7, 6, 1, 2, 3, 4, 5]


def test_children_are_repaired():
    toolbox = gp.to_toolbox(gp.Problem(gp.Integers(6, 0, 9), sum, "max", repair=sorted))
    first, second = toolbox.population(n=2)
    for individual in (first, *toolbox.mate(first, second), *toolbox.mutate(second)):
        assert individual == sorted(individual)


def test_an_individual_that_was_edited_is_scored_and_checked_as_it_is_now():
    toolbox = gp.to_toolbox(gp.Problem(gp.Integers(3, 0, 9), sum, "max"))
    individual = toolbox.individual()
    individual[:] = [9, 9, 9]
    assert toolbox.evaluate(individual) == (27,)
    individual[0] = 10
    with pytest.raises(ValueError, match="10"):
        toolbox.mutate(individual)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gp.problems.onemax(30),
        lambda: gp.Problem(gp.Mixed({"a": (0.0, 1.0), "b": (0.0, 1.0)}), lambda s: s["a"], "min"),
        lambda: gp.Problem(gp.Objects(lambda rng: [1], mutate=lambda x, rng: [*x, 1]), sum, "max"),
        lambda: regression()[0],
    ],
)
def test_operators_work_in_place_for_loops_that_ignore_what_they_return(make):
    problem = make()
    toolbox = gp.to_toolbox(problem)
    random.seed(0)
    population = toolbox.population(n=20)
    before = list(map(str, population))
    for first, second in zip(population[::2], population[1::2], strict=True):
        assert list(map(id, toolbox.mate(first, second))) == [id(first), id(second)]
        assert toolbox.mutate(first)[0] is first
    assert list(map(str, population)) != before
    copies = problem.genome.unpack(problem.genome.pack(population))
    assert list(map(str, copies)) == list(map(str, population))


@pytest.mark.parametrize("select", [gp.lexicase(), gp.roulette()], ids=repr)
def test_selection_passes_over_nan_and_broken_constraints(select):
    errors = [(0, 0), (0, float("nan")), (1, 2), (9, 9), (9, 9)]
    problem = gp.Problem(
        gp.Integers(1, 0, 4),
        gp.cases(lambda genes: errors[genes[0]]),
        "min",
        constraints=lambda genes: genes[0] > 0,
        defaults={"select": select},
    )
    toolbox = gp.to_toolbox(problem)
    population = toolbox.population(n=5)
    for gene, individual in enumerate(population):
        individual[0] = gene
        individual.fitness.values = toolbox.evaluate(individual)
    random.seed(0)
    picks = [each[0] for each in toolbox.select(population, 100)]
    assert min(picks) == 2 and picks.count(2) > 50
