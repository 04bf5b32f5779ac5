"""Turns a program into a Python function, for callers that run it on one case at a time.

The source is made of op codes and numbers alone: no name or text of a user's gets into it.
"""

import math
import operator
import weakref
from collections.abc import Callable
from functools import lru_cache
from itertools import repeat
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from gp.trees.calling.closures import Linker
from gp.trees.interpreter import fold
from gp.trees.nodes import Nodes
from gp.trees.structure import unused
from gp.trees.vocabulary import Kind, Symbol, Vocabulary
from primitives.catalogue import BUILT_INS, OPERATOR_TWINS, built_in_name
from primitives.constants import edits
from primitives.routine import as_kind

_MOST_NESTED = 150  # Python's parser takes 200 brackets, so larger programs get a line a node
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
_WHOLE = frozenset(
    {bool, int, np.bool_, *(np.dtype(code).type for code in np.typecodes["AllInteger"])}
)
_REAL = _WHOLE | {float, np.float64, np.float32}

_CALLS_BEFORE_COMPILING = 64  # about where Python's compiler has paid for itself
_COMPILED_IN_A_ROW = 30  # programs compiled at once, after one was called that often

_UNWRITTEN = eval("lambda *inputs: writer.start(itself())(*inputs)").__code__
_LINKED = "lambda {0}: (next(calls_left, 0) and linked() or writer.promote(itself()))({0})"
_CALLER = """
def bind(body, gives, general, rescue, stamp):
    def program({names}):
        try:
            if stamp == edits.count:
                if {exact}:
                    {result} body({names})
                    return result if type(result) is gives else as_kind(gives, result)
                if {near}:
                    return as_kind(gives, body({converted}))
        except Exception as error:
            return rescue(error, ({names}))
        return general(({names}))
    return program
"""


class Writer:
    """Writes the functions of one vocabulary's programs."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._scope: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        self._symbols, self._shared = vocabulary.symbols, vocabulary.structure.shared
        self._forms = [self._form(op, vocabulary) for op in range(len(vocabulary.symbols))]
        self._arities = vocabulary.arities.tolist()
        self._inputs = "".join(f"a{op}, " for op in range(len(vocabulary.inputs)))
        self._linked = eval(_LINKED.format(self._inputs)).__code__
        self._linker = Linker(self._symbols, self._forms, self._inputs, self._scope)
        self._to_compile = 0
        self.bind = self._caller(vocabulary)
        """`bind(body, gives, general, rescue, stamp)` is the body behind a check of its inputs.

        Other inputs go to `general(inputs)`, as all do once `edits.count` is no longer `stamp`.
        Errors go to `rescue(error, inputs)`.
        """

    def lazy_body(
        self, main: Nodes, definitions: list[tuple[Symbol, Nodes]], vocabulary: Vocabulary
    ) -> Callable[..., Any]:
        """The bare function. If the vocabulary is repeatable, it raises where Python would.

        Nothing is made until its first call, which for a program that runs on arrays never comes.
        It then starts as linked closures, and is compiled only if it is called often.
        """
        scope = {**self._scope, "writer": self, "parts": (main, definitions, vocabulary)}
        body = FunctionType(_UNWRITTEN, scope)
        scope["itself"] = weakref.ref(body)  # a cycle would leave every program to the collector
        return body

    def start(self, body: FunctionType) -> Callable[..., Any]:
        """What serves a body's first call."""
        scope = body.__globals__
        main, definitions, _ = scope["parts"]
        if self._to_compile > 0 or definitions or not self._nests(main):
            self._to_compile -= 1
            return _write(body, self._source(*scope["parts"]))
        linked = self._linker.link(main)
        scope.update(linked=weakref.ref(linked), calls_left=repeat(True, _CALLS_BEFORE_COMPILING))
        body.__code__ = self._linked
        return linked

    def promote(self, body: FunctionType) -> FunctionType:
        """Compile a body that has outlasted its closures."""
        self._to_compile = _COMPILED_IN_A_ROW
        return _write(body, self._source(*body.__globals__["parts"]))

    def _nests(self, row: Nodes) -> bool:
        return len(row) <= _MOST_NESTED and not self._shared

    def _source(
        self, main: Nodes, definitions: list[tuple[Symbol, Nodes]], vocabulary: Vocabulary
    ) -> str:
        lines = []
        for definition, branch in definitions:
            parameters = ", ".join(f"p{index}" for index in range(definition.meaning))
            lines += self._definition(f"s{definition.index}({parameters})", branch, vocabulary)
        lines += self._definition(f"main({self._inputs})", main, vocabulary)
        return "\n".join(lines)

    def _definition(self, head: str, row: Nodes, vocabulary: Vocabulary) -> list[str]:
        if self._nests(row):
            return [f"def {head}: return {self._expression(row)}"]
        lines = [f"def {head}:"]

        def visit(op: int, symbol: Symbol, value: float, arguments: list[str]) -> str:
            text = self._forms[op].format(*arguments, n="") or self._constant(op, value)
            if symbol.kind < Kind.FUNCTION:
                return text
            lines.append(f" v{len(lines)} = {text}")
            return f"v{len(lines) - 1}"

        result = fold(row, vocabulary, visit)
        return [*lines, f" return {result}"]

    def _expression(self, row: Nodes) -> str:
        """What `fold` would give in five times as long, which every program would pay."""
        forms, arities = self._forms, self._arities
        stack: list[str] = []
        for op, span, value in reversed(row.tolist()):
            if arity := arities[op]:  # no node has the span of one inside it
                stack[-arity:] = [forms[op].format(*stack[: -arity - 1 : -1], n=span)]
            else:
                stack.append(forms[op] or self._constant(op, value))
        return stack[0]

    def _constant(self, op: int, value: float) -> str:
        holds = self._symbols[op].holds
        return f"f{op}[{int(value)}]" if holds is object else f"({holds(value)!r})"

    def _form(self, op: int, vocabulary: Vocabulary) -> str:
        """The text of a node, with a place for each argument; none for a constant."""
        symbol = vocabulary.symbols[op]
        places = ",".join(["{}"] * len(symbol.takes))
        if symbol.kind is not Kind.FUNCTION:
            self._scope[f"f{op}"] = symbol.pool if symbol.kind is Kind.CONSTANT else symbol.meaning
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
            if name in _SHORT_CUTS and vocabulary.repeatable and not _may_raise(vocabulary):
                return _SHORT_CUTS[name]
            if name == "protected_div" and vocabulary.numeric:
                return _EAGER_DIVISION
        self._scope[f"f{op}"] = _quickest_call(op, vocabulary)
        return f"f{op}({places})"

    def _caller(self, vocabulary: Vocabulary) -> Any:
        inputs = vocabulary.symbols[: len(vocabulary.inputs)]
        kinds = {f"a{op}": symbol.gives for op, symbol in enumerate(inputs)}
        exact = [f"type({name}) is not ndarray" for name in kinds if vocabulary.tiled]
        near, converted = [], ""
        if vocabulary.numeric:
            exact = [f"type({name}) is {kind.__name__}" for name, kind in kinds.items()]
            near = [f"type({a}) in {'whole' if k is int else 'real'}" for a, k in kinds.items()]
            converted = ", ".join(f"{kind.__name__}({name})" for name, kind in kinds.items())
        source = _CALLER.format(
            names=self._inputs,
            exact=" and ".join(exact) or True,
            near=" and ".join(near) or False,
            converted=converted,
            result="result =" if vocabulary.numeric else "return",
        )
        scope: dict[str, Any] = {"edits": edits, "as_kind": as_kind, "ndarray": np.ndarray}
        scope |= {"whole": _WHOLE, "real": _REAL}
        exec(source, scope)
        return _with_parameters_named(scope["bind"], vocabulary.inputs)


