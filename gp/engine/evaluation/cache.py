"""The fitness values that a run remembers."""

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gp.engine.genome import Floats, Indices

_CACHE_BYTES = 2**28


class Known(NamedTuple):
    """A cache as it once stood. Entries are only ever added, so this needs no copy."""

    values: dict[Any, Floats]
    size: int

    def items(self) -> Iterator[tuple[Any, Floats]]:
        return islice(self.values.items(), self.size)


class Cache:
    """Fitness values by individual. When it is full it starts again."""

    def __init__(self, known: Known | None = None) -> None:
        self.values: dict[Hashable, Floats] = dict(known.items()) if known else {}

    def known(self) -> Known:
        return Known(self.values, len(self.values))

    def unknown(self, keys: list[Hashable], bytes_each: int) -> Indices:
        """Where each key that has no value yet first stands."""
        if len(self.values) * (bytes_each + 250) > _CACHE_BYTES:
            self.values = {}
        first: dict[Hashable, int] = {}
        for index, key in enumerate(keys):
            if key not in self.values:
                first.setdefault(key, index)
        return np.fromiter(first.values(), np.int64)
