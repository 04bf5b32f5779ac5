"""Warnings about a result that is not the plain answer that it looks like."""

import inspect
import warnings
from itertools import takewhile
from traceback import walk_stack


class InfeasibleWarning(UserWarning):
    """Nothing met the constraints, so a run's `best` is no solution."""


class NoiseWarning(UserWarning):
    """A fitness gave one individual different scores, and its problem lacks `noisy=True`."""


def caution(violation: float, noise_found: bool) -> None:
    """Warn of either, at the line of the user's program that called into `gp`."""
    if not (violation or noise_found):
        return
    modules = (each.f_globals.get("__name__", "") for each, _ in walk_stack(inspect.currentframe()))
    level = 1 + len(list(takewhile(lambda name: name.startswith("gp."), modules)))
    if violation:
        message = (
            "nothing has met the constraints, so there is no solution: best is only the nearest, "
            f"with a violation of {violation:g}. If they can be met, try a larger budget"
        )
        warnings.warn(message, InfeasibleWarning, stacklevel=level)
    if noise_found:
        message = (
            "the fitness gave one individual different scores, so luck steered the search. "
            "The best is scored afresh when a run ends; for a better one, add noisy=True"
        )
        warnings.warn(message, NoiseWarning, stacklevel=level)
