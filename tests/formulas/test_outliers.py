"""Rows that a fit names as outliers, which count unless the user drops them."""

import numpy as np
import pytest
from scipy.optimize import curve_fit
from sklearn.metrics import mean_absolute_error, mean_squared_error

import gp
from gp.formulas.selection import tuning
from gp.formulas.selection.model_selection import ModelSelection

pytestmark = pytest.mark.filterwarnings("ignore::gp.OutlierWarning")


def law(X):
    return 3 * X[:, 0] / (2 + X[:, 1])


def table(rows=80, seed=6):
    rng = np.random.default_rng(seed)
    X = rng.uniform(1, 5, (rows, 2))
    return X, law(X) + rng.normal(0, 0.05, rows)


def regressor(**settings):
    return gp.SymbolicRegressor(**{"generations": 30, "random_state": 0} | settings)


@pytest.mark.parametrize(("rows", "factor"), [([0], 10), ([5, 17, 60], 10), ([9], 1e6)])
def test_slipped_decimal_points_are_left_out_on_request(rows, factor):
    X, y = table()
    y[rows] *= factor
    with pytest.warns(gp.OutlierWarning, match=f"Left out.*row {rows[0]}"):
        model = regressor(outliers="drop").fit(X, y)
    assert model.outliers_.tolist() == rows
    fresh = table(2000, seed=1)[0]
    assert model.score(fresh, law(fresh)) > 0.995
    stated = model.front_.loss[model.selected_]
    assert stated == pytest.approx(np.delete((model.predict(X) - y) ** 2, rows).mean())


@pytest.mark.parametrize(
    ("count", "rows"), [(80, [0]), (80, [5, 17, 60]), (12, [4]), (50, range(5))]
)
def test_faulty_rows_count_by_default_but_buy_no_contortion(count, rows, tmp_path):
    X, y = table(count)
    y[rows] *= 10
    with pytest.warns(gp.OutlierWarning, match=f"Kept.*row {rows[0]}.*outliers='drop'"):
        model = regressor(generations=60).fit(X, y, sigma=0.05)
    predicted, fresh = model.predict(X), table(2000, seed=1)[0]
    assert model.outliers_.tolist() == list(rows)
    assert np.corrcoef(model.predict(fresh), law(fresh))[0, 1] > 0.97 and len(model.program_) < 14
    assert predicted @ (y - predicted) == pytest.approx(0, abs=1e-3)  # least squares on every row
    assert model.front_.loss[model.selected_] == pytest.approx(mean_squared_error(y, predicted))
    freedom = count - len(model.constants_)
    assert model.reduced_chi_squared_ == pytest.approx(
        np.sum((y - predicted) ** 2) / 0.05**2 / freedom
    )
    gp.report(model, page := tmp_path / "page.html")
    assert (
        "Kept in the fit" in page.read_text("utf-8") and len(model.outcome_.sample.actual) == count
    )


def claims(chance, rows=1000):
    rng = np.random.default_rng(0)
    X = rng.uniform([18, 1e3], [80, 5e4], (rows, 2))
    return X, (rng.random(rows) < chance(X[:, 0])) * rng.gamma(2, 2500, rows)


@pytest.mark.parametrize(("chance", "sampled"), [(0.033, 1000), (0.003, 40)])
def test_rare_claims_give_the_mean_claim(chance, sampled, monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", sampled)
    X, y = claims(lambda age: chance)
    model = regressor(generations=150).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), 1e-4) and y.any()
    assert model.findings_.stopped_by != "target"


def test_rare_claims_can_follow_a_trend():
    X, y = claims(lambda age: 0.12 * ((age - 18) / 62) ** 2)
    young, old = regressor(generations=60).fit(X, y).predict([[25, 2e4], [75, 2e4]])
    assert old > 3 * abs(young)


def test_rows_past_a_threshold_stay_in():
    X = np.random.default_rng(1).uniform([0, 10], [100, 40], (200, 2))
    y = 0.02 * X[:, 0] + 10 * ((X[:, 0] > 85) & (X[:, 1] > 33))
    model = regressor(generations=60).fit(X, y)
    stated = model.front_.loss[model.selected_]
    assert stated == pytest.approx(mean_squared_error(y, model.predict(X)))
    assert stated < mean_squared_error(y, 0.02 * X[:, 0])


@pytest.mark.parametrize(("outliers", "rows"), [("keep", slice(None)), ("drop", slice(1, None))])
def test_a_refit_is_least_squares_on_the_rows_that_count(outliers, rows):
    X, y = table()
    y[0] += 3
    model = regressor(initial="3*x0/(x1 + 2)", generations=0, outliers=outliers).fit(X, y)
    expected, _ = curve_fit(lambda X, a, b: a * X[:, 0] / (X[:, 1] + b), X[rows], y[rows], [3, 2])
    assert model.outliers_.tolist() == [0]
    np.testing.assert_allclose(model.constants_.value, expected, 1e-4)


def test_rows_are_counted_as_in_x_and_chi_squared_is_of_the_rest():
    X, y = table()
    y[30] *= 10
    with pytest.warns(gp.OutlierWarning):
        assert regressor().fit(X, y, np.arange(80) >= 5).outliers_.tolist() == [30]
    with pytest.warns(gp.OutlierWarning):
        assert 0.6 < regressor(outliers="drop").fit(X, y, sigma=0.05).reduced_chi_squared_ < 1.5


