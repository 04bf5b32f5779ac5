"""What the formula search finds, through the estimator."""

import math
import warnings

import numpy as np
import pytest
import sympy

import gp

a, b, c = sympy.symbols("x0:3")


def table(rows, columns, low=1.0, high=5.0, seed=0):
    return np.random.default_rng(seed).uniform(low, high, (rows, columns))


def fit(X, y, generations=200, **settings):
    return gp.SymbolicRegressor(generations=generations, random_state=0, **settings).fit(X, y)


def assert_is(model, law):
    """The same expression but for the values of its numbers, which agree closely."""

    def rounded(expression):
        expression = sympy.expand(expression.evalf())
        return expression.xreplace({n: sympy.Float(n, 6) for n in expression.atoms(sympy.Float)})

    assert str(rounded(model.sympy())) == str(rounded(sympy.sympify(law)))


def test_a_line_comes_out_in_five_nodes():
    X = table(40, 1)
    model = fit(X, 250 * X[:, 0] + 40)
    assert str(model.program_) == "250*x0 + 40"
    assert model.findings_.stopped_by == "target"
    assert model.findings_.history[-1]["gen"] < 50


@pytest.mark.parametrize("scale", [1, 1e-4, 1e30])
def test_the_targets_scale_does_not_change_the_structure(scale):
    X = table(100, 2)
    assert_is(fit(X, scale * X[:, 0] * X[:, 1]), scale * a * b)


def test_tiny_columns_and_large_offsets():
    X = table(100, 2) * [1e-30, 1]
    assert_is(fit(X, X[:, 0] * X[:, 1]), a * b)
    assert_is(fit(X, 1e9 + X[:, 1]), 1e9 + b)


def test_laws_in_si_units():
    X = table(200, 2) * [2e-21, 100]
    assert_is(fit(X, np.exp(-X[:, 0] / (1.38e-23 * X[:, 1]))), sympy.exp(-a / (1.38e-23 * b)))
    t = table(200, 1, 0, 1e-9)
    assert_is(fit(t, np.sin(6e9 * t[:, 0])), sympy.sin(6e9 * a))


def test_real_exponents_and_inputs_that_change_sign():
    X = table(200, 2)
    assert_is(fit(X, 0.023 * X[:, 0] ** 0.8 * X[:, 1] ** 0.4), 0.023 * a**0.8 * b**0.4)
    X = table(200, 3, -3, 3)
    assert_is(fit(X, X[:, 0] ** 2 * X[:, 1] - 0.7 * np.cos(X[:, 2])), a**2 * b - 0.7 * sympy.cos(c))


def test_constants_are_snapped_in_noise_only_where_they_are_simple():
    X = table(1000, 2)
    noise = np.random.default_rng(1).normal(0, 0.01, 1000)
    model = fit(X, 2 * math.pi * np.sqrt(X[:, 0] / X[:, 1]) + noise, generations=40)
    assert [constant.value for constant in model.findings_.front[model.selected_].constants] == [
        2 * math.pi
    ]
    model = fit(X, 5.4321 * np.sqrt(X[:, 0] / X[:, 1]) + noise, generations=40)
    [constant] = model.findings_.front[model.selected_].constants
    assert not constant.snapped
    assert abs(constant.value - 5.4321) < 4 * constant.error


def test_a_power_law_from_six_rough_rows_is_found_by_relative_error():
    size = np.array([0.4, 0.7, 1.0, 1.5, 5.2, 9.5])
    period = 365 * size**1.5 * (1 + np.array([-7, 2, 1, -1, 4, -3]) * 1e-3)
    model = fit(size[:, None], period, generations=100)
    assert model.sympy().as_coeff_Mul()[1] == a ** sympy.Rational(3, 2)
    assert model.loss_ == "relative_error"


@pytest.mark.parametrize(("rows", "seed"), [(30, 0), (200, 1), (1000, 2)])
def test_pure_noise_gives_a_constant(rows, seed):
    y = np.random.default_rng(seed + 10).normal(7, 1, rows)
    assert len(fit(table(rows, 3, seed=seed), y, generations=60).program_) == 1


def test_exp_on_large_inputs_gives_a_finite_model_in_silence():
    X = np.arange(1.0, 901)[:, None]
    y = np.sqrt(X[:, 0]) + np.random.default_rng(0).normal(0, 1, 900)
    with warnings.catch_warnings(action="error"):
        assert np.isfinite(fit(X, y, generations=30).predict(X)).all()


def test_every_member_of_the_front_has_its_stated_loss():
    X = table(300, 3)
    y = X[:, 0] * np.sin(X[:, 1]) + X[:, 2] + np.random.default_rng(0).normal(0, 0.3, 300)
    model = fit(X, y, generations=30)
    front = model.front_
    assert len(front) > 3
    assert (np.diff(front["size"]) > 0).all()
    assert (np.diff(front["loss"]) < 0).all()
    for row, loss in enumerate(front["loss"]):
        assert loss == pytest.approx(np.mean((model.select(row).predict(X) - y) ** 2))


