"""No candidate formula ends a fit, whatever its constants and the data's scale."""

import numpy as np
import pytest

import gp

NUMBERS = [0, 1, -1, 0.5, 1.57, 700, 1e-320, 1e-155, 1e20, 1e155, 1.7e308, -1.7e308]


def random_formula(rng, depth):
    draw = rng.random()
    if depth == 0 or draw < 0.15:
        return f"({rng.choice(NUMBERS)})" if rng.random() < 0.5 else f"x{rng.integers(2)}"
    if draw < 0.5:
        function = rng.choice(["sin", "cos", "exp", "log", "sqrt", "square"])
        return f"{function}({random_formula(rng, depth - 1)})"
    left, right = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    return f"({left} {rng.choice(list('+-*/'))} {right})"


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(24))
def test_wild_candidates_still_give_a_model_that_saves(seed, tmp_path):
    rng = np.random.default_rng(seed)
    rows = rng.choice([2, 8, 30])
    X = rng.uniform(-1, 2, (rows, 2)) * 10.0 ** rng.choice([0, 0, -300, 20, 300], 2)
    y = (np.sin(X[:, 0] + 1.57) + rng.normal(0, 0.1, rows)) * 10.0 ** rng.choice([0, -130, 145])
    initial = [random_formula(rng, 4) for _ in range(12)]
    initial += [f"2*sin(x0 + {phase})" for phase in (1e20, 1.7e308)]
    loss = rng.choice(["auto", "absolute_error"])
    model = gp.SymbolicRegressor(initial=initial, generations=1, loss=loss, random_state=0)
    with np.errstate(all="raise"):
        model.fit(X, y)
    gp.save(model, tmp_path / "model.json")
    assert np.isfinite(gp.load(tmp_path / "model.json").predict(X)).all()


def test_every_constant_of_a_long_formula_is_fitted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 120))
    y = X @ rng.uniform(1, 2, 120) + rng.normal(0, 0.1, 400)
    initial = " + ".join(f"1.5*x{column}" for column in range(120))
    model = gp.SymbolicRegressor(initial=initial, generations=0, max_size=500).fit(X, y)
    np.testing.assert_allclose(model.predict(X), X @ np.linalg.lstsq(X, y)[0])
    assert np.isfinite(model.constants_.error).sum() == 120


def test_more_constants_than_can_be_fitted_are_refused():
    def total(a, b, c, d, e):
        return a + b + c + d + e

    initial = "total(1, 2, 3, 4, " * 65 + "x0" + ")" * 65
    model = gp.SymbolicRegressor([total], initial=initial, generations=0, max_size=500)
    with pytest.raises(ValueError, match="256 constants"):
        model.fit([[1.0], [2.0]], [1.0, 2.0])
