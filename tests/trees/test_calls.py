"""Calls with single values: in native code, or first through closures and later through source."""

import gc
import itertools
import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import gp
from gp.trees.evaluation.interpreter import interpret
from primitives import arithmetic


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
    assert {call(-1.0) for call in (program, program.function) for _ in range(210)} == {-2}


def _runs_natively(program):
    return type(program.__call__) is type(len)


def test_native_code_gives_the_interpreters_answer_and_makes_the_same_calls():
    seen = []

    def noted(a: float, b: float, c: float) -> float:
        seen.append((a, b, c))
        return a**b / c  # which may raise or be complex

    def rounded(a: float) -> float:
        return np.float32(a) if abs(a) < 1 else 3

    functions = [*arithmetic.FUNCTIONS, noted, rounded]
    terminals = {"zero": 0, "asked": lambda: len(seen) / 2}
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions, terminals, constants=(-1, 1)))
    numbers = [0.0, -0.0, 0.3, -3, 2**60 + 1, -(2**70), np.float64(-2.5), 1e300, math.inf, math.nan]
    for program in trees.random(150, seed=0):
        for inputs in zip(numbers, numbers[2:] + numbers[:2], strict=True):
            seen.clear()
            expected = interpret(program.row, program.vocabulary, list(map(float, inputs)))
            order = repr(seen)
            seen.clear()
            result = program(*inputs)
            assert type(result) is float and repr(seen) == order
            assert result == expected or (math.isnan(result) and math.isnan(expected))
        assert _runs_natively(program)


def test_native_code_passes_on_other_inputs_and_sees_edits():
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "*"], constants=(-1, 1)))
    trees.random(1)
    program = trees.parse("x*y + 0.5")
    assert program(2.0, 3.0) == 6.5 and _runs_natively(program)
    assert program(2, np.int8(3)) == program(2.0, y=3.0) == program(np.array([2.0]), 3.0) == 6.5
    with pytest.raises(TypeError, match="y"):
        program(2.0)
    with pytest.raises(TypeError, match="2000000"):  # more than the stack would hold
        program(*[1.0] * 2_000_000)
    program[-1].value = 1.5
    assert [program(2.0, 3.0) for _ in range(2)] == [7.5, 7.5] and _runs_natively(program)
    program[0] = program[1]
    assert program(2.0, 3.0) == 9


def test_native_code_passes_on_errors_and_keeps_no_objects():
    def picky(a: float) -> float:
        if a > 1:
            raise (KeyError if a == 2 else KeyboardInterrupt)("too large")
        return 1000 + round(program(a - 1) > 0) if a > 0 else a

    def calls():
        for _ in range(200):
            assert program(1.0) == 1000 and math.isnan(program(-1.0))
            with pytest.raises(KeyError, match="in the program picky") as raised:
                program(2.0)
            assert raised.traceback[-1].name == "picky"
            with pytest.raises(KeyboardInterrupt):
                program(3.0)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    trees = gp.Trees(gp.PrimitiveSet(["x"], ["+", "log", picky]))
    trees.random(1)
    program = trees.parse("picky(x) + log(x)")
    tracemalloc.start()
    try:
        before, after = calls(), calls()
    finally:
        tracemalloc.stop()
    assert after - before < 200 * sys.getsizeof(0.5) and _runs_natively(program)


def test_only_many_programs_start_numba():
    script = """if True:
        import gp
        from primitives.compiler.disk_cache import DiskCache
        trees = gp.Trees(gp.PrimitiveSet(["x"], ["*"]))
        for count in 100, 4000:
            print(sum(trees.parse("x*x")(0.5) for _ in range(count)), DiskCache.in_use)
    """
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert shown.stdout.split() == b"25.0 False 1000.0 True".split()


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
