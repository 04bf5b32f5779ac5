"""A rare slow path inside a vectorised loop.

LLVM vectorises a branch by computing both sides, and gives up if one calls the C library. But it
does vectorise a call to a function that names vector variants of itself, and a variant is free
to test all its lanes at once and branch.
"""

from collections.abc import Callable

from llvmlite import ir
from numba.core import cgutils

from primitives.compiler.elementary.values import Bits, Real

_REGISTER_WIDTHS = (128, 256, 512)


def with_fallback(
    name: str, quick: Callable[[Real], Real], is_rare: Callable[[Real], Bits], x: Real
) -> Real:
    """Return `quick(x)`, or the C library's function `name` of `x` where `is_rare(x)`."""
    module = x.builder.module

    def define(symbol: str, kind: ir.Type) -> ir.Function:
        function = ir.Function(module, ir.FunctionType(kind, [kind]), symbol)
        function.linkage = "weak_odr"  # kept until the vectoriser runs, though nothing calls it
        for attribute in ("noinline", "nounwind", "readnone"):
            function.attributes.add(attribute)
        argument = Real(ir.IRBuilder(function.append_basic_block()), function.args[0])
        _write_body(name, argument, quick(argument), is_rare(argument))
        return function

    symbol = f"elementary_{name}_{x.suffix}"
    if symbol not in module.globals:
        variants = []
        for lanes in (width // x.width for width in _REGISTER_WIDTHS):
            variant = define(f"{symbol}x{lanes}", ir.VectorType(x.element, lanes))
            variants.append(f"_ZGV_LLVM_N{lanes}v_{symbol}({variant.name})")
        # llvmlite's own `add` accepts no attribute that has a value.
        attribute = f'"vector-function-abi-variant"="{",".join(variants)}"'
        set.add(define(symbol, x.element).attributes, attribute)
    return Real(x.builder, x.builder.call(module.globals[symbol], [x.value]))


def _write_body(name: str, x: Real, result: Real, rare: Bits) -> None:
    """Return `result`, after replacing its rare lanes one by one if there are any."""
    builder = x.builder
    flags = builder.bitcast(rare.value, ir.IntType(x.lanes or 1))
    with builder.if_then(cgutils.is_not_null(builder, flags), likely=False):
        builder.ret(_patched(name, x, result, rare) if x.lanes else x.intrinsic(name).value)
    builder.ret(result.value)


def _patched(name: str, x: Real, result: Real, rare: Bits) -> ir.Value:
    builder = x.builder
    patched = cgutils.alloca_once_value(builder, result.value)
    with (
        cgutils.for_range(builder, cgutils.int32_t(x.lanes)) as lane,
        builder.if_then(builder.extract_element(rare.value, lane.index)),
    ):
        exact = Real(builder, builder.extract_element(x.value, lane.index)).intrinsic(name)
        vector = builder.insert_element(builder.load(patched), exact.value, lane.index)
        builder.store(vector, patched)
    return builder.load(patched)
