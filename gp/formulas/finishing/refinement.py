"""Finishing the best formulas: polish them, drop what earns nothing, snap their constants."""

import math
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.finishing.neighbours import with_rounded_constant, without_a_phase
from gp.formulas.finishing.signs import with_plain_signs
from gp.formulas.finishing.snapping import free_nats, simplest_near
from gp.formulas.fitting.levenberg_marquardt import Tolerances
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection.description_length import constant_nats, description_lengths, misfit_nats
from gp.trees.nodes import Integers

_POLISH_STEPS = 40
_SNAPPING_PRECISION = 0.05  # a constant known less well than this is near some simple number


class Candidate(NamedTuple):
    """A fitted formula. Its snapped constants have the op `fixed`."""

    row: Genes
    loss: float
    nats: float
    finished: bool = False

    @property
    def size(self) -> int:
        return int(self.row[0]["span"])


class Refiner:
    def __init__(self, fitness: Objective) -> None:
        self.fitness, self._formulas, self._ops = fitness, fitness.formulas, fitness.formulas.ops
        self._effort = Tolerances(_POLISH_STEPS, 1e-3 / len(fitness.data), 0.0)

    def polished(self, genes: Genes, tolerances: Tolerances | None = None) -> list[Candidate]:
        """Those of the rows that work on this data, fitted to it."""
        plain, risky = self.fitness.fit(genes, tolerances or self._effort).T.copy()
        nats = description_lengths(genes, risky, self._ops.constant, self.fitness.criterion)
        return [
            Candidate(row.copy(), loss, length)
            for row, loss, length in zip(genes, plain.tolist(), nats.tolist(), strict=True)
            if loss < math.inf and np.isfinite(row["value"]).all()
        ]

    def finished(self, candidate: Candidate) -> Candidate:
        [candidate] = self.polished(candidate.row[None].copy()) or [candidate]
        return self.snapped(self._shortened(candidate))._replace(finished=True)

    def _shortened(self, candidate: Candidate) -> Candidate:
        """Do without constants while that shortens the description."""
        formulas = self._formulas
        while formulas.algebraic:
            nodes, errors = self.standard_errors(candidate)
            rounded = formulas.simplified(with_rounded_constant(candidate.row, nodes, errors))
            fewer = np.array([formulas.constants_in(each) < len(nodes) for each in rounded], bool)
            unphased = formulas.simplified(without_a_phase(candidate.row, nodes, errors, self._ops))
            for draft in unphased:  # so that two minus signs cancel
                draft[:] = with_plain_signs(draft, formulas)
            shorter = self.polished(np.concatenate((rounded[fewer], formulas.simplified(unphased))))
            best = min(shorter, key=lambda each: each.nats, default=candidate)
            if best.nats > candidate.nats - 0.1:
                break
            candidate = best
        return candidate

    def snapped(self, candidate: Candidate) -> Candidate:
        """Fix constants at simple numbers, surest first, where that shortens the description."""
        refused: set[int] = set()
        criterion = self.fitness.criterion
        while True:
            offers = []
            # No more can be saved than the description holds for one constant.
            charged = constant_nats(candidate.loss, criterion)
            for node, error in zip(*self.standard_errors(candidate), strict=True):
                value = float(candidate.row["value"][node])
                if node not in refused and 0 < error < _SNAPPING_PRECISION * abs(value):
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
                misfit = misfit_nats(fitted.loss, 0, criterion) - misfit_nats(
                    candidate.loss, 0, criterion
                )
                if misfit < saving:
                    candidate = fitted._replace(nats=candidate.nats + misfit - saving)

    def standard_errors(self, candidate: Candidate) -> tuple[Integers, Floats]:
        """Where the fitted constants stand, and their errors given the formula."""
        nodes = np.flatnonzero(candidate.row["op"][: candidate.size] == self._ops.constant)
        self.fitness.losses(
            candidate.row[None]
        )  # which leaves its normal equations in the workspace
        lower = np.tril(self._formulas.workspace.equations.normal[0, : len(nodes), : len(nodes)])
        criterion = self.fitness.criterion
        variance = 0.5 / criterion.rows
        if criterion.degree:
            variance = max(candidate.loss, criterion.floor) / max(criterion.rows - len(nodes), 1)
        with np.errstate(all="ignore"):
            scales = 1 / np.sqrt(np.diag(lower))
            unit = np.nan_to_num(
                (lower + np.tril(lower, -1).T) * scales * scales[:, None], posinf=0, neginf=0
            )
            try:
                spreads = np.diag(np.linalg.inv(unit + 1e-14 * np.eye(len(nodes))))
            except np.linalg.LinAlgError:
                spreads = np.full(len(nodes), np.inf)
            return nodes, np.nan_to_num(
                scales * np.sqrt(np.abs(spreads) * variance), nan=np.inf, posinf=np.inf
            )
