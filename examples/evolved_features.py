"""Evolve features that let a linear model fit Friedman's curved test function."""

from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

import gp

X, y = make_friedman1(600, noise=0.5, random_state=0)
X_fit, X_test, y_fit, y_test = train_test_split(X, y, random_state=0)

features = gp.SymbolicTransformer(n_components=6, generations=60, random_state=0)
plain = LinearRegression().fit(X_fit, y_fit)
evolved = make_pipeline(features, LinearRegression()).fit(X_fit, y_fit)

print(*features.get_feature_names_out(), sep="\n")
print(f"held-out R² on the columns: {plain.score(X_test, y_test):.3f}")
print(f"held-out R² on the features: {evolved.score(X_test, y_test):.3f}")
