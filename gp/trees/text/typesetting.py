"""Programs as LaTeX, written from the tree so that terms and constants keep their order."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from gp.engine import checks
from gp.trees.evaluation.interpreter import fold
from gp.trees.structure import parts, unused
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.printing import NUMBER, Binding, Piece, leaf_text

if TYPE_CHECKING:
    from gp.trees.program import Program

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|"
    "upsilon|phi|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
)
# These are set outside \text, which is the one way that LaTeX and MathJax read alike.
_SPECIAL = {character: f"\\{character}" for character in "_%&#${}"}
_SPECIAL |= {"\\": r"\backslash ", "^": r"{\wedge}", "~": r"{\sim}", "<": "{<}", ">": "{>}"}
_SPECIAL |= {"|": "{|}"}
# pdfLaTeX stops at these characters, which are common in the names of quantities.
_SPECIAL |= {
    unicodedata.lookup(
        f"GREEK {'SMALL' if word.islower() else 'CAPITAL'} LETTER {word}".replace("mbda", "mda")
    ): f"{{\\{word}}}"
    for word in _GREEK.pattern.split("|")
}
_SPECIAL |= {sign: f"{{}}_{{{digit}}}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
_SPECIAL |= {sign: f"{{}}^{{{digit}}}" for digit, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_SPECIAL |= {"⁻": "{}^{-}", "⁺": "{}^{+}", "\N{MINUS SIGN}": "{-}", "≤": r"{\leq}", "≥": r"{\geq}"}
_SPECIAL |= {"ϵ": r"{\epsilon}", "ϕ": r"{\phi}", "\N{INCREMENT}": r"{\Delta}", "∞": r"{\infty}"}
_SPECIAL_CHARACTER = re.compile(f"([{re.escape(''.join(_SPECIAL))}])")

_RELATIONS = {"<": "<", "<=": r"\leq", ">": ">", ">=": r"\geq", "==": "="}
_CONNECTIVES = {"and": r"\wedge", "or": r"\vee", "xor": r"\oplus"}
_NAMED = {name: f"\\{name}" for name in ("exp", "sin", "cos", "tan", "tanh", "min", "max")}
_NAMED |= {"log": r"\ln", "asin": r"\arcsin", "acos": r"\arccos", "atan": r"\arctan"}


def latex(program: "Program", digits: int | None = 4, errors: Iterable[float] = ()) -> str:
    """The program for LaTeX's math mode (with amsmath), its numbers rounded to `digits`.

    `errors` go with a plain tree's constants from left to right. An error of 0 is not shown.
    """
    if digits is not None:
        checks.whole_number("digits", digits, 1, 17)
    vocabulary, statements, errors = program.vocabulary, list[str](), iter(errors)

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Piece]) -> Piece:
        if symbol.kind is Kind.BUNDLE:
            return r";\quad ".join(text for text, _ in arguments), Binding.ATOM
        if arguments:
            return _call(symbol, arguments)
        if symbol.kind is Kind.CONSTANT and (error := next(errors, 0.0)) > 0:
            written = "-" * (value < 0) + measured(abs(value), error)
            return _number(written.replace("±", r"\pm").replace("∞", r"\infty"))
        text = leaf_text(symbol, value, vocabulary, digits)
        if symbol.kind is not Kind.INPUT and re.fullmatch(f"-?{NUMBER}", text):
            return _number(text)
        return name(text if symbol.kind is Kind.CONSTANT else symbol.label), Binding.ATOM

    def share(piece: Piece) -> Piece:
        label = name(unused(f"r{len(statements)}", {each.label for each in vocabulary.symbols}))
        statements.append(f"{label} = {piece[0]}")
        return label, Binding.ATOM

    main, definitions = parts(program.row, vocabulary.symbols)
    parameters = [
        (name(s.label), Binding.ATOM) for s in vocabulary.symbols if s.kind is Kind.PARAMETER
    ]
    for definition, body in definitions:
        heading = _call(definition, parameters[: definition.meaning])[0]
        statements.append(f"{heading} = {fold(body, vocabulary, visit)[0]}")
    outputs = fold(main, vocabulary, visit, share)[0]
    return r";\quad ".join([*statements, outputs])


def name(label: str) -> str:
    """A letter or a Greek letter's name, with or without digits, is a symbol. The rest is text."""
    if match := re.fullmatch(rf"([A-Za-z]|{_GREEK.pattern})([0-9]*)", label):
        letter = match[1] if len(match[1]) == 1 else f"\\{match[1]}"
        return f"{letter}_{{{match[2]}}}" if match[2] else letter
    return f"[{text(label)}]" if "=" in label else text(label)


