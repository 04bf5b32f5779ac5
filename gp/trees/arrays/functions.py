"""What runs for a node that takes whole arrays."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np

from gp.engine.genome import Floats
from gp.trees.evaluation.evaluator import report_obstacle
from gp.trees.nodes import Integers
from gp.trees.symbols import Symbol
from primitives.arrays.sliding import KERNELS
from primitives.arrays.types import ELEMENTS
from primitives.compiler.addresses import call_loop
from primitives.compiler.jit import int64, kernel
from primitives.compiler.loops import interrupts_deferred, raise_failure

_TILE = 1024


def array_function(symbol: Symbol) -> Callable[..., Any]:
    if symbol.rolling:
        return partial(_rolled, symbol)
    if not symbol.lifted:
        return partial(_own, symbol)
    symbol.scalar.loop(np.float64)
    if symbol.scalar.obstacle and ELEMENTS.keys() >= set(symbol.takes):  # once for all instances
        report_obstacle(symbol)
    places = [at for at, kind in enumerate(symbol.takes) if kind in ELEMENTS]
    return partial(_elementwise, symbol, places)


def read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.view()
        value.flags.writeable = False
    return value


def _contiguous(arrays: Sequence[Any]) -> list[Floats]:
    """Of one shape. Only a terminal's may differ from the inputs'."""
    if len({each.shape for each in arrays}) > 1:
        arrays = np.broadcast_arrays(*arrays)
    return [np.ascontiguousarray(each, np.float64) for each in arrays]


def _elementwise(symbol: Symbol, places: list[int], *arguments: Any) -> Floats:
    """The scalar function's own loop. `places` are those of the arguments that are arrays."""
    arrays = _contiguous([arguments[at] for at in places])
    out, numbers = np.empty(arrays[0].shape), [0.0, *arguments]
    addresses = [out.ctypes.data] + [0] * len(arguments)
    for at, array in zip(places, arrays, strict=True):
        addresses[at + 1], numbers[at + 1] = array.ctypes.data, 0.0
    loop = symbol.scalar.loop(np.float64)
    with interrupts_deferred() if symbol.scalar.obstacle else nullcontext():
        _run_tiles(loop, np.array(addresses), np.array(numbers, np.float64), out.size)
    try:
        raise_failure()
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        if _works_on_arrays(symbol, arguments):
            raise TypeError(
                f"{symbol.label} is given one number at a time, and fails on that. If it needs "
                "whole arrays, annotate its arguments and result as np.ndarray"
            ) from error
        raise
    return out


def _works_on_arrays(symbol: Symbol, arguments: Sequence[Any]) -> bool:
    with suppress(Exception), np.errstate(all="ignore"):
        return np.ndim(symbol.meaning(*map(read_only, arguments))) > 0
    return False


@kernel
def _run_tiles(loop: int, addresses: Integers, numbers: Floats, count: int) -> None:
    """An operand without an address is its number on every row."""
    operands, filled = np.empty(len(addresses), np.int64), np.empty((len(numbers), _TILE))
    for at in range(len(numbers)):
        for row in range(0 if addresses[at] else _TILE):
            filled[at, row] = numbers[at]
    for start in range(0, count, _TILE):
        for at, address in enumerate(addresses):
            operands[at] = address + 8 * start if address else int64(filled[at].ctypes.data)
        call_loop(loop, int64(operands.ctypes.data), min(_TILE, count - start))
    operands[0] = filled.size  # so that neither is freed while only its address is in use


def _rolled(symbol: Symbol, *arguments: Any) -> Floats:
    arrays, days = _contiguous(arguments[:-1]), int(arguments[-1])
    if days < 1:
        raise ValueError(f"{symbol.label} needs a window of at least 1 day, not {days}")
    out = np.empty(arrays[0].shape)
    out[: days - 1] = np.nan
    if days <= len(out):
        tables = [read_only(each.reshape(len(out), -1)) for each in arrays]  # compiled only so
        KERNELS[str(symbol.rolling)](*tables, days, out.reshape(len(out), -1))
    return out


def _own(symbol: Symbol, *arguments: Any) -> Any:
    """Its arguments are read-only, as other nodes and programs may share them."""
    with np.errstate(all="ignore"):
        result = symbol.meaning(*map(read_only, arguments))
    if symbol.gives is float and np.ndim(result):
        raise TypeError(f"{symbol.label} gives an array, so annotate its result as np.ndarray")
    if symbol.gives is not np.ndarray:
        return result
    result, shape = np.asarray(result), arguments[symbol.takes.index(np.ndarray)].shape
    if result.shape != shape or result.dtype.kind not in "biuf":
        raise ValueError(
            f"{symbol.label} must give numbers in the shape that it is given, {shape}, not "
            f"{result.dtype} in {result.shape}: pad the first days with NaN, or use np.broadcast_to"
        )
    return np.ascontiguousarray(result, np.float64)
