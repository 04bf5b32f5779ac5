"""Trees as SymPy expressions."""

import math
import operator
from contextlib import suppress
from functools import cache, partial
from numbers import Real
from typing import Any, NamedTuple

from gp.trees.evaluation.interpreter import evaluate
from gp.trees.nodes import Nodes
from gp.trees.structure import TREE
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.domains import DomainKeeper
from gp.trees.vocabulary import Vocabulary
from primitives.derivatives import opaque
from primitives.sympy_forms import as_number, expression_of, is_known, number


def to_sympy(row: Nodes, vocabulary: Vocabulary) -> Any:
    """An expression, or a tuple of them for several outputs. Subroutines are written out."""
    import sympy

    # A result that is used twice cannot be added to in place.
    gathers = vocabulary.structure == TREE
    acting, keeper = _acting(vocabulary), DomainKeeper()

    def summed(term: Any) -> Any:
        return keeper.apply(sympy.Add, term) if isinstance(term, list) else term

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if acting and (op in acting or any(isinstance(each, _Deed) for each in arguments)):
            # SymPy would reorder and cancel them, so arithmetic on actions is left as calls.
            name = symbol.meaning.__name__ if symbol.built_in else symbol.label
            done = [each.call if isinstance(each, _Deed) else summed(each) for each in arguments]
            return _Deed(sympy.Function(name)(*map(as_number, done)))
        if symbol.kind is Kind.FUNCTION and not arguments and hasattr(symbol.meaning, "acts"):
            return sympy.Symbol(symbol.label)  # a sensor
        if gathers and symbol.built_in in ("+", "-") and not all(map(_is_number, arguments)):
            first, second = arguments
            if symbol.built_in == "-":
                second = keeper.apply(operator.neg, [as_number(summed(second))])
            return _gathered(first, second)
        if symbol.kind is Kind.FUNCTION:
            return _call(symbol, list(map(summed, arguments)), vocabulary, keeper)
        meaning = symbol.value_of(value) if symbol.kind is Kind.CONSTANT else symbol.meaning
        if symbol.kind is Kind.INPUT or not isinstance(meaning, Real):
            return sympy.Symbol(repr(meaning) if symbol.kind is Kind.CONSTANT else symbol.label)
        named = {math.pi: sympy.pi, math.e: sympy.E} if symbol.kind is Kind.VALUE else {}
        return named.get(value, number(meaning))

    whole = evaluate(row, vocabulary, visit)
    return whole.call if isinstance(whole, _Deed) else summed(whole)


class _Deed(NamedTuple):
    """An expression with an action in it."""

    call: Any


def _acting(vocabulary: Vocabulary) -> set[int]:
    """The ops that may have effects, if programs have no inputs and so work on a state."""
    if vocabulary.inputs or vocabulary.structure != TREE:
        return set()
    functions = [(op, s) for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.FUNCTION]
    return {op for op, s in functions if getattr(s.meaning, "acts", not s.routine.pure)}


def _gathered(first: Any, second: Any) -> list[Any]:
    """The terms of a sum. SymPy would go through all of them again for each one that is added."""
    few, many = sorted(
        (each if isinstance(each, list) else [as_number(each)] for each in (first, second)),
        key=len,
    )
    many += few
    return many


def _is_number(term: Any) -> bool:
    return getattr(term, "is_Number", False)


def _call(
    symbol: Symbol, arguments: list[Any], vocabulary: Vocabulary, keeper: DomainKeeper
) -> Any:
    import sympy

    numbers = list(map(as_number, arguments))
    if not (vocabulary.tiled or symbol.built_in):
        return sympy.Function(symbol.label)(*numbers)
    routine = symbol.routine
    if arguments and routine.pure and all(map(is_known, arguments)):
        with suppress(TypeError):  # an untyped function may take no floats
            return number(routine.on_cells(*map(float, numbers)))
    if logical := _logical_forms().get(str(symbol.built_in)):
        if sympy.nan in arguments and symbol.gives is bool:
            return sympy.false  # SymPy refuses to compare it
        return logical(*(arguments if bool in symbol.takes else numbers))
    written = routine.trace and expression_of(routine.trace, numbers, keeper.apply)
    if written is not None:
        return written
    call = opaque(symbol.label, routine.on_cells)(*numbers)
    return sympy.Ne(call, 0) if symbol.gives is bool else call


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
