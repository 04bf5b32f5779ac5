"""2-opt and segment exchange (Or-3opt), with neighbour lists and don't-look bits."""

from typing import NamedTuple

import numpy as np

from gp.chromosomes import Permutation
from gp.engine.genome import Floats, Genes, Indices
from gp.problems.domains import ThreadedLocalSearch, permutations
from primitives.compiler.jit import inner, kernel

_NEIGHBOURS = 8


class Graph(NamedTuple):
    distances: Floats
    neighbours: Indices
    """Each city's nearest others, nearest first."""
    symmetric: bool
    min_gain: float
    """Above rounding error, so that the search cannot cycle."""


class Tour(NamedTuple):
    cities: Indices
    positions: Indices
    """Each city's index in `cities`."""
    active: Indices
    """The inverse of don't-look bits: 1 if a city's edges changed since it was last tried."""


class shorten_tour(ThreadedLocalSearch):
    """Reverses a segment (2-opt) or exchanges two adjacent ones, for as long as that helps.

    The exchange includes Or-opt's moves and keeps directions, so it suits asymmetric distances too.
    """

    def __init__(self, distances: Floats) -> None:
        count = len(distances)
        self.genome, self.domain = Permutation(count), permutations(count)
        neighbours = np.empty((count, min(_NEIGHBOURS, count - 1)), np.int64)
        for city, row in enumerate(distances):
            nearest = np.argsort(row, kind="stable")
            neighbours[city] = nearest[nearest != city][:_NEIGHBOURS]
        symmetric = np.array_equal(distances, distances.T)
        self._graph = Graph(distances, neighbours, symmetric, float(distances.max()) * 2.0**-49)

    def improve(self, genes: Genes, rows: Indices) -> None:
        _shorten(genes, rows, self._graph, np.empty((2, genes.shape[1]), np.int64))


@inner
def _adjacent(tour: Tour, city: int, step: int) -> int:
    position = tour.positions[city] + step  # -1 wraps by itself
    return tour.cities[0 if position == len(tour.cities) else position]


@inner
def _steps(tour: Tour, start: int, stop: int) -> int:
    steps = tour.positions[stop] - tour.positions[start]
    return steps + len(tour.cities) if steps < 0 else steps


@inner
def _reverse(tour: Tour, first: int, last: int) -> None:
    """Reverse the segment that leads from one city to another."""
    cities, count = tour.cities, len(tour.cities)
    left, right = tour.positions[first], tour.positions[last]
    tour.active[first] = tour.active[cities[left - 1]] = 1
    tour.active[last] = tour.active[cities[right + 1 - count]] = 1
    for _ in range((_steps(tour, first, last) + 1) // 2):
        cities[left], cities[right] = cities[right], cities[left]
        tour.positions[cities[left]], tour.positions[cities[right]] = left, right
        left = left + 1 if left + 1 < count else 0
        right = right - 1 if right > 0 else count - 1


@inner
def _two_opt(tour: Tour, graph: Graph, a: int, step: int) -> bool:
    """Replace the edges a-a2 and b-b2 by a-b and a2-b2."""
    distance, a2 = graph.distances, _adjacent(tour, a, step)
    for b in graph.neighbours[a]:
        gain = distance[a, a2] - distance[a, b]
        if gain <= 0:
            break
        b2 = _adjacent(tour, b, step)
        if gain + distance[b, b2] - distance[a2, b2] > graph.min_gain:
            first, last = (a2, b) if step > 0 else (a, b2)
            if 2 * _steps(tour, first, last) > len(tour.cities):  # reverse the shorter side
                first, last = (b2, a) if step > 0 else (b, a2)
            _reverse(tour, first, last)
            return True
    return False


@inner
def _exchange_segments(tour: Tour, graph: Graph, a: int) -> bool:
    """Turn a a2..b b2..c c2 into a b2..c a2..b c2."""
    distance, a2 = graph.distances, _adjacent(tour, a, 1)
    for b2 in graph.neighbours[a]:
        gain = distance[a, a2] - distance[a, b2]
        if gain <= 0:
            break
        b = _adjacent(tour, b2, -1)
        for c2 in graph.neighbours[b]:
            second_gain = gain + distance[b, b2] - distance[b, c2]
            if second_gain <= 0:
                break
            c = _adjacent(tour, c2, -1)
            in_order = _steps(tour, a2, c2) > _steps(tour, a2, b2)
            if in_order and second_gain + distance[c, c2] - distance[c, a2] > graph.min_gain:
                _reverse(tour, a2, b)
                _reverse(tour, b2, c)
                _reverse(tour, b, b2)
                return True
    return False


@inner
def _improve(tour: Tour, graph: Graph, city: int) -> bool:
    for step in (1, -1):
        if graph.symmetric and _two_opt(tour, graph, city, step):
            return True
    return _exchange_segments(tour, graph, city)


@kernel
def _shorten(genes: Indices, rows: Indices, graph: Graph, scratch: Indices) -> None:
    for row in rows:
        tour = Tour(genes[row], scratch[0], scratch[1])
        for position in range(len(tour.cities)):
            tour.positions[tour.cities[position]], tour.active[position] = position, 1
        improved = len(tour.cities) > 2
        while improved:
            improved = False
            for city in range(len(tour.cities)):
                while tour.active[city]:
                    tour.active[city] = 0
                    improved |= _improve(tour, graph, city)
