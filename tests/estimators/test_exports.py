import math
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import sympy

import gp
from primitives import arithmetic

NAMES = ["N", "lambda", "add", "flow rate", 'pipe 3"', "<b>", "µ", "np", "a\nb", "1", "X"]


def defined(source):
    exec(source, namespace := {})
    return namespace


def soft(a, b):
    return math.sqrt(a * a + 0.1) * b


def step(x):
    return 1.0 if x > 0 else 0.0


def test_source_computes_what_random_programs_do():
    functions = [*arithmetic.FUNCTIONS, "<", "and", "not", "if", soft]
    trees = gp.Trees(gp.PrimitiveSet(["x", "if"], functions, constants=(-2, 2)), max_size=12)
    columns = np.array([[0.0, -4, 0.3, 2], [1.5, 0, -0.7, 2]])
    for program in trees.random(300, seed=0):
        formula = defined(program.python())["formula"]
        expected = [program(*row) for row in columns.T.tolist()]
        np.testing.assert_allclose(formula(*columns), expected, 1e-6, 1e-12, err_msg=str(program))


def test_source_takes_a_deep_program_and_a_function_with_a_branch():
    trees = gp.Trees(gp.PrimitiveSet(["x"], ["neg", step]))
    source = trees.parse("step(" + "-" * 501 + "x)").python()
    assert defined(source)["formula"]([-1, 1], step=step).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x0 + -2.34567*lambda", r"x_{0} - 2.346 \, \lambda"),
        ("x0 - (-2*x0 + 1)", r"x_{0} - \left(-2 \, x_{0} + 1\right)"),
        ("(x0/2)**2*-3", r"\left(\frac{x_{0}}{2}\right)^{2} \, \left(-3\right)"),
        ("(-2)**x0*3", r"\left(-2\right)^{x_{0}} \cdot 3"),
        ("log(1.38e-23*x0)", r"\ln\left(1.38 \cdot 10^{-23} \, x_{0}\right)"),
        (r"`50%_\in{a}`", r"\text{50}\%\_\backslash \text{in}\{\text{a}\}"),
    ],
)
def test_latex(text, expected):
    functions = ["+", "-", "*", "/", "pow", "square", "log"]
    pset = gp.PrimitiveSet(["x0", "lambda", r"50%_\in{a}"], functions)
    assert gp.Trees(pset).parse(text).latex() == expected


@pytest.mark.parametrize(
    ("text", "at", "expected"),
    [("0.0004*x0", [5000, 1], 2), ("x0/x1", [3, 0.0005], 6000), ("sqrt(x0)", [-4, 1], np.nan)],
)
def test_predict_and_every_export_agree(text, at, expected):
    X = np.random.default_rng(0).uniform(1, 2, (20, 2))
    y = sympy.lambdify(["x0", "x1"], text)(*X.T)
    model = gp.SymbolicRegressor(initial=text, generations=0).fit(X, y)
    with np.errstate(invalid="ignore"):
        by_sympy = sympy.lambdify(["x0", "x1"], model.sympy())(*map(float, at))
    by_source = defined(model.python())["predict"]([at])[0]
    np.testing.assert_allclose([model.predict([at])[0], by_sympy, by_source], expected)


def test_odd_names_reach_every_output(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, len(NAMES))), columns=NAMES)
    text = " + ".join(f"{place + 2}*`{name}`" for place, name in enumerate(NAMES))
    model = gp.SymbolicRegressor(initial=text, generations=0).fit(X, X @ np.arange(2, 13))
    assert {symbol.name for symbol in model.sympy().free_symbols} == set(NAMES)
    np.testing.assert_allclose(defined(model.python())["predict"](X), X @ np.arange(2, 13))
    assert r"\text{flow rate}" in model.latex() and r"{<}\text{b}{>}" in model.latex_table()
    gp.save(model, tmp_path / "model.json")
    assert gp.load(tmp_path / "model.json").sympy() == model.sympy()


@pytest.mark.parametrize("classes", [2, 3])
def test_source_of_each_estimator_reads_a_table_as_it_does(classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"t": rng.uniform(1, 2, 60), "grade": pd.Categorical([1, 2, 3] * 20)})
    y = X.t + (X.grade == 2) + rng.normal(0, 0.2, 60)
    labels = pd.qcut(y, classes, labels=list("abc")[:classes])
    options = {"initial": "2*log(t) + 3*`grade=2` + 1", "generations": 0}
    fresh = pd.DataFrame({"grade": [2.0, 1.0, 3.0], "t": [1.9, 1.1, -1.0]})
    for model, methods in [
        (gp.SymbolicRegressor(**options).fit(X, y), ["predict"]),
        (gp.SymbolicRegressor(initial="1", generations=0).fit(X, y), ["predict"]),
        (gp.SymbolicClassifier(**options).fit(X, labels), ["predict", "predict_proba"]),
        (gp.SymbolicTransformer(**options).fit(X, y), ["transform"]),
    ]:
        for method in methods:
            exported, own = defined(model.python())[method], getattr(model, method)(fresh)
            if own.dtype.kind == "f":
                np.testing.assert_allclose(exported(fresh), own, rtol=1e-6, atol=1e-12)
            else:
                assert exported(fresh).tolist() == own.tolist()
    with pytest.raises(ValueError, match="not seen in training"):
        exported(fresh.assign(grade=4))


def test_fuzzed_formulas_are_scored_or_refused():
    rng, scored = random.Random(0), []
    words = [*"()()+-*/,`;=^", "**", "x0", "x0", "2", "1e999", "sin", "x", "\0", "__import__"]
    model = gp.SymbolicRegressor()
    for _ in range(300):
        text = " ".join(rng.choices(words, k=rng.randint(0, 5)))
        with suppress(gp.ParseError):
            scored.append(model.score_formula(text, [[1.0], [2.0]], [1.0, 2.0]))
    assert max(scored) == 1
    for text in ("x0+" * 400_000 + "1", "sin(" * 2000 + "x0" + ")" * 2000):
        with pytest.raises(ValueError, match="a program may have"):
            model.score_formula(text, [[1.0], [2.0]], [1.0, 2.0])


@pytest.mark.parametrize(
    ("label", "written"),
    [("Δp", r"{\Delta}\text{p}"), ("CO₂", r"\text{CO}{}_{2}"), ("λ max", r"{\lambda}\text{ max}")],
)
def test_greek_letters_and_subscripts_in_names_become_commands(label, written):
    program = gp.Trees(gp.PrimitiveSet([label], ["+"])).parse(f"`{label}`")
    assert program.latex() == written
