"""The final choice: what will predict best, and is no longer than that takes."""

import math
from typing import NamedTuple

import numpy as np

from gp.formulas.baselines.rivals import Rival, linear_model, rivals_of, sparse_line
from gp.formulas.expression.editing import inner_constants, is_linear
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection import tuning
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.description_length import (
    constant_nats,
    description_lengths,
    residual_nats,
)
from gp.formulas.selection.outliers import has_peak, row_losses
from gp.formulas.selection.stability import Stability


class Choice(NamedTuple):
    formula: Candidate | Rival
    archive: Archive
    held: tuple[int, ...] = ()
    """The nodes of constants that are to keep their values, though they were not snapped."""


def choose(archive: Archive) -> Candidate | Rival:
    """Among the searched formulas and the plain models."""
    formulas, staircase = archive.formulas, _staircase(archive)
    searched = staircase[-1]
    if perfect := [each for each in archive.members.values() if archive.is_perfect(each)]:
        return min(perfect, key=lambda each: each.nats)
    if archive.exact:
        return _exact_line(searched, archive) if formulas.is_free else searched
    entries = [_Entry(each.nats, max(0, each.size - tuning.SHORT_SIZE), each) for each in staircase]
    intercept = constant_nats(archive.criterion.baseline, archive.criterion)
    intercept += archive.criterion.node_nats[formulas.ops.constant]
    for rival in rivals_of(archive.objective):
        entries.append(_Entry(rival.nats + intercept, _length(rival), rival))
    best = min(entries, key=lambda entry: entry.nats)
    if not archive.data.stated_variance:  # with error bars, any significant gain is wanted
        shorter = [entry for entry in entries if entry.length <= best.length]
        best = min(shorter, key=lambda entry: _cost_to_a_reader(entry, archive))
    chosen = best.formula
    if isinstance(chosen, Rival) and not chosen.is_shrunk:
        return _as_candidate(chosen, searched, archive)
    return chosen if isinstance(chosen, Rival) else _undisguised(chosen, archive)


def _undisguised(chosen: Candidate, archive: Archive) -> Candidate:
    """A shorter formula that fits as well, where the leave-one-out loss is no guide.

    Few rows pin a narrow peak down, so that loss favours whatever form hides their leverage, as
    constants that all but cancel do.
    """
    shorter = [each for each in archive.members.values() if each.size < chosen.size]
    if archive.objective.groups or not (
        _is_ill_conditioned(chosen, archive.objective)
        or any(has_peak(chosen, each.row, archive) for each in shorter)
    ):
        return chosen
    members = [chosen, *shorter]
    genes, losses = np.stack([each.row for each in members]), [each.loss for each in members]
    penalised = Stability().penalised(genes, np.array(losses), archive.objective)
    lengths = description_lengths(genes, penalised, archive.formulas.ops, archive.criterion)
    return members[int(lengths.argmin())]


def _is_ill_conditioned(candidate: Candidate, objective: Objective) -> bool:
    jacobian = objective.jacobian(candidate.row)[1]
    if len(jacobian) < 2 or not (norms := np.linalg.norm(jacobian, axis=1)).all():
        return False
    return bool(np.linalg.cond(jacobian / norms[:, None]) ** -2 < tuning.HIDDEN_LEVERAGE)


def shortest_description(archive: Archive) -> Candidate:
    return _staircase(archive)[-1]


def _staircase(archive: Archive) -> list[Candidate]:
    """Go up by size, and take each formula that has a well-founded lead over the last one taken.

    A few faulty rows can hold most of the loss, and a contorted formula can always fit them.
    """
    if archive.exact:
        return [archive.best]
    first, *larger = (archive.members[size] for size in sorted(archive.members))
    taken = [first]
    for challenger in larger:
        if challenger.nats < taken[-1].nats and _lead_holds(challenger, taken[-1], archive):
            taken.append(challenger)
    return taken


