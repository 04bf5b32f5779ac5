"""Trees as SymPy expressions."""

import math
from functools import cache, partial
from numbers import Real
from typing import Any, NamedTuple

from gp.trees.interpreter import evaluate
from gp.trees.nodes import Nodes
from gp.trees.structure import TREE
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary
from primitives.calculus import opaque
from primitives.routine import as_kind

_LARGEST_INTEGER = 10**6  # larger whole numbers stay floats, so that 1e30 prints as such


def to_sympy(row: Nodes, vocabulary: Vocabulary) -> Any:
    """An expression, or a tuple of them for several outputs. Subroutines are written out."""
    import sympy

    # A result that is used twice cannot be added to in place.
    gathers = vocabulary.structure == TREE
    acting = _acting(vocabulary)

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if acting and (op in acting or any(isinstance(each, _Deed) for each in arguments)):
            # SymPy would reorder and cancel them, so arithmetic on actions is left as calls.
            name = symbol.meaning.__name__ if symbol.built_in else symbol.label
            done = [each.call if isinstance(each, _Deed) else _summed(each) for each in arguments]
            return _Deed(sympy.Function(name)(*map(_as_number, done)))
        if symbol.kind is Kind.FUNCTION and not arguments and hasattr(symbol.meaning, "acts"):
            return sympy.Symbol(symbol.label)  # a sensor
        if gathers and symbol.built_in in ("+", "-") and not all(map(_is_number, arguments)):
            return _gathered(symbol.built_in, *arguments)
        if symbol.kind is Kind.FUNCTION:
            return _call(symbol, list(map(_summed, arguments)), vocabulary)
        meaning = symbol.value_of(value) if symbol.kind is Kind.CONSTANT else symbol.meaning
        if symbol.kind is Kind.INPUT or not isinstance(meaning, Real):
            return sympy.Symbol(repr(meaning) if symbol.kind is Kind.CONSTANT else symbol.label)
        named = {math.pi: sympy.pi, math.e: sympy.E} if symbol.kind is Kind.VALUE else {}
        return named.get(value, _number(meaning))

    whole = evaluate(row, vocabulary, visit)
    return whole.call if isinstance(whole, _Deed) else _summed(whole)


class _Deed(NamedTuple):
    """An expression with an action in it."""

    call: Any


def _acting(vocabulary: Vocabulary) -> set[int]:
    """The ops that may have effects, if programs have no inputs and so work on a state."""
    if vocabulary.inputs or vocabulary.structure != TREE:
        return set()
    functions = [(op, s) for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.FUNCTION]
    return {op for op, s in functions if getattr(s.meaning, "acts", not s.routine.pure)}


def _gathered(sign: str, first: Any, second: Any) -> list[Any]:
    """The terms of a sum. SymPy would go through all of them again for each one that is added."""
    if sign == "-":
        second = -_as_number(_summed(second))
    few, many = sorted(
        (each if isinstance(each, list) else [_as_number(each)] for each in (first, second)),
        key=len,
    )
    many += few
    return many


def _summed(term: Any) -> Any:
    import sympy

    return sympy.Add(*term) if isinstance(term, list) else term


def _is_number(term: Any) -> bool:
    return getattr(term, "is_Number", False)


def _as_number(term: Any) -> Any:
    import sympy

    is_truth = isinstance(term, sympy.logic.boolalg.Boolean) and not term.is_Symbol
    return sympy.Piecewise((1, term), (0, True)) if is_truth else term


def _number(value: Any) -> Any:
    import sympy

    if isinstance(value, int) or (abs(value) <= _LARGEST_INTEGER and value == int(value)):
        return sympy.sympify(value) if isinstance(value, bool) else sympy.Integer(int(value))
    return sympy.Float(value)


def _call(symbol: Symbol, arguments: list[Any], vocabulary: Vocabulary) -> Any:
    import sympy
    from sympy.logic.boolalg import BooleanAtom

    if not (vocabulary.tiled or symbol.built_in):
        return sympy.Function(symbol.label)(*map(_as_number, arguments))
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
        return sympy.Ne(opaque(symbol.label, symbol.routine)(*map(_as_number, arguments)), 0)
    return symbol.routine.symbolic(symbol.label, list(map(_as_number, arguments)))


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
