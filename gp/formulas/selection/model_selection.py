"""Which view of the data explains it best: plain or relative errors, with outliers or without."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset, spans_decades
from gp.formulas.expression.genome import Formulas
from gp.formulas.options import Options
from gp.formulas.selection import tuning
from gp.formulas.selection.archive import Archive
from gp.formulas.selection.outliers import has_peak, outliers_in, row_losses, suspects_of
from gp.formulas.selection.robust import RobustArchive
from gp.formulas.selection.stability import probes_for
from gp.trees.nodes import Integers


class Trimmed(NamedTuple):
    """Archives that do without some rows of the sample. There are none if no row is suspect."""

    suspects: Integers
    archives: list[Archive]
    confirmed: bool = False
    """Whether the suspects are outliers under the best formula for the other rows."""


class ModelSelection:
    """An archive for each way of counting errors, on a sample of the rows.

    If some rows look faulty, there are as many archives without them. The shorter description
    decides, so a rare effect that one term explains is not taken for a fault.

    Attributes:
        whole: The archives that count every row of the sample.
        trimmed: The others.
        robust: One under the chordal distance, from when it is first needed. It is never chosen.
    """

    def __init__(self, formulas: Formulas, data: Dataset, options: Options, seed: int) -> None:
        self._formulas, self._options, self._seed = formulas, options, seed
        sample = data.sample(tuning.SAMPLE_ROWS, np.random.default_rng(seed), options.sample_tails)
        self._sample = replace(sample, target=formulas.loss.smoothed(sample.target))
        self.whole = self._new_archives(self._sample)
        self.trimmed = self.without(np.arange(0))
        self.robust: RobustArchive | None = None

    @property
    def archives(self) -> list[Archive]:
        return self.whole + self.trimmed.archives

    @property
    def best(self) -> Archive:
        """The one that describes the data most briefly, outliers included."""
        whole = _better_of(self.whole)
        if not self.trimmed.confirmed:
            return whole
        trimmed, count = _better_of(self.trimmed.archives), len(self.trimmed.suspects)
        # A pole can hit a row exactly, which the description would take for a discovery.
        if trimmed.exact and whole.best.size > trimmed.best.size + tuning.TERM_NODES + count:
            return trimmed
        # Few rows pin a narrow peak down, so its leave-one-out loss is high though it is real.
        if whole.best.loss < trimmed.best.loss * (1 + tuning.PEAK_MISFIT) and has_peak(
            whole.best, trimmed.best.row, whole
        ):
            return whole
        listing = count * math.log(len(self._sample) * (np.ptp(self._sample.target) or 1))
        return trimmed if trimmed.total_nats + listing < whole.total_nats else whole

    @property
    def to_improve(self) -> Archive:
        """The best, unless it is exact but for outliers that have to count."""
        best = self.best
        return _better_of(self.whole) if best.exact and not self.drops_outliers else best

    @property
    def alternative(self) -> Archive | None:
        """While rows are suspect, the best archive on the other side from `to_improve`."""
        others = self.whole if self.to_improve in self.trimmed.archives else self.trimmed.archives
        return _better_of(others) if others else None

    @property
    def has_outliers(self) -> bool:
        return self.best in self.trimmed.archives

    @property
    def drops_outliers(self) -> bool:
        return self._options.outliers == "drop"

    @property
    def has_heavy_tails(self) -> bool:
        """Whether a few rows hold most of the loss, as they do near a pole that is not found."""
        best = self.to_improve
        is_plain = not best.relative or best.relative_error > tuning.LARGEST_RELATIVE_ERROR
        archives = self.trimmed.archives if self.has_outliers else self.whole
        archive = archives[0] if is_plain else best
        losses = np.sort(row_losses(archive.best.row, archive))
        worst = losses[-len(losses) // tuning.ROWS_PER_OUTLIER :]
        return bool(worst.sum() > tuning.WORST_SHARE * losses.sum())

    def new_robust(self) -> RobustArchive:
        return RobustArchive(self._formulas, self._sample)

    def updated_robust(self) -> RobustArchive:
        """With the other archives' leaders offered to it."""
        robust = self.robust = self.robust or self.new_robust()
        leaders = [each.leaders(tuning.EXCHANGED) for each in self.archives]
        robust.offer(robust.read_in(np.concatenate(leaders)))
        return robust

    def offer(self, genes: Genes) -> None:
        for archive in self.archives:
            archive.offer(genes)

    def without(self, suspects: Integers, seeds: Genes | None = None) -> Trimmed:
        """New archives that lack these rows of the sample."""
        archives = self._new_archives(self._sample.without(suspects)) if len(suspects) else []
        if seeds is not None:
            for archive in archives:
                archive.offer(seeds)
        return Trimmed(suspects, archives)

    def review_outliers(self, keep_suspects: bool) -> None:
        """Trim the rows that are far off a fit made without them.

        Faults may have kept the search from any good formula. With `keep_suspects`, it can go on
        without the suspects, though that counts for nothing until they are confirmed.
        """
        if not self._options.outliers or self._sample.groups is not None:  # then only at the end
            return
        seeds, known = np.concatenate([each.seeds() for each in self.archives]), [self.trimmed]

        def trimmed_of(rows: Integers) -> Trimmed:
            same = [each for each in known if np.array_equal(each.suspects, rows)]
            return same[0] if same else self.without(rows, seeds)

        latest = _better_of(self.trimmed.archives or self.whole)
        suspects = outliers = suspects_of(latest, latest.weighted(self._sample))
        if len(suspects):
            known.append(trimmed_of(suspects))
            trial = _better_of(known[-1].archives)
            sample = trial.weighted(self._sample)
            outliers = outliers_in(self._formulas.values(trial.best.row, sample), sample)
        if len(outliers) or not keep_suspects or _better_of(self.whole).exact:
            suspects = outliers
        self.trimmed = trimmed_of(suspects)._replace(confirmed=len(outliers) > 0)

    def outliers_among(self, data: Dataset, chosen: Genes) -> Integers:
        """Those of all the rows, which the sample may have missed, under the final formula."""
        best, confirmed = self.best, self.has_outliers
        if not (confirmed or (self._options.outliers and len(data) > len(self._sample))):
            return np.arange(0)
        rows = outliers_in(self._formulas.values(chosen, data), best.weighted(data), confirmed)
        if confirmed or not len(rows):
            return rows
        # Where the prediction is what is wild, the fault is the formula's.
        predictions = self._formulas.program(chosen)(*data.columns[:, rows])
        return rows[(best.probes.low <= predictions) & (predictions <= best.probes.high)]

    def _new_archives(self, data: Dataset) -> list[Archive]:
        formulas, rng = self._formulas, np.random.default_rng([self._seed, 0])
        probes = probes_for(data, tuning.PROBE_TILES, formulas, rng)
        archives = [Archive(formulas, data, probes)]
        if self._options.try_relative and spans_decades(data.target):
            archives.append(Archive(formulas, data, probes, relative=True))
        starts = [formulas.simplest(float(data.target.mean()))]
        starts += [each.starts(formulas, data) for each in formulas.options.constraints]
        for archive in archives:
            archive.offer(np.concatenate(starts))
        return archives


def _better_of(archives: list[Archive]) -> Archive:
    """The one with relative errors only if that is clearly better."""
    plain, other = archives[0], archives[-1]
    if other is plain or (lead := plain.total_nats - other.total_nats) < tuning.RELATIVE_LEAD:
        return plain
    if plain.exact and other.relative_error_of(plain.best.row) < tuning.EXACT_RELATIVE_ERROR:
        return plain
    # Where a few rows hold all of the plain loss, a spike for each would pass for a law.
    per_row = tuning.GAMMA_LEAD_PER_ROW if other.suits_gamma else tuning.RELATIVE_LEAD_PER_ROW
    is_far_ahead = lead > per_row * len(other.data)
    return other if other.relative_error < tuning.LARGEST_RELATIVE_ERROR or is_far_ahead else plain
