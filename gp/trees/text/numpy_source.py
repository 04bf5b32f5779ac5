"""Programs as Python source that needs only NumPy."""

import keyword
import math
from collections.abc import Callable, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, ClassVar

from gp.trees.symbols import Symbol
from gp.trees.text.notation import (
    ATOM,
    COMPARISON,
    OPERATORS,
    UNARY,
    Expression,
    Writer,
    delimited,
    template,
)
from gp.trees.text.source import Source
from gp.trees.vocabulary import Vocabulary
from primitives.catalogue import built_in_name
from primitives.ieee import DOMAIN_ERROR
from primitives.tracing import UFUNCS, Step, Trace

if TYPE_CHECKING:
    from gp.trees.program import Program

_SAME_NAMES = "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "abs", "expm1", "log1p"
_TEMPLATES = {name: f"np.{name}({{0}})" for name in _SAME_NAMES}
_TEMPLATES |= {name: f"np.arc{name[1:]}({{0}})" for name in ("asin", "acos", "atan")}
_TEMPLATES |= {name: f"np.logical_{name}({{0}}, {{1}})" for name in ("and", "or", "xor")}
_TEMPLATES |= {
    "neg": "np.negative({0})",
    "pow": "np.float_power({0}, {1})",
    "min": "np.minimum({0}, {1})",
    "max": "np.maximum({0}, {1})",
    "not": "np.logical_not({0})",
    "nand": "np.logical_not(np.logical_and({0}, {1}))",
    "nor": "np.logical_not(np.logical_or({0}, {1}))",
    "if": "np.where({0}, {1}, {2})",
    "if_then_else": "np.where({0}, {1}, {2})",
    "protected_div": "np.where(({1}) == 0, 1.0, np.divide({0}, {1}))",
    "protected_sqrt": "np.sqrt(np.abs({0}))",
    "protected_log": "np.where(({0}) == 0, 0.0, np.log(np.abs({0})))",
}
# In an untyped set these are Python's operators, which work on the bits of whole numbers.
_UNTYPED_GATES: dict[str | None, str] = {
    name: f"np.bitwise_{name}(np.int64({{0}}), np.int64({{1}}))" for name in ("and", "or", "xor")
}
_UNTYPED_GATES["not"] = _TEMPLATES["not"]

