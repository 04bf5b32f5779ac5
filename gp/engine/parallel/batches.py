"""Scoring one generation with a Python fitness on several workers."""

import math
import time
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.evaluation.scores import Scores
from gp.engine.genome import Genes, Genome
from gp.engine.parallel.pool import Pool
from gp.engine.parallel.workers import CapturedError, map_on_workers
from primitives.compiler.jit import clock

if TYPE_CHECKING:
    from gp.engine.evaluation.fitness import Scorer

_SHORT_SHARE = 0.05  # seconds; less work than this does not repay a message
_LONG_SHARE = 1.0  # Ctrl-C or a lost worker loses no more than this, or one call
_SHARES_PER_WORKER = 4  # so that a worker that finishes early finds more to do


class _Share(NamedTuple):
    genes: Genes
    scores: Scores
    context: Context
    """Without its genome, which all shares have in common."""
    ends_at: float
    """The deadline as a time of day, which is all that two machines can agree on."""
    first: bool


class _Outcome(NamedTuple):
    scores: Scores
    complete: bool
    seconds: float
    failure: CapturedError | None
    edited: dict[int, Any]
    """The individuals that the fitness has edited, by row, for a genome that keeps those."""


class Sharer:
    """Cuts a generation into shares by how long its calls took before."""

    def __init__(self) -> None:
        self._seconds_each = _LONG_SHARE / 8

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Sharer, ()  # a timing would make each pickle differ, and workers unpack it anew

    def score(
        self, scorer: "Scorer", genes: Genes, scores: Scores, context: Context, workers: int
    ) -> None:
        outcomes: list[_Outcome] = []

        def receive(outcome: _Outcome) -> None:
            if not outcomes or outcomes[-1].complete:  # scores after a gap have no place
                for row, individual in outcome.edited.items():
                    shares[len(outcomes)].genes[row] = individual
                outcomes.append(outcome)
                scores.extend(outcome.scores)
            if outcome.failure:
                raise outcome.failure.error

        ends_at = time.time() + context.deadline - clock()
        shares: list[_Share] = []
        for part in self._parts(len(genes), workers):
            own = replace(context, genome=None, n_jobs=1, pool=None)  # type: ignore[arg-type]
            own.first_slot = part.start
            own.instances = context.instances and context.instances[part]
            shares.append(_Share(genes[part], scores.blank(), own, ends_at, not shares))
        with nullcontext(context.pool) if context.pool else closing(Pool(context.n_jobs)) as pool:
            map_on_workers(_score_share, (scorer, context.genome), shares, pool, receive)
        if calls := sum(outcome.scores.count for outcome in outcomes):
            self._seconds_each = sum(outcome.seconds for outcome in outcomes) / calls

    def _parts(self, count: int, workers: int) -> list[slice]:
        """As many for each worker, the larger ones first, so that all finish together."""
        seconds = self._seconds_each * count / workers
        each = max(min(seconds // _SHORT_SHARE, _SHARES_PER_WORKER), seconds / _LONG_SHARE, 1)
        pieces = min(count, workers * math.ceil(each))
        size, larger = divmod(count, max(pieces, 1))
        edges = [piece * size + min(piece, larger) for piece in range(pieces + 1)]
        return list(map(slice, edges, edges[1:]))


def _score_share(shared: tuple["Scorer", Genome], share: _Share) -> _Outcome:
    scorer, genome = shared
    started, failure = clock(), None
    before = share.genes.copy() if genome.keeps_edits else None
    context = replace(share.context, genome=genome, deadline=started + share.ends_at - time.time())
    try:
        if share.first or not context.out_of_time():
            scorer.run(share.genes, share.scores, context)
    except Exception as error:
        failure = CapturedError(error)
    complete = share.scores.count == len(share.genes)
    edited = {}
    if before is not None:
        rows = np.arange(len(before))
        edited = {row: share.genes[row] for row in rows[genome.changed(share.genes, before, rows)]}
    return _Outcome(share.scores, complete, clock() - started, failure, edited)
