"""The tree walker and the bracket rule behind every printer.

A notation is a subclass of `Notation` that fills in its tables. `printing.py` has infix and prefix
text, `mathematical.py` the base of LaTeX and MathML, and `source.py` that of programming languages.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from operator import itemgetter
from typing import ClassVar

from gp.trees.nodes import Nodes
from gp.trees.structure import TREE, Record, parts, records, referenced_in, unique_name
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary

# Precedences, from the loosest to the tightest, as in Python.
COMPARISON, SUM, PRODUCT, UNARY, POWER, ATOM = range(1, 7)

OPERATORS = {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
OPERATORS |= dict.fromkeys(("<", "<=", ">", ">=", "=="), COMPARISON)
POWERS = {"square": "2", "cube": "3"}

Expression = tuple[str, int]
"""A subtree's text, and the precedence of its outermost operator."""
Writer = Callable[..., Expression]
"""Writes a function's node from its operands, or a leaf from its node's `value`."""
Joiner = Callable[[tuple[str, str]], str]
"""Puts a binary operator between the texts of its operands."""

_text = itemgetter(0)


def template(text: str, precedence: int = ATOM) -> Writer:
    """Fills in a format string that delimits its operands itself, such as "max({}, {})"."""
    return lambda *operands: (text.format(*map(_text, operands)), precedence)


def delimited(opening: str, separator: str, closing: str, precedence: int = ATOM) -> Writer:
    """Lists any number of operands."""

    def write(*operands: Expression) -> Expression:
        inside = operands[0][0] if len(operands) == 1 else separator.join(map(_text, operands))
        return f"{opening}{inside}{closing}", precedence

    return write


