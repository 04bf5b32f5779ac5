import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import gp
from gp.formulas.search.loop import Search

RNG = np.random.default_rng(1)
X = pd.DataFrame(RNG.uniform(1, 3, (60, 2)), columns=["a", "b"])
Y = (2.37 * X.a / X.b + np.sin(X.b) + RNG.normal(0, 0.05, 60)).to_numpy()


def quick(**options):
    return gp.SymbolicRegressor(**{"generations": 4, "random_state": 0} | options)


def front(model):
    return model.front_.formula.tolist()


def test_every_row_of_the_front_predicts_with_its_stated_loss():
    model = quick().fit(X, Y)
    assert model.front_.loss.is_monotonic_decreasing
    for row, loss in enumerate(model.front_.loss):
        predicted = model.select(row).predict(X)
        assert np.mean((predicted - Y) ** 2) == pytest.approx(loss)
        np.testing.assert_array_equal(model.outcome_.sample.predicted[row], predicted)
    with pytest.raises(ValueError, match="row must be from"):
        model.select(99)


def test_the_seed_repeats_a_fit_on_any_number_of_cores():
    model = quick(random_state=None, n_jobs=1).fit(X, Y)
    assert front(quick(random_state=model.seed_, n_jobs=2).fit(X, Y)) == front(model)


def test_a_zero_weight_is_a_dropped_row_and_scale_is_nothing():
    weights = RNG.uniform(0.5, 2, 60) * (np.arange(60) >= 5)
    spoilt = X.mask(X.index.to_series() == 2)
    dropped = front(quick().fit(X[5:], Y[5:], weights[5:]))
    for scale in (1, 3.7, 1e-200):
        assert front(quick().fit(spoilt, Y, scale * weights)) == dropped
    with pytest.raises(ValueError, match="column 'a' has NaN in row 30"):
        quick().fit(spoilt.mask(X.index.to_series() == 30), Y, weights)


LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "backwards": lambda table: table[::-1, ::-1],
    "sliced": lambda table: table.repeat(2, axis=1)[::2, ::2],
    "single": lambda table: table.astype(np.float32),
    "big-endian": lambda table: table.astype(">f8"),
    "packed": lambda table: np.rec.fromarrays([table[:, 0] > 0, table], "?,3f8").f1,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("formula", ["2*x0*x1 + x2", "x1", "3.0"])
def test_predict_reads_every_block_of_any_layout(layout, formula):
    table = LAYOUTS[layout](np.random.default_rng(0).uniform(1, 2, (400_001, 3)))
    columns = dict(zip(["x0", "x1", "x2"], table.astype(float).T, strict=True))
    y = np.broadcast_to(eval(formula, columns), len(table))
    model = gp.SymbolicRegressor(initial=formula, generations=0).fit(table[:30], y[:30])
    np.testing.assert_allclose(model.predict(table), y, 1e-9)
    table[-1, 2] = np.inf
    with pytest.raises(ValueError, match=f"'x2' has infinity in row {len(table) - 1}"):
        model.predict(table)


@pytest.mark.parametrize("form", [pd.DataFrame, np.ascontiguousarray])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_what_is_not_finite_is_refused_by_column_and_row(form, value, word):
    spoilt, model = X.copy(), quick().fit(form(X), Y)
    spoilt.loc[7, "b"] = value
    for act in (model.predict, lambda table: model.fit(table, Y)):
        with pytest.raises(ValueError, match=f"column '(b|x1)' has {word} in row 7"):
            act(form(spoilt))
    assert np.isfinite(model.predict(form(X))).all()


@pytest.mark.parametrize("labels", [["a", "b"], [2019, 2020]])
def test_columns_are_found_by_name(labels):
    table = X.set_axis(labels, axis=1)
    model = quick().fit(table, Y)
    shuffled = table[labels[::-1]].assign(note="unused")
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(table))
    with pytest.raises(ValueError, match="feature"):
        model.predict(table[labels[:1]])


def test_only_a_missing_column_is_named_as_a_fault():
    with pytest.raises(ValueError, match="missing:\n- b\n") as refusal:
        quick().fit(X, Y).predict(X[["a"]].assign(note="unused"))
    assert "note" not in str(refusal.value)


