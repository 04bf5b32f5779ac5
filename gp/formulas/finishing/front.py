"""From a search's archives to its result: the final choice, its fit to all rows, and the front."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gp.formulas.dataset import Dataset
from gp.formulas.finishing import tuning
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.uncertainty import Uncertainty
from gp.formulas.losses import RelativeError
from gp.formulas.result import Formula, SearchResult
from gp.formulas.selection.choice import Choice, choose, choose_with_outliers
from gp.formulas.selection.model_selection import ModelSelection
from gp.trees.nodes import Integers

if TYPE_CHECKING:
    from gp.formulas.search.loop import Search


def result_of(search: "Search", refit: bool = False) -> SearchResult:
    """In a `refit` the user chose the form, so outliers that count may move every constant."""
    formulas, selection = search.formulas, search.selection
    choice, outliers = _final_choice(selection, search.data, refit)
    dropped, archive = selection.drops_outliers and len(outliers) > 0, choice.archive
    data = archive.weighted(search.data.without(outliers) if dropped else search.data)
    fitted, refiner = _fitted_to_all(choice, data)
    members = [
        each._replace(row=with_plain_signs(each.row, formulas))
        for _, each in sorted((archive.members | {fitted.size: fitted}).items())
    ]
    losses = {each.size: _loss_on(data, search, each) for each in members}
    finite = [each for each in members if losses[each.size] < math.inf]  # also outside the sample
    if not finite:
        raise ValueError("no formula of these functions is finite on every row")
    best = min(finite, key=lambda each: (each.size != fitted.size, each.nats))
    front, uncertainty = [], Uncertainty(archive.objective)
    for each in (kept := _pareto_front(members, losses, best, archive.criterion.floor)):
        by = refiner if each.size == fitted.size else archive.refiner
        constants = uncertainty.constants(each.row, by.objective, by.tolerances)
        front.append(Formula(formulas.program(each.row), losses[each.size], constants))
    only_sample_exact = search.stopped_by == "target" and len(outliers) and not dropped
    return SearchResult(
        front=tuple(front),
        chosen=[each is best for each in kept].index(True),
        loss=RelativeError.name if archive.relative else formulas.loss.name,
        history=search.history,
        stopped_by="patience" if only_sample_exact else str(search.stopped_by),
        evaluations=search.usage.evaluations,
        seconds=search.seconds,
        seed=search.seed,
        outliers=tuple(outliers.tolist()),
        dropped=dropped,
    )


def _final_choice(selection: ModelSelection, data: Dataset, refit: bool) -> tuple[Choice, Integers]:
    """With the outliers among all the rows."""
    archive = selection.best
    formula = choose(archive)
    outliers = selection.outliers_among(data, formula.row)
    if selection.drops_outliers if len(outliers) else not selection.has_outliers:
        return Choice(formula, archive), outliers
    if refit:
        return Choice(choose(selection.whole[0]), selection.whole[0]), outliers
    return choose_with_outliers(formula, archive, selection.whole, len(outliers)), outliers


def _fitted_to_all(choice: Choice, data: Dataset) -> tuple[Candidate, Refiner]:
    """The chosen formula with its final constants, and what fitted them."""
    best, archive, held = choice.formula, choice.archive, list(choice.held)
    formulas, refiner, may_snap = archive.formulas, archive.refiner, best.finished
    thorough = Tolerances(tuning.POLISH_STEPS, tuning.FINAL_TOLERANCE, 0.0)
    [best] = refiner.polished(best.row[None].copy(), thorough) or [best]
    if len(data) > len(archive.data):
        smoothed = replace(data, target=formulas.loss.smoothed(data.target))
        refiner = Refiner(Objective(formulas, smoothed, archive.probes))
        draft = formulas.freed(best.row[None])
        draft["op"][0, held] = formulas.ops.fixed
        brief = Tolerances(tuning.STEPS_ON_ALL_ROWS, tuning.TOLERANCE_ON_ALL_ROWS / len(data), 0.0)
        for each in refiner.polished(draft, brief):
            best = refiner.snapped(each) if may_snap else each
    best.row["op"][held] = formulas.ops.constant  # they were fitted, not snapped
    return best, refiner


def _loss_on(data: Dataset, search: "Search", candidate: Candidate) -> float:
    """Through the program itself, so that the stated loss is that of its predictions."""
    formulas = search.formulas
    row = formulas.program(candidate.row).row
    predictions = formulas.evaluator.outputs(row, list(data.columns), len(data), search.n_jobs)
    loss = float(np.sum(data.normalised_weights * formulas.loss.per_row(predictions, data.target)))
    return loss if math.isfinite(loss) and np.isfinite(predictions).all() else math.inf


def _pareto_front(
    members: list[Candidate], losses: dict[int, float], best: Candidate, floor: float
) -> list[Candidate]:
    """Those that beat all smaller ones. `best` is always among them, and none dominates it."""
    front: list[Candidate] = []
    least = math.inf
    for member in members:
        loss = losses[member.size]
        gains = loss < least * (1 - tuning.MIN_FRONT_GAIN) and least > floor
        dominates_best = member.size < best.size and loss <= losses[best.size]
        if member is best or (gains and not dominates_best):
            front.append(member)
            least = loss
    return front
