"""Copying individuals, which is where a loop over Python objects spends its time."""

import copy
from typing import Any

_IMMUTABLE = frozenset((bool, int, float, str))


def clone(individual: Any) -> Any:
    """A deep copy, made many times faster for a list of plain values."""
    kind = type(individual)
    if (
        not isinstance(individual, list)
        or hasattr(kind, "__deepcopy__")
        or hasattr(kind, "__slots__")
        or not _IMMUTABLE.issuperset(map(type, individual))
    ):
        return copy.deepcopy(individual)
    twin = list.__new__(kind)
    list.extend(twin, individual)
    if kind is not list:
        vars(twin).update(copy.deepcopy(vars(individual), {id(individual): twin}))
    return twin
