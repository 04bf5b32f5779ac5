"""The row that each generation adds to the logbook."""

from typing import Any

import numpy as np

from gp.engine.genome import Genome
from gp.engine.pareto import Floats
from gp.engine.state import State


def plain(values: Floats) -> Any:
    """One objective as a float, several as a tuple."""
    return float(values[0]) if len(values) == 1 else tuple(values.tolist())


def history_row(state: State, genome: Genome) -> dict[str, Any]:
    """`best` is the best so far on each objective; `mean` is over the finite values.

    The row holds no time, so that one seed gives one history.
    """
    population = state.population
    signs = np.negative(population.weights)
    with np.errstate(all="ignore"):
        mean = population.costs.sum(axis=0) / len(population)
        if not np.isfinite(mean).all():
            finite = np.isfinite(population.costs)
            mean = population.costs.sum(axis=0, where=finite) / finite.sum(axis=0)
    return {
        "gen": state.generation,
        "evaluations": state.evaluations,
        "best": plain(state.front.costs.min(axis=0) * signs),
        "mean": plain(mean * signs + 0.0),
        **genome.statistics(population.genes),
    }
