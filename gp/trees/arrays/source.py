"""A program of whole arrays as Python source that needs only NumPy."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gp.trees.arrays.dates import check_dates
from gp.trees.symbols import Kind, Symbol, is_number
from gp.trees.text.notation import Expression, Writer, delimited
from gp.trees.text.numpy_source import NumPySource
from gp.trees.vocabulary import Vocabulary
from primitives.arrays import rolling

if TYPE_CHECKING:
    from gp.trees.program import Program

_DEFINED = {name: each for name, each in vars(rolling).items() if inspect.isfunction(each)}
_BUILT_INS_USED = ("min", "tuple", "object", "enumerate", "getattr")


class ArraySource(NumPySource):
    reserved = (*NumPySource.reserved, *_BUILT_INS_USED, "check_dates", *_DEFINED)

    def check(self, vocabulary: Vocabulary) -> None:
        """Functions of any type are written as calls, and leaves are checked as they are met."""

    def constant(self, symbol: Symbol, value: float) -> Expression:
        if not is_number(symbol):
            raise TypeError(f"the terminal {symbol.label} is no number: make it an input")
        if issubclass(symbol.gives, int):
            return self.number(str(int(value)))
        return super().constant(symbol, value)

    def call(self, symbol: Symbol) -> Writer:
        if symbol.rolling:
            self.define(symbol.meaning)
            return delimited(f"{symbol.rolling}(", ", ", ")")
        if symbol.lifted or {*symbol.takes, symbol.gives} <= {float, int, bool}:
            return super().call(symbol)
        self.keywords.append(name := self.new_name(symbol.label))
        if symbol.gives is np.ndarray:
            return delimited(f"np.asarray({name}(", ", ", "), float)")
        return delimited(f"{name}(", ", ", ")")

    def define(self, function: Callable[..., Any]) -> None:
        for name in function.__code__.co_names:
            if name in _DEFINED:
                self.define(_DEFINED[name])
        if (source := inspect.getsource(function).rstrip()) not in self._definitions:
            self._definitions.append(source)


def python_source(program: "Program") -> str:
    """A module that defines `formula`, a function of the inputs."""
    writer = ArraySource(program.vocabulary)
    outputs, symbols = writer.expressions(program), program.vocabulary.symbols
    kinds = [symbol.gives for symbol in symbols if symbol.kind is Kind.INPUT]
    named = list(zip(writer.inputs, kinds, strict=True))
    setup = [f"{name} = np.float64({name})" for name, kind in named if kind is float]
    arrays = [name for name, kind in named if kind is np.ndarray]
    writer.define(check_dates)
    setup += [f"check_dates({name!r}, {name})" for name in arrays]
    setup += [f"{name} = np.asarray({name}, float)" for name in arrays]
    if len(arrays) > 1:
        transposed = f"np.broadcast_arrays({', '.join(f'{name}.T' for name in arrays)})"
        setup.append(f"{', '.join(arrays)} = (each.T for each in {transposed})  # by day")
    return writer.module("formula", writer.inputs, setup, ", ".join(outputs))
