"""Benchmarks on bit strings: OneMax, the royal road, deceptive traps and NK landscapes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gp.chromosomes import Bits, two_point
from gp.engine import Problem, checks, mu_plus_lambda
from gp.engine.genome import Genes
from gp.engine.settings import Settings
from gp.problems.domains import BoundBatch, BoundView, bit_strings


def onemax(n: int = 100) -> Problem:
    """Count the ones: every bit helps on its own."""

    def ones(bits: Genes) -> Genes:
        return np.sum(bits, axis=-1)

    return _maximise(f"OneMax of {n} bits", Bits(n), ones, n, {})


def royal_road(blocks: int = 8, size: int = 8) -> Problem:
    """Mitchell, Forrest and Holland's R1: a block of `size` bits scores only when all are 1.

    Args:
        blocks: How many blocks.
        size: The bits in each.
    """
    genome = _in_blocks(blocks, size)

    def whole_blocks(bits: Genes) -> Genes:
        return size * (_ones_by_block(bits, size) == size).sum(axis=-1)

    name = f"Royal road of {blocks} blocks of {size} bits"
    defaults: Settings = {"crossover": two_point(), "population": 200, "generations": 3000}
    return _maximise(name, genome, whole_blocks, genome.length, defaults)


def trap(blocks: int = 10, size: int = 4) -> Problem:
    """Deceptive traps: a block of all ones scores `size`, any other `size - 1` minus its ones.

    Args:
        blocks: How many blocks.
        size: The bits in each.
    """
    genome = _in_blocks(blocks, size)

    def traps(bits: Genes) -> Genes:
        ones = _ones_by_block(bits, size)
        return np.where(ones == size, size, size - 1 - ones).sum(axis=-1)

    name = f"{blocks} deceptive traps of {size} bits"
    defaults: Settings = {"crossover": two_point(), "population": 1000}
    return _maximise(name, genome, traps, genome.length, defaults)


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

    defaults: Settings = {"crossover": two_point(), "survive": mu_plus_lambda(distinct=True)}
    return _maximise(f"NK landscape with N = {n}, K = {k}", genome, mean_term, None, defaults)


def bits_view(bits: Genes) -> dict[str, Any]:
    """Kind "text" with no `target`: `text` holds the bits."""
    return {"kind": "text", "text": "".join(map(str, bits)), "target": None}


def _maximise(
    name: str,
    genome: Bits,
    function: Callable[[Genes], Genes],
    target: int | None,
    defaults: Settings,
) -> Problem:
    domain = bit_strings(genome.length)
    fitness, view = BoundBatch(function, genome, domain), BoundView(bits_view, genome, domain)
    return Problem(genome, fitness, "max", target, name=name, view=view, defaults=defaults)


def _in_blocks(blocks: int, size: int) -> Bits:
    return Bits(checks.whole_number("blocks", blocks, 1) * checks.whole_number("size", size, 1))


def _ones_by_block(bits: Any, size: int) -> Genes:
    return np.reshape(bits, (*np.shape(bits)[:-1], -1, size)).sum(axis=-1)
