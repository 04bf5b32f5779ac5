"""The warnings that a regressor's fit may give."""

import math
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from gp.engine.genome import Floats
from gp.estimators.frames import row_name
from gp.estimators.outcome import Outcome
from gp.formulas.goodness import on_chi_squared, on_convergence

_POOR_MISFIT = 4.0


class PoorFitWarning(UserWarning):
    """The residuals are far larger than the error bars or the other groups allow."""


class OutlierWarning(UserWarning):
    """A few rows lie far off a formula which fits all the others."""


def warn_about(outcome: Outcome, X: Any, is_robust: bool) -> None:
    """With a robust loss, outliers that are kept need no word."""
    dropped = any(each.dropped for each in outcome.findings)
    if dropped or (outcome.outliers and not is_robust):
        warnings.warn(_on_outliers(outcome.outliers, X, dropped), OutlierWarning, stacklevel=3)
    for kind, note in notes_on_fits(outcome):
        warnings.warn(note, kind, stacklevel=3)


def warn_about_groups(labels: Sequence[str], misfits: Floats) -> None:
    """`misfits` has each one's variance of residuals, over that of the groups before it."""
    if poor := [label for label, each in zip(labels, misfits, strict=True) if each > _POOR_MISFIT]:
        warnings.warn(
            f"The formula fits the new group {', '.join(map(repr, poor[:10]))} far worse than the "
            f"others, with residuals up to {misfits.max() ** 0.5:.2g} times as large. Check it, or "
            "fit all groups together.",
            PoorFitWarning,
            stacklevel=3,
        )


def notes_on_fits(outcome: Outcome) -> Iterator[tuple[type[Warning], str]]:
    """What a reader must know before trusting the selected formulas."""
    for index, (search, formula) in enumerate(zip(outcome.findings, outcome.formulas, strict=True)):
        about = f"For {outcome.targets[index]}: " if outcome.targets else ""
        reduced = outcome.selected_chi_squared[index] if outcome.reduced_chi_squared else math.nan
        rows = formula.noise.freedom if formula.noise else len(outcome.sample.actual)
        if rows and (note := on_chi_squared(reduced, rows)):
            yield PoorFitWarning, about + note
        if note := on_convergence(search.stopped_by, formula):
            yield ConvergenceWarning, about + note


def _on_outliers(outliers: tuple[int, ...], X: Any, dropped: bool) -> str:
    listed = ", ".join(row_name(X, row) for row in outliers[:10]) + ", ..." * (len(outliers) > 10)
    fate = "Left out of the fit" if dropped else "Kept in the fit"
    advice = "" if dropped else " Check the data; if they are faulty, pass outliers='drop'."
    return (
        f"{fate}, and outliers under a formula that fits all the others: row {listed}. Rows are "
        f"counted from 0; see outliers_.{advice}"
    )
