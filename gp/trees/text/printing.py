"""Trees as infix or prefix text that parses back to the same tree."""

import operator
import re
from functools import partial
from typing import ClassVar

import numpy as np

from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import Record
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.notation import (
    ATOM,
    OPERATORS,
    POWERS,
    SUM,
    UNARY,
    Expression,
    Notation,
    Writer,
    delimited,
)
from gp.trees.text.tokens import (
    NUMBER,
    leaf_text,
    name_text,
    quoted,
)
from gp.trees.vocabulary import Vocabulary

_is_number = re.compile(NUMBER).fullmatch


class Infix(Notation):
    operators: ClassVar = {
        sign: f" {sign} " if precedence <= SUM else sign for sign, precedence in OPERATORS.items()
    }

    def constant(self, symbol: Symbol, value: float) -> Expression:
        return self.number(leaf_text(symbol, value, self.vocabulary, self.digits))

    def terminal(self, symbol: Symbol) -> Expression:
        return self.number(name_text(symbol))

    def function(self, symbol: Symbol) -> Writer:
        name, vocabulary = symbol.built_in, self.vocabulary
        if not name or vocabulary.symbols[vocabulary.ops[name]].label != symbol.label:
            return self.call(symbol)  # of two copies of a built-in, the parser gives one its sign
        if name == "*" and "neg" not in vocabulary.functions:
            return partial(self._product_or_negation, self.binary("*"))
        return self._pow if name == "pow" else super().function(symbol)

    def call(self, symbol: Symbol) -> Writer:
        name = quoted(symbol.label) if symbol.label in OPERATORS else name_text(symbol)
        return delimited(f"{name}(", ", ", ")")

    def negation(self, operand: Expression) -> Expression:
        """The parser reads -2 as one number, so the negation of 2 is -(2)."""
        text = f"({operand[0]})" if _is_number(operand[0]) else self.operand(operand, UNARY)
        return f"-{text}", UNARY

    def _product_or_negation(
        self, product: Writer, left: Expression, right: Expression
    ) -> Expression:
        """Where a set has no `neg`, the parser reads -x as -1*x."""
        if left[0] == "-1" and right[0][0] != "-" and not _is_number(right[0]):
            return self.negation(right)
        return product(left, right)

    def _pow(self, base: Expression, exponent: Expression) -> Expression:
        """The parser reads x**2 as `square`, so `pow` is x**2.0."""
        is_ambiguous = exponent[0] in POWERS.values()
        return self.power(base, (f"{exponent[0]}.0", ATOM) if is_ambiguous else exponent)


class Prefix(Infix):
    """S-expressions. Leaves and the headings of subroutines are as in infix."""

    def function(self, symbol: Symbol) -> Writer:
        is_sign = self.vocabulary.generic and symbol.label in ("%", "//", "!=")
        return delimited(f"({symbol.label if is_sign else name_text(symbol)} ", " ", ")")


class ThreeAddress(Infix):
    """Every call is a statement that names its result."""

    def shared_nodes(self, nodes: list[Record]) -> set[int]:
        symbols = self.vocabulary.symbols
        calls = {at for at, node in enumerate(nodes) if symbols[node[0]].kind is Kind.FUNCTION}
        return calls | super().shared_nodes(nodes)


def text(row: Nodes, vocabulary: Vocabulary) -> str:
    """Infix for a set of floats or arrays, or one with arithmetic operators, and else prefix."""
    has_numbers = vocabulary.output is float or vocabulary.arrays
    is_arithmetic = has_numbers or any(name in vocabulary.ops for name in OPERATORS)
    notation = Infix if is_arithmetic and not vocabulary.generic else Prefix
    return _cached(notation, vocabulary).text(row)


def note_program(error: Exception, packed: bytes, vocabulary: Vocabulary) -> None:
    error.add_note(f"in the program {text(np.frombuffer(packed, NODE), vocabulary)[:2000]}")


def infix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    return _cached(Infix, vocabulary, digits).text(row)


def prefix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    return _cached(Prefix, vocabulary, digits).text(row)


def listing(row: Nodes, vocabulary: Vocabulary) -> str:
    """A line for each call, and then a line for the outputs."""
    return ";\n".join(_cached(ThreeAddress, vocabulary).statements(row))


def heading(definition: Symbol, vocabulary: Vocabulary) -> str:
    return _cached(Infix, vocabulary).heading(definition)


def _cached(notation: type[Infix], vocabulary: Vocabulary, digits: int | None = None) -> Infix:
    """One instance for each vocabulary, so that its writers are made once."""
    return vocabulary.cached(notation, None if digits is None else operator.index(digits))
