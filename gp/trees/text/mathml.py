"""Formulas as MathML, which browsers typeset with no script or font of ours."""

import re
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from markupsafe import Markup, escape

from gp.trees.symbols import Symbol
from gp.trees.text.mathematical import Mathematical, has_operator
from gp.trees.text.notation import ATOM, PRODUCT, SUM, Expression, Writer, delimited

if TYPE_CHECKING:
    from gp.trees.program import Program

_MINUS = "\N{MINUS SIGN}"
_SUM_SIGN = '<mo form="infix">'
_SIGNS = {"*": "\N{DOT OPERATOR}", "<": "&lt;", "<=": "≤", ">": "&gt;", ">=": "≥", "==": "="}


class MathML(Mathematical):
    operators: ClassVar = {
        "+": f"{_SUM_SIGN}+</mo>",
        "-": f"{_SUM_SIGN}{_MINUS}</mo>",
        **{name: f"<mo>{sign}</mo>" for name, sign in _SIGNS.items()},
    }
    templates: ClassVar = {
        "/": "<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>",
        "sqrt": "<msqrt><mrow>{}</mrow></msqrt>",
        "abs": "<mrow><mo>|</mo><mrow>{}</mrow><mo>|</mo></mrow>",
    }
    power_template = "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>"
    minus = f'<mo form="prefix">{_MINUS}</mo>'
    brackets = "<mrow><mo>(</mo><mrow>", "</mrow><mo>)</mo></mrow>"

    def constant(self, symbol: Symbol, value: float) -> Expression:
        return self.number("-" * (value < 0) + f"{abs(value):.{self.digits}g}")

    def magnitude(self, mantissa: str, exponent: int | None) -> str:
        if exponent is None:
            return f"<mn>{mantissa}</mn>"
        scale = f"<msup><mn>10</mn><mn>{exponent}</mn></msup>".replace("-", _MINUS)
        return f"<mn>{mantissa}</mn><mo>\N{MULTIPLICATION SIGN}</mo>{scale}"

    def name(self, label: str) -> Expression:
        shown = f"[{label}]" if "=" in label else label  # an indicator variable
        tag = 'mi class="one-name"' if has_operator(label) else "mi"  # which a page frames
        return f"<{tag}>{escape(shown)}</mi>", SUM if label.startswith("-") else ATOM

    def function(self, symbol: Symbol) -> Writer:
        write = super().function(symbol)
        return partial(self._fraction, write) if symbol.built_in == "/" else write

    def call(self, symbol: Symbol) -> Writer:
        name = "ln" if symbol.built_in == "log" else escape(symbol.label)
        opening, closing = self.brackets
        return delimited(f"<mi>{name}</mi>{opening}", "</mrow><mo>,</mo><mrow>", closing)

    def _fraction(self, write: Writer, top: Expression, bottom: Expression) -> Expression:
        """The numerator's minus sign goes in front of the fraction."""
        text, precedence = top
        sign = self.minus if precedence > SUM and text.startswith(self.minus) else ""
        return sign + write((text.removeprefix(sign), precedence), bottom)[0], PRODUCT


def mathml(program: "Program", digits: int) -> Markup:
    """A plain tree, with a `<math>` for each term, since browsers break no line inside one."""
    formula = program.vocabulary.cached(MathML, digits).text(program.row)
    terms, depth = list[str](), 0
    for piece in re.split(f"(?={_SUM_SIGN})", formula):
        terms.append(terms.pop() + piece if depth else piece)
        depth += piece.count("<mrow>") - piece.count("</mrow>")
    return Markup("<wbr>".join(f'<math displaystyle="true">{term}</math>' for term in terms))
