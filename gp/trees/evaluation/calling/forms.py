"""A program as Python source, for callers that run it on one case at a time.

The source is made of op codes and numbers alone: no name or text of a user's gets into it.
"""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from gp.trees.evaluation.interpreter import fold
from gp.trees.nodes import NODE
from gp.trees.structure import Record, recalled_in, records
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary
from primitives.catalogue import BUILT_INS, OPERATOR_TWINS, built_in_name

_MOST_NESTED = 150  # Python's parser takes 200 brackets, so larger programs get a line a node
_FUNCTIONS_KEPT = 1024  # a population holds many copies
_SIGNS = {
    **{sign: f"({{}}{sign}{{}})" for sign in ("+", "-", "*", "<", "<=", ">", ">=", "==")},
    **{"and": "({}&{})", "or": "({}|{})", "xor": "({}^{})", "neg": "(-{})", "not": "(not {})"},
    "square": "((t:={})*t)",
}
# These raise or skip an argument, so nothing in the program may have an effect.
_SHORT_CUTS = {
    "/": "({}/{})",
    "protected_div": "({0}/t{n} if (t{n}:={1}) else 1.0)",
    **dict.fromkeys(("if", "if_then_else"), "({1} if {0} else {2})"),
}
_EAGER_DIVISION = "(u{n}/t{n} if (u{n}:={0}) is None or (t{n}:={1}) else 1.0)"
_QUICK_ON_FLOATS = {
    **{name: getattr(math, name) for name in ("sqrt", "pow", "exp", "log", "sin", "cos", "tanh")},
    "abs": operator.abs,
    "min": lambda a, b: a if a < b or a != a else b,
    "max": lambda a, b: a if a > b or a != a else b,
}
_NEVER_RAISE = {"protected_div", "if", "if_then_else", "abs", "min", "max", "nand", "nor"}


