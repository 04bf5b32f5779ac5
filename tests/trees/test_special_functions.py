"""Built-ins that keep their precision near 0, against mpmath."""

import math
import re

import mpmath
import numpy as np
import pytest
import sympy

import gp
from gp.trees.text.mathml import mathml

NAMES = ["expm1", "log1p", "erf"]


@pytest.mark.parametrize("name", NAMES)
def test_every_form_is_precise(name):
    program = gp.Trees(gp.PrimitiveSet(["x"], [name])).parse(f"{name}(x)")
    x = np.array([1e-300, -1e-12, 1e-5, -0.9, 0.5, 30])
    wanted = [float(getattr(mpmath, name)(each)) for each in x]
    exec(program.python(), scope := {})
    by_sympy = sympy.lambdify("x", program.sympy(), "math")
    for found in (program(x), [*map(program, x)], scope["formula"](x), [*map(by_sympy, x)]):
        np.testing.assert_allclose(found, wanted, rtol=1e-14)


def test_beyond_their_domains_they_do_not_raise():
    trees = gp.Trees(gp.PrimitiveSet(["x"], NAMES))
    found = [*map(trees.parse("log1p(x)"), (-1.0, -2.0)), trees.parse("expm1(x)")(1e3)]
    np.testing.assert_array_equal(found, [-math.inf, math.nan, math.inf])


@pytest.mark.parametrize("name", NAMES)
def test_a_constant_inside_is_fitted(name):
    x = np.linspace(0.1, 2, 30)
    y = [1.7 * getattr(math, name)(0.613 * each) for each in x]
    model = gp.SymbolicRegressor(initial=f"2*{name}(0.5*x0)", generations=0).fit(x[:, None], y)
    assert model.constants_["value"].tolist() == pytest.approx([1.7, 0.613])


def test_they_are_typeset_as_mathematics():
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["-", "*", *NAMES]))
    program = trees.parse("y*expm1(x) - log1p(-2*x)")
    assert program.latex() == (
        r"y \, \left(\exp\left(x\right) - 1\right) - \ln\left(1 - 2 \, x\right)"
    )
    assert trees.parse("erf(x)").latex() == r"\operatorname{erf}\left(x\right)"
    assert re.sub("<.*?>", "", str(mathml(program, 4))) == "y⋅(exp(x)−1)−ln(1−2⋅x)"
