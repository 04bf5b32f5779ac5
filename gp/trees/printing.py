"""Trees as text that parses back to the same tree."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import partial

from gp.trees.interpreter import fold
from gp.trees.nodes import Nodes
from gp.trees.structure import parts, unused
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary

NAME = r"[^\W\d]\w*"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


class Binding(IntEnum):
    """How tightly a piece of infix text holds together, as in Python."""

    COMPARISON = 1
    SUM = 2
    PRODUCT = 3
    SIGN = 4
    POWER = 5
    ATOM = 6


OPERATORS = {"+": Binding.SUM, "-": Binding.SUM, "*": Binding.PRODUCT, "/": Binding.PRODUCT}
OPERATORS |= dict.fromkeys(("<", "<=", ">", ">=", "=="), Binding.COMPARISON)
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
    is_numeral = symbol.kind is Kind.VALUE and re.fullmatch(f"-?{NUMBER}", label)
    is_its_number = is_numeral and float(label) == symbol.number
    if is_its_number or re.fullmatch(NAME, label) or (symbol.takes and label in OPERATORS):
        return label
    return _quoted(label)


def _quoted(text: str) -> str:
    return f"`{text.replace('`', '``')}`"


def leaf_text(
    symbol: Symbol, value: float, vocabulary: Vocabulary, digits: int | None = None
) -> str:
    if symbol.kind is not Kind.CONSTANT:
        return name_text(symbol)
    if symbol.holds is not float:
        text = repr(symbol.value_of(value))
        return _quoted(text) if symbol.holds is object else text
    text = number_text(value, digits)
    could_be_int = text.lstrip("-").isdigit() and object in vocabulary.types
    return f"{text}.0" if could_be_int else text


def heading(definition: Symbol, vocabulary: Vocabulary) -> str:
    """Such as "ADF0(arg0, arg1)"."""
    names = [symbol.label for symbol in vocabulary.symbols if symbol.kind is Kind.PARAMETER]
    return f"{definition.label}({', '.join(names[: definition.meaning])})"


def reads_best_infix(vocabulary: Vocabulary) -> bool:
    return vocabulary.output is float or any(name in vocabulary.ops for name in OPERATORS)


Piece = tuple[str, Binding]


def text(row: Nodes, vocabulary: Vocabulary) -> str:
    return infix(row, vocabulary) if reads_best_infix(vocabulary) else prefix(row, vocabulary)


def prefix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    def call(_: int, symbol: Symbol, arguments: list[Piece]) -> Piece:
        return f"({name_text(symbol)} {' '.join(text for text, _ in arguments)})", Binding.ATOM

    return _statements(row, vocabulary, digits, call)


def infix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    return _statements(row, vocabulary, digits, partial(_infix_call, vocabulary))


def listing(row: Nodes, vocabulary: Vocabulary) -> str:
    """A line for each call, which names its result, and then a line for the outputs."""
    return _statements(row, vocabulary, None, partial(_infix_call, vocabulary), listed=True)


def _infix_call(vocabulary: Vocabulary, op: int, symbol: Symbol, arguments: list[Piece]) -> Piece:
    has_sign = symbol.built_in is not None and vocabulary.ops[symbol.built_in] == op
    if has_sign and (piece := _with_operator(str(symbol.built_in), arguments)):
        return piece
    name = f"`{symbol.label}`" if symbol.label in OPERATORS else name_text(symbol)
    return f"{name}({', '.join(text for text, _ in arguments)})", Binding.ATOM


def _statements(
    row: Nodes,
    vocabulary: Vocabulary,
    digits: int | None,
    call: Callable[[int, Symbol, list[Piece]], Piece],
    listed: bool = False,
) -> str:
    """The subroutines, the shared results and the outputs, with semicolons between them."""
    statements: list[str] = []

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Piece]) -> Piece:
        if symbol.kind is Kind.BUNDLE:
            return "; ".join(text for text, _ in arguments), Binding.ATOM
        if arguments:
            piece = call(op, symbol, arguments)
        else:
            text = leaf_text(symbol, value, vocabulary, digits)
            piece = text, Binding.SIGN if text.startswith("-") else Binding.ATOM
        return share(piece) if listed and symbol.kind is Kind.FUNCTION else piece

    def share(piece: Piece) -> Piece:
        name = unused(f"r{len(statements)}", {symbol.label for symbol in vocabulary.symbols})
        statements.append(f"{name} = {piece[0]}")
        return name, Binding.ATOM

    main, definitions = parts(row, vocabulary.symbols)
    for definition, body in definitions:
        statements.append(f"{heading(definition, vocabulary)} = {fold(body, vocabulary, visit)[0]}")
    if listed:
        outputs = fold(main, vocabulary, visit)[0]
        return ";\n".join([*statements, outputs])
    outputs = fold(main, vocabulary, visit, share)[0]
    return "; ".join([*statements, outputs])


def _with_operator(name: str, arguments: list[Piece]) -> Piece | None:
    first, last = arguments[0], arguments[-1]
    if binding := OPERATORS.get(name):
        sign = f" {name} " if binding <= Binding.SUM else name
        # Floating point is not associative, so a + (b + c) keeps its brackets.
        right = _held(last, Binding.POWER if last[0].startswith("-") else binding + 1)
        return f"{_held(first, max(binding, Binding.SUM))}{sign}{right}", binding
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
