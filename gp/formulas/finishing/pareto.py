"""Which formulas make up a result's front."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gp.formulas.finishing import tuning
from gp.formulas.result import Formula


class Front(NamedTuple):
    formulas: tuple[Formula, ...]
    chosen: int
    outliers: tuple[int, ...]
    stated_variance: float
    is_converged: bool = True


def pareto_front(
    sizes: Sequence[int], losses: Sequence[float], best: int, floor: float
) -> tuple[list[int], int]:
    """Those that beat all smaller ones, and the place of the best, which none of them dominates."""
    finite = [index for index, loss in enumerate(losses) if loss < math.inf]
    if not finite:
        raise ValueError("no formula of these functions is finite on every row")
    best = min(finite, key=lambda each: (each != best, losses[each]))
    front: list[int] = []
    least = math.inf
    for index in sorted(finite, key=lambda each: (sizes[each], each != best, losses[each])):
        gains = losses[index] < least * (1 - tuning.MIN_FRONT_GAIN) and least > floor
        gains &= not front or sizes[index] > sizes[front[-1]]
        dominates_best = sizes[index] < sizes[best] and losses[index] <= losses[best]
        if index == best or (gains and not dominates_best):
            front.append(index)
            least = losses[index]
    return front, front.index(best)
