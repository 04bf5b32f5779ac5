"""What a reader needs from the page of a fit, in headless Chromium where it takes a browser."""

import dataclasses
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import dates

import gp
from gp.reports.runs.loading import run_of

SR = gp.SymbolicRegressor
pytestmark = pytest.mark.filterwarnings("ignore::gp.OutlierWarning", "ignore::gp.PoorFitWarning")


def refit(formula, X, y, **options):
    return SR(initial=formula, generations=0, **options).fit(X, y)


def drawn(axes, marker):
    """The points of each line that has this marker."""
    return [line.get_xydata() for line in axes.lines if line.get_marker() == marker]


def curves(axes):
    return [line.get_xydata().T for line in axes.lines if line.get_zorder() > 2]


@pytest.fixture(scope="module")
def decay():
    t = np.linspace(0, 10, 25)
    y = 5 * np.exp(-0.4 * t) + np.random.default_rng(0).normal(0, 0.1, 25)
    return pd.DataFrame({"t": t}), pd.Series(y, name="counts")


@pytest.fixture(scope="module")
def grouped():
    X = pd.DataFrame({"t": np.tile(np.arange(1.0, 9), 3), "subject": np.repeat(list("ABC"), 8)})
    y = np.repeat([2, 3, 5], 8) * X.t / (2 + X.t) + np.random.default_rng(0).normal(0, 0.05, 24)
    parameters = {"a": gp.Parameter(1, per_group=True), "k": 1}
    return SR(template="a*t/(k + t)", parameters=parameters, groups="subject").fit(X, y), X, y


def test_the_curve_its_intervals_and_the_rows_are_the_models(decay):
    X, y = decay
    model = SR(template="a*exp(-k*t)", parameters={"a": 1, "k": 1}).fit(X, y)
    top, bottom = gp.figures(model)["against t"].axes
    assert (bottom.get_xlabel(), top.get_ylabel()) == ("t", "counts")
    [(t, curve)] = curves(top)
    assert curve == pytest.approx(model.predict(pd.DataFrame({"t": t})))
    assert drawn(top, "o")[0] == pytest.approx(np.c_[X, y])
    assert drawn(bottom, "o")[0] == pytest.approx(np.c_[X, y - model.predict(X)])
    for band, kind in zip(top.collections, ("mean", "observation"), strict=True):
        corners = band.get_paths()[0].vertices
        ends = model.predict_interval(pd.DataFrame({"t": [5.0]}), kind=kind)
        assert sorted(corners[corners[:, 0] == 5, 1]) == pytest.approx(np.ravel(ends))


@pytest.mark.parametrize("outliers", ["keep", "drop"])
def test_error_bars_and_outliers_are_drawn(decay, outliers):
    X, y = decay[0], decay[1] + 3 * (decay[0].index == 7)
    model = SR(template="a*exp(-k*t)", parameters={"a": 1, "k": 1}, outliers=outliers)
    model.fit(X, y, sigma=np.linspace(0.1, 0.2, 25), sigma_x=0.01)
    top, bottom = gp.figures(model)["against t"].axes
    upright, level = (each.reshape(25, 3, 2) for each in drawn(top, "None")[1:])
    assert upright[:, 1, 1] - y.to_numpy() == pytest.approx(np.linspace(0.1, 0.2, 25))
    assert level[:, 1, 0] - X.t.to_numpy() == pytest.approx(0.01)
    assert drawn(top, "o")[1].tolist() == [[X.t[7], y[7]]]
    assert [text.get_text() for text in bottom.texts] == ["row 7"]


def test_each_group_has_its_curve_and_its_rows(grouped):
    model, X, y = grouped
    top = gp.figures(model)["against t"].axes[0]
    assert [text.get_text() for text in top.get_legend().get_texts()] == list("ABC")
    for label, (t, curve), dots in zip("ABC", curves(top), drawn(top, "o"), strict=True):
        assert curve == pytest.approx(model.predict(pd.DataFrame({"t": t, "subject": label})))
        assert dots[:, 1] == pytest.approx(y[X.subject == label])


