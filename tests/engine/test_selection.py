import math
import random

import numpy as np
import pytest
from deap import tools
from scipy.stats import chi2_contingency

import gp
from gp.engine.individuals import Fitness, with_fitness

SELECTIONS = [
    gp.tournament(3),
    gp.roulette(),
    gp.roulette(gp.power_scaling(3)),
    gp.roulette(gp.sigma_scaling()),
    gp.stochastic_universal(),
    gp.rank(1.5),
    gp.truncation(0.5),
    gp.fitness_uniform(),
]


def frequencies(select, fitnesses, direction="max", draws=40_000):
    return (
        np.bincount(select(fitnesses, draws, direction, seed=1), minlength=len(fitnesses)) / draws
    )


def chances(select, fitnesses, direction="max", generations=0):
    problem = gp.Problem(gp.Integers(1, 0, 9), lambda genes: fitnesses[genes[0]], direction)
    initial = [[index] for index in range(len(fitnesses))]
    run = gp.Evolution(problem, initial=initial, population=len(initial), select=select)
    return next(iter(run)).chances


@pytest.mark.parametrize("select", SELECTIONS, ids=repr)
@pytest.mark.parametrize("direction", ["min", "max"])
@pytest.mark.parametrize(
    "fitnesses",
    [
        [3],
        [0, 0, 0],
        [-5, -1, -3],
        [math.nan, math.nan],
        [math.inf, 1, -math.inf],
        [1e308, -1e308, 0],
        [5e-324, 0, 1e-323],
    ],
)
@pytest.mark.filterwarnings("error")
def test_always_exactly_k_draws(select, fitnesses, direction):
    for count in (0, 1, 7):
        chosen = select(fitnesses, count, direction, seed=1)
        assert len(chosen) == count
        assert set(chosen) <= set(range(len(fitnesses)))
        assert chosen == select(fitnesses, count, direction, seed=1)


@pytest.mark.parametrize("select", SELECTIONS[:-1], ids=repr)
def test_the_better_is_drawn_more_often_and_nan_least(select):
    for fitnesses, direction in [([1, 9], "min"), ([-1, -9], "max"), ([2, -9], "max")]:
        better, worse = frequencies(select, fitnesses, direction)
        assert better > worse
    failed, best, other = frequencies(select, [math.nan, 1, 5], "min")
    assert failed < other <= best


@pytest.mark.parametrize("select", SELECTIONS, ids=repr)
def test_the_chances_shown_are_those_of_the_draws(select):
    fitnesses = [4, 1, 4, 9, 0, 2]
    assert chances(select, fitnesses) == pytest.approx(frequencies(select, fitnesses), abs=0.01)


@pytest.mark.parametrize(
    ("select", "expected"),
    [
        (gp.roulette(), [1, 2, 7]),
        (gp.roulette(gp.linear_scaling(2, 3)), [5, 7, 17]),
        (gp.roulette(gp.linear_scaling(1, -1.5)), [0, 0.5, 5.5]),
        (gp.roulette(gp.power_scaling(2)), [1, 4, 49]),
        (gp.roulette(gp.power_scaling(lambda generation: 2 + generation)), [1, 8, 343]),
        (gp.rank(2), [0, 1, 2]),
        (gp.rank(1.5), [0.5, 1, 1.5]),
        (gp.truncation(0.67), [0, 1, 1]),
        (gp.fitness_uniform(), [0.5, 3, 2.5]),
        (gp.tournament(2), [1, 3, 5]),
    ],
)
def test_textbook_chances(select, expected):
    assert chances(select, [1, 2, 7]) == pytest.approx(np.array(expected) / sum(expected))


def test_stochastic_universal_gives_each_its_expected_count():
    for seed in range(20):
        counts = np.bincount(gp.stochastic_universal()([1, 2, 7, 3], 10, "max", seed=seed))
        assert (abs(counts - np.array([1, 2, 7, 3]) * 10 / 13) < 1).all()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (gp.tournament(3), lambda crowd, k: tools.selTournament(crowd, k, 3)),
        (gp.roulette(), tools.selRoulette),
        (gp.stochastic_universal(), tools.selStochasticUniversalSampling),
    ],
)
def test_against_deap(ours, theirs):
    fitnesses = [3, 1, 8, 5, 2]
    crowd = [with_fitness([i], Fitness((1,), (value,))) for i, value in enumerate(fitnesses)]
    random.seed(1)
    counts = [ours(fitnesses, 5000, "max", seed=1), np.ravel(theirs(crowd, 5000))]
    assert chi2_contingency([np.bincount(each) for each in counts]).pvalue > 0.001


@pytest.mark.parametrize(
    ("survive", "expected"),
    [
        (gp.elitist(0), {3, 4, 5}),
        (gp.elitist(1), {0, 3, 5}),
        (gp.mu_plus_lambda(), {0, 2, 3}),
        (gp.mu_plus_lambda(distinct=True), {0, 3, 5}),
        (gp.steady_state(3), {0, 2, 3}),
    ],
)
def test_survival(survive, expected):
    assert set(survive([9, 1, 8], [8, math.nan, 2], "max")) == expected


def test_even_a_duplicate_outlives_nan():
    assert set(gp.mu_plus_lambda(distinct=True)([1, 1], [math.nan] * 2, "min")) == {0, 1}


def test_steady_state_replaces_few_and_never_with_worse():
    problem = gp.Problem(gp.Bits(30), sum, "max")
    run = gp.Evolution(problem, survive=gp.steady_state(2), population=20, generations=50, seed=1)
    scores = np.array([sorted(map(sum, generation.population)) for generation in run])
    assert (np.diff(scores, axis=0) >= 0).all()
    assert np.diff(run.history.select("evaluations")).max() == 2


@pytest.mark.parametrize(
    "make",
    [
        lambda: gp.tournament(0),
        lambda: gp.rank(3),
        lambda: gp.truncation(2),
        lambda: gp.roulette(2),
        lambda: gp.roulette(gp.power_scaling),
        lambda: gp.power_scaling(-1),
        lambda: gp.steady_state(0),
        lambda: gp.roulette(lambda merits, generation: -merits)([1, 2], 1, "max"),
    ],
)
def test_bad_arguments(make):
    with pytest.raises((TypeError, ValueError), match="must"):
        make()
