"""The best formula of each size, judged on many rows."""

import math
from functools import cached_property

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.neighbours import rearranged, with_other_powers, without_a_function
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.fitting.objective import Objective
from gp.formulas.selection.description_length import constant_nats
from gp.formulas.selection.stability import Probes
from gp.formulas.weighting import relative_weights

_FINISHED = 4  # of each batch of newcomers
_HOPE_PER_CONSTANT = 6.0  # nats that finishing may save
_NOISY = 0.01  # of the target's variation left unexplained


class Archive:
    def __init__(
        self, formulas: Formulas, data: Dataset, probes: Probes, relative: bool = False
    ) -> None:
        self.formulas, self.probes, self.relative = formulas, probes, relative
        self.data = self.weighed(data)
        self.refiner = Refiner(Objective(formulas, self.data, probes))
        self.criterion = self.refiner.fitness.criterion
        self.members: dict[int, Candidate] = {}

    @property
    def best(self) -> Candidate:
        """The one with the shortest description."""
        return min(self.members.values(), key=lambda member: (member.nats, member.size))

    @property
    def exact(self) -> bool:
        return self.best.loss <= self.criterion.floor

    @property
    def noisy(self) -> bool:
        """Whether the best so far is far from being a law."""
        return self.best.loss > _NOISY * self.criterion.baseline and not self.exact

    @property
    def total_nats(self) -> float:
        """The best's description with the target's own, so that archives can be compared."""
        return self.best.nats + self._target_nats

    @cached_property
    def _target_nats(self) -> float:
        rows, criterion = len(self.data), self.criterion
        spread = math.log(criterion.baseline) - np.log(self.data.shares * rows).mean()
        return rows / criterion.degree * spread

    def weighed(self, data: Dataset) -> Dataset:
        """With misses counted as here: plainly, or relative to the target's size."""
        if not self.relative:
            return data
        return data.weighted(data.weights * relative_weights(data.target))

    def seeds(self) -> Genes:
        """The members, with all their constants free again."""
        return self.formulas.freed(
            np.stack([self.members[size].row for size in sorted(self.members)])
        )

    def offer(self, genes: Genes) -> None:
        """Fit these formulas to the archive's rows, finish the most promising, keep the best."""
        before = self.best if self.members else None
        self._judge(genes.copy())
        if self.formulas.algebraic and self.best is not before and not (self.noisy or self.exact):
            drafts = with_other_powers(self.formulas.freed(self.best.row), self.formulas.ops)
            self._judge(self.formulas.simplified(drafts, scaled=True))
        while self.formulas.algebraic and self.best is not before and self.exact:
            before = self.best
            self._judge(self._shorter_spellings(before))

    def keep(self, candidate: Candidate) -> None:
        rival = self.members.get(candidate.size)
        # A finished formula is not displaced by itself fitted again.
        if rival is None or candidate.nats - candidate.finished < rival.nats - rival.finished:
            self.members[candidate.size] = candidate

    def _shorter_spellings(self, exact: Candidate) -> Genes:
        """Those of an exact formula's look-alikes that are smaller and, as they stand, as good."""
        row = self.formulas.freed(exact.row)
        drafts = np.concatenate((without_a_function(row), rearranged(row, self.formulas.ops)))
        drafts = self.formulas.simplified(drafts)
        smaller = {draft.tobytes(): draft for draft in drafts if draft[0]["span"] < exact.size}
        drafts = np.array(list(smaller.values()), row.dtype).reshape(-1, len(row))
        return drafts[self.refiner.fitness.losses(drafts) <= self.criterion.floor]

    def _judge(self, genes: Genes) -> None:
        fitted = self.refiner.polished(genes, self.refiner.fitness.tolerances)
        hopeful = sorted((each for each in fitted if not self._has(each)), key=self._hope)
        for candidate in hopeful[:_FINISHED]:
            if not self.members or self._hope(candidate) < self.best.nats:
                self.keep(self.refiner.finished(candidate))
        for candidate in fitted:
            self.keep(candidate)

    def _hope(self, candidate: Candidate) -> float:
        """Its nats if finishing goes well. In an exact formula, every constant may be simple."""
        constants = self.formulas.constants_in(candidate.row)
        if candidate.loss <= self.criterion.floor:
            return candidate.nats - constants * constant_nats(candidate.loss, self.criterion)
        return candidate.nats - _HOPE_PER_CONSTANT * min(constants, 3)

    def _has(self, candidate: Candidate) -> bool:
        """Whether the same formula is here already, finished."""
        member = self.members.get(size := candidate.size)
        if member is None or not member.finished or member.nats > candidate.nats + 1:
            return False
        return np.array_equal(
            self.formulas.freed(member.row[:size])["op"], candidate.row["op"][:size]
        )
