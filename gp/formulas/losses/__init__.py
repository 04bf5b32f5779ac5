"""How a miss is counted. A loss is three scalar functions, compiled like any primitive."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from gp.engine import checks
from gp.engine.genome import Floats
from primitives.compiler.addresses import call_loop
from primitives.compiler.jit import kernel
from primitives.compiler.loops import raise_failure
from primitives.primitive_set import signature_of
from primitives.routine import Routine, routine_for

_PAIR = (float, float)


@dataclass(frozen=True)
class Loss:
    """Near a prediction p, the loss is taken as `(stiffness * (q - p - pull)) ** 2` + a constant.

    Each routine takes `(prediction, target)`. Fitting constants is then least squares, whatever
    the loss.
    """

    name: str
    value: Routine
    stiffness: Routine
    pull: Routine
    degree: float = 2.0
    """The power of the miss that the loss grows as; 0 if it is a negative log-likelihood."""
    stated_noise: float = 0.0
    """The mean squared miss that the user's error bars imply."""

    def loops(self) -> tuple[int, int, int]:
        value, stiffness, pull = (
            r.loop(np.float64) for r in (self.value, self.stiffness, self.pull)
        )
        return value, stiffness, pull

    def aim(self, target: Floats) -> Floats:
        """What a fit aims at. Labels are not quite sure, or separable classes would get odds of
        infinity, and the narrowest gap between them would count as much as a wide one.
        """
        doubt = 1 / (len(target) + 4)
        return target if self.degree else target.clip(doubt, 1 - doubt)

    def each(self, predictions: Floats, target: Floats) -> Floats:
        """The loss of each row."""
        return _on_rows(self.value, predictions, target)

    def noise(self, predictions: Floats, target: Floats, shares: Floats) -> float:
        """The mean squared miss at which least squares would know the constants as well.

        It is Huber's formula for an M-estimator. The loss's curvature is taken over a band of
        misses, because that of the absolute error is all at one point.
        """

        def force(shift: float) -> Floats:
            at = predictions + shift
            return _on_rows(self.stiffness, at, target) ** 2 * _on_rows(self.pull, at, target)

        band = 2.2 * float(np.median(np.abs(target - predictions))) * len(target) ** -0.25
        if self.value is SQUARED_ERROR.value or not band:
            return float(shares @ (target - predictions) ** 2)
        curvature = float(shares @ (force(-band) - force(band))) / (2 * band)
        return float(shares @ (force(0.0) / curvature) ** 2) if curvature > 0 else math.inf


def _on_rows(routine: Routine, predictions: Floats, target: Floats) -> Floats:
    out = np.empty(len(target))
    _apply(routine.loop(np.float64), out, *map(np.ascontiguousarray, (predictions, target)))
    raise_failure()
    return out


@kernel
def _apply(loop: int, out: Floats, predictions: Floats, target: Floats) -> None:
    operands = np.empty(3, np.int64)
    operands[0], operands[1], operands[2] = (
        out.ctypes.data,
        predictions.ctypes.data,
        target.ctypes.data,
    )
    call_loop(loop, np.int64(operands.ctypes.data), len(out))


def _built_in(function: Callable[[float, float], float]) -> Routine:
    return Routine(function, _PAIR, f"loss{function.__name__}")


def _squared_miss(prediction: float, target: float) -> float:
    return (target - prediction) * (target - prediction)


def _unit(prediction: float, target: float) -> float:
    return 1.0


def _miss(prediction: float, target: float) -> float:
    return target - prediction


def _absolute_miss(prediction: float, target: float) -> float:
    return abs(target - prediction)


def _absolute_stiffness(prediction: float, target: float) -> float:
    """Of the lowest parabola that never goes under the loss. A hit would make it infinite."""
    return 1 / math.sqrt(2 * abs(target - prediction) + 1e-13 * abs(target) + 1e-100)


def _excess(log_odds: float, target: float) -> float:
    """How far a row is on the wrong side past where a faulty row is the likelier cause.

    That counts only by its logarithm, or one such row would buy a cosine to bring it back.
    """
    margin, doubt = math.copysign(1.0, target - 0.5) * log_odds, min(target, 1 - target)
    return max(math.log(doubt) - margin, 0.0) if doubt > 0 else 0.0


def _log_loss(log_odds: float, target: float) -> float:
    margin, doubt = math.copysign(1.0, target - 0.5) * log_odds, min(target, 1 - target)
    excess = _excess(log_odds, target)
    margin = math.log(doubt) if excess > 0 else margin
    plain = max(-margin, 0.0) + doubt * margin + math.log(1 + math.exp(-abs(margin)))
    return plain + math.log(1 + excess)


