"""Fitness landscapes on bit strings that show when a genetic algorithm works."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gp.chromosomes import Bits, two_point
from gp.engine import Problem, batch, checks, mu_plus_lambda
from gp.engine.genome import Genes


def onemax(n: int = 100) -> Problem:
    """Count the ones: every bit helps on its own."""

    def ones(bits: Genes) -> Genes:
        return np.sum(bits, axis=-1)

    return Problem(Bits(n), batch(ones), "max", n, name=f"OneMax of {n} bits", view=bits_view)


def royal_road(blocks: int = 8, size: int = 8) -> Problem:
    """Mitchell, Forrest and Holland's R1: a block of `size` bits scores only when all are 1.

    Args:
        blocks: How many blocks.
        size: The bits in each.
    """
    genome = _in_blocks(blocks, size)

    def whole_blocks(bits: Genes) -> Genes:
        return size * (_ones_by_block(bits, size) == size).sum(axis=-1)

    return Problem(
        genome,
        batch(whole_blocks),
        "max",
        genome.length,
        name=f"Royal road of {blocks} blocks of {size} bits",
        view=bits_view,
        defaults={"crossover": two_point(), "population": 200, "generations": 3000},
    )


def trap(blocks: int = 10, size: int = 4) -> Problem:
    """Deceptive traps: a block of all ones scores `size`, any other `size - 1` less its ones.

    Args:
        blocks: How many blocks.
        size: The bits in each.
    """
    genome = _in_blocks(blocks, size)

    def traps(bits: Genes) -> Genes:
        ones = _ones_by_block(bits, size)
        return np.where(ones == size, size, size - 1 - ones).sum(axis=-1)

    return Problem(
        genome,
        batch(traps),
        "max",
        genome.length,
        name=f"{blocks} deceptive traps of {size} bits",
        view=bits_view,
        defaults={"crossover": two_point(), "population": 1000},
    )


def nk(n: int = 32, k: int = 3, seed: int = 0) -> Problem:
    """Kauffman's NK: the mean of `n` random terms, each set by a bit and the next `k` in a ring.

    Args:
        n: How many bits.
        k: How many further bits each term depends on, up to 16.
        seed: Chooses the landscape.
    """
    genome = Bits(n)
    k = checks.whole_number("k", k, 0, min(n - 1, 16))
    terms = np.random.default_rng(checks.whole_number("seed", seed)).random((n, 2 ** (k + 1)))

    def mean_term(bits: Any) -> Genes:
        ring = np.take(bits, np.arange(n + k), axis=-1, mode="wrap")
        patterns = sliding_window_view(ring, k + 1, axis=-1) @ (1 << np.arange(k + 1))
        return terms[np.arange(n), patterns].mean(axis=-1)

    return Problem(
        genome,
        batch(mean_term),
        "max",
        name=f"NK landscape with N = {n}, K = {k}",
        view=bits_view,
        defaults={"crossover": two_point(), "survive": mu_plus_lambda(distinct=True)},
    )


def bits_view(bits: list[int]) -> dict[str, Any]:
    """Kind "text" with no `target`: `text` holds the bits."""
    return {"kind": "text", "text": "".join(map(str, bits)), "target": None}


def _in_blocks(blocks: int, size: int) -> Bits:
    return Bits(checks.whole_number("blocks", blocks, 1) * checks.whole_number("size", size, 1))


def _ones_by_block(bits: Any, size: int) -> Genes:
    return np.reshape(bits, (*np.shape(bits)[:-1], -1, size)).sum(axis=-1)
