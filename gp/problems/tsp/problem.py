"""The travelling salesman problem on a matrix of distances."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gp.chromosomes import Permutation, insertion
from gp.engine import Problem, mu_plus_lambda, tournament
from gp.engine.genome import Floats, Genes
from gp.engine.settings import Settings
from gp.problems.domains import BoundBatch, BoundView, permutations
from gp.problems.inputs import finite_array
from gp.problems.tsp.local_search import shorten_tour


def tsp(
    distances: ArrayLike, *, coordinates: ArrayLike | None = None, local_search: bool = True
) -> Problem:
    """The shortest round trip through all cities, numbered from 0.

    Args:
        distances: A square table; row `a`, column `b` is the distance from `a` to `b`.
        coordinates: An (x, y) for each city, for the picture only.
        local_search: Whether each new tour goes through `shorten_tour`.
    """
    table = finite_array("distances", distances, 2)
    count = len(table)
    if table.shape[1] != count:
        raise ValueError(f"distances must be a square table, not of shape {table.shape}")
    points = None if coordinates is None else finite_array("coordinates", coordinates, 2, -np.inf)
    if points is not None and points.shape != (count, 2):
        raise ValueError(f"coordinates must be {count} pairs, not of shape {points.shape}")

    def tour_length(tours: Genes) -> Genes:
        return table[tours, np.roll(tours, -1, axis=-1)].sum(axis=-1)

    def view(tour: Genes) -> dict[str, Any]:
        """Kind "tour": `points` has each city's [x, y], `order` the cities as visited. The trip
        returns to the first. Without coordinates, the points are a map drawn from the distances.
        """
        where = _embedding(table) if points is None else points
        return {"kind": "tour", "points": where.tolist(), "order": tour.tolist()}

    memetic: Settings = {
        "select": tournament(2),
        "crossover_rate": 1.0,
        "mutate": insertion(),
        "mutation_rate": 0.2,
        "survive": mu_plus_lambda(distinct=True),
        "population": 60,
        "generations": max(50, count // 2),
    }
    genome, domain = Permutation(count), permutations(count)
    return Problem(
        genome,
        BoundBatch(tour_length, genome, domain),
        "min",
        local_search=shorten_tour(table) if local_search else None,
        name=f"A tour of {count} cities",
        view=BoundView(view, genome, domain),
        defaults=memetic if local_search else None,
    )


def _embedding(distances: Floats) -> Floats:
    """Points in the plane with about these distances, by classical multidimensional scaling."""
    squares = ((distances + distances.T) / 2) ** 2
    np.fill_diagonal(squares, 0)
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    variances, axes = np.linalg.eigh(-centred / 2)
    return (axes * np.sqrt(variances.clip(0)))[:, [-1, -min(2, len(axes))]]
