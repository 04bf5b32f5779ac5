"""Random numbers for kernels: one stream for each child, whichever thread makes it.

An operator draws one `key` from its generation's generator. Its kernel makes a `new_stream()`,
and calls `restart(stream, key, slot)` for each child. The generator is SplitMix64.
"""

import math

import numpy as np
from numpy.typing import NDArray

from primitives.compiler.jit import inner, kernel

Stream = NDArray[np.uint64]

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)


@kernel
def new_stream() -> Stream:
    return np.empty(1, np.uint64)


@inner
def scramble(word: np.uint64) -> np.uint64:
    """A one-to-one map in which every bit of the result depends on every bit of `word`."""
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIX
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIX
    return word ^ (word >> np.uint64(31))


@inner
def restart(stream: Stream, key: int, slot: int) -> None:
    stream[0] = scramble(np.uint64(key) + np.uint64(slot) * _STEP)


@inner
def random_bits(stream: Stream) -> np.uint64:
    stream[0] += _STEP
    return scramble(stream[0])


@inner
def uniform(stream: Stream) -> float:
    """A number from 0 up to, but never, 1."""
    return float(np.int64(random_bits(stream) >> np.uint64(11))) * 2.0**-53


@inner
def below(stream: Stream, count: int) -> int:
    """A whole number from 0 to `count` - 1."""
    return int(uniform(stream) * count)


@inner
def normal(stream: Stream) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(stream)))
    return radius * math.cos(2.0 * math.pi * uniform(stream))
