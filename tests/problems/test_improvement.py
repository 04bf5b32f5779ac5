import numpy as np
import pytest

import gp

X = np.linspace(0.1, 1, 40)
PSET = gp.PrimitiveSet(["x"], ["+", "*", "exp", "log"], constants=(-2, 2))


@pytest.mark.parametrize("genome", [gp.Trees, gp.Cartesian])
def test_the_front_states_true_errors_and_costs(genome):
    problem = gp.problems.improvement(
        PSET, "exp(x)", X, costs={"exp": 30, "log": 30}, genome=genome
    )
    front = gp.evolve(problem, generations=30, seed=0).front
    assert front[0].fitness.values == (0, 30)
    for program in front:
        error, cost = program.fitness.values
        text = program.prefix()
        assert error == pytest.approx(np.sqrt(np.mean((program(X) - np.exp(X)) ** 2)), abs=1e-12)
        assert cost == text.count("(") + 29 * (text.count("exp") + text.count("log"))
    assert len(front) > 2


def test_constants_are_fitted_and_waste_is_dropped():
    problem = gp.problems.improvement(PSET, "exp(log(x) + 1.5) + x", X)
    front = gp.evolve(problem, generations=10, seed=0).front
    [scaled] = [program for program in front if program.fitness.values[1] == 1]
    assert scaled(1.0) == pytest.approx(np.exp(1.5) + 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"X": X - 0.5}, "not on row 0"), ({"X": X, "costs": {"exq": 1}}, "Did you mean 'exp'")],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gp.problems.improvement(PSET, "log(x)", **arguments)
