"""Printing, parsing and SymPy."""

import random

import numpy as np
import pytest
import sympy

import gp
from gp.trees.structure import Structure, Vertex, flatten
from gp.trees.text.mathml import mathml
from gp.trees.vocabulary import Vocabulary


def hypot(a, b):
    return (a * a + b * b) ** 0.5


def clipped(a):
    return a if a > 0 else 0.0


def shift(x: float, by: int) -> float:
    return x + by


SIGNS = ["+", "-", "*", "/", "neg", "pow", "square", "sin", hypot]
TREES = gp.Trees(gp.PrimitiveSet(["x", "y"], SIGNS, [2, 3], constants=(-3, 3)))
ODD = gp.PrimitiveSet(["flow rate", "6*7", "add", "a`b;", "µ", "2"], ["+", "-"], {"pi": np.pi})
TYPED = gp.PrimitiveSet(
    {"x": float, "on": bool}, ["-", "<", ">=", "==", "or", "not", "if", shift], [1, True], (-1, 1)
)


@pytest.mark.parametrize("pset", [TREES.pset, ODD, TYPED])
def test_text_parses_back_to_the_same_tree(pset):
    trees = gp.Trees(pset, max_size=20)
    for program in trees.random(150, seed=0):
        assert trees.parse(program.infix()).packed == program.packed
        assert trees.parse(program.prefix()).packed == program.packed


@pytest.mark.parametrize(
    "text", ["x - y - 2", "-x**2", "2**-x", "x**y**2", "x/y*3", "-2**2", "x - -1", "1e-3*(x + y)"]
)
def test_infix_means_what_it_means_in_python(text):
    assert TREES.parse(text)(1.5, 2.0) == pytest.approx(eval(text, {"x": 1.5, "y": 2.0}))


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("add(x)", 0),
        ("add(x, 1, 2)", 0),
        ("x + (y", 6),
        ("(+ x y))", 7),
        ("x + z", 4),
        ("", 0),
        ("x y", 2),
        ("x; y", 4),
        ("x = 1; x", 0),
        ("f(a) = a; x", 0),
    ],
)
def test_errors_give_the_position(text, position):
    with pytest.raises(gp.ParseError) as caught:
        TREES.parse(text)
    assert caught.value.position == position


def test_every_notation_prints_a_tree_deeper_than_the_recursion_limit():
    vocabulary, root = TREES.vocabulary, Vertex(0)
    for _ in range(1500):
        root = Vertex(vocabulary.ops["-"], 0.0, (Vertex(1), root))
    program = gp.Program.from_row(vocabulary, flatten(root, vocabulary.symbols))
    assert program.infix() == "y - (" * 1499 + "y - x" + ")" * 1499
    assert program.prefix() == "(- y " * 1500 + "x" + ")" * 1500
    assert program.latex().count(r"\left(") == mathml(program, 5).count("(") == 1499
    exec(program.python(), scope := {})
    assert scope["formula"](2.0, 5.0) == 2.0


def test_types_are_checked_and_numbers_take_the_wanted_one():
    trees = gp.Trees(TYPED)
    assert trees.parse("shift(1, 5)")(0.0, True) == 6
    for text in ("shift(x, 1.5)", "x - on", "x < 1 < 2"):
        with pytest.raises(gp.ParseError, match="needs"):
            trees.parse(text)


@pytest.mark.parametrize(
    "genome",
    [
        TREES,
        gp.Subroutines(TREES.pset),
        gp.Trees(Vocabulary(TREES.pset, Structure(2, shared=True))),
    ],
)
def test_any_text_is_a_program_or_a_parse_error(genome):
    words = [
        *"xy()(),+-*^`;=<2 ",
        "**",
        "sin",
        "hypot",
        "1e999",
        ".5",
        "f(a)=",
        "a",
        "f",
        "r=",
        "r",
        ";x",
    ]
    rng, parsed = random.Random(0), 0
    for _ in range(4000):
        try:
            program = genome.parse("".join(rng.choices(words, k=rng.randint(1, 7))))
        except gp.ParseError:
            continue
        parsed += 1
        assert genome.parse(str(program)).packed == program.packed
    assert parsed >= 5


@pytest.mark.parametrize(
    "pset",
    [
        gp.PrimitiveSet(
            ["x", "y"], ["+", "-", "*", "/", "sqrt", hypot, clipped], constants=(-2, 2)
        ),
        gp.PrimitiveSet(["x", "y"], ["+", "<", "and", "not", "if"], constants=(-2, 2)),
    ],
)
def test_sympy_is_the_same_function(pset):
    compared = 0
    for program in gp.Trees(pset, max_size=12).random(30, seed=0):
        if np.isfinite(wanted := program(0.7, 1.9)):
            with np.errstate(all="ignore"):
                value = sympy.lambdify(sympy.symbols("x y"), program.sympy(), "math")(0.7, 1.9)
            assert value == pytest.approx(wanted)
            compared += 1
    assert compared > 15


def test_sympy_keeps_names_and_stays_quick_on_towers():
    assert gp.Trees(ODD).parse("`flow rate` + pi").sympy() == sympy.Symbol("flow rate") + sympy.pi
    assert TREES.parse("9**9**9**9").sympy() == sympy.oo


@pytest.mark.parametrize(
    ("more", "prefix", "infix"),
    [
        ([], "(exp (/ (* -1 x) y))", "exp(-x/y)"),
        ([], "(* -1 (* x y))", "-(x*y)"),
        ([], "(* y (* -1 x))", "y*(-x)"),
        ([], "(pow (* -1 x) y)", "(-x)**y"),
        ([], "(* -1 (pow 2 x))", "-2**x"),
        ([], "(* -1 (* -1 x))", "-1*(-x)"),
        ([], "(* -1 2)", "-1*2"),
        ([], "(* x -1)", "x*(-1)"),
        (["neg"], "(* -1 x)", "-1*x"),
    ],
)
def test_minus_one_times_is_a_sign_only_where_that_is_the_same_tree(more, prefix, infix):
    trees = gp.Trees(gp.PrimitiveSet(["x", "y"], ["*", "/", "pow", "exp", *more]))
    assert str(trees.parse(prefix)) == infix
    assert trees.parse(infix).prefix() == prefix
