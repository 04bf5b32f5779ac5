"""Every way of running a program gives one answer: DEAP's, NumPy's or the interpreter's."""

import itertools
import math
import operator
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from deap import gp as deap_gp

import gp
from gp.problems import regression
from gp.trees.evaluation.interpreter import interpret
from primitives import arithmetic
from primitives.catalogue import BUILT_INS

PSET = gp.PrimitiveSet(
    ["x", "y"], ["+", "-", "*", "/", "sin", "exp", "log", "sqrt"], constants=(-2, 2)
)
TREES = gp.Trees(PSET, max_size=25)
EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 800.0, 1e308, -1e308, math.inf, -math.inf, math.nan]


def test_scalars_and_arrays_agree_with_deap():
    x, y = np.random.default_rng(0).uniform(0.5, 2, (2, 600))
    compared = 0
    for program in TREES.random(150, seed=1):
        theirs = deap_gp.compile(deap_gp.PrimitiveTree(program), PSET)
        ours = program(x, y)
        for row in (0, 511, 512, 599):
            try:
                wanted = theirs(float(x[row]), float(y[row]))
            except (ArithmeticError, ValueError):
                continue
            compared += 1
            assert program(x[row], y[row]) == wanted
            assert (
                interpret(program.row, TREES.vocabulary, [float(x[row]), float(y[row])]) == wanted
            )
            assert ours[row] == pytest.approx(wanted, rel=1e-6, abs=1e-9)
    assert compared > 300


@pytest.mark.parametrize(
    "name", ["/", "sqrt", "log", "exp", "sin", "pow", "min", "max", "protected_div"]
)
def test_edge_values_give_one_answer_everywhere(name):
    arity = arithmetic.FUNCTIONS[name].__code__.co_argcount
    names = ["x", "y"][:arity]
    program = gp.Trees(gp.PrimitiveSet(names, [name])).parse(f"({name} {' '.join(names)})")
    cases = np.array(list(itertools.product(EDGES, repeat=arity)))
    oracles = {"/": np.divide, "pow": np.power, "min": np.minimum, "max": np.maximum}
    oracles["protected_div"] = lambda a, b: np.where(b == 0, 1, a / b)
    with np.errstate(all="ignore"):
        wanted = (oracles.get(name) or getattr(np, name))(*cases.T)
    np.testing.assert_allclose(program(*cases.T), wanted, rtol=1e-12)
    np.testing.assert_allclose([program(*case) for case in cases.tolist()], wanted, rtol=1e-12)
    interpreted = [interpret(program.row, program.vocabulary, case) for case in cases.tolist()]
    np.testing.assert_allclose(interpreted, wanted, rtol=1e-12)


def test_inputs_by_name_of_any_number_type_and_broadcast():
    program = TREES.parse("x/y")
    assert program(y=4, x=2) == program(2, y=4.0) == program(np.float32(2), np.int8(4)) == 0.5
    assert program(1, 0) == math.inf
    assert type(program(True, 2)) is float
    assert program([[2], [4]], [1, 2]).tolist() == [[2, 1], [4, 2]]
    assert program(np.arange(6.0)[::2], 2.0).tolist() == [0, 1, 2]
    assert TREES.parse("3")(np.zeros(2), 0).tolist() == [3, 3]
    assert program(np.empty(0), 1).shape == (0,)
    for wrong in [(1.0,), (1.0, 2.0, 3.0), ("1", "2"), (None, 1)]:
        with pytest.raises(TypeError, match="program"):
            program(*wrong)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-3)])
def test_regression_is_numpys_mean_squared_error(dtype, tolerance):
    pset = gp.PrimitiveSet(["x", "y"], ["+", "-", "*"], constants=(-2, 2))
    X = np.random.default_rng(0).normal(size=(30_001, 2)).astype(dtype)
    problem = regression(pset, X, X[:, 0] ** 3, max_size=20)
    programs = problem.genome.random(60, seed=0)
    compiled = [deap_gp.compile(deap_gp.PrimitiveTree(each), pset) for each in programs]
    wanted = [np.mean((f(*X.T.astype(float)) - X[:, 0] ** 3) ** 2) for f in compiled]
    alone = problem.evaluate(programs, n_jobs=1)
    np.testing.assert_allclose(alone, wanted, rtol=tolerance)
    assert problem.evaluate(programs, n_jobs=2).tolist() == alone.tolist()
    assert problem.fitness(programs[0]) == alone[0]