def text(label: str) -> str:
    """Any text, for math mode, with nothing in it read as a command."""
    runs = _SPECIAL_CHARACTER.split(re.sub(r"[\s\x00-\x1f\x7f]", " ", label))
    written = "".join(_SPECIAL.get(run) or f"\\text{{{run}}}" for run in runs if run)
    return f"{{{written}}}" if "{}^" in written else written  # a power of it may follow


def number(value: float, digits: int | None) -> str:
    return _number(repr(value) if digits is None else f"{value:.{digits}g}")[0]


def measured(value: float, error: float) -> str:
    """Such as "(1.83 ± 0.02)e-7". The error has one digit, or two if the first is 1."""
    if math.isinf(error):
        mantissa, e, exponent = f"{value:.4g}".partition("e")
        return f"({mantissa} ± ∞){e}{exponent}"
    last = math.floor(math.log10(error / 1.95))  # the last digit's power of ten
    first = math.floor(math.log10(max(abs(value), error)))
    power = 0 if last <= 0 and first > -4 else first
    value, error = (round(each, -last) / 10.0**power for each in (value, error))
    places = max(0, power - last)
    return f"({value:z.{places}f} ± {error:.{places}f})" + f"e{power}" * bool(power)


def _number(written: str) -> Piece:
    mantissa, _, exponent = written.partition("e")
    negative = written.startswith("-")
    if not exponent:
        return written, Binding.SIGN if negative else Binding.ATOM
    return f"{mantissa} \\cdot 10^{{{int(exponent)}}}", Binding.PRODUCT


def _call(symbol: Symbol, arguments: list[Piece]) -> Piece:
    function, first, last = symbol.built_in, arguments[0], arguments[-1]
    if function in ("+", "-"):
        return _sum(function, first, last), Binding.SUM
    if function == "*":
        left, right = _held(first, Binding.PRODUCT), _unsigned(last, Binding.PRODUCT)
        # Side by side, two numbers or two words would read as one.
        apart = right[0].isdigit() or right.startswith(r"\frac") or r"\text" in left + right
        return left + (r" \cdot " if apart else r" \, ") + right, Binding.PRODUCT
    if function == "/":
        return f"\\frac{{{first[0]}}}{{{last[0]}}}", Binding.PRODUCT
    if function in ("square", "cube", "pow"):
        exponent = {"square": "2", "cube": "3"}.get(function, last[0])
        return f"{_held(first, Binding.ATOM)}^{{{exponent}}}", Binding.POWER
    if function == "neg":
        return f"-{_unsigned(first, Binding.PRODUCT)}", Binding.PRODUCT
    if function == "sqrt":
        return f"\\sqrt{{{first[0]}}}", Binding.POWER
    if function == "abs":
        return f"\\left|{first[0]}\\right|", Binding.ATOM
    if sign := (_RELATIONS | _CONNECTIVES).get(str(function)):
        return f"{_held(first, Binding.SUM)} {sign} {_held(last, Binding.SUM)}", Binding.COMPARISON
    head = _NAMED.get(str(function)) or text(symbol.label)
    return f"{head}\\left({', '.join(written for written, _ in arguments)}\\right)", Binding.POWER


def _sum(sign: str, first: Piece, last: Piece) -> str:
    """A term that starts with a minus lends it to the sum."""
    right = _held(last, Binding.SUM if sign == "+" else Binding.PRODUCT)
    if right.startswith("-"):
        sign, right = "-" if sign == "+" else "+", right[1:]
    return f"{_held(first, Binding.SUM)} {sign} {right}"


def _held(piece: Piece, binding: Binding) -> str:
    return piece[0] if piece[1] >= binding else f"\\left({piece[0]}\\right)"


def _unsigned(piece: Piece, binding: Binding) -> str:
    return _held(piece, Binding.ATOM if piece[0].startswith("-") else binding)