def test_the_dtype_category_is_the_users_word():
    table = X.assign(id=[f"A{row}" for row in range(60)], dose=["1,5", "2,5"] * 30)
    model = quick().fit(table.astype({"id": "category", "dose": "category"}), Y)
    assert {"id=A59", "dose=1,5"} < set(model.outcome_.inputs.names)


def test_a_target_with_decimal_commas_is_told_how_to_be_read():
    with pytest.raises(ValueError, match=r"y must hold numbers.*'5,28' in row 1.*decimal=','"):
        quick().fit(X, ["3", "5,28"] * 30)


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_a_categorical_column_becomes_indicators(dtype):
    table = X.assign(kind=pd.Series(["oak", "ash", "elm"] * 20, dtype=dtype))
    y = 2 * X.a + 5 * (table.kind == "elm")
    model = quick(generations=10).fit(table, y)
    assert "`kind=elm`" in str(model.program_)
    np.testing.assert_allclose(model.predict(table[2:3]), y[2:3])
    with pytest.raises(ValueError, match="column 'kind' has the label 'fir'"):
        model.predict(table.assign(kind="fir"))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([*map(str, range(59)), "n/a"], "'n/a' in row 59"),
        ([*range(59), "n/a"], "'n/a' in row 59"),
        (["1,5", "2,25", "3"] * 20, "'1,5' in row 0; .*decimal=','.*'category'"),
        (["12 %", "15 %"] * 30, "'12 %' in row 0"),
        ([f"A{row % 56}" for row in range(60)], "56 different values in 60 rows.*drop it"),
        (["oak"] * 59 + [None], "NaN in row 59"),
        (np.arange(60) * 1j, "complex"),
    ],
)
def test_a_column_that_is_neither_numbers_nor_labels_is_named(column, message):
    with pytest.raises(ValueError, match=f"column 'odd'.*{message}"):
        quick().fit(X.assign(odd=column), Y)


@pytest.mark.parametrize(
    "options",
    [
        {"functions": ["+", "sine"]},
        {"functions": []},
        {"functions": ["+", "<"]},
        {"max_size": 0},
        {"generations": 1.5},
        {"max_time": 0},
        {"n_jobs": 0},
        {"constants": (-1, 1)},
        {"random_state": "one"},
        {"loss": "mse"},
        {"loss": lambda prediction, target: prediction - target},
        {"loss": lambda miss: miss},
        {"huber_delta": -1},
        {"initial": 3},
        {"initial": "a + q"},
        {"initial": "a + q", "generations": 0},
        {"initial": "log(0 - a)", "generations": 0},
        {"initial": "a + b", "max_size": 2},
        {"initial": "2*a", "constants": False},
        {"initial": "sin(sin(a))", "forbid_nesting": {"sin": ["sin"]}},
        {"constant_arguments": {"pow": 1}},
    ],
)
def test_a_bad_argument_is_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        quick(**options).fit(X, Y)


def test_a_written_formula_is_scored_as_it_is_or_refitted_in_its_form():
    y = 3 * X.a**1.7 - 2
    expected = 1 - np.sum((y - X.a) ** 2) / np.sum((y - y.mean()) ** 2)
    assert gp.SymbolicRegressor().score_formula("1*a**1 + 0", X, y) == pytest.approx(expected)
    model = quick(initial="1*a**1 + 0", generations=0).fit(X, y)
    assert model.program_.infix(4) == "3*a**1.7 - 2"


def test_a_search_keeps_what_it_starts_from():
    law = "2*a/b + sin(b)"
    assert quick(initial=[law], generations=1).fit(X, Y).score(X, Y) > 0.995


def test_a_warm_start_goes_on():
    model = quick(generations=20, warm_start=True).fit(X, Y)
    score = model.score(X, Y)
    assert model.set_params(generations=0).fit(X, 2 * Y).score(X, 2 * Y) > score - 0.05
    assert model.set_params(generations=1).fit(X, Y).score(X, Y) > score - 1e-3


