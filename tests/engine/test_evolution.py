import inspect
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest
from deap import base, tools

import gp


def onemax(n=40, **options):
    return gp.Problem(gp.Bits(n), sum, "max", **options)


def run(seed=3, **settings):
    result = gp.evolve(onemax(), generations=15, seed=seed, **settings)
    return result.history, result.population


def test_one_seed_one_result():
    assert run() == run() != run(seed=4)


def test_a_run_without_a_seed_can_be_repeated():
    first = gp.evolve(onemax(), generations=15)
    assert run(first.seed) == (first.history, first.population)


def test_other_code_and_threads_do_not_disturb_a_run():
    assert run(callback=lambda _: random.random() + np.random.default_rng().random() < 0) == run()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, [3, 4, 3, 4])) == [run(3), run(4)] * 2


def test_the_best_ever_is_returned_without_elites():
    seen = []
    problem = gp.Problem(gp.Bits(40), lambda bits: seen.append(sum(bits)) or seen[-1], "max")
    result = gp.evolve(
        problem, survive=gp.elitist(0), select=gp.tournament(1), mutate=gp.bit_flip(0.5), seed=1
    )
    assert result.fitness == sum(result.best) == max(seen) > max(map(sum, result.population))


def test_each_individual_has_its_own_deap_fitness():
    result = gp.evolve(onemax(), generations=5, seed=1)
    assert isinstance(result.history, tools.Logbook)
    assert isinstance(result.best.fitness, base.Fitness)
    assert all(bits.fitness.values == (sum(bits),) for bits in result.population)
    assert result.history[-1]["mean"] == pytest.approx(np.mean(list(map(sum, result.population))))
    assert cloudpickle.loads(cloudpickle.dumps(result)).best == result.best


def test_diversity_falls_as_the_population_converges():
    diversity = gp.evolve(onemax(), generations=40, seed=1).history.select("diversity")
    assert diversity[0] == pytest.approx(0.5, abs=0.05)
    assert diversity[-1] < 0.1


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"crossover": gp.three_parent(), "select": gp.rank(), "survive": gp.elitist(5)},
        {"crossover": None, "select": gp.roulette(), "survive": gp.steady_state()},
        {"mutate": None, "select": gp.fitness_uniform(), "survive": gp.nsga2()},
    ],
)
def test_tiny_populations(size, settings):
    result = gp.evolve(onemax(5), population=size, generations=10, seed=1, **settings)
    assert (result.generations, len(result.population)) == (10, size)


def test_memory_grows_by_a_log_row_a_generation():
    problem = gp.Problem(gp.Reals(20, -1, 1), gp.batch(lambda x: (x * x).sum(axis=1)), "min")
    short, long = (gp.evolve(problem, generations=g, population=50, seed=1) for g in (20, 2000))
    assert len(pickle.dumps(long.state)) < len(pickle.dumps(short.state)) + 64 * 500
    assert len(pickle.dumps(long.history)) < 2001 * 80


def test_initial_individuals_start_the_run():
    result = gp.evolve(onemax(4), initial=[[1, 0, 0, 1], "0110"], generations=0)
    assert result.population[:2] == [[1, 0, 0, 1], [0, 1, 1, 0]]
    assert len(gp.evolve(onemax(4), initial=np.ones((150, 4)), generations=0).population) == 150


def test_stepping_shows_the_textbook_algorithm():
    settings = {"select": gp.roulette(), "crossover": gp.one_point(cut=2), "crossover_rate": 1}
    steps = gp.Evolution(
        onemax(8), **settings, mutate=None, survive=gp.elitist(0), population=6, generations=1
    )
    first, second = steps
    scores = np.array([sum(bits) for bits in first.population])
    assert (first.parents, first.children) == ([], [])
    assert first.chances == pytest.approx(scores / scores.sum())
    assert all(parent in first.population for parent in second.parents)
    mother, father = second.parents[:2]
    assert second.children[:2] == [mother[:2] + father[2:], father[:2] + mother[2:]]
    assert second.population == second.children
    assert steps.done


def test_looking_at_a_run_does_not_change_it():
    seen = []
    assert run(callback=lambda now: seen.append((now.chances, now.parents, now.children))) == run()


def test_ask_and_tell_is_the_same_run():
    steps = gp.Evolution(gp.Problem(gp.Bits(40), None, "max"), generations=15, seed=3)
    while not steps.done:
        assert steps.ask() == steps.ask()
        steps.tell([sum(bits) for bits in steps.ask()])
    assert (steps.result.history, steps.result.population) == run()
    with pytest.raises(RuntimeError, match="ended"):
        steps.ask()


