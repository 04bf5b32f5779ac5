"""Trees as text that parses back to the same tree."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from typing import Any

from gp.trees.nodes import Nodes
from gp.trees.structure import parts, recalled_in, records, unused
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
    return text.replace("inf", "1e999")


def name_text(symbol: Symbol) -> str:
    """The label, between backticks unless it reads as one name."""
    label = symbol.label
    is_numeral = symbol.kind is Kind.VALUE and re.fullmatch(f"-?{NUMBER}", label)
    is_its_number = is_numeral and float(label) == symbol.number
    if is_its_number or re.fullmatch(NAME, label) or (symbol.takes and label in OPERATORS):
        return label
    return quoted(label)


def quoted(text: str) -> str:
    return f"`{text.replace('`', '``')}`"


def leaf_text(
    symbol: Symbol, value: float, vocabulary: Vocabulary, digits: int | None = None
) -> str:
    if symbol.kind is not Kind.CONSTANT:
        return name_text(symbol)
    if symbol.holds is not float:
        text = repr(symbol.value_of(value))
        return quoted(text) if symbol.holds is object else text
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
Writer = Callable[..., Piece]
"""Makes a call's piece from those of its arguments."""
Style = Callable[[Vocabulary, int], Writer]

_SIGN, _ATOM = Binding.SIGN, Binding.ATOM  # looking up a member takes as long as a call


def text(row: Nodes, vocabulary: Vocabulary) -> str:
    return infix(row, vocabulary) if reads_best_infix(vocabulary) else prefix(row, vocabulary)


def prefix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    return "; ".join(_statements(row, vocabulary, digits, _prefix_writer))


def infix(row: Nodes, vocabulary: Vocabulary, digits: int | None = None) -> str:
    return "; ".join(_statements(row, vocabulary, digits, _infix_writer))


def listing(row: Nodes, vocabulary: Vocabulary) -> str:
    """A line for each call, which names its result, and then a line for the outputs."""
    return ";\n".join(_statements(row, vocabulary, None, _infix_writer, listed=True))


def _statements(
    row: Nodes, vocabulary: Vocabulary, digits: int | None, style: Style, listed: bool = False
) -> list[str]:
    """The subroutines, the shared results and then the outputs."""
    symbols, plans = vocabulary.symbols, vocabulary.derived(_plans, style)
    statements: list[str] = []

    def written(branch: Nodes) -> str:
        nodes, at = records(branch.tobytes()), len(branch)
        named = recalled_in(nodes, symbols) if vocabulary.structure.shared else set()
        if listed:
            named |= {i for i, node in enumerate(nodes) if symbols[node[0]].kind is Kind.FUNCTION}
        taken = {symbol.label for symbol in symbols} if named else set()
        names: dict[int, Piece] = {}
        stack: list[Piece] = []
        for op, _, value in reversed(nodes):
            arity, plan = plans[op]
            at -= 1
            if arity:
                stack[-arity:] = [plan(*stack[: -arity - 1 : -1])]
            elif plan:
                stack.append(plan)
            elif names and symbols[op].kind is Kind.RECALL:
                stack.append(names[at + int(value)])
            else:
                stack.append(_leaf(leaf_text(symbols[op], value, vocabulary, digits)))
            if at in named:
                names[at] = unused(f"r{len(statements)}", taken), _ATOM
                statements.append(f"{names[at][0]} = {stack[-1][0]}")
                stack[-1] = names[at]
        return stack[0][0]

    main, definitions = parts(row, symbols)
    for definition, body in definitions:
        statements.append(f"{heading(definition, vocabulary)} = {written(body)}")
    outputs = written(main)
    return [*statements, outputs]


def _plans(vocabulary: Vocabulary, style: Style) -> list[tuple[int, Any]]:
    """By op, the arity, and the writer of a call or the piece of a leaf that is always alike."""

    def plan(op: int, symbol: Symbol) -> Writer | Piece | None:
        if symbol.kind is Kind.BUNDLE:
            return partial(_joined, "", "; ", "")
        if symbol.takes:
            return style(vocabulary, op)
        return None if symbol.kind in (Kind.CONSTANT, Kind.RECALL) else _leaf(name_text(symbol))

    return [(len(symbol.takes), plan(op, symbol)) for op, symbol in enumerate(vocabulary.symbols)]


def _prefix_writer(vocabulary: Vocabulary, op: int) -> Writer:
    return partial(_joined, f"({name_text(vocabulary.symbols[op])} ", " ", ")")


def _infix_writer(vocabulary: Vocabulary, op: int) -> Writer:
    symbol = vocabulary.symbols[op]
    name = symbol.built_in if vocabulary.ops.get(str(symbol.built_in)) == op else None
    if name == "*" and "neg" not in vocabulary.functions:
        return partial(_signed_product, _operator("*"))
    if name in OPERATORS:
        return _operator(name)
    if name in POWERS:
        return lambda base: (f"{_held(base, _ATOM)}**{POWERS[name]}", Binding.POWER)
    if name in ("pow", "neg"):
        return _power if name == "pow" else _negative
    label = f"`{symbol.label}`" if symbol.label in OPERATORS else name_text(symbol)
    return partial(_joined, f"{label}(", ", ", ")")


def _leaf(text: str) -> Piece:
    return text, _SIGN if text[0] == "-" else _ATOM


def _joined(opening: str, separator: str, closing: str, *arguments: Piece) -> Piece:
    return f"{opening}{separator.join([text for text, _ in arguments])}{closing}", _ATOM


def _operator(name: str) -> Writer:
    binding = OPERATORS[name]
    sign, loosest = f" {name} " if binding <= Binding.SUM else name, max(binding, Binding.SUM)

    def write(first: Piece, last: Piece) -> Piece:
        left = first[0] if first[1] >= loosest else f"({first[0]})"
        # Floating point is not associative, so a + (b + c) keeps its brackets.
        right = last[0] if last[1] > binding and last[0][0] != "-" else f"({last[0]})"
        return f"{left}{sign}{right}", binding

    return write


def _signed_product(product: Writer, first: Piece, last: Piece) -> Piece:
    """Where a set has no `neg`, the parser reads -x as -1*x."""
    if first[0] == "-1" and last[0][0] != "-" and not re.fullmatch(NUMBER, last[0]):
        return _negative(last)
    return product(first, last)


def _negative(operand: Piece) -> Piece:
    is_number = re.fullmatch(NUMBER, operand[0])
    return (f"-({operand[0]})" if is_number else f"-{_held(operand, _SIGN)}"), _SIGN


def _power(base: Piece, exponent: Piece) -> Piece:
    is_own_function = exponent[0] in POWERS.values()  # x**2 would be read as `square`
    raised_to = exponent[0] + ".0" if is_own_function else _held(exponent, Binding.POWER)
    return f"{_held(base, _ATOM)}**{raised_to}", Binding.POWER


def _held(piece: Piece, binding: int) -> str:
    return piece[0] if piece[1] >= binding else f"({piece[0]})"
