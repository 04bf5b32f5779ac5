import numpy as np
import pytest
from scipy.optimize import curve_fit
from sklearn.exceptions import ConvergenceWarning

import gp
from gp.trees.text.latex import measured

X = np.linspace(1, 3, 80)[:, None]
T = X[:, 0]


def refit(formula, y, loss="auto", errors="robust", **options):
    model = gp.SymbolicRegressor(initial=formula, generations=0, loss=loss, errors=errors)
    return model.fit(X, y, **options)


def decay(t, a, b):
    return a * np.exp(b * t)


@pytest.mark.parametrize("stated", [0.5, 1.5])
def test_errors_and_chi_squared_are_those_of_scipy(stated):
    y = decay(T, 7.3, -0.6) + np.random.default_rng(0).normal(0, 0.02 * T)
    bars = stated * 0.02 * T
    model = refit("5*exp(-1*x0)", y, sigma=bars)
    values, covariance = curve_fit(decay, T, y, [5, -1], bars, absolute_sigma=stated > 1)
    np.testing.assert_allclose(model.constants_.value, values, rtol=1e-4)
    np.testing.assert_allclose(model.constants_.error, np.sqrt(np.diag(covariance)), rtol=1e-3)
    chi_squared = np.sum(((y - model.predict(X)) / bars) ** 2)
    assert model.reduced_chi_squared_ == pytest.approx(chi_squared / 78)
    assert not hasattr(model.fit(X, y), "reduced_chi_squared_")


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber"])
def test_intervals_cover_the_truth(loss):
    rng, misses = np.random.default_rng(0), []
    model = gp.SymbolicRegressor(["*", "exp"], initial="5*exp(-1*x0)", generations=0, loss=loss)
    for _ in range(80):
        model.set_params(huber_delta=0.05).fit(
            X, decay(T, 7.3, -0.6) + 0.05 * rng.standard_t(4, 80)
        )
        misses += list(abs(model.constants_.value - [7.3, -0.6]) / model.constants_.error)
    assert 0.58 < np.mean(np.array(misses) < 1) < 0.8
    assert np.mean(np.array(misses) < 1.96) > 0.89


def test_a_snap_makes_no_constant_look_surer():
    y = 1.99 * T + 1.3137 + np.random.default_rng(0).normal(0, 0.1, 80)
    found = gp.SymbolicRegressor(["+", "*"], max_size=5, generations=5, random_state=0).fit(X, y)
    assert found.constants_.snapped.any()
    free = refit("1*x0 + 0", y).constants_
    snapped = found.constants_.sort_values("value", ascending=False).reset_index()
    expected = np.hypot(free.error, snapped.value - free.value)
    np.testing.assert_allclose(snapped.error, expected, rtol=0.1)


def test_redundant_constants_are_merged_or_have_no_bound():
    y = decay(T, 7.3, -0.6)
    assert refit("2*3*x0 + 1 + 4", 5 * T + 2).constants_.value.tolist() == pytest.approx([5, 2])
    errors = refit("2*abs(3*exp(-1*x0))", y).constants_.error
    assert np.isinf(errors).tolist() == [True, True, False]


