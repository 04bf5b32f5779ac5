"""The recovery benchmark accepts right formulas, refuses wrong ones, and resumes."""

from pathlib import Path

import numpy as np
import pytest
import sympy

from benchmarks import fits, judging, recovery

LAWS = recovery.read_laws(Path(recovery.__file__).with_name("laws.csv"))
PRODUCT = recovery.Law("product", sympy.sympify("x0*x1"), [1, 1], [5, 5])


def recovered(formula, law, refit=False):
    _, truth = recovery.sample(law, noise=0, seed=0)
    return judging.judge(formula, truth, refit)["recovered"]


@pytest.mark.parametrize(
    "formula", ["x0*x1 + 3", "pi*x0*x1/7", "x0**1.0004*x1", "x0*x1 + 0.0004*x0", "sqrt(x0**2)*x1"]
)
def test_the_law_in_another_form_is_recovered(formula):
    assert recovered(formula, PRODUCT)


@pytest.mark.parametrize(
    "formula",
    [
        "2*x0*x1 + 3",
        "x0**1.002*x1",
        "x0*x1 + 0.002*x0",
        "0",
        "1/(x0 - x0)",
        "log(-x0)",
        "sqrt(-2)*x0*x1",
        "x0*x1*(sin(x0 + x1)**2 + cos(x0 + x1)**2)",  # right, but too long
    ],
)
def test_other_formulas_are_not(formula):
    assert not recovered(formula, PRODUCT)


@pytest.mark.parametrize(
    ("name", "formula", "right"),
    [
        ("michaelis_menten", "3.6e-6*x0/(4.4e-4 + x0) + 1e-9", True),
        ("michaelis_menten", "1/(2.7e5 + 116.0/x0)", True),
        ("michaelis_menten", "3.7e-6*(1 - exp(-1500.0*x0))", False),
        ("kleiber_metabolism", "exp(0.73*log(x0) + 1.2)", True),
        ("kleiber_metabolism", "3.3*sqrt(x0) + 0.3*x0", False),
        ("sutherland_viscosity", "3e-7*x0**0.7 + 1e-6", False),
    ],
)
def test_refitting_mends_constants_but_not_shape(name, formula, right):
    assert not recovered(formula, LAWS[name])
    assert recovered(formula, LAWS[name], refit=True) == right


def test_a_formula_that_overwhelms_sympy_is_a_miss(monkeypatch):
    monkeypatch.setattr(judging, "PATIENCE_SECONDS", 0.5)
    assert not recovered("x0*sin(exp(exp(exp(30.0))))", PRODUCT)


def test_every_law_is_finite_on_its_ranges_and_recovers_itself():
    for law in LAWS.values():
        (X, y), truth = recovery.sample(law, noise=0, seed=0)
        assert np.isfinite(y).all(), law.name
        assert ((law.lows <= X) & (law.highs >= X)).all(), law.name
        assert judging.is_recovered(law.expression, truth), law.name


def test_noise_is_a_share_of_the_root_mean_square():
    (X, y), _ = recovery.sample(PRODUCT, noise=0.01, seed=0)
    clean = X[:, 0] * X[:, 1]
    assert np.std(y - clean) == pytest.approx(0.01 * np.sqrt(np.mean(clean**2)), rel=0.1)


def test_a_rerun_makes_only_the_missing_and_failed_fits(tmp_path):
    def fit(name, measure):
        return fits.Fit({"method": "gp", "name": name, "time": 1, "generations": None}, measure)

    out = tmp_path / "rows.jsonl"
    fits.run([fit("done", lambda: {"r2": 1}), fit("failed", lambda: 1 / 0)], out, jobs=1)
    again = [fit(name, lambda: {"r2": 2}) for name in ("done", "failed", "new")]
    scores = {row["name"]: row["r2"] for row in fits.run(again, out, jobs=1)}
    assert scores == {"done": 1, "failed": 2, "new": 2}
