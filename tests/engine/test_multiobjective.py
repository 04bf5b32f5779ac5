import itertools

import numpy as np
import pytest
from deap import tools

import gp
from gp.engine import pareto
from gp.engine.individuals import Fitness, with_fitness


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("seed", range(10))
def test_nsga2_keeps_those_that_deap_keeps(seed, objectives):
    values = np.random.default_rng(seed).random((120, objectives)).tolist()
    direction, weights = ("min", "max", "min")[:objectives], (-1, 1, -1)[:objectives]
    crowd = [with_fitness([index], Fitness(weights, row)) for index, row in enumerate(values)]
    kept = {index for [index] in tools.selNSGA2(crowd, 60)}
    ours = set(gp.nsga2()(values[:60], values[60:], direction))
    # They may differ only among the ends of the last front, which tie.
    assert all(crowd[index].fitness.crowding_dist == np.inf for index in kept ^ ours)


@pytest.mark.parametrize("constraints", [None, lambda bits: sum(bits) - 3])
def test_the_front_is_the_true_one(constraints):
    prices, weights = np.random.default_rng(1).integers(1, 50, (2, 7))

    def objectives(bits):
        return int(prices @ bits), int(weights @ bits)

    allowed = [b for b in itertools.product((0, 1), repeat=7) if not constraints or sum(b) <= 3]
    points = set(map(objectives, allowed))
    true = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)}
    problem = gp.Problem(gp.Bits(7), objectives, ("max", "min"), constraints=constraints)
    result = gp.evolve(problem, generations=30, seed=1)
    assert [bits.fitness.values for bits in result.front] == sorted(true, reverse=True)
    assert result.fitness == max(true)


def test_a_long_front_is_thinned_evenly():
    problem = gp.Problem(gp.Reals(1, 0, 1), lambda x: (x[0], x[0]), ("min", "max"))
    front = np.ravel(gp.evolve(problem, generations=30, seed=1).front)
    assert len(front) == 100
    assert np.diff([0, *front, 1]).max() < 0.025


def test_a_target_for_one_of_two_objectives():
    problem = gp.Problem(gp.Bits(20), lambda b: (sum(b), sum(b)), ("min", "max"), (None, 20))
    result = gp.evolve(problem, seed=1)
    assert (result.stopped_by, result.front[-1]) == ("target", [1] * 20)


def test_the_best_meets_a_target_of_several_objectives_also_in_files(tmp_path):
    problem = gp.Problem(gp.Bits(10), lambda b: (-sum(b), sum(b) - 10), ("max", "max"), (-3, -7))
    start = [[1] * ones + [0] * (10 - ones) for ones in (1, 3, 5)]
    result = gp.evolve(problem, initial=start, population=3, checkpoint=tmp_path / "run.ckpt")
    assert (result.stopped_by, result.front) == ("target", start)
    gp.save(result, tmp_path / "run.json")
    for each in result, gp.load(tmp_path / "run.json"), gp.read_checkpoint(tmp_path / "run.ckpt"):
        assert (str(each.best), each.fitness) == (str(start[1]), (-3, -7))


def test_infinite_objectives_are_ranked():
    values = [(np.inf, 0), (0, np.inf), (np.inf, np.inf), (1, 1), (np.nan, 0), (2, 2)]
    assert set(gp.nsga2()(values[:3], values[3:], ("min", "min"))) == {0, 1, 3}


def test_named_objectives_last_through_files(tmp_path):
    direction = {"ones": "max", "first": "min"}
    problem = gp.Problem(gp.Bits(4), lambda bits: (sum(bits), bits[0]), direction).replace()
    result = gp.evolve(problem, generations=2, checkpoint=tmp_path / "run.ckpt", seed=1)
    assert [each.fitness.values for each in result.front] == [(4, 1), (3, 0)]
    gp.save(result, tmp_path / "run.json")
    for holder in gp.load(tmp_path / "run.json").problem, gp.read_checkpoint(tmp_path / "run.ckpt"):
        assert list(holder.objectives) == ["ones", "first"]


def test_more_objectives_than_moocore_takes_give_the_same_fronts():
    costs = np.random.default_rng(0).integers(5, size=(60, 3)).astype(float)
    wide = np.tile(costs, 90)
    assert pareto.ranks(wide).tolist() == pareto.ranks(costs).tolist()
    assert wide[pareto.front(wide, 60), :3].tolist() == costs[pareto.front(costs, 60)].tolist()


def dtlz2(x, objectives=5):
    angles, radius = x[:, : objectives - 1] * np.pi / 2, np.square(x[:, objectives - 1 :] - 0.5)
    ones = np.ones((len(x), 1))
    cosines = np.hstack((ones, np.cos(angles).cumprod(axis=1)))
    return cosines * np.hstack((np.sin(angles), ones)) * (1 + radius.sum(axis=1, keepdims=True))


def test_many_objectives_of_any_scale_are_spread_over_the_true_front():
    scales = np.array([1, -10, 100, 1e-3, 1])
    directions = ["min" if scale > 0 else "max" for scale in scales]
    problem = gp.Problem(gp.Reals(10, 0, 1), gp.batch(lambda x: dtlz2(x) * scales), directions)
    result = gp.evolve(problem, generations=50, seed=1)
    front = np.array([each.fitness.values for each in result.front]) / scales
    sphere = abs(np.random.default_rng(0).normal(size=(500, 5)))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    assert result.settings["survive"] == gp.nsga3() and len(front) == 200
    assert np.linalg.norm(sphere[:, None] - front, axis=2).min(axis=1).mean() < 0.19
    assert (np.diff(np.array(result.history.select("best")) / scales, axis=0) <= 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_nsga3_keeps_whole_fronts_first(seed):
    values = np.random.default_rng(seed).integers(6, size=(80, 4)).astype(float)
    values[:3, 0], values[3, 1] = np.nan, np.inf
    crowd = [with_fitness([i], Fitness([-1] * 4, row)) for i, row in enumerate(values)][3:]
    *whole, last = ({i for [i] in front} for front in tools.sortNondominated(crowd, 40))
    kept = gp.nsga3()(values[:40], values[40:], ["min"] * 4)
    assert len(set(kept)) == 40 and set().union(*whole) <= set(kept) <= last.union(*whole)


def test_the_hypervolume_counts_the_dominated_cells():
    prices = np.random.default_rng(1).integers(4, size=(3, 6))
    problem = gp.Problem(gp.Bits(6), lambda bits: prices @ bits, ("max", "min", "max"))
    result = gp.evolve(problem, generations=3, seed=1)
    front = [each.fitness.values for each in result.front]
    cells = itertools.product(range(2, 20), range(9), range(1, 20))
    count = sum(any(x <= a and y >= b and z <= c for a, b, c in front) for x, y, z in cells)
    assert result.hypervolume((1, 9, 0)) == count > 0
    assert result.hypervolume((99, 9, 0)) == 0
    with pytest.raises(ValueError, match="each of 3 objectives"):
        result.hypervolume((1, 9))
