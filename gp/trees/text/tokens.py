"""How names and numbers are written in the text that is printed and parsed."""

import re

from gp.trees.symbols import Kind, Symbol
from gp.trees.text.notation import OPERATORS
from gp.trees.vocabulary import Vocabulary

NAME = r"[^\W\d]\w*"
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
QUOTED = r"`(?:[^`]|``)+`"
"""Any other name stands between backticks, with its own backticks doubled."""
WORD = re.compile(rf"{NUMBER}|({QUOTED}|{NAME})(\s*\()?")
"""A number, or else a name and any bracket that calls it."""
PREFIX_START = re.compile(rf"\s*\(\s*(?:[-+*/%^<>=!]+\s|(?:{QUOTED}|{NAME})\s+(?:[\w(`.]|-[\d.]))")
"""A bracket and a function, followed by what can only be its argument."""

_CONSTANT = Kind.CONSTANT  # looking up an enum's member takes as long as a call


def quoted(text: str) -> str:
    return f"`{text.replace('`', '``')}`"


def as_written(name: str) -> str:
    """Between backticks, unless it is one word."""
    return name if re.fullmatch(NAME, name) else quoted(name)


def unquoted(text: str) -> str:
    return text[1:-1].replace("``", "`") if len(text) > 2 and text[0] == text[-1] == "`" else text


def is_numeral(symbol: Symbol) -> bool:
    """Whether it is a terminal whose label is its own value, such as -1."""
    is_number = symbol.kind is Kind.VALUE and re.fullmatch(f"-?{NUMBER}", symbol.label)
    return bool(is_number) and float(symbol.label) == symbol.number


def name_text(symbol: Symbol) -> str:
    """The label, between backticks unless it is one token."""
    label = symbol.label
    if is_numeral(symbol) or re.fullmatch(NAME, label) or (symbol.takes and label in OPERATORS):
        return label
    return quoted(label)


def number_text(value: float, digits: int | None = None) -> str:
    """The shortest text that gives the number back, or the number rounded to `digits`."""
    if digits is not None:
        value = float(f"{value:.{digits}g}")
    return repr(value).removesuffix(".0").replace("inf", "1e999")


def leaf_text(
    symbol: Symbol, value: float, vocabulary: Vocabulary, digits: int | None = None
) -> str:
    if symbol.kind is not _CONSTANT:
        return name_text(symbol)
    if symbol.holds is not float:
        text = repr(symbol.value_of(value))
        return quoted(text) if symbol.holds is object else text
    text = number_text(value, digits)
    parses_as_int = (object in vocabulary.types or vocabulary.generic) and text.lstrip(
        "-"
    ).isdigit()
    return f"{text}.0" if parses_as_int else text