@pytest.mark.parametrize("seed", [0, 6])  # with 6, the best formula has an idle threshold
def test_the_front_of_a_table_larger_than_the_sample_is_measured_on_all_rows(seed):
    X = table(40_000, 2)
    y = 1.2345 * X[:, 0] / X[:, 1] + np.random.default_rng(seed).normal(0, 0.1, len(X))
    model = gp.SymbolicRegressor(generations=10, random_state=seed).fit(X, y)
    ratio = X[:, 0] / X[:, 1]
    np.testing.assert_allclose(model.predict(X), ratio * (ratio @ y) / (ratio @ ratio), rtol=1e-6)


@pytest.mark.parametrize("max_size", [1, 3, 5])
def test_max_size_counts_the_scaling_terms(max_size):
    X = table(60, 3)
    model = fit(X, 3.3 * X[:, 0] * X[:, 1] + 7.1 * X[:, 2], generations=20, max_size=max_size)
    assert model.front_["size"].max() == max_size


def test_without_constants_no_formula_has_a_number():
    X = table(60, 3)
    model = fit(X, X[:, 0] * X[:, 1] + X[:, 2], constants=False)
    assert model.sympy() == a * b + c
    assert not any(formula.constants for formula in model.findings_.front)


def test_a_users_function_is_found_with_its_constant():
    def softplus(x: float) -> float:
        return math.log(1 + math.exp(x))

    X = table(200, 2, -3, 3)
    model = fit(X, X[:, 1] * np.log1p(np.exp(1.7 * X[:, 0])), functions=["+", "*", softplus])
    assert str(model.program_) == "x1*softplus(1.7*x0)"


def test_one_seed_gives_one_front_on_any_number_of_threads():
    X = table(600, 4)
    y = X[:, 0] / (X[:, 1] + X[:, 2]) + np.random.default_rng(0).normal(0, 0.2, 600)
    one, two = (fit(X, y, generations=30, n_jobs=jobs) for jobs in (1, 2))
    assert one.front_.equals(two.front_)


@pytest.mark.parametrize("y", [np.zeros(5), np.full(5, 2.5), np.array([3.0])])
def test_a_constant_target_gives_that_constant(y):
    model = fit(table(len(y), 2), y, generations=10)
    assert len(model.program_) == 1
    np.testing.assert_allclose(model.predict(table(3, 2)), y[0])


def noisy_table():
    X = table(300, 3)
    return X, X[:, 0] * np.sin(X[:, 1]) + np.random.default_rng(0).normal(0, 0.5, 300)


def test_a_resumed_search_ends_as_an_unbroken_one(tmp_path):
    X, y = noisy_table()
    file = {"checkpoint": tmp_path / "fit.ckpt", "resume": True}
    fit(X, y, generations=30, **file)
    resumed = gp.SymbolicRegressor(generations=70, **file).fit(X, y)  # with the file's seed
    unbroken = fit(X, y, generations=70)
    assert resumed.front_.equals(unbroken.front_)
    assert list(resumed.findings_.history) == list(unbroken.findings_.history)
    gp.save(resumed, tmp_path / "model.json")
    assert gp.load(tmp_path / "model.json").front_.equals(unbroken.front_)


def test_a_checkpoint_of_another_search_is_refused_by_name(tmp_path):
    X, y = noisy_table()
    path = tmp_path / "fit.ckpt"
    fit(X, y, generations=10, checkpoint=path)
    kept = path.read_bytes()
    for table_, settings, cause in [
        ((X, y), {}, "exists"),
        ((X, y + 1), {"resume": True}, ": y was"),
        ((X[:, ::-1], y), {"resume": True}, ": X was"),
        ((X, y), {"resume": True, "max_size": 30}, "max_size was 60"),
    ]:
        with pytest.raises(ValueError, match=cause):
            fit(*table_, generations=10, checkpoint=path, **settings)
    assert path.read_bytes() == kept


def test_ctrl_c_keeps_the_best_so_far(monkeypatch, capsys):
    def interrupt(self, state, share):
        if state.generation == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr("gp.engine.utils.progress.Progress.update", interrupt)
    X, y = noisy_table()
    model = fit(X, y)
    assert model.findings_.stopped_by == "interrupt"
    assert "Interrupted" in capsys.readouterr().err
    assert model.score(X, y) > 0.5


def test_a_few_faulty_rows_do_not_contort_the_formula():
    X = table(200, 4, 1, 2)
    y = 37.7 / X[:, 0] + np.random.default_rng(0).normal(0, 0.05, 200)
    y[np.argsort(X[:, 1])[-3:]] += [4, 9, 7]
    assert fit(X, y, generations=100, loss="squared_error").sympy().free_symbols == {a}
