"""Lexicase on populations of several words, against every order of the cases."""

from itertools import permutations

import numpy as np
import pytest

import gp

DRAWS = 40_000


@pytest.mark.parametrize(("levels", "epsilon"), [(4, 0), (4, 1), (30, 0), (30, 12)])
def test_chances_are_those_of_brute_force(levels, epsilon):
    errors = np.random.default_rng(levels).integers(levels, size=(200, 5))
    errors = errors[errors.sum(axis=1) >= 2 * levels - 2]  # so that nobody wins them all
    expected = np.zeros(len(errors))
    for order in permutations(range(5)):
        pool = np.arange(len(errors))
        for case in order:
            pool = pool[errors[pool, case] <= errors[pool, case].min() + epsilon]
        expected[pool] += 1 / len(pool) / 120
    picks = gp.epsilon_lexicase(epsilon)(errors, DRAWS, "min", seed=1)
    found = np.bincount(picks, minlength=len(errors)) / DRAWS
    assert len(np.unique(errors, axis=0)) > 64
    assert ((found > 0) == (expected > 0)).all()
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("epsilon", [0.02, 0.4])
def test_a_large_population_is_filtered_by_sorted_errors_to_the_same_pools(epsilon):
    errors = np.random.default_rng(0).dirichlet([1, 1, 1], 1100).round(3)
    errors[::50, 0] = np.inf
    expected = np.zeros(len(errors))
    for order in permutations(range(3)):
        pool = np.arange(len(errors))
        for case in order:
            pool = pool[errors[pool, case] <= errors[pool, case].min() + epsilon]
        expected[pool] += 1 / len(pool) / 6
    picks = gp.epsilon_lexicase(epsilon)(errors, 2 * DRAWS, "min", seed=1)
    found = np.bincount(picks, minlength=len(errors)) / (2 * DRAWS)
    assert ((found > 0) == (expected > 0)).all()
    assert found == pytest.approx(expected, rel=0.05, abs=0.002)
