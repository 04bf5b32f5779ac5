"""One run of CMA-ES, from a start until it has converged or cannot matter."""

import math
from typing import NamedTuple

import numpy as np

from gp.chromosomes.methods.gaussian import Gaussian
from gp.chromosomes.methods.penalty import penalised
from gp.engine.genome import Floats
from gp.engine.methods import Standing

_RESOLUTION = 1e-12  # of a cost; a run whose costs differ by less has converged
# A run is hopeless if its latest costs differ by only this share of their lag behind the best.
_HOPELESS_LARGE, _HOPELESS_SMALL = 0.03, 0.1
_HOPELESS_SAMPLES = 10
_STALLED_SAMPLES = 100
_FLAT_SAMPLES = 4  # in a row whose better half ties, which show a plateau
_NARROW = 0.003  # of each gene's range, as is the next
_RESTORING_SIGMA = 1e-9
_BOWL_CORRELATION = 0.96


def usual_size(n: int) -> int:
    return 4 + int(3 * math.log(n))


class Descent(NamedTuple):
    gaussian: Gaussian
    size: int
    """Of a sample."""
    restoring: bool = False
    """Whether it only looks for a feasible point, having converged just outside."""
    weight: float = 0.0
    """Of the penalty."""
    costs: tuple[float, ...] = ()
    """The least penalised cost of each of the latest samples."""
    lowest: float = math.inf
    """The lowest median of a sample."""
    lowest_at: int = 0

    @property
    def is_large(self) -> bool:
        return self.size > usual_size(len(self.gaussian.mean))

    def sample(self, key: int) -> Floats:
        """Standard normal rows. A large sample has opposite pairs, to contract sooner."""
        normals = self.gaussian.normals(self.size, key)
        if self.is_large:
            normals[1::2] = -normals[:-1:2]
        return normals

    def continued(self, normals: Floats, scored: Floats, best: Standing) -> "Descent | None":
        """The descent after a sample with these standings, or `None` if it is over."""
        costs, weight = (scored[:, 0], 0.0) if self.restoring else penalised(scored, self.weight)
        order, n = costs.argsort(kind="stable"), normals.shape[1]
        updated, ranked = self.gaussian.updated(normals[order]), costs[order].tolist()
        gaussian, median = updated or self.gaussian, ranked[self.size // 2]
        window = 10 + 30 * n // self.size
        recent, lowest = (*self.costs[-window:], ranked[0]), (self.lowest, self.lowest_at)
        if median < self.lowest or weight > self.weight:
            lowest = median, gaussian.updates
        later = Descent(gaussian, self.size, self.restoring, weight, recent, *lowest)
        over = not updated or gaussian.updates - later.lowest_at > _STALLED_SAMPLES + window
        if self.restoring:
            return None if over or ranked[0] == 0 else later
        lag = 0.0 if best[0] else min(recent) - best[1]
        hopeless = lag * (_HOPELESS_LARGE if self.is_large else _HOPELESS_SMALL)
        over |= _within(recent, window, median, _RESOLUTION * abs(median)) or _degenerate(gaussian)
        over |= _within(recent, _FLAT_SAMPLES, median, 0)
        if not (over or (lag > 0 and _within(recent, _HOPELESS_SAMPLES, median, hopeless))):
            in_bowl = self.is_large and _in_bowl(gaussian, normals, costs)
            return later._replace(size=usual_size(n)) if in_bowl else later
        if scored[order[0], 0] and lag <= 0:
            start = Gaussian.around(gaussian.mean, gaussian.scale, _RESTORING_SIGMA)
            return Descent(start, usual_size(n), restoring=True)
        return None


def _in_bowl(gaussian: Gaussian, normals: Floats, costs: Floats) -> bool:
    """Whether a narrow sample of opposite pairs sees a quadratic, where a small one will do."""
    if gaussian.deviations.max() > _NARROW:
        return False
    with np.errstate(all="ignore"):
        heights, radii = costs[:-1:2] + costs[1::2], np.square(normals[1::2]).sum(axis=1)
        heights, radii = ((each - each.mean()) / each.std() for each in (heights, radii))
        return bool((heights * radii).mean() > _BOWL_CORRELATION)


def _within(costs: tuple[float, ...], count: int, median: float, tolerance: float) -> bool:
    """Whether the last `count` costs and the median are that close, or are all infinite."""
    last = costs[-count:]
    return len(last) == count and not max(median, *last) - min(last) > tolerance


def _degenerate(gaussian: Gaussian) -> bool:
    """Whether its steps are lost in rounding, or have grown far beyond the bounds."""
    deviations, scale = gaussian.deviations, gaussian.scale
    lost = deviations * scale <= 1e-15 * abs(gaussian.mean) + 1e-20 * scale
    return bool(lost.all()) or not deviations[scale > 0].max() < 100
