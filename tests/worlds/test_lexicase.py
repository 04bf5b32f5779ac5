import random
from functools import partial
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from deap import tools

import gp

DRAWS = 4000


def shares(picks, count):
    return np.bincount(picks, minlength=count) / len(picks)


def deap_shares(select, values, direction):
    weights = (1.0 if direction == "max" else -1.0,) * values.shape[1]
    individuals = [
        SimpleNamespace(place=place, fitness=SimpleNamespace(values=row, weights=weights))
        for place, row in enumerate(values.tolist())
    ]
    random.seed(0)
    return shares([each.place for each in select(individuals, DRAWS)], len(values))


@pytest.mark.parametrize("direction", ["min", "max"])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (gp.lexicase(), tools.selLexicase),
        (gp.epsilon_lexicase(1), partial(tools.selEpsilonLexicase, epsilon=1)),
    ],
)
def test_parents_are_drawn_as_deap_draws_them(ours, theirs, direction):
    values = np.random.default_rng(1).integers(0, 4, (7, 4))[[0, 0, 0, 1, 2, 2, 3, 4, 5, 6]]
    expected = deap_shares(theirs, values, direction)
    found = shares(ours(values, DRAWS, direction, seed=0), len(values))
    np.testing.assert_array_equal(found > 0, expected > 0)
    np.testing.assert_allclose(found, expected, atol=0.03)


def test_the_default_epsilon_is_each_cases_median_absolute_deviation():
    values = np.random.default_rng(2).normal(size=(12, 4)) * [1, 100, 0.01, 5]
    deviations = np.median(np.abs(values - np.median(values, axis=0)), axis=0)
    expected = deap_shares(partial(tools.selEpsilonLexicase, epsilon=1), values / deviations, "min")
    found = shares(gp.epsilon_lexicase()(values, DRAWS, "min", seed=0), len(values))
    np.testing.assert_allclose(found, expected, atol=0.03)


@pytest.mark.parametrize("select", [gp.lexicase(), gp.epsilon_lexicase()])
def test_nan_is_never_chosen_over_a_number_and_infinity_is_just_bad(select):
    values = [[np.nan, 0], [1, 5], [np.inf, np.inf], [5, 1]]
    assert set(select(values, 200, "min", seed=0)) == {1, 3}
    assert set(select([[np.nan, 0], [1, np.nan]], 50, "min", seed=0)) == {0, 1}


def test_every_form_of_fitness_gives_the_same_run():
    forms = [
        lambda bits: [1 - bit for bit in bits],
        gp.batch(lambda rows: 1 - rows),
        numba.njit(lambda row: 1 - row),
    ]
    problems = [gp.Problem(gp.Bits(20), gp.cases(form), "min", target=0) for form in forms]
    results = [gp.evolve(problem, select=gp.lexicase(), seed=0) for problem in problems]
    assert results[0].history == results[1].history == results[2].history
    assert results[0].best == [1] * 20
    assert problems[2].evaluate([[0] * 15 + [1] * 5]).tolist() == [15]


def test_those_that_break_a_constraint_are_not_parents():
    problem = gp.Problem(gp.Bits(8), gp.cases(list), "max", constraints=lambda bits: sum(bits) <= 4)
    *_, last = gp.Evolution(problem, select=gp.lexicase(), generations=3, seed=0)
    assert max(map(sum, last.parents)) == 4


def test_lexicase_without_cases_is_refused():
    with pytest.raises(ValueError, match=r"gp\.cases"):
        gp.evolve(gp.problems.onemax(10), select=gp.lexicase())
