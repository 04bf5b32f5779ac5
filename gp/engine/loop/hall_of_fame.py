"""The best few distinct individuals of a whole run."""

import numpy as np

from gp.engine.genome import Genome
from gp.engine.population import Population


def updated_hall(
    hall: Population | None, evaluated: Population, genome: Genome, size: int
) -> Population:
    """The `size` best of both, best first, without repeats and without any that is infeasible."""
    valid = (evaluated.violations == 0) & ~np.isnan(evaluated.costs).any(axis=1)
    if hall is not None and len(hall) == size and len(hall.weights) == 1:
        valid &= evaluated.costs[:, 0] < hall.costs[-1, 0]
    if hall is not None and not valid.any():
        return hall
    pool = evaluated.without_cases()[valid]
    pool = pool if hall is None else hall + pool
    if not len(pool):
        return pool
    pool = pool[genome.distinct(pool.genes)]
    return pool[pool.best(size)]
