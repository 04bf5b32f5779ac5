"""Random changes to one gene of the best at a time, which solve separable functions quickly."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from gp.chromosomes.numbers import Reals
from gp.engine.methods import Memory, Method, Proposal, Situation
from gp.engine.population import Population

_SHORTEST = 0.01  # of the longest step, which is half of a gene's range


@dataclass(frozen=True)
class coordinate_search(Method):
    """Moves single genes of the best individual, near and far, and joins the moves that helped.

    It leaves local optima if the genes act independently. It never refines, so it belongs in a
    `portfolio` with a method that does.
    """

    genomes = (Reals,)

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genome, rng, best = cast(Reals, run.problem.genome), run.context.rng, run.best
        rows, loci = np.arange(run.size), rng.integers(genome.length, size=run.size)
        start, trials = best.genes[0], best.genes.repeat(run.size, axis=0)
        low, high = genome.low[loci], genome.high[loci]
        steps = (high - low) / 2 * _SHORTEST ** rng.random(run.size) * rng.choice((-1, 1), run.size)
        blocked = start[loci] == np.where(steps < 0, low, high)
        trials[rows, loci] += np.where(blocked, -steps, steps)
        if memory is not None:
            trials[-1] = memory

        def learn(children: Population) -> Memory:
            ranking, joined = (best + children.without_cases()).ranking, start.copy()
            better = np.flatnonzero(ranking[1:] < ranking[0])
            for row in better[(-ranking[1:][better]).argsort(kind="stable")]:
                joined = np.where(children.genes[row] == start, joined, children.genes[row])
            return joined if len(better) > 1 else None

        return run.trials(genome.clipped(trials), learn)
