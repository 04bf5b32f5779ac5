"""Arithmetic and plain functions of values in a world."""

import math

import numpy as np
import pytest
import sympy

import gp


def push(state, force):
    state[0] += force


def deadband(v: float) -> float:
    return 0.0 if abs(v) < 0.5 else v


SENSORS = {"x": lambda s: s[0], "v": lambda s: s[1]}
WORLD = gp.World(
    [[1.0, 0.25], [3.0, 2.0]],
    {**SENSORS, "push": push, "deadband": deadband, "+": "+", "-": "-", "*": "*", "sin": math.sin},
    constants=(-1, 1),
)


def test_arithmetic_is_exported_as_arithmetic_and_sensors_as_symbols():
    program, (x, v) = WORLD.parse("(push (+ (+ x (* 3 (sin v))) x))"), sympy.symbols("x v")
    assert program.sympy() == sympy.Function("push")(2 * x + 3 * sympy.sin(v))
    assert program.latex() == r"\text{push}\left(x + 3 \, \sin\left(v\right) + x\right)"
    assert WORLD.parse(program.infix()) == program
    with pytest.raises(TypeError, match="only in its world"):
        program.python()


def test_actions_are_neither_cancelled_nor_reordered():
    assert str(WORLD.parse("(- (push x) (push x))").sympy()) == "sub(push(x), push(x))"
    assert str(WORLD.parse("(+ (+ x (push v)) x)").sympy()) == "add(add(x, push(v)), x)"


@pytest.mark.filterwarnings("error")
def test_a_function_of_values_is_not_given_the_state():
    program = WORLD.parse("(push (deadband v))")
    assert [program(0)[0], program(1)[0]] == [1, 5]


def test_pruning_collects_sensors_but_keeps_actions():
    problem = gp.Problem(WORLD, WORLD.total(SENSORS["x"]), "max")
    assert str(gp.prune(WORLD.parse("(push (+ (+ v v) (* v 5)))"), problem)) == "(push (* 7 v))"
    twice = WORLD.parse("(- (push v) (push v))")
    assert gp.prune(twice, problem) == twice
    with pytest.raises(TypeError, match="on must be"):
        gp.prune(twice)


def test_the_warning_for_a_list_says_what_would_compile():
    steps = [1, 2]
    world = gp.World([[0]], {"step": lambda s: steps[s[0]]})
    with pytest.warns(gp.SlowPrimitiveWarning, match="steps, which is a list .a tuple or an array"):
        world.parse("step")()


@pytest.mark.parametrize("function", [np.clip, np.where])
def test_a_function_whose_signature_hides_its_arguments_is_refused(function):
    with pytest.raises(TypeError, match="wrap it"):
        gp.PrimitiveSet(["x"], [function])


def test_an_outcome_passed_as_the_fitness_gets_a_hint():
    with pytest.raises(TypeError, match=r"pass world\.total"):
        gp.Problem(WORLD, lambda state: 300 - state[0], "min").evaluate(["(push x)"])
