"""Rows of flags, packed 64 to a word."""

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Genes
from primitives.compiler.jit import inner

Words = NDArray[np.uint64]


def to_words(table: Genes) -> Words:
    """Flag `i` of a row is bit `i % 64` of its word `i // 64`. The last word is padded with 0."""
    count, length = table.shape
    padded = np.zeros((count, -(-length // 64) * 8), np.uint8)
    padded[:, : -(-length // 8)] = np.packbits(table, axis=1, bitorder="little")
    return padded.view(np.uint64)


@inner
def count_ones(word: np.uint64) -> int:
    count = 0
    while word:  # the compiler knows this loop, and makes it one instruction
        word &= word - np.uint64(1)
        count += 1
    return count
