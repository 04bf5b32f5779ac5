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
from gp.trees.text.definedness import DomainGuard
from gp.trees.vocabulary import Vocabulary
from primitives.arrays.types import Mask
from primitives.derivatives import opaque
from primitives.sympy_forms import as_number, expression_of, is_known, number


def to_sympy(row: Nodes, vocabulary: Vocabulary) -> Any:
    """An expression, or a tuple of them for several outputs. Subroutines are written out."""
    import sympy

    # A sum is kept as a list of terms that grows in place, unless results may be used twice.
    collects_terms = vocabulary.structure == TREE
    effects, guard = _ops_with_effects(vocabulary), DomainGuard()

    def finished(term: Any) -> Any:
        if isinstance(term, _Effectful):
            return term.call
        return guard.apply(sympy.Add, term) if isinstance(term, list) else term

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if effects and (op in effects or any(isinstance(each, _Effectful) for each in arguments)):
            # SymPy would reorder and cancel them, so arithmetic on actions is left as calls.
            name = symbol.meaning.__name__ if symbol.built_in else symbol.label
            return _Effectful(sympy.Function(name)(*map(as_number, map(finished, arguments))))
        if symbol.kind is Kind.FUNCTION and not arguments and hasattr(symbol.meaning, "acts"):
            return sympy.Symbol(symbol.label)  # a sensor
        if collects_terms and symbol.built_in in ("+", "-") and not all(map(_is_number, arguments)):
            first, second = arguments
            if symbol.built_in == "-":
                second = guard.apply(operator.neg, [as_number(finished(second))])
            return _terms(first, second)
        if symbol.kind is Kind.FUNCTION:
            return _call(symbol, list(map(finished, arguments)), vocabulary, guard)
        meaning = symbol.value_of(value) if symbol.kind is Kind.CONSTANT else symbol.meaning
        if symbol.kind is Kind.INPUT or not isinstance(meaning, Real):
            return sympy.Symbol(repr(meaning) if symbol.kind is Kind.CONSTANT else symbol.label)
        named = {math.pi: sympy.pi, math.e: sympy.E} if symbol.kind is Kind.VALUE else {}
        return named.get(value, number(meaning))

    return finished(evaluate(row, vocabulary, visit))


class _Effectful(NamedTuple):
    """An expression that contains an action on a state."""

    call: Any


def _ops_with_effects(vocabulary: Vocabulary) -> set[int]:
    """The ops that may have effects, if programs have no inputs and so work on a state."""
    if vocabulary.inputs or vocabulary.structure != TREE:
        return set()
    functions = [(op, s) for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.FUNCTION]
    return {op for op, s in functions if getattr(s.meaning, "acts", not s.scalar.pure)}


def _terms(first: Any, second: Any) -> list[Any]:
    """The terms of a sum, as a list: adding them one by one takes SymPy quadratic time."""
    few, many = sorted(
        (each if isinstance(each, list) else [as_number(each)] for each in (first, second)),
        key=len,
    )
    many += few
    return many


def _is_number(term: Any) -> bool:
    return getattr(term, "is_Number", False)


def _call(symbol: Symbol, arguments: list[Any], vocabulary: Vocabulary, guard: DomainGuard) -> Any:
    import sympy

    numbers = list(map(as_number, arguments))
    if not (vocabulary.tiled or symbol.built_in):
        call = sympy.Function(symbol.label)(*numbers)
        return sympy.Ne(call, 0) if symbol.gives is Mask else call
    scalar = symbol.scalar
    if arguments and scalar.pure and all(map(is_known, arguments)):
        with suppress(TypeError):  # an untyped function may take no floats
            return number(scalar.on_floats(*map(float, numbers)))
    if logical := _logical_forms().get(str(symbol.built_in)):
        if sympy.nan in arguments and symbol.gives in (bool, Mask):
            return sympy.false  # SymPy refuses to compare it
        return logical(*(arguments if bool in symbol.scalar_takes else numbers))
    written = scalar.trace and expression_of(scalar.trace, numbers, guard.apply)
    if written is not None:
        return written
    call = opaque(symbol.label, scalar.on_floats)(*numbers)
    return sympy.Ne(call, 0) if symbol.gives is bool else call


@cache
def _logical_forms() -> dict[str, Any]:
    import sympy

    # Unevaluated, since SymPy raises an error if it finds either side to be complex.
    comparisons = {"<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge, "==": sympy.Eq}
    return {
        **{name: partial(form, evaluate=False) for name, form in comparisons.items()},
        **{
            name: getattr(sympy, name.title())
            for name in ("and", "or", "xor", "not", "nand", "nor")
        },
        "step": lambda x: sympy.Heaviside(x, 0),
        "if": lambda test, a, b: (test & a) | (~test & b),
        "if_then_else": lambda test, a, b: sympy.Piecewise((a, test), (b, True)),
    }
