"""An existing DEAP toolbox as a problem, with the toolbox's own operators."""

from collections.abc import Sequence
from typing import Any, Unpack

from deap import base

from gp.engine import Problem, cases
from gp.engine.operators.deap_selection import LEXICASES
from gp.engine.operators.deap_variation import undecorated
from gp.engine.problem import Options
from gp.toolbox.from_toolbox.evaluation import MappedCalls, SeededCalls
from gp.toolbox.from_toolbox.genome import ToolboxIndividuals
from gp.toolbox.from_toolbox.selection import selection_settings


def from_toolbox(
    toolbox: base.Toolbox,
    target: float | Sequence[float | None] | None = None,
    **options: Unpack[Options],
) -> Problem:
    """The problem that a DEAP toolbox describes.

    A `select` that keeps the best, such as `selNSGA2`, chooses the survivors. Runs seed the
    global generators for the toolbox's functions, and put them back afterwards.

    Args:
        toolbox: It needs `evaluate`, and `individual` or `population`, whose fitness weights give
            the directions. `mate`, `mutate`, `select`, `clone` and `map` are used if it has them.
        target: A fitness that is good enough to stop at.
        **options: The keywords of `Problem`.
    """
    if not isinstance(toolbox, base.Toolbox):
        raise TypeError(f"toolbox must be a deap.base.Toolbox, not {toolbox!r}")
    if not hasattr(toolbox, "evaluate"):
        raise ValueError("toolbox has no evaluate: register the fitness under that name")
    genome, select = ToolboxIndividuals(toolbox), getattr(toolbox, "select", None)
    directions = tuple("max" if sign > 0 else "min" for sign in genome.signs)
    has_own_map = getattr(toolbox.map, "func", toolbox.map) is not map
    fitness: Any = MappedCalls(toolbox) if has_own_map else SeededCalls(toolbox.evaluate)
    if undecorated(select) in LEXICASES and len(directions) > 1 and len(set(directions)) == 1:
        fitness, directions = cases(fitness), directions[:1]
    direction = directions[0] if len(directions) == 1 else directions
    problem = Problem(genome, fitness, direction, target, **options)
    if select is not None:
        problem.defaults = selection_settings(select, genome) | problem.defaults
    if genome.fixed_size:
        problem.defaults["population"] = genome.fixed_size
    return problem
