"""Calls of a program that its written function cannot serve."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from gp.trees.calling.arrays import run_on_arrays
from gp.trees.interpreter import interpret
from gp.trees.nodes import Nodes
from gp.trees.printing import text
from gp.trees.vocabulary import Vocabulary
from primitives.routine import as_kind


class Caller:
    """The general way: for arrays, and for numbers on which Python's arithmetic raises."""

    __slots__ = ("_owner", "_row", "_vocabulary")

    def __init__(self, vocabulary: Vocabulary, row: Nodes, owner: Callable[[], Any]) -> None:
        """`owner` is a weak reference to the program, so that the two make no cycle."""
        self._vocabulary, self._row, self._owner = vocabulary, row, owner

    def call(self, inputs: tuple[Any, ...]) -> Any:
        vocabulary, program = self._vocabulary, self._owner()
        row = self._row = self._row if program is None else program.row  # it may have been edited
        try:
            if vocabulary.numeric:
                if not all(
                    type(v) is not np.ndarray and isinstance(v, Real | np.bool_) for v in inputs
                ):
                    return run_on_arrays(row, vocabulary, inputs)
                kinds = [symbol.gives for symbol in vocabulary.symbols[: len(inputs)]]
                inputs = tuple(map(as_kind, kinds, inputs))
            elif any(map(_is_column, inputs)) and vocabulary.elementwise:
                return run_on_arrays(row, vocabulary, inputs)
            return interpret(row, vocabulary, inputs)
        except Exception as error:
            _blame(error, row, vocabulary)

    def rescue(self, error: Exception, inputs: tuple[Any, ...]) -> Any:
        if not (self._vocabulary.repeatable and isinstance(error, ArithmeticError | ValueError)):
            _blame(error, self._row, self._vocabulary)
        return self.call(inputs)  # which gives infinity or NaN where it can


def _blame(error: Exception, row: Nodes, vocabulary: Vocabulary) -> NoReturn:
    """Raise the error with a note that shows the program."""
    error.add_note(f"in the program {text(row, vocabulary)[:2000]}")
    raise error


def _is_column(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind == "f"