@pytest.mark.parametrize(
    ("loss", "measure"),
    [("squared_error", mean_squared_error), ("absolute_error", mean_absolute_error)],
)
def test_a_loss_asked_for_by_name_is_stated_on_all_rows(loss, measure):
    X, y = table()
    y[0] *= 10
    model = regressor(loss=loss).fit(X, y)
    assert model.outliers_.tolist() == [0]
    assert model.front_.loss[model.selected_] == pytest.approx(measure(y, model.predict(X)))


def test_a_rare_effect_that_a_term_explains_is_no_fault():
    X, y = table(120)
    rare = np.arange(120) < 3
    model = regressor(generations=60).fit(np.column_stack([X, rare]), y + 7 * rare)
    assert not len(model.outliers_)
    assert "x2" in str(model.program_)


def test_a_rare_effect_is_found_though_a_plain_sample_would_miss_it():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(1, 5, 50_000), np.arange(50_000) % 5000 == 17])
    y = X @ [2.37, 500] + rng.normal(0, 0.1, len(X))
    model = regressor(generations=20).fit(X, y)
    assert model.score(X, y) > 0.999 and not len(model.outliers_)


@pytest.mark.parametrize("errors", ["robust", "classical"])
def test_the_errors_of_a_large_table_count_every_outlier(errors):
    rng = np.random.default_rng(2)
    x = rng.uniform(1, 5, 60_000)
    y = (2.37 * x + rng.normal(0, 0.1, len(x))) * np.where(np.arange(len(x)) < 3, 1000, 1)
    model = regressor(generations=20, errors=errors).fit(x[:, None], y)
    slope, variance = curve_fit(lambda x, slope: slope * x, x, y)
    robust = np.sqrt(np.sum((x * (y - slope * x)) ** 2)) / np.sum(x**2)
    expected = [slope.item(), robust if errors == "robust" else variance.item() ** 0.5]
    assert model.constants_.loc[0, ["value", "error"]].tolist() == pytest.approx(expected, 0.02)


@pytest.mark.parametrize("outliers", ["keep", "drop"])
def test_a_slip_among_exact_rows_buys_no_pole(outliers):
    x = np.arange(1.0, 16)
    model = regressor(outliers=outliers).fit(x[:, None], np.where(x == 3, 600, 2 * x))
    assert (len(model.program_), model.outliers_.tolist()) == (3, [2])


def test_a_heavy_tail_is_no_fault():
    X, _ = table(400)
    noise = 0.05 * np.random.default_rng(0).standard_t(2, 400)
    assert not len(regressor(generations=20).fit(X, law(X) + noise).outliers_)


def test_a_resumed_search_names_what_an_unbroken_one_does(tmp_path):
    X, y = table()
    y[0] *= 10
    regressor(generations=25, checkpoint=tmp_path / "fit").fit(X, y)
    resumed = regressor(generations=50, checkpoint=tmp_path / "fit", resume=True).fit(X, y)
    assert resumed.front_.equals(regressor(generations=50).fit(X, y).front_)
    assert resumed.outliers_.tolist() == [0]
    with pytest.raises(ValueError, match="outliers was keep, but is now drop"):
        regressor(outliers="drop", checkpoint=tmp_path / "fit", resume=True).fit(X, y)


def test_one_slip_in_an_input_leaves_a_classifiers_odds_monotonic():
    X = np.random.default_rng(0).uniform([2000, 5], [3500, 45], (170, 2))
    y = X[:, 0] - 15 * X[:, 1] > 2400
    X[X[:, 0].argmax(), 0] /= 10
    model = gp.SymbolicClassifier(generations=60, random_state=0).fit(X, y)
    speeds = np.column_stack([np.linspace(1800, 3700, 50), np.full(50, 25)])
    odds = model.decision_function(speeds)
    assert (np.diff(odds) >= 0).all()  # the classes are separable, so a step is right too
    clear = abs(speeds[:, 0] - 2775) > 50
    assert np.array_equal(odds[clear] > 0, speeds[clear, 0] > 2775)


def test_a_fault_is_found_though_the_sample_of_a_large_table_misses_it(monkeypatch):
    monkeypatch.setattr(tuning, "SAMPLE_ROWS", 100)
    X, y = table(2000)
    y[1234] = 1e4
    with pytest.warns(gp.OutlierWarning):
        model = regressor(generations=60, outliers="drop").fit(X, y)
    assert model.outliers_.tolist() == [1234]
    assert model.score(X, law(X)) > 0.99


def test_ctrl_c_in_a_review_keeps_the_outliers_found_before(monkeypatch):
    X, y = table()
    y[0] *= 10
    original = ModelSelection.review_outliers

    def interrupted(self, keep_suspects):
        if self.has_outliers:
            self.without(np.array([5]))
            raise KeyboardInterrupt
        return original(self, keep_suspects)

    monkeypatch.setattr(ModelSelection, "review_outliers", interrupted)
    monkeypatch.setattr("gp.formulas.search.loop.announce_interrupt", lambda _: None)
    with pytest.warns(gp.OutlierWarning):
        model = regressor(generations=200).fit(X, y)
    assert (model.findings_.stopped_by, model.outliers_.tolist()) == ("interrupt", [0])


def test_a_marker_too_large_to_square_is_refused_with_its_row():
    X, y = table()
    y[7] = -1.797e308
    with pytest.raises(ValueError, match="row 7 has"):
        regressor().fit(X, y)
