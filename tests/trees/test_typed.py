"""Strongly typed sets, and sets made with plain DEAP."""

import math
import operator
import pickle
import random
from functools import partial

import numpy as np
import pytest
from deap import gp as deap_gp

import gp
from gp.problems import regression


def times(a: int, b: int) -> int:
    return a * b


def last_digit(n: int) -> float:
    return n % 10 / 2


def join(a: str, b: str) -> str:
    return a + b


def length(text: str) -> float:
    return len(text)


def protected(a, b):
    try:
        return a / b
    except ZeroDivisionError:
        return 1


MIXED = gp.PrimitiveSet(
    {"x": float, "n": int, "on": bool}, ["+", "<", "and", "if", times, last_digit], [3], (-1, 1)
)


def test_floats_ints_and_bools_run_compiled_and_agree_with_deap():
    trees, rng = gp.Trees(MIXED, max_size=30), np.random.default_rng(0)
    columns = rng.normal(size=30), rng.integers(-999, 999, 30), rng.random(30) < 0.5
    for program in trees.random(100, seed=0):
        theirs = deap_gp.compile(deap_gp.PrimitiveTree(program), MIXED)
        cases = list(zip(*(column.tolist() for column in columns), strict=True))
        wanted = [theirs(*case) for case in cases]
        assert program(*columns).tolist() == wanted == [program(*case) for case in cases]
    assert trees.vocabulary.evaluator().compiled


def test_whole_numbers_past_a_floats_reach_stay_exact():
    trees, n = gp.Trees(MIXED), 10**9 + 7
    program = trees.parse("last_digit(times(n, times(n, n)))")
    assert program(0.0, [n, 3, 2**60 + 1], False).tolist() == [1.5, 3.5, (2**60 + 1) ** 3 % 10 / 2]
    assert regression(trees, [[0, n, 0]], [1.5]).evaluate(["x", program]).tolist() == [2.25, 0]
    assert trees.parse("times(n, n)")(0.0, [4], False).dtype == np.int64


def test_any_other_type_works_through_python():
    pset = gp.PrimitiveSet({"word": str}, [join, length, "/"], {"bang": "!"})
    trees = gp.Trees(pset, max_size=12)
    problem = gp.Problem(trees, lambda program: abs(program("abc") - 7), "min", target=0)
    assert gp.evolve(problem, population=50, seed=0).best("abc") == 7
    program = trees.parse("length(bang)/length(word)")
    assert program("") == math.inf


def deap_set():
    pset = deap_gp.PrimitiveSet("main", 1)
    for function, arity in [(operator.add, 2), (operator.mul, 2), (protected, 2), (math.cos, 1)]:
        pset.addPrimitive(function, arity)
    pset.addEphemeralConstant("small", partial(random.randint, -1, 1))
    pset.addTerminal(0.5)
    pset.renameArguments(ARG0="x")
    return pset


def test_an_untyped_deap_set_runs_compiled_with_deaps_answers():
    pset, x = deap_set(), np.linspace(-1, 1, 21)
    problem, state = regression(pset, x, x**2), random.getstate()
    result = gp.evolve(problem, population=60, generations=4, seed=0)
    assert random.getstate() == state
    assert problem.fitness.thread_safe
    for program in result.population + problem.genome.random(40, seed=1):
        theirs = deap_gp.compile(deap_gp.PrimitiveTree(program), pset)
        wanted = [theirs(value) for value in x.tolist()]
        assert list(map(repr, map(program, x.tolist()))) == list(map(repr, wanted))
        assert program(x) == pytest.approx(wanted)
        assert problem.fitness(program) == pytest.approx(np.mean((wanted - x**2) ** 2))
        assert problem.genome.parse(str(program)).packed == program.packed
    drawn = {n.value for p in problem.genome.random(50, seed=2) for n in p if n.name == "small"}
    assert drawn == {-1, 0, 1}


def test_deaps_own_trees_and_written_numbers_are_adopted():
    pset = deap_set()
    trees = gp.Trees(pset)
    theirs = deap_gp.PrimitiveTree.from_string("add(mul(x, 7), 2.25)", pset)
    [program] = trees.unpack(trees.pack([theirs]))
    assert (program.infix(), program(2)) == ("x*7 + 2.25", 16.25)
    assert repr(trees.parse("x*7")(2)) == "14"
    assert trees.parse("x*7.0").sympy() == 7 * trees.parse("x").sympy()


def test_ephemerals_may_draw_any_value():
    pset = deap_gp.PrimitiveSetTyped("main", [], str)
    pset.addPrimitive(operator.add, [str, str], str)
    pset.addEphemeralConstant("letter", partial(random.choice, "ab`c "), str)
    trees = gp.Trees(pset, max_size=9)

    def right(program):
        return sum(map(operator.eq, program(), "c `ab"))

    best = gp.evolve(gp.Problem(trees, right, "max", target=5), population=100, seed=0).best
    assert best() == trees.parse(str(best))() == "c `ab"
    best[-1].value = "never drawn"
    assert pickle.loads(pickle.dumps(best))() == "c `anever drawn"