def test_limits_hold_on_the_whole_front():
    y = np.sin(np.sin(3 * X.a)) + X.a**X.b
    limits = {"forbid_nesting": {"sin": ["sin"]}, "constant_arguments": {"pow": 1}}
    model = quick(functions=["+", "*", "sin", "pow"], generations=10, **limits).fit(X, y)
    for formula in model.findings_.front:
        tree = formula.program
        for at, node in enumerate(tree):
            inside = tree[tree.searchSubtree(at)][1:]
            assert node.name != "sin" or "sin" not in [each.name for each in inside]
            assert node.name != "pow" or tree[tree.searchSubtree(at + 1).stop].name == "constant"


@pytest.mark.parametrize("kind", [gp.SymbolicRegressor, gp.SymbolicClassifier])
def test_no_constants_means_no_numbers(kind):
    model = kind(constants=False, generations=5, random_state=0).fit(X, X.a > X.b)
    assert not any(formula.constants for formula in model.findings_.front)
    assert model.constants_.empty


def pinball(prediction, target):
    return max(0.8 * (target - prediction), 0.2 * (prediction - target))


@pytest.mark.parametrize(
    ("loss", "oracle"),
    [
        ("absolute_error", lambda p, t: abs(p - t)),
        (
            "huber",
            lambda p, t: np.where(abs(p - t) < 0.1, (p - t) ** 2 / 2, abs(p - t) / 10 - 0.005),
        ),
        ("relative_error", lambda p, t: (p / t - 1) ** 2 / np.mean(t**-2.0)),
        (pinball, np.vectorize(pinball)),
    ],
)
def test_each_loss_is_minimised(loss, oracle):
    a = X.a.to_numpy()
    y = 2 * a + 1 + np.random.default_rng(0).normal(0, 0.1, 60) + 30 * (np.arange(60) < 4)
    model = quick(initial="1*a + 0", generations=0, loss=loss, huber_delta=0.1).fit(X, y)
    least = minimize(lambda c: oracle(c[0] * a + c[1], y).mean(), [2, 1], method="Nelder-Mead").fun
    assert oracle(model.predict(X), y).mean() == pytest.approx(model.front_.loss[0])
    assert model.front_.loss[0] == pytest.approx(least, rel=2e-3)
    assert model.loss_ == getattr(loss, "__name__", loss)


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_a_robust_search_sees_past_outliers(loss):
    clean = 3 * X.a * X.b
    model = quick(loss=loss, generations=15).fit(X, clean + 100 * (np.arange(60) < 4))
    assert model.score(X, clean) > 0.99


def test_ctrl_c_keeps_a_model_and_says_so(monkeypatch, capsys):
    def run(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Search, "_run_round", run)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    assert quick().fit(X, Y).findings_.stopped_by == "interrupt"
    assert "Interrupted" in capsys.readouterr().err


def test_memory_stays_within_four_times_the_data():
    table = np.random.default_rng(0).uniform(1, 2, (200_000, 20))
    y, model = table[:, 0] * table[:, 1], quick(generations=1).fit(X, Y)
    tracemalloc.start()
    predicted = model.fit(table, y).predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + table.nbytes < 4 * table.nbytes
    np.testing.assert_array_equal(predicted, model.program_(*table.T))


def test_messages_give_a_row_its_index_label_too():
    table = X.set_axis(range(100, 160))
    model = quick(initial="2*a/b", generations=0).fit(table, Y)
    at, row = np.arange(60) == 7, r"row 7 \(index label 107\)"
    for cell in (np.nan, "29O0"):
        spoilt = table.assign(a=table.a.astype(type(cell)).mask(at, cell))
        for call, arguments in [
            (model.predict, [spoilt]),
            (model.fit, [spoilt, Y]),
            (model.fit, [table, spoilt.a]),
            (model.fit, [table, Y, spoilt.a]),
        ]:
            with pytest.raises(ValueError, match=row):
                call(*arguments)
    with pytest.warns(gp.OutlierWarning, match=row):
        quick().fit(table, 2 * table.a + 1 + 500 * at)


@pytest.mark.parametrize("rows", [{"a": 1, "b": 2}, {"a": [1], "b": [2]}, [{"a": 1, "b": 2}]])
def test_a_dict_is_pointed_to_a_data_frame(rows):
    with pytest.raises(TypeError, match=r"pass pd\.DataFrame"):
        quick(initial="a", generations=0).fit(X, Y).predict(rows)
