"""scikit-learn estimators on the one formula search."""

from gp.estimators.classifier import SymbolicClassifier
from gp.estimators.regressor import OutlierWarning, PoorFitWarning, SymbolicRegressor
from gp.estimators.transformer import SymbolicTransformer

__all__ = [
    "OutlierWarning",
    "PoorFitWarning",
    "SymbolicClassifier",
    "SymbolicRegressor",
    "SymbolicTransformer",
]
