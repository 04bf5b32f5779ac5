"""The fitness cache of a problem with `cache=True`."""

from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from gp.engine.genome import Floats, Indices

_CACHE_BYTES = 2**28


class CacheSnapshot(NamedTuple):
    """A cache's first `size` entries. Entries are only ever added, so this needs no copy."""

    values: dict[Any, Floats]
    size: int

    def items(self) -> Iterator[tuple[Any, Floats]]:
        return islice(self.values.items(), self.size)


class Cache:
    """Fitness values by individual. It is emptied when it is full."""

    def __init__(self, snapshot: CacheSnapshot | None = None) -> None:
        self.values: dict[Hashable, Floats] = dict(snapshot.items()) if snapshot else {}

    def snapshot(self) -> CacheSnapshot:
        return CacheSnapshot(self.values, len(self.values))

    def misses(self, keys: list[Hashable], bytes_each: int) -> Indices:
        """The index of the first occurrence of each key that is not cached."""
        if len(self.values) * (bytes_each + 250) > _CACHE_BYTES:
            self.values = {}
        first: dict[Hashable, int] = {}
        for index, key in enumerate(keys):
            if key not in self.values:
                first.setdefault(key, index)
        return np.fromiter(first.values(), np.int64)
