"""Programs as Python source that needs only NumPy."""

import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, NamedTuple

from gp.trees.evaluation.interpreter import evaluate
from gp.trees.symbols import Kind, Symbol
from gp.trees.text.printing import OPERATORS, POWERS, Binding
from gp.trees.vocabulary import Vocabulary
from primitives.catalogue import built_in_name
from primitives.ieee import DOMAIN_ERROR
from primitives.tracing import UFUNCS, Step, Trace

if TYPE_CHECKING:
    from gp.trees.program import Program

_LONGEST_EXPRESSION = 180  # characters; Python refuses deep brackets, so longer ones get a name
_RESERVED = (
    *("np", "numpy", "X", "formula", "shape", "elementwise", "float", "int", "bool", "str"),
    *("len", "zip", "any", "isinstance", "ValueError", "TypeError"),
    *("ZeroDivisionError", "OverflowError"),
)

_SAME_NAMES = "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "abs"
_FORMS = {name: f"np.{name}({{0}})" for name in _SAME_NAMES}
_FORMS |= {name: f"np.arc{name[1:]}({{0}})" for name in ("asin", "acos", "atan")}
_FORMS |= {name: f"np.logical_{name}({{0}}, {{1}})" for name in ("and", "or", "xor")}
_FORMS |= {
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
# Python's operators, which work on the bits of whole numbers.
_UNTYPED_GATES: dict[str | None, str] = {
    name: f"np.bitwise_{name}(np.int64({{0}}), np.int64({{1}}))" for name in ("and", "or", "xor")
}
_UNTYPED_GATES["not"] = _FORMS["not"]

# The steps of a trace: those that are built-ins too, and the rest.
_BUILT_IN_STEPS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_BUILT_IN_STEPS |= {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">="}
_STEP_FORMS = {name: f"np.{name}({', '.join(['{}'] * f.nin)})" for name, f in UFUNCS.items()}
_STEP_FORMS |= {
    "where": "np.where({0}, {1}, {2})",
    "float": "np.where({0}, 1.0, 0.0)",
    "min": "np.where(np.less({1}, {0}), {1}, {0})",
    "max": "np.where(np.greater({1}, {0}), {1}, {0})",
}
_WRITABLE = {"argument", "number", *_STEP_FORMS}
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


class Code(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    literal: bool = False
    """A Python number, which unlike NumPy's raises an error on a division by zero."""
    is_truth: bool = False


class SourceWriter:
    """Writes one module's expressions, and collects the lines that they rest on."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        if not vocabulary.of_numbers:
            raise TypeError("only a program of numbers and truth values can be written in NumPy")
        vocabulary.require_tiled()
        self._vocabulary, self._taken = vocabulary, {*_RESERVED, *keyword.kwlist, "__debug__"}
        self.inputs = [self.new_name(label) for label in vocabulary.inputs]
        self.wanted: list[str] = []
        """Users' functions that have no NumPy form, which the caller has to pass by name."""
        self._helpers: list[str] = []
        self._steps: list[str] = []
        self._own: dict[int, str] = {}
        """By op, the text of a call with a place for its arguments."""

    def new_name(self, label: str) -> str:
        """An identifier as like the label as can be, and unlike every other."""
        plain = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", label)).strip("_")
        wish = next(each for each in (plain, f"x_{plain}", "x") if each.isidentifier())
        name, count = wish, 1
        while name in self._taken:
            name, count = f"{wish}_{count}", count + 1
        self._taken.add(name)
        return name

    def expressions(self, program: "Program") -> list[str]:
        """One for each of the program's outputs."""
        outputs = evaluate(program.row, self._vocabulary, self._visit)
        return [each.text for each in ([outputs] if isinstance(outputs, Code) else outputs)]

    def module(
        self, name: str, parameters: Sequence[str], setup: Sequence[str], result: str
    ) -> str:
        """The source of a function that runs the lines of `setup` and returns `result`."""
        signature = ", ".join([*parameters, *["*"] * bool(self.wanted), *self.wanted])
        quiet = indent("\n".join([*self._steps, f"return {result}"]), "    ")
        body = "\n".join([*setup, 'with np.errstate(all="ignore"):', quiet])
        function = f"def {name}({signature}):\n{indent(body, '    ')}"
        helpers = [*self._helpers, *[_ELEMENTWISE] * bool(self.wanted)]
        return "\n\n\n".join(["import numpy as np", *helpers, function]) + "\n"

    def _visit(self, op: int, symbol: Symbol, value: float, arguments: list[Code]) -> Code:
        if symbol.kind is Kind.INPUT:
            return Code(self.inputs[op])
        if symbol.kind is not Kind.FUNCTION:
            return _number(value)
        return _shortened(self._call(op, symbol, arguments), self._steps, self.new_name)

    def _call(self, op: int, symbol: Symbol, arguments: list[Code]) -> Code:
        function = str(symbol.built_in)
        if symbol.built_in and bool not in symbol.takes:  # in an untyped set, a test is a number
            arguments = list(map(_as_number, arguments))
        if function in OPERATORS:
            return _operation(function, arguments)
        if function in POWERS:
            base = _held(_not_all_literal(arguments)[0], Binding.ATOM)
            return Code(f"{base} ** {POWERS[function]}", Binding.POWER)
        texts = [each.text for each in arguments]
        if function in _FORMS:
            return Code(_FORMS[function].format(*texts))
        if (gate := built_in_name(symbol.meaning)) in _UNTYPED_GATES:
            return Code(_UNTYPED_GATES[gate].format(*texts), is_truth=gate == "not")
        if op not in self._own:
            self._own[op] = self._define(symbol)
        return Code(self._own[op].format(", ".join(texts)))

    def _define(self, symbol: Symbol) -> str:
        name, routine = self.new_name(symbol.label), symbol.routine
        trace = routine.trace if symbol.takes and not routine.reads_numbers else None
        if trace and all(step.operation in _WRITABLE for step in trace.steps):
            self._helpers.append(_definition(name, trace))
            return f"{name}({{}})"
        self.wanted.append(name)
        kinds = ", ".join(kind.__name__ for kind in routine.takes).replace("object", "float")
        return f"elementwise({name}, [{kinds}], {routine.gives.__name__}, {{}})"


def python_source(program: "Program") -> str:
    """What `Program.python` gives."""
    vocabulary = program.vocabulary
    writer = SourceWriter(vocabulary)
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


def _number(value: float) -> Code:
    text = repr(value) if math.isfinite(value) else f"float('{value}')"
    return Code(text, Binding.SIGN if text.startswith("-") else Binding.ATOM, literal=True)


def _held(code: Code, binding: int) -> str:
    return code.text if code.binding >= binding else f"({code.text})"


def _as_number(code: Code) -> Code:
    return Code(_STEP_FORMS["float"].format(code.text)) if code.is_truth else code


def _not_all_literal(arguments: list[Code]) -> list[Code]:
    if all(each.literal for each in arguments):
        return [Code(f"np.float64({arguments[0].text})"), *arguments[1:]]
    return arguments


def _operation(sign: str, arguments: list[Code]) -> Code:
    (first, second), binding = _not_all_literal(arguments), OPERATORS[sign]
    left, right = _held(first, max(binding, Binding.SUM)), _held(second, binding + 1)
    return Code(f"{left} {sign} {right}", binding, is_truth=binding is Binding.COMPARISON)


def _shortened(code: Code, lines: list[str], new_name: Callable[[str], str]) -> Code:
    """The code or, if it is long, a name that a new line gives it."""
    if len(code.text) <= _LONGEST_EXPRESSION:
        return code
    name = new_name(f"part{len(lines)}")
    lines.append(f"{name} = {code.text}")
    return Code(name, is_truth=code.is_truth)


def _definition(name: str, trace: Trace) -> str:
    """A user's function in NumPy, with the same steps in the same order."""
    names = [f"a{index}" for index in range(trace.arity)]
    lines = [f"{each} = np.asarray({each}, float)" for each in names]

    def write(step: Step, operands: list[Code]) -> Code:
        if step.operation == "number":
            return _number(step.number)
        if step.operation in _BUILT_IN_STEPS:
            code = _operation(_BUILT_IN_STEPS[step.operation], operands)
        else:
            text = _STEP_FORMS[step.operation].format(*(each.text for each in operands))
            code = Code(text, is_truth=step.is_truth)
        return _shortened(code, lines, str)

    result = _not_all_literal([_as_number(trace.replay(list(map(Code, names)), write))])[0]
    body = indent("\n".join([*lines, f"return {result.text}"]), "    ")
    return f"def {name}({', '.join(names)}):\n{body}"
