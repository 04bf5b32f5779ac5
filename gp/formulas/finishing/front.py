"""From a search's archives to its result: the final choice, its fit to all rows, and the front."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.baselines.rivals import Rival
from gp.formulas.dataset import Dataset
from gp.formulas.finishing import tuning
from gp.formulas.finishing.known_forms import KnownForms
from gp.formulas.finishing.pareto import Front, pareto_front
from gp.formulas.finishing.publishing import published
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.finishing.tidying import tidied
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.uncertainty import Uncertainty
from gp.formulas.losses import RelativeError
from gp.formulas.result import Constant, SearchResult
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.choice import Choice, choose, choose_with_outliers, shortest_description
from gp.formulas.selection.description_length import residual_nats
from gp.formulas.selection.model_selection import ModelSelection
from gp.trees.nodes import Integers

if TYPE_CHECKING:
    from gp.formulas.search.loop import Search


def result_of(search: "Search", refit: bool = False) -> SearchResult:
    """In a `refit` the user chose the form, so outliers that count may move every constant."""
    selection, data = search.selection, search.data
    is_plain = data.groups is None and data.sigma_parts is None
    front, archive = _front(search, refit) if is_plain else _front_of_known_forms(search, refit)
    dropped = selection.drops_outliers and bool(front.outliers)
    only_sample_exact = search.stopped_by == "target" and front.outliers and not dropped
    return SearchResult(
        front=front.formulas,
        chosen=front.chosen,
        loss=RelativeError.name if archive.relative else search.formulas.loss.name,
        history=search.history,
        stopped_by="patience" if only_sample_exact else str(search.stopped_by),
        evaluations=search.usage.evaluations,
        seconds=search.seconds,
        seed=search.seed,
        outliers=front.outliers,
        dropped=dropped,
        stated_variance=front.stated_variance,
    )


def _front_of_known_forms(search: "Search", refit: bool) -> tuple[Front, Archive]:
    formulas, archive, data = search.formulas, search.selection.best, search.data
    chosen, members = _chosen(archive, refit), list(archive.members.values())
    assert isinstance(chosen, Candidate)
    kept, _ = pareto_front([e.size for e in members], [e.loss for e in members], 0, 0.0)
    members, prices = [chosen, *(members[each] for each in kept)], [0.0]
    if data.sigma_parts is not None and data.groups is None and not archive.exact:
        # Errors in the inputs bias the search's losses, so the short formulas get a second look.
        short = (
            each for each in members if each.size <= chosen.size + tuning.NODES_FOR_A_SECOND_LOOK
        )
        prices = [each.nats - residual_nats(each.loss, 0, archive.criterion) for each in short]
    rows = [with_plain_signs(each.row, formulas) for each in members]
    return KnownForms(formulas, archive.weighted(data)).front(rows, prices), archive


def _front(search: "Search", refit: bool) -> tuple[Front, Archive]:
    formulas, selection = search.formulas, search.selection
    choice, outliers = _final_choice(selection, search.data, refit)
    dropped, archive = selection.drops_outliers and len(outliers) > 0, choice.archive
    data = archive.weighted(search.data.without(outliers) if dropped else search.data)
    best, refiner, rival = _fitted_to_all(choice, data, refit)
    rows = [best if rival else with_plain_signs(best, formulas)] + [
        with_plain_signs(each.row, formulas)
        for size, each in archive.members.items()
        if size != best[0]["span"]
    ]
    losses, floor = [_loss_on(data, search, row) for row in rows], archive.criterion.floor
    cancelled = [
        formulas.origins.cancelled(row, formulas) if formulas.origins and loss <= floor else None
        for row, loss in zip(rows, losses, strict=True)
    ]
    sizes = [
        len(formulas.published(row)) if short is None else int(short[0]["span"])
        for row, short in zip(rows, cancelled, strict=True)
    ]
    kept, chosen = pareto_front(sizes, losses, 0, floor)
    uncertainty, front, sample = Uncertainty(archive.objective), [], archive.data
    for index in kept:
        row, by = rows[index], archive.refiner if index else refiner
        # A sample's residuals cannot show which of all the rows are noisy.
        on_all = by is not archive.refiner and formulas.options.robust_errors
        if rival and not index:
            errors = rival.errors(by.objective)
        else:
            errors = (Uncertainty(by.objective) if on_all else uncertainty).of(
                row, by.objective, by.tolerances
            )
        formula = published(row, formulas.program(row), errors, losses[index], formulas, sample)
        if (short := cancelled[index]) is not None:  # an exact law that has no need of origins
            program = formulas.program(short)
            numbers = program.row["value"][program.row["op"] == formulas.ops.constant].tolist()
            constants = tuple(Constant(value, 0.0, snapped=False) for value in numbers)
            formula = formula._replace(program=program, constants=constants)
        front.append(formula)
    return Front(tuple(front), chosen, tuple(outliers.tolist()), data.stated_variance), archive


def _chosen(archive: Archive, refit: bool) -> Candidate | Rival:
    formula = shortest_description(archive) if refit else choose(archive)
    if isinstance(formula, Candidate) and not (refit or archive.is_perfect(formula)):
        tidy = tidied(formula, archive.refiner)
        # Once its factors of 1 are written out, it may be a longer way to say what another says.
        for size in range(formula.size + 1, tidy.size):
            other = archive.members.get(size)
            if other and abs(other.loss - tidy.loss) <= tuning.SAME_FIT * tidy.loss:
                return tidied(other, archive.refiner)
        return tidy
    return formula


def _final_choice(selection: ModelSelection, data: Dataset, refit: bool) -> tuple[Choice, Integers]:
    """With the outliers among all the rows."""
    archive, whole = selection.best, selection.whole
    formula = _chosen(archive, refit)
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
) -> tuple[Genes, Refiner, Rival | None]:
    """The chosen formula with its final constants, what fitted them, and itself if a rival."""
    best, archive, held = choice.formula, choice.archive, list(choice.held)
    formulas, refiner = archive.formulas, archive.refiner
    if is_sampled := len(data) > len(archive.data):
        smoothed = replace(data, target=formulas.loss.smoothed(data.target))
        refiner = Refiner(Objective(formulas, smoothed, archive.probes))
    if isinstance(best, Rival):
        best = best.refitted(refiner.objective) if is_sampled else best
        return best.row, refiner, best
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
    return best.row, refiner, None


def _loss_on(data: Dataset, search: "Search", row: Genes) -> float:
    """Through the program itself, so that the stated loss is that of its predictions."""
    formulas = search.formulas
    row = formulas.program(row).row
    predictions = formulas.evaluator.outputs(row, list(data.columns), len(data), search.n_jobs)
    loss = float(np.sum(data.normalised_weights * formulas.loss.per_row(predictions, data.target)))
    return loss if math.isfinite(loss) and np.isfinite(predictions).all() else math.inf
