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