class Notation(ABC):
    """Writes the programs of one vocabulary."""

    operators: ClassVar[Mapping[str, str]] = {}
    """For each built-in that is written between its operands, the text between them."""
    templates: ClassVar[Mapping[str, str]] = {}
    """For each built-in with a form of its own, a format string for `template`."""
    power_template = "{}**{}"
    minus, brackets, semicolon = "-", ("(", ")"), "; "

    associative: Collection[str] = ()
    """The operators that may regroup. In floating point none may, so a + (b + c) keeps brackets."""
    brackets_minus_after = COMPARISON
    """A minus sign is bracketed after an operator of this precedence or higher, as in x*(-2)."""
    negation_precedence = UNARY
    left_to_right = False
    """Whether operands are visited in that order. The other is quicker, and references need it."""

    def __init__(self, vocabulary: Vocabulary, digits: int | None = None) -> None:
        self.vocabulary, self.digits = vocabulary, digits
        self._is_tree = vocabulary.structure == TREE
        self._writers: list[tuple[int, Writer] | None] = [None] * len(vocabulary.symbols)
        """By op, the arity and the writer, once the op has been met."""

    def operand(self, expression: Expression, least: int, after: int = 0) -> str:
        """The bracket rule, for a place that needs a precedence of `least`.

        `after` is the precedence of the operator just before that place, if there is one.
        """
        text, precedence = expression
        if precedence == ATOM:
            return text
        is_double_sign = after >= self.brackets_minus_after and text.startswith(self.minus)
        return text.join(self.brackets) if precedence < least or is_double_sign else text

    def walk(
        self, row: Nodes, share: Callable[[Expression], Expression] = lambda result: result
    ) -> list[Expression]:
        """An expression for each output. Nothing recurses, so a tree may be of any depth.

        Each of the `shared_nodes` is written once, and then stands for `share(expression)`.
        """
        nodes = records(row.tobytes())
        if not self._is_tree and self.vocabulary.symbols[nodes[0][0]].kind is Kind.BUNDLE:
            del nodes[0]
        order: Collection[int] = range(len(nodes) - 1, -1, -1)
        if self.left_to_right:  # postfix order: by the place where each subtree ends
            order = sorted(order, key=lambda at: at + nodes[at][1])
        writers, shared = self._writers, self.shared_nodes(nodes)
        reference = len(writers) - 1 if self.vocabulary.structure.shared else -1
        results: dict[int, Expression] = {}
        stack: list[Expression] = []
        for at in order:
            op, _, value = nodes[at]
            arity, write = writers[op] or self._add_writer(op)
            if not arity:
                stack.append(results[at + int(value)] if op == reference else write(value))
            elif arity == 1:  # the common arities avoid slicing, for speed
                stack[-1] = write(stack[-1])
            elif arity == 2:
                stack.append(write(stack.pop(), stack.pop()))
            else:
                stack[-arity:] = [write(*stack[: -arity - 1 : -1])]
            if shared and at in shared:
                stack[-1] = results[at] = share(stack[-1])
        return stack if self.left_to_right else stack[::-1]

    def _add_writer(self, op: int) -> tuple[int, Writer]:
        symbol = self.vocabulary.symbols[op]
        write = self.function(symbol) if symbol.takes else self.leaf(symbol)
        # Operands come off the stack in the reverse of the order in which they were visited.
        is_reversed = self.left_to_right and len(symbol.takes) > 1
        in_order = (lambda *operands: write(*operands[::-1])) if is_reversed else write
        self._writers[op] = entry = len(symbol.takes), in_order
        return entry

    def shared_nodes(self, nodes: list[Record]) -> set[int]:
        """The positions of the nodes whose results are used again."""
        vocabulary = self.vocabulary
        return referenced_in(nodes, vocabulary.symbols) if vocabulary.structure.shared else set()

    def statements(self, row: Nodes) -> list[str]:
        """One for each subroutine and each shared result, and a last one for the outputs."""
        main, definitions = parts(row, self.vocabulary.symbols)
        lines = [f"{self.heading(each)} = {self.walk(body)[0][0]}" for each, body in definitions]

        def assigned(expression: Expression) -> Expression:
            name = self.name(unique_name(f"r{len(lines)}", self._labels))
            lines.append(f"{name[0]} = {expression[0]}")
            return name

        outputs = self.semicolon.join(map(_text, self.walk(main, assigned)))
        return [*lines, outputs]

    def text(self, row: Nodes) -> str:
        return self.walk(row)[0][0] if self._is_tree else self.semicolon.join(self.statements(row))

    def heading(self, definition: Symbol) -> str:
        """Such as "ADF0(arg0, arg1)"."""
        parameters = [each for each in self.vocabulary.symbols if each.kind is Kind.PARAMETER]
        return self.call(definition)(*map(self.terminal, parameters[: definition.meaning]))[0]

    @cached_property
    def _labels(self) -> set[str]:
        return {symbol.label for symbol in self.vocabulary.symbols}

    # Leaves

    def leaf(self, symbol: Symbol) -> Writer:
        if symbol.kind is Kind.CONSTANT:
            return partial(self.constant, symbol)
        expression = self.terminal(symbol)
        return lambda _: expression

    @abstractmethod
    def constant(self, symbol: Symbol, value: float) -> Expression:
        """A leaf whose value is in its node."""

    @abstractmethod
    def terminal(self, symbol: Symbol) -> Expression:
        """A leaf that is the same wherever it stands, such as an input."""

    def name(self, label: str) -> Expression:
        return label, ATOM

    def number(self, text: str) -> Expression:
        return text, UNARY if text[0] == "-" else ATOM

    # Functions

    def function(self, symbol: Symbol) -> Writer:
        name = symbol.built_in or ""
        if name in self.templates:
            return template(self.templates[name])
        if name in self.operators:
            return self.binary(name)
        if name in POWERS:
            return partial(self.power, exponent=self.number(POWERS[name]))
        if name == "pow":
            return self.power
        return self.negation if name == "neg" else self.call(symbol)

    @abstractmethod
    def call(self, symbol: Symbol) -> Writer:
        """A function that the tables do not have."""

    def binary(self, name: str) -> Writer:
        """Operators group from the left, except comparisons and connectives, which do not chain."""
        precedence = OPERATORS.get(name, COMPARISON)
        least_left = max(precedence, SUM)
        least_right = precedence if name in self.associative else precedence + 1
        operand, join = self.operand, self.joiner(name)

        def write(left: Expression, right: Expression) -> Expression:
            texts = operand(left, least_left), operand(right, least_right, precedence)
            return join(texts), precedence

        return write

    def joiner(self, name: str) -> Joiner:
        return self.operators[name].join

    def power(self, base: Expression, exponent: Expression) -> Expression:
        texts = self.operand(base, ATOM), self.operand(exponent, POWER)
        return self.power_template.format(*texts), POWER

    def negation(self, operand: Expression) -> Expression:
        precedence = self.negation_precedence
        return self.minus + self.operand(operand, precedence, after=precedence), precedence