def test_with_several_inputs_the_dots_are_partial_residuals(page):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 3, (41, 3)), columns=["a", "b", "idle"])
    model = refit("2.1*a*b", X, y := 2.1 * X.a * X.b + rng.normal(0, 0.1, 41))
    figures, residuals = gp.figures(model), y - model.predict(X)
    held = model.predict(X.assign(b=X.b.median()))
    assert drawn(figures["against a"].axes[0], "o")[0] == pytest.approx(
        np.c_[X.a, held + residuals]
    )
    [only_residuals] = figures["against idle"].axes
    assert drawn(only_residuals, "o")[0] == pytest.approx(np.c_[X.idle, residuals])
    assert f"b = {X.b.median():.4g}. Each dot is then a partial residual" in page(model)


def test_a_narrow_peak_is_not_stepped_over():
    x = np.linspace(0, 10, 200)
    model = SR(template="a*exp(-1000*(x0 - 6.33)**2)", parameters={"a": 1})
    model.fit(x[:, None], 5 * np.exp(-1000 * (x - 6.33) ** 2))
    assert curves(gp.figures(model)["against x0"].axes[0])[0][1].max() > 4.9


def test_dates_and_labels_stand_on_their_axes(opened, names):
    days = pd.date_range("2021-03-01", periods=60, freq="5D", tz="Europe/Paris")
    X = pd.DataFrame({"day": days, "site": names * 10, "flag": np.arange(60) < 9})
    model = refit(f"0.1*day + 2*`site={names[0]}`", X, np.arange(60) / 2 + 2 * (X.site == names[0]))
    figures = gp.figures(model)
    places = np.concatenate(drawn(figures["against day"].axes[0], "o"))[:, 0]
    assert np.sort(places) == pytest.approx(dates.date2num(days), abs=1e-6)
    labels = opened(model).locator("[aria-label^='Chart: against site'] text").all_text_contents()
    assert set(names) <= set(labels)


def test_of_many_inputs_those_that_matter_most_are_drawn(page):
    X, slopes = np.random.default_rng(0).random((2000, 30)), 1.5 ** np.arange(15)
    model = refit(" + ".join(f"{b}*x{i}" for i, b in enumerate(slopes)), X, X[:, :15] @ slopes)
    figures = gp.figures(model)
    assert [name for name in figures if "against" in name] == [
        f"against x{i}" for i in range(3, 15)
    ]
    assert len(drawn(figures["against x3"].axes[0], "o")[0]) == 300


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("formula", "x", "y"),
    [
        ("1.5", [1, 2, 3], [0, 0, 0]),
        ("2.5*x0", [2], [3]),
        ("1/x0", [-2, -1, 1, 2], [-0.5, -1, 1, 0.5]),
        ("2.5*x0", [1e-120, 1e-3, 1, 1e140], [2e-120, 2e-3, 2, 2e140]),
        ("sqrt(x0)", [1, 4, 9], [1, 2, 3]),
    ],
)
def test_awkward_rows_can_be_drawn(page, formula, x, y):
    model = refit(formula, np.c_[x], y)
    assert "formula and the data" in page(model, held_out=([[-1.0], [0.0]], [1, 2]))


def test_each_target_has_its_charts(decay):
    X, y = decay
    model = refit("2.5*t + 1.5", X, pd.DataFrame({"up": 2 * X.t + y, "down": y - X.t}))
    dots = drawn(gp.figures(model)["against t of down"].axes[0], "o")[0]
    assert dots[:, 1] == pytest.approx(y - X.t)


def test_no_row_of_x_is_saved_or_pickled(page, decay, tmp_path):
    X, y = decay[0] + np.pi, decay[1]
    model, secret = refit("1.5 - 0.3*t", X, y), X.t[3]
    gp.save(model, tmp_path / "model.json")
    assert str(secret)[:12] not in (tmp_path / "model.json").read_text()
    assert np.float64(secret).tobytes() not in pickle.dumps(model)
    for copy in gp.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)):
        assert "holds no row of X, so the formula cannot be drawn" in page(copy)
        top = gp.figures(copy, held_out=(X, y))["against t"].axes[0]
        assert drawn(top, "D")[0] == pytest.approx(np.c_[X, y])
    assert "no row of X" not in page(model)


