"""The general case of a call: arrays on the tape, and anything else in the interpreter."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.trees.arrays.inputs import as_inputs, labelled_like
from gp.trees.evaluation.interpreter import interpret
from gp.trees.nodes import Nodes
from gp.trees.structure import parts
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.loops import InexactInteger
from primitives.scalar_function import coerce

_MAX_STACKED = 32_768  # numbers copied into one table; more are quicker read in place


def run_on_any(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    """The program's result for single values, or its results for arrays."""
    if vocabulary.arrays:
        result = interpret(row, vocabulary, as_inputs(inputs, vocabulary))
        is_array = isinstance(result, np.ndarray)  # which may be an input, or read-only
        return labelled_like(inputs, result.copy()) if is_array else result
    if vocabulary.numeric:
        if all(type(v) is not np.ndarray and isinstance(v, Real | np.bool_) for v in inputs):
            return case_by_case(row, vocabulary, [inputs])[0]
        return _run_on_arrays(row, vocabulary, inputs)
    has_column = any(type(v) is np.ndarray and v.dtype.kind == "f" for v in inputs)
    if has_column and vocabulary.elementwise:
        run = _run_on_arrays if vocabulary.tiled else _run_on_elements
        return run(row, vocabulary, inputs)
    try:
        return interpret(row, vocabulary, inputs)
    except (TypeError, ValueError):  # `not`, `if` and `math` take no arrays
        if not (np.ndarray in map(type, inputs) and vocabulary.plain):
            raise
    return _run_on_elements(row, vocabulary, inputs)


def _run_on_elements(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    """Like `_run_on_arrays`, but in Python, where each value keeps its type."""
    arrays = np.broadcast_arrays(*inputs)
    table, shape = np.array(case_by_case(row, vocabulary, _cases(arrays))), arrays[0].shape
    return table.reshape(shape) if table.ndim == 1 else tuple(t.reshape(shape) for t in table.T)


def _run_on_arrays(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    """An array in the shape that the inputs broadcast to, or a tuple of one for each output."""
    arrays, table = list(map(np.asarray, inputs)), None
    with suppress(InexactInteger):
        if shape := _stackable_shape(arrays, vocabulary):
            table = vocabulary.evaluator().on_table(row, _stacked(arrays, shape))
        else:
            arrays = list(np.broadcast_arrays(*arrays))
            shape = arrays[0].shape
            table = _run_on_columns(row, vocabulary, arrays)
    if table is None:  # a whole number was too large for a float
        results = case_by_case(row, vocabulary, _cases(np.broadcast_arrays(*arrays)))
        table = np.array(results, object).reshape(len(results), -1).T
    gives = _return_type(row, vocabulary)
    if len(table) == 1:
        return _as_result(table[0], gives).reshape(shape)
    return tuple(_as_result(each, gives).reshape(shape) for each in table)


def _cases(arrays: Sequence[NDArray[Any]]) -> Iterator[tuple[Any, ...]]:
    return zip(*(array.ravel().tolist() for array in arrays), strict=True)


def _stackable_shape(arrays: list[NDArray[Any]], vocabulary: Vocabulary) -> tuple[int, ...]:
    """Their shape if they are small, need no checks, and have one shape or none; else ()."""
    shape: tuple[int, ...] = ()
    for array, kinds in zip(arrays, vocabulary.cached(_direct_dtype_kinds), strict=True):
        if array.dtype.kind not in kinds or (shape and array.ndim and array.shape != shape):
            return ()
        shape = shape or array.shape
    return shape if math.prod(shape) * len(arrays) <= _MAX_STACKED else ()


def _direct_dtype_kinds(vocabulary: Vocabulary) -> list[str]:
    """For each input, the values of `dtype.kind` whose arrays need no checks."""
    inputs = vocabulary.symbols[: len(vocabulary.inputs)]
    return ["b" if symbol.gives in (bool, int) else "biuf" for symbol in inputs]


def _stacked(arrays: list[NDArray[Any]], shape: tuple[int, ...]) -> NDArray[np.float64]:
    table = np.empty((len(arrays), *shape))
    for index, array in enumerate(arrays):
        table[index] = array
    return table if len(shape) == 1 else table.reshape(len(arrays), math.prod(shape))


def _run_on_columns(row: Nodes, vocabulary: Vocabulary, arrays: list[NDArray[Any]]) -> NDArray[Any]:
    used = set(row["op"].tolist())
    # An input that the program never reads need not be converted.
    columns = [
        _as_column(array, vocabulary.symbols[op].gives) if op in used else array
        for op, array in enumerate(arrays)
    ]
    return vocabulary.evaluator().all_outputs(row, columns, arrays[0].size)


def case_by_case(row: Nodes, vocabulary: Vocabulary, cases: Any) -> list[Any]:
    """The program's result for each tuple of inputs, in Python."""
    kinds = [symbol.gives for symbol in vocabulary.symbols[: len(vocabulary.inputs)]]
    return [interpret(row, vocabulary, list(map(coerce, kinds, case))) for case in cases]


def _return_type(row: Nodes, vocabulary: Vocabulary) -> type:
    symbols = vocabulary.symbols
    main = parts(row, symbols)[0] if vocabulary.structure.subroutines else row
    return symbols[main.item(0)[0]].gives


def _as_column(array: NDArray[Any], kind: type) -> NDArray[np.float64]:
    objects = array.dtype == object and all(isinstance(each, Real) for each in array.flat)
    if array.dtype.kind not in "biuf" and not objects:
        raise TypeError(f"the program takes numbers or arrays of them, not {array.dtype}")
    column = np.ascontiguousarray(array.astype(bool) if kind is bool else array, np.float64)
    if kind is int and (abs(column) >= 2**53).any():
        raise InexactInteger
    return column


def _as_result(values: NDArray[Any], kind: type) -> NDArray[Any]:
    if kind is int and not ((abs(values) < 2**63).all() and (values % 1 == 0).all()):
        return values  # NaN, fractions, or Python's own integers
    return values.astype(kind if kind in (int, bool) else float, copy=False)
