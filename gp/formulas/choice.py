"""The final choice: the shortest description, unless it owes its lead to a handful of rows."""

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.archive import Archive
from gp.formulas.description import misfit_nats
from gp.formulas.refinement import Candidate, Refiner
from gp.formulas.scoring import FittedLoss

_HANDFUL = 4
_SHARE_TO_EARN = 0.4
_ROWS_PER_SUSPECT = 12  # in a smaller table, no row can be spared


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


def _lead_holds(challenger: Candidate, chosen: Candidate, archive: Archive) -> bool:
    formulas, data = archive.formulas, archive.data
    gains = _row_losses(chosen, archive) - _row_losses(challenger, archive)
    ordinary, suspects = np.split(
        np.argsort(gains), [len(data) - min(_HANDFUL, len(data) // _ROWS_PER_SUSPECT)]
    )
    if gains[suspects].sum() <= gains[ordinary].sum():
        return True
    refiner = Refiner(FittedLoss(formulas, data[ordinary], archive.probes))
    pair = formulas.freed(np.stack([challenger.row, chosen.row]))
    refitted = refiner.polished(pair)
    if len(refitted) < 2:
        return True
    # The rows left out were picked against the challenger, so it need earn only part of its cost.
    misfits = [misfit_nats(each.loss, 0, refiner.fitness.yardstick) for each in refitted]
    gain = misfits[1] - misfits[0]
    return gain > _SHARE_TO_EARN * max(refitted[0].nats - refitted[1].nats + gain, 0.0)


def _row_losses(candidate: Candidate, archive: Archive) -> Floats:
    formulas, data = archive.formulas, archive.data
    return data.shares * formulas.loss.each(
        formulas.program(candidate.row)(*data.columns), data.target
    )