def test_a_template_has_no_front_and_its_tables_stand_apart(opened, grouped):
    page = opened(grouped[0])
    assert page.locator(".points, .choices").count() == 0
    first, second = (table.bounding_box() for table in page.locator(".answer table").all())
    assert second["y"] > first["y"] + first["height"] + 16


def test_the_formula_that_is_marked_is_the_one_shown_after_going_back(opened, model):
    page = opened(model)
    page.locator(".choices input").first.check()
    page.goto("about:blank")
    page.go_back()
    shown = page.locator(".chooser [data-member]:visible").get_attribute("data-member")
    assert page.locator(".choices :checked").input_value() == shown


def test_the_copied_latex_has_the_numbers_that_are_shown(opened):
    x = np.linspace(1, 2, 20)
    model = SR(template="a + b*x0", parameters={"a": 1e7, "b": 1e4})
    page = opened(model.fit(x[:, None], 16831299.9 + 31234.5678 * x + 1e4 * np.sin(40 * x)))
    shown = page.locator(".answer mn").all_text_contents()
    copied = page.locator(".answer [data-copy]").first.get_attribute("data-copy")
    assert re.findall(r"[\d.]{2,}", copied) == shown
    assert f"{model.parameters_.value['a']:.0f}" in shown


def test_each_figure_says_on_which_rows(page, model, table):
    text = page(model, held_out=table)
    assert re.search(r"R², held-out \S+ R², training \S+ mean squared error, training", text)
    assert "No rows were held out" not in text
    assert "No rows were held out" in page(model)


def test_the_residual_axis_follows_the_formula(opened, model, table):
    page, limits = opened(model), []
    for index in 0, len(model.front_) - 1:
        page.locator(".choices input").nth(index).check()
        [bottom, *_, top] = ticks = page.locator("[data-chart=residuals] .gp-tick").all()
        limits.append(float(top.text_content()))
        residuals = table[1][:90] - model.findings_.front[index].program(*table[0][:90].values.T)
        assert limits[-1] / 2.2 < abs(residuals).max() < limits[-1]
        dot = page.locator("[data-chart=residuals] .gp-training use").nth(residuals.argmax())
        low, high, y = (middle(each) for each in (bottom, top, dot))
        assert 2 * (y - low) / (high - low) - 1 == pytest.approx(
            residuals.max() / limits[-1], abs=0.03
        )
    assert len(ticks) == 5
    assert limits[0] > 10 * limits[1]


def middle(element):
    box = element.bounding_box()
    return box["y"] + box["height"] / 2


@pytest.mark.parametrize("losses", [(0.01 + 1e-16, 0.01), (3e-30, 1e-31)])
def test_rounding_is_not_progress(model, losses):
    [search], copy = model.outcome_.findings, pickle.loads(pickle.dumps(model))
    history = [{**search.history[0], "gen": gen, "best": loss} for gen, loss in enumerate(losses)]
    findings = (dataclasses.replace(search, history=history),)
    copy.outcome_ = dataclasses.replace(model.outcome_, findings=findings)
    assert [row["best"] for row in run_of(copy).steady_history] == [losses[0]] * 2


def test_a_classifier_starts_with_its_accuracy_and_shows_each_search(opened):
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (90, 2)), columns=["a/b", "c"])
    y = np.digitize(X["a/b"] + np.sin(range(90)) / 3, [1.7, 2.3])
    model = gp.SymbolicClassifier(["+", "*"], generations=20, random_state=0).fit(X, y)
    page = opened(model)
    assert page.locator(".answer dt").first.inner_text() == "accuracy, training"
    searches = page.locator("h2", has_text="The search").all_inner_texts()
    assert searches == [f"The search: Log-odds of class {label}" for label in range(3)]
    name = page.locator(".answer mi", has_text="a/b").first
    assert name.evaluate("name => getComputedStyle(name).borderTopStyle") == "solid"
    assert r"[\text{a/b}]" in model.latex()


