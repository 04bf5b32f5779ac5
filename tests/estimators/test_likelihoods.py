"""Deviances, errors in the inputs, intervals and several targets."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance

import gp

POWERS = {"poisson": 1, "gamma": 2, "tweedie": 1.5}


def drawn(kind, means, rng):
    if kind == "tweedie":
        return rng.gamma(rng.poisson(2 * means**0.5), means**0.5 / 2)
    if kind in POWERS:
        return rng.poisson(means) if kind == "poisson" else rng.gamma(4, means / 4)
    return means + rng.normal(size=len(means)) * (0.2 * means if kind == "relative" else 1)


@pytest.mark.parametrize("loss", POWERS)
def test_a_deviance_is_fitted_as_by_a_generalised_linear_model(loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 3))
    y, power = drawn(loss, np.exp(X @ [0.5, -0.3, 0.2] + 1), rng), POWERS[loss]
    train = X[:400], y[:400]
    oracle = TweedieRegressor(power=power, alpha=0, link="log", tol=1e-10).fit(*train)
    known = {"template": "exp(a*x0 + b*x1 + c*x2 + d)", "parameters": dict.fromkeys("abcd", 0)}
    model = gp.SymbolicRegressor(loss=loss, errors="classical", **known).fit(*train)
    np.testing.assert_allclose(model.parameters_.value, [*oracle.coef_, oracle.intercept_], 1e-4)
    means, design = oracle.predict(train[0]), np.c_[train[0], np.ones(400)]
    dispersion = np.sum((train[1] - means) ** 2 / means**power) / 396
    fisher = design.T * means ** (2 - power) @ design
    np.testing.assert_allclose(model.covariance_, dispersion * np.linalg.inv(fisher), 1e-3)
    assert model.front_.loss[0] == pytest.approx(
        mean_tweedie_deviance(train[1], means, power=power)
    )

    searched = gp.SymbolicRegressor(loss=loss, generations=10, random_state=0).fit(*train)
    ours, theirs = (
        mean_tweedie_deviance(y[400:], each.predict(X[400:]), power=power)
        for each in (searched, oracle)
    )
    assert searched.loss_ == loss and ours < 1.01 * theirs


@pytest.mark.parametrize(("loss", "y"), [("poisson", -1), ("gamma", 0), ("tweedie", -1)])
def test_an_impossible_target_is_refused(loss, y):
    with pytest.raises(ValueError, match=f"for loss='{loss}', but has {y}"):
        gp.SymbolicRegressor(loss=loss).fit([[1], [2], [3]], [1, y, 2])


@pytest.mark.parametrize("noise", ["even", "relative", *POWERS])
def test_intervals_cover_the_curve_and_new_observations_everywhere(noise):
    rng, x, covered = np.random.default_rng(0), np.linspace(1.5, 5, 100)[:, None], []
    means, loss = 1.7 * np.exp(0.83 * x[:, 0]), noise if noise in POWERS else "auto"
    model = gp.SymbolicRegressor(template="a*exp(b*x0)", parameters={"a": 1, "b": 1}, loss=loss)
    for _ in range(200):
        model.fit(x, drawn(noise, means, rng))
        pairs = (means, "mean"), (drawn(noise, means, rng), "observation")
        ends = ((truth, *model.predict_interval(x, kind=kind)) for truth, kind in pairs)
        covered.append([(low <= truth) & (truth <= high) for truth, low, high in ends])
    halves = np.mean(covered, axis=0).reshape(2, 2, -1).mean(axis=2)
    assert halves.min() > 0.91 and halves.max() < 0.985


@pytest.mark.parametrize("generations", [0, 10])
def test_a_searched_or_shrunk_line_has_the_interval_of_least_squares(generations):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3)) + np.array([0, 0, 1e4])
    y = X @ [1.37, -0.61, 0.43] + rng.normal(0, 0.8, 300)
    initial = None if generations else "1*x0 + 1*x1 + 1*x2 + 1"
    settings = {"generations": generations, "initial": initial, "errors": "classical"}
    model = gp.SymbolicRegressor(random_state=0, **settings).fit(X, y)
    design = np.linalg.qr(np.c_[X, np.ones(300)])[0]
    variance = np.sum((y - design @ (design.T @ y)) ** 2) / 296
    low, high = model.predict_interval(X, 0.9, "mean")
    wanted = 1.65 * np.sqrt(variance * np.square(design).sum(axis=1))
    np.testing.assert_allclose((high - low) / 2, wanted, rtol=0.05)


def test_errors_in_x_give_the_orthogonal_fit():
    rng, truth = np.random.default_rng(1), np.linspace(0, 3, 60)
    x, y = truth + rng.normal(0, 0.15, 60), 2 * np.exp(0.8 * truth) + rng.normal(0, 0.3, 60)
    oracle = least_squares(
        lambda v: np.r_[(v[0] * np.exp(v[1] * v[2:]) - y) / 0.3, (v[2:] - x) / 0.15],
        np.r_[1, 1, x],
        xtol=1e-14,
        ftol=1e-14,
    )
    reduced, X = 2 * oracle.cost / 58, pd.DataFrame({"x": x})
    errors = np.sqrt(np.diag(np.linalg.inv(oracle.jac.T @ oracle.jac))[:2] * max(reduced, 1))
    known = gp.SymbolicRegressor(template="a*exp(b*x)", parameters={"a": 1, "b": 1})
    searched = gp.SymbolicRegressor(["+", "*", "exp"], max_size=6, generations=20, random_state=0)
    for model, sigma_x in (known, {"x": 0.15}), (searched, np.full(60, 0.15)):
        model.fit(X, y, sigma=0.3, sigma_x=sigma_x)
        np.testing.assert_allclose(model.constants_.value, oracle.x[:2], rtol=1e-5)
        np.testing.assert_allclose(model.constants_.error, errors, rtol=1e-3)
        assert model.reduced_chi_squared_ == pytest.approx(reduced, rel=1e-5)
    with pytest.raises(ValueError, match="sigma_x needs sigma"):
        known.fit(X, y, sigma_x=0.15)
    with pytest.raises(ValueError, match="sigma_x names 'z'"):
        known.fit(X, y, sigma=0.3, sigma_x={"z": 0.15})


def test_each_of_several_targets_is_fitted_as_it_would_be_alone(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (80, 2)), columns=["a", "b"])
    Y = pd.DataFrame({"area": X.a * X.b, "ratio": 2.37 * X.a / X.b}) + rng.normal(0, 0.01, (80, 2))
    settings, sigma = {"generations": 10, "random_state": 0}, {"area": 0.01, "ratio": 0.02}
    gp.save(gp.SymbolicRegressor(**settings).fit(X, Y, sigma=sigma), tmp_path / "model.json")
    model = gp.load(tmp_path / "model.json")
    for index, name in enumerate(Y):
        alone = gp.SymbolicRegressor(**settings).fit(X, Y[name], sigma=sigma[name])
        assert model.text()[name] == alone.text()
        assert model.reduced_chi_squared_[name] == alone.reduced_chi_squared_
        assert (model.predict(X)[:, index] == alone.predict(X)).all()
        assert (model.predict_interval(X)[1][:, index] == alone.predict_interval(X)[1]).all()
    assert set(model.front_.target) == set(Y)
    gp.report(model, tmp_path / "model.html", held_out=(X, Y))
    assert "<h2>ratio</h2>" in (tmp_path / "model.html").read_text()


def test_a_mean_of_zero_suits_a_count_of_zero():
    x = np.arange(12.0)[:, None]
    counts = np.random.default_rng(0).poisson(4 * x[:, 0])
    model = gp.SymbolicRegressor(template="a*x0", parameters={"a": 1}, loss="poisson").fit(
        x, counts
    )
    assert model.parameters_.value.a == pytest.approx(counts.sum() / x.sum())
    assert [each[0] for each in model.predict_interval(x)] == [0, 0]


def test_noise_in_proportion_to_y_is_noticed_however_large():
    x = np.geomspace(1, 1e3, 100)
    y = 2 * x**1.5 * np.random.default_rng(0).normal(1, 0.2, 100)
    model = gp.SymbolicRegressor(generations=30, random_state=0).fit(x[:, None], y)
    assert model.loss_ == "gamma"
    np.testing.assert_allclose(model.predict(x[:, None]), 2 * x**1.5, rtol=0.1)


def test_an_interval_allows_for_the_errors_of_new_inputs():
    rng, truth = np.random.default_rng(0), np.tile(np.linspace(0, 4, 1000), 2)
    x, y = truth + rng.normal(0, 0.1, 2000), np.exp(0.8 * truth) + rng.normal(0, 0.1, 2000)
    model = gp.SymbolicRegressor(template="a*exp(k*x0)", parameters={"a": 1, "k": 1})
    model.fit(x[:1000, None], y[:1000], sigma=0.1, sigma_x=0.1)
    low, high = model.predict_interval(x[1000:, None])
    halves = ((low < y[1000:]) & (y[1000:] < high)).reshape(2, -1).mean(axis=1)
    assert halves.min() > 0.92 and halves.max() < 0.98