class _Entry(NamedTuple):
    nats: float
    length: float
    """The nodes past those that a reader takes in at a glance."""
    formula: Candidate | Rival


def _length(rival: Rival) -> float:
    """A sum of like terms is far easier to read than a searched formula of its size."""
    if rival.is_line:
        return min(max(0, len(rival.row) - tuning.SHORT_SIZE) / 4, tuning.LONGEST_LINE)
    return max(0, len(rival.row) - tuning.SHORT_SIZE) * tuning.ADDITIVE_LENGTH


def _cost_to_a_reader(entry: _Entry, archive: Archive) -> float:
    """In nodes. With many rows every gain is significant, so each must also be worth having."""
    criterion = archive.criterion
    per_row = entry.nats / criterion.rows
    if criterion.is_likelihood:
        unexplained = max(1 + per_row / criterion.baseline, 1e-300)
    else:
        unexplained = math.exp(min(criterion.degree * per_row, 700))
    gains = unexplained / tuning.VARIANCE_PER_NODE + math.log(unexplained) / tuning.LOSS_PER_NODE
    return gains + entry.length


def _as_candidate(rival: Rival, searched: Candidate, archive: Archive) -> Candidate | Rival:
    """A model that is not shrunk is a formula like any other, and may do without its intercept."""
    formulas, refiner = archive.formulas, archive.refiner
    same = np.array_equal(formulas.inputs_in(rival.row), formulas.inputs_in(searched.row))
    if rival.is_line and same and is_linear(searched.row, formulas.ops):
        return searched
    row, coefficients = rival.row, rival.fit.coefficients.tolist()
    intercept = rival.errors(archive.objective).constants[len(row) - 1]
    if abs(intercept.value) < tuning.IDLE_INTERCEPT * intercept.error:
        row = linear_model(coefficients[:-1], rival.terms, formulas)
    fitted = refiner.polished(formulas.padded([row]))
    return refiner.snapped(fitted[0])._replace(finished=True) if fitted else rival


def _exact_line(searched: Candidate, archive: Archive) -> Candidate:
    """Where an input has two values, any function of it is as exact as the line."""
    formulas, columns = archive.formulas, archive.data.columns
    is_binary = [len(np.unique(columns[each])) < 3 for each in formulas.inputs_in(searched.row)]
    if archive.objective.groups or not any(is_binary) or is_linear(searched.row, formulas.ops):
        return searched
    line = sparse_line(archive.objective)
    for fitted in archive.refiner.polished(formulas.padded([line.row] if line else [])):
        if fitted.loss <= archive.criterion.floor:
            return archive.refiner.finished(fitted)
    return searched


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
        return Choice(shortest_description(archives[0]), archives[0])
    # One value that is far too small would rule a relative loss, so a plain one may serve better.
    incumbent, archive = min(fits, key=lambda fit: row_losses(fit[0].row, trimmed).sum())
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
    if data.groups is not None:  # the nodes do not hold the groups' constants
        return True
    gains = row_losses(chosen.row, archive) - row_losses(challenger.row, archive)
    ordinary, suspects = np.split(
        np.argsort(gains),
        [len(data) - min(tuning.INFLUENTIAL_ROWS, len(data) // tuning.ROWS_PER_INFLUENTIAL)],
    )
    if gains[suspects].sum() <= gains[ordinary].sum() and not in_doubt:
        return True
    if not in_doubt and has_peak(challenger, chosen.row, archive):
        return True
    refiner = Refiner(Objective(formulas, data[ordinary], archive.probes))
    pair = formulas.freed(np.stack([challenger.row, chosen.row]))
    refitted = refiner.polished(pair)
    if len(refitted) < 2:
        return True
    residuals = [residual_nats(each.loss, 0, refiner.objective.criterion) for each in refitted]
    gain = residuals[1] - residuals[0]
    return gain > tuning.SHARE_TO_EARN * max(refitted[0].nats - refitted[1].nats + gain, 0.0)