@lru_cache(maxsize=1024)  # a population holds many copies
def _compiled(source: str) -> CodeType:
    return compile(source, "<program>", "exec")


def _write(body: FunctionType, source: str) -> FunctionType:
    """Give a function the code that the source defines as `main`."""
    defined: dict[str, Any] = {}
    exec(_compiled(source), body.__globals__, defined)
    body.__globals__.update({name: each for name, each in defined.items() if name != "main"})
    body.__code__ = defined["main"].__code__
    return body


def _may_raise(vocabulary: Vocabulary) -> bool:
    functions = [symbol for symbol in vocabulary.symbols if symbol.kind is Kind.FUNCTION]
    return any(symbol.routine.raises for symbol in functions)


def _quickest_call(op: int, vocabulary: Vocabulary) -> Callable[..., Any]:
    symbol = vocabulary.symbols[op]
    if not vocabulary.numeric:
        return (
            symbol.meaning
            if vocabulary.repeatable and symbol.routine.stays_real
            else vocabulary.calls[op]
        )
    name = str(symbol.built_in)
    # Others' truth values and whole numbers need converting: 2 for True would add up wrongly.
    is_plain = symbol.routine.stays_real and (symbol.built_in or symbol.gives is float)
    if name in _NEVER_RAISE or (is_plain and vocabulary.repeatable):
        return _QUICK_ON_FLOATS.get(name, symbol.routine.function)
    return vocabulary.calls[op]


def _with_parameters_named(bind: Any, names: list[str]) -> Any:
    """Lets the function that `bind` makes take inputs by name, whatever text the names are."""

    def renamed(code: CodeType) -> CodeType:
        taken = set(names)
        own = [unused(name, taken) for name in code.co_varnames[len(names) :]]
        return code.replace(co_varnames=(*map(str, names), *own), co_qualname="program")

    constants = [renamed(c) if isinstance(c, CodeType) else c for c in bind.__code__.co_consts]
    bind.__code__ = bind.__code__.replace(co_consts=tuple(constants))
    return bind


_writers: weakref.WeakKeyDictionary[Vocabulary, Writer] = weakref.WeakKeyDictionary()


def writer_for(vocabulary: Vocabulary) -> Writer:
    if (writer := _writers.get(vocabulary)) is None:
        writer = _writers[vocabulary] = Writer(vocabulary)
    return writer
