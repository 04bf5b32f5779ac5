"""From a search's archives to its result: the final choice, its fit to all rows, and the front."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.baselines.rivals import Rival
from gp.formulas.dataset import Dataset
from gp.formulas.finishing import tuning
from gp.formulas.finishing.digits import digits_needed
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.finishing.tidying import tidied
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.uncertainty import Uncertainty
from gp.formulas.losses import RelativeError
from gp.formulas.result import Constant, Formula, SearchResult
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.choice import Choice, choose, choose_with_outliers, shortest_description
from gp.formulas.selection.model_selection import ModelSelection
from gp.trees.nodes import Integers
from gp.trees.program import Program

if TYPE_CHECKING:
    from gp.formulas.search.loop import Search


def result_of(search: "Search", refit: bool = False) -> SearchResult:
    """In a `refit` the user chose the form, so outliers that count may move every constant."""
    formulas, selection = search.formulas, search.selection
    choice, outliers = _final_choice(selection, search.data, refit)
    dropped, archive = selection.drops_outliers and len(outliers) > 0, choice.archive
    data = archive.weighted(search.data.without(outliers) if dropped else search.data)
    uncertainty, sample = Uncertainty(archive.objective), archive.data[: tuning.CHECKED_ROWS]
    best, refiner, constants = _fitted_to_all(choice, data, refit)
    rows = {size: each.row for size, each in archive.members.items()} | {int(best[0]["span"]): best}
    members = [
        _member(row, _loss_on(data, search, row), each is best, archive)
        for each in rows.values()
        for row in [each if each is best and constants else with_plain_signs(each, formulas)]
    ]
    front, kept = [], _pareto_front(members, archive.criterion.floor)
    for row, program, loss, is_best in kept:
        by = refiner if is_best else archive.refiner
        # A sample's residuals cannot show which of all the rows are noisy.
        on_all = by is not archive.refiner and formulas.options.robust_errors
        listed = (
            constants
            if is_best and constants
            else (Uncertainty(by.objective) if on_all else uncertainty).constants(
                row, by.objective, by.tolerances
            )
        )
        listed = formulas.origins.with_origins(row, listed)
        if len(values := _numbers_in(program)) < len(listed):  # an exact law lost its origins
            listed = tuple(Constant(value, 0.0, snapped=False) for value in values)
        front.append(Formula(program, loss, listed, digits_needed(row, formulas, sample)))
    only_sample_exact = search.stopped_by == "target" and len(outliers) and not dropped
    return SearchResult(
        front=tuple(front),
        chosen=[each.is_best for each in kept].index(True),
        loss=RelativeError.name if archive.relative else formulas.loss.name,
        history=search.history,
        stopped_by="patience" if only_sample_exact else str(search.stopped_by),
        evaluations=search.usage.evaluations,
        seconds=search.seconds,
        seed=search.seed,
        outliers=tuple(outliers.tolist()),
        dropped=dropped,
    )


class _Member(NamedTuple):
    row: Genes
    program: Program
    loss: float
    is_best: bool


def _member(row: Genes, loss: float, is_best: bool, archive: Archive) -> _Member:
    formulas, program = archive.formulas, archive.formulas.published(row)
    if formulas.origins and loss <= archive.criterion.floor:
        cancelled = formulas.origins.cancelled(row, formulas)
        program = program if cancelled is None else formulas.program(cancelled)
    return _Member(row, program, loss, is_best)


def _numbers_in(program: Program) -> list[float]:
    return program.row["value"][program.row["op"] == program.vocabulary.constant].tolist()


def _final_choice(selection: ModelSelection, data: Dataset, refit: bool) -> tuple[Choice, Integers]:
    """With the outliers among all the rows."""
    archive, whole = selection.best, selection.whole
    formula = shortest_description(archive) if refit else choose(archive)
    if isinstance(formula, Candidate) and not (refit or archive.is_perfect(formula)):
        formula = tidied(formula, archive.refiner)
    outliers = selection.outliers_among(data, formula.row)
    if selection.drops_outliers if len(outliers) else not selection.has_outliers:
        return Choice(formula, archive), outliers
    if refit:
        return Choice(shortest_description(whole[0]), whole[0]), outliers
    if isinstance(formula, Rival):
        return Choice(formula.refitted(whole[0].objective), whole[0]), outliers
    return choose_with_outliers(formula, archive, whole, len(outliers)), outliers


def _fitted_to_all(
    choice: Choice, data: Dataset, refit: bool
) -> tuple[Genes, Refiner, tuple[Constant, ...]]:
    """The chosen formula with its final constants, what fitted them, and a rival's errors."""
    best, archive, held = choice.formula, choice.archive, list(choice.held)
    formulas, refiner = archive.formulas, archive.refiner
    if is_sampled := len(data) > len(archive.data):
        smoothed = replace(data, target=formulas.loss.smoothed(data.target))
        refiner = Refiner(Objective(formulas, smoothed, archive.probes))
    if isinstance(best, Rival):
        best = best.refitted(refiner.objective) if is_sampled else best
        return best.row, refiner, best.constants(refiner.objective)
    may_snap, thorough = best.finished, Tolerances(tuning.POLISH_STEPS, tuning.FINAL_TOLERANCE, 0.0)
    [best] = archive.refiner.polished(best.row[None].copy(), thorough) or [best]
    if is_sampled:
        draft = formulas.freed(best.row[None])
        draft["op"][0, held] = formulas.ops.fixed
        brief = Tolerances(tuning.STEPS_ON_ALL_ROWS, tuning.TOLERANCE_ON_ALL_ROWS / len(data), 0.0)
        for each in refiner.polished(draft, brief):
            best = refiner.with_best_thresholds(each)
            best = refiner.snapped(best) if may_snap else best
    elif not refit:
        best = refiner.with_best_thresholds(best)
    best.row["op"][held] = formulas.ops.constant  # they were fitted, not snapped
    return best.row, refiner, ()


def _loss_on(data: Dataset, search: "Search", row: Genes) -> float:
    """Through the program itself, so that the stated loss is that of its predictions."""
    formulas = search.formulas
    row = formulas.program(row).row
    predictions = formulas.evaluator.outputs(row, list(data.columns), len(data), search.n_jobs)
    loss = float(np.sum(data.normalised_weights * formulas.loss.per_row(predictions, data.target)))
    return loss if math.isfinite(loss) and np.isfinite(predictions).all() else math.inf


def _pareto_front(members: list[_Member], floor: float) -> list[_Member]:
    """Those that beat all smaller ones. The best is always among them, and none dominates it."""
    finite = [each for each in members if each.loss < math.inf]  # also outside the sample
    if not finite:
        raise ValueError("no formula of these functions is finite on every row")
    best = min(finite, key=lambda each: (not each.is_best, each.loss))
    front: list[_Member] = []
    least = math.inf
    for member in sorted(finite, key=lambda each: (len(each.program), each is not best, each.loss)):
        gains = member.loss < least * (1 - tuning.MIN_FRONT_GAIN) and least > floor
        gains &= not front or len(member.program) > len(front[-1].program)
        dominates_best = len(member.program) < len(best.program) and member.loss <= best.loss
        if member is best or (gains and not dominates_best):
            front.append(member._replace(is_best=member is best))
            least = member.loss
    return front
