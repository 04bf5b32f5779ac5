"""What a formula search found, measured on all the rows."""

import math
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from deap.tools import Logbook

from gp.engine.checkpoints.checkpoint import Checkpoint
from gp.engine.progress import Progress
from gp.engine.signals import announce_interrupt
from gp.formulas.dataset import Dataset
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.uncertainty import Constant, Uncertainty
from gp.formulas.search.checkpoint import restore, snapshot_of
from gp.formulas.search.loop import Search
from gp.formulas.selection.choice import Choice, choose, choose_with_outliers
from gp.formulas.selection.model_selection import ModelSelection
from gp.trees.program import Program

_LEAST_GAIN = 1e-6  # of the loss, for a larger formula to earn its place on the front


class Formula(NamedTuple):
    program: Program
    loss: float
    constants: tuple[Constant, ...]
    """In the order in which they are printed."""


@dataclass(frozen=True)
class SearchResult:
    front: tuple[Formula, ...]
    """By rising size and falling loss."""
    chosen: int
    """The member of `front` that the search would choose."""
    loss: str
    """The name of the loss: the one asked for, or "relative_error"."""
    history: Logbook
    """A row for each episode, about the formula with the shortest description then."""
    stopped_by: str
    evaluations: int
    seconds: float
    seed: int
    outliers: tuple[int, ...] = ()
    """The rows of the search's data that lie far off a formula which fits all the others."""
    dropped: bool = False
    """Whether there were outliers, and they were left out of the fit."""


def conclude(search: Search, refit: bool = False) -> SearchResult:
    formulas, selection = search.formulas, search.selection
    choice = Choice(choose(selection.favoured), selection.favoured)
    outliers = selection.outliers_among(search.data, choice.formula.row)
    dropped = selection.dropping and len(outliers) > 0
    if not dropped and (len(outliers) or selection.trimming):
        choice = _with_every_row(choice, selection, len(outliers), refit)
    archive, size = choice.archive, choice.formula.size
    data = archive.weighed(search.data.without(outliers) if dropped else search.data)
    best, refiner = _fitted_to_all(choice, data)
    members = [
        each._replace(row=with_plain_signs(each.row, formulas))
        for _, each in sorted((archive.members | {best.size: best}).items())
    ]
    ranked = sorted(members, key=lambda each: (each.size != size, each.nats))
    losses = {each.size: _loss_on(data, search, each) for each in members}
    # A sample can miss the rows where a formula fails.
    finite = [each for each in ranked if losses[each.size] < math.inf]
    if not finite:
        raise ValueError("no formula of these functions is finite on every row")
    best = finite[0]
    front = _falling(members, losses, best, archive.criterion.floor)
    stopped_by = str(search.stopped_by)
    if stopped_by == "target" and len(outliers) and not dropped:  # only the sample was exact
        stopped_by = "patience"
    uncertainty = Uncertainty(formulas, archive.data, archive.probes)
    return SearchResult(
        tuple(
            Formula(
                formulas.program(each.row),
                losses[each.size],
                uncertainty.constants(each, refiner if each.size == size else archive.refiner),
            )
            for each in front
        ),
        [each is best for each in front].index(True),
        "relative_error" if archive.relative else formulas.loss.name,
        search.history,
        stopped_by,
        search.tally.evaluations,
        search.seconds,
        search.seed,
        tuple(outliers.tolist()),
        dropped,
    )


def _with_every_row(clean: Choice, selection: ModelSelection, outliers: int, refit: bool) -> Choice:
    if refit:  # the user chose the form, so this is an ordinary fit of all its constants
        return Choice(choose(selection.whole[0]), selection.whole[0])
    return choose_with_outliers(clean.formula, clean.archive, selection.whole, outliers)


def _fitted_to_all(choice: Choice, data: Dataset) -> tuple[Candidate, Refiner]:
    """The chosen formula with its final constants, and what fitted them."""
    best, archive, held = choice.formula, choice.archive, list(choice.held)
    formulas, refiner, may_snap = archive.formulas, archive.refiner, best.finished
    [best] = refiner.polished(best.row[None].copy(), Tolerances(40, 1e-13, 0.0)) or [best]
    if len(data) > len(archive.data):
        aimed = replace(data, target=formulas.loss.aim(data.target))
        refiner = Refiner(Objective(formulas, aimed, archive.probes))
        draft = formulas.freed(best.row[None])
        draft["op"][0, held] = formulas.ops.fixed
        for each in refiner.polished(draft, Tolerances(3, 0.01 / len(data), 0.0)):
            best = refiner.snapped(each) if may_snap else each
    best.row["op"][held] = formulas.ops.constant  # they were fitted, not snapped
    return best, refiner


def _loss_on(data: Dataset, search: Search, candidate: Candidate) -> float:
    """Through the program itself, so that the stated loss is that of its predictions."""
    formulas = search.formulas
    row = formulas.program(candidate.row).row
    predictions = formulas.machine.outputs(row, list(data.columns), len(data), search.n_jobs)
    loss = float(np.sum(data.shares * formulas.loss.each(predictions, data.target)))
    return loss if math.isfinite(loss) and np.isfinite(predictions).all() else math.inf


def _falling(
    members: list[Candidate], losses: dict[int, float], best: Candidate, floor: float
) -> list[Candidate]:
    front: list[Candidate] = []
    bar = math.inf
    for member in members:
        loss = losses[member.size]
        rivals_best = member.size < best.size and loss <= losses[best.size]
        if member is best or (loss < bar * (1 - _LEAST_GAIN) and bar > floor and not rivals_best):
            front.append(member)
            bar = loss
    return front


def find_formulas(
    search: Search, progress: bool | None, checkpoint: Checkpoint | None = None
) -> SearchResult:
    """Run the search to its end, or until Ctrl-C."""

    def save() -> None:
        if checkpoint is not None:
            snapshot = snapshot_of(search)
            checkpoint.offer(lambda: snapshot)

    if checkpoint is not None:
        restore(search, checkpoint)
        save()
    try:
        with closing(Progress(progress)) as bar:
            search.run(bar, save)
    except KeyboardInterrupt:
        search.stopped_by = "interrupt"
        announce_interrupt(search.tally.generations)
    if checkpoint is not None:
        checkpoint.save()
    return conclude(search)