def test_a_deap_function_terminal_is_called_only_where_a_number_is_needed():
    def seven():
        return 7

    numbers, actions = deap_set(), deap_gp.PrimitiveSet("main", 0)
    numbers.addTerminal(seven)
    actions.addTerminal(seven)
    actions.addPrimitive(lambda act: lambda: act() + act(), 1, "twice")
    assert gp.Trees(numbers).parse("x + seven")(1) == 8
    assert gp.Trees(actions).parse("(twice seven)")()() == 14


def test_deap_functions_of_whole_arrays_get_whole_arrays():
    pset = deap_gp.PrimitiveSet("main", 1)
    pset.addPrimitive(np.subtract, 2)
    pset.addPrimitive(np.mean, 1)
    program = gp.Trees(pset).parse("subtract(ARG0, mean(ARG0))")
    assert program([1.0, 3.0]).tolist() == [-1, 1]


def test_a_pickled_deap_set_still_follows_the_seed():
    trees = gp.Trees(deap_set())
    clone = pickle.loads(pickle.dumps(trees))
    assert str(clone.random(20, seed=1)) == str(trees.random(20, seed=1))


def boolean_deap_set():
    pset = deap_gp.PrimitiveSet("main", 2)
    for function, arity in [(operator.and_, 2), (operator.xor, 2), (operator.not_, 1)]:
        pset.addPrimitive(function, arity)
    pset.addTerminal(1)
    pset.addTerminal(False)
    return pset


def text_deap_set():
    pset = deap_gp.PrimitiveSetTyped("main", [str], str)
    pset.addPrimitive(join, [str, str], str)
    pset.addTerminal("-", str)
    pset.addEphemeralConstant("mark", partial(random.choice, "a;`'"), str)
    return pset


@pytest.mark.parametrize(
    ("pset", "case"),
    [(deap_set(), [0.5]), (boolean_deap_set(), [1, 0]), (text_deap_set(), ["word"])],
)
def test_deap_reads_the_text_of_a_program_of_its_own_set(pset, case):
    trees = gp.Trees(pset, max_size=15)
    for program in trees.random(40, seed=0):
        theirs = deap_gp.PrimitiveTree.from_string(str(program), pset)
        assert str(theirs) == str(program)
        assert deap_gp.compile(program, pset)(*case) == program(*case)
        assert trees.parse(str(program))(*case) == program(*case)


def quotient(a: int, b: int) -> int:
    return a // b


def larger(a: int, b: int) -> int:
    return max(a, b)


def half(a: int) -> int:
    return a / 2


WHOLE = gp.PrimitiveSet({"a": int, "b": int}, [quotient, larger], constants=(-3, 3), output=int)


@pytest.mark.parametrize("text", ["quotient(a, b)", "larger(a, quotient(a, b))"])
def test_a_whole_number_divided_by_zero_fails_the_program(text):
    program = gp.Trees(WHOLE).parse(text)
    exec(program.python(), scope := {})
    own = {f.__name__: f for f in (quotient, larger) if f.__name__ in text}
    assert repr([program(7, 0), program(7, 1)]) == "[nan, 7]"
    np.testing.assert_array_equal(program(7, [0, 1]), [math.nan, 7])
    np.testing.assert_array_equal(scope["formula"](7, [0, 1], **own), [math.nan, 7])
    assert regression(WHOLE, [[7, 0]], [7]).evaluate([text]).tolist() == [math.inf]


def test_arrays_get_the_results_that_single_values_do_whatever_the_annotation():
    def nonzero(a: int) -> bool:
        return a

    trees = gp.Trees(gp.PrimitiveSet({"a": int}, [half, nonzero], output=int))
    for text, wanted in [("half(a)", [0, 1.5]), ("half(nonzero(a))", [0, 0.5])]:
        program = trees.parse(text)
        assert program([0, 3]).tolist() == [program(0), program(3)] == wanted


def test_constants_in_a_set_of_int_are_whole_numbers():
    trees = pickle.loads(pickle.dumps(gp.Trees(WHOLE)))
    programs = trees.random(50, seed=0)
    drawn = {repr(n.value) for program in programs for n in program if n.name == "constant"}
    assert drawn == set(map(repr, range(-3, 4)))
    assert all(trees.parse(str(program)).packed == program.packed for program in programs)


@pytest.mark.parametrize("genome", [gp.Trees, gp.Subroutines])
@pytest.mark.parametrize(
    ("functions", "options", "named"),
    [
        (["+"], {"constants": (0, 1)}, "'[+]'"),
        (["if"], {"terminals": [True]}, "'if'"),
        ([], {"terminals": [2]}, "'2'"),
        ([], {"constants": (0, 1)}, "constants"),
    ],
)
def test_what_no_program_could_use_is_refused_by_name(genome, functions, options, named):
    pset = gp.PrimitiveSet({"word": str}, [join, *functions], output=str, **options)
    with pytest.raises(ValueError, match=f"pset has {named}.* only for str"):
        genome(pset).random(1)
