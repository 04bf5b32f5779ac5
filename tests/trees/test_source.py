"""Exported source, against Python's answers."""

import math
from itertools import product
from typing import ClassVar

import numpy as np
import pytest

import gp
from gp.trees.text.source import Source


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: max(x, 0.0),
        lambda x, y: max(0, x) + min(1.5, y),
        lambda x, y: max(-1.0, min(x, y)),
        lambda x, y: min(x, y, 1) * 2,
        lambda x, y: max((y, x)),
        lambda x, y: np.maximum(0.0, np.minimum(x, y)),
        lambda x, y: np.fmax(x, y),
    ],
)
def test_max_and_min_are_exported_with_their_treatment_of_nan(function):
    cases = np.array(list(product([-math.inf, -2, 0.5, 3, math.inf, math.nan], repeat=2)))
    trees, scope = gp.Trees(gp.PrimitiveSet(["x", "y"], {"f": function})), {}
    exec(trees.parse("f(x, y)").python(), scope)
    wanted = [function(*case) for case in cases.tolist()]
    np.testing.assert_array_equal(scope["formula"](*cases.T), wanted)


class PlainPython(Source):
    language, reserved, longest_expression = "Python", ("math",), 12
    operators: ClassVar = {sign: sign for sign in "+-*/"}
    templates: ClassVar = {"sin": "math.sin({})"}

    def constant(self, symbol, value):
        return self.number(repr(value))

    def call(self, symbol):
        raise TypeError(f"{symbol.label} has no template")


@pytest.mark.parametrize(
    "text",
    [
        "-(math - (y - -2))*(y/(3*math))",
        "(-1.5)**2 - (-y)**2 + sin(math + y)**2",
        "f(a, b) = a - b; g(a) = f(1, a)*f(a*a, a); g(math + y)/f(y, g(y))",
    ],
)
def test_a_language_needs_only_its_tables(text):
    pset = gp.PrimitiveSet(["math", "y"], ["+", "-", "*", "/", "neg", "square", "sin"])
    program = gp.Subroutines(pset).parse(text)
    writer = PlainPython(program.vocabulary)
    [result] = writer.expressions(program)
    scope = {"math": math, **dict(zip(writer.inputs, [0.7, 1.9], strict=True))}
    exec("\n".join(writer.assignments), scope)
    assert eval(result, scope) == pytest.approx(program(0.7, 1.9))
