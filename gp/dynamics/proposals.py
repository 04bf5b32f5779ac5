"""Formulas for one state's smoothed rate of change, which are then tried in a whole system."""

import math

import numpy as np

from gp.dynamics import tuning
from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.search.loop import Search


def match_rates(genes: Genes, space: Formulas, table: Dataset) -> Genes:
    """Fit the formulas in place. Returns those that work, from the best."""
    tolerances = Tolerances(tuning.START_STEPS, tuning.START_TOLERANCE, 0.0)
    losses = Objective(space, table).plain_fit(genes, tolerances)
    return genes[np.argsort(losses)[: np.isfinite(losses).sum()]]


def proposals_of(search: Search) -> Genes:
    """The small formulas of its front, since the larger ones mostly follow the smoothing."""
    least, front = math.inf, []
    for _, member in sorted(search.selection.best.members.items()):
        if member.loss < least * (1 - tuning.PROPOSED_GAIN):
            least = member.loss
            front.append(member)
    large = sorted(front[tuning.PROPOSED_SMALL :], key=lambda each: each.nats)
    proposed = [*front[: tuning.PROPOSED_SMALL], *large[: tuning.PROPOSED_LARGE]]
    return np.stack([each.row for each in proposed])
