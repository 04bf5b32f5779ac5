"""Constraints, repair and local search."""

import math

import pytest

import gp


def onemax(**options):
    return gp.Problem(gp.Bits(20), sum, "max", **options)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda bits: sum(bits) - 3,
        lambda bits: [-1, sum(bits) - 3],
        gp.batch(lambda table: table.sum(axis=1) - 3),
    ],
)
def test_feasible_beats_infeasible(constraint):
    result = gp.evolve(onemax(constraints=constraint), generations=30, seed=1)
    assert (result.fitness, result.feasible) == (3, True)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda bits: sum(bits) <= 12,
        lambda bits: 0 if sum(bits) <= 12 else math.nan,
        lambda bits: (sum(bits) <= 12, -1.0),
        lambda bits: True if sum(bits) <= 12 else sum(bits) - 12,
    ],
)
def test_true_meets_a_constraint_also_among_numbers_and_nan_does_not(constraint):
    result = gp.evolve(onemax(constraints=constraint), generations=10, seed=1)
    assert (result.fitness, result.feasible) == (12, True)


def test_a_constraint_that_nothing_meets():
    result = gp.evolve(onemax(constraints=lambda bits: sum(bits) + 1), generations=30, seed=1)
    assert (result.feasible, result.violation, result.best) == (False, 1, [0] * 20)
    assert "feasible=False" in repr(result)


def test_the_fitness_sees_only_repaired_individuals():
    def clear_first(bits):
        return [0, *bits[1:]]

    problem = gp.Problem(
        gp.Bits(8), lambda bits: sum(bits) / (1 - bits[0]), "max", repair=clear_first
    )
    result = gp.evolve(problem, initial=[[1] * 8], generations=10, seed=1)
    assert result.best == [0] + [1] * 7
    assert "repair=clear_first" in repr(problem)


@pytest.mark.parametrize("cache", [False, True])
@pytest.mark.parametrize(("learning", "inherited"), [("lamarckian", True), ("baldwinian", False)])
def test_learning(learning, inherited, cache):
    problem = onemax(local_search=lambda bits: [1] * 10 + bits[10:], learning=learning, cache=cache)
    result = gp.evolve(problem, generations=5, seed=1)
    assert all(bits[:10] == [1] * 10 for bits in result.population) == inherited
    assert all(bits.fitness.values == (10 + sum(bits[10:]),) for bits in result.population)
    assert result.fitness == sum(result.best)


@pytest.mark.parametrize(
    ("repair", "message"), [(list.sort, "returned None"), (lambda bits: [2] * 20, "is 2")]
)
def test_a_bad_repair_is_reported(repair, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.evolve(onemax(repair=repair))


def test_a_ready_made_problem_runs_with_one_thing_changed():
    original = gp.problems.onemax(12)
    endless = gp.evolve(original.replace(target=None), generations=40, seed=1)
    assert (endless.fitness, endless.stopped_by) == (12, "generations")
    limited = original.replace(constraints=lambda bits: sum(bits) - 4, cache=True)
    assert gp.evolve(limited, generations=20, seed=1).fitness == 4
    assert (limited.name, original.target, original.constraints) == (original.name, 12, None)
    with pytest.raises(AttributeError, match=r"replace\(constraints="):
        original.constraints = limited.constraints
    with pytest.raises(TypeError, match="cach"):
        original.replace(cach=True)
