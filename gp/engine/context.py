"""What operators and evaluators may know about the run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gp.engine.genome import Genome
from gp.engine.noise import Instance
from gp.engine.pool import Pool
from primitives.jit import clock


@dataclass
class Context:
    """One generation's view of the run. All its randomness comes from seed and generation."""

    genome: Genome
    seed: int | None = None
    generation: int = 0
    progress: float = 0.0
    """The share of the budget that is spent, from 0 to 1."""
    n_jobs: int | None = None
    deadline: float = math.inf
    instances: Sequence[Instance] | None = None
    """For a noisy fitness, what each individual that is being scored is to meet."""
    pool: Pool | None = None
    """The run's workers. Outside a run, each call finds its own."""
    first_slot: int = 0
    """In a worker, where its share begins among all the individuals that are being scored."""

    @cached_property
    def rng(self) -> np.random.Generator:
        entropy = np.random.SeedSequence(self.seed, spawn_key=(self.generation,))
        return np.random.Generator(np.random.PCG64(entropy))

    def key(self) -> int:
        """A fresh key for the streams of one kernel call."""
        return int(self.rng.bit_generator.random_raw()) >> 1

    def untimed(self) -> "Context":
        """For work that must be finished, however long it takes."""
        return Context(self.genome, self.seed, self.generation, n_jobs=self.n_jobs, pool=self.pool)

    def out_of_time(self) -> bool:
        return self.deadline < math.inf and clock() >= self.deadline
