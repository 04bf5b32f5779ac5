"""One short run of each kind, which `.ci/run` repeats on the oldest and the newest Python."""

import random

import numba
import numpy as np
import pytest

import gp


def leaky(x):
    return x if x > 0 else 0.1 * x


def error(program):
    return abs(program(2.0) - 6) + abs(program(3.0) - 12)


def forward(state):
    state[0] += 1


def stumble(state):
    state[0] += random.choice([2])


def distance(state):
    return abs(state[0] - 5)


def test_a_genetic_algorithm():
    assert sum(gp.evolve(gp.Problem(gp.Bits(20), sum, "max", target=20), seed=0).best) == 20


@pytest.mark.parametrize("fitness", [error, numba.njit(error)], ids=["plain", "compiled"])
def test_trees(fitness):
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["+", "*", leaky]))
    best = gp.evolve(gp.Problem(trees, fitness, "min", target=0), seed=0).best
    assert best(np.array([2.0, 3.0])).tolist() == [6, 12]


def test_a_world_with_a_compiled_action_and_one_in_python():
    world = gp.World([[0]], [forward, stumble, gp.sequence(2)])
    with pytest.warns(gp.SlowPrimitiveWarning, match="stumble") as caught:
        best = gp.evolve(gp.Problem(world, world.total(distance), "min", target=0), seed=0).best
    assert len(caught) == 1
    assert str(best).count("forward") + 2 * str(best).count("stumble") == 5


def test_a_formula():
    X = np.random.default_rng(0).uniform(1, 2, (50, 2))
    y = 2.5 * X[:, 0] / X[:, 1]
    model = gp.SymbolicRegressor(generations=10, random_state=0, n_jobs=1).fit(X, y)
    np.testing.assert_allclose(model.predict(X), y)
