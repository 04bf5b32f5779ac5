"""The Python expression for each op, from which closures and source are both generated.

Generated code has only op codes and numbers: no name or text of a user's gets into it.
"""

import math
import operator
from typing import Any

from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary
from primitives.catalogue import BUILT_INS, OPERATOR_EQUIVALENTS, built_in_name

_OPERATORS = {
    **{sign: f"({{}}{sign}{{}})" for sign in ("+", "-", "*", "<", "<=", ">", ">=", "==")},
    **{"and": "({}&{})", "or": "({}|{})", "xor": "({}^{})", "neg": "(-{})", "not": "(not {})"},
    "square": "((t:={})*t)",
}
# These raise or skip an argument, so they need a program without side effects.
_SHORT_CIRCUITS = {
    "/": "({}/{})",
    "protected_div": "({0}/t{n} if (t{n}:={1}) else 1.0)",
    **dict.fromkeys(("if", "if_then_else"), "({1} if {0} else {2})"),
}
_EAGER_DIVISION = "(u{n}/t{n} if (u{n}:={0}) is None or (t{n}:={1}) else 1.0)"
FASTER_ON_FLOATS: dict[str, Any] = {
    **{name: getattr(math, name) for name in ("sqrt", "pow", "exp", "log", "sin", "cos", "tanh")},
    "abs": operator.abs,
    "min": lambda a, b: a if a < b or a != a else b,
    "max": lambda a, b: a if a > b or a != a else b,
}
_NEVER_RAISE = {"protected_div", "if", "if_then_else", "abs", "min", "max", "nand", "nor"}


class Templates:
    """One vocabulary's expressions. They may raise where the answer is infinity or NaN."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        functions = [symbol for symbol in vocabulary.symbols if symbol.kind is Kind.FUNCTION]
        self._any_order = vocabulary.repeatable and not any(s.scalar.raises for s in functions)
        self.nestable = self._any_order or not vocabulary.structure.shared
        """Whether nodes may run from left to right, as those of a nested expression do."""
        self.scope: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        """The globals of generated code."""
        self.texts = [self._text(op, symbol) for op, symbol in enumerate(vocabulary.symbols)]
        """Format strings of an op's arguments, and of `n` for temporaries. A constant's is ""."""
        self.inputs = "".join(f"a{op}, " for op in range(len(vocabulary.inputs)))

    def _text(self, op: int, symbol: Symbol) -> str:
        arguments = ",".join(["{}"] * len(symbol.takes))
        if symbol.kind is Kind.FUNCTION:
            return self._operator(symbol.meaning) or self._call(op, symbol, arguments)
        if symbol.kind in (Kind.CONSTANT, Kind.VALUE):
            self.scope[f"f{op}"] = symbol.pool if symbol.kind is Kind.CONSTANT else symbol.meaning
        return {
            Kind.INPUT: f"a{op}",
            Kind.CONSTANT: "",
            Kind.PARAMETER: f"p{symbol.index}",
            Kind.CALL: f"s{symbol.index}({arguments})",
            Kind.BUNDLE: f"({arguments})",
        }.get(symbol.kind, f"f{op}")

    def _operator(self, function: Any) -> str | None:
        """The function inlined, if it is a built-in that Python has syntax for."""
        name = str(built_in_name(function))
        if name not in BUILT_INS or not (
            function is BUILT_INS[name] or function in OPERATOR_EQUIVALENTS
        ):
            return None
        if name in _SHORT_CIRCUITS and self._any_order:
            return _SHORT_CIRCUITS[name]
        if name == "protected_div" and self.vocabulary.numeric:
            return _EAGER_DIVISION
        return _OPERATORS.get(name)

    def _call(self, op: int, symbol: Symbol, arguments: str) -> str:
        """A call of the function, unguarded if the program can be run again after an error."""
        vocabulary, call = self.vocabulary, f"f{op}({arguments})"
        unguarded = vocabulary.repeatable and symbol.scalar.stays_real
        of_floats = symbol.built_in or (symbol.gives is float and int not in symbol.takes)
        if not vocabulary.numeric:
            self.scope[f"f{op}"] = symbol.meaning if unguarded else vocabulary.calls[op]
        elif symbol.built_in in _NEVER_RAISE or (unguarded and of_floats):
            name = str(built_in_name(symbol.meaning))
            self.scope[f"f{op}"] = FASTER_ON_FLOATS.get(name, symbol.scalar.function)
            # A user's function may give an int or one of NumPy's types, which add up otherwise.
            return call if symbol.built_in else f"float({call})"
        else:
            self.scope[f"f{op}"] = vocabulary.calls[op]
        return call
