"""Constraints, repair and local search."""

import math
from functools import partial

import numba
import numpy as np
import pandas as pd
import pytest
from numpy import hstack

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
        lambda bits: (sum(bits) <= 12, True),
        lambda bits: np.array([sum(bits) <= 12, True]),
        lambda bits: np.array([sum(bits) <= 12, True], object),
        lambda bits: pd.Series([sum(bits) <= 12, True]),
    ],
)
def test_true_meets_a_constraint_and_nan_does_not(constraint):
    result = gp.evolve(onemax(constraints=constraint), generations=10, seed=1)
    assert (result.fitness, result.feasible) == (12, True)


def test_a_constraint_that_nothing_meets(tmp_path):
    problem, checkpoint = onemax(constraints=lambda bits: sum(bits) + 1), tmp_path / "run.ckpt"
    settings = {"generations": 30, "seed": 1, "checkpoint": checkpoint, "resume": True}
    with pytest.warns(gp.InfeasibleWarning, match="violation of 1") as caught:
        result = gp.evolve(problem, **settings)
        gp.save(result, tmp_path / "run.json")
        others = gp.evolve(problem, **settings), gp.load(tmp_path / "run.json")
        saved = gp.read_checkpoint(checkpoint)
    assert [each.filename for each in caught] == [__file__] * 4
    for each in result, *others:
        assert (each.feasible, each.violation, each.best) == (False, 1, [0] * 20)
        assert repr(each).startswith("Result(feasible=False, violation=1, ")
    assert repr(saved).startswith("SavedRun(feasible=False, ")


def test_a_stepped_run_warns_when_its_result_is_first_taken_and_at_its_end():
    run = gp.Evolution(gp.Problem(gp.Bits(4), None, "max", constraints=lambda _: 2), generations=1)
    assert "feasible=False" in repr(run.tell([sum(bits) for bits in run.ask()]))
    with pytest.warns(gp.InfeasibleWarning) as caught:
        assert run.result.violation == run.result.violation == 2
    assert len(caught) == 1
    with pytest.warns(gp.InfeasibleWarning):
        run.tell([sum(bits) for bits in run.ask()])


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


@pytest.mark.parametrize(
    "constraint",
    [
        lambda bits: (sum(bits) - 5, bits[0] == 1),
        lambda bits: [np.int64(1), np.True_],
        lambda bits: sum(bits) > 10 and sum(bits) - 10,
        gp.batch(lambda table: [(row.sum() - 5, row[0] == 1) for row in table]),
    ],
)
def test_a_mix_of_numbers_and_truth_values_is_refused(constraint):
    with pytest.raises(TypeError, match="both truth values and numbers"):
        gp.evolve(onemax(constraints=constraint), generations=0, seed=1)


class Rules:
    def of(self, bits):
        return self.as_array(sum(bits) - 5, sum(bits) == 20)

    def as_array(self, *values):
        return np.array(values)


def filled(bits, second):
    values = np.zeros(2)
    values[0], values[1] = sum(bits) - 12, second(bits)
    return values


@pytest.mark.parametrize(
    "constraint",
    [
        lambda bits: np.array([sum(bits) - 5, bits[0] == 1]),
        lambda bits: np.array([sum(bits) - 5.5, sum(bits) == 20]),  # never true at first
        lambda bits: np.array([sum(bits) > 0, bits[0]]).tolist(),
        lambda bits: np.concatenate([np.array(bits) - 2, np.array(bits) > 0]),
        lambda bits: np.array([sum(bits) - 5, bits[0] == 1], object),
        lambda bits: filled(bits, all),
        lambda bits: np.append(sum(bits) - 5, all(bits)),
        lambda bits: np.r_[sum(bits) - 5, bits[0] == 1],
        lambda bits: hstack([sum(bits) - 5, all(bits)]),
        Rules().of,
        gp.batch(lambda table: np.column_stack([table.sum(axis=1) - 5, table[:, 0] == 1])),
        gp.batch(lambda table: pd.DataFrame({"a": table.sum(axis=1), "b": table[:, 0] == 1})),
        numba.njit(lambda row: [row[1] - 5, row[0] == 1]),
    ],
)
def test_a_truth_value_in_an_array_of_numbers_is_refused(constraint):
    with pytest.raises(TypeError, match="both truth values and numbers"):
        gp.evolve(onemax(constraints=constraint), generations=0, seed=1)


@pytest.mark.parametrize(
    "constraint",
    [
        lambda bits: [sum(bits) - 12, 1 - bits[0]],
        lambda bits: np.array([sum(bits) - 12, 0 if bits[0] == 1 else 1]),
        lambda bits: np.array([sum(bits) - 12, float(bits[0] != 1)]),
        lambda bits: np.maximum(0, np.array([sum(bits), -bits[0]]) - [12, -1]),
        lambda bits: np.array([[1] * 20, [-1] + [0] * 19]) @ bits - [12, -1],
        partial(filled, second=lambda bits: 1 - bits[0]),
        gp.batch(lambda table: np.array([table.sum(axis=1) - 12, 1 - table[:, 0]]).T),
        [lambda bits: sum(bits) - 12, lambda bits: np.ones(1) - bits[0]],
    ],
)
def test_a_number_that_is_only_0_or_1_is_a_number(constraint):
    result = gp.evolve(onemax(constraints=constraint), generations=10, seed=1)
    assert (result.fitness, result.feasible, result.best[0]) == (12, True, 1)


def test_truth_values_keep_their_sense_on_the_way_back_from_a_worker():
    problem = onemax(constraints=lambda bits: (sum(bits) <= 12, bits[0] == 0))
    alone, shared = (gp.evolve(problem, generations=2, seed=1, n_jobs=n) for n in (1, 2))
    assert alone.history == shared.history and shared.best[0] == 0


@pytest.mark.filterwarnings("ignore::gp.InfeasibleWarning")
def test_the_violations_of_a_list_of_constraints_add_up():
    rules = [lambda bits: (2, -7), lambda bits: False, gp.batch(lambda table: table[:, 0] < 2)]
    assert gp.evolve(onemax(constraints=rules), generations=0).violation == 3
    assert gp.evolve(onemax(constraints=[]), generations=0).feasible


@pytest.mark.parametrize("listing", [lambda bits: [1] * sum(bits), lambda bits: []])
def test_a_constraint_that_lists_what_is_broken_is_told_to_count(listing):
    with pytest.raises(ValueError, match=r"as many for each.*their count"):
        gp.evolve(onemax(constraints=listing), seed=1)


@numba.njit
def mirrored(row):
    return row[::-1]


@pytest.mark.parametrize("repair", [mirrored, gp.batch(lambda table: table[:, ::-1])])
@pytest.mark.parametrize(
    ("genome", "given", "repaired"),
    [
        (gp.Bits(2), [0, 1], [1, 0]),
        (gp.Text(2, "ab"), "ab", "ba"),
        (gp.Choices(2, [30, 10, 20]), [10, 30], [30, 10]),
        (gp.Permutation(["x", "y"]), ["x", "y"], ["y", "x"]),
        (gp.Mixed({"a": [5, 2], "b": (1, 9)}), {"a": 5, "b": 2}, {"a": 2, "b": 5}),
    ],
)
def test_a_repair_sees_the_arrays_that_a_fitness_of_its_form_would(genome, given, repaired, repair):
    problem = gp.Problem(genome, None, "min", repair=repair)
    assert gp.Evolution(problem, initial=[given], population=1).ask() == [repaired]
