from collections import defaultdict

import numba
import numpy as np
import pytest

import gp


def noisy_sum(bits, rng):
    return sum(bits) + np.dot(rng.normal(0, 1, len(bits)), bits)


def onemax(fitness=noisy_sum, **options):
    return gp.Problem(gp.Bits(20), fitness, "max", **{"noisy": True, **options})


def test_each_generation_has_its_own_common_random_numbers():
    draws = defaultdict(list)

    def fitness(bits, generation, rng):
        draws[generation].append(rng.random())
        return sum(bits)

    result = gp.evolve(onemax(fitness, validation=sum), population=10, generations=5, seed=1)
    assert list(draws) == list(range(6))
    assert all(len(set(each)) == 1 and len(each) == 10 for each in draws.values())
    assert len({each[0] for each in draws.values()}) == 6
    assert result.fitness == sum(result.best)


@pytest.mark.parametrize("survive", [gp.elitist(2), gp.mu_plus_lambda(), gp.steady_state()])
def test_survivors_and_unchanged_children_are_scored_again(survive):
    problem = onemax(lambda bits, generation: sum(bits) - 100 * generation)
    for now in gp.Evolution(problem, survive=survive, population=10, generations=4, mutate=None):
        assert len(now.population) == 10
        for each in now.population:
            assert each.fitness.values == (sum(each) - 100 * now.number,)


def test_the_best_is_not_the_luckiest():
    problem = onemax(validation=100)
    result = gp.evolve(problem, population=30, generations=30, seed=1)
    assert result.fitness == problem.evaluate([[0] * 20, result.best])[1]
    assert result.fitness == pytest.approx(sum(result.best), abs=1.5)
    luckiest = max(result.history.select("mean"))
    assert luckiest > result.fitness + 2


def test_a_batch_gets_the_instances_that_a_plain_fitness_does():
    def plain(bits, rng):
        return sum(bits) * rng.integers(1, 9)

    batched = gp.batch(lambda table, rng: table.sum(axis=1) * rng.integers(1, 9))
    first, second = (gp.evolve(onemax(each), generations=4, seed=1) for each in (plain, batched))
    assert first.history == second.history


@pytest.mark.parametrize("islands", [None, 2])
@pytest.mark.parametrize("limit", [5, 25, 30, 55, 400])
def test_evaluations_are_the_real_calls_validation_included(limit, islands):
    calls = []
    problem = onemax(lambda bits, rng: calls.append(1) or noisy_sum(bits, rng))
    result = gp.evolve(problem, population=20, max_evaluations=limit, islands=islands, seed=1)
    assert result.evaluations == len(calls) == limit


def test_a_noisy_front_holds_validated_values():
    problem = gp.Problem(
        gp.Reals(1, 0, 1), lambda x, rng: (x[0] + rng.normal(), -x[0]), ("min", "min"), noisy=True
    )
    front = gp.evolve(problem, population=20, generations=5, seed=1).front
    assert len(front) > 2
    assert problem.evaluate(front).tolist() == [list(each.fitness.values) for each in front]


def test_told_scores_end_with_a_round_of_copies_of_the_latest_best():
    run = gp.Evolution(onemax(None, validation=4), population=6, generations=2, seed=1)
    for luck in (100, 0, 50):
        run.tell([sum(bits) + luck for bits in run.ask()])
    leader = max(run.result.population, key=sum)
    assert not run.done and run.ask() == [leader] * 4
    assert run.tell([1, 2, 3, 6]).fitness == 3
    assert (run.stopped_by, run.result.best, run.result.fitness) == ("generations", leader, 3)


@pytest.mark.parametrize("limit", [3, 22, 25])
def test_the_last_round_is_within_the_budget_and_outlasts_the_process(limit, tmp_path):
    problem, told = onemax(None, validation=4), []
    settings = {"population": 6, "max_evaluations": limit, "seed": 1, "resume": True}
    for _ in range(10):
        if (run := gp.Evolution(problem, checkpoint=tmp_path / "run.ckpt", **settings)).done:
            break
        run.tell(scores := [len(told) + index for index, _ in enumerate(run.ask())])
        run.close()
        told += scores
    assert (run.stopped_by, run.result.evaluations, len(told)) == ("evaluations", limit, limit)
    assert run.result.fitness == np.mean(told[-min(4, limit // 2) :])


def test_a_validation_function_validates_told_scores():
    run = gp.Evolution(onemax(None, validation=sum), population=6, generations=2, seed=1)
    while not run.done:
        run.tell([sum(bits) + 100 for bits in run.ask()])
    assert run.result.fitness == sum(run.result.best)


@pytest.mark.parametrize("islands", [None, 2])
@pytest.mark.parametrize("limit", [20, 29])
def test_a_budget_too_small_for_a_generation_still_validates(limit, islands):
    problem = onemax()
    result = gp.evolve(problem, population=20, max_evaluations=limit, islands=islands, seed=1)
    assert result.fitness == pytest.approx(problem.evaluate([result.best])[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noisy": False}, "takes rng.*add noisy=True"),
        ({"cache": True}, "lucky"),
        ({"validation": 0}, "validation must be at least 1"),
        ({"on_error": "ignore"}, "'raise' or 'last'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        onemax(**options)


def fragile(row):
    if row[0] == 1:
        raise ValueError("the first bit is set")
    return float(np.sum(np.asarray(row)))


FRAGILE = {
    "plain": fragile,
    "compiled": numba.njit(fragile),
    "batch": gp.batch(lambda table: [fragile(row) for row in table]),
    "cases": gp.cases(lambda bits: [fragile(bits), 0]),
}


@pytest.mark.parametrize("form", FRAGILE)
def test_failures_can_rank_last(form):
    settings = {"population": 10, "generations": 10, "seed": 1}
    as_nan = onemax(lambda bits: np.nan if bits[0] else sum(bits), noisy=False)
    result = gp.evolve(onemax(FRAGILE[form], noisy=False, on_error="last"), **settings)
    assert result.history == gp.evolve(as_nan, **settings).history


@pytest.mark.parametrize("form", ["plain", "compiled"])
def test_a_failure_names_its_individual_and_keeps_the_best(form):
    problem, start = onemax(FRAGILE[form], noisy=False), [[0] * 20, [0] + [1] * 19, [1] * 20]
    with pytest.raises(ValueError, match="the first bit") as caught:
        gp.evolve(problem, initial=start)
    assert str([1] * 20) in caught.value.__notes__[0]
    assert caught.value.result.best == start[1]


def test_a_run_in_which_everything_fails_says_so():
    with pytest.raises(ValueError, match="or raised"):
        gp.evolve(onemax(lambda bits: 1 / 0, on_error="last"), generations=1)


def test_a_fitness_may_keep_its_generator_or_spawn_from_it():
    kept, spawned = [], set()

    def fitness(bits, rng, generation):
        kept.append(rng)
        spawned.add(tuple(rng.spawn(1)[0].random() for _ in range(2)))
        return sum(bits)

    problem = gp.Problem(gp.Bits(4), fitness, "max", noisy=True, validation=lambda bits: 0)
    gp.evolve(problem, population=5, generations=0, seed=3)
    expected = np.random.default_rng(np.random.SeedSequence(3, spawn_key=(0, 0)))
    assert spawned == {tuple(child.random() for child in expected.spawn(2))}
    assert [rng.random() for rng in kept] == [expected.random()] * 5
