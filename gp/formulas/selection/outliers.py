"""Finding the few rows that are plainly faulty, such as one with a slipped decimal point.

Least squares would bend a formula towards such a row, or give it a spike of its own.
"""

import math

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.finishing.refinement import Candidate
from gp.formulas.selection import tuning
from gp.formulas.selection.archive import Archive
from gp.trees.nodes import Integers


def suspects_of(archive: Archive, data: Dataset) -> Integers:
    """Rows to try a fit without."""
    formulas, most = archive.formulas, len(data) // tuning.ROWS_PER_OUTLIER
    # The best formula may hide a faulty row by fitting it, but some smaller one will not fit it.
    sets = [
        suspects_in(formulas.values(member.row, data), data) for member in archive.members.values()
    ]
    # Faults of many sizes leave no gap until the worst are gone.
    squares = _squared_residuals(formulas.values(archive.best.row, data), data)
    worst = np.argsort(-squares)[:most]
    rows, votes = np.unique(np.concatenate(sets), return_counts=True)
    suspects = rows[np.argsort(-votes, kind="stable")]
    if squares[worst].sum() > tuning.WORST_SHARE * squares.sum():
        suspects = np.append(suspects, worst[~np.isin(worst, suspects)])
    return np.sort(suspects[:most])


def suspects_in(predictions: Floats, data: Dataset) -> Integers:
    return _above_a_gap(_squared_residuals(predictions, data), tuning.SUSPECT, math.inf)


def outliers_in(predictions: Floats, data: Dataset, confirmed: bool = False) -> Integers:
    """The rows that lie far off a formula which fits all the others evenly.

    Once faults are `confirmed`, it need not fit them evenly.
    """
    return np.sort(
        _above_a_gap(
            _squared_residuals(predictions, data),
            tuning.GROSS,
            math.inf if confirmed else tuning.HEAVY_TAIL,
        )
    )


def has_peak(candidate: Candidate, other: Genes, archive: Archive) -> bool:
    """Whether the rows that it fits far better than `other` lie side by side, amid the rest."""
    gains = row_losses(other, archive) - row_losses(candidate.row, archive)
    formulas, best = archive.formulas, np.argsort(gains)[-tuning.ROWS_OF_A_PEAK :]
    if not gains[best].min() >= tuning.SUSPECT**2 * candidate.loss / len(gains):
        return False
    inputs = formulas.inputs_in(candidate.row)
    new = np.setdiff1d(inputs, formulas.inputs_in(other))
    for column in archive.data.columns[new if len(new) else inputs] if len(new) < 2 else ():
        left, right = np.sum(column < column[best].min()), np.sum(column > column[best].max())
        if left and right and len(column) - left - right <= tuning.INFLUENTIAL_ROWS:
            return True
    return False


def row_losses(row: Genes, archive: Archive) -> Floats:
    """Weighted."""
    formulas, data = archive.formulas, archive.data
    return data.normalised_weights * formulas.loss.per_row(formulas.values(row, data), data.target)


def _squared_residuals(predictions: Floats, data: Dataset) -> Floats:
    """Weighted. Rounding counts as a little noise in every row."""
    with np.errstate(all="ignore"):
        middle = len(data) // 2
        scale = np.partition(np.abs(data.target), middle)[middle] or 1.0
        squares = (predictions - data.target) / scale
        return data.normalised_weights * (squares**2 + 1e-18 * (1 + (data.target / scale) ** 2))


def _above_a_gap(squares: Floats, least: float, most_of_rest: float) -> Integers:
    """The most rows whose residuals a gap parts from the rest. A heavy tail has no such gap."""
    if not np.isfinite(squares.sum()):
        return np.arange(0)
    order, most = np.argsort(-squares), len(squares) // tuning.ROWS_PER_OUTLIER
    falling = squares[order]
    rest = (np.cumsum(falling[::-1]) / np.arange(1, len(squares) + 1))[::-1][1 : most + 1]
    last, following = falling[:most], falling[1 : most + 1]
    parted = (last > least**2 * rest) & (last > tuning.GAP**2 * following)
    counts = np.flatnonzero(parted & (following / most_of_rest**2 <= rest)) + 1
    return order[: counts.max(initial=0)]
