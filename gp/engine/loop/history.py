"""The statistics that each generation adds to the logbook."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from deap.tools import Logbook

from gp.engine.genome import Floats, Genome
from gp.engine.loop.state import State
from gp.engine.population import Population
from primitives.compiler.jit import kernel

Row = dict[str, Any]
Statistics = Mapping[str, Callable[[list[Any]], float]]

COLUMNS = ("gen", "evaluations", "best", "violation", "mean", "size", "diversity", "ones")
"""Those that the engine and the genomes fill."""
RUN_COLUMNS = ("setting", "run", "seed", "interrupted")
"""Those that tell runs apart in a table of several histories."""


def plain(values: Floats) -> Any:
    """One objective as a float, several as a tuple."""
    return float(values[0]) if len(values) == 1 else tuple(values.tolist())


def history_row(state: State, genome: Genome, constrained: bool) -> Row:
    """`best` is the best so far on each objective; `mean` is over the finite values.

    The row holds no time, so that one seed gives one history.
    """
    population = state.population
    means = np.empty(len(population.weights))
    _find_means(population.costs, means)
    mean = _as_fitness(means, population.weights)
    return _row(state, constrained) | {"mean": mean, **genome.statistics(population.genes)}


def own_columns(statistics: Statistics, population: Population, genome: Genome) -> Row:
    """The user's statistics of a population."""
    individuals = genome.with_scores(genome.unpack(population.genes), population)
    row: Row = {}
    for name, function in statistics.items():
        try:
            value = function(list(individuals))
        except Exception as error:
            error.add_note(f"statistics[{name!r}] is given the population, a list of individuals")
            raise
        if not isinstance(value, Real | np.bool_):
            raise TypeError(
                f"statistics[{name!r}] must return one number, not {reprlib.repr(value)}"
            )
        row[name] = float(value)
    return row


def islands_row(state: State, rows: Sequence[Row]) -> Row:
    """One row for all the islands: numbers are averaged, and text is the first island's."""
    row = _row(state, "violation" in rows[0])
    for name in rows[0]:
        if isinstance(rows[0][name], str):
            row[name] = rows[0][name]
        elif name not in row:
            values = np.array([each[name] for each in rows]).reshape(len(rows), -1)
            with np.errstate(all="ignore"):
                row[name] = plain(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))
    return row


def updated_row(row: Row, state: State) -> Row:
    """`row` with its best fitness and its count of evaluations taken from `state`."""
    return row | _row(state, "violation" in row)


def logbook(rows: Sequence[Row]) -> Logbook:
    history = Logbook()
    history.extend(rows)
    history.header = list(rows[0]) if rows else None
    return history


def _row(state: State, constrained: bool) -> Row:
    costs = state.front.costs
    best = _as_fitness(costs[0] if len(costs) == 1 else costs.min(axis=0), state.front.weights)
    row = {"gen": state.generation, "evaluations": state.evaluations, "best": best}
    return row | {"violation": float(state.front.violations[0])} if constrained else row


def _as_fitness(costs: Floats, weights: tuple[float, ...]) -> Any:
    if len(weights) == 1:
        return 0.0 - weights[0] * costs.item()
    return plain(0.0 - costs * weights)


@kernel
def _find_means(costs: Floats, means: Floats) -> None:
    for objective in range(len(means)):
        total, count = 0.0, 0.0
        for row in range(len(costs)):
            if abs(costs[row, objective]) < np.inf:
                total += costs[row, objective]
                count += 1
        means[objective] = total / count
