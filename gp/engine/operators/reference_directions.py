"""NSGA-III (Deb and Jain 2014): survival that spreads many objectives along reference lines."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gp.engine import pareto
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Survival
from gp.engine.population import Population
from primitives.compiler.jit import kernel

_PENALTY = 5.0  # on the distance from a line, beside the distance along it
_SAMPLES_PER_DIRECTION = 50
_LLOYD_ROUNDS = 15
_LLOYD_WORK = 10**9  # multiplications, at most
_LARGEST = 1e150  # whose square is finite


@dataclass(frozen=True)
class nsga3(Survival):
    """The best of parents and children, by Pareto front and then evenly over reference directions.

    It suits four or more objectives, where crowding distance fails. There is a direction for each
    place in the population, and the run's front is thinned in the same way.
    """

    def survive(
        self, parents: Population, children: Population, size: int, context: Context
    ) -> Population:
        pool = children + parents
        feasible = _feasible(pool)
        if len(feasible) <= size or len(pool.weights) == 1:
            return pool[pool.best(size)]
        costs = pool.costs[feasible].clip(-_LARGEST, _LARGEST)
        fronts = pareto.ranks(costs)
        last = np.partition(fronts, size - 1)[size - 1]
        rows = np.flatnonzero(fronts <= last)
        return pool[feasible[rows[_spread(costs[rows], fronts[rows] < last, size)]]]

    def thinned(self, candidates: Population, most: int) -> Population:
        if len(candidates.weights) == 1 or len(feasible := _feasible(candidates)) <= most:
            return candidates
        costs = candidates.costs[feasible].clip(-_LARGEST, _LARGEST)
        rows = pareto.nondominated(costs)
        ends = np.zeros(len(rows), np.bool_)
        ends[costs[rows].argmin(axis=0)] = True  # so that no objective's best so far gets worse
        return candidates[feasible[rows[_spread(costs[rows], ends, most)]]]


def _feasible(population: Population) -> Indices:
    return np.flatnonzero((population.violations == 0) & ~np.isnan(population.costs).any(axis=1))


def _spread(costs: Floats, kept: NDArray[np.bool_], count: int) -> Indices:
    """`count` rows: those `kept`, and then one from each direction in turn, the emptiest first.

    Along a direction, the best is that of least penalised boundary intersection, which favours
    those nearer the front as well as the line.
    """
    points = _normalised(costs)
    lines, along = _nearest(points, _directions(count, costs.shape[1]))
    across = np.sqrt(np.maximum(np.square(points).sum(axis=1) - along**2, 0))
    order = np.lexsort((along + _PENALTY * across, ~kept, lines))
    places = np.arange(len(order)) - lines[order].searchsorted(lines[order])
    return order[np.lexsort((across[order], places, ~kept[order]))[:count]]


def _normalised(costs: Floats) -> Floats:
    """Costs from 0 at the ideal point to 1 at a high quantile of each objective.

    The worst value would not do. It often belongs to a point far from the front that escapes
    domination by a hair, and extreme points that are chosen afresh let the population collapse.
    """
    shifted = costs - costs.min(axis=0)
    usual = np.sort(shifted, axis=0)[len(costs) * 9 // 10]
    return (shifted / np.where(usual > 1 / _LARGEST, usual, 1)).clip(max=_LARGEST)


@lru_cache(maxsize=16)
def _directions(count: int, objectives: int) -> Floats:
    """Evenly spread unit vectors: the axes, and the centres of Lloyd's algorithm between them."""
    rng = np.random.default_rng(0)
    sample = _unit(rng.exponential(size=(count * _SAMPLES_PER_DIRECTION, objectives)))
    directions, axes = sample[:count].copy(), np.eye(min(count, objectives), objectives)
    for _ in range(min(_LLOYD_ROUNDS, _LLOYD_WORK // (sample.size * count))):
        directions[: len(axes)] = axes
        np.add.at(directions, _nearest(sample, directions)[0], sample)
        directions = _unit(directions)
    directions[: len(axes)] = axes
    return directions


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.square(vectors).sum(axis=1, keepdims=True))


def _nearest(points: Floats, directions: Floats) -> tuple[Indices, Floats]:
    """Each point's nearest direction, and how far along it the point lies."""
    lines, along = np.zeros(len(points), np.int64), np.zeros(len(points))
    _project(points, directions, lines, along)
    return lines, along


@kernel
def _project(points: Floats, directions: Floats, lines: Indices, along: Floats) -> None:
    for row in range(len(points)):
        for line in range(len(directions)):
            length = 0.0
            for objective in range(points.shape[1]):
                length += points[row, objective] * directions[line, objective]
            if length > along[row]:
                lines[row], along[row] = line, length
