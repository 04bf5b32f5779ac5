import dataclasses

import numpy as np
import pytest

import gp

PROBLEM = gp.Problem(gp.Bits(60), sum, "max", target=52)


@pytest.fixture(scope="module")
def runs():
    sizes = [(size, seed) for size in (10, 30) for seed in range(5)]
    return [gp.evolve(PROBLEM, population=size, generations=25, seed=seed) for size, seed in sizes]


def best_within(run, evaluations):
    return max(row["best"] for row in run.history if row["evaluations"] <= evaluations)


def test_quartiles_are_aligned_by_evaluations(runs):
    groups = {"population=10": runs[:5], "population=30": runs[5:]}
    table = gp.compare(runs)
    assert table.equals(gp.compare(groups))
    for row in table[::7].itertuples():
        best = [best_within(run, row.evaluations) for run in groups[row.setting]]
        quartiles = [row.lower_quartile, row.median, row.upper_quartile]
        assert quartiles == np.percentile(best, [25, 50, 75]).tolist()


def test_an_interrupted_run_counts_only_as_far_as_it_got(runs):
    cut = dataclasses.replace(runs[0], history=runs[0].history[:3], stopped_by="interrupt")
    table = gp.compare([cut, *runs[1:5]])
    early = table["evaluations"] <= cut.history[-1]["evaluations"]
    assert (set(table["runs"][early]), set(table["runs"][~early])) == ({5}, {4})
    assert table["median"].iloc[-1] == np.median([run.fitness for run in runs[1:5]])
    assert set(table["interrupted"]) == {1}
    frame = gp.history_frame([cut, runs[1]])
    assert frame["interrupted"].tolist() == [True] * 3 + [False] * len(runs[1].history)


@pytest.mark.filterwarnings("ignore::gp.InfeasibleWarning")
@pytest.mark.parametrize(("direction", "sign"), [("min", 1), ("max", -1)])
def test_an_infeasible_run_is_worse_than_any_feasible_one(direction, sign, page):
    problem = gp.Problem(gp.Reals(1, 0, 9), lambda x: sign * x[0], direction)
    problem = problem.replace(constraints=lambda x: 5 - x[0])
    ends = {"never": [1, 2, 3, 4], "mostly": [1, 8, 7, 6], "always": [9, 8, 7, 6]}
    groups = {
        name: [gp.evolve(problem, initial=[[x]], population=1, generations=0) for x in values]
        for name, values in ends.items()
    }
    table = gp.compare(groups)
    assert table["setting"].tolist() == ["always", "mostly", "never"]
    assert table["feasible"].tolist() == [1, 0.75, 0]
    assert (sign * table["median"]).tolist() == [7.5, 7.5, np.inf]
    text = page(groups)
    assert text.index("always 4 of 4") < text.index("never 0 of 4 infeasible")


def test_several_objectives_get_a_column_each():
    problem = gp.Problem(gp.Bits(8), lambda bits: (sum(bits), bits[0]), ("max", "min"))
    result = gp.evolve(problem, generations=3, seed=1)
    frame = gp.history_frame(result)
    assert list(zip(frame["best_1"], frame["best_2"], strict=True)) == result.history.select("best")


def test_runs_that_cannot_be_compared_are_refused(runs):
    falling = gp.evolve(gp.Problem(gp.Bits(4), sum, "min"), generations=1)
    with pytest.raises(ValueError, match="share a measure and a direction"):
        gp.compare([runs[0], falling])
    with pytest.raises(ValueError, match="must not be empty"):
        gp.compare({"none": []})


def ending_at(problem, starts):
    return [gp.evolve(problem, initial=[x], population=1, generations=0) for x in starts]


def test_the_verdict_is_a_rank_test_with_an_effect_size(page):
    problem = gp.Problem(gp.Reals(1, 0, 99), sum, "max")
    ends = {"low": [1, 2, 3, 4, 5], "high": [20, 30, 40, 50, 60], "near": [10, 25, 35, 45, 55]}
    groups = {name: ending_at(problem, [[x] for x in xs]) for name, xs in ends.items()}
    final = gp.compare(groups).groupby("setting", sort=False).last()
    assert final["verdict"].tolist() == ["worse", "best", "undecided"]
    assert final["effect_size"].tolist() == [0, 0.5, 0.4]
    # 2 of the 252 orders are as extreme as that of "low", and Holm doubles the smaller p-value.
    assert final["p_value"].tolist() == pytest.approx([4 / 252, np.nan, 174 / 252], nan_ok=True)
    assert "high ranks first, but these runs cannot tell it from near" in page(groups)


def test_runs_that_reach_the_target_are_ranked_by_their_evaluations():
    easy = PROBLEM.replace(target=48)
    groups = {
        size: [gp.evolve(easy, population=size, generations=40, seed=seed) for seed in range(5)]
        for size in (1, 400, 20)
    }
    final = gp.compare(groups).groupby("setting", sort=False).last()
    assert final["verdict"].tolist() == ["worse", "worse", "best"]
    for size, row in zip(groups, final.itertuples(), strict=True):
        reached = sum(run.fitness >= 48 for run in groups[size])
        spent = sum(run.evaluations for run in groups[size])
        assert row.reached_target == reached / 5
        assert row.evaluations_to_target == (spent / reached if reached else np.inf)


def test_several_objectives_go_by_their_target_and_then_by_hypervolume(page):
    problem = gp.Problem(gp.Reals(2, 0, 10), tuple, ("min", "max"))
    groups = {"first": ending_at(problem, [[0, 0]]), "both": ending_at(problem, [[1, 10]])}
    final = gp.compare(groups).groupby("setting", sort=False).last()
    assert final["hypervolume"].tolist() == pytest.approx([1.1 * 1, 0.1 * 11])
    aimed = problem.replace(target=(5, 5))
    starts = {"misses": [[0, 4], [6, 10]], "meets": [[0, 0], [5, 5]]}
    groups = {
        name: gp.evolve(aimed, initial=start, population=2, generations=0)
        for name, start in starts.items()
    }
    final = gp.compare(groups).groupby("setting").last()
    assert final["hypervolume"]["misses"] > final["hypervolume"]["meets"]
    assert (final["verdict"]["meets"], final["median"]["meets"]) == ("best", 5)
    assert "median hypervolume" in page(groups)


def test_reaching_an_easier_target_sooner_is_not_better():
    runs = {
        str(target): [gp.evolve(PROBLEM.replace(target=target), seed=seed) for seed in range(5)]
        for target in (40, 55)
    }
    verdicts = gp.compare(runs).groupby("setting")["verdict"].last()
    assert verdicts.to_dict() == {"40": "worse", "55": "best"}


@pytest.mark.parametrize("name", ["setting", "run", "seed", "interrupted"])
def test_a_statistic_cannot_hide_behind_a_column_of_the_histories(name):
    with pytest.raises(ValueError, match="a name in statistics"):
        gp.evolve(PROBLEM, statistics={name: len})
