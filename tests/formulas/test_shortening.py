"""An exact formula is written in its shortest form."""

import numpy as np
import pytest
import sympy

import gp
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.tidying import tidied
from gp.formulas.selection.archive import Archive

FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos"]
FORMULAS = Formulas(gp.Trees(gp.PrimitiveSet(["a", "b", "c"], FUNCTIONS, constants=(-2, 2)), 60))


def written(text, low=1.0):
    columns, program = np.random.default_rng(0).uniform(low, 3, (3, 300)), FORMULAS.parse(text)
    data = Dataset(columns, program(*columns), np.ones(300))[slice(None)]
    with np.errstate(all="ignore"):
        archive = Archive(FORMULAS, data, None)
        archive.offer(FORMULAS.pack([program]))
        return FORMULAS.program(tidied(archive.best, archive.refiner).row)


@pytest.mark.parametrize(
    ("long", "short"),
    [
        ("b*sqrt(a**2) + c", "a*b + c"),
        ("sqrt((b + exp(a))/a**2)/(c + b/a)", "sqrt(b + exp(a))/(b + a*c)"),
        ("a*sqrt(1 + c*(b/a)**2)/b", "sqrt(c + (a/b)**2)"),
        ("(b - b*cos(a*b))/b", "1 - cos(a*b)"),
        ("(a*log(b + 1)/(log(b + 1)*c + log(b + 1)))**2", "(a/(c + 1))**2"),
        ("a*sin(b) + c + a*exp(c) + a*b", "c + a*(b + sin(b) + exp(c))"),
        ("(a + 0.37)*(b + c/(a + 0.37))", "c + b*(a + 0.37)"),
        ("exp(0.37*log(a))*exp(-0.37*log(b))*exp(0.37*log(c))", "exp(0.37*log(a*c/b))"),
    ],
)
def test_it_is_as_short_as_a_person_would_make_it(long, short):
    program, names = written(long), {each: sympy.Symbol(each) for each in "abc"}
    assert len(program) <= len(FORMULAS.parse(short))
    fresh = np.random.default_rng(1).uniform(0.1, 9, (3, 50))
    law = sympy.lambdify(list(names.values()), sympy.sympify(short, names))
    np.testing.assert_allclose(program(*fresh), law(*fresh), rtol=1e-8)


def test_a_size_stays_where_the_input_takes_both_signs():
    assert written("b*sqrt(a**2) + c", low=-3)(-2.0, 3.0, 1.0) == pytest.approx(7)


@pytest.mark.parametrize("text", ["a*(a + b*(c + sin(b)/a))", "a**2*(b + c/a + 1/a**2)"])
def test_a_law_that_has_no_pole_gets_none(text):
    limit = FORMULAS.parse(text)(1e-9, 2.0, 3.0)
    assert written(text)(0.0, 2.0, 3.0) == pytest.approx(limit)
