"""Pruning against brute force, which runs every variant whole."""

import numpy as np
import pytest

import gp

CASES = np.random.default_rng(0).normal(size=(30, 2))
PSET = gp.PrimitiveSet(["x", "y"], ["+", "*", "min", "max", "sqrt", "<", "if"], [0, 1])


def variants(program):
    """The program with any subtree replaced by one of its own."""
    for at in range(len(program)):
        outer = program.searchSubtree(at)
        for start in range(at + 1, outer.stop):
            if program[start].ret is program[at].ret:
                nodes = program[:at] + program[program.searchSubtree(start)] + program[outer.stop :]
                yield gp.Program(nodes, program.vocabulary)


def test_a_pruned_program_is_minimal():
    for program in gp.Trees(PSET, max_size=40).random(40, seed=0):
        wanted, pruned = program(*CASES.T), gp.prune(program, CASES)
        np.testing.assert_allclose(found := pruned(*CASES.T), wanted, rtol=1e-9)
        assert not any(np.array_equal(r(*CASES.T), found, equal_nan=True) for r in variants(pruned))


def test_programs_with_subroutines_keep_their_results():
    programs = gp.Subroutines(PSET, max_size=15).random(12, seed=0)
    pruned = [gp.prune(program, CASES) for program in programs]
    np.testing.assert_array_equal([p(*CASES.T) for p in pruned], [p(*CASES.T) for p in programs])
    assert sum(map(len, pruned)) < sum(map(len, programs)) / 2


def test_a_deep_subtree_is_found_by_its_values():
    text = "x*y"
    for _ in range(41):
        text = f"(0 - {text})"
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "-", "*"]))
    assert str(gp.prune(trees.parse(f"0 - {text}"), CASES)) == "x*y"


@pytest.mark.parametrize("by_fitness", [False, True])
def test_a_variant_that_makes_a_function_raise_is_skipped(by_fitness):
    def first(text: str) -> str:
        return text[0]

    def joined(a: str, b: str) -> str:
        return a + b

    trees = gp.Trees(gp.PrimitiveSet({"word": str}, [first, joined], ["", "z"], output=str))
    words = ["", "ab"]
    problem = gp.Problem(trees, lambda f: sum(ord(f(word)) for word in words), "min")
    program = trees.parse("first(joined(joined(word, `''`), joined(`'z'`, word)))")
    pruned = gp.prune(program, problem if by_fitness else [[word] for word in words])
    assert pruned.infix() == "first(joined(word, `'z'`))"


def halved(v: float) -> float:
    return v / 2


ALGEBRA = gp.Trees(
    gp.PrimitiveSet(["x", "y"], ["+", "-", "*", "/", "sin", halved], {"pi": np.pi}, (-3, 3))
)


@pytest.mark.parametrize(
    ("text", "short"),
    [
        ("x + x + y + (x + x + (y - (-2.5*y))) - x*(-2.25)", "6.25*x + 4.5*y"),
        ("sin(2*x*y + y*(3*x)) + halved(3)*2", "sin(5*x*y) + 3"),
        ("sin(x) - (y + sin(x))", "-y"),
        ("x/4 + x + x", "2.25*x"),
        ("3*(x + y + sin(x))", "3*(x + y + sin(x))"),
        ("pi*2 + 1/0", "pi*2 + 1/0"),
    ],
)
def test_like_terms_are_collected_and_numbers_folded(text, short):
    assert str(gp.prune(ALGEBRA.parse(text))) == short


@pytest.mark.parametrize("functions", ["+ - * neg sin", "+ *", "- *", "+ -"])
@pytest.mark.parametrize("constants", [None, (-2, 2)])
def test_algebra_keeps_the_function_and_the_set(functions, constants):
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions.split(), constants=constants), 30)
    for program in trees.random(30, seed=0):
        short = gp.prune(program)
        assert len(short) <= len(program)
        assert constants or not any(map(str.isdigit, str(short)))
        for x, y in CASES[:3].tolist():
            assert trees.parse(str(short))(x, y) == pytest.approx(program(x, y), abs=1e-9)


def test_a_set_without_numbers_gets_none():
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "-", "*"]))
    assert str(gp.prune(trees.parse("x + x + y + x - y"))) == "x + x + x"


def test_terms_are_collected_only_if_the_fitness_or_the_results_stay():
    problem = gp.Problem(ALGEBRA, lambda f: f(0.3, 0.7) ** 2, "min")
    assert str(gp.prune(ALGEBRA.parse("x + y + x + y*1.5 + x"), problem)) == "3*x + 2.5*y"
    rounding = ALGEBRA.parse("x + 1e15 - 1e15")  # to eighths
    assert gp.prune(rounding, problem) == gp.prune(rounding, CASES) == rounding


def test_algebra_alone_refuses_functions_that_may_not_repeat():
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["-"], {"draw": lambda: np.random.rand()}))
    with pytest.raises(TypeError, match="algebra alone cannot"):
        gp.prune(trees.parse("draw - draw"))


def test_a_part_that_only_meets_a_constraint_stays():
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "*"]))
    program = trees.parse("x + y")
    free = gp.Problem(trees, lambda each: each(2.0, 0.0), "max")
    assert str(gp.prune(program, free)) == "x"
    bound = free.replace(constraints=lambda each: 1 - each(0.0, 1.0))
    assert str(gp.prune(program, bound)) == "x + y"
