"""Tables, programs and scores that would be misread are refused."""

import numba
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import gp
from gp.problems import knapsack, multiplexer, regression, truth_table

NUMBERS = gp.PrimitiveSet(["x", "y"], ["+", "*"])
TRUTHS = gp.PrimitiveSet({"x": bool, "y": bool}, ["and", "or"], output=bool)
MASKED = np.ma.array([[0, 1], [1, 1]], mask=[[0, 0], [1, 0]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frames_columns_are_found_by_name(frame):
    table = frame({"id": ["p", "q"], "y": [1, 1], "x": [0, 1]})
    assert regression(NUMBERS, table, [0, 1]).evaluate(["x", "y"]).tolist() == [0, 0.5]
    assert truth_table(TRUTHS, table, [0, 1]).evaluate(["x", "y"]).tolist() == [2, 1]
    assert regression(NUMBERS, frame({"a": [0, 1], "b": [1, 1]}), [0, 1]).evaluate(["x"]) == 0
    with pytest.raises(ValueError, match="'y' would be read as another input"):
        regression(NUMBERS, frame({"y": [0, 1], "t": [1, 1]}), [0, 1])


def shuffled_multiplexer():
    pset = gp.PrimitiveSet(dict.fromkeys(["d0", "d1", "a0"], bool), ["and"], output=bool)
    return multiplexer(1, genome=gp.Trees(pset))


def shared_result_as_nodes():
    nodes = list(gp.Cartesian(NUMBERS).parse("a = x*y; a + a"))
    return regression(NUMBERS, MASKED.data, [0, 1]).evaluate([nodes])


def edited(edit):
    program = gp.Trees(NUMBERS).parse("x*y + x")
    edit(program)
    return program(1, 2)


def told(scores):
    run = gp.Evolution(gp.Problem(gp.Bits(4), None, "max"), population=2, seed=1)
    run.ask()
    return run.tell(scores)


def compiled_repair_on_trees():
    problem = gp.Problem(gp.Bits(2), len, "min", repair=numba.njit(lambda row: row))
    return problem.replace(genome=gp.Trees(NUMBERS))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: regression(NUMBERS, MASKED, [0, 1]), "'x' has NaN in row 1"),
        (lambda: regression(NUMBERS, MASKED.data, MASKED[:, 0]), "y has NaN in row 1"),
        (lambda: regression(NUMBERS, MASKED.data + 1j, [0, 1]), "real numbers"),
        (lambda: regression(NUMBERS, MASKED.data + 2**60, [0, 1]), "too large"),
        (lambda: truth_table(TRUTHS, MASKED, [0, 1]), "only truth values"),
        (lambda: knapsack(MASKED[:, 0], [1, 1], 1), r"weights\[1\] must be finite"),
        (lambda: gp.World(MASKED, ["+"], terminals=[1]), "masked"),
        (lambda: gp.World([[0]], ["+"], terminals=[1]).play("1", [np.nan]), "whole numbers"),
        (shuffled_multiplexer, "'a0' would be read as another input"),
        (shared_result_as_nodes, "'recall' is not in the primitive set"),
        (lambda: edited(lambda program: program.sort(key=lambda node: node.arity)), "no tree"),
        (lambda: edited(lambda program: program.__imul__(2)), "one tree"),
        (lambda: told({0: 5.0, 1: 3.0}), "must be a list"),
        (lambda: gp.nsga2()([1, 2], [3, 4], ("max", "min")), "must have 2 values"),
        (compiled_repair_on_trees, "plain function"),
    ],
)
def test_what_would_be_misread_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_masked_score_is_nan():
    problem = gp.Problem(gp.Reals(1, -1, 1), gp.batch(lambda x: np.ma.sqrt(x[:, 0])), "min")
    np.testing.assert_array_equal(problem.evaluate([[0.25], [-1]]), [0.5, np.nan])
