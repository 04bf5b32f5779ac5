"""What makes a call on one or two individuals quick, where a run spreads its costs over many."""

from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import shake_128
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from gp.engine.context import Context
from gp.engine.genome import Genes, Genome

_REMEMBERED_GENES = 2**20


class _Digest(ISeedSequence):
    """Mixes a seed in a tenth of the time of NumPy's `SeedSequence`."""

    def __init__(self, seed: int) -> None:
        self._hash = shake_128(seed.to_bytes(8))

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return np.frombuffer(self._hash.digest(8 * n_words), dtype, n_words)


class Call(Context):
    """The context of one call of a toolbox."""

    @cached_property
    def rng(self) -> np.random.Generator:
        entropy: Any = _Digest(self.key())  # NumPy's types name only its own kind
        return np.random.Generator(np.random.PCG64(entropy))


class KnownRows:
    """The rows that lists were unpacked from. Finding one is far quicker than packing it anew."""

    def __init__(self, genome: Genome) -> None:
        self._genome = genome
        self._rows: dict[tuple[Any, ...], Genes] = {}

    def remember(self, individuals: Sequence[Any], genes: Genes) -> None:
        if genes.dtype.kind not in "iuf":  # trees and objects hold parts that can be edited
            return
        if (
            len(self._rows) * (genes.shape[-1] * self._genome.genes_per_element + 64)
            > _REMEMBERED_GENES
        ):
            self._rows = {}
        for place, individual in enumerate(individuals):
            if type(individual) is list:
                try:
                    self._rows[tuple(individual)] = genes[place]
                except TypeError:  # an item is not hashable
                    return

    def packed(self, individuals: Sequence[Any], pack: Callable[[Sequence[Any]], Genes]) -> Genes:
        """What `pack` gives."""
        if self._rows:
            try:
                return np.array([self._rows[tuple(each)] for each in individuals])
            except (KeyError, TypeError):
                pass
        return pack(individuals)
