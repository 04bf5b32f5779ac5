"""Trees as SymPy expressions."""

import math
from functools import cache, partial
from numbers import Real
from typing import Any

from gp.trees.interpreter import evaluate
from gp.trees.nodes import Nodes
from gp.trees.vocabulary import Kind, Symbol, Vocabulary
from primitives.calculus import opaque
from primitives.routine import as_kind

_LARGEST_INTEGER = 10**6  # larger whole numbers stay floats, so that 1e30 prints as such


def to_sympy(row: Nodes, vocabulary: Vocabulary) -> Any:
    """An expression, or a tuple of them for several outputs. Subroutines are written out."""
    import sympy

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if symbol.kind is Kind.FUNCTION:
            return _call(symbol, arguments, vocabulary)
        meaning = symbol.value_of(value) if symbol.kind is Kind.CONSTANT else symbol.meaning
        if symbol.kind is Kind.INPUT or not isinstance(meaning, Real):
            return sympy.Symbol(repr(meaning) if symbol.kind is Kind.CONSTANT else symbol.label)
        named = {math.pi: sympy.pi, math.e: sympy.E} if symbol.kind is Kind.VALUE else {}
        return named.get(value, _number(meaning))

    return evaluate(row, vocabulary, visit)


def _number(value: Any) -> Any:
    import sympy

    if isinstance(value, int) or (abs(value) <= _LARGEST_INTEGER and value == int(value)):
        return sympy.sympify(value) if isinstance(value, bool) else sympy.Integer(int(value))
    return sympy.Float(value)


def _call(symbol: Symbol, arguments: list[Any], vocabulary: Vocabulary) -> Any:
    import sympy
    from sympy.logic.boolalg import Boolean, BooleanAtom

    def as_number(term: Any) -> Any:
        is_truth = isinstance(term, Boolean) and not term.is_Symbol
        return sympy.Piecewise((1, term), (0, True)) if is_truth else term

    if not (vocabulary.tiled or symbol.built_in):
        return sympy.Function(symbol.label)(*map(as_number, arguments))
    if (
        arguments
        and symbol.routine.pure
        and all(a.is_Number or isinstance(a, BooleanAtom) for a in arguments)
    ):
        # SymPy would work out 9**9**9 exactly, and make the root of -1 imaginary.
        values = [float(a) if a.is_Number else bool(a) for a in arguments]
        return _number(symbol.routine.returning(symbol.gives)(*map(as_kind, symbol.takes, values)))
    if logical := _logical_forms().get(str(symbol.built_in)):
        if sympy.nan in arguments and symbol.gives is bool:
            return sympy.false  # SymPy refuses to compare it
        return logical(*arguments)
    if symbol.gives is bool:
        return sympy.Ne(opaque(symbol.label, symbol.routine)(*map(as_number, arguments)), 0)
    return symbol.routine.symbolic(symbol.label, list(map(as_number, arguments)))


@cache
def _logical_forms() -> dict[str, Any]:
    import sympy

    # Left as they stand, since SymPy would raise on comparing what it finds to be complex.
    comparisons = {"<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge, "==": sympy.Eq}
    return {
        **{name: partial(form, evaluate=False) for name, form in comparisons.items()},
        **{
            name: getattr(sympy, name.title())
            for name in ("and", "or", "xor", "not", "nand", "nor")
        },
        "if": lambda test, a, b: (test & a) | (~test & b),
        "if_then_else": lambda test, a, b: sympy.Piecewise((a, test), (b, True)),
    }
