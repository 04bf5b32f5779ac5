"""A program's first calls go through closures and its later ones through compiled source."""

import math

import pytest

import gp
from gp.trees.interpreter import interpret


@pytest.mark.parametrize("calls", [3, 80])
def test_every_call_gives_the_interpreters_answer_and_makes_the_same_calls(calls):
    seen = []

    def noted(a: float) -> float:
        seen.append(a)
        return 1 / a

    functions = ["-", "*", "protected_div", "square", "<", "if", noted]
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], functions, [0], constants=(-1, 1)))
    programs = trees.random(30, seed=0)
    for program in programs + programs:
        for step in range(calls):
            inputs = float(step % 3), 0.5
            expected, order = interpret(program.row, program.vocabulary, inputs), repr(seen)
            seen.clear()
            result = program(*inputs)
            assert result == expected or (math.isnan(result) and math.isnan(expected))
            assert repr(seen) == order
            seen.clear()
