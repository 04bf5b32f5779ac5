"""Programs as LaTeX, for math mode with amsmath."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar

from gp.engine import checks
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.mathematical import Mathematical, has_operator
from gp.trees.text.notation import ATOM, POWER, Expression, Joiner, Writer, delimited
from gp.trees.text.tokens import NUMBER, leaf_text
from gp.trees.vocabulary import Vocabulary

if TYPE_CHECKING:
    from gp.trees.program import Program

_GREEK = re.compile(
    "alpha|beta|gamma|delta|epsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|"
    "upsilon|phi|chi|psi|omega|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
)
# Special characters are escaped outside \text: inside it, LaTeX and MathJax disagree on them.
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
_SPECIAL |= {"\N{SCRIPT SMALL L}": r"{\ell}", "ħ": r"{\hbar}", "∂": r"{\partial}", "∇": r"{\nabla}"}
_SPECIAL |= {"√": r"{\surd}", "≈": r"{\approx}", "≠": r"{\neq}", "⋅": r"{\cdot}"}
_SPECIAL |= {"\N{PRIME}": r"{}^{\prime}"}
_SPECIAL_CHARACTER = re.compile(f"([{re.escape(''.join(_SPECIAL))}])")

_SIGNS = {"+": "+", "-": "-", "*": r"\cdot"}
_SIGNS |= {"<": "<", "<=": r"\leq", ">": ">", ">=": r"\geq", "==": "="}
_SIGNS |= {"and": r"\wedge", "or": r"\vee", "xor": r"\oplus"}
_FUNCTIONS = {name: f"\\{name}" for name in ("exp", "sin", "cos", "tan", "tanh", "min", "max")}
_FUNCTIONS |= {"log": r"\ln", "asin": r"\arcsin", "acos": r"\arccos", "atan": r"\arctan"}
_FUNCTIONS |= {"erf": r"\operatorname{erf}"}


class Latex(Mathematical):
    operators: ClassVar = {name: f" {sign} " for name, sign in _SIGNS.items()}
    templates: ClassVar = {
        "/": r"\frac{{{}}}{{{}}}",
        "sqrt": r"\sqrt{{{}}}",
        "abs": r"\left|{}\right|",
    }
    power_template = "{}^{{{}}}"
    brackets, semicolon = (r"\left(", r"\right)"), r";\quad "

    def constant(self, symbol: Symbol, value: float) -> Expression:
        written = leaf_text(symbol, value, self.vocabulary, self.digits)
        return self.number(written) if re.fullmatch(f"-?{NUMBER}", written) else self.name(written)

    @staticmethod
    def magnitude(mantissa: str, exponent: int | None) -> str:
        return mantissa if exponent is None else rf"{mantissa} \cdot 10^{{{exponent}}}"

    def name(self, label: str) -> Expression:
        """A Latin or Greek letter, with any digits as its subscript, or else upright text."""
        if match := re.fullmatch(rf"([A-Za-z]|{_GREEK.pattern})([0-9]*)", label):
            letter = match[1] if len(match[1]) == 1 else f"\\{match[1]}"
            return f"{letter}_{{{match[2]}}}" if match[2] else letter, ATOM
        is_bracketed = "=" in label or has_operator(label)  # [group=a] is 0 or 1
        return f"[{text(label)}]" if is_bracketed else text(label), ATOM

    def joiner(self, name: str) -> Joiner:
        return self._product if name == "*" else super().joiner(name)

    def call(self, symbol: Symbol) -> Writer:
        name = _FUNCTIONS.get(str(symbol.built_in)) or text(symbol.label)
        return delimited(rf"{name}\left(", ", ", r"\right)", POWER)

    def _product(self, factors: tuple[str, str]) -> str:
        """Side by side, with a dot only where two numbers or two words would read as one."""
        left, right = factors
        needs_dot = right[0].isdigit() or right.startswith(r"\frac") or r"\text" in left + right
        return (self.operators["*"] if needs_dot else r" \, ").join(factors)


class _LatexWithErrors(Latex):
    """For one program. `errors` has an entry for each of its constants, from left to right."""

    def __init__(self, vocabulary: Vocabulary, digits: int | None, errors: list[float]) -> None:
        super().__init__(vocabulary, digits)
        self._errors = errors

    def constant(self, symbol: Symbol, value: float) -> Expression:
        if (error := self._errors.pop()) > 0:  # constants are visited from right to left
            written = "-" * (value < 0) + measured(abs(value), error)
            return self.number(written.replace("±", r"\pm").replace("∞", r"\infty"))
        return super().constant(symbol, value)


def latex(program: "Program", digits: int | None = 4, errors: Iterable[float] = ()) -> str:
    """The program, with its numbers rounded to `digits`.

    `errors` go with a plain tree's constants from left to right. An error of 0 is not shown.
    """
    if digits is not None:
        checks.whole_number("digits", digits, 1, 17)
    vocabulary, row, errors = program.vocabulary, program.row, list(errors)
    if not errors:
        return vocabulary.cached(Latex, digits).text(row)
    constants = int((vocabulary.kinds[row["op"]] == Kind.CONSTANT).sum())
    return _LatexWithErrors(vocabulary, digits, (errors + [0.0] * constants)[:constants]).text(row)


def text(label: str) -> str:
    """Any text, escaped for math mode."""
    # Such as the signs of the ohm and of degrees Celsius, which become their plain letters.
    plain = (c if c in _SPECIAL or c <= "\xff" else unicodedata.normalize("NFKC", c) for c in label)
    runs = _SPECIAL_CHARACTER.split(re.sub(r"[\s\x00-\x1f\x7f]", " ", "".join(plain)))
    written = "".join(_SPECIAL.get(run) or f"\\text{{{run}}}" for run in runs if run)
    return f"{{{written}}}" if "{}^" in written else written  # braces prevent a double superscript


def number(value: float, digits: int) -> str:
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return Latex.magnitude(mantissa, int(exponent) if exponent else None)


def measured(value: float, error: float) -> str:
    """Such as "(1.83 ± 0.02)e-7". The error has one digit, or two if the first is 1."""
    if math.isinf(error) or math.isinf(value):
        mantissa, e, exponent = f"{value:.4g}".partition("e")
        return f"({mantissa} ± ∞){e}{exponent}"
    last = math.floor(math.log10(error / 1.95))  # the last digit's power of ten
    first = math.floor(math.log10(max(abs(value), error)))
    power = 0 if last <= 0 and first > -4 else first
    value, error = (round(each, -last) / 10.0**power for each in (value, error))
    places = max(0, power - last)
    return f"({value:z.{places}f} ± {error:.{places}f})" + f"e{power}" * bool(power)
