"""Copies of rows weigh in a fit, but are no evidence for its form."""

import numpy as np
import pytest

import gp
from gp.formulas.copies import without_copies
from gp.formulas.dataset import Dataset


def fitted(X, y, **settings):
    return gp.SymbolicRegressor(generations=30, random_state=0, **settings).fit(X, y)


def test_a_repeated_table_gives_the_formula_of_the_table_itself():
    X, y = np.arange(1.0, 7)[:, None], np.array([2.0, 4, 5, 8, 9, 13])
    once, repeated = fitted(X, y), fitted(np.tile(X, (10, 1)), np.tile(y, 10))
    assert repeated.text() == once.text() and repeated.verdict_ == "unknown"
    np.testing.assert_allclose(repeated.constants_.error, once.constants_.error)


@pytest.mark.filterwarnings("ignore::gp.OutlierWarning")
@pytest.mark.parametrize("outliers", ["keep", "drop"])
def test_every_copy_counts_in_the_fit_and_each_of_an_outlier_is_named(outliers):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 40)
    y = rng.normal(2.37 * x, 0.2) * np.where(np.arange(40) == 7, 10, 1)
    rows = rng.permutation(np.repeat(np.arange(40), 1 + np.arange(40) % 3))
    model = fitted(x[rows, None], y[rows], outliers=outliers, functions=["+", "*"], max_size=3)
    assert model.outliers_.tolist() == np.flatnonzero(rows == 7).tolist()
    x, y = (each[rows[rows != 7] if outliers == "drop" else rows] for each in (x, y))
    assert model.predict([[1.0]]) == pytest.approx(x @ y / (x @ x))


def test_replicates_that_differ_in_their_noise_all_stay():
    columns, target = np.tile(np.arange(5.0), (2, 4)), np.tile(np.arange(5.0), 4)
    merged, places = without_copies(Dataset(columns, target, np.ones(20)))
    assert len(merged) == 5 and np.array_equal(merged.columns[:, places], columns)
    target[0] = 1
    assert without_copies(Dataset(columns, target, np.ones(20))) is None


def test_switches_without_noise_are_fitted_exactly():
    X = np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    y = 1.53 + X @ [2.21, 3.17] + 0.73 * X[:, 0] * X[:, 1]
    np.testing.assert_allclose(fitted(X, y).predict(X), y)
