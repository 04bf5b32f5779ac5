"""Collects like terms and folds constants, wherever that makes a program shorter."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gp.trees.evaluation.interpreter import fold
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import Record
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.tokens import number_text
from gp.trees.vocabulary import Vocabulary

_MAX_TERMS = 64  # a longer sum counts as one factor, which bounds the work at each node

Tree = tuple[Record, ...]
Factors = tuple[Tree, ...]
Term = tuple[Factors, float]
Terms = dict[Factors, float]
"""A sum: the coefficient of each product, whose factors are sorted. A number has no factors."""


class _Subtree(NamedTuple):
    tree: Tree
    """The smallest equivalent tree found."""
    terms: Terms
    """Its normal form."""

    @property
    def number(self) -> float | None:
        return None if any(self.terms) else self.terms.get((), 0.0)

    @property
    def product(self) -> Term:
        return next(iter(self.terms.items())) if len(self.terms) == 1 else ((self.tree,), 1.0)


def collect_terms(row: Nodes, vocabulary: Vocabulary) -> Nodes:
    """An equal program up to rounding, if its nodes are finite and have no side effects."""
    builder = _SumBuilder(row, vocabulary)

    def visit(op: int, symbol: Symbol, value: float, arguments: list[_Subtree]) -> _Subtree:
        tree = _call(op, *(each.tree for each in arguments)) if arguments else ((op, 1, value),)
        is_real = symbol.gives is float or (symbol.gives is object and vocabulary.tiled)
        terms = _terms(symbol, value, arguments) if is_real else None
        if terms is None or len(terms) > _MAX_TERMS or not all(map(math.isfinite, terms.values())):
            return _Subtree(tree, {(tree,): 1.0})
        terms = {factors: amount for factors, amount in terms.items() if amount}
        for listed in _arrangements(terms):
            with suppress(KeyError):  # the set lacks an operator or a number
                tree = min(tree, builder.sum(listed), key=len)
        return _Subtree(tree, terms)

    return np.array(list(fold(row, vocabulary, visit).tree), NODE)


def _terms(symbol: Symbol, value: float, arguments: list[_Subtree]) -> Terms | None:
    """The node as a sum of products, if it is more than one factor."""
    if not arguments:
        return {(): value} if _is_numeral(symbol) else None
    name, first, last = symbol.built_in, arguments[0], arguments[-1]
    numbers = [each.number for each in arguments]
    if None not in numbers and (name or set(symbol.takes) == {float}):
        with suppress(Exception):  # the function may raise for these numbers
            if symbol.kind is Kind.FUNCTION and symbol.scalar.pure:
                return {(): float(symbol.scalar(*numbers))}
    if name in ("+", "-"):
        added = _scaled(last.terms, 1.0 if name == "+" else -1.0)
        return first.terms | {key: first.terms.get(key, 0.0) + added[key] for key in added}
    if name == "neg":
        return _scaled(first.terms, -1.0)
    if name == "/" and last.number:
        return _scaled(first.terms, 1 / last.number)
    if name != "*":
        return None
    for one, other in ((first, last), (last, first)):
        if one.number is not None:
            return _scaled(other.terms, one.number)
    (left, a), (right, b) = first.product, last.product
    return {tuple(sorted(left + right)): a * b} if len(left + right) <= _MAX_TERMS else None


def _arrangements(terms: Terms) -> Iterator[list[Term]]:
    """The terms as they are, and then with 2*x as x + x, for a set that has no 2 or no "*"."""
    yield list(terms.items())
    counts = [abs(amount) for amount in terms.values()]
    if len(counts) < sum(counts) <= _MAX_TERMS and all(map(float.is_integer, counts)):
        yield [(key, n / abs(n)) for key, n in terms.items() for _ in range(int(abs(n)))]


def _is_numeral(symbol: Symbol) -> bool:
    """A terminal with a name, such as pi, keeps it."""
    if symbol.kind is Kind.CONSTANT:
        return symbol.holds in (float, int)
    return symbol.kind is Kind.VALUE and symbol.label == number_text(symbol.number)


def _scaled(terms: Terms, by: float) -> Terms:
    return {factors: amount * by for factors, amount in terms.items()}


def _call(op: int, *arguments: Tree) -> Tree:
    below = sum(arguments, ())
    return (op, 1 + len(below), 0.0), *below


class _SumBuilder:
    """Writes sums with what the set has, and raises `KeyError` if that is not enough."""

    def __init__(self, row: Nodes, vocabulary: Vocabulary) -> None:
        self._ops = {n: op for n, op in vocabulary.ops.items() if not vocabulary.symbols[op].lifted}
        used = set(row["op"].tolist())
        self._terminals: dict[float, int] = {}
        self._constants: dict[type, int] = {}
        for op, symbol in enumerate(vocabulary.symbols):
            if symbol.gives in (float, object) and _is_numeral(symbol):
                if symbol.kind is Kind.VALUE:
                    self._terminals[symbol.number] = op
                elif symbol.meaning is not None or op in used:  # else the set asks for no numbers
                    self._constants[symbol.holds] = op

    def sum(self, terms: list[Term]) -> Tree:
        ordered = sorted(terms, key=lambda term: term[1] < 0) or [((), 0.0)]
        tree = self._term(*ordered[0])
        for factors, amount in ordered[1:]:
            sign = "-" if amount < 0 and "-" in self._ops else "+"
            term = self._term(factors, -amount if sign == "-" else amount)
            tree = _call(self._ops[sign], tree, term)
        return tree

    def _term(self, factors: Factors, amount: float) -> Tree:
        if factors and amount == -1 and "neg" in self._ops:
            return _call(self._ops["neg"], self._term(factors, 1.0))
        tree, *rest = factors if factors and amount == 1 else (self._number(amount), *factors)
        for factor in rest:
            tree = _call(self._ops["*"], tree, factor)
        return tree

    def _number(self, value: float) -> Tree:
        if value in self._terminals:
            return ((self._terminals[value], 1, value),)
        whole = int in self._constants and value.is_integer()
        return ((self._constants[int if whole else float], 1, value),)
