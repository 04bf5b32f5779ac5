"""Templates, against SciPy's least squares."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit, least_squares
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import gp

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(0.5, 3, (200, 4)), columns=["t", "p", "q", "idle"])
NOISE = RNG.normal(size=200)


def regressor(template, settings=(), **parameters):
    settings = {"errors": "classical", "random_state": 0, "n_jobs": 1, **dict(settings)}
    return gp.SymbolicRegressor(template=template, parameters=parameters, **settings)


@pytest.mark.parametrize(
    ("template", "curve", "truth", "start"),
    [
        ("a*(1 - exp(-b*t))", lambda t, a, b: a * (1 - np.exp(-b * t)), (240, 0.5), (500, 10)),
        ("-a*expm1(-b*t)", lambda t, a, b: -a * np.expm1(-b * t), (240, 0.5), (1, 1)),
        ("a*exp(b/(t + 3))", lambda t, a, b: a * np.exp(b / (t + 3)), (0.05, 30), (2, 200)),
        ("a*sin(2*pi*t/b)", lambda t, a, b: a * np.sin(2 * np.pi * t / b), (9, 4), (1, 3.5)),
        ("a*t^b + a", lambda t, a, b: a * t**b + a, (3, 1.7), (1, 1)),
    ],
)
def test_values_and_covariance_are_scipys(template, curve, truth, start):
    y = curve(X.t, *truth) + 0.3 * NOISE
    model = regressor(template, b=start[1], a=start[0]).fit(X, y)
    values, covariance = curve_fit(curve, X.t, y, truth, xtol=1e-14, ftol=1e-14)
    assert model.parameters_.index.tolist() == ["b", "a"]
    assert model.parameters_.value[["a", "b"]].tolist() == pytest.approx(values, rel=1e-6)
    np.testing.assert_allclose(model.covariance_.loc[["a", "b"], ["a", "b"]], covariance, rtol=1e-3)
    np.testing.assert_allclose(model.parameters_.error**2, np.diag(model.covariance_))
    np.testing.assert_allclose(model.predict(X), curve(X.t, *values), rtol=1e-5, atol=1e-5)
    assert model.findings_.stopped_by == "fitted"


@pytest.mark.parametrize("high", [math.inf, 0.6])
def test_shared_and_bounded_parameters_are_scipys(high):
    y = 3 * np.exp(-0.7 * X.t) + 0.7 * X.p + 2 + 0.02 * NOISE
    model = regressor("a*exp(-k*t) + k*p + 2", a=1, k=gp.Parameter(0.2, 0, high)).fit(X, y)
    oracle = least_squares(
        lambda v: v[0] * np.exp(-v[1] * X.t) + v[1] * X.p + 2 - y,
        [1, 0.2],
        bounds=([-np.inf, 0], [np.inf, high]),
    )
    a, k = oracle.x
    assert model.constants_.value.tolist() == pytest.approx([a, -k, k, 2], rel=1e-5)
    covariance = np.linalg.inv(oracle.jac.T @ oracle.jac) * 2 * oracle.cost / (len(y) - 2)
    a, k = np.sqrt(np.diag(covariance))
    assert model.constants_.error.tolist() == pytest.approx([a, k, k, 0], rel=1e-2)


def test_fixed_parameters_stay_and_each_fit_has_its_own_start():
    for slope in 1.5, 1.0:
        model = regressor("a*t + b", a=gp.Parameter(slope, vary=False), b=0).fit(X, 2 * X.t)
        assert model.parameters_.value.tolist() == pytest.approx([slope, (2 - slope) * X.t.mean()])
    for start in -1, 1:
        assert regressor("a**2*t", a=start).fit(X, 4 * X.t).parameters_.value.a == pytest.approx(
            2 * start
        )


def test_a_threshold_is_placed_within_its_bounds():
    y = 2.0 * (X.t > 1.7) + 0.05 * NOISE
    free, bound = (
        regressor("a*step(t - at)", a=1, at=gp.Parameter(1, high=high))
        .fit(X, y)
        .parameters_.value.loc["at"]
        for high in (3, 1.5)
    )
    assert free == pytest.approx(1.7, abs=0.03) and 1.4 < bound <= 1.5


def test_a_fit_that_cannot_be_trusted_says_so():
    with pytest.warns(ConvergenceWarning, match="does not determine a, b"):
        regressor("a*b*t + c", a=1, b=1, c=0).fit(X, 2 * X.t + NOISE)
    with pytest.warns(ConvergenceWarning):
        regressor("a*exp(-(t - b)**2)", a=1, b=1e3).fit(X, np.exp(-((X.t - 2) ** 2)))
    with pytest.raises(ValueError, match=r"starting values the template is nan at t = "):
        regressor("log(t - a)", a=2).fit(X, X.t)


def test_outliers_are_named_and_left_out_on_request():
    y = (2 * X.t + 0.01 * NOISE).where(X.index != 7, 90.0)
    for outliers, rows in ("keep", X.index), ("drop", X.index != 7):
        with pytest.warns(gp.OutlierWarning, match="row 7"):
            model = regressor("a*t", {"outliers": outliers}, a=1).fit(X, y)
        t, kept = X.t[rows], y[rows]
        assert model.parameters_.value.a == pytest.approx(t @ kept / (t @ t))


def test_the_search_fills_only_the_unknown_functions(tmp_path):
    y = np.exp(-0.7 * X.t) * X.p * np.sin(X.q) + 1.5
    model = regressor("exp(-k*t)*f(p, q) + 1.5", {"generations": 100}, k=0.1).fit(X, y)
    assert model.text() == "exp(-0.7*t)*(p*sin(q)) + 1.5"
    gp.save(model, tmp_path / "model.json")
    for copy in gp.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert copy.parameters_.equals(model.parameters_)
        assert copy.get_params() == clone(model).get_params()


def test_an_unknown_function_has_only_its_own_inputs_and_the_estimators_functions():
    settings = {"generations": 20, "functions": ["+", "*"]}
    model = regressor("f(t) + g(p) + 0.001*exp(q)", settings).fit(X, np.exp(X.t) * X.p * X.idle)
    for formula in model.findings_.front:
        assert all(len(term.free_symbols) < 2 for term in formula.program.sympy().expand().args)
        assert str(formula.program).count("exp") == 1 and "idle" not in str(formula.program)
    assert "t" in model.text() and "*p" in model.text()


def test_a_template_keeps_to_a_shape_or_is_refused():
    rising = {"monotonic": {"t": 1}}
    assert regressor("a*t", rising, a=-1).fit(X, X.t).parameters_.value.a == pytest.approx(1)
    with pytest.raises(ValueError, match="does not keep to"):
        regressor("a*t", rising, a=1).fit(X, -X.t)


@pytest.mark.parametrize(
    ("template", "parameters", "message"),
    [
        ("a*exp(-k*t)", {"a": 1}, "position 7 .* 'k' is neither a column nor in parameters"),
        ("a*(t + ", {"a": 1}, "position 7 .* expected a name"),
        ("f(p) * * t", {}, r"position 7 of 'f\(p\) \* \* t'"),
        ("y = a*t", {"a": 1}, "position 2 .* only the right side"),
        ("a(t)", {"a": 1}, r"write a\*\("),
        ("ln(t)", {}, "is written 'log'"),
        ("sinh(t)", {}, "'sinh' is not built in"),
        ("expp(-t)", {}, "position 5 .* must be columns. Did you mean 'exp'"),
        ("f(t)/f(t)", {}, "position 5 .* only once"),
        ("a*t", {"a": 1, "b": 1}, "'b', which the template"),
        ("p*t", {"p": 1}, "'p', which is a column too"),
        ("a*t", {"a": math.nan}, r"parameters\['a'\]"),
        ("a*t", {"a": gp.Parameter(1, per_group=True)}, "needs groups="),
        (None, {"a": 1}, "parameters needs template="),
    ],
)
def test_a_mistake_is_pointed_at(template, parameters, message):
    with pytest.raises(ValueError, match=message):
        regressor(template, **parameters).fit(X, X.t)


def test_a_start_must_lie_within_its_bounds():
    with pytest.raises(ValueError, match=r"from 2\.0 to inf, not 1"):
        gp.Parameter(1, low=2)


@pytest.mark.parametrize("template", ["1 - exp(-(x0/l)**k)", "1/(1 + (l/x0)**k)"])
def test_a_row_where_only_a_derivative_is_undefined_stalls_nothing(template):
    x = np.linspace(0, 9, 30)[:, None]
    y = (
        regressor(template, l=gp.Parameter(3, vary=False), k=gp.Parameter(2.5, vary=False))
        .fit(x, x[:, 0])
        .predict(x)
    )
    assert regressor(template, l=1, k=1).fit(x, y).parameters_.value.tolist() == pytest.approx(
        [3, 2.5]
    )


def test_a_written_number_is_printed_whole():
    assert "273.15" in regressor("a/(t + 273.15)", a=1).fit(X, 1 + NOISE).text()


def test_a_suggested_name_has_the_backticks_that_it_needs():
    X = pd.DataFrame({"biomass (g/L)": [1.0, 2.0, 3.0]})
    with pytest.raises(ValueError, match=r"`biomass \(g/L\)`"):
        gp.SymbolicRegressor(template="a*biomass", parameters={"a": 1}).fit(X, [2, 4, 6])
