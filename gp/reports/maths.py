"""Formulas typeset as MathML, which browsers set with no script or font of ours.

It is written from the tree, so terms and constants keep their order and names stay as typed.
"""

from typing import NamedTuple

from markupsafe import Markup

from gp.reports.wording import number
from gp.trees import Program
from gp.trees.evaluation.interpreter import fold
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.printing import OPERATORS, POWERS, Binding

DIGITS = 5
_MINUS = "\N{MINUS SIGN}"
_SPELLINGS = {"<=": "≤", ">=": "≥", "==": "=", "log": "ln"}


class _Piece(NamedTuple):
    terms: list[tuple[bool, Markup]]
    """Those of a sum, or just one. Each says whether it has a minus in front."""
    binding: Binding


def typeset(program: Program) -> Markup:
    """A `<math>` for each term of the formula, since browsers break no line inside one."""
    terms = _signed(fold(program.row, program.vocabulary, _visit))
    return Markup("<wbr>").join(map(Markup('<math displaystyle="true">{}</math>').format, terms))


def _visit(_: int, symbol: Symbol, value: float, arguments: list[_Piece]) -> _Piece:
    if arguments:
        return _operation(symbol, arguments) or _call(symbol, arguments)
    if symbol.kind is not Kind.CONSTANT:
        tag = "mn" if symbol.kind is Kind.VALUE and symbol.label[-1:].isdigit() else "mi"
        binding = Binding.SUM if symbol.label.startswith("-") else Binding.ATOM
        name = f"[{symbol.label}]" if "=" in symbol.label else symbol.label  # an indicator
        return _one(_tag(tag, name), binding)
    mantissa, _e, exponent = number(abs(value), DIGITS).replace(",", "\u202f").partition("e")
    if not exponent:
        return _one(_tag("mn", mantissa), Binding.ATOM, value < 0)
    scale = _tag("msup", _tag("mn", "10"), _tag("mn", exponent.replace("-", _MINUS)))
    written = _tag("mn", mantissa) + _tag("mo", "\N{MULTIPLICATION SIGN}") + scale
    return _one(written, Binding.PRODUCT, value < 0)


def _operation(symbol: Symbol, arguments: list[_Piece]) -> _Piece | None:
    name, first, last = str(symbol.built_in), arguments[0], arguments[-1]
    if name in ("+", "-"):
        return _Piece(first.terms + (last if name == "+" else _negated(last)).terms, Binding.SUM)
    if name == "neg":
        return _negated(first)
    if name in ("*", "/"):
        negative = first.binding > Binding.SUM and first.terms[0][0]
        first = _negated(first) if negative else first  # its minus goes before the whole
        if name == "/":
            return _one(_tag("mfrac", _whole(first), _whole(last)), Binding.PRODUCT, negative)
        factors = _held(first, Binding.PRODUCT), _held(last, Binding.PRODUCT)
        return _one(_tag("mo", "\N{DOT OPERATOR}").join(factors), Binding.PRODUCT, negative)
    if name in (*POWERS, "pow"):
        exponent = _tag("mn", POWERS[name]) if name in POWERS else _whole(last)
        return _one(_tag("msup", _held(first, Binding.ATOM), exponent), Binding.POWER)
    if name == "sqrt":
        return _one(_tag("msqrt", _whole(first)), Binding.POWER)
    if name == "abs":
        return _one(_bracketed(_whole(first), "||"), Binding.ATOM)
    if name in OPERATORS:
        sides = (_whole(each) for each in arguments)
        return _one(_bracketed(_tag("mo", _SPELLINGS.get(name, name)).join(sides)), Binding.ATOM)
    return None


def _call(symbol: Symbol, arguments: list[_Piece]) -> _Piece:
    name = _tag("mi", _SPELLINGS.get(str(symbol.built_in), symbol.label))
    return _one(name + _bracketed(_tag("mo", ",").join(map(_whole, arguments))), Binding.ATOM)


def _one(written: Markup, binding: Binding, negative: bool = False) -> _Piece:
    return _Piece([(negative, written)], binding)


def _negated(piece: _Piece) -> _Piece:
    if piece.binding <= Binding.SUM:
        return _one(_bracketed(_whole(piece)), Binding.ATOM, True)
    [(negative, written)] = piece.terms
    return _one(written, piece.binding, not negative)


def _signed(piece: _Piece) -> list[Markup]:
    sign = Markup('<mo form="{}">{}</mo>')
    return [
        sign.format("infix" if index else "prefix", _MINUS if negative else "+") + written
        if negative or index
        else written
        for index, (negative, written) in enumerate(piece.terms)
    ]


def _whole(piece: _Piece) -> Markup:
    return _tag("mrow", *_signed(piece))


def _held(piece: _Piece, binding: Binding) -> Markup:
    is_loose = piece.binding < binding or piece.terms[0][0]
    return _bracketed(_whole(piece)) if is_loose else _whole(piece)


def _bracketed(inside: Markup, brackets: str = "()") -> Markup:
    return _tag("mrow", _tag("mo", brackets[0]), inside, _tag("mo", brackets[1]))


def _tag(name: str, *content: str) -> Markup:
    return Markup(f"<{name}>{Markup().join(content)}</{name}>")
