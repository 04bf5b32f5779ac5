"""The final choice: the shortest description, unless it owes its lead to a handful of rows."""

import numpy as np

from gp.engine.pareto import Floats
from gp.formulas.archive import Archive
from gp.formulas.refinement import Candidate, Refiner
from gp.formulas.scoring import FittedLoss
from gp.formulas.stability import Probes

_HANDFUL = 4
_ROWS_PER_SUSPECT = 12  # in a smaller table, no row can be spared


def choose(archive: Archive, probes: Probes) -> Candidate:
    """Go up by size, and take each formula that has a well-founded lead over the last one taken.

    A few faulty rows can hold most of the loss, and a contorted formula can always fit them.
    """
    if archive.exact:
        return archive.best
    chosen, *larger = (archive.members[size] for size in sorted(archive.members))
    for challenger in larger:
        if challenger.nats < chosen.nats and _lead_holds(challenger, chosen, archive, probes):
            chosen = challenger
    return chosen


def _lead_holds(challenger: Candidate, chosen: Candidate, archive: Archive, probes: Probes) -> bool:
    formulas, data = archive.formulas, archive.data
    gains = _row_losses(chosen, archive) - _row_losses(challenger, archive)
    ordinary, suspects = np.split(
        np.argsort(gains), [len(data) - min(_HANDFUL, len(data) // _ROWS_PER_SUSPECT)]
    )
    if gains[suspects].sum() <= gains[ordinary].sum():
        return True
    refiner = Refiner(FittedLoss(formulas, data[ordinary], probes))
    pair = formulas.freed(np.stack([challenger.row, chosen.row]))
    refitted = refiner.polished(pair)
    return len(refitted) < 2 or refitted[0].nats < refitted[1].nats


def _row_losses(candidate: Candidate, archive: Archive) -> Floats:
    formulas, data = archive.formulas, archive.data
    return data.shares * formulas.loss.each(
        formulas.program(candidate.row)(*data.columns), data.target
    )
