"""What is derived from a scalar function: purity, derivatives and its place in a set."""

import functools
import math
import random
import subprocess
import sys

import numpy as np
import pytest

from primitives import PrimitiveSet, arithmetic
from primitives.scalar_function import scalar_function

TABLE = [1.0, 2.0]
SCALE = 2.0
calls = 0


def bump(a):
    global calls
    calls += 1
    return a


def recursive(a):
    return a if a < 1 else recursive(a / 2)


def forgets(a):
    del helper.scale
    return a


def helper(a):
    return math.exp(-a * a)


@pytest.mark.parametrize(
    ("function", "obstacle"),
    [
        (lambda a: a * TABLE[0], "uses TABLE"),
        (lambda a: a + random.random(), "uses random"),
        (lambda a: a + np.random.rand(), "uses np.random"),
        (lambda a: math.factorial(25) * a, "uses math.factorial"),
        (lambda a: bump(a), "calls bump, which changes or imports calls"),
        (recursive, "calls itself"),
        (lambda a: np.add.reduce(a), "uses the attribute reduce"),
        (lambda a: helper.scale * a, "uses the attribute scale"),
        (forgets, "has the instruction DELETE_ATTR"),
        (functools.partial(helper), "not a plain Python function"),
    ],
)
def test_what_compiling_could_change_stays_in_python(function, obstacle):
    scalar = scalar_function(function, (float,))
    assert obstacle in scalar.obstacle
    assert not scalar.pure


def test_reading_a_number_allows_compiling_but_not_folding():
    assert scalar_function(lambda a: helper(a) + math.pi, (float,)).pure
    scaled = scalar_function(lambda a: SCALE * a, (float,))
    assert (scaled.obstacle, scaled.pure) == (None, False)


@pytest.mark.parametrize(
    "function",
    [
        *arithmetic.FUNCTIONS.values(),
        helper,
        lambda a, b: a * b if a > 0 else b,
        lambda a: a * TABLE[1],
        lambda a, b: math.hypot(a, b) * math.expm1(a) + math.log1p(b) + math.atan2(a, b),
        lambda a, b: 1.0 * np.where(b > 0, a / b, a * a) + a * (b < 0),
        lambda a, b: a % 0.25 + math.floor(b) * a,
    ],
)
def test_partials_match_finite_differences(function):
    arity = function.__code__.co_argcount
    scalar = scalar_function(function, (float,) * arity)
    for point in ([0.3, 0.8], [0.7, -0.4]):
        at = np.array(point[:arity])
        for step, slope in zip(1e-6 * np.eye(arity), scalar.partials, strict=True):
            wanted = (function(*(at + step)) - function(*(at - step))) / 2e-6
            assert slope(3.0, function(*at), *at.tolist()) == pytest.approx(3 * wanted, 1e-5, 1e-7)


def test_the_partials_of_a_built_in_load_without_sympy():
    script = (
        "import sys, numpy; from primitives import arithmetic, scalar_function as s; "
        "s.scalar_function(arithmetic.exp, (float,)).partials[0].loop(numpy.float64); "
        "sys.exit('sympy' in sys.modules)"
    )
    scalar_function(arithmetic.exp, (float,)).partials[0].loop(np.float64)
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_types_come_from_annotations():
    def pick(words: list[str], index: int, fallback: str = "") -> str:
        return words[index] if index < len(words) else fallback

    pset = PrimitiveSet({"words": list}, [pick], [0], output=str)
    assert (pset.mapping["pick"].args, pset.mapping["pick"].ret) == ([list, int], str)
    assert [terminal.ret for terminal in pset.terminals[int]] == [int]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["x"], ["sine"]), "Did you mean 'sin'"),
        (("xy", ["+"]), "inputs must be a list"),
        ((["x", "x"], ["+"]), "already taken"),
        ((["x"], ["+", "add"]), "two named"),
        ((["x"], [lambda *a: 0]), "fixed number"),
        ((["x"], [lambda a, *, b: 0]), "needs a default"),
        ((["x"], ["+"], [helper]), "needs arguments"),
        ((["x"], ["+"], (), (1, -1)), "low at most high"),
    ],
)
def test_bad_sets_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        PrimitiveSet(*arguments)
