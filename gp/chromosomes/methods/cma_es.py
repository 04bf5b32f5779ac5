"""CMA-ES with restarts, in large and small populations by turns (BIPOP: Hansen 2009)."""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gp.chromosomes.methods.box import into_bounds, out_of_bounds
from gp.chromosomes.methods.gaussian import Gaussian
from gp.chromosomes.methods.penalty import penalised
from gp.chromosomes.numbers import Reals
from gp.engine.genome import Floats
from gp.engine.methods import Memory, Method, Proposal, Situation, standing, standings
from gp.engine.population import Population

_SIGMA = 0.2  # of each gene's range, as are the next two
_REFINING_SIGMA = 0.003
_RESTORING_SIGMA = 1e-9
_SMALL_SHARE = 0.3  # the evaluations of small populations, for each one of large populations
_FIRST_LARGE = 16  # times the usual population
_GROWTH = 1.4
_MOST_GROWTHS = 9
_LARGE_SIGMAS = (0.1, 0.01, 0.2)
_HOPELESS_SAMPLES = 10
_RESOLUTION = 1e-12  # of a cost; a run whose costs differ by less has converged
_HOPELESS = 0.03  # so has one whose costs differ by this share of their lag behind the best


class _Run(NamedTuple):
    """One descent, from a start to convergence."""

    gaussian: Gaussian
    size: int
    """Of a sample."""
    large: bool = False
    restoring: bool = False
    """Whether it only looks for a feasible point, where an earlier run ended just outside."""
    weight: float = 0.0
    """Of the penalty."""
    costs: tuple[float, ...] = ()
    """The least penalised cost of each of the latest samples."""
    lowest: float = math.inf
    """The lowest median of a sample."""
    lowest_at: int = 0


class _Memory(NamedTuple):
    run: _Run | None
    normals: Floats
    """The sample, which takes several rounds if it is larger than the population."""
    scored: Floats
    """The standings of as much of it as has been scored."""
    best: tuple[float, float] = (math.inf, math.inf)
    """The best standing that it has found or started from."""
    finished: int = 0
    large_runs: int = 0
    credit: float = 0.0
    """The evaluations that small populations are owed."""


@dataclass(frozen=True)
class cma_es(Method):
    """The covariance matrix adaptation evolution strategy, with restarts.

    It learns how the genes depend on each other, so neither rotation nor scaling slows it. Each
    restart has a larger or a smaller population, and a better individual from elsewhere is refined.
    """

    genomes = (Reals,)

    def finished_runs(self, memory: Memory) -> int:
        return _Memory(*memory).finished if memory else 0

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genome, empty = cast(Reals, run.problem.genome), np.empty((0, 2))
        state = _Memory(*memory) if memory else _Memory(None, empty, empty)
        if state.run is None or (run.starts_generation and _is_overtaken(state, run)):
            state = _restarted(state, genome, run)
        assert state.run is not None
        descent = _Run(Gaussian(*state.run[0]), *state.run[1:])
        normals = state.normals
        if not len(state.scored):
            normals = descent.gaussian.normals(descent.size, run.context.key())
            if descent.large:  # opposite pairs make a large population contract sooner
                normals[1::2] = -normals[:-1:2]
        points = descent.gaussian.points(normals[len(state.scored) :][: run.size])

        def learn(children: Population) -> Memory:
            scored = np.concatenate((state.scored, standings(children)))
            best = min(state.best, *map(tuple, scored.tolist()))
            if len(scored) < descent.size:
                return state._replace(normals=normals, scored=scored, best=best)
            credit = state.credit + descent.size * (_SMALL_SHARE if descent.large else -1)
            later = _continued(descent, normals, scored, standing(run.front))
            finished = state.finished + (later is None)
            large_runs = state.large_runs + (later is None and descent.large)
            return _Memory(later, empty, empty, best, finished, large_runs, credit)

        return run.trials(into_bounds(points, genome), learn)


def _is_overtaken(state: _Memory, run: Situation) -> bool:
    """Whether a better individual has come from elsewhere, and the run has hardly begun."""
    assert state.run is not None
    gaussian, count, *_ = state.run
    is_young = Gaussian(*gaussian).updates * count < run.size
    return is_young and state.finished > 0 and standing(run.best) < state.best


def _restarted(state: _Memory, genome: Reals, run: Situation) -> _Memory:
    best, count = run.best, 4 + int(3 * math.log(genome.length))
    start, large = best.genes[0], False
    if not state.finished:
        sigma = _SIGMA
    elif standing(best) < state.best:
        sigma, state = _REFINING_SIGMA, state._replace(best=standing(best))
    elif state.credit > 0:
        start, sigma = genome.create(1, run.context)[0], _SIGMA * 0.1 ** run.context.rng.random()
    else:
        count, large = (
            int(count * _FIRST_LARGE * _GROWTH ** min(state.large_runs, _MOST_GROWTHS)),
            True,
        )
        sigma = _LARGE_SIGMAS[state.large_runs % len(_LARGE_SIGMAS)]
    gaussian = Gaussian.around(out_of_bounds(start, genome), genome.high - genome.low, sigma)
    descent = _Run(gaussian, count, large)
    return state._replace(run=descent, scored=np.empty((0, 2)))


def _continued(
    run: _Run, normals: Floats, scored: Floats, best: tuple[float, float]
) -> _Run | None:
    """The run after a whole sample, or `None` if it is over."""
    costs, weight = (scored[:, 0], 0.0) if run.restoring else penalised(scored, run.weight)
    order = costs.argsort(kind="stable")
    gaussian, ranked = run.gaussian.updated(normals[order]), costs[order].tolist()
    window, median = 10 + 30 * normals.shape[1] // run.size, ranked[run.size // 2]
    recent = (*run.costs[-window:], ranked[0])
    lowest = run.lowest, run.lowest_at
    if median < run.lowest or weight > run.weight:
        lowest = median, run.gaussian.updates
    later = _Run(gaussian or run.gaussian, *run[1:4], weight, recent, *lowest)
    stalled = gaussian is None or gaussian.updates - later.lowest_at > 100 + window
    if run.restoring:
        return None if stalled or ranked[0] == 0 else later
    lag = 0.0 if best[0] else min(recent) - best[1]
    settled = _within(recent, window, median, _RESOLUTION * abs(median))
    settled |= lag > 0 and _within(recent, _HOPELESS_SAMPLES, median, _HOPELESS * lag)
    if not (stalled or settled or _degenerate(later.gaussian)):
        return later
    if scored[order[0], 0] and lag <= 0:
        start = Gaussian.around(later.gaussian.mean, later.gaussian.scale, _RESTORING_SIGMA)
        return _Run(start, run.size, restoring=True)
    return None


def _within(costs: tuple[float, ...], count: int, median: float, tolerance: float) -> bool:
    """Whether the last `count` costs and the median are that close, or are all infinite."""
    last = costs[-count:]
    return len(last) == count and not max(median, *last) - min(last) > tolerance


def _degenerate(gaussian: Gaussian) -> bool:
    """Whether its steps are lost in rounding, or have grown far beyond the bounds."""
    deviations, scale = gaussian.deviations, gaussian.scale
    lost = deviations * scale <= 1e-15 * abs(gaussian.mean) + 1e-20 * scale
    return bool(lost.all()) or not deviations[scale > 0].max() < 100
