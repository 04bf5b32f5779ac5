import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gp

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
    assert list(model.class_findings_) == ["out"]
    model.set_params(initial="2*log(a) + 3", generations=0).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(-X)[:, 1], np.mean(y == "out"))


def test_each_of_three_classes_has_its_own_front():
    y = pd.qcut(X.a, 3, labels=["low", "mid", "high"])
    model = gp.SymbolicClassifier(generations=4, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.9
    before, row = model.selected_, model.front_.query("`class` == 'low'").index[0]
    assert model.select(row).selected_ == before | {"low": row}
    assert str(model.program_["low"]) == model.front_.formula[row]
