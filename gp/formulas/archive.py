"""The best formula of each size, judged on many rows."""

import math

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.refinement import Candidate, Refiner
from gp.formulas.scoring import FittedLoss
from gp.formulas.space import Formulas
from gp.formulas.stability import Probes

import os

_FINISHED = int(os.environ.get("FIN", 4))  # of each batch of newcomers
_HOPE_PER_CONSTANT = 6.0  # nats that finishing may save


class Archive:
    def __init__(self, formulas: Formulas, data: Dataset, probes: Probes) -> None:
        self.data = data
        self.refiner = Refiner(FittedLoss(formulas, data, probes))
        self.yardstick = self.refiner.fitness.yardstick
        self.members: dict[int, Candidate] = {}
        self._ops = formulas.ops

    @property
    def best(self) -> Candidate:
        """The one with the shortest description."""
        return min(self.members.values(), key=lambda member: (member.nats, member.size))

    @property
    def unexplained(self) -> float:
        """The share of the target's variation that the best leaves."""
        return self.best.loss / self.yardstick.baseline

    @property
    def exact(self) -> bool:
        return self.best.loss <= self.yardstick.floor

    @property
    def total_nats(self) -> float:
        """The best's description with the target's own, so that weightings can be compared."""
        shares = self.data.shares * len(self.data)
        return self.best.nats + len(shares) / 2 * (
            math.log(self.yardstick.baseline) - np.log(shares).mean()
        )

    def seeds(self) -> Genes:
        """The members, with all their constants free again."""
        return self._freed(np.stack([self.members[size].row for size in sorted(self.members)]))

    def offer(self, genes: Genes, finish: bool = True) -> None:
        """Fit these formulas to the archive's rows, finish the most promising, keep the best."""
        refiner = self.refiner
        fitted = refiner.polished(genes.copy(), refiner.fitness.effort)
        hopeful = sorted((each for each in fitted if not self._has(each)), key=self._hope)
        for candidate in hopeful[: _FINISHED if finish else 0]:
            if not self.members or self._hope(candidate) < self.best.nats:
                self.keep(refiner.finished(candidate))
        for candidate in fitted:
            self.keep(candidate)

    def keep(self, candidate: Candidate) -> None:
        rival = self.members.get(candidate.size)
        if rival is None or candidate.nats < rival.nats:
            self.members[candidate.size] = candidate

    def _hope(self, candidate: Candidate) -> float:
        constants = np.count_nonzero(candidate.row["op"][: candidate.size] == self._ops.constant)
        return candidate.nats - _HOPE_PER_CONSTANT * min(constants, 3)

    def _has(self, candidate: Candidate) -> bool:
        """Whether the same formula is here already, finished."""
        member = self.members.get(size := candidate.size)
        if member is None or not member.finished or member.nats > candidate.nats + 1:
            return False
        return bool(
            (self._freed(member.row[:size].copy())["op"] == candidate.row["op"][:size]).all()
        )

    def _freed(self, genes: Genes) -> Genes:
        genes["op"][genes["op"] == self._ops.fixed] = self._ops.constant
        return genes
