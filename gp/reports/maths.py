"""Formulas typeset as MathML, which browsers set with no script or font of ours.

SymPy's own printer does not escape names, and turns some into Greek letters and subscripts.
"""

from collections.abc import Iterable
from typing import Any

import sympy
from markupsafe import Markup

from gp.reports.wording import number
from gp.trees import Program

_DIGITS = 5
_MINUS = "\N{MINUS SIGN}"
_NAMES = {"log": "ln", "Min": "min", "Max": "max"}
_RELATIONS = {"<=": "≤", ">=": "≥", "==": "=", "!=": "≠"}
_CONSTANTS = {sympy.pi: "π", sympy.E: "e", sympy.oo: "∞", sympy.zoo: "∞", sympy.nan: "NaN"}


def typeset(program: Program) -> Markup:
    """A `<math>` for each term of the formula, since browsers break no line inside one."""
    template = Markup('<math displaystyle="true">{}</math>')
    return Markup("<wbr>").join(template.format(term) for term in _terms(program.sympy()))


def _terms(expression: Any) -> list[Markup]:
    """Each with its sign in front. One that is positive leads, if there is one."""
    terms = expression.as_ordered_terms() if expression.is_Add else [expression]
    terms.insert(0, terms.pop(next((i for i, t in enumerate(terms) if not _negative(t)), 0)))
    pieces: list[Markup] = []
    for term in terms:
        sign = _MINUS if _negative(term) else "+" * bool(pieces)
        operator = Markup('<mo form="{}">{}</mo>').format("infix" if pieces else "prefix", sign)
        pieces.append(
            (operator if sign else Markup()) + _product(-term if sign == _MINUS else term)
        )
    return pieces


def _negative(term: Any) -> bool:
    return isinstance(term, sympy.Expr) and bool(term.as_coeff_Mul()[0].is_extended_negative)


def _whole(expression: Any) -> Markup:
    return _tag("mrow", *_terms(expression))


def _product(term: Any) -> Markup:
    above, below = [], []
    for factor in term.as_ordered_factors() if term.is_Mul else [term]:
        if factor.is_Pow and _negative(factor.exp):
            below.append(factor.base**-factor.exp)
        elif factor.is_Rational and factor.q > 1:
            above += [sympy.Integer(factor.p)] * (factor.p > 1)
            below.append(sympy.Integer(factor.q))
        else:
            above.append(factor)
    if below:
        return _tag("mfrac", _factors(above or [sympy.S.One], True), _factors(below, True))
    return _factors(above, False)


def _factors(factors: list[Any], enclosed: bool) -> Markup:
    if enclosed and len(factors) == 1:
        return _whole(factors[0])
    return _tag("mrow", _tag("mo", "\N{DOT OPERATOR}").join(map(_factor, factors)))


def _factor(factor: Any) -> Markup:
    if factor.is_Add or factor.is_Mul or _negative(factor):
        return _bracketed([_whole(factor)])
    if factor.is_Symbol or factor in _CONSTANTS:
        return _tag("mi", _CONSTANTS.get(factor) or factor.name)
    if factor.is_Number:
        return _number(factor)
    if factor.is_Pow:
        return _power(factor.base, factor.exp)
    arguments = [_whole(each) for each in factor.args]
    if factor.is_Relational:
        return _tag("mo", _RELATIONS.get(factor.rel_op, factor.rel_op)).join(arguments)
    if isinstance(factor, sympy.Abs):
        return _bracketed(arguments, "||")
    if isinstance(factor, sympy.Piecewise):
        return _cases(factor.args)
    if not arguments:
        return _tag("mi", str(factor))
    name = type(factor).__name__
    return _tag("mrow", _tag("mi", _NAMES.get(name, name)), _bracketed(arguments))


def _number(value: Any) -> Markup:
    mantissa, _, exponent = number(float(value), _DIGITS).replace(",", "\u202f").partition("e")
    if not exponent:
        return _tag("mn", mantissa)
    scale = _tag("msup", _tag("mn", "10"), _tag("mn", exponent.replace("-", _MINUS)))
    return _tag("mrow", _tag("mn", mantissa), _tag("mo", "\N{MULTIPLICATION SIGN}"), scale)


def _power(base: Any, exponent: Any) -> Markup:
    if exponent is sympy.S.Half:
        return _tag("msqrt", _whole(base))
    is_bare = base.is_Symbol or base in _CONSTANTS or (base.is_Integer and base > 0)
    raised = _whole(base) if is_bare or base.is_Function else _bracketed([_whole(base)])
    if exponent.is_Rational:
        return _tag("msup", raised, _tag("mn", str(exponent)))
    return _tag("msup", raised, _whole(exponent))


def _cases(cases: Iterable[Any]) -> Markup:
    def row(value: Any, test: Any) -> Markup:
        words = "otherwise" if test is sympy.true else "if\N{NO-BREAK SPACE}"
        when = _tag("mtext", words) + ("" if test is sympy.true else _whole(test))
        return _tag("mtr", _tag("mtd", _whole(value)), _tag("mtd", when))

    return _tag("mrow", _tag("mo", "{"), _tag("mtable", *(row(*case) for case in cases)))


def _bracketed(parts: list[Markup], brackets: str = "()") -> Markup:
    inside = _tag("mo", ",").join(parts)
    return _tag("mrow", _tag("mo", brackets[0]), inside, _tag("mo", brackets[1]))


def _tag(name: str, *content: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(name, Markup().join(content))
