"""The chosen formula as a scientist would write it: no idle kink, and no unmeasured factor of 1."""

import math

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.expression.editing import hidden_factors, prepend_factor
from gp.formulas.finishing import tuning
from gp.formulas.finishing.neighbours import with_a_mirrored_kink, without_a_kink
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.finishing.shortening import poles, rows_with_a_zero, shorter_equivalents
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.selection.description_length import constant_nats, residual_nats


def tidied(candidate: Candidate, refiner: Refiner) -> Candidate:
    if not refiner.objective.formulas.is_free:
        return candidate
    if not candidate.finished:
        candidate = refiner.finished(candidate)
    tidy = _with_plain_kinks(_without_idle_kinks(candidate, refiner), refiner)
    tidy = _without_false_poles(_with_measured_factors(tidy, refiner), refiner)
    return refiner.snapped(tidy)._replace(finished=True) if tidy is not candidate else candidate


def _without_idle_kinks(candidate: Candidate, refiner: Refiner) -> Candidate:
    """The constraint of stability rewards a `min` that clips a formula only beyond the rows."""
    formulas, criterion = refiner.objective.formulas, refiner.objective.criterion
    while True:
        drafts = formulas.simplified(without_a_kink(candidate.row, formulas.ops))
        fitted = [
            each for each in refiner.polished(drafts) if refiner.objective.is_bounded(each.row)
        ]
        best = min(fitted, key=lambda each: each.loss, default=candidate)
        lost = residual_nats(best.loss, 0, criterion) - residual_nats(candidate.loss, 0, criterion)
        if best is candidate or lost > tuning.IDLE_KINK:
            return candidate
        candidate = refiner.finished(best)  # the kink's constants may now be idle too


def _with_plain_kinks(candidate: Candidate, refiner: Refiner) -> Candidate:
    """As from -max(-2*x, -9) to min(2*x, 9)."""
    formulas = refiner.objective.formulas

    def minus_signs(row: Genes) -> int:
        return int(np.count_nonzero(with_plain_signs(row, formulas)["value"] < 0))

    for draft in formulas.simplified(with_a_mirrored_kink(candidate.row, formulas.ops)):
        if draft[0]["span"] <= candidate.size and minus_signs(draft) < minus_signs(candidate.row):
            for fitted in refiner.polished(draft[None]):
                return _with_plain_kinks(fitted, refiner)
    return candidate


def _without_false_poles(candidate: Candidate, refiner: Refiner) -> Candidate:
    """An exact x*(y + z/x) would predict NaN at x = 0, where the law has a value."""
    objective = refiner.objective
    formulas, data, floor = objective.formulas, objective.data, objective.criterion.floor
    zeros = rows_with_a_zero(candidate.row, formulas, data)
    if candidate.loss > floor or not (count := poles(candidate.row, formulas, zeros)):
        return candidate
    for each in refiner.polished(shorter_equivalents(candidate.row, formulas, data)):
        if each.loss <= floor and poles(each.row, formulas, zeros) < count:
            return refiner.finished(each)
    return candidate


def _with_measured_factors(candidate: Candidate, refiner: Refiner) -> Candidate:
    """Write each factor of 1 as a fitted constant, unless the data pins it to 1."""
    formulas, criterion, given = refiner.objective.formulas, refiner.objective.criterion, candidate
    if candidate.loss <= criterion.floor or not criterion.hidden_price:
        return candidate
    for at in reversed(hidden_factors(candidate.row, formulas.ops)):
        draft = candidate.row.copy()
        node = prepend_factor(draft, at, formulas.ops)
        for fitted in refiner.polished(draft[None]):
            error = dict(zip(*refiner.constant_errors(fitted), strict=True)).get(node, math.inf)
            shift = abs(fitted.row["value"][node] - 1)
            is_pinned = error < tuning.SNAPPING_PRECISION and shift < tuning.PINNED_WITHIN * error
            price = constant_nats(fitted.loss, criterion) + tuning.MAX_FACTOR_NATS
            if not is_pinned and error < tuning.UNMEASURED and fitted.nats < candidate.nats + price:
                candidate = fitted
    if candidate is given:
        return given
    merged = refiner.polished(formulas.simplified(candidate.row[None].copy()))
    return next(iter(merged), candidate)
