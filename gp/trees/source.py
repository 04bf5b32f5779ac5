"""Turns a program into a Python function, for callers that run it on one case at a time.

The source is made of op codes and numbers alone: no name or text of a user's gets into it.
"""

import math
import operator
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gp.trees.interpreter import fold
from gp.trees.nodes import Nodes
from gp.trees.structure import parts
from gp.trees.vocabulary import Kind, Symbol, Vocabulary
from primitives.catalogue import BUILT_INS, OPERATOR_TWINS
from primitives.constants import Edits
from primitives.routine import as_kind

_MOST_NESTED = 150  # Python's parser takes 200 brackets, so larger programs get a line a node
_SIGNS = {
    **{sign: f"({{}}{sign}{{}})" for sign in ("+", "-", "*", "/", "<", "<=", ">", ">=", "==")},
    **{"and": "({}&{})", "or": "({}|{})", "xor": "({}^{})", "neg": "(-{})", "not": "(not {})"},
}
_QUICK_ON_FLOATS = {
    **{name: getattr(math, name) for name in ("sqrt", "pow", "exp", "log", "sin", "cos", "tanh")},
    "abs": operator.abs,
    "min": lambda a, b: a if a < b or a != a else b,
    "max": lambda a, b: a if a > b or a != a else b,
}
_WHOLE = frozenset(
    {bool, int, np.bool_, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
)
_REAL = _WHOLE | {float, np.float64, np.float32}

_CALLER = """
def bind(body, gives, general, rescue, stamp):
    def call({parameters}*more, **named):
        try:
            if not (more or named) and Edits.count == stamp:
                if {exact}:
                    result = body({names})
                    return result if {settled} else as_kind(gives, result)
                if {near}:
                    return as_kind(gives, body({converted}))
        except Exception as error:
            return rescue(error, ({names}))
        return general(tuple(each for each in ({names}) if each is not missing) + more, named)
    return call
"""


class Writer:
    """Writes the functions of one vocabulary's programs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._scope: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        self._forms = [self._form(op, vocabulary) for op in range(len(vocabulary.symbols))]
        self._inputs = "".join(f"a{op}, " for op in range(len(vocabulary.inputs)))
        self.bind = self._caller(vocabulary)
        """`bind(body, gives, general, rescue, stamp)` is the body behind a check of its inputs.

        Other inputs go to `general(inputs, named)`, and errors to `rescue(error, inputs)`.
        """

    def body(self, row: Nodes, vocabulary: Vocabulary) -> Callable[..., Any]:
        """The bare function. If the vocabulary is repeatable, it raises where Python would."""
        main, definitions = parts(row, vocabulary.symbols)
        lines = []
        for definition, branch in definitions:
            parameters = ", ".join(f"p{index}" for index in range(definition.meaning))
            lines += self._definition(f"s{definition.index}({parameters})", branch, vocabulary)
        lines += self._definition(f"main({self._inputs})", main, vocabulary)
        scope = dict(self._scope)
        exec("\n".join(lines), scope)
        return scope.pop("main")

    def _definition(self, head: str, row: Nodes, vocabulary: Vocabulary) -> list[str]:
        lines, forms = [f"def {head}:"], self._forms
        flat = len(row) > _MOST_NESTED or vocabulary.structure.shared

        def visit(op: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
            if symbol.kind is Kind.CONSTANT:
                pooled = symbol.holds is object
                return f"f{op}[{int(value)}]" if pooled else f"({symbol.holds(value)!r})"
            text = forms[op].format(*arguments)
            if flat and (arguments or symbol.kind is Kind.FUNCTION):
                lines.append(f" v{len(lines)} = {text}")
                return f"v{len(lines) - 1}"
            return text

        result = fold(row, vocabulary, visit)
        return [*lines, f" return {result}"]

    def _form(self, op: int, vocabulary: Vocabulary) -> str:
        """The text of a node, with a place for each argument."""
        symbol = vocabulary.symbols[op]
        places = ",".join(["{}"] * len(symbol.takes))
        if symbol.kind is not Kind.FUNCTION:
            self._scope[f"f{op}"] = symbol.pool if symbol.kind is Kind.CONSTANT else symbol.meaning
            return {
                Kind.INPUT: f"a{op}",
                Kind.PARAMETER: f"p{symbol.index}",
                Kind.CALL: f"s{symbol.index}({places})",
                Kind.BUNDLE: f"({places})",
            }.get(symbol.kind, f"f{op}")
        function, quick = symbol.meaning, vocabulary.repeatable
        for name, form in _SIGNS.items():
            twins = [BUILT_INS[name], *(f for f, of in OPERATOR_TWINS.items() if of == name)]
            if any(function is twin for twin in twins) and (quick or name != "/"):
                return form
        if not (quick and symbol.routine.stays_real):
            function = vocabulary.calls[op]
        elif vocabulary.numeric:
            function = _QUICK_ON_FLOATS.get(str(symbol.built_in), symbol.routine.function)
            if not symbol.built_in and symbol.gives is not float:
                function = vocabulary.calls[op]  # 2 for True would add up wrongly
        self._scope[f"f{op}"] = function
        return f"f{op}({places})"

    def _caller(self, vocabulary: Vocabulary) -> Any:
        kinds = {
            f"a{op}": s.gives for op, s in enumerate(vocabulary.symbols) if s.kind is Kind.INPUT
        }
        exact = [f"{name} is not missing" for name in list(kinds)[-1:]]
        near, converted = ["False"], ""
        if vocabulary.tiled:
            exact += [f"type({name}) is not ndarray" for name in kinds]
        if vocabulary.numeric:
            exact = [f"type({name}) is {kind.__name__}" for name, kind in kinds.items()]
            near = [f"type({a}) in {'whole' if k is int else 'real'}" for a, k in kinds.items()]
            converted = ", ".join(f"{kind.__name__}({name})" for name, kind in kinds.items())
        source = _CALLER.format(
            parameters="".join(f"{name}=missing, " for name in kinds) + "/, " * bool(kinds),
            names=self._inputs,
            exact=" and ".join(exact) or True,
            near=" and ".join(near) or False,
            converted=converted,
            settled="type(result) is gives" if vocabulary.numeric else True,
        )
        scope = {"Edits": Edits, "as_kind": as_kind, "missing": object()}
        scope |= {"whole": _WHOLE, "real": _REAL, "ndarray": np.ndarray}
        exec(source, scope)
        return scope["bind"]


_writers: WeakKeyDictionary[Vocabulary, Writer] = WeakKeyDictionary()


def writer_for(vocabulary: Vocabulary) -> Writer:
    if (writer := _writers.get(vocabulary)) is None:
        writer = _writers[vocabulary] = Writer(vocabulary)
    return writer
