import numpy as np
import pytest

import gp
from gp.engine.population import Population


def onemax(fitness=sum, **options):
    return gp.Problem(gp.Bits(60), fitness, "max", **options)


def test_without_migration_islands_are_independent_runs_and_the_best_is_kept():
    settings = {"population": 10, "generations": 25}
    together = gp.evolve(onemax(), islands=3, migration=None, seed=7, **settings)
    seeds = np.random.SeedSequence(7).generate_state(3, np.uint64).tolist()
    apart = [gp.evolve(onemax(), seed=seed, **settings) for seed in seeds]
    assert together.population == [each for run in apart for each in run.population]
    for column, pooled in {"best": np.max, "evaluations": np.sum, "mean": np.mean}.items():
        expected = pooled([run.history.select(column) for run in apart], axis=0)
        assert together.history.select(column) == pytest.approx(expected)
    assert together.fitness == sum(together.best) == max(run.fitness for run in apart)


def test_the_best_replace_the_worst_of_the_next_island():
    def island(*costs):
        table = np.array(costs, float)[:, None]
        return Population(np.array(costs), table, np.zeros(3), table[:, :0], (-1.0,))

    settled = gp.ring(migrants=1).migrate([island(3, 1, 2), island(4, 6, 5), island(9, 8, 7)])
    assert [sorted(each.genes) for each in settled] == [[1, 2, 7], [1, 4, 5], [4, 7, 8]]


def test_migrants_travel_one_island_in_each_interval():
    frozen = {"crossover": None, "mutate": None, "population": 8, "islands": 4, "seed": 2}
    problem = gp.Problem(gp.Reals(1, 0, 1), sum, "max")
    target_reached = [
        (now.number, sum(now.best in now.population[at : at + 8] for at in range(0, 32, 8)))
        for now in gp.Evolution(problem, migration=gp.ring(3, 1), generations=11, **frozen)
    ]
    assert target_reached == [(0, 1), (3, 1), (6, 2), (9, 3), (11, 4)]


@pytest.mark.parametrize("limit", [1, 25, 31, 777])
def test_the_budget_of_evaluations_is_exact(limit):
    seen = []
    problem = onemax(lambda bits: seen.append(sum(bits)) or seen[-1])
    result = gp.evolve(problem, islands=3, population=10, max_evaluations=limit, seed=1)
    assert (result.evaluations, len(seen), result.fitness) == (limit, limit, max(seen))


def test_patience_and_the_target():
    result = gp.evolve(onemax(), islands=2, population=10, patience=7, seed=1)
    best = result.history.select("best")
    assert (result.stopped_by, best.index(best[-1])) == ("patience", len(best) - 8)
    result = gp.evolve(onemax(target=50), islands=2, seed=1)
    assert result.stopped_by == "target" and sum(result.best) >= 50


@pytest.mark.parametrize("population", [1, 2])
def test_tiny_islands_keep_their_size(population):
    result = gp.evolve(onemax(), islands=3, population=population, generations=22)
    assert len(result.population) == 3 * population


def test_the_front_is_that_of_all_islands():
    seen = []
    problem = gp.Problem(gp.Integers(2, 0, 99), lambda x: seen.append(x) or x, ("min", "min"))
    result = gp.evolve(problem, islands=3, population=4, generations=3, seed=1)
    expected = {
        tuple(a) for a in seen if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in seen)
    }
    assert set(map(tuple, result.front)) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"islands": 0}, "islands must be at least 1"),
        ({"migration": gp.ring()}, "needs islands"),
        ({"islands": 2, "migration": 5}, "gp.ring"),
        ({"islands": 2, "initial": [[1]]}, "60 genes"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        gp.Evolution(onemax(), **settings)


def test_ask_is_for_one_population():
    with pytest.raises(ValueError, match="leave islands out"):
        gp.Evolution(onemax(), islands=2).ask()
