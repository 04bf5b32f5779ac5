"""Finding the few rows that are plainly faulty, such as one with a slipped decimal point.

Least squares would bend a formula towards such a row, or give it a spike of its own.
"""

import math

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.selection.archive import Archive
from gp.trees.nodes import Integers

_ROWS_PER_OUTLIER = 10
_LIONS_SHARE = 0.7  # of the loss; under normal noise, the worst row in 10 holds 44%
# Each in root mean squares of the other rows' misses.
_SUSPECT = 5.0
_GROSS = 12.0
_TAME = 6.0
_GAP = 2.5  # how many times the next largest miss an outlier's must be


def suspects_of(archive: Archive, data: Dataset) -> Integers:
    """Rows to try a fit without."""
    formulas, most = archive.formulas, len(data) // _ROWS_PER_OUTLIER
    # The best formula may hide a faulty row by fitting it, but some smaller one will miss it.
    sets = [
        _standing_out(_misses(member.row, formulas, data), _SUSPECT, math.inf)
        for member in archive.members.values()
    ]
    # Faults of many sizes leave no gap until the worst are gone.
    misses = _misses(archive.best.row, formulas, data)
    worst = np.argsort(-misses)[:most]
    rows, votes = np.unique(np.concatenate(sets), return_counts=True)
    suspects = rows[np.argsort(-votes, kind="stable")]
    if misses[worst].sum() > _LIONS_SHARE * misses.sum():
        suspects = np.append(suspects, worst[~np.isin(worst, suspects)])
    return np.sort(suspects[:most])


def outliers_of(row: Genes, formulas: Formulas, data: Dataset, proven: bool = False) -> Integers:
    """The rows that lie far off a formula which fits all the others evenly.

    Once faults are `proven`, it need not fit them evenly.
    """
    return np.sort(
        _standing_out(_misses(row, formulas, data), _GROSS, math.inf if proven else _TAME)
    )


def _misses(row: Genes, formulas: Formulas, data: Dataset) -> Floats:
    """Weighted and squared. Rounding counts as a little noise in every row."""
    with np.errstate(all="ignore"):
        scale = np.median(np.abs(data.target)) or 1.0
        misses = (formulas.program(row)(*data.columns) - data.target) / scale
        return data.shares * (misses**2 + 1e-18 * (1 + (data.target / scale) ** 2))


def _standing_out(misses: Floats, least: float, most_of_rest: float) -> Integers:
    """The most rows whose misses a gap parts from the rest. A heavy tail has no such gap."""
    if not np.isfinite(misses.sum()):
        return np.arange(0)
    order, most = np.argsort(-misses), len(misses) // _ROWS_PER_OUTLIER
    falling = misses[order]
    rest = (np.cumsum(falling[::-1]) / np.arange(1, len(misses) + 1))[::-1][1 : most + 1]
    last, following = falling[:most], falling[1 : most + 1]
    parted = (last > least**2 * rest) & (last > _GAP**2 * following)
    counts = np.flatnonzero(parted & (following / most_of_rest**2 <= rest)) + 1
    return order[: counts.max(initial=0)]
