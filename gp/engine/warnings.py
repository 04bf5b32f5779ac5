"""The engine's warnings, and `warn`, which attributes any warning to the user's own line."""

import sys
import warnings

_SKIPPED_PACKAGES = ("gp", "primitives", "functools", "contextlib")


class InfeasibleWarning(UserWarning):
    """Nothing met the constraints, so a run's `best` is no solution."""


class NoiseWarning(UserWarning):
    """A fitness gave one individual different scores, and its problem lacks `noisy=True`."""


def warn(message: str, category: type[Warning]) -> None:
    """`warnings.warn` at the stack level of the code that called into this library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").split(".")[0] in _SKIPPED_PACKAGES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_about_result(violation: float, noise_found: bool) -> None:
    """Warn if a run's best is infeasible, or if its fitness proved noisy."""
    if violation:
        warn(
            "nothing has met the constraints, so there is no solution: best is only the nearest, "
            f"with a violation of {violation:g}. If they can be met, try a larger budget, "
            "and give an equality a tolerance, as in abs(h) - 1e-6",
            InfeasibleWarning,
        )
    if noise_found:
        warn(
            "the fitness gave one individual different scores, so luck steered the search. "
            "The best is scored afresh when a run ends; for a better one, add noisy=True",
            NoiseWarning,
        )
