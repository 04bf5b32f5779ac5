"""One form for several groups, against SciPy's least squares with every constant written out."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

import gp

HEIGHTS = np.array([2.0, 3.1, 4.7, 1.2, 5.5])


def decays(heights=HEIGHTS, rows=10, seed=0, first=1):
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(heights)), rows)
    X = pd.DataFrame({"subject": groups + first, "t": rng.uniform(0, 4, len(groups))})
    return X, heights[groups] * np.exp(-0.6 * X.t) + rng.normal(0, 0.02, len(groups))


def regressor(a=1.0, k=1.0, **settings):
    settings = {"groups": "subject", "errors": "classical"} | settings
    return gp.SymbolicRegressor(template="a*exp(-k*t)", parameters={"a": a, "k": k}, **settings)


def test_the_data_decides_which_differ_and_their_errors_are_scipys():
    X, y = decays()
    model = regressor().fit(X, y)

    def curve(v):
        return v[X.subject] * np.exp(-v[0] * X.t)

    oracle = least_squares(lambda v: curve(v) - y, np.ones(6), xtol=1e-14, ftol=1e-14)
    covariance = np.linalg.inv(oracle.jac.T @ oracle.jac) * 2 * oracle.cost / (len(y) - 6)
    assert model.parameters_.index.tolist() == ["k", *(f"a[{each}]" for each in range(1, 6))]
    np.testing.assert_allclose(model.parameters_.value, oracle.x, rtol=1e-6)
    np.testing.assert_allclose(model.parameters_.error, np.diag(covariance) ** 0.5, rtol=1e-4)
    assert model.group_constants_.a[3] == pytest.approx(oracle.x[3])
    low, high = model.predict_interval(X, kind="mean")
    spreads = np.einsum("ij,jk,ik->i", oracle.jac, covariance, oracle.jac) ** 0.5
    np.testing.assert_allclose((high - low) / 2, 2.0154 * spreads, rtol=1e-3)  # Student's t of 44
    np.testing.assert_allclose(model.predict(X[::-1]), curve(oracle.x)[::-1], rtol=1e-6)


def test_a_row_of_a_long_table_has_the_interval_that_it_has_in_a_short_one():
    X, y = decays()
    model, bars = regressor().fit(X, y), np.linspace(0.1, 1, len(X))
    rows = np.random.default_rng(0).integers(len(X), size=70_000)
    short = np.array(model.predict_interval(X, sigma=bars))
    long = model.predict_interval(X.iloc[rows], sigma=bars[rows])
    np.testing.assert_allclose(long, short[:, rows], atol=1e-8)


def test_a_parameter_may_say_whether_it_differs():
    X, y = decays()
    own = regressor(k=gp.Parameter(1, low=0.7, per_group=True)).fit(X, y).group_constants_
    assert list(own) == ["k"] and own.k.min() == 0.7 < own.k.max()
    assert "a" not in regressor(a=gp.Parameter(1, per_group=False)).fit(X, y).group_constants_


def test_groups_that_are_alike_share_everything():
    X, y = decays(np.full(8, 2.0))
    model = regressor().fit(X, y)
    assert model.group_constants_.shape == (8, 0) and model.score(X, y) > 0.99


def test_a_thousand_groups_get_honest_errors():
    heights = np.random.default_rng(1).uniform(1, 5, 1000)
    found = regressor(errors="robust").fit(*decays(heights, rows=4)).parameters_[1:]
    assert 0.92 < np.mean(abs(found.value - heights) < 1.96 * found.error) < 0.98


def test_the_search_finds_the_form_and_a_new_group_needs_no_other(tmp_path):
    X, y = decays()
    model = gp.SymbolicRegressor(groups="subject", generations=30, random_state=0).fit(X, y)
    assert model.text(1) == "c1*exp(-0.6*t)"
    new, new_y = decays(np.array([9.0, 0.5]), rows=3, seed=1, first=11)
    with pytest.raises(ValueError, match=r"label '11', .* add_groups"):
        model.predict(new)
    before, constants = model.predict(X), model.constants_
    gp.save(model, tmp_path / "model.json")
    model = gp.load(tmp_path / "model.json").add_groups(new, new_y)
    assert model.group_constants_.c1[[11, 12]].tolist() == pytest.approx([9, 0.5], abs=0.15)
    assert (model.predict(X) == before).all() and model.constants_.equals(constants)
    low, high = model.predict_interval(new)
    assert ((low < new_y) & (new_y < high) & (high - low < 0.3)).all()
    assert np.isfinite(model.select(-1).predict(new)).all()
    with pytest.raises(ValueError, match="in the model already"):
        model.add_groups(new, new_y)
    gp.report(model, tmp_path / "model.html", held_out=(new, new_y))
    assert '<th scope="row">12</th>' in (tmp_path / "model.html").read_text()


def test_a_checkpoint_goes_on_to_the_same_formula(tmp_path):
    X, y = decays()
    model = gp.SymbolicRegressor(groups=0, generations=24, random_state=0)
    whole = model.fit(X.to_numpy(), y).text()
    model.set_params(checkpoint=tmp_path / "fit.ckpt", resume=True, generations=10)
    model.fit(X.to_numpy(), y).set_params(generations=24)
    assert model.fit(X.to_numpy(), y).text() == whole


def test_a_slip_in_one_group_is_left_out_on_request():
    X, y = decays()
    with pytest.warns(gp.OutlierWarning, match="row 13"):
        model = regressor(outliers="drop").fit(X, y.where(y.index != 13, 50.0))
    np.testing.assert_allclose(model.group_constants_.a, HEIGHTS, atol=0.1)


@pytest.mark.parametrize(
    ("groups", "error", "message"),
    [
        ("subjet", ValueError, "Did you mean 'subject'"),
        (5, ValueError, "groups must be"),
        ([1, 2], TypeError, "name or position"),
    ],
)
def test_groups_must_be_a_column(groups, error, message):
    with pytest.raises(error, match=message):
        regressor(groups=groups).fit(*decays())


def test_a_new_group_that_fits_badly_gets_wide_errors_and_a_warning():
    model, (new, y) = regressor().fit(*decays()), decays(np.array([3.0]), rows=40, first=9)
    with pytest.warns(gp.PoorFitWarning, match="new group '9'"):
        model.add_groups(new, y + np.random.default_rng(1).normal(0, 1, 40))
    wanted = np.sum(np.exp(-1.2 * new.t)) ** -0.5
    assert model.parameters_.error["a[9]"] == pytest.approx(wanted, rel=0.3)


def test_labels_are_found_however_they_are_spelt_and_exported_by_value():
    X = pd.DataFrame({"treated": [True] * 4 + [False] * 4, "t": [1.0, 2, 3, 4] * 2})
    model = gp.SymbolicRegressor(template="a*t", parameters={"a": 1}, groups="treated")
    y = np.where(X.treated, 10, 1) * X.t
    assert model.fit(X, y).group_constants_.a[True] == pytest.approx(10)
    assert "0 is 'False', 1 is 'True'" in model.export("c") and "(A2=TRUE)" in model.export("excel")
    for spelling in (
        X.treated.map({True: "TRUE", False: "FALSE"}),
        X.treated.astype(float).astype(str),
    ):
        typed = X.treated if spelling[0] == "TRUE" else X.treated.astype(float)
        model.fit(X.assign(treated=spelling), y)
        np.testing.assert_allclose(model.predict(X.assign(treated=typed)), y)
    with pytest.raises(ValueError, match="only if they are text, numbers or truth values"):
        model.fit(X.assign(treated=pd.to_datetime(X.treated.astype(int), unit="D")), y).python()


def assay(slip, seed=11):
    """Four dose responses, with the decimal point of one row slipped."""
    line, dose = np.divmod(np.arange(120), 30)
    dose = np.array([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100])[dose // 3]

    def curve(v):
        return v[0] + (v[1] - v[0]) / (1 + (dose / v[3:][line]) ** v[2])

    y = np.random.default_rng(seed).normal(curve(np.array([8, 100, 1.3, 0.8, 3.5, 0.25, 9])), 3)
    y[slip] *= 10
    return pd.DataFrame({"line": line, "dose": dose}), y, curve


def dose_response(**settings):
    return gp.SymbolicRegressor(
        template="low + (top - low)/(1 + (dose/half)**h)",
        parameters={"low": 0, "top": 100, "h": 1, "half": gp.Parameter(1, low=0, per_group=True)},
        groups="line",
        **settings,
    )


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
def test_a_dropped_outlier_leaves_no_trace_in_the_fit():
    for slip in 12, 45, 46, 47, 105, 108:
        X, y, curve = assay(slip)
        model = dose_response(outliers="drop").fit(X, y)
        oracle = least_squares(
            lambda v, it=(curve, y, slip): np.delete(it[0](v) - it[1], it[2]),
            [8, 100, 1.3, 0.8, 3.5, 0.25, 9],
        )
        assert model.outliers_.tolist() == [slip]
        np.testing.assert_allclose(model.parameters_.value, oracle.x, rtol=1e-3)


@pytest.mark.parametrize("loss", ["huber", "absolute_error"])
def test_under_a_robust_loss_an_outlier_does_not_widen_the_groups_errors(loss):
    settings = {"loss": loss, "huber_delta": 4.0 if loss == "huber" else None}
    fits = [dose_response(**settings).fit(*assay(46, seed)[:2]).parameters_ for seed in range(30)]
    spread = np.std([each.value for each in fits], axis=0)
    np.testing.assert_allclose(np.median([each.error for each in fits], axis=0), spread, rtol=0.5)
