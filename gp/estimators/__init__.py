"""scikit-learn estimators on the one formula search."""

from gp.estimators.regressor import SymbolicRegressor

__all__ = ["SymbolicRegressor"]
