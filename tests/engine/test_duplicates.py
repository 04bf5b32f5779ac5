"""The survival that constrained problems get by default."""

import math

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp

import gp
from gp.engine.context import Context
from gp.engine.population import Population


def survivors(rows, size, infeasible=0.75):
    """`rows` hold a gene, a violation and the costs."""
    table = np.array(rows, float)
    genes, costs = table[:, :1].astype(np.int64), table[:, 2:]
    pool = Population(genes, costs, table[:, 1], costs[:, :0], (-1.0,) * costs.shape[1])
    context = Context(gp.Integers(1, 0, 99), seed=1)
    return gp.no_twins(infeasible).survive(pool[:0], pool, size, context).genes.ravel().tolist()


@pytest.mark.parametrize(("per_violation", "per_cost"), [(1, 1), (1e6, 1e-6)])
def test_spare_places_go_to_the_most_gain_for_each_unit_of_violation(per_violation, per_cost):
    rows = np.array(
        [(0, 0, 10), (1, 0, 11), (2, 1, 8), (3, 9, 1), (4, 2, 4), (5, 1, 12), (6, math.inf, 0)]
    ) * (1, per_violation, per_cost)
    assert survivors(rows, 3) == [0, 4, 2]
    assert survivors(rows, 5, infeasible=1) == [0, 4, 2, 3, 1]
    assert survivors(rows, 3, infeasible=0) == [0, 1, 2]


def test_with_two_objectives_only_those_beyond_the_front_gain():
    rows = [(0, 0, 0, 4), (1, 0, 4, 0), (2, 0, 5, 5), (3, 1, 4, 4), (4, 2, 1, 1)]
    assert survivors(rows, 3, infeasible=0.4) == [0, 1, 4]


def test_duplicates_come_after_the_worse_and_before_nan():
    rows = [(0, 0, 1), (0, 0, 1), (1, 0, 1), (2, 0, 9), (3, 0, math.nan)]
    assert survivors(rows, 2) == [0, 1]
    assert survivors(rows, 4) == [0, 1, 2, 0]
    assert gp.no_twins()([9, 1], [8, math.nan], "max") == [0, 2]


def covering():
    rng = np.random.default_rng(0)
    holds, prices = rng.random((30, 60)) < 0.12, rng.integers(5, 30, 60)
    uncovered = gp.batch(lambda taken: (taken @ holds.T == 0).sum(axis=1))
    cost = gp.batch(lambda taken: taken @ prices)
    return gp.Problem(gp.Bits(60), cost, "min", constraints=uncovered), holds, prices


def test_the_defaults_find_the_least_cover_and_stay_varied():
    problem, holds, prices = covering()
    least = milp(prices, integrality=1, bounds=(0, 1), constraints=LinearConstraint(holds, 1)).fun
    results = [gp.evolve(problem, generations=300, seed=seed) for seed in range(5)]
    assert all(result.feasible for result in results)
    assert np.median([result.fitness for result in results]) == pytest.approx(least)
    assert len(set(map(tuple, results[0].population))) == 100


def test_a_run_is_the_same_across_a_checkpoint_with_a_larger_budget(tmp_path):
    problem, path = covering()[0], tmp_path / "run.ckpt"
    gp.evolve(problem, generations=10, checkpoint=path, seed=1)
    resumed = gp.evolve(problem, generations=25, checkpoint=path, resume=True)
    assert resumed.history == gp.evolve(problem, generations=25, seed=1).history


def test_a_chosen_survival_keeps_the_usual_tournament():
    settings = gp.Evolution(covering()[0], survive=gp.elitist(2)).settings
    assert (settings["select"], settings["survive"]) == (gp.tournament(3), gp.elitist(2))


def test_convergence_counts_only_the_feasible():
    problem = gp.Problem(gp.Reals(2, 0, 9), sum, "min", constraints=lambda x: 4 - x[0] * x[1])
    result = gp.evolve(problem, convergence=0.01, seed=1)
    assert result.stopped_by == "converged" and result.fitness == pytest.approx(4, abs=0.02)


def test_selection_pressure_lasts_only_until_something_is_feasible():
    problem = gp.Problem(gp.Bits(200), sum, "max", constraints=lambda bits: sum(bits) - 40)
    run = [(each.feasible, each.chances) for each in gp.Evolution(problem, generations=40, seed=1)]
    assert {feasible for feasible, _ in run} == {False, True}
    assert all((np.ptp(chances) < 1e-12) == feasible for feasible, chances in run)


@pytest.mark.parametrize("islands", [None, 2])
def test_the_history_has_the_violation_of_the_best(islands):
    problem = gp.Problem(gp.Bits(200), sum, "max", constraints=lambda bits: sum(bits) - 40)
    rows = gp.evolve(problem, generations=30, islands=islands, seed=1).history
    assert [row["violation"] for row in rows] == [max(row["best"] - 40, 0) for row in rows]
    assert rows[0]["violation"] > rows[-1]["violation"]
