"""The best formula of each size, fitted to many rows."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import cast

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.baselines.screening import Screen
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing.neighbours import with_other_powers
from gp.formulas.finishing.refinement import Candidate, Refiner
from gp.formulas.finishing.shortening import shorter_equivalents
from gp.formulas.fitting.objective import Objective
from gp.formulas.mutation.scan import scanned
from gp.formulas.selection import tuning
from gp.formulas.selection.description_length import constant_nats
from gp.formulas.selection.stability import Probes


class Archive:
    """With `relative`, it counts errors relative to the target's size."""

    def __init__(
        self, formulas: Formulas, data: Dataset, probes: Probes | None, relative: bool = False
    ) -> None:
        self.formulas, self.probes, self.relative = formulas, cast(Probes, probes), relative
        self.data = self.weighted(data)
        self.objective = Objective(formulas, self.data, probes)
        self.refiner, self.criterion = Refiner(self.objective), self.objective.criterion
        self.members: dict[int, Candidate] = {}

    @property
    def best(self) -> Candidate:
        """The one with the shortest description or, if that is exact, with the fewest nodes.

        Else x/x would win over 1, which is dearer to write than an input.
        """
        members, count = self.members, self.formulas.constants_in
        best = members[min(members, key=lambda size: (members[size].nats, size))]
        if best.loss <= self.criterion.floor:
            for size in sorted(members):
                other = members[size]
                if other.loss <= self.criterion.floor and count(other.row) <= count(best.row):
                    return other
        return best

    @property
    def exact(self) -> bool:
        return self.best.loss <= self.criterion.floor

    @property
    def noisy(self) -> bool:
        """Whether the best so far is far from being a law."""
        return self.best.loss > tuning.NOISY_ERROR * self.criterion.baseline and not self.exact

    @property
    def relative_error(self) -> float:
        """The best's typical one, if errors are relative."""
        return self._as_share(self.best.loss)

    def relative_error_of(self, row: Genes) -> float:
        return self._as_share(self.objective.losses(row[None])[0])

    @property
    def suits_gamma(self) -> bool:
        """Whether the errors are relative, and so large that weights of 1/y² would bias the fit."""
        if not self.relative or self.data.groups is not None or self.data.target.min() <= 0:
            return False
        return self.relative_error >= tuning.LARGEST_RELATIVE_ERROR

    @property
    def total_nats(self) -> float:
        """The best's description with that of the baseline, so that archives can be compared."""
        return self.best.nats + self._baseline_nats

    @cached_property
    def _baseline_nats(self) -> float:
        rows, criterion = len(self.data), self.criterion
        if criterion.is_likelihood:
            return rows * criterion.baseline
        spread = math.log(criterion.baseline) - np.log(self.data.normalised_weights * rows).mean()
        return rows / criterion.degree * spread

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.formulas, self.data)

    def weighted(self, data: Dataset) -> Dataset:
        """With errors counted as here."""
        return data.with_relative_errors() if self.relative else data

    def sample(self, rows: int, rng: np.random.Generator) -> Dataset:
        """For an episode. A truth table is repeated, as each of its rows is there to be fitted."""
        if self._is_truth_table:
            return self.data[np.arange(rows - rows % len(self.data)) % len(self.data)]
        return self.data.sample(rows, rng)

    def seeds(self) -> Genes:
        """The members, with all their constants free again."""
        rows = [self.members[size].row for size in sorted(self.members)]
        return self.formulas.freed(np.stack(rows))

    def leaders(self, count: int) -> Genes:
        """Likewise, those with the shortest descriptions."""
        members = sorted(self.members.values(), key=lambda member: (member.nats, member.size))
        return self.formulas.freed(np.stack([each.row for each in members[:count]]))

    def front(self) -> Genes:
        """Likewise, those with a shorter description than all that are smaller."""
        nats = np.array([self.members[size].nats for size in sorted(self.members)])
        return self.seeds()[nats <= np.minimum.accumulate(nats)]

    def scan(self, rng: np.random.Generator, in_time: Callable[[], bool]) -> None:
        """Offer the best formula with other parts and further waves, for as long as that helps."""
        before = math.inf
        while self.best.nats < before - tuning.SCAN_GAIN and in_time():
            before = self.best.nats
            self.offer(scanned(self.best.row, self.formulas, self.data, rng))

    def offer(self, genes: Genes) -> None:
        """Fit these formulas to the archive's rows, finish the most promising, keep the best."""
        formulas, before = self.formulas, self.best if self.members else None
        earlier = dict(self.members)
        self._consider(genes.copy())
        if not self.members:
            raise ValueError("no formula to start from is finite and meets the constraints")
        if formulas.algebraic and not (self.noisy or self.exact):
            new = [each for size, each in self.members.items() if each is not earlier.get(size)]
            for each in sorted(new, key=lambda each: each.nats)[: tuning.RESHAPED_PER_OFFER]:
                if each.nats < self.best.nats + tuning.RESHAPING_REACH:
                    drafts = with_other_powers(formulas.freed(each.row), formulas.ops)
                    self._consider(formulas.simplified(drafts, scaled=True))
        while formulas.algebraic and self.best is not before and self.exact:
            before = self.best
            self._consider(shorter_equivalents(before.row, formulas, self.data))

    def keep(self, candidate: Candidate) -> None:
        rival = self.members.get(candidate.size)
        if rival is None or self._rank(candidate) < self._rank(rival):
            self.members[candidate.size] = candidate

    def is_perfect(self, candidate: Candidate) -> bool:
        """Whether it is right on every row of a truth table, so that no other row could come."""
        formulas, data = self.formulas, self.data
        return self._is_truth_table and formulas.loss.is_perfect(
            formulas.values(candidate.row, data), data.target
        )

    @cached_property
    def _is_truth_table(self) -> bool:
        columns, most = self.data.columns, min(len(self.data), tuning.LARGEST_TRUTH_TABLE)
        if not (self.criterion.is_likelihood and 2 <= len(columns) <= math.log2(most)):
            return False
        combinations = math.prod(len(np.unique(column)) for column in columns)
        return combinations <= most and np.unique(columns, axis=1).shape[1] == combinations

    def _as_share(self, loss: float) -> float:
        return math.sqrt(loss / np.sum(self.data.normalised_weights * self.data.target**2))

    def _rank(self, candidate: Candidate) -> tuple[bool, float]:
        # A finished formula has a nat's lead, so that it is not displaced by itself fitted again.
        return not self.is_perfect(candidate), candidate.nats - candidate.finished

    def _consider(self, genes: Genes) -> None:
        fitted = self.refiner.polished(genes, self.objective.tolerances)
        new = sorted((each for each in fitted if not self._has(each)), key=self._nats_at_best)
        for candidate in new[: tuning.FINISHED_PER_OFFER]:
            if not self.members or self._nats_at_best(candidate) < self.best.nats:
                self.keep(self.refiner.finished(candidate))
        for candidate in fitted:
            self.keep(candidate)

    def _nats_at_best(self, candidate: Candidate) -> float:
        """If finishing goes well. In an exact formula, every constant may be a simple number."""
        constants = self.formulas.constants_in(candidate.row)
        if candidate.loss <= self.criterion.floor:
            return candidate.nats - constants * constant_nats(candidate.loss, self.criterion)
        return candidate.nats - tuning.SAVING_PER_CONSTANT * min(constants, tuning.CONSTANTS_SAVED)

    def _has(self, candidate: Candidate) -> bool:
        """Whether the same formula is here already, finished."""
        member = self.members.get(size := candidate.size)
        if member is None or not member.finished or member.nats > candidate.nats + 1:
            return False
        ops = self.formulas.freed(member.row[:size])["op"]
        return np.array_equal(ops, candidate.row["op"][:size])
