"""The mutation that tunes the windows of rolling operators."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices
from gp.engine.operators import Mutation
from gp.trees.genome import Trees
from gp.trees.operators.variation import _TreeVariation


@dataclass(frozen=True)
class window_mutation(_TreeVariation, Mutation):
    """One window grows or shrinks by a day or more: about `scale` times its length."""

    scale: float = 0.25
    genomes = (Trees,)

    def __post_init__(self) -> None:
        checks.real_number("scale", self.scale, 0)

    def check_genome(self, genome: Genome) -> None:
        super().check_genome(genome)
        if cast(Trees, genome).vocabulary.window is None:
            raise ValueError(f"{self!r} needs a set with windows, not {cast(Trees, genome).pset!r}")

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        vocabulary, rng = cast(Trees, context.genome).vocabulary, context.rng
        op = cast(int, vocabulary.window)
        are_windows, interval = genes["op"][rows] == op, vocabulary.symbols[op].meaning
        has_one = are_windows.any(axis=1)
        counts = are_windows[has_one].cumsum(axis=1)
        chosen = rows[has_one], (counts > rng.integers(counts[:, -1:])).argmax(axis=1)
        days = genes["value"][chosen]
        steps = rng.normal(0, self.scale * abs(days))
        days += np.copysign(np.floor(abs(steps)) + 1, steps)
        genes["value"][chosen] = days.clip(interval.low, interval.high)
