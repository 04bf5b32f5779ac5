"""Termination criteria: the target, the budgets and convergence."""

import numpy as np

from gp.engine.genome import Floats
from gp.engine.loop.state import State
from gp.engine.settings import Resolved

# With no new individual for this long, a budget of evaluations would never be spent.
_IDLE_GENERATIONS = 1000


def target_reached(state: State, target: Floats | None) -> bool:
    return state.front.first_at(target) is not None


def reason_to_stop(
    state: State, settings: Resolved, target: Floats | None, reserved: int = 0
) -> str | None:
    """The first criterion that is met, as `Result.stopped_by` names it, or `None`.

    The `reserved` evaluations count as spent.
    """
    if target_reached(state, target):
        return "target"
    for reason, used, limit in (
        ("generations", state.generation, settings["generations"]),
        ("evaluations", state.evaluations + reserved, settings["max_evaluations"]),
        ("time", state.seconds, settings["max_time"]),
        ("patience", state.generation - state.improved_at, settings["patience"]),
    ):
        if limit is not None and used >= limit:
            return reason
    return "converged" if _converged(state, settings) else None


def _converged(state: State, settings: Resolved) -> bool:
    if (
        settings["generations"] is None
        and state.generation - state.evaluated_at >= _IDLE_GENERATIONS
    ):
        return True
    if settings["convergence"] is None or state.generation == 0:
        return False
    costs = state.population.costs[state.population.violations == 0]
    if len(costs) < min(len(state.population), max(2, len(state.population) // 4)):
        return False  # too few are feasible to tell
    with np.errstate(invalid="ignore"):
        return bool((np.median(costs, axis=0) - costs.min(axis=0) <= settings["convergence"]).all())


def fraction_spent(state: State, settings: Resolved) -> float:
    """The largest fraction of any budget that is spent, from 0 to 1."""
    fraction = 0.0
    for used, limit in (
        (state.generation, settings["generations"]),
        (state.evaluations, settings["max_evaluations"]),
        (state.seconds, settings["max_time"]),
    ):
        if limit and used / limit > fraction:
            fraction = used / limit
    return min(1.0, fraction)
