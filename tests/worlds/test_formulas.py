"""Arithmetic and plain functions of values in a world."""

import math
import operator
import random
from functools import partial

import numpy as np
import pytest
import sympy

import gp
from primitives.catalogue import BUILT_INS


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
    with pytest.raises(TypeError, match="cannot be exported"):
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
    with pytest.raises(TypeError, match=r"gp\.prune\(program, problem\)"):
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


@pytest.mark.parametrize("form", [list, lambda names: {name: name for name in names}])
def test_every_built_in_keeps_its_name(form, tmp_path):
    names = [name for name in BUILT_INS if not name.startswith("if")]
    world = gp.World([[0.0]], form(names), terminals=[2])
    for name in names:
        text = f"({name}{' 2' * BUILT_INS[name].__code__.co_argcount})"
        program = world.parse(text)
        assert str(program) == text
        assert world.parse(program.infix()) == program
        gp.save(program, tmp_path / "program.json")
        assert world.parse(str(gp.load(tmp_path / "program.json"))) == program
    for name in BUILT_INS.keys() - names:
        with pytest.raises(ValueError, match="both branches"):
            gp.World([[0.0]], form([name]), terminals=[2])


def test_a_comparison_may_be_given_by_its_twin():
    world = gp.World([[0.0]], [push, operator.le], terminals=[2])
    assert world.parse("(push (<= 2 2))")()[0] == 1


def forgetful(state):
    abs(state[0])


class Forgetful:
    def __call__(self, state):
        random.random()


@pytest.mark.parametrize(
    "function", [forgetful, partial(forgetful), Forgetful(), Forgetful().__call__]
)
def test_a_forgotten_return_is_refused_at_once(function):
    for use in (
        WORLD.total,
        WORLD.cases,
        lambda f: gp.World([[0.0]], [push], terminals=[1], until=f),
        lambda f: gp.World([[0.0]], [gp.if_then_else(f)], terminals=[1]),
    ):
        with pytest.raises(TypeError, match="`return` missing"):
            use(function)


@pytest.mark.filterwarnings("ignore::gp.SlowPrimitiveWarning")
@pytest.mark.parametrize("limits", [(5,), [5]])  # a list keeps it in Python
def test_an_outcome_must_return_a_number_on_every_path(limits):
    def outcome(state):
        return state[0] if state[0] < limits[0] else None

    assert WORLD.total(outcome)("(push 1)") == 6
    with pytest.raises(TypeError, match="outcome returned None"):
        WORLD.total(outcome)("(push 3)")


@pytest.mark.parametrize(
    "function", [lambda v: v * v, lambda v: math.sqrt(v), lambda v, w: max(v, w)]
)
def test_a_function_of_numbers_without_an_annotation_is_told_what_to_write(function):
    with pytest.raises(TypeError, match="write `v: float`"):
        gp.World([[1.0, 2.0]], [push, function], terminals=[1])
