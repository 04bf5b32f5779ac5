"""The types that go with `np.ndarray`, and the ways to lift a scalar function to them."""

from itertools import product

import numpy as np


class Mask:
    """An array of truth values, which is held as zeros and ones."""


class Window(int):
    """A number of days, at least 1. It may also be passed for an `int`."""


LIFTED: dict[type, type] = {float: np.ndarray, bool: Mask}
ELEMENTS = {array: scalar for scalar, array in LIFTED.items()}

_MAX_MIXED_ARITY = 4  # there are 2**arity ways to mix


def lifted_arguments(takes: list[type]) -> list[tuple[type, ...]]:
    """The types with an array in place of each scalar, and then in place of only some."""
    if len(takes) > _MAX_MIXED_ARITY:
        return [tuple(LIFTED[kind] for kind in takes)]
    return list(product(*((LIFTED[kind], kind) for kind in takes)))[:-1]