@pytest.mark.parametrize("genome", [gp.Trees, gp.Cartesian])
def test_common_subexpressions_give_each_program_the_error_that_it_has_alone(genome):
    X = np.random.default_rng(0).uniform(0.1, 2, (5000, 2))
    X[[2500, 4999], [0, 1]] = -1  # some programs fail midway, and some in the last row
    problem = regression(PSET, X, X[:, 0] ** 3, genome=genome)
    programs = problem.genome.random(150, seed=0) * 2
    with np.errstate(all="ignore"):
        wanted = np.array([np.mean((each(*X.T) - X[:, 0] ** 3) ** 2) for each in programs])
    errors = problem.evaluate(programs)
    np.testing.assert_allclose(errors, np.where(np.isnan(wanted), np.inf, wanted), rtol=1e-12)
    assert errors.tolist() == list(map(problem.fitness, programs))
    assert 20 < np.isinf(errors).sum() < 280


def test_one_bad_row_makes_the_error_infinite():
    X = np.ones((2000, 2))
    X[-1, 0] = 0
    problem = regression(PSET, X, np.ones(2000))
    assert problem.evaluate(["y/x", "log(x - y - y)", "y"]).tolist() == [math.inf, math.inf, 0]


def test_regression_reads_a_data_frame_by_name_and_refuses_bad_tables():
    frame = pd.DataFrame({"y": [1.0, 2.0], "x": [5.0, 7.0]})
    assert regression(PSET, frame, [5, 7]).evaluate(["x"]).tolist() == [0]
    with pytest.raises(ValueError, match="a column for each"):
        regression(PSET, np.ones((3, 5)), np.ones(3))
    with pytest.raises(ValueError, match="'y' has NaN in row 1"):
        regression(PSET, [[1, 1], [1, np.nan]], [1, 1])


def test_memory_does_not_grow_with_rows_times_population():
    X = np.random.default_rng(0).uniform(1, 2, (100_000, 2))
    problem, programs = regression(PSET, X, X[:, 0]), TREES.random(200, seed=0)
    problem.evaluate(programs[:2])
    tracemalloc.start()  # Numba allocates through Python, so kernels count too
    problem.evaluate(programs, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes


def test_threads_may_call_the_same_programs():
    x = np.linspace(1, 2, 3000)
    programs = TREES.random(40, seed=2)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda program: program(x, x), programs * 3))
    np.testing.assert_array_equal(together, [program(x, x) for program in programs] * 3)


def test_250_nested_negations():
    trees = gp.Trees(gp.PrimitiveSet(["x"], [operator.neg]))
    program = trees.parse("(neg " * 250 + "x" + ")" * 250)
    assert program(2.0) == 2.0
    assert program([1.0, 3.0]).tolist() == [1, 3]
    assert trees.parse(str(program)) == program
    assert str(program.sympy()) == "x"
    with pytest.raises(gp.ParseError, match="at most"):
        trees.parse("(neg " * 100_000 + "x" + ")" * 100_000)


def test_edits_in_place_are_seen():
    program, other = TREES.parse("x + 1"), TREES.parse("x + 1")
    assert program(1.0, 5.0) == 2.0
    program[2].value = 10.0
    assert program(1.0, 5.0) == 11.0
    program[1] = PSET.mapping["ARG1"]
    assert program(1.0, 5.0) == 15.0
    assert other(1.0, 5.0) == 2


def test_the_generated_function_and_the_interpreter_agree_on_every_built_in():
    functions = {f"f{index}": function for index, function in enumerate(BUILT_INS.values())}
    pset = gp.PrimitiveSet({"x": float, "on": bool}, functions, constants=(-2, 2))
    for program in gp.Trees(pset, max_size=30).random(300, seed=0):
        for case in [(0.0, True), (-0.7, False), (1e200, True), (math.nan, False)]:
            assert repr(program(*case)) == repr(interpret(program.row, program.vocabulary, case))
