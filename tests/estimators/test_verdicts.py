"""Telling a law from an approximation."""

import numpy as np
import pandas as pd
import pytest

import gp


def table(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(1, 3, (rows, 3)), rng


def verdict(X, y, template="a*x0*x1 + b"):
    model = gp.SymbolicRegressor(template=template, parameters={"a": 1, "b": 1})
    return model.fit(X, y).verdict_


@pytest.mark.parametrize("offset", [0, 1e9])
def test_only_rounding_counts_as_exact(offset):
    X, rng = table()
    y = 2 * X[:, 0] * X[:, 1] + offset
    assert verdict(X, y) == "exact"
    assert verdict(X, y + rng.normal(0, 1e-3, len(y))) == "noise"


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
def test_one_wrong_row_of_a_long_table_is_not_exact():
    X, _ = table(20_000)
    y = 2 * X[:, 0] * X[:, 1]
    y[123] += 1e-6
    assert verdict(X, y) != "exact"


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
@pytest.mark.parametrize("kind", ["even", "relative", "counts", "heavy", "repeated"])
def test_noise_of_any_kind_is_no_pattern(kind):
    for seed in range(10):
        X, rng = table(seed=seed)
        mean = 2 * X[:, 0] * X[:, 1]
        y = {
            "relative": mean * rng.lognormal(0, 0.3, len(X)),
            "counts": rng.poisson(mean),
            "heavy": mean + rng.standard_t(3, len(X)),
        }.get(kind, rng.normal(mean))
        copies = 3 if kind == "repeated" else 1
        assert verdict(np.tile(X, (copies, 1)), np.tile(y, copies)) == "noise"


@pytest.mark.parametrize(
    "effect",
    [
        lambda a, b, c: np.sin(9 * a),
        lambda a, b, c: c,  # an input that the formula lacks
        lambda a, b, c: np.sin(6 * a) * np.sin(6 * b),  # which shows along no single input
    ],
    ids=["wave", "input", "interaction"],
)
def test_a_small_missed_effect_makes_an_approximation(effect):
    X, rng = table()
    y = 2 * X[:, 0] * X[:, 1] + 1e-4 * (effect(*X.T) + rng.normal(0, 0.5, len(X)))
    assert verdict(X, y) == "approximation"


@pytest.mark.filterwarnings("ignore:The data does not determine")
def test_few_rows_tell_nothing():
    X, rng = table(12)
    assert verdict(X, rng.normal(X[:, 0])) == "unknown"
    assert verdict(X[:2], X[:2, 2]) == "unknown"


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
@pytest.mark.parametrize("outliers", ["keep", "drop"])
def test_a_formula_that_an_outlier_pulls_off_the_other_rows_is_no_law(outliers):
    X, rng = table(100)
    y = rng.normal(2 * X[:, 0] * X[:, 1], 0.1) * np.where(np.arange(100) == 7, 300, 1)
    model = gp.SymbolicRegressor(template="a*x0*x1", parameters={"a": 1}, outliers=outliers)
    assert model.fit(X, y).verdict_ == ("noise" if outliers == "drop" else "unknown")


def test_a_close_series_is_not_exact_but_a_rounded_polynomial_is():
    x = np.linspace(0.2, 1, 200)[:, None]
    template = "a + x0*(b + x0*(c + x0*(d + x0*(f + x0*g))))"
    model = gp.SymbolicRegressor(template=template, parameters=dict.fromkeys("abcdfg", 1))
    assert model.fit(x, np.exp(x[:, 0] / 8)).verdict_ == "approximation"
    assert np.abs(model.predict(x) - np.exp(x[:, 0] / 8)).max() < 1e-11
    assert model.fit(x, np.polyval([1, 2, 3, 4, 5, 6], x[:, 0]).round(10)).verdict_ == "exact"


def test_it_follows_the_selection_into_files_and_reports(tmp_path):
    X, rng = table()
    law = X[:, 0] * X[:, 1]
    Y = pd.DataFrame({"clean": law, "rough": rng.normal(law, 0.1)})
    model = gp.SymbolicRegressor(generations=5, random_state=0).fit(X, Y)
    gp.save(model, tmp_path / "model.json")
    model = gp.load(tmp_path / "model.json")
    assert model.verdict_ == {"clean": "exact", "rough": "noise"}
    assert model.select(0).verdict_["clean"] == "approximation"
    gp.report(model, tmp_path / "model.html")
    answer = (tmp_path / "model.html").read_text(encoding="utf-8").split("Error against size")[0]
    assert "is an approximation" in answer
    assert "look like noise" in answer
    assert "is exact" not in answer
