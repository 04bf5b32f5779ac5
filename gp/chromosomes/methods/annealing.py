"""Simulated annealing of permutations, in several chains that restart near the best.

The temperature follows a rate of uphill moves, so the fitness may have any scale.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gp.chromosomes.operators.permutation_mutation import MOVES, move_genes
from gp.chromosomes.permutation import Permutation
from gp.engine.genome import Floats, Indices
from gp.engine.methods import Memory, Method, Proposal, Situation, standings
from gp.engine.population import Population
from gp.engine.utils.streams import Stream, below, new_stream, restart, uniform
from primitives.compiler.jit import inner, kernel

_LEAST_NEIGHBOURS = 12  # that a chain tries in a round
_KICKS = 4  # the random moves from the best to a chain's new start
_COOLING = 0.03  # the step of the temperature's logarithm
# These three count evaluations, in units of the squared length.
_PER_UPHILL_MOVE = 0.2
_PER_CHAIN = 10
_PATIENCE = 8

_REACHES = 3  # a kind of move is a move over a short, middling or long distance
_REMEMBERED_GAINS = 300
_LEAST_CHANCE = 0.005

_VIOLATION, _COST, _LOWEST_VIOLATION, _LOWEST_COST, _TEMPERATURE, _IDLE = range(6)


class _Memory(NamedTuple):
    genes: Indices
    chains: Floats
    """Each one's standing, its best since it started, its temperature, and its calls since that."""
    counts: Floats
    """How often each kind of move was tried, and how often it gained."""
    evaluations: int


@dataclass(frozen=True)
class simulated_annealing(Method):
    """A local search by insertion, swap and inversion, which favours the moves that pay.

    It steps to the best of a few neighbours, now and then uphill, and restarts near the best.
    """

    genomes = (Permutation,)

    def propose(self, memory: Memory, run: Situation) -> Proposal:
        genes, chains, counts, evaluations = memory or _start(run)
        n, key = genes.shape[1], run.context.key()
        neighbours = min(run.size, max(_LEAST_NEIGHBOURS, n // 4))
        if len(genes) < min(run.size // neighbours, evaluations / (_PER_CHAIN * n * n)):
            genes, chains = (np.concatenate((each, each[-1:])) for each in (genes, chains))
            chains[-1, _IDLE] = np.inf
        if chains[stalest := chains[:, _IDLE].argmax(), _IDLE] > _PATIENCE * n * n:
            genes, chains = genes.copy(), chains.copy()
            genes[stalest] = run.best.genes[0]
            for _ in range(_KICKS):
                _move_rows(genes[stalest : stalest + 1], counts, run.context.key(), np.arange(1))
            chains[stalest, :_TEMPERATURE], chains[stalest, _IDLE] = np.inf, 0
        trials = genes.repeat(neighbours, axis=0)
        kinds = np.empty(len(trials), np.int64)
        _move_rows(trials, counts, key, kinds)

        def learn(children: Population) -> Memory:
            later = _Memory(genes.copy(), chains.copy(), counts.copy(), evaluations + len(trials))
            _step(*later[:3], children.genes, standings(children), kinds, run.context.key())
            return later

        return run.trials(trials, learn)


def _start(run: Situation) -> _Memory:
    best, counts = run.best, np.ones((2, MOVES * _REACHES)) * [[10], [1]]
    return _Memory(best.genes, np.append(np.tile(standings(best), 2), [0, 0])[None], counts, 0)


@inner
def _chance(counts: Floats, kind: int, n: int) -> float:
    """Unnormalised. The short moves are few, so they soon repeat."""
    return (counts[1, kind] / counts[0, kind]) ** 1.5 * (n / 8 if kind % _REACHES else 1)


@inner
def _distance(reach: int, n: int, stream: Stream) -> int:
    far = max(3, n // 4)
    if reach == 2:  # the lesser of two draws makes all such pairs of places equally likely
        distance = far + min(below(stream, n - far), below(stream, n - far))
    else:
        distance = 3 + below(stream, far - 3) if reach else 1 + below(stream, 2)
    return max(0, min(distance, n - 1))


@kernel
def _move_rows(genes: Indices, counts: Floats, key: int, kinds: Indices) -> None:
    stream, n, total = new_stream(), genes.shape[1], 0.0
    restart(stream, key, 0)
    chances = np.empty(counts.shape[1])
    for kind in range(len(chances)):
        chances[kind] = _chance(counts, kind, n)
        total += chances[kind]
    least = _LEAST_CHANCE * total
    for row in range(len(genes)):
        draw, kind = uniform(stream) * (total + least * len(chances)), 0
        while kind + 1 < len(chances) and draw > chances[kind] + least:
            draw, kind = draw - chances[kind] - least, kind + 1
        distance = _distance(kind % _REACHES, n, stream)
        first, kinds[row] = below(stream, n - distance), kind
        move_genes(genes[row], first, first + distance, uniform(stream) < 0.5, kind // _REACHES)


@inner
def _rise(standing: Floats, violation: float, cost: float) -> float:
    """How much worse `standing` is. A change of violation outweighs any change of cost."""
    if standing[0] != violation:
        return math.copysign(np.inf, standing[0] - violation)
    return standing[1] - cost if standing[1] != cost else 0.0


@kernel
def _step(
    genes: Indices,
    chains: Floats,
    counts: Floats,
    trials: Indices,
    scored: Floats,
    kinds: Indices,
    key: int,
) -> None:
    """Move each chain to the best of its neighbours, if the Metropolis rule allows."""
    stream, neighbours, n = new_stream(), len(trials) // len(genes), genes.shape[1]
    restart(stream, key, 0)
    for number in range(len(genes)):
        chain, best = chains[number], number * neighbours
        for row in range(best, best + neighbours):
            if _rise(scored[row], scored[best, 0], scored[best, 1]) < 0:
                best = row
            gained = _rise(scored[row], chain[_VIOLATION], chain[_COST]) < 0
            counts[0, kinds[row]] += 1
            counts[1, kinds[row]] += gained
            for kind in range(counts.shape[1] if gained else 0):
                counts[0, kind] += (10 - counts[0, kind]) / _REMEMBERED_GAINS
                counts[1, kind] += (0.01 - counts[1, kind]) / _REMEMBERED_GAINS
        rise = _rise(scored[best], chain[_VIOLATION], chain[_COST])
        if chain[_TEMPERATURE] == 0 and 0 < rise < np.inf:
            chain[_TEMPERATURE] = rise / 10
        accepted = rise <= -chain[_TEMPERATURE] * math.log(1 - uniform(stream))
        if accepted:
            chain[_VIOLATION], chain[_COST] = scored[best, 0], scored[best, 1]
            for locus in range(n):
                genes[number, locus] = trials[best, locus]
        if rise >= 0:
            wanted = min(0.2, neighbours / (_PER_UPHILL_MOVE * n * n))
            change = math.exp(_COOLING * (wanted - (accepted and rise > 0)))
            chain[_TEMPERATURE] = min(chain[_TEMPERATURE] * change, 1e300)
        chain[_IDLE] += neighbours
        if _rise(chain, chain[_LOWEST_VIOLATION], chain[_LOWEST_COST]) < 0:
            chain[_LOWEST_VIOLATION], chain[_LOWEST_COST] = chain[_VIOLATION], chain[_COST]
            chain[_IDLE] = 0
