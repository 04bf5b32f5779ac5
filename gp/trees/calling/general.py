"""Calls that a program's written body cannot serve: on arrays, and where arithmetic raises."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gp.trees.interpreter import interpret
from gp.trees.nodes import Nodes
from gp.trees.structure import parts
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.loops import InexactInteger
from primitives.routine import as_kind

_MOST_STACKED = 32_768  # numbers; copying more takes longer than looking at each array


def run_on_any(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    """The program's result for single values, or its results for arrays."""
    if _are_small_columns(inputs) and vocabulary.derived(_takes_floats):
        table = np.array(inputs)
        if table.dtype == np.float64:
            with suppress(InexactInteger):
                results = vocabulary.machine().on_table(row, table)[0]
                return _as_result(results, _gives(row, vocabulary))
    if vocabulary.numeric:
        if all(type(v) is not np.ndarray and isinstance(v, Real | np.bool_) for v in inputs):
            return case_by_case(row, vocabulary, [inputs])[0]
        return _run_on_arrays(row, vocabulary, inputs)
    has_column = any(type(v) is np.ndarray and v.dtype.kind == "f" for v in inputs)
    if has_column and vocabulary.elementwise:
        return _run_on_arrays(row, vocabulary, inputs)
    return interpret(row, vocabulary, inputs)


def _are_small_columns(inputs: Sequence[Any]) -> bool:
    """Whether they are flat arrays of one length, which is what most fitnesses pass."""
    for each in inputs:
        if type(each) is not np.ndarray or each.ndim != 1 or len(each) != len(inputs[0]):
            return False
    return len(inputs) > 0 and 0 < len(inputs[0]) * len(inputs) <= _MOST_STACKED


def _takes_floats(vocabulary: Vocabulary) -> bool:
    """Whether its programs run in tiles on inputs that need no converting, to one result."""
    kinds = {symbol.gives for symbol in vocabulary.symbols if symbol.kind is Kind.INPUT}
    return (
        kinds <= {float, object}
        and vocabulary.structure.outputs == 1
        and (vocabulary.numeric or vocabulary.elementwise)
    )


def _run_on_arrays(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    """An array in the shape that the inputs broadcast to, or a tuple of one for each output."""
    arrays = np.broadcast_arrays(*map(np.asarray, inputs))
    gives, table = _gives(row, vocabulary), None
    with suppress(InexactInteger):
        used = set(row["op"].tolist())
        # An input that the program never reads need not be converted.
        columns = [
            _as_column(array, vocabulary.symbols[op].gives) if op in used else array
            for op, array in enumerate(arrays)
        ]
        table = vocabulary.machine().all_outputs(row, columns, arrays[0].size)
    if table is None:
        cases = zip(*(array.ravel().tolist() for array in arrays), strict=True)
        table = np.array(case_by_case(row, vocabulary, cases), object).reshape(arrays[0].size, -1).T
    outputs = [_as_result(each, gives).reshape(arrays[0].shape) for each in table]
    return tuple(outputs) if len(outputs) > 1 else outputs[0]


def case_by_case(row: Nodes, vocabulary: Vocabulary, cases: Any) -> list[Any]:
    """The program's result for each tuple of inputs, in Python."""
    kinds = [symbol.gives for symbol in vocabulary.symbols[: len(vocabulary.inputs)]]
    return [interpret(row, vocabulary, list(map(as_kind, kinds, case))) for case in cases]


def _gives(row: Nodes, vocabulary: Vocabulary) -> type:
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
    if kind is int and not (abs(values) < 2**63).all():
        return values  # infinities, or Python's own integers
    return values.astype(kind if kind in (int, bool) else float, copy=False)
