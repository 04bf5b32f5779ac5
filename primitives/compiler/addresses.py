"""The two things that kernels do with raw addresses, which Numba has no words for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LOOP_SIGNATURE = types.void(types.CPointer(types.int64), types.int64)
"""`loop(operands, count)`: operands are the addresses of the output and then of each argument."""


@intrinsic
def pointer(_: Any, address: Any, like: Any) -> Any:
    """The memory at `address`, as numbers of the same type as `like`."""
    signature = types.CPointer(like)(types.int64, like)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return signature, generate


@intrinsic
def call_loop(_: Any, loop: Any, operands: Any, count: Any) -> Any:
    """Run the loop at one address on the operands at another."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        emit_call(builder, *arguments)
        return context.get_dummy_value()

    return types.void(types.int64, types.int64, types.int64), generate


def emit_call(builder: Any, loop: Any, operands: Any, count: Any) -> None:
    """Write the instruction behind `call_loop`."""
    kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 2)
    builder.call(builder.inttoptr(loop, kind.as_pointer()), [operands, count])
