"""What the search needs from a loss, after scikit-learn's `BaseLoss`, and least squares."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import ClassVar, NamedTuple

import numpy as np

from gp.engine import checks
from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from primitives.compiler.addresses import call_loop
from primitives.compiler.jit import kernel, source_stamp
from primitives.compiler.loops import raise_failure
from primitives.scalar_function import ScalarFunction, scalar_function

RowFunction = Callable[[float, float], float]
"""Of one row's `(prediction, target)`."""

PAIR = (float, float)

_ROUNDING = 4 * np.finfo(np.float64).eps
_ACCUMULATED_ROUNDING = 1e-13  # of the target's spread: what a whole formula's can add up to
_NEGLIGIBLE_NATS = 1e-6  # over all rows


def identity(mean: float) -> float:
    return mean


class PredictionRange(NamedTuple):
    """The values of a formula that are plausible, and the variance that an excess is scaled by."""

    low: float
    high: float
    variance: float


class _Functions(NamedTuple):
    value: ScalarFunction
    root_weight: ScalarFunction
    working_residual: ScalarFunction


class Loss:
    """A subclass gives `value`, `curvature` and perhaps `gradient`, as static methods.

    Each takes one row's `(prediction, target)`, and is compiled like a primitive. Parameters are
    then fitted by iteratively reweighted least squares, with the weight `curvature / 2` and the
    working residual `-gradient / curvature`.
    """

    name: str
    value: RowFunction
    """It is least, and at least 0, for a perfect prediction."""
    curvature: RowFunction
    """The second derivative by the prediction, or any positive number that makes a good step."""
    gradient: RowFunction | None = None
    """The first derivative. Without it, the working residual is `target - prediction`."""

    link: Callable[[float], float] = staticmethod(identity)
    """From the target's mean to the value that a formula should have."""
    valid_targets = (-math.inf, math.inf)
    """The least and the greatest."""
    is_likelihood = False
    """Whether `value` is in nats. If not, the noise is estimated from the residuals."""
    degree = 2.0
    """The power of the residual that `value` grows as, unless it is a likelihood."""
    is_quadratic = False
    """Whether one step of least squares fits a linear model."""
    variance_power: float | None = None
    """For a deviance: the power of the mean that the target's variance grows as."""
    is_robust = False
    """Whether an outlier sways it so little that it needs no warning."""
    complexity_price = 1.0
    """What nodes and constants cost in the description length, as a multiple of the usual."""
    function_nats: ClassVar[Mapping[str, float]] = {}
    """The built-in functions that cost other than usual, by name."""

    def __init_subclass__(cls) -> None:
        cls.name = getattr(cls, "name", cls.__name__)

    def __repr__(self) -> str:
        return checks.described(self)

    def check_target(self, target: Floats) -> None:
        if self.is_quadratic:
            return
        low, high = self.valid_targets
        if (wrong := target[(target < low) | (target > high)]).size:
            raise ValueError(f"y must be from {low} to {high} for {self.name}, not {wrong[0]:g}")
        is_linked = self.link is not identity
        best = np.full(len(target), self.link(float(target.mean()))) if is_linked else target
        least = np.nanmin(self.per_row(best, target), initial=0.0)
        if least < -_NEGLIGIBLE_NATS * (1 + np.abs(target).max()):
            raise ValueError(
                f"a loss may not be negative, but {self.name} gives {least:g}. "
                "Take away its value for a perfect prediction, as a deviance does"
            )

    def weighted(self, data: Dataset) -> Dataset:
        """With the rows' weights under this loss, given the user's."""
        return data

    def smoothed(self, target: Floats) -> Floats:
        """What parameters are fitted to. Stated losses are against the target itself."""
        return target

    def plausible_predictions(self, target: Floats) -> PredictionRange:
        """The target's range, and half as much again on each side."""
        low, high = float(target.min()), float(target.max())
        margin = (high - low) / 2
        return PredictionRange(low - margin, high + margin, float(target.var()) or 1.0)

    def for_covariance(self) -> "Loss":
        """A loss whose weights give the covariance of the parameters."""
        return self if self.is_likelihood else SquaredError()

    def for_linear_models(self) -> "Loss":
        """The same loss of a sum of terms. If its link is another, that is the logarithm."""
        return self

    def per_row(self, predictions: Floats, target: Floats) -> Floats:
        return _on_rows(self._functions.value, predictions, target)

    def linearised(self, predictions: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The root weights and working residuals of the next step of least squares."""
        roots, residuals = (_on_rows(each, predictions, target) for each in self._functions[1:])
        return roots, residuals

    def baseline(self, target: Floats, weights: Floats) -> float:
        """The loss of always predicting the mean. The `weights` sum to 1, here and below."""
        constant = self.link(float(weights @ target))
        return float(weights @ self.per_row(np.full(len(target), constant), target))

    def floor(self, target: Floats, weights: Floats) -> float:
        """A loss so small that it counts as an exact fit."""
        if self.is_likelihood:
            return _NEGLIGIBLE_NATS / len(target)
        spread = np.abs(target - float(weights @ target))
        rounding = _ROUNDING * np.abs(target) + _ACCUMULATED_ROUNDING * spread
        return max(float(weights @ self.per_row(target + rounding, target)), 1e-300)

    def equivalent_residuals(self, predictions: Floats, target: Floats, weights: Floats) -> Floats:
        """Those with which least squares would know the parameters as well as this loss does.

        It is Huber's formula for an M-estimator. The curvature is taken over a band of residuals,
        as in Hall and Sheather's rule, because that of the absolute error is all at one point.
        """

        def score(shift: float) -> Floats:
            roots, residuals = self.linearised(predictions + shift, target)
            return roots**2 * residuals

        residuals = target - predictions
        if self.is_quadratic or not (median := float(np.median(np.abs(residuals)))):
            return residuals
        band = 2.2 * median * len(target) ** -0.25
        curvature = float(weights @ (score(-band) - score(band))) / (2 * band)
        return score(0.0) / curvature if curvature > 0 else np.full(len(target), math.inf)

    def is_perfect(self, predictions: Floats, target: Floats) -> bool:
        """Whether every row is right, though the loss is not 0."""
        return False

    @property
    def is_compiled(self) -> bool:
        return not any(scalar.obstacle for scalar in self._functions)

    def loops(self) -> tuple[int, int, int]:
        """The addresses of the loops for the value, the root weight and the working residual."""
        value, root_weight, residual = (each.loop(np.float64) for each in self._functions)
        return value, root_weight, residual

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_functions"}

    @cached_property
    def _functions(self) -> _Functions:
        value, curvature = self.value, self.curvature
        return _Functions(
            _own(value, value) if _is_ours(value) else scalar_function(value, PAIR),
            _root_weight(curvature),
            _working_residual(self.gradient, curvature) if self.gradient else _RESIDUAL,
        )


class SquaredError(Loss):
    name = "squared_error"
    is_quadratic = True

    @staticmethod
    def value(prediction: float, target: float) -> float:
        return (target - prediction) * (target - prediction)

    @staticmethod
    def curvature(prediction: float, target: float) -> float:
        return 2.0

    def for_covariance(self) -> Loss:
        return self


def _is_ours(function: RowFunction) -> bool:
    """Whether it is the package's and has a name of its own, so that its loop can be kept."""
    in_package = getattr(function, "__module__", "").startswith(__package__)
    is_named = "<locals>" not in getattr(function, "__qualname__", "<locals>")
    return in_package and is_named


@lru_cache
def _own(function: RowFunction, source: RowFunction) -> ScalarFunction:
    """A routine whose loops are kept on disk, for a function that was made from `source`."""
    names = f"{source.__qualname__}_{function.__name__}".replace(".", "_")
    return ScalarFunction(function, PAIR, f"{names}_{source_stamp(source.__module__):08x}")


@lru_cache(maxsize=32)  # each one is compiled
def _root_weight(curvature: RowFunction) -> ScalarFunction:
    def root_weight(prediction: float, target: float) -> float:
        return math.sqrt(0.5 * curvature(prediction, target))

    return (
        _own(root_weight, curvature) if _is_ours(curvature) else ScalarFunction(root_weight, PAIR)
    )


@lru_cache(maxsize=32)
def _working_residual(gradient: RowFunction, curvature: RowFunction) -> ScalarFunction:
    def working_residual(prediction: float, target: float) -> float:
        return -gradient(prediction, target) / curvature(prediction, target)

    if _is_ours(gradient) and _is_ours(curvature):
        return _own(working_residual, curvature)
    return ScalarFunction(working_residual, PAIR)


def _residual(prediction: float, target: float) -> float:
    return target - prediction


_RESIDUAL = ScalarFunction(_residual, PAIR, "residual")


def _on_rows(scalar: ScalarFunction, predictions: Floats, target: Floats) -> Floats:
    out = np.empty(len(target))
    _apply(scalar.loop(np.float64), out, *map(np.ascontiguousarray, (predictions, target)))
    raise_failure()
    return out


@kernel
def _apply(loop: int, out: Floats, predictions: Floats, target: Floats) -> None:
    operands = np.empty(3, np.int64)
    operands[0], operands[1] = out.ctypes.data, predictions.ctypes.data
    operands[2] = target.ctypes.data
    call_loop(loop, np.int64(operands.ctypes.data), len(out))
