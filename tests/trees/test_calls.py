"""A program's first calls go through closures and its later ones through compiled source."""

import itertools
import math

import numpy as np
import pytest

import gp
from gp.trees.evaluation.interpreter import interpret


@pytest.mark.parametrize("calls", [3, 210])
def test_every_call_gives_the_interpreters_answer_and_makes_the_same_calls(calls):
    seen = []

    def noted(a: float) -> float:
        seen.append(a)
        return 1 / a

    functions = ["-", "*", "protected_div", "square", "<", "if", noted]
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions, [0], constants=(-1, 1)))
    programs = trees.random(30, seed=0)
    for program in (programs + programs)[:: 1 + calls // 100]:
        for step in range(calls):
            inputs = float(step % 3), 0.5
            expected, order = interpret(program.row, program.vocabulary, inputs), repr(seen)
            seen.clear()
            result = program(*inputs)
            assert result == expected or (math.isnan(result) and math.isnan(expected))
            assert repr(seen) == order
            seen.clear()


@pytest.mark.parametrize("make", [gp.Subroutines, gp.Linear, gp.Cartesian])
def test_subroutines_and_shared_results_give_the_interpreters_answer_early_and_late(make):
    functions = ["+", "*", "/", "protected_div", "square", "sin"]
    genome = make(gp.PrimitiveSet(["x", "y"], functions, [0], constants=(-1, 1)))
    programs, cases = genome.random(40, seed=0), [(0.0, 0.5), (1.5, -2.0)]
    expected = [[interpret(p.row, p.vocabulary, case) for case in cases] for p in programs]
    for _ in range(2):  # by the second round, their closures have been dropped
        np.testing.assert_array_equal([[p(*case) for case in cases] for p in programs], expected)


@pytest.mark.parametrize("depth", [90, 120, 500])
def test_a_deep_program_runs_from_left_to_right_early_and_late(depth):
    ticks = itertools.count()
    pset = gp.PrimitiveSet(["x"], ["-", "square"], {"tick": lambda: next(ticks)})
    squares = "(square " * (depth - 2) + "x" + ")" * (depth - 2)
    program = gp.Trees(pset).parse(f"(- (- tick {squares}) tick)")
    assert {program(-1.0) for _ in range(210)} == {-2}


@pytest.mark.parametrize("dtype", ["f8", ">f8", "f4", "i8"])
def test_small_columns_give_the_same_results_however_they_lie_in_memory(dtype):
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["+", "*", "<", "if"]))
    x = np.arange(12).astype(dtype)[::-2]
    assert trees.parse("x*x + 0.5")(x).tolist() == [each * each + 0.5 for each in x.tolist()]
    assert trees.parse("x < 4")(x).tolist() == [False] * 4 + [True] * 2
    assert trees.parse("x < 4")(x).dtype == bool


@pytest.mark.parametrize("shapes", [[(0,), ()], [(), (2, 3)], [(2, 1), (3,)], [(20_000,), ()]])
def test_arrays_and_single_values_broadcast_as_in_numpy(shapes):
    trees = gp.Trees(gp.PrimitiveSet({"x": float, "p": bool}, ["+", "if"]))
    x, p = (np.random.default_rng(0).random(shape) for shape in shapes)
    for test in (p < 0.5, np.floor(3 * p)):
        result = trees.parse("if(p, x, x + 1)")(x, test)
        np.testing.assert_array_equal(result, np.where(test, x, x + 1), strict=True)
