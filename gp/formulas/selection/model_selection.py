"""How a search's formulas are judged: on which rows, and with misses counted in which way."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.outliers import outliers_of, suspects_of
from gp.formulas.selection.stability import probes_for
from gp.formulas.weighting import spans_decades
from gp.trees.nodes import Integers

_JUDGED_ROWS = 16_384
_PROBE_TILES = 16
_TERM_NODES = 4  # as in "+ 5*rare"

_LARGEST_RELATIVE_MISS = 0.15  # past this, weighting would cost the large values too much


class Leeway(NamedTuple):
    """What the user has left for the search to decide."""

    reweight: bool = False
    """To count misses relatively, where the target spans decades."""
    outliers: Literal["keep", "drop"] | None = None
    """What to do with gross outliers, if it is to look for them."""
    sample_tails: bool = True
    """Whether the sample of a large table holds the rows with a far-out target."""


class ModelSelection:
    """An archive for each way of counting misses, on a sample of the rows.

    If some rows look faulty, rivals of these archives do without them. The shorter description
    decides, so a rare effect that one term explains is not taken for a fault.
    """

    def __init__(self, formulas: Formulas, data: Dataset, leeway: Leeway, seed: int) -> None:
        self._formulas, self._leeway, self._seed = formulas, leeway, seed
        sample = data.sample(_JUDGED_ROWS, np.random.default_rng(seed), leeway.sample_tails)
        self._sample = replace(sample, target=formulas.loss.aim(sample.target))
        self.whole = self._new_archives(self._sample)
        """The archives that count every row."""
        self.leave_out(np.arange(0))

    @property
    def archives(self) -> list[Archive]:
        return self.whole + self._trimmed

    @property
    def underdog(self) -> Archive | None:
        """While rows are in doubt, the best archive on the side that is not pursued."""
        others = self.whole if self.pursued in self._trimmed else self._trimmed
        return _better_of(others) if others else None

    @property
    def favoured(self) -> Archive:
        """The archive that explains the data best."""
        whole = _better_of(self.whole)
        if not self.proven:
            return whole
        trimmed, faults = _better_of(self._trimmed), self._sample.target[self.left_out]
        # A pole can hit a row exactly, which the description would take for a discovery.
        if trimmed.exact and whole.best.size > trimmed.best.size + _TERM_NODES + len(faults):
            return trimmed
        fault_nats = len(faults) * math.log(len(self._sample) * (np.ptp(self._sample.target) or 1))
        return trimmed if trimmed.total_nats + fault_nats < whole.total_nats else whole

    @property
    def pursued(self) -> Archive:
        """The one to improve. A fit that is exact but for outliers that count is not finished."""
        favoured = self.favoured
        return _better_of(self.whole) if favoured.exact and not self.dropping else favoured

    @property
    def dropping(self) -> bool:
        return self._leeway.outliers == "drop"

    @property
    def keeps_outliers(self) -> bool:
        return self.trimming and not self.dropping

    @property
    def trimming(self) -> bool:
        return self.favoured in self._trimmed

    def offer(self, genes: Genes) -> None:
        for archive in self.archives:
            archive.offer(genes)

    def leave_out(self, rows: Integers, proven: bool = False) -> None:
        """Start new rivals that do without these rows of the sample."""
        self.left_out, self.proven = rows, proven
        self._trimmed = self._new_archives(self._sample.without(rows)) if len(rows) else []

    def review_outliers(self, keep_suspects: bool) -> None:
        """Leave out the rows that are far off a fit made without them.

        Faults may have kept the search from any good formula. With `keep_suspects`, it can go on
        without the rows in doubt, though that counts for nothing until they are proven.
        """
        if not self._leeway.outliers:
            return
        keep_suspects &= not _better_of(self.whole).exact
        before = self.left_out, self._trimmed, self.proven
        members = np.concatenate([archive.seeds() for archive in self.archives])
        try:
            suspects, outliers = self._try_without_suspects(members)
            rows = suspects if keep_suspects and not len(outliers) else outliers
            if np.array_equal(rows, before[0]):
                self.left_out, self._trimmed, _ = before
            self._judge_without(rows, members)
            self.proven = len(outliers) > 0
        except KeyboardInterrupt:  # the fit concludes from here
            self.left_out, self._trimmed, self.proven = before
            raise

    def outliers_among(self, data: Dataset, chosen: Genes) -> Integers:
        """Those of all the rows, which the sample may have missed, under the final formula."""
        unseen = self._leeway.outliers and len(data) > len(self._sample)
        if not (self.trimming or unseen):
            return np.arange(0)
        rows = outliers_of(chosen, self._formulas, self.favoured.weighed(data), self.trimming)
        if not len(rows):
            return rows
        # Where the prediction is what is wild, the fault is the formula's.
        probes, values = (
            self.favoured.probes,
            self._formulas.program(chosen)(*data.columns[:, rows]),
        )
        return rows[(probes.low <= values) & (values <= probes.high) | self.trimming]

    def _try_without_suspects(self, members: Genes) -> tuple[Integers, Integers]:
        """The rows in doubt, and the outliers under the best fit without them."""
        latest = _better_of(self._trimmed or self.whole)
        suspects = suspects_of(latest, latest.weighed(self._sample))
        if not len(suspects):
            return suspects, suspects
        self._judge_without(suspects, members)
        trimmed = _better_of(self._trimmed)
        sample = trimmed.weighed(self._sample)
        return suspects, outliers_of(trimmed.best.row, self._formulas, sample)

    def _judge_without(self, rows: Integers, members: Genes) -> None:
        if not np.array_equal(rows, self.left_out):
            self.leave_out(rows)
            for archive in self._trimmed:
                archive.offer(members)

    def _new_archives(self, data: Dataset) -> list[Archive]:
        formulas, rng = self._formulas, np.random.default_rng([self._seed, 0])
        probes = probes_for(data, _PROBE_TILES, formulas.op_table, rng)
        archives = [Archive(formulas, data, probes)]
        if self._leeway.reweight and spans_decades(data.target):
            archives.append(Archive(formulas, data, probes, relative=True))
        for archive in archives:
            archive.offer(formulas.simplest(float(data.target.mean())))
        return archives


def _better_of(archives: list[Archive]) -> Archive:
    """The one with relative misses only if that is clearly better."""
    plain, other = archives[0], archives[-1]
    if other is plain or plain.exact or other.total_nats > plain.total_nats - 2:
        return plain
    relative_miss = math.sqrt(other.best.loss / np.sum(other.data.shares * other.data.target**2))
    return other if relative_miss < _LARGEST_RELATIVE_MISS else plain
