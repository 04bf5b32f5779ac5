"""Finishing the best formulas: polish them, drop what earns nothing, snap their constants."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.finishing import tuning
from gp.formulas.finishing.neighbours import (
    with_a_rescaled_kink,
    with_rounded_constant,
    without_a_phase,
)
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.finishing.snapping import free_nats, simplest_near
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.fitting.thresholds import thresholds_in
from gp.formulas.fitting.uncertainty import quick_errors
from gp.formulas.selection.description_length import (
    constant_nats,
    description_lengths,
    residual_nats,
)
from gp.trees.nodes import Integers


class Candidate(NamedTuple):
    """A fitted formula. Its snapped constants have the op `fixed`."""

    row: Genes
    loss: float
    nats: float
    """Its description length."""
    finished: bool = False

    @property
    def size(self) -> int:
        return int(self.row[0]["span"])


class Refiner:
    def __init__(self, objective: Objective) -> None:
        self.objective, self._formulas, self._ops = (
            objective,
            objective.formulas,
            objective.formulas.ops,
        )
        self.tolerances = Tolerances(
            tuning.POLISH_STEPS, tuning.POLISH_TOLERANCE / len(objective.data), 0.0
        )

    def polished(self, genes: Genes, tolerances: Tolerances | None = None) -> list[Candidate]:
        """Those of the rows that work on this data, fitted to it."""
        plain, penalised = self.objective.fit(genes, tolerances or self.tolerances)
        nats = description_lengths(genes, penalised, self._ops, self.objective.criterion)
        return [
            Candidate(row.copy(), loss, length)
            for row, loss, length in zip(genes, plain.tolist(), nats.tolist(), strict=True)
            if length < math.inf and np.isfinite(row["value"]).all()
        ]

    def finished(self, candidate: Candidate) -> Candidate:
        [candidate] = self.polished(candidate.row[None].copy()) or [candidate]
        candidate = self._shortened(self.with_best_thresholds(candidate))
        return self.snapped(candidate)._replace(finished=True)

    def with_best_thresholds(self, candidate: Candidate) -> Candidate:
        draft = candidate.row.copy()
        for nodes, value, _ in thresholds_in(candidate.row, self.objective):
            draft["value"][nodes] = value
        moved = self.polished(draft[None]) if draft.tobytes() != candidate.row.tobytes() else []
        slack = self.objective.criterion.floor + tuning.SAME_LOSS * candidate.loss
        return next((each for each in moved if each.loss <= candidate.loss + slack), candidate)

    def _shortened(self, candidate: Candidate) -> Candidate:
        """Do without constants while that shortens the description."""
        formulas = self._formulas
        while formulas.algebraic:
            nodes, errors = self.constant_errors(candidate)
            rounded = formulas.simplified(with_rounded_constant(candidate.row, nodes, errors))
            fewer = np.array([formulas.constants_in(each) < len(nodes) for each in rounded], bool)
            unphased = formulas.simplified(without_a_phase(candidate.row, nodes, errors, self._ops))
            for draft in unphased:  # so that two minus signs cancel
                draft[:] = with_plain_signs(draft, formulas)
            rescaled = formulas.simplified(with_a_rescaled_kink(candidate.row, self._ops))
            drafts = rounded[fewer], formulas.simplified(unphased), rescaled
            shorter = self.polished(np.concatenate(drafts))
            best = min(shorter, key=lambda each: each.nats, default=candidate)
            if best.nats > candidate.nats - tuning.MIN_SHORTENING:
                break
            candidate = best
        return candidate

    def snapped(self, candidate: Candidate) -> Candidate:
        """Fix constants at simple numbers, surest first, where that shortens the description."""
        refused: set[int] = set()
        criterion, is_simple = self.objective.criterion, self._formulas.options.simple_constants
        precision = tuning.SIMPLE_PRECISION if is_simple else tuning.SNAPPING_PRECISION
        while True:
            offers = []
            # No more can be saved than the description holds for one constant.
            charged = constant_nats(candidate.loss, criterion)
            for node, error in zip(*self.constant_errors(candidate), strict=True):
                value = float(candidate.row["value"][node])
                if node not in refused and 0 < error < precision * abs(value):
                    simple, naming, misfit = simplest_near(value, error)
                    saving = min(free_nats(value, error), charged) - naming
                    offers.append((saving - misfit, saving, int(node), simple))
            expected, saving, node, simple = max(offers, default=(0.0, 0.0, 0, 0.0))
            if expected <= 0:
                return candidate
            draft = candidate.row[None].copy()
            draft["op"][0, node], draft["value"][0, node] = self._ops.fixed, simple
            refused.add(node)
            for fitted in self.polished(draft):
                misfit = residual_nats(fitted.loss, 0, criterion) - residual_nats(
                    candidate.loss, 0, criterion
                )
                if misfit < saving:
                    candidate = fitted._replace(nats=candidate.nats + misfit - saving)

    def constant_errors(self, candidate: Candidate) -> tuple[Integers, Floats]:
        """Where the fitted constants stand, and their errors. Named parameters are left alone."""
        nodes, errors = quick_errors(candidate.row, candidate.loss, self.objective)
        unnamed = candidate.row["op"][nodes] == self._ops.constant
        return nodes[unnamed], errors[unnamed]