def test_a_wrong_tell_loses_nothing():
    steps = gp.Evolution(gp.Problem(gp.Bits(4), None, "max"), population=3)
    asked = steps.ask()
    with pytest.raises(ValueError, match="3 values, not 1"):
        steps.tell([1])
    with pytest.raises(TypeError, match="None"):
        steps.tell([1, None, 2])
    assert steps.tell([1, 7, 2]).best == asked[1]
    with pytest.raises(RuntimeError, match="ask"):
        steps.tell([1, 2, 3])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"populaton": 5}, "Did you mean 'population'"),
        ({"population": 0}, "population must be at least 1, not 0"),
        ({"generations": 2.5}, "generations must be a whole number"),
        ({"mutation_rate": 2}, "mutation_rate must be from 0 to 1"),
        ({"max_time": float("nan")}, "max_time"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"select": gp.tournament}, "without its brackets"),
        ({"select": gp.bit_flip()}, "select must be"),
        ({"mutate": gp.swap()}, "works on Permutation or Choices .*, not on Bits"),
        ({"random_state": 1}, "Did you mean 'seed'"),
        ({"crossover": gp.one_point(cut=9)}, "a cut must be from 0 to 4"),
        ({"callback": 3}, "callback must be a function"),
        ({"callback": lambda: None}, r"callback is called with \(generation\)"),
        ({"mutate": tools.mutFlipBit}, "mutate .* 'indpb'.* functools.partial"),
        ({"crossover": tools.cxUniform}, "crossover .* 'indpb'"),
        ({"survive": tools.selTournament}, "survive .* 'tournsize'"),
        (
            {"mutate": gp.uniform_reset()},
            "works on Text or Choices or Integers or Reals or Mixed, not",
        ),
        ({"target": 4}, "belongs to the problem"),
        ({"initial": "0101"}, "initial must be a list"),
        ({"initial": [[0, 1, 2, 1]]}, "initial: gene 2 .* is 2"),
        ({"initial": [[0, 1]]}, "4 genes"),
        ({"initial": [0, 1, 0, 1]}, "4 genes"),
        ({"initial": iter([[0, 1, 0, 1]])}, "initial must be a list"),
        ({"initial": [[0] * 4] * 3, "population": 2}, "initial has 3"),
    ],
)
def test_bad_settings_are_refused_before_any_evaluation(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.evolve(gp.Problem(gp.Bits(4), pytest.fail, "max"), **settings)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((10, sum, "max"), "genome must be"),
        ((gp.Bits(2), 3, "max"), "fitness must be a function"),
        ((gp.Bits(2), lambda first, second: 0, "max"), r"fitness is called with \(individual\)"),
        ((gp.Bits(2), sum, "maximise"), "direction must be 'min' or 'max'"),
        ((gp.Bits(2), sum, ("min", "max"), 1), "target must have a value for each"),
    ],
)
def test_bad_problems_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.Problem(*arguments)


def test_one_individual_is_not_taken_for_a_list_of_them():
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["+"]))
    for genome, individual in [(gp.Text(1, "ab"), "ab"), (trees, trees.parse("x + x"))]:
        with pytest.raises(TypeError, match="individuals must be a list"):
            gp.Problem(genome, len, "max").evaluate(individual)


@pytest.mark.parametrize("slot", ["repair", "local_search"])
def test_a_repair_or_local_search_that_leaves_the_bounds_is_named(slot):
    def doubled(genes):
        return [2 * gene for gene in genes]

    with pytest.raises(ValueError, match="what doubled returned: gene 0"):
        gp.evolve(gp.Problem(gp.Integers(1, 2, 3), sum, "max", **{slot: doubled}))


def test_a_seed_that_does_not_parse_keeps_its_position():
    problem = gp.Problem(gp.Trees(gp.PrimitiveSet(["x"], ["+"])), len, "max")
    with pytest.raises(ValueError, match=r"(?s)position 4 .*in initial"):
        gp.evolve(problem, initial=["x + y"], islands=2)


def test_a_target_may_be_an_array():
    problem = gp.Problem(gp.Bits(2), tuple, ("max", "min"), target=np.array([1, 0]))
    result = gp.evolve(problem, seed=1)
    assert (result.best, result.stopped_by) == ([1, 0], "target")


@pytest.mark.parametrize("taker", [gp.evolve, gp.Evolution])
def test_help_lists_and_explains_every_setting(taker):
    names = list(inspect.signature(taker).parameters)
    assert names == ["problem", *gp.evolve(onemax(), generations=0).settings]
    assert re.findall(r"^    (\w+):", inspect.getdoc(gp.evolve), re.M) == names
