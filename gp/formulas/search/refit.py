"""Fitting the constants of given formulas, with nothing searched for."""

from dataclasses import replace

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.expression.editing import inner_constants
from gp.formulas.finishing.front import result_of
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.fitting import tuning
from gp.formulas.fitting.objective import Objective
from gp.formulas.result import SearchResult
from gp.formulas.search.loop import Search


def refitted(search: Search, seeds: Genes) -> SearchResult:
    search.selection.review_outliers(keep_suspects=False)
    for archive in search.selection.archives:
        archive.members.clear()
        for row in seeds:
            if (candidate := _converged(row, archive.refiner)) is not None:
                archive.keep(_merged(candidate, archive.refiner))
        if not archive.members:
            raise ValueError("initial has no formula that is finite on every row")
    archive = search.selection.best
    search.stopped_by = (
        "generations" if _is_minimum(archive.best, archive.objective) else "unconverged"
    )
    return replace(result_of(search, refit=True), evaluations=len(seeds))


def _converged(row: Genes, refiner: Refiner) -> Candidate | None:
    """The better of two ways down from the written numbers. A long valley takes many steps."""
    steps = max(tuning.REFIT_ROW_STEPS // len(refiner.objective.data), refiner.tolerances.steps)
    thorough = refiner.tolerances._replace(steps=min(steps, tuning.REFIT_STEPS))
    fits = refiner.polished(row[None].copy(), thorough)
    if len(inner_constants(row, refiner.objective.formulas.ops)):
        for plain in refiner.polished(row[None].copy(), thorough._replace(projects=False)):
            fits += refiner.polished(plain.row[None].copy(), thorough)
    if not fits:
        return None
    best = min(fits, key=lambda each: each.loss)
    for _ in range(tuning.LAST_STEPS):
        best, earlier = _stepped(refiner.with_best_thresholds(best), refiner), best
        if not best.loss < earlier.loss:
            break
    return best


def _gauss_newton(candidate: Candidate, objective: Objective) -> tuple[Genes, float]:
    """The formula after a full step, and the gain that it promises. Only squared error has one.

    It is solved from the Jacobian, since the normal equations square its condition number.
    """
    formulas, data, row = objective.formulas, objective.data, candidate.row.copy()
    kinks = np.isin(row["op"][: candidate.size], (formulas.ops.min, formulas.ops.max))
    is_smooth = formulas.loss.is_quadratic and not (formulas.structure.parameters or kinks.any())
    if candidate.loss <= objective.criterion.floor or not is_smooth:
        return row, 0.0
    nodes, jacobian = objective.jacobian(row)
    scales = np.abs(jacobian).max(axis=1, initial=1e-300)
    residuals = (data.target - formulas.values(row, data)) * objective.kernel_data.root_weights
    step = np.linalg.lstsq(jacobian.T / scales, residuals, rcond=tuning.REDUNDANT)[0] / scales
    row["value"][nodes] += step
    return row, float(np.square(step @ jacobian).sum())


def _stepped(candidate: Candidate, refiner: Refiner) -> Candidate:
    row, gain = _gauss_newton(candidate, refiner.objective)
    moved = refiner.polished(row[None]) if gain > tuning.SETTLED * candidate.loss else []
    return min([candidate, *moved], key=lambda each: each.loss)


def _is_minimum(candidate: Candidate, objective: Objective) -> bool:
    gain = _gauss_newton(candidate, objective)[1] - tuning.FLOOR_MARGIN * objective.criterion.floor
    return gain * len(objective.data) <= tuning.CONVERGED * candidate.loss


def _merged(candidate: Candidate, refiner: Refiner) -> Candidate:
    """As it was written, unless some of its constants do one job."""
    formulas = refiner.objective.formulas
    draft = formulas.simplified(candidate.row[None].copy())
    if formulas.constants_in(draft[0]) < formulas.constants_in(candidate.row):
        return _converged(draft[0], refiner) or candidate
    return candidate
