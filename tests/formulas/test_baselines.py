"""Shrunk and sparse lines and interval arithmetic, against scikit-learn and brute force."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import Lasso, Ridge

import gp
from gp.formulas.baselines import shrinkage
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection.intervals import is_bounded
from gp.formulas.selection.stability import probes_for
from gp.formulas.table import as_columns

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 5)) + RNG.normal(size=(40, 1))
X = (X - X.mean(axis=0)) / X.std(axis=0)
Y = X @ [1, 0.5, 0, 0, -2] + 3 + RNG.normal(size=40)
FUNCTIONS = ["+", "-", "*", "/", "sqrt", "square", "exp", "log", "sin", "cos", "min", "step", "abs"]
FORMULAS = Formulas(gp.Trees(gp.PrimitiveSet(list("abcde"), FUNCTIONS, constants=(-2, 2)), 12))
DATA = Dataset(as_columns(X, "abcde"), Y, np.ones(40))
OBJECTIVE = Objective(FORMULAS, DATA, probes_for(DATA, 1, FORMULAS, RNG))


def test_ridge_and_its_leave_one_out_loss_are_those_of_refitting():
    fit = shrinkage.fit_linear(DATA.columns, OBJECTIVE, shrinkage.with_penalty(0.25))
    oracle = Ridge(0.25 * 40)
    residuals = [
        Y[row] - oracle.fit(np.delete(X, row, 0), np.delete(Y, row)).predict(X[[row]])[0]
        for row in range(40)
    ]
    assert fit.left_out == pytest.approx(np.mean(np.square(residuals)))
    assert fit.coefficients == pytest.approx([*oracle.fit(X, Y).coef_, oracle.intercept_])


def test_the_lasso_is_scikit_learns_for_some_penalty():
    fit = shrinkage.fit_linear(DATA.columns, OBJECTIVE, shrinkage.lasso)
    penalty = np.abs(X.T @ (Y - fit.predictions)).max() / 40
    assert fit.predictions == pytest.approx(Lasso(penalty, tol=1e-9).fit(X, Y).predict(X), abs=0.01)


def test_subset_selection_finds_the_best_subset_of_its_size():
    def loss(subset):
        return np.linalg.lstsq(np.c_[X[:, subset], np.ones(40)], Y)[1][0]

    fit = shrinkage.fit_linear(DATA.columns, OBJECTIVE, shrinkage.subset_selection)
    assert 1 < len(fit.used) < 5
    assert tuple(fit.used) == min(combinations(range(5), len(fit.used)), key=loss)


def test_intervals_hold_every_value_of_random_formulas():
    box = np.array([[0.5, 2], [-1, 3], [-4, -1], [0, 9], [1, 1.5]])
    points = np.random.default_rng(1).uniform(*box.T, (500, 5)).T
    bounded = 0
    for program in gp.Trees(FORMULAS.pset, 12).random(300, seed=2):
        [row], out = FORMULAS.pack([program]), np.empty((12, 2))
        if is_bounded(row, box, FORMULAS.op_table, FORMULAS.workspace, out):
            values, bounded = program(*points), bounded + 1
            assert out[0, 0] - 1e-9 <= np.min(values) <= np.max(values) <= out[0, 1] + 1e-9, program
    assert 100 < bounded < 290
