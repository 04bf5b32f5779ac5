"""Copying individuals, which is where a loop over Python objects spends its time."""

import copy
from functools import lru_cache
from typing import Any

import numpy as np
from deap.base import Fitness
from deap.gp import PrimitiveTree

_IMMUTABLE = frozenset((bool, int, float, str, type(None), np.bool_, np.int64, np.float64))


def clone(individual: Any) -> Any:
    """What `copy.deepcopy` gives, many times faster for a DEAP tree or a list of plain values."""
    if not is_flat(individual):
        return copy.deepcopy(individual)
    kind = type(individual)
    if kind is list:
        return individual.copy()
    duplicate = list.__new__(kind)
    list.extend(duplicate, individual)
    memo, attributes = {id(individual): duplicate}, duplicate.__dict__
    for name, value in individual.__dict__.items():
        is_fitness = isinstance(value, Fitness)
        attributes[name] = value.__deepcopy__(memo) if is_fitness else copy.deepcopy(value, memo)
    return duplicate


def is_flat(individual: Any) -> bool:
    """Whether it is a list whose copies may share its items, as DEAP's trees do their nodes."""
    kind: type = type(individual)
    copier = _copier(kind)
    if copier is list:
        return _IMMUTABLE.issuperset(map(type, individual))
    return copier is PrimitiveTree.__deepcopy__


@lru_cache(maxsize=64)
def _copier(kind: type) -> Any:
    """The class's `__deepcopy__`, else `list` for a list class without slots, else `None`."""
    plain = issubclass(kind, list) and not hasattr(kind, "__slots__")
    return getattr(kind, "__deepcopy__", list if plain else None)