@pytest.mark.parametrize("start", ["1*x0 - 1", "-20*x0 - 9"])
def test_a_classifier_has_the_errors_of_logistic_regression(start):
    y = np.random.default_rng(0).random(80) < 1 / (1 + np.exp(4 - 2 * T))
    found = gp.SymbolicClassifier(initial=start, generations=0).fit(X, y).constants_
    sure = y.clip(1 / 84, 1 - 1 / 84)  # as the fit doubts each label a little
    design, weights = np.column_stack([T, T**0]), np.zeros(2)
    for _ in range(20):  # Newton's method
        chances = 1 / (1 + np.exp(-design @ weights))
        covariance = np.linalg.inv(design.T * (chances * (1 - chances)) @ design)
        weights += covariance @ design.T @ (sure - chances)
    errors = np.sqrt(np.diag(covariance))
    np.testing.assert_allclose(found.value.abs(), abs(weights), 0.005)
    np.testing.assert_allclose(found.error, errors, rtol=0.01)


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.8312, 0.021, "(1.83 ± 0.02)"),
        (-1.8312, 0.0142, "(-1.831 ± 0.014)"),
        (1234.5678, 0.003, "(1234.568 ± 0.003)"),
        (12345.6, 310, "(1.23 ± 0.03)e4"),
        (6.674e-11, 5e-13, "(6.67 ± 0.05)e-11"),
        (-0.001, 0.5, "(0.0 ± 0.5)"),
        (2.5e-9, np.inf, "(2.5 ± ∞)e-09"),
    ],
)
def test_a_constant_is_rounded_where_its_error_is(value, error, text):
    assert measured(value, error) == text


def test_latex_gives_each_constant_its_own_error():
    y = decay(T, 7.3, -0.6) + np.random.default_rng(0).normal(0, 0.02, 80)
    (a, b), covariance = curve_fit(decay, T, y, [5, -1])
    da, db = np.sqrt(np.diag(covariance))
    text = refit("5*exp(-1*x0)", y, errors="classical").latex(errors=True)
    assert text.startswith(rf"({a:.2f} \pm {da:.2f}) \, \exp")
    assert rf"-({-b:.4f} \pm {db:.4f}) \, x_{{0}}" in text


def test_latex_gives_a_snapped_number_its_error_too():
    y = 2 * T + 1.3137 + np.random.default_rng(0).normal(0, 0.01, 80)
    found = gp.SymbolicRegressor(["+", "*"], max_size=5, generations=5, random_state=0).fit(X, y)
    assert found.constants_.snapped.sum() == 1
    assert found.latex(errors=True).count(r"\pm") == 2
    assert r"(2.000 \pm 0.00" in found.latex(errors=True)
    assert r"\pm" not in found.latex()


@pytest.mark.parametrize("name", ["sigma", "sample_weight"])
@pytest.mark.parametrize("values", ["SD", ["0,4"] * 80, [{}] * 80])
def test_text_for_error_bars_or_weights_is_refused_by_name(name, values):
    with pytest.raises(ValueError, match=f"^{name} must (be|hold) numbers"):
        refit("1*x0", T, **{name: values})


@pytest.mark.parametrize("noise", ["even", "counts", "relative"])
@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
def test_intervals_cover_the_truth_under_uneven_noise(noise):
    rng, mean, covered = np.random.default_rng(1), decay(2 * T, 1.7, 0.83), []
    for _ in range(100):
        draws = rng.normal(mean, 2), rng.poisson(mean), rng.normal(mean, 0.2 * mean)
        y = dict(zip(["even", "counts", "relative"], draws, strict=True))[noise]
        found = refit("2*exp(1.5*x0)", y).constants_
        covered += list(abs(found.value - [1.7, 1.66]) < 1.96 * found.error)
    assert 0.9 <= np.mean(covered) <= 0.99


@pytest.mark.parametrize("noise", [1e-9, 1e-6])
def test_a_refit_follows_a_long_valley_or_says_that_it_did_not(noise):
    x = np.linspace(0, 1.15, 24)[:, None]
    y = np.round(np.exp(-x * [1, 3, 5]) @ [0.0951, 0.8607, 1.5576], 5)
    start = "1.2*exp(-0.3*x0) + 5.6*exp(-5.5*x0) + 6.5*exp(-7.6*x0)"
    assert gp.SymbolicRegressor(initial=start, generations=0).fit(x, y).front_["loss"][0] < 2e-11
    with pytest.warns(ConvergenceWarning):  # a line is only the limit of such curves
        model = refit("2*exp(0.1*x0) - 1.5", 3 * T + np.random.default_rng(0).normal(0, noise, 80))
    assert model.findings_.stopped_by == "unconverged"
