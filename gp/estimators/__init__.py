"""scikit-learn estimators on the one formula search."""

from gp.estimators.classifier import SymbolicClassifier
from gp.estimators.regressor import SymbolicRegressor
from gp.estimators.transformer import SymbolicTransformer

__all__ = ["SymbolicClassifier", "SymbolicRegressor", "SymbolicTransformer"]
