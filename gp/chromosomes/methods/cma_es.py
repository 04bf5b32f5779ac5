"""CMA-ES with restarts, in large and small populations by turns (after BIPOP: Hansen 2009).

A large population smooths over local optima, so it searches around the best. Where that fails, the
optima have no common trend, and many small searches from random starts do better.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from gp.chromosomes.methods.box import into_bounds, out_of_bounds
from gp.chromosomes.methods.descent import Descent, usual_size
from gp.chromosomes.methods.gaussian import Gaussian
from gp.chromosomes.numbers import Reals
from gp.engine.genome import Floats
from gp.engine.methods import Memory, Method, Proposal, Situation, Standing, standing, standings
from gp.engine.population import Population

_SIGMA = 0.2  # of each gene's range, as are the next two
_REFINING_SIGMA = 0.003
_LARGE_SIGMAS = (0.1, 0.01, 0.05, 0.2)
_FIRST_LARGE = 12  # times the usual population
_GROWTH = 1.3
_MOST_GROWTHS = 12
_SMALL_EVALUATIONS = 1000  # for each gene and each large run so far, after one that failed
_LEAST_GAIN = 1e-6  # of a cost; a run that gains less has found the same optimum again

_NONE = np.empty((0, 2))


class _Restarts(NamedTuple):
    finished: int = 0
    large: int = 0
    """How many of the finished runs were large."""
    credit: int = 0
    """The evaluations that small runs may make before the next large one."""
    to_beat: Standing | None = None
    """During a large run, the standing that would make it a success."""


class _Memory(NamedTuple):
    restarts: _Restarts = _Restarts()
    descent: Descent | None = None
    best: Standing = (math.inf, math.inf)
    """Of all that it has scored or refined."""
    normals: Floats = _NONE
    """A sample that takes several rounds, being larger than the population."""
    scored: Floats = _NONE
    """The standings of as much of that as has been scored."""


@dataclass(frozen=True)
class cma_es(Method):
    """The covariance matrix adaptation evolution strategy, with restarts.

    It learns how the genes depend on each other, so neither rotation nor scaling slows it. It
    restarts with large and small populations, and refines a better individual from elsewhere.
    """

    genomes = (Reals,)

    def finished_runs(self, memory: Memory) -> int:
        return _Restarts(*memory[0]).finished if memory else 0

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genome, state = cast(Reals, run.problem.genome), _Memory(*memory or ())
        if state.descent is None or (run.starts_generation and _is_overtaken(state, run)):
            state = _restarted(_Restarts(*state.restarts), state.best, genome, run)
        assert state.descent is not None
        descent = Descent(Gaussian(*state.descent[0]), *state.descent[1:])
        normals = state.normals if len(state.scored) else descent.sample(run.context.key())
        points = descent.gaussian.points(normals[len(state.scored) :][: run.size])

        def learn(children: Population) -> Memory:
            best, restarts = min(state.best, standing(children)), _Restarts(*state.restarts)
            scored = np.concatenate((state.scored, standings(children)))
            if len(scored) < descent.size:
                return _Memory(restarts, descent, best, normals, scored)
            restarts = restarts._replace(credit=restarts.credit - descent.size)
            if later := descent.continued(normals, scored, standing(run.front)):
                return _Memory(restarts, later, best)
            return _Memory(_after_run(restarts, best, genome.length), None, best)

        return run.trials(into_bounds(points, genome), learn)


def _is_overtaken(state: _Memory, run: Situation) -> bool:
    """Whether a better individual has come from elsewhere, and a restart has hardly begun."""
    assert state.descent is not None
    gaussian, size, *_ = state.descent
    is_young = Gaussian(*gaussian).updates * size < run.size
    return is_young and _Restarts(*state.restarts).finished > 0 and standing(run.best) < state.best


def _restarted(restarts: _Restarts, own: Standing, genome: Reals, run: Situation) -> _Memory:
    start, best = run.best.genes[0], standing(run.best)
    size, to_beat = usual_size(genome.length), None
    if not restarts.finished:
        sigma = _SIGMA
    elif best < own:
        sigma, own = _REFINING_SIGMA, best
    elif restarts.credit > 0:
        start, sigma = genome.create(1, run.context)[0], _SIGMA * 0.1 ** run.context.rng.random()
    else:
        size = int(size * _FIRST_LARGE * _GROWTH ** min(restarts.large, _MOST_GROWTHS))
        sigma = _LARGE_SIGMAS[restarts.large % len(_LARGE_SIGMAS)]
        to_beat = best[0], best[1] - _LEAST_GAIN * abs(best[1])
    gaussian = Gaussian.around(out_of_bounds(start, genome), genome.high - genome.low, sigma)
    return _Memory(restarts._replace(to_beat=to_beat), Descent(gaussian, size), own)


def _after_run(restarts: _Restarts, best: Standing, n: int) -> _Restarts:
    finished, large, credit, to_beat = restarts
    if to_beat is None:
        return _Restarts(finished + 1, large, credit)
    credit = 1 if best < to_beat else _SMALL_EVALUATIONS * n * (large + 1)
    return _Restarts(finished + 1, large + 1, credit)
