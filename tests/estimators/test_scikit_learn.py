import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, log_expit, softmax
from sklearn.linear_model import LinearRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gp
from gp.formulas.classification import probabilities

ESTIMATORS = [gp.SymbolicRegressor, gp.SymbolicClassifier, gp.SymbolicTransformer]
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(1, 3, (80, 3)), columns=["a", "b", "c"])
Y = 2 * X.a * X.b + 3 * X.c**2


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_check_estimator(kind):
    waived = {"check_sample_weight_equivalence_on_dense_data": "a weight is not a count of rows"}
    estimator = kind(["+", "-", "*"], max_size=12, generations=2)
    check_estimator(estimator, expected_failed_checks=waived, on_skip=None)


def test_grid_search_in_workers_over_a_pipeline():
    model = gp.SymbolicRegressor(["+", "*"], generations=4, random_state=0)
    grid = {"symbolicregressor__max_size": [1, 25]}
    search = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2, n_jobs=2).fit(X, Y)
    assert search.best_params_ == {"symbolicregressor__max_size": 25}


def test_evolved_features_make_a_linear_model_exact():
    features = gp.SymbolicTransformer(n_components=2, generations=30, random_state=0)
    pipeline = make_pipeline(features.set_output(transform="pandas"), LinearRegression())
    assert pipeline.fit(X, Y).score(X, Y) == pytest.approx(1)
    assert set(features.transform(X)) == {"a*b", "c**2"}


def test_features_of_an_array_take_the_names_that_a_pipeline_hands_on():
    features = gp.SymbolicTransformer(n_components=1, initial="2*x0*x1", generations=0)
    pipeline = make_pipeline(StandardScaler(with_mean=False), features).fit(X, X.a * X.b)
    [name] = pipeline.get_feature_names_out()
    assert "a" in name and "b" in name and "x0" not in name


def test_a_classifier_finds_a_circle_and_gives_chances_everywhere():
    y = np.where((X.a - 2) ** 2 + (X.b - 2) ** 2 < 0.5, "in", "out")
    model = gp.SymbolicClassifier(generations=30, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.95
    assert model.outcome_.searched_classes == ["out"]
    model.set_params(initial="2*log(a) + 3", generations=0).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(-X)[:, 1], np.mean(y == "out"))


def test_each_of_three_classes_has_its_own_front():
    y = pd.qcut(X.a, 3, labels=["low", "mid", "high"])
    model = gp.SymbolicClassifier(generations=4, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9
    before, row = model.selected_, model.front_.query("`class` == 'low'").index[0]
    assert model.select(row).selected_ == before | {"low": row}
    assert str(model.program_["low"]) == model.front_.formula[row]


def test_separable_classes_get_moderate_odds():
    X = np.random.default_rng(0).uniform(-1, 1, (100, 2))
    y = X[:, 0] > 0.2
    model = gp.SymbolicClassifier(generations=10, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.97
    assert np.abs(model.decision_function(X)).mean() < 30
    assert model.front_.loss[model.selected_] == pytest.approx(log_loss(y, model.predict_proba(X)))


@pytest.mark.parametrize("shift", [0, -800, 800])
def test_probabilities_are_each_class_against_the_rest_normalised(shift):
    scores = np.random.default_rng(0).normal(shift, 20, (50, 3))
    np.testing.assert_allclose(probabilities(scores), softmax(log_expit(scores), axis=1), 1e-9)
    np.testing.assert_allclose(probabilities(scores[:, 0])[:, 1], expit(scores[:, 0]), atol=1e-300)
    assert probabilities(np.array([[np.inf, -np.inf, -np.inf]])).tolist() == [[1, 0, 0]]