def test_a_target_that_inherits_an_inputs_name_is_not_labelled_with_it():
    X = pd.DataFrame({"t": np.linspace(1, 2, 20)})
    model = gp.SymbolicRegressor(template="a*t", parameters={"a": 1}).fit(X, 3 * X.t)
    assert gp.figures(model)["against t"].axes[0].get_ylabel() == "y"


def test_the_curve_through_the_data_follows_the_chosen_formula(opened, decay, model):
    fitted = SR(generations=5, random_state=0).fit(*decay)
    page = opened(fitted)
    displayed = "curves => curves.map(curve => getComputedStyle(curve).display != 'none')"
    assert "whichever size is chosen below" in page.locator(".slices").inner_text()
    for index in 0, len(fitted.front_) - 1:
        page.locator(".choices input").nth(index).check()
        shown = page.locator("[class^=gp-curve]").evaluate_all(displayed)
        assert np.flatnonzero(shown).tolist() == [index]
    for index, curve in enumerate(run_of(fitted).slices(0).front):
        assert curve.y == pytest.approx(fitted.select(index).predict(pd.DataFrame({"t": curve.x})))
    assert not run_of(model).slices(0).front  # which has several inputs


def test_a_kept_outlier_leaves_the_other_rows_on_the_charts(decay):
    X, y = decay[0], decay[1] + 300 * (decay[0].index == 7)
    model = SR(template="a + b*t", parameters={"a": 1, "b": 1}).fit(X, y)
    figures, others = gp.figures(model), X.index != 7
    predicted = model.predict(X)
    assert predicted.max() > 3 * y[others].max()
    assert drawn(figures["predictions"].axes[0], "o")[0][others] == pytest.approx(
        np.c_[y, predicted][others]
    )
    assert drawn(figures["residuals"].axes[0], "o")[0][others] == pytest.approx(
        np.c_[predicted, y - predicted][others]
    )
    low, high = figures["against t"].axes[0].get_ylim()
    assert low < predicted.min() < predicted.max() < high < 100


@pytest.mark.parametrize("edges", [[2], [1.7, 2.3]])
def test_a_classifiers_probabilities_are_drawn_through_the_observed_shares(opened, names, edges):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": np.repeat(np.linspace(1, 3, 10), 12), "age": rng.normal(0, 1, 120)})
    y = np.array(names)[np.digitize(X.dose + 0.3 * X.age + rng.normal(0, 0.3, 120), edges)]
    model = gp.SymbolicClassifier(initial="1.5*dose + 0.5*age + 2.5", generations=0).fit(X, y)
    copy, typical = pickle.loads(pickle.dumps(model)), X.assign(age=np.sort(X.age)[60])
    axes = gp.figures(model)["against dose"].axes[0]
    classes = range(3) if edges[1:] else [1]
    for index, line, dots in zip(classes, drawn(axes, "None"), drawn(axes, "o"), strict=True):
        along = pd.DataFrame({"dose": line[:, 0], "age": typical.age[0]})
        assert line[:, 1] == pytest.approx(model.predict_proba(along)[:, index])
        moved = (model.predict_proba(typical) - model.predict_proba(X))[:, index]
        shares = pd.Series((y == model.classes_[index]) + moved).groupby(X.dose).mean()
        assert dots == pytest.approx(np.c_[shares.index, shares.clip(0, 1)])
    assert opened(copy, held_out=(X, y)).locator(".slices figure").count() == 2
    assert "against dose" not in gp.figures(copy)


def test_doses_over_decades_with_a_control_get_a_symlog_axis_and_the_target_its_unit():
    table = pd.DataFrame({"dose": np.repeat([0, 0.01, 0.1, 1, 10, 100], 3)})
    table["alive"] = 100 / (1 + table.dose) + np.random.default_rng(0).normal(0, 1, 18)
    table.attrs["units"] = {"alive": "%"}
    model = SR(template="a/(1 + dose/k)", parameters={"a": 90, "k": 2})
    top, _ = gp.figures(model.fit(table[["dose"]], table.alive))["against dose"].axes
    assert (top.get_xscale(), top.get_ylabel()) == ("symlog", "alive (%)")
    [(dose, curve)] = curves(top)
    assert dose[0] == 0 and curve == pytest.approx(model.predict(pd.DataFrame({"dose": dose})))
