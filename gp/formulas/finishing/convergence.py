"""Fitting a formula that the user wrote, from the user's numbers, as far as that goes."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.fitting import tuning
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.thresholds import thresholds_in


class Converged(NamedTuple):
    row: Genes
    loss: float
    is_minimum: bool


def converged(row: Genes, objective: Objective) -> Converged | None:
    """The best of a few ways down, or `None` if the formula is not finite."""
    steps = np.clip(tuning.REFIT_ROW_STEPS // len(objective.data), *tuning.REFIT_STEPS)
    tolerance = tuning.SETTLED / len(objective.data)
    thorough, best = Tolerances(int(steps), tolerance, objective.tolerances.floor), None
    # Short steps keep a parameter from running off to where it has no effect. Solving for the
    # linear ones follows a curved valley, but from a poor start it may swap like terms.
    for stride, projects in tuning.DESCENTS:
        genes = row[None].copy()
        objective.plain_fit(genes, Tolerances(tuning.FIRST_STEPS, *thorough[1:3], projects, stride))
        if not (loss := objective.plain_fit(genes, thorough)[0]) < math.inf:
            return best
        found, is_determined = _settled(genes[0], float(loss), objective, thorough)
        if not is_determined and _ran_off(row, found, objective):
            found = found._replace(is_minimum=False)
        if best is None or found.loss < best.loss * (1 - tuning.SAME_MINIMUM):
            best = found
            if best.is_minimum and is_determined:
                break
    return best


def _ran_off(start: Genes, found: Converged, objective: Objective) -> bool:
    """Whether parameters that were determined lost their effect by growing towards a limit."""
    before, after = (np.abs(row["value"][: start[0]["span"]]) for row in (start, found.row))
    grew = (after > tuning.RUNAWAY * np.maximum(before, 1)).any()
    return bool(grew) and _gauss_newton(start, math.inf, objective)[2]


def _settled(
    row: Genes, loss: float, objective: Objective, tolerances: Tolerances
) -> tuple[Converged, bool]:
    """After placing thresholds and taking full steps. With it, whether no parameter is idle."""
    for _ in range(tuning.LAST_STEPS):
        stepped, gain, is_determined = _gauss_newton(row, loss, objective)
        drafts = [stepped] * (gain > tolerances.tolerance * loss)
        for nodes, value, _ in thresholds_in(row, objective):
            if value != row["value"][nodes[0]]:
                drafts.insert(0, row.copy())
                drafts[0]["value"][nodes] = value
        if not drafts:
            break
        losses = np.nan_to_num(
            objective.plain_fit(genes := np.stack(drafts), tolerances), nan=math.inf
        )
        if not losses.min() <= loss * (1 + tuning.SAME_MINIMUM * (drafts[0] is not stepped)):
            break
        row, loss = genes[losses.argmin()], float(losses.min())
    gain -= tuning.FLOOR_MARGIN * objective.criterion.floor
    return Converged(
        row, loss, gain * len(objective.data) <= tuning.CONVERGED * loss
    ), is_determined


def _gauss_newton(row: Genes, least: float, objective: Objective) -> tuple[Genes, float, bool]:
    """The formula after a full step, and the gain that it promises. Only a smooth loss has one.

    It is solved from the Jacobian, since the normal equations square its condition number.
    """
    formulas, data, row = objective.formulas, objective.data, row.copy()
    loss, ops = formulas.loss, formulas.ops
    has_kinks = {ops.min, ops.max} & set(row["op"][: row[0]["span"]].tolist())
    is_smooth = (loss.is_quadratic or loss.variance_power) and not has_kinks
    if least <= objective.criterion.floor or data.groups is not None or not is_smooth:
        return row, 0.0, True
    nodes, jacobian = objective.jacobian(row)
    residuals = objective.kernel_data.root_weights * loss.equivalent_residuals(
        formulas.values(row, data), data.target, data.normalised_weights
    )
    values = row["value"][nodes]
    lows, highs = np.reshape([formulas.bounds(row, node) for node in nodes], (-1, 2)).T
    jacobian[is_held := values == np.where(jacobian @ residuals > 0, highs, lows)] = 0.0
    scales = np.abs(jacobian).max(axis=1, initial=1e-300)
    step, _, rank, _ = np.linalg.lstsq(jacobian.T / scales, residuals, rcond=tuning.REDUNDANT)
    step /= scales
    for node, value in zip(nodes, (values + step).clip(lows, highs), strict=True):
        row["value"][formulas.sharing(row, node)] = value
    return row, float(np.square(step @ jacobian).sum()), rank + is_held.sum() >= len(nodes)
