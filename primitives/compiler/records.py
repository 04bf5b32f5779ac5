"""Records at raw addresses, for compiled functions that call each other through pointers."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def record_at(_: Any, address: Any, dtype: Any) -> Any:
    """The record of this NumPy `dtype` that lies at `address`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(dtype.dtype))

    return dtype.dtype(types.int64, dtype), generate
