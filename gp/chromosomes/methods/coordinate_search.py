"""Random changes to one gene of the best at a time, which solve separable functions quickly."""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gp.chromosomes.numbers import Reals
from gp.engine.genome import Floats
from gp.engine.methods import Memory, Method, Proposal, Situation
from gp.engine.population import Population

_SHORTEST = 0.01  # of the longest step, which is half of a gene's range
_REDRAWN = 0.4  # the share of moves that go anywhere in the range, as from a plateau
_TRIALS_PER_GENE = 100  # without a gain, which end a run


class _Memory(NamedTuple):
    finished: int = 0
    failures: int = 0
    joined: Floats | None = None
    """The best with all the moves that helped in the last round, if several did."""


@dataclass(frozen=True)
class coordinate_search(Method):
    """Moves single genes of the best individual, near and far, and joins the moves that helped.

    It leaves local optima if the genes act independently. It never refines, so it belongs in a
    `portfolio` with a method that does.
    """

    genomes = (Reals,)

    def finished_runs(self, memory: Memory) -> int:
        return _Memory(*memory or ()).finished

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genome, rng, best = cast(Reals, run.problem.genome), run.context.rng, run.best
        rows, loci = np.arange(run.size), rng.integers(genome.length, size=run.size)
        start, trials = best.genes[0], best.genes.repeat(run.size, axis=0)
        low, high = genome.low[loci], genome.high[loci]
        steps = (high - low) / 2 * _SHORTEST ** rng.random(run.size) * rng.choice((-1, 1), run.size)
        blocked = start[loci] == np.where(steps < 0, low, high)
        trials[rows, loci] += np.where(blocked, -steps, steps)
        redrawn = rng.random(run.size) < _REDRAWN
        trials[rows[redrawn], loci[redrawn]] = rng.uniform(low[redrawn], high[redrawn])
        state = _Memory(*memory or ())
        if state.joined is not None:
            trials[-1] = state.joined

        def learn(children: Population) -> Memory:
            ranking, joined = (best + children.without_cases()).ranking, start.copy()
            better = np.flatnonzero(ranking[1:] < ranking[0])
            for row in better[(-ranking[1:][better]).argsort(kind="stable")]:
                joined = np.where(children.genes[row] == start, joined, children.genes[row])
            failures = 0 if len(better) else state.failures + run.size
            if failures >= _most_failures(run):
                return _Memory(state.finished + 1)
            return _Memory(state.finished, failures, joined if len(better) > 1 else None)

        return run.trials(genome.clipped(trials), learn)


def _most_failures(run: Situation) -> float:
    """Half of the run's `patience` is left for a method that refines what this one has found."""
    patience = run.settings["patience"] or math.inf
    return min(_TRIALS_PER_GENE * cast(Reals, run.problem.genome).length, patience * run.size / 2)
