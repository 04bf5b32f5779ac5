"""Trees as text that parses back to the same tree."""

import re
from enum import IntEnum

from gp.trees.interpreter import fold
from gp.trees.nodes import Nodes
from gp.trees.vocabulary import Kind, Symbol, Vocabulary

NAME = r"[^\W\d]\w*"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class Binding(IntEnum):
    """How tightly a piece of infix text holds together, as in Python."""

    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


OPERATORS = {"+": Binding.SUM, "-": Binding.SUM, "*": Binding.PRODUCT, "/": Binding.PRODUCT}
POWERS = {"square": "2", "cube": "3"}


def number_text(value: float, digits: int | None = None) -> str:
    """The shortest text that gives the number back, or the number rounded to `digits`."""
    if digits is not None:
        value = float(f"{value:.{digits}g}")
    text = repr(value).removesuffix(".0")
    return {"inf": "1e999", "-inf": "-1e999"}.get(text, text)


def name_text(symbol: Symbol) -> str:
    """The label, between backticks unless it reads as one name."""
    label = symbol.label
    is_its_number = symbol.kind is Kind.VALUE and label == number_text(symbol.number)
    if is_its_number or re.fullmatch(NAME, label) or (symbol.takes and label in OPERATORS):
        return label
    return f"`{label.replace('`', '``')}`"


def reads_best_infix(vocabulary: Vocabulary) -> bool:
    return vocabulary.output is float or any(name in vocabulary.ops for name in OPERATORS)


def prefix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    def visit(_: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
        head = number_text(value, digits) if symbol.kind is Kind.CONSTANT else name_text(symbol)
        return f"({head} {' '.join(arguments)})" if arguments else head

    return fold(row, vocabulary, visit)


Piece = tuple[str, Binding]


def infix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    def visit(op: int, symbol: Symbol, value: float, arguments: list[Piece]) -> Piece:
        if not arguments:
            text = number_text(value, digits) if symbol.kind is Kind.CONSTANT else name_text(symbol)
            return text, Binding.SIGN if text.startswith("-") else Binding.ATOM
        has_sign = symbol.built_in is not None and vocabulary.ops[symbol.built_in] == op
        if has_sign and (piece := _with_operator(str(symbol.built_in), arguments)):
            return piece
        name = f"`{symbol.label}`" if symbol.label in OPERATORS else name_text(symbol)
        return f"{name}({', '.join(text for text, _ in arguments)})", Binding.ATOM

    return fold(row, vocabulary, visit)[0]


def _with_operator(name: str, arguments: list[Piece]) -> Piece | None:
    first, last = arguments[0], arguments[-1]
    if binding := OPERATORS.get(name):
        sign = f" {name} " if binding is Binding.SUM else name
        # Floating point is not associative, so a + (b + c) keeps its brackets.
        right = _held(last, Binding.POWER if last[0].startswith("-") else binding + 1)
        return f"{_held(first, binding)}{sign}{right}", binding
    if name in POWERS:
        return f"{_held(first, Binding.ATOM)}**{POWERS[name]}", Binding.POWER
    if name == "pow":
        exponent = last[0] + ".0" if last[0] in POWERS.values() else _held(last, Binding.POWER)
        return f"{_held(first, Binding.ATOM)}**{exponent}", Binding.POWER
    if name == "neg":
        is_number = re.fullmatch(NUMBER, first[0])
        return (f"-({first[0]})" if is_number else f"-{_held(first, Binding.SIGN)}"), Binding.SIGN
    return None


def _held(piece: Piece, binding: int) -> str:
    return piece[0] if piece[1] >= binding else f"({piece[0]})"
