"""Asks Numba's type inference what a compiled function returns."""

from typing import Any

import numba
from numba import types

SCALAR_TYPES = (types.Integer, types.Float, types.Boolean)


def return_type(function: Any, *arguments: Any) -> Any:
    """For arguments of these Numba types. `None` if its declared signatures do not take them."""
    signature = function.typingctx.resolve_function_type(numba.typeof(function), arguments, {})
    return getattr(signature, "return_type", None)


def shape_of(returned: Any) -> tuple[int, ...] | None:
    """`()` for the type of a number, `(n,)` for a tuple of n numbers, and `None` for any other."""
    if isinstance(returned, types.BaseTuple):
        return (len(returned),) if all(shape_of(each) == () for each in returned) else None
    return () if isinstance(returned, SCALAR_TYPES) else None
