"""Evaluating a generation with a Python fitness on worker processes, in batches."""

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

_MIN_SECONDS = 0.05  # a shorter batch is not worth a message
_MAX_SECONDS = 1.0  # Ctrl-C or a lost worker loses no more than this, or one call
_BATCHES_PER_WORKER = 4  # so that a worker that finishes early finds more to do


class _Batch(NamedTuple):
    genes: Genes
    scores: Scores
    context: Context
    """Without its genome, which is sent once for all batches."""
    ends_at: float
    """The deadline by `time.time`, the only clock that machines share."""
    first: bool


class _BatchResult(NamedTuple):
    scores: Scores
    complete: bool
    seconds: float
    failure: CapturedError | None
    edited: dict[int, Any]
    """The individuals that the fitness has edited, by row, for a genome that keeps those."""


class BatchDispatcher:
    """Cuts a generation into batches, sized by how long earlier fitness calls took."""

    def __init__(self) -> None:
        self._seconds_each = _MAX_SECONDS / 8

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return BatchDispatcher, ()  # a timing in the pickle would defeat the workers' cache

    def score(
        self, scorer: "Scorer", genes: Genes, scores: Scores, context: Context, workers: int
    ) -> None:
        results: list[_BatchResult] = []

        def receive(result: _BatchResult) -> None:
            if not results or results[-1].complete:  # scores are kept only up to a gap
                for row, individual in result.edited.items():
                    batches[len(results)].genes[row] = individual
                results.append(result)
                scores.extend(result.scores)
            if result.failure:
                raise result.failure.error

        ends_at = time.time() + context.deadline - clock()
        batches: list[_Batch] = []
        for part in self._slices(len(genes), workers):
            own = replace(context, genome=None, n_jobs=1, pool=None)  # type: ignore[arg-type]
            own.first_row = part.start
            own.instances = context.instances and context.instances[part]
            batches.append(_Batch(genes[part], scores.blank(), own, ends_at, not batches))
        with nullcontext(context.pool) if context.pool else closing(Pool(context.n_jobs)) as pool:
            map_on_workers(_score_batch, (scorer, context.genome), batches, pool, receive)
        if calls := sum(result.scores.count for result in results):
            self._seconds_each = sum(result.seconds for result in results) / calls

    def _slices(self, count: int, workers: int) -> list[slice]:
        """Equally many for each worker, the larger ones first, so that all finish together."""
        seconds = self._seconds_each * count / workers
        each = max(min(seconds // _MIN_SECONDS, _BATCHES_PER_WORKER), seconds / _MAX_SECONDS, 1)
        batches = min(count, workers * math.ceil(each))
        size, larger = divmod(count, max(batches, 1))
        edges = [index * size + min(index, larger) for index in range(batches + 1)]
        return list(map(slice, edges, edges[1:]))


def _score_batch(shared: tuple["Scorer", Genome], batch: _Batch) -> _BatchResult:
    scorer, genome = shared
    started, failure = clock(), None
    before = batch.genes.copy() if genome.keeps_edits else None
    context = replace(batch.context, genome=genome, deadline=started + batch.ends_at - time.time())
    try:
        if batch.first or not context.out_of_time():
            scorer.run(batch.genes, batch.scores, context)
    except Exception as error:
        failure = CapturedError(error)
    complete = batch.scores.count == len(batch.genes)
    edited = {}
    if before is not None:
        rows = np.arange(len(before))
        edited = {row: batch.genes[row] for row in rows[genome.changed(batch.genes, before, rows)]}
    return _BatchResult(batch.scores, complete, clock() - started, failure, edited)
