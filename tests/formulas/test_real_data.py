"""Small, weak, wide and awkward tables, against what a statistician would fit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeCV

import gp


def fit(X, y, generations=30, sigma=None, **settings):
    model = gp.SymbolicRegressor(generations=generations, random_state=0, **settings)
    return model.fit(np.reshape(X, (len(y), -1)) if np.ndim(X) == 1 else X, y, sigma=sigma)


def used(model):
    return sorted(int(str(each)[1:]) for each in model.sympy().free_symbols)


@pytest.mark.parametrize("seed", range(3))
def test_six_rows_with_a_trend_give_the_least_squares_line(seed):
    x = np.arange(1.0, 7)
    y = 50 + 3 * x + np.random.default_rng(seed).normal(0, 1.2, 6)
    assert fit(x, y).predict(x[:, None]) == pytest.approx(np.polyval(np.polyfit(x, y, 1), x), 0.02)


def weak_table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows + 2000, columns))
    y = X @ rng.normal(0, 0.6, columns) + rng.normal(0, 2, len(X))
    return X[:rows], y[:rows], X[rows:], y[rows:]


@pytest.mark.parametrize(("rows", "columns"), [(100, 12), (200, 40)])
def test_many_weak_effects_predict_as_well_as_ridge(rows, columns):
    gaps = []
    for seed in range(3):
        X, y, *test = weak_table(rows, columns, seed)
        gaps.append(RidgeCV(np.logspace(-2, 3)).fit(X, y).score(*test) - fit(X, y).score(*test))
    assert np.mean(gaps) < 0.03


def test_only_the_default_size_gives_way_to_a_long_line(tmp_path):
    X, y, *_ = weak_table(200, 40)
    long = fit(X, y, 10)
    assert len(long.program_) > 60 >= fit(X, y, 10, max_size=60).front_["size"].max()
    assert long.front_["loss"].is_monotonic_decreasing and len(long.constants_) > 20
    gp.save(long, tmp_path / "long.json")
    assert gp.load(tmp_path / "long.json").predict(X).tolist() == long.predict(X).tolist()
    assert fit(X, y, 0, initial=long.text()).score(X, y) >= long.score(X, y)


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_a_constant_and_a_clear_line_has_no_idle_input(seed):
    rng = np.random.default_rng(seed)
    X, noise = rng.normal(size=(150, 6)), rng.normal(size=150)
    assert used(fit(X, noise + 5)) == []
    assert used(fit(X, 2 * X[:, 1] + 3 + noise)) == [1]


def test_four_inputs_are_found_among_a_thousand():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(300, 1000))
    y = 2 * X[:, 7] * X[:, 50] + np.sin(2 * X[:, 120]) + 0.7 * X[:, 299] ** 2
    assert used(fit(X, y + rng.normal(0, 0.5, 300))) == [7, 50, 120, 299]


X, NEW = np.random.default_rng(2).uniform(0, 10, (2, 300, 2))
NOISE = np.random.default_rng(3).normal(0, 0.1, 300)


def jump(X):
    return np.where(X[:, 0] > 6, 8 - X[:, 1], 1 + 0.5 * X[:, 1])


@pytest.mark.parametrize(
    ("functions", "word"), [({}, "step"), ({"functions": ["+", "-", "*", ">", "if"]}, " > ")]
)
def test_a_threshold_is_found_and_exported(functions, word, tmp_path):
    model = fit(X, jump(X) + NOISE, 80, **functions)
    assert word in model.text() and np.quantile(abs(model.predict(NEW) - jump(NEW)), 0.98) < 0.1
    [error] = model.constants_.query("abs(value - 6) < 0.05")["error"].unique()
    assert 0 < error < 0.05
    exec(model.python(), scope := {})
    gp.save(model, tmp_path / "model.json")
    for predict in (scope["predict"], gp.load(tmp_path / "model.json").predict):
        assert predict(NEW) == pytest.approx(model.predict(NEW))
    assert model.sympy().subs({"x0": 7, "x1": 2}) == pytest.approx(model.predict([[7, 2]])[0])


def test_a_kink_is_found():
    model = fit(X, np.minimum(2 * X[:, 0], 9) + 0.3 * X[:, 1] + NOISE, 60)
    assert "min(" in model.text() and len(model.program_) < 14


def test_columns_may_be_named_like_the_default_functions():
    frame = pd.DataFrame({"step": X[:, 0], "max": X[:, 1]})
    model = fit(frame, np.maximum(X[:, 0], 4) * X[:, 1], 60)
    again = fit(frame, np.maximum(X[:, 0], 4) * X[:, 1], 0, initial=model.text())
    assert again.score(frame, np.maximum(X[:, 0], 4) * X[:, 1]) == pytest.approx(1)


@pytest.mark.parametrize("seed", range(3))
def test_a_narrow_peak_is_found_and_written_plainly(seed):
    x, noise = np.linspace(0, 10, 200), np.random.default_rng(seed).normal(0, 0.05, 200)
    model = fit(x, 2 + 0.3 * x + 5 * np.exp(-0.5 * ((x - 6.3) / 0.03) ** 2) + noise, 60, sigma=0.05)
    assert len(model.program_) <= 16
    assert model.reduced_chi_squared_ < 1.5 and not len(model.outliers_)


def test_error_bars_that_are_far_too_small_are_said_to_be():
    with pytest.warns(gp.PoorFitWarning, match=r"chi-squared is \d{2,3}\.?\d? per degree"):
        fit(X, X[:, 0] + NOISE, 5, sigma=0.01)


def test_a_formula_does_not_wiggle_between_the_levels_of_an_input():
    rng = np.random.default_rng(4)
    level, x = np.repeat([1.0, 2, 4, 8, 16], 40), rng.uniform(1, 3, 200)
    y = x / np.sqrt(level) + np.repeat(rng.normal(0, 0.02, 5), 40) + rng.normal(0, 0.003, 200)
    sweep = np.c_[np.linspace(1, 16, 2000), np.full(2000, 2.0)]
    signs = np.sign(np.diff(fit(np.c_[level, x], y, 150).predict(sweep)))
    assert np.count_nonzero(np.diff(signs[signs != 0])) <= 1


def test_a_far_origin_changes_nothing():
    t = 86400 * X[:100, 0]
    y = 30 * np.exp(-t / 3e5) + 5 * NOISE[:100]
    near, far = fit(t, y), fit(t + 1.7e9, y)
    assert far.predict(t[:, None] + 1.7e9) == pytest.approx(near.predict(t[:, None]), 1e-3)
    assert "x0 - 1700000000" in far.text() and (far.front_["size"] <= 60).all()
    assert far.constants_.query("value == 1.7e9")["error"].tolist() == [0]
    onward = far.set_params(warm_start=True, generations=3).fit(t[:, None] + 1.7e9, y)
    assert onward.text().count("1700000000") == 1


def test_of_exact_formulas_in_an_input_with_two_values_the_line_wins():
    road = np.where(X[:, 1] > 5, 4.0, 1.0)
    assert str(fit(np.c_[X[:, 0], road], 1.5 * X[:, 0] + road + 2).program_) == "1.5*x0 + x1 + 2"


def test_a_measured_constant_near_1_stays_a_constant():
    x = X[:30, 0] / 3
    constants = fit(x, 2 * np.exp(-0.97 * x) + NOISE[:30]).constants_
    [rate] = constants.query("abs(abs(value) - 0.97) < 0.15").itertuples()
    assert not rate.snapped and 0.02 < rate.error < 0.15


def test_what_is_printed_is_the_model():
    x = 1000 + X[:, 0] * 30
    y = 0.0123456 * x**2 - 28.3987 * x + 16331.7 + NOISE / 10
    model = fit(x, y, 0, initial="0.01*x0**2 - 28*x0 + 16000")
    assert model.score_formula(model.text(), x[:, None], y) == pytest.approx(
        model.score(x[:, None], y), abs=1e-9
    )
    assert model.score_formula(model.text(4), x[:, None], y) < 0.9999
    assert model.text().split("*")[0] in model.latex()


@pytest.mark.parametrize("copies", [1, 2])
def test_a_whole_truth_table_is_learnt(copies):
    table, labels = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (copies, 1)), [0, 1, 1, 0] * copies
    model = gp.SymbolicClassifier(generations=30, random_state=0).fit(table, labels)
    assert model.predict(table).tolist() == labels


def test_classes_that_differ_in_many_variances_get_a_quadratic():
    rng = np.random.default_rng(5)
    labels = rng.integers(2, size=3000)
    table = rng.normal(size=(3000, 16)) * (1 + labels[:, None])
    model = gp.SymbolicClassifier(generations=5, random_state=0).fit(table[:1000], labels[:1000])
    oracle = LogisticRegression().fit(table[:1000] ** 2, labels[:1000])
    assert (
        model.score(table[1000:], labels[1000:])
        > oracle.score(table[1000:] ** 2, labels[1000:]) - 0.02
    )


@pytest.mark.parametrize("class_weight", ["balanced", {1: 5}])
def test_class_weights_are_those_of_logistic_regression(class_weight):
    labels = (X[:, 0] + 20 * NOISE > 8).astype(int)
    model = gp.SymbolicClassifier(initial="2*x0 + 1", generations=0, class_weight=class_weight)
    oracle = LogisticRegression(C=1e9, class_weight=class_weight).fit(X[:, :1], labels)
    found = model.fit(X, labels).predict_proba(X)
    assert found == pytest.approx(oracle.predict_proba(X[:, :1]), abs=0.03)
    with pytest.raises(ValueError, match="class_weight names 7"):
        model.set_params(class_weight={7: 2}).fit(X, labels)


def test_weights_on_a_rare_class_buy_no_idle_input():
    rng = np.random.default_rng(3)
    table = rng.normal(size=(600, 3))
    labels = rng.random(600) < 1 / (1 + np.exp(4.5 - 1.5 * table[:, 0]))
    model = gp.SymbolicClassifier(generations=60, class_weight="balanced", random_state=0)
    assert used(model.fit(table, labels)) == [0]


def test_few_rows_of_many_correlated_inputs_predict_as_well_as_ridge():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(2025, 3)) @ rng.normal(size=(3, 80)) + rng.normal(0, 0.7, (2025, 80))
    y = table @ rng.normal(size=80) / 9 + rng.normal(0, 0.5, 2025)
    ridge = RidgeCV(np.logspace(-2, 3)).fit(table[:25], y[:25]).score(table[25:], y[25:])
    assert fit(table[:25], y[:25]).score(table[25:], y[25:]) > ridge - 0.03


@pytest.mark.parametrize("start", ["2*step(x0 - 5)", "if_then_else(x0 > 5, 2, 1)"])
def test_a_refit_moves_a_threshold(start):
    y = 3.0 * (X[:, 0] > 6)
    assert fit(X, y + NOISE, 0, initial=start).predict(X) == pytest.approx(y, abs=0.05)


def test_a_line_is_refitted_on_unix_times_as_it_is_written():
    t, y = 10 * X[:, 0], X[:, 0] + 10 * NOISE
    (slope, _), covariance = np.polyfit(t, y, 1, cov=True)
    model = fit(t + 1.7e9, y, 0, initial="2*x0 + 1", errors="classical")
    found = model.constants_.loc[0, ["value", "error"]].tolist()
    assert found == pytest.approx([slope, covariance[0, 0] ** 0.5], 1e-4)


def test_an_exact_law_keeps_no_origin():
    table = X + np.array([100, 0])
    model = fit(table, 2.5 * table[:, 0] * table[:, 1])
    assert (str(model.program_), model.constants_["value"].tolist()) == ("2.5*x0*x1", [2.5])


@pytest.mark.parametrize("rule", [lambda X: X.sum(axis=1) % 2, lambda X: X.all(axis=1)])
def test_a_truth_table_of_three_inputs_is_learnt(rule):
    X = np.indices((2, 2, 2)).reshape(3, -1).T
    assert (
        gp.SymbolicClassifier(generations=30, random_state=0).fit(X, rule(X)).score(X, rule(X)) == 1
    )


def test_spikes_on_the_few_largest_rows_do_not_pass_for_a_law():
    rng = np.random.default_rng(0)
    X = np.c_[rng.uniform(1, 3, 100), rng.exponential(1, 100) ** 2]
    y = X[:, 0] * np.exp(6 * X[:, 1]) * rng.normal(1, 0.05, 100)
    model = gp.SymbolicRegressor(generations=100, random_state=0).fit(X, y)
    assert model.loss_ == "relative_error"
    assert np.median(np.abs(model.predict(X) / y - 1)) < 0.06
