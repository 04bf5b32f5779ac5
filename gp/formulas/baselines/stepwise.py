"""Forward stepwise regression, whose every model is offered to an archive."""

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING

from gp.formulas.baselines import tuning
from gp.formulas.finishing.neighbours import rearranged
from gp.formulas.finishing.refinement import Candidate

if TYPE_CHECKING:
    from gp.formulas.selection.archive import Archive


def forward_stepwise(start: Candidate, archive: "Archive", in_time: Callable[[], bool]) -> None:
    """Add the term that most shortens the description, until that stops paying. Then factor."""
    formulas, path, stalled = archive.formulas, [start], 0
    while len(path) <= tuning.MAX_STEPS and stalled < tuning.PATIENCE and in_time():
        if path[-1].loss <= archive.criterion.floor:
            break
        drafts = formulas.padded([*islice(archive.screen.drafts(path[-1].row), 2 * tuning.DRAFTS)])
        distinct = {row.tobytes(): row for row in formulas.simplified(drafts, scaled=True)}
        rows = [row for row in distinct.values() if row[0]["span"] <= formulas.max_size]
        fitted = archive.refiner.polished(
            formulas.padded(rows[: tuning.DRAFTS]), archive.objective.tolerances
        )
        if not fitted:
            break
        best = min(fitted, key=lambda each: each.nats)
        stalled = 0 if best.nats < min(each.nats for each in path) else stalled + 1
        path.append(best)
    if len(path) > 1:
        best = min(path, key=lambda each: each.nats)
        factored = formulas.simplified(rearranged(best.row[None], formulas), scaled=True)
        shorter = {row.tobytes(): row for row in factored if row[0]["span"] < best.size}
        rows = [each.row for each in path[1:]] + list(shorter.values())[: tuning.DRAFTS]
        archive.offer(formulas.padded(rows))
