"""How a miss is counted. A loss is three scalar functions, compiled like any primitive."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gp.engine.pareto import Floats
from primitives.addresses import call_loop
from primitives.jit import kernel
from primitives.routine import Routine

_PAIR = (float, float)


@dataclass(frozen=True)
class Loss:
    """Near a prediction p, the loss is taken as `(stiffness * (q - p - pull)) ** 2` plus a constant.

    Each routine takes `(prediction, target)`. Fitting constants is then least squares, whatever
    the loss.
    """

    name: str
    value: Routine
    stiffness: Routine
    pull: Routine
    degree: float = 2.0
    """The power of the miss that the loss grows as; 0 if it is a negative log-likelihood."""

    def loops(self) -> tuple[int, int, int]:
        value, stiffness, pull = (
            r.loop(np.float64) for r in (self.value, self.stiffness, self.pull)
        )
        return value, stiffness, pull

    def each(self, predictions: Floats, target: Floats) -> Floats:
        """The loss of each row."""
        out = np.empty(len(target))
        _apply(
            self.value.loop(np.float64),
            out,
            np.ascontiguousarray(predictions),
            np.ascontiguousarray(target),
        )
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


SQUARED_ERROR = Loss("squared_error", *map(_built_in, (_squared_miss, _unit, _miss)))
