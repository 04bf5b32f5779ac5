"""What operators and evaluators may know about the run."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from gp.engine.evaluation.noise import Instance
from gp.engine.genome import Genome, Indices
from gp.engine.parallel.pool import Pool
from gp.engine.population import Population
from primitives.compiler.jit import clock


class Parents(NamedTuple):
    """The parents of the rows that are being varied."""

    population: Population
    chosen: Indices
    """Each row's index in `population`."""
    crossed: Indices | None = None
    """The rows that have been through crossover since, and so have no fitness."""


@dataclass
class Context:
    """What one generation's operators share. Its randomness derives from seed and generation."""

    genome: Genome
    seed: int | None = None
    generation: int = 0
    progress: float = 0.0
    """The fraction of the budget that is spent, from 0 to 1."""
    n_jobs: int | None = None
    deadline: float = math.inf
    instances: Sequence[Instance] | None = None
    """For a noisy fitness, the instance on which each individual is to be evaluated."""
    pool: Pool | None = None
    """The run's workers. Outside a run, each evaluation opens a pool of its own."""
    first_row: int = 0
    """In a worker, the index of its batch's first row among all that are being evaluated."""
    round: int = 0
    """How many rounds of this generation came before."""
    parents: Parents | None = field(default=None, init=False)
    """For an operator that reads its parents' fitness."""
    chose_everyone: bool = field(default=False, init=False)
    """Whether a toolbox's `select` took each member once, and so has to choose the survivors."""
    _keys_drawn: int = field(default=0, init=False)

    @cached_property
    def rng(self) -> np.random.Generator:
        when = (self.generation, self.round, 0) if self.round else (self.generation,)
        entropy = np.random.SeedSequence(self.seed, spawn_key=when)
        return np.random.Generator(np.random.PCG64(entropy))

    def key(self) -> int:
        """A new seed for the random streams of one kernel call, far cheaper than making `rng`."""
        if self.seed is None:
            return secrets.randbits(63)
        self._keys_drawn += 1
        counter = b"%d %d %d" % (self.seed, self.generation, (self.round << 32) + self._keys_drawn)
        return int.from_bytes(blake2b(counter, digest_size=8).digest()) >> 1

    def untimed(self) -> "Context":
        """A context without the deadline, for work that must be finished."""
        return Context(self.genome, self.seed, self.generation, n_jobs=self.n_jobs, pool=self.pool)

    def out_of_time(self) -> bool:
        return self.deadline < math.inf and clock() >= self.deadline
