"""How the error of a prediction is counted."""

from gp.formulas.losses.base import Loss, SquaredError
from gp.formulas.losses.log_loss import LogLoss
from gp.formulas.losses.regression import AbsoluteError, HuberLoss, RelativeError
from gp.formulas.losses.tweedie import TweedieLoss
from gp.formulas.losses.user import UserLoss

__all__ = [
    "AbsoluteError",
    "HuberLoss",
    "LogLoss",
    "Loss",
    "RelativeError",
    "SquaredError",
    "TweedieLoss",
    "UserLoss",
]
