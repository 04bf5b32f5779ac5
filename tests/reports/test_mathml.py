from xml.etree import ElementTree

import numpy as np
import pytest

import gp
from gp.engine.context import Context
from gp.reports.formatting import number, share
from gp.trees.text.mathml import mathml

FUNCTIONS = ["+", "-", "*", "/", "neg", "square", "sqrt", "abs", "log", "min", "pow"]
TREES = gp.Trees(gp.PrimitiveSet(["x", "y"], FUNCTIONS, [-1], (-3, 3)), max_size=15)
IN_PYTHON = {"−": "-", "⋅": "*", "×": "*"}
SCOPE = {"ln": np.log, "min": np.minimum, "sqrt": np.sqrt}


def as_read(element):
    """Python for what a reader sees. A row adds no brackets, since it shows none."""
    parts = [as_read(child) for child in element]
    if parts[:1] == ["|"]:
        return f"abs({parts[1]})"
    form = {"mfrac": "(({})/({}))", "msup": "{}**({})", "msqrt": "sqrt({})"}.get(element.tag)
    return form.format(*parts) if form else "".join(parts) or element.text or ""


def terms_as_read(program):
    return [as_read(ElementTree.fromstring(term)) for term in mathml(program, 5).split("<wbr>")]


def value_as_read(program, **inputs):
    return eval("".join(terms_as_read(program)).translate(str.maketrans(IN_PYTHON)), SCOPE, inputs)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_what_is_typeset_is_what_runs():
    compared = 0
    for program in TREES.unpack(TREES.create(400, Context(TREES, 0))):
        rounded = TREES.parse(program.prefix(4))
        if np.isfinite(expected := rounded(1.3, 0.7)):
            try:
                read = value_as_read(rounded, x=np.float64(1.3), y=np.float64(0.7))
            except (TypeError, ArithmeticError):  # Python's own floats, on the way to infinity
                continue
            assert read == pytest.approx(expected), str(rounded)
            compared += 1
    assert compared > 200


@pytest.mark.parametrize("text", ["x - (y - 2.5e-7)", "(-2)**x", "-(x + y)*-3"])
def test_signs_and_magnitudes(text):
    program = TREES.parse(text)
    assert value_as_read(program, x=2.0, y=5.0) == pytest.approx(program(2.0, 5.0), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("x + (y + -1)", ["x", "+y", "−1"]),
        ("-1*x - -2/y", ["−1⋅x", "+((2)/(y))"]),
        ("x - (y + 1)*sqrt(x - y)", ["x", "−(y+1)⋅sqrt(x−y)"]),
        ("if_then_else(x + 1 <= -2, `<b>`, y)", ["if_then_else(x+1≤−2,<b>,y)"]),
    ],
)
def test_lines_break_between_terms_and_no_bracket_is_needless(text, terms):
    pset = gp.PrimitiveSet(["x", "y", "<b>"], [*FUNCTIONS, "<=", "if_then_else"], [-1])
    assert terms_as_read(gp.Trees(pset).parse(text)) == terms


def test_numbers_are_short_and_never_pass_for_perfect():
    assert number((1234567, 0.000012345678, 1e30, 0.5)) == "1,234,567, 1.235e-5, 1e30, 0.5"
    shares = [share(value) for value in (0.5, 0.9999987, 1.0, np.nan)]
    assert shares == ["0.5000", "0.9999987", "1", "undefined"]