def _log_information(log_odds: float, target: float) -> float:
    """The stiffness of the true curvature."""
    root = math.exp(-0.5 * abs(log_odds))
    return math.sqrt(0.5) * root / (1 + root * root)


def _log_curvature(log_odds: float, target: float) -> float:
    """The true one near the fit. Further out that would make Newton's step far too long."""
    margin, doubt = math.copysign(1.0, target - 0.5) * log_odds, min(target, 1 - target)
    ahead, behind = min(max(margin, 0.0), 700.0), max(-margin, 0.0)
    slope = 1 / (1 + math.exp(ahead - behind))
    return slope / (1 + math.exp(-ahead) + behind) + doubt / (1 + 0.5 * max(margin, 0.0))


def _log_stiffness(log_odds: float, target: float) -> float:
    return math.sqrt(0.5 * _log_curvature(log_odds, target) / (1 + _excess(log_odds, target)))


def _log_pull(log_odds: float, target: float) -> float:
    sign, doubt = math.copysign(1.0, target - 0.5), min(target, 1 - target)
    slope = 1 / (1 + math.exp(min(sign * log_odds, 700.0))) - doubt
    return sign * slope / _log_curvature(log_odds, target)


_MISS = _built_in(_miss)

SQUARED_ERROR = Loss("squared_error", _built_in(_squared_miss), _built_in(_unit), _MISS)
ABSOLUTE_ERROR = Loss(
    "absolute_error", _built_in(_absolute_miss), _built_in(_absolute_stiffness), _MISS, degree=1
)
LOG_LOSS = Loss(
    "log_loss", _built_in(_log_loss), _built_in(_log_stiffness), _built_in(_log_pull), degree=0
)
"""Of log-odds, for a target from 0 to 1."""
LOG_INFORMATION = replace(LOG_LOSS, stiffness=_built_in(_log_information))
"""Its normal equations are Fisher's information. It is for standard errors, not for fitting."""


@lru_cache(maxsize=16)  # each one is compiled
def huber(delta: float) -> Loss:
    """Half the squared miss up to `delta`, and a straight line beyond."""

    def value(prediction: float, target: float) -> float:
        miss = abs(target - prediction)
        return min(miss, delta) * (miss - 0.5 * min(miss, delta))

    def stiffness(prediction: float, target: float) -> float:
        return math.sqrt(0.5 * delta / max(abs(target - prediction), delta))

    return Loss("huber", Routine(value, _PAIR), Routine(stiffness, _PAIR), _MISS)


def _loss_of(function: Callable[[float, float], float], name: str) -> Loss:
    """Compiled once for all fits, unless something that the function reads has changed."""
    value = routine_for(function, _PAIR)
    return Loss(name, value, _stiffness_of(value), _MISS)


@lru_cache(maxsize=16)
def _stiffness_of(value: Routine) -> Routine:
    """Its parabola has the loss's slope, and its lowest point at the target."""
    function = value.function

    def stiffness(prediction: float, target: float) -> float:
        step = 1e-4 * (target - prediction)
        fall = function(prediction - step, target) - function(prediction + step, target)
        return math.sqrt(abs(fall) * 0.25e-4 / (step * step)) if step * step > 0 else 0.0

    return Routine(stiffness, _PAIR)


def own_loss(function: Callable[[float, float], float], target: Floats) -> Loss:
    """The loss that is `function(prediction, target)` on each row, tried out on these targets."""
    name = checks.name_of(function)
    if len(signature_of(function)[0]) != 2:
        raise TypeError(f"loss must take (prediction, target), which {name} does not")

    loss, sample = _loss_of(function, name), target[:: max(1, len(target) // 1000)]
    misses = (sample.mean() - sample) if np.ptp(sample) else 0.1 * sample + 0.1
    hit, near, far = (loss.each(sample + share * misses, sample) for share in (0, 0.25, 0.5))
    if not (
        np.isfinite(far).all()
        and far.min() >= -1e-9 * far.max()
        and far.sum() >= near.sum() > 0
        and abs(hit).max() <= 1e-9 * far.max()
    ):
        raise ValueError(
            f"loss must be 0 for a perfect prediction and grow with the miss, which {name} does not"
        )
    return replace(loss, degree=float(np.clip(math.log2(far.sum() / near.sum()), 1, 4)))