# The operations in the trace of a user's function: those with an operator, and then all.
_STEP_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_STEP_OPERATORS |= {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_STEP_TEMPLATES = {name: f"np.{name}({', '.join(['{}'] * f.nin)})" for name, f in UFUNCS.items()}
_STEP_TEMPLATES |= {
    "where": "np.where({0}, {1}, {2})",
    "erf": "np.vectorize(math.erf, otypes=[float])({0})",
    "erfc": "np.vectorize(math.erfc, otypes=[float])({0})",
    "float": "np.where({0}, 1.0, 0.0)",
    "min": "np.where(np.less({1}, {0}), {1}, {0})",
    "max": "np.where(np.greater({1}, {0}), {1}, {0})",
}
_WRITABLE = {"argument", "number", *_STEP_TEMPLATES}
_DTYPES = {bool: ", bool", int: ""}

_ELEMENTWISE = f'''def elementwise(function, kinds, gives, *arrays):
    """Call a function on each row. An error of arithmetic gives infinity or NaN."""
    import re

    def converted(kind, value):
        if kind is int:
            return int(value) if value % 1 == 0 else float(value) if np.isfinite(value) else np.nan
        return kind(value)

    def on_row(row):
        values = [converted(kind, value) for kind, value in zip(kinds, row)]
        failed = any(kind is int and value != value for kind, value in zip(kinds, values))
        in_numpy = [v if isinstance(v, bool) else np.float64(v) for v in values]
        for attempt in [] if failed else [values, in_numpy]:
            try:
                if not np.iscomplexobj(result := function(*attempt)):
                    return converted(gives, result)
            except (ZeroDivisionError, OverflowError):
                pass
            except (ValueError, TypeError) as error:
                if attempt is values and not re.match(undefined, str(error)):
                    raise
        return False if gives is bool else np.nan

    undefined = {DOMAIN_ERROR + "|.*complex"!r}
    rows = np.broadcast(*arrays)
    return np.array([on_row(row) for row in rows]).reshape(rows.shape)'''


class _Literal(Expression):
    """A Python float, which unlike NumPy's raises an error on a division by zero."""


class _Boolean(Expression):
    """NumPy's truth values, which arithmetic must convert first, since True + True is True."""


class NumPySource(Source):
    """Writes one Python module."""

    language = "NumPy"
    reserved = (
        *("np", "numpy", "X", "formula", "shape", "elementwise", "float", "int", "bool", "str"),
        *("len", "zip", "any", "isinstance", "math", "ValueError", "TypeError"),
        *("ZeroDivisionError", "OverflowError", "__debug__", *keyword.kwlist),
    )
    operators: ClassVar = {sign: f" {sign} " for sign in OPERATORS}
    templates = _TEMPLATES
    power_template = "{} ** {}"
    brackets_minus_after = ATOM  # that is, never

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__(vocabulary)
        self.keywords: list[str] = []
        """Users' functions that have no NumPy form, which the caller has to pass by name."""
        self._definitions: list[str] = []
        self._calls: dict[tuple[str, int], Writer] = {}

    def module(
        self, name: str, parameters: Sequence[str], setup: Sequence[str], result: str
    ) -> str:
        """The source of a function that runs the lines of `setup` and returns `result`."""
        signature = ", ".join([*parameters, *["*"] * bool(self.keywords), *self.keywords])
        computation = indent("\n".join([*self.assignments, f"return {result}"]), "    ")
        body = "\n".join([*setup, 'with np.errstate(all="ignore"):', computation])
        function = f"def {name}({signature}):\n{indent(body, '    ')}"
        definitions = [*self._definitions, *[_ELEMENTWISE] * ("elementwise(" in function)]
        imports = "import math\n" * any("math." in each for each in self._definitions)
        return "\n\n\n".join([f"{imports}import numpy as np", *definitions, function]) + "\n"

    def constant(self, symbol: Symbol, value: float) -> Expression:
        return _literal(value)

    def function(self, symbol: Symbol) -> Writer:
        write = super().function(symbol)
        if not symbol.built_in or bool in symbol.scalar_takes:
            return write
        return lambda *operands: write(*map(_as_float, operands))  # as in an untyped (a < b) + 1

    def binary(self, name: str) -> Writer:
        write, is_test = super().binary(name), OPERATORS[name] == COMPARISON
        return lambda left, right: _marked(write(_in_numpy(left, right), right), is_test)

    def power(self, base: Expression, exponent: Expression) -> Expression:
        return super().power(_in_numpy(base), exponent)

    def call(self, symbol: Symbol) -> Writer:
        if (gate := built_in_name(symbol.meaning)) in _UNTYPED_GATES:
            write = template(_UNTYPED_GATES[gate])
            return lambda *operands: _marked(write(*operands), gate == "not")
        key = symbol.label, len(symbol.takes)  # a function's instances share one definition
        if key not in self._calls:
            self._calls[key] = self._own_function(symbol)
        return self._calls[key]

    def _own_function(self, symbol: Symbol) -> Writer:
        name, scalar = self.new_name(symbol.label), symbol.scalar
        trace = scalar.trace if symbol.takes and not scalar.reads_numbers else None
        if trace and all(step.operation in _WRITABLE for step in trace.steps):
            self._definitions.append(self._definition(name, trace))
            return delimited(f"{name}(", ", ", ")")
        self.keywords.append(name)
        kinds = ", ".join(kind.__name__ for kind in scalar.takes).replace("object", "float")
        return delimited(f"elementwise({name}, [{kinds}], {scalar.gives.__name__}, ", ", ", ")")

    def shortened(
        self, expression: Expression, lines: list[str], new_name: Callable[[str], str]
    ) -> Expression:
        short = super().shortened(expression, lines, new_name)
        return _marked(short, isinstance(expression, _Boolean))

    def _definition(self, name: str, trace: Trace) -> str:
        """A user's function in NumPy, with the same steps in the same order."""
        names = [f"a{index}" for index in range(trace.arity)]
        lines = [f"{each} = np.asarray({each}, float)" for each in names]

        def write(step: Step, operands: list[Expression]) -> Expression:
            if step.operation == "number":
                return _literal(step.number)
            if step.operation in _STEP_OPERATORS:
                result = self.binary(_STEP_OPERATORS[step.operation])(*operands)
            else:
                call = template(_STEP_TEMPLATES[step.operation])
                result = _marked(call(*operands), step.is_truth)
            return self.shortened(result, lines, new_name=str)

        result, _ = _in_numpy(_as_float(trace.replay(list(map(self.name, names)), write)))
        body = indent("\n".join([*lines, f"return {result}"]), "    ")
        return f"def {name}({', '.join(names)}):\n{body}"


def python_source(program: "Program") -> str:
    """A module that defines `formula`, a function of the inputs."""
    vocabulary = program.vocabulary
    writer = NumPySource(vocabulary)
    names, outputs = writer.inputs, writer.expressions(program)
    setup = [
        f"{name} = np.asarray({name}{_DTYPES.get(symbol.gives, ', float')})"
        + (f"  # {symbol.label!r}" if symbol.label != name else "")
        for name, symbol in zip(names, vocabulary.symbols, strict=False)
    ]
    if not set(range(len(names))) <= set(program.row["op"].tolist()) or len(outputs) > 1:
        setup.append(f"shape = np.broadcast_shapes({', '.join(f'{n}.shape' for n in names)})")
        outputs = [f"np.full(shape, {each})" for each in outputs]
    return writer.module("formula", names, setup, ", ".join(outputs))


def _literal(value: float) -> Expression:
    text = repr(value) if math.isfinite(value) else f"float('{value}')"
    return _Literal((text, UNARY if text.startswith("-") else ATOM))


def _marked(expression: Expression, is_boolean: bool) -> Expression:
    return _Boolean(expression) if is_boolean else expression


def _as_float(expression: Expression) -> Expression:
    is_boolean = isinstance(expression, _Boolean)
    return template(_STEP_TEMPLATES["float"])(expression) if is_boolean else expression


def _in_numpy(first: Expression, *others: Expression) -> Expression:
    """The first operand, made a NumPy float if the operation would otherwise be Python's."""
    if isinstance(first, _Literal) and all(isinstance(each, _Literal) for each in others):
        return f"np.float64({first[0]})", ATOM
    return first
