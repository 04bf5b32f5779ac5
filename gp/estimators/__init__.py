"""scikit-learn estimators on the one formula search."""

from gp.estimators.classifier import SymbolicClassifier
from gp.estimators.diagnostics import OutlierWarning, PoorFitWarning
from gp.estimators.ode import SymbolicODE
from gp.estimators.regressor import SymbolicRegressor
from gp.estimators.transformer import SymbolicTransformer
from gp.formulas.fitting.parameters import Parameter

__all__ = [
    "OutlierWarning",
    "Parameter",
    "PoorFitWarning",
    "SymbolicClassifier",
    "SymbolicODE",
    "SymbolicRegressor",
    "SymbolicTransformer",
]
