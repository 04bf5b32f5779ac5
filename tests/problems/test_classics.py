import itertools
import json
import string
from statistics import median

import cloudpickle
import moocore
import numpy as np
import pytest
from deap import benchmarks

import gp
from gp import problems
from gp.problems.catalogue import CATALOGUE

OURS = "onemax text knapsack queens tsp royal-road trap nk rules sphere rosenbrock zdt1"


@pytest.mark.parametrize("name", OURS.split())
def test_the_catalogue_runs_pickles_and_draws(name):
    problem = CATALOGUE[name].build()
    settings = {"generations": 3, "population": 20, "seed": 1}
    result = gp.evolve(problem, **settings, n_jobs=1)
    twin = gp.evolve(cloudpickle.loads(cloudpickle.dumps(problem)), **settings, n_jobs=2)
    assert result.history == twin.history
    assert problem.evaluate([result.best]).ravel() == pytest.approx(result.fitness)
    assert problem.name
    if problem.view:
        assert json.loads(json.dumps(problem.view(result.best)))["kind"]


def test_catalogue_sizes_and_files():
    assert CATALOGUE["queens"].build(size=5).genome.length == 5
    assert CATALOGUE["multiplier"].build(size=1).target == 4 * 2  # cases times outputs
    assert CATALOGUE["nk"].build(size=2).genome.length == 2
    for name, arguments in [("queens", {"file": "x"}), ("rules", {"size": 3})]:
        with pytest.raises(ValueError, match="was given"):
            CATALOGUE[name].build(**arguments)


def test_landscapes():
    assert problems.onemax(3).evaluate(["101"]) == 2
    assert problems.royal_road(3, 2).evaluate(["111011"]) == 4
    assert problems.trap(1, 3).evaluate(["000", "010", "110", "111"]).tolist() == [2, 1, 0, 3]


@pytest.mark.parametrize("k", [0, 2])
def test_nk_bits_interact_with_their_k_neighbours(k):
    singles = np.eye(8, dtype=int)
    evaluate = problems.nk(8, k).evaluate
    joint = evaluate(singles[0] + singles[1:]) - evaluate(singles[1:])
    alone = evaluate(singles[:1]) - evaluate([[0] * 8])
    assert (abs(joint - alone) > 1e-12).tolist() == [min(i, 8 - i) <= k for i in range(1, 8)]


@pytest.mark.parametrize(
    "name", ["sphere", "rastrigin", "rosenbrock", "ackley", "zdt1", "zdt2", "zdt3"]
)
def test_real_functions_against_deap(name):
    points = np.random.default_rng(1).random((5, 6)).tolist()
    expected = np.squeeze([getattr(benchmarks, name)(point) for point in points])
    assert getattr(problems, name)(6).evaluate(points) == pytest.approx(expected)


def test_zdt1_nears_its_true_front():
    front = gp.evolve(problems.zdt1(), generations=150, seed=1).front
    volume = moocore.hypervolume([each.fitness.values for each in front], ref=[1.1, 1.1])
    assert volume > 0.99 * (1.21 - 1 / 3)


def test_text():
    assert problems.match_text("pecan").evaluate(["peach"]) == 2
    sentence = "There is grandeur in this view of life, with its several powers..."
    for problem, budget in [
        (problems.match_text("i love rl"), 10_000),
        (problems.match_text(sentence, string.ascii_letters + " ,."), 150_000),
    ]:
        results = [gp.evolve(problem, seed=seed) for seed in range(5)]
        assert {result.stopped_by for result in results} == {"target"}
        assert median(result.evaluations for result in results) < budget


@pytest.mark.parametrize("repair", [True, False])
def test_the_textbook_knapsack(repair):
    problem = problems.knapsack([15, 3, 2, 5, 9, 20], [15, 7, 10, 5, 8, 17], 30, repair=repair)
    assert problem.evaluate(["100110", "001110", "111111"]).tolist() == [28, 23, 0]
    assert gp.evolve(problem, generations=10, seed=1).fitness == 40
    assert ("greedy_repair" in repr(problem)) == repair


