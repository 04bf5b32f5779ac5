"""What LaTeX and MathML share: the conventions of printed mathematics."""

import re
from abc import abstractmethod
from dataclasses import replace
from functools import partial

from gp.trees.symbols import Symbol
from gp.trees.text.notation import (
    ATOM,
    POWER,
    PRODUCT,
    UNARY,
    Expression,
    Joiner,
    Notation,
    Writer,
    template,
)
from gp.trees.text.tokens import is_numeral
from primitives import arithmetic

# These templates delimit their operands, but are bracketed themselves as the base of a power.
_TEMPLATE_PRECEDENCES = {"/": PRODUCT, "sqrt": POWER}


def has_operator(label: str) -> bool:
    """Whether a name would read as arithmetic, as "a/b" does and "speed (m/s)" does not."""
    return bool(re.search(r"[+*/^]|\B-|-\B|\b\w-\w\b", re.sub(r"\(.*?\)|\[.*?\]", "", label)))


class Mathematical(Notation):
    """For readers, so only the value has to be right. Terms and factors keep their order."""

    associative = "+", "*"
    brackets_minus_after = negation_precedence = PRODUCT

    @abstractmethod
    def magnitude(self, mantissa: str, exponent: int | None) -> str:
        """A number without its sign, and times a power of ten if it has an exponent."""

    def number(self, text: str) -> Expression:
        is_negative = text.startswith("-")
        mantissa, _, exponent = text.removeprefix("-").partition("e")
        magnitude = self.magnitude(mantissa, int(exponent) if exponent else None)
        precedence = PRODUCT if exponent else UNARY if is_negative else ATOM
        return self.minus * is_negative + magnitude, precedence

    def terminal(self, symbol: Symbol) -> Expression:
        return self.number(symbol.label) if is_numeral(symbol) else self.name(symbol.label)

    def function(self, symbol: Symbol) -> Writer:
        name = symbol.built_in
        if name in _TEMPLATE_PRECEDENCES:
            return template(self.templates[name], _TEMPLATE_PRECEDENCES[name])
        if name == "expm1":
            exp = self.call(replace(symbol, label="exp", meaning=arithmetic.exp))
            return lambda x: self.binary("-")(exp(x), self.number("1"))
        if name == "log1p":
            log = self.call(replace(symbol, label="log", meaning=arithmetic.log))
            return lambda x: log(self.binary("+")(self.number("1"), x))
        return super().function(symbol)

    def joiner(self, name: str) -> Joiner:
        return partial(self._sum, name) if name in ("+", "-") else super().joiner(name)

    def power(self, base: Expression, exponent: Expression) -> Expression:
        """A superscript needs no brackets."""
        return super().power(base, (exponent[0], ATOM))

    def _sum(self, sign: str, terms: tuple[str, str]) -> str:
        """Writes a + -b as a - b, and a - -b as a + b."""
        left, right = terms
        if right.startswith(self.minus):
            sign, right = "-" if sign == "+" else "+", right.removeprefix(self.minus)
        return left + self.operators[sign] + right
