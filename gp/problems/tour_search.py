"""Local search for tours: 2-opt and segment exchange, tried among each city's neighbours."""

from typing import NamedTuple

import numpy as np

from gp.chromosomes import Permutation
from gp.engine.genome import Floats, Genes, Indices
from gp.problems.compiled_search import CompiledSearch
from gp.problems.domains import orderings
from primitives.compiler.jit import inner, kernel

_NEIGHBOURS = 8


class Roads(NamedTuple):
    distances: Floats
    neighbours: Indices
    """Each city's nearest others, nearest first."""
    symmetric: bool
    least_gain: float
    """Above rounding error, so that the search cannot go round in circles."""


class Tour(NamedTuple):
    cities: Indices
    places: Indices
    restless: Indices
    """1 for a city that has not been looked at since one of its roads changed."""


class shorten_tour(CompiledSearch):
    """Reverses a stretch (2-opt) or exchanges two neighbouring ones, for as long as that helps.

    The exchange includes Or-opt's moves and keeps directions, so it suits one-way distances too.
    """

    def __init__(self, distances: Floats) -> None:
        count = len(distances)
        self.genome, self.domain = Permutation(count), orderings(count)
        neighbours = np.empty((count, min(_NEIGHBOURS, count - 1)), np.int64)
        for city, row in enumerate(distances):
            nearest = np.argsort(row, kind="stable")
            neighbours[city] = nearest[nearest != city][:_NEIGHBOURS]
        symmetric = np.array_equal(distances, distances.T)
        self._roads = Roads(distances, neighbours, symmetric, float(distances.max()) * 2.0**-49)

    def improve(self, genes: Genes, rows: Indices) -> None:
        _shorten(genes, rows, self._roads, np.empty((2, genes.shape[1]), np.int64))


@inner
def _beside(tour: Tour, city: int, step: int) -> int:
    place = tour.places[city] + step  # -1 wraps by itself
    return tour.cities[0 if place == len(tour.cities) else place]


@inner
def _steps(tour: Tour, start: int, stop: int) -> int:
    steps = tour.places[stop] - tour.places[start]
    return steps + len(tour.cities) if steps < 0 else steps


@inner
def _reverse(tour: Tour, first: int, last: int) -> None:
    """Turn round the stretch that leads from one city to another."""
    cities, count = tour.cities, len(tour.cities)
    left, right = tour.places[first], tour.places[last]
    tour.restless[first] = tour.restless[cities[left - 1]] = 1
    tour.restless[last] = tour.restless[cities[right + 1 - count]] = 1
    for _ in range((_steps(tour, first, last) + 1) // 2):
        cities[left], cities[right] = cities[right], cities[left]
        tour.places[cities[left]], tour.places[cities[right]] = left, right
        left = left + 1 if left + 1 < count else 0
        right = right - 1 if right > 0 else count - 1


@inner
def _two_opt(tour: Tour, roads: Roads, a: int, step: int) -> bool:
    """Replace the roads a-a2 and b-b2 by a-b and a2-b2."""
    distance, a2 = roads.distances, _beside(tour, a, step)
    for b in roads.neighbours[a]:
        saved = distance[a, a2] - distance[a, b]
        if saved <= 0:
            break
        b2 = _beside(tour, b, step)
        if saved + distance[b, b2] - distance[a2, b2] > roads.least_gain:
            first, last = (a2, b) if step > 0 else (a, b2)
            if 2 * _steps(tour, first, last) > len(tour.cities):  # the rest is less to turn
                first, last = (b2, a) if step > 0 else (b, a2)
            _reverse(tour, first, last)
            return True
    return False


@inner
def _exchange(tour: Tour, roads: Roads, a: int) -> bool:
    """Turn a a2..b b2..c c2 into a b2..c a2..b c2."""
    distance, a2 = roads.distances, _beside(tour, a, 1)
    for b2 in roads.neighbours[a]:
        saved = distance[a, a2] - distance[a, b2]
        if saved <= 0:
            break
        b = _beside(tour, b2, -1)
        for c2 in roads.neighbours[b]:
            saved_twice = saved + distance[b, b2] - distance[b, c2]
            if saved_twice <= 0:
                break
            c = _beside(tour, c2, -1)
            in_order = _steps(tour, a2, c2) > _steps(tour, a2, b2)
            if in_order and saved_twice + distance[c, c2] - distance[c, a2] > roads.least_gain:
                _reverse(tour, a2, b)
                _reverse(tour, b2, c)
                _reverse(tour, b, b2)
                return True
    return False


@inner
def _improve(tour: Tour, roads: Roads, city: int) -> bool:
    for step in (1, -1):
        if roads.symmetric and _two_opt(tour, roads, city, step):
            return True
    return _exchange(tour, roads, city)


@kernel
def _shorten(genes: Indices, rows: Indices, roads: Roads, spare: Indices) -> None:
    for row in rows:
        tour = Tour(genes[row], spare[0], spare[1])
        for place in range(len(tour.cities)):
            tour.places[tour.cities[place]], tour.restless[place] = place, 1
        improved = len(tour.cities) > 2
        while improved:
            improved = False
            for city in range(len(tour.cities)):
                while tour.restless[city]:
                    tour.restless[city] = 0
                    improved |= _improve(tour, roads, city)
