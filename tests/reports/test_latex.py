"""The LaTeX that gp writes, compiled by pdfLaTeX with amsmath alone."""

import html
import re
import shutil
import string
import subprocess

import numpy as np
import pandas as pd
import pytest

import gp
from gp.engine.context import Context
from primitives.catalogue import BUILT_INS

pytestmark = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")

NAMES = [f"{sign}a{sign}{sign}" for sign in string.punctuation]
NAMES += [
    "T (°C)",
    "µ",
    "μ0",
    "Δt",
    "m²",
    "s⁻¹",
    "CO₂",
    "Ω",
    "Å",
    "größe",
    "x±y",
    "a×b·c",
    "€",
    "‰",
]
NAMES += [
    "x′",
    "√s",
    "ℓ",
    "ħ",
    "≈",
    "a→b",
    "∂x",
    "ϑ",
    "\N{OHM SIGN}",
    "\N{ANGSTROM SIGN}",
    "℃",
    "Tₘ",
    "kg⋅m",
    "∇≠ℏ",
    "–",
    "a b\tc",
    "alpha2",
    "x_1",
    r"\input{x}",
]


@pytest.fixture
def compiles(tmp_path):
    def check(*formulas, text=""):
        body = "\n".join([*(f"\\[{formula}\\]" for formula in formulas), text])
        source = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}"
        (tmp_path / "paper.tex").write_text(source + "\n\\end{document}\n", "utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        log = (tmp_path / "paper.log").read_text("utf-8", "replace")
        assert re.findall(r"(?m)^(?:! |Missing character).*", log) == []
        assert done.returncode == 0

    return check


def copied_from_page(thing, folder):
    gp.report(thing, folder / "page.html")
    page = (folder / "page.html").read_text("utf-8")
    copies = re.findall(r'data-copy="([^"]*)"[^>]*>Copy LaTeX', page)
    assert copies
    return map(html.unescape, copies)


def test_a_fault_is_noticed(compiles):
    with pytest.raises(AssertionError):
        compiles("x^2^3")


def test_every_built_in_and_odd_names(compiles):
    trees = gp.Trees(gp.PrimitiveSet(NAMES, list(BUILT_INS), constants=(-1e6, 1e6)), max_size=12)
    programs = trees.unpack(trees.create(400, Context(trees, 0)))
    squares = gp.Trees(gp.PrimitiveSet(NAMES, ["square"]))
    programs += [squares.parse(f"square(`{name.replace('`', '``')}`)") for name in NAMES]
    compiles(*(program.latex() for program in programs))


def test_a_regressor_with_errors_its_table_and_its_page(compiles, table, tmp_path):
    X, y = table[0].set_axis(["50%", "a_b", "[x]", "T (°C)", "m²", "a&b"], axis=1), table[1]
    X["site #"] = ["$1", "{2"] * 60
    targets = pd.DataFrame({"[y_1]": 1e-9 * y + 1e-8 * (X["site #"] == "$1"), "#2": y})
    for target in y, targets:
        model = gp.SymbolicRegressor(["+", "*"], generations=4, random_state=0).fit(X, target)
        formulas = model.latex(), model.latex(None), model.latex(errors=True)
        compiles(*formulas, *copied_from_page(model, tmp_path), text=model.latex_table())


@pytest.mark.filterwarnings("ignore:The data does not determine")
def test_a_classifier_and_an_error_without_end(compiles, table):
    X, y = table[0].to_numpy(), np.array(["<5%", "a_b", "^"])[np.digitize(table[1], [16, 20])]
    model = gp.SymbolicClassifier(["+", "*"], generations=2, random_state=0).fit(X, y)
    loose = gp.SymbolicRegressor(template="a*b*x0", parameters={"a": 1, "b": 2}).fit(X, table[1])
    endless = loose.latex(errors=True)
    assert r"\infty" in endless
    compiles(model.latex(), model.latex(errors=True), endless, text=model.latex_table())


def test_differential_equations(compiles, tmp_path):
    t = np.linspace(0, 6, 60)
    X = pd.DataFrame({"θ_1 (%)": np.cos(1.3 * t), "m²": np.sin(1.3 * t)})
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)
    ode = gp.SymbolicODE(generations=0, random_state=0, n_jobs=1).fit(X, t=t)
    compiles(ode.latex(), ode.latex(errors=True), *copied_from_page(ode, tmp_path))
