"""Pruning against brute force, which runs every rival whole."""

import numpy as np
import pytest

import gp

CASES = np.random.default_rng(0).normal(size=(30, 2))
PSET = gp.PrimitiveSet(["x", "y"], ["+", "*", "min", "max", "sqrt", "<", "if"], [0, 1])


def rivals(program):
    """The program with any subtree replaced by one of its own."""
    for at in range(len(program)):
        outer = program.searchSubtree(at)
        for start in range(at + 1, outer.stop):
            if program[start].ret is program[at].ret:
                nodes = program[:at] + program[program.searchSubtree(start)] + program[outer.stop :]
                yield gp.Program(nodes, program.vocabulary)


def test_nothing_more_can_go_from_a_pruned_program():
    for program in gp.Trees(PSET, max_size=40).random(40, seed=0):
        wanted, pruned = program(*CASES.T), gp.prune(program, CASES)
        np.testing.assert_array_equal(pruned(*CASES.T), wanted)
        assert not any(np.array_equal(r(*CASES.T), wanted, equal_nan=True) for r in rivals(pruned))


def test_programs_with_subroutines_keep_their_results():
    programs = gp.Subroutines(PSET, max_size=15).random(12, seed=0)
    pruned = [gp.prune(program, CASES) for program in programs]
    np.testing.assert_array_equal([p(*CASES.T) for p in pruned], [p(*CASES.T) for p in programs])
    assert sum(map(len, pruned)) < sum(map(len, programs)) / 2


def test_a_deep_piece_is_found_by_its_values():
    text = "x*y"
    for _ in range(41):
        text = f"(0 - {text})"
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["+", "-", "*"]))
    assert str(gp.prune(trees.parse(f"0 - {text}"), CASES)) == "x*y"


@pytest.mark.parametrize("by_fitness", [False, True])
def test_a_rival_that_a_function_refuses_is_passed_over(by_fitness):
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