@pytest.mark.parametrize("seed", range(3))
def test_knapsack_against_dynamic_programming(seed):
    weights, bonuses = np.random.default_rng(seed).integers(1, 100, (2, 80))
    best = np.zeros(1001)
    for weight, value in zip(weights, weights + bonuses // 5, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    problem = problems.knapsack(weights, weights + bonuses // 5, 1000)
    result = gp.evolve(problem, generations=100, seed=seed)
    assert best[-1] >= result.fitness >= 0.995 * best[-1]
    assert (np.array(result.population) @ weights <= 1000).all()


def test_knapsack_edges():
    def best(*arguments):
        return gp.evolve(problems.knapsack(*arguments), generations=2, seed=1).best

    assert best([0.1, 0.2, 0.25], [1, 1, 1], 0.3) == [1, 1, 0]
    assert best([0, 5], [1, 1], 0) == [1, 0]
    assert best([2**52, 1], [2, 1], 2**52) == [1, 0]


def attacks(columns):
    pairs = itertools.combinations(enumerate(columns), 2)
    return sum(abs(a - b) == abs(x - y) for (a, x), (b, y) in pairs)


def test_queens():
    boards = list(itertools.permutations(range(6)))
    assert problems.queens(6).evaluate(boards).tolist() == list(map(attacks, boards))
    for problem in (
        problems.queens(1),
        problems.queens(100),
        problems.queens(20, local_search=False),
    ):
        assert attacks(gp.evolve(problem, seed=1).best) == 0
    assert gp.evolve(problems.queens(3), generations=3, seed=1).fitness == 1


@pytest.mark.parametrize("count", [1, 2, 3, 4, 8])
@pytest.mark.parametrize("symmetric", [True, False])
def test_tsp_against_brute_force(count, symmetric):
    distances = np.random.default_rng(count).random((count, count))
    distances = distances + distances.T if symmetric else distances
    tours = [(0, *rest) for rest in itertools.permutations(range(1, count))]
    shortest = min(sum(distances[tour[i - 1], tour[i]] for i in range(count)) for tour in tours)
    result = gp.evolve(problems.tsp(distances), generations=5, seed=1)
    assert result.fitness == pytest.approx(shortest)
    assert np.shape(result.problem.view(result.best)["points"]) == (count, 2)


@pytest.mark.parametrize("symmetric", [True, False])
def test_local_search_only_shortens(symmetric):
    rng = np.random.default_rng(1)
    distances = rng.integers(0, 9, (40, 40))  # many ties, and no triangle inequality
    problem = problems.tsp(distances + distances.T * symmetric)
    for _ in range(30):
        tour = rng.permutation(40).tolist()
        shorter = problem.local_search(tour, genome=problem.genome)
        assert problem.evaluate([shorter]) < problem.evaluate([tour]) / 2


def test_tsp_on_a_grid():
    points = np.array(list(itertools.product(range(12), repeat=2)))
    problem = problems.tsp(np.linalg.norm(points[:, None] - points, axis=2))
    assert gp.evolve(problem, generations=20, seed=1).fitness == pytest.approx(144)
    drawn = np.array(problem.view(list(range(144)))["points"])
    assert np.linalg.norm(drawn[0] - drawn[-1]) == pytest.approx(11 * 2**0.5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: problems.knapsack([1, 2], [1], 3), "as many as the 2 weights"),
        (
            lambda: problems.knapsack([1, -2], [1, 1], 3),
            r"weights\[1\] must be finite and at least",
        ),
        (lambda: problems.tsp([[0, 1]]), "square"),
        (lambda: problems.tsp([[0, np.nan], [1, 0]]), r"distances\[0, 1\]"),
        (lambda: problems.match_text(""), "at least one letter"),
        (lambda: problems.match_text("abc", "ab"), "'c' is not in the alphabet"),
        (lambda: problems.nk(4, 4), "k must be from 0 to 3"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
