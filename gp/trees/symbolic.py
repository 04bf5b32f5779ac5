"""Trees as SymPy expressions."""

import math
from numbers import Real
from typing import Any

from gp.trees.interpreter import fold
from gp.trees.nodes import Nodes
from gp.trees.vocabulary import Kind, Symbol, Vocabulary

_LARGEST_INTEGER = 10**6  # larger whole numbers stay floats, so that 1e30 prints as such


def to_sympy(row: Nodes, vocabulary: Vocabulary) -> Any:
    import sympy

    def number(value: float) -> Any:
        if abs(value) <= _LARGEST_INTEGER and value == int(value):
            return sympy.Integer(int(value))
        return sympy.Float(value)

    def visit(_: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if symbol.kind is Kind.CONSTANT:
            return number(value)
        if symbol.kind is Kind.VALUE and isinstance(symbol.meaning, Real):
            return {math.pi: sympy.pi, math.e: sympy.E}.get(value, number(value))
        if symbol.kind is not Kind.FUNCTION:
            return sympy.Symbol(symbol.label)
        if not vocabulary.numeric:
            return sympy.Function(symbol.label)(*arguments)
        if symbol.routine.pure and arguments and all(each.is_Number for each in arguments):
            # SymPy would work out 9**9**9 exactly, and make the root of -1 imaginary.
            return number(float(symbol.routine(*map(float, arguments))))
        return symbol.routine.symbolic(symbol.label, arguments)

    return fold(row, vocabulary, visit)