class Forms:
    """Writes and compiles one vocabulary's programs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._arities = vocabulary, vocabulary.arities.tolist()
        functions = [symbol for symbol in vocabulary.symbols if symbol.kind is Kind.FUNCTION]
        self._effectless = vocabulary.repeatable and not any(s.routine.raises for s in functions)
        self.nestable = self._effectless or not vocabulary.structure.shared
        """Whether programs may be nested expressions, which run from left to right."""
        self._calls = {op: s for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.CALL}
        self.scope: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        self.texts = [self._text(op, symbol) for op, symbol in enumerate(vocabulary.symbols)]
        """By op, the text of a node with a place for each argument; none for a constant."""
        self.inputs = "".join(f"a{op}, " for op in range(len(vocabulary.inputs)))
        self.compiled = lru_cache(_FUNCTIONS_KEPT)(self._compiled)
        """A packed program's bare function, which raises where Python's arithmetic would."""

    def needed(self, nodes: list[Record]) -> tuple[list[Record], list[tuple[Symbol, list[Record]]]]:
        """Like `parts`, but without the subroutines that nothing calls."""
        symbols, calls = self._vocabulary.symbols, self._calls
        if not calls or symbols[nodes[0][0]].kind is not Kind.BUNDLE:
            return nodes, []
        at = 1 + nodes[1][1]
        main = branch = nodes[1:at]
        called: set[int] = set()
        definitions: list[tuple[Symbol, list[Record]]] = []
        while at < len(nodes):
            called.update([calls[op].index for op, _, _ in branch if op in calls])
            definition, end, branch = symbols[nodes[at][0]], at + nodes[at][1], []
            if definition.index in called:
                definitions.insert(0, (definition, branch := nodes[at + 1 : end]))
            at = end
        return main, definitions

    def _compiled(self, packed: bytes) -> Callable[..., Any]:
        main, definitions = self.needed(records(packed))
        lines = []
        for definition, branch in definitions:
            parameters = ", ".join(f"p{index}" for index in range(definition.meaning))
            lines += self._definition(f"s{definition.index}({parameters})", branch)
        lines += self._definition(f"main({self.inputs})", main)
        scope = dict(self.scope)
        exec(compile("\n".join(lines), "<program>", "exec"), scope)
        return scope.pop("main")

    def _definition(self, head: str, nodes: list[Record]) -> list[str]:
        if self.nestable and len(nodes) <= _MOST_NESTED:
            return [f"def {head}:", *self._nested(nodes)]
        lines = [f"def {head}:"]

        def visit(op: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
            text = self.texts[op].format(*arguments, n="") or self._constant(op, value)
            if symbol.kind < Kind.FUNCTION:
                return text
            lines.append(f" v{len(lines)} = {text}")
            return f"v{len(lines) - 1}"

        result = fold(np.array(nodes, NODE), self._vocabulary, visit)
        return [*lines, f" return {result}"]

    def _nested(self, nodes: list[Record]) -> list[str]:
        """A line for each shared result, and one for the rest. `fold` takes five times as long."""
        forms, arities, symbols = self.texts, self._arities, self._vocabulary.symbols
        recalled = recalled_in(nodes, symbols) if self._vocabulary.structure.shared else ()
        lines: list[str] = []
        stack: list[str] = []
        for at, (op, span, value) in reversed(list(enumerate(nodes))):
            if arity := arities[op]:  # no node has the span of one inside it
                stack[-arity:] = [forms[op].format(*stack[: -arity - 1 : -1], n=span)]
            elif recalled and op == len(symbols) - 1:
                stack.append(f"v{at + int(value)}")
            else:
                stack.append(forms[op] or self._constant(op, value))
            if at in recalled:
                lines.append(f" v{at} = {stack[-1]}")
                stack[-1] = f"v{at}"
        return [*lines, f" return {stack[0]}"]

    def _constant(self, op: int, value: float) -> str:
        holds = self._vocabulary.symbols[op].holds
        return f"f{op}[{int(value)}]" if holds is object else f"({holds(value)!r})"

    def _text(self, op: int, symbol: Symbol) -> str:
        places = ",".join(["{}"] * len(symbol.takes))
        if symbol.kind in (Kind.CONSTANT, Kind.VALUE):
            self.scope[f"f{op}"] = symbol.pool if symbol.kind is Kind.CONSTANT else symbol.meaning
        if symbol.kind is not Kind.FUNCTION:
            return {
                Kind.INPUT: f"a{op}",
                Kind.CONSTANT: "",
                Kind.PARAMETER: f"p{symbol.index}",
                Kind.CALL: f"s{symbol.index}({places})",
                Kind.BUNDLE: f"({places})",
            }.get(symbol.kind, f"f{op}")
        function, name = symbol.meaning, str(built_in_name(symbol.meaning))
        if function is BUILT_INS.get(name) or (name in BUILT_INS and function in OPERATOR_TWINS):
            if name in _SIGNS:
                return _SIGNS[name]
            if name in _SHORT_CUTS and self._effectless:
                return _SHORT_CUTS[name]
            if name == "protected_div" and self._vocabulary.numeric:
                return _EAGER_DIVISION
        if _is_direct(symbol, self._vocabulary):
            self.scope[f"f{op}"] = _QUICK_ON_FLOATS.get(name, symbol.routine.function)
            # A user's function may give an int or one of NumPy's types, which add up otherwise.
            return f"f{op}({places})" if symbol.built_in else f"float(f{op}({places}))"
        vocabulary = self._vocabulary
        is_bare = not vocabulary.numeric and vocabulary.repeatable and symbol.routine.stays_real
        self.scope[f"f{op}"] = symbol.meaning if is_bare else vocabulary.calls[op]
        return f"f{op}({places})"


def _is_direct(symbol: Symbol, vocabulary: Vocabulary) -> bool:
    """Whether a function of a numeric set needs no guard, as the program can be run again."""
    if not vocabulary.numeric:
        return False
    of_floats = symbol.built_in or (symbol.gives is float and int not in symbol.takes)
    is_plain = of_floats and symbol.routine.stays_real and vocabulary.repeatable
    return symbol.built_in in _NEVER_RAISE or bool(is_plain)
