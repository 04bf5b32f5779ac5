"""The final choice: the shortest description, unless it owes its lead to a handful of rows."""

from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.expression.editing import inner_constants
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection import tuning
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.description_length import constant_nats, residual_nats


class Choice(NamedTuple):
    formula: Candidate
    archive: Archive
    held: tuple[int, ...] = ()
    """The nodes of constants that are to keep their values, though they were not snapped."""


def choose(archive: Archive) -> Candidate:
    """Go up by size, and take each formula that has a well-founded lead over the last one taken.

    A few faulty rows can hold most of the loss, and a contorted formula can always fit them.
    """
    if archive.exact:
        return archive.best
    chosen, *larger = (archive.members[size] for size in sorted(archive.members))
    for challenger in larger:
        if challenger.nats < chosen.nats and _lead_holds(challenger, chosen, archive):
            chosen = challenger
    return chosen


def choose_with_outliers(
    clean: Candidate, trimmed: Archive, archives: list[Archive], outliers: int
) -> Choice:
    """The choice among formulas fitted to every row, given the one that is best without a few.

    The outliers move the coefficients of its terms, but not the numbers within, which could give
    each a pole of its own. More than a handful may also follow a trend, as claims follow age, and
    can then earn another formula with up to one more node for each of them.
    """
    formulas = trimmed.formulas
    [row] = formulas.simplified(formulas.freed(clean.row[None]), scaled=True)
    held = inner_constants(row, formulas.ops)
    row["op"][held] = formulas.ops.fixed
    archives = [each for each in archives if trimmed.relative or not each.relative]
    fits = [(fit, each) for each in archives for fit in each.refiner.polished(row[None].copy())]
    if not fits:  # it is not finite on an outlier
        return Choice(choose(archives[0]), archives[0])
    # One value that is far too small would rule a relative loss, so a plain one may serve better.
    incumbent, archive = min(fits, key=lambda fit: _row_losses(fit[0], trimmed).sum())
    price = len(held) * constant_nats(incumbent.loss, archive.criterion)
    chosen = incumbent = incumbent._replace(nats=incumbent.nats + price)
    for size in (
        range(incumbent.size, incumbent.size + outliers + 1)
        if outliers > tuning.INFLUENTIAL_ROWS
        else ()
    ):
        challenger = archive.members.get(size, chosen)
        if challenger.nats < chosen.nats and _lead_holds(challenger, chosen, archive, True):
            chosen = challenger
    return Choice(chosen, archive, tuple(held) if chosen is incumbent else ())


def _lead_holds(
    challenger: Candidate, chosen: Candidate, archive: Archive, in_doubt: bool = False
) -> bool:
    """Whether it survives a refit without the rows that favour it most.

    That is tried if they give most of the lead, or always when it is `in_doubt`.
    """
    formulas, data = archive.formulas, archive.data
    gains = _row_losses(chosen, archive) - _row_losses(challenger, archive)
    ordinary, suspects = np.split(
        np.argsort(gains),
        [len(data) - min(tuning.INFLUENTIAL_ROWS, len(data) // tuning.ROWS_PER_INFLUENTIAL)],
    )
    if gains[suspects].sum() <= gains[ordinary].sum() and not in_doubt:
        return True
    refiner = Refiner(Objective(formulas, data[ordinary], archive.probes))
    pair = formulas.freed(np.stack([challenger.row, chosen.row]))
    refitted = refiner.polished(pair)
    if len(refitted) < 2:
        return True
    residuals = [residual_nats(each.loss, 0, refiner.objective.criterion) for each in refitted]
    gain = residuals[1] - residuals[0]
    return gain > tuning.SHARE_TO_EARN * max(refitted[0].nats - refitted[1].nats + gain, 0.0)


def _row_losses(candidate: Candidate, archive: Archive) -> Floats:
    formulas, data = archive.formulas, archive.data
    return data.normalised_weights * formulas.loss.per_row(
        formulas.program(candidate.row)(*data.columns), data.target
    )
