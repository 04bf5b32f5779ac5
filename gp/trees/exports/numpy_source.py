"""Programs as Python source that needs only NumPy."""

import keyword
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import reduce
from textwrap import indent
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gp.trees.interpreter import evaluate
from gp.trees.printing import OPERATORS, POWERS, Binding
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary
from primitives.dialects import sympy_dialect

if TYPE_CHECKING:
    from gp.trees.program import Program

_LONGEST_EXPRESSION = 180  # characters; Python refuses deep brackets, so longer ones get a name
_RESERVED = "np", "numpy", "X", "float", "bool", "str", "len", "formula", "shape", "ValueError"

_EXTREMES = np.maximum, np.minimum, np.fmax, np.fmin
_SAME_NAMES = "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "abs"
_FORMS = {name: f"np.{name}({{0}})" for name in _SAME_NAMES}
_FORMS |= {name: f"np.arc{name[1:]}({{0}})" for name in ("asin", "acos", "atan")}
_FORMS |= {name: f"np.logical_{name}({{0}}, {{1}})" for name in ("and", "or", "xor")}
_FORMS |= {
    "neg": "np.negative({0})",
    "pow": "np.power({0}, {1})",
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


class Code(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    literal: bool = False
    """A Python number, which unlike NumPy's raises an error on a division by zero."""


class SourceWriter:
    """Writes one module's expressions, and collects the lines that they rest on."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        if not vocabulary.tiled:
            raise TypeError("only a program of numbers and truth values can be written in NumPy")
        self._vocabulary, self._taken = vocabulary, {*_RESERVED, *keyword.kwlist, "__debug__"}
        self.inputs = [self.new_name(label) for label in vocabulary.inputs]
        self.wanted: list[str] = []
        """Users' functions that have no NumPy form, which the caller has to pass by name."""
        self._helpers: list[str] = []
        self._steps: list[str] = []
        self._own: dict[int, str] = {}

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
        return "\n\n\n".join(["import numpy as np", *self._helpers, function]) + "\n"

    def _visit(self, op: int, symbol: Symbol, value: float, arguments: list[Code]) -> Code:
        if symbol.kind is Kind.INPUT:
            return Code(self.inputs[op])
        if symbol.kind is not Kind.FUNCTION:
            return _number(value)
        code = self._call(op, symbol, arguments)
        if len(code.text) <= _LONGEST_EXPRESSION:
            return code
        name = self.new_name(f"part{len(self._steps)}")
        self._steps.append(f"{name} = {code.text}")
        return Code(name)

    def _call(self, op: int, symbol: Symbol, arguments: list[Code]) -> Code:
        function = str(symbol.built_in)
        if arguments and all(each.literal for each in arguments):
            arguments = [Code(f"np.float64({arguments[0].text})"), *arguments[1:]]
        if binding := OPERATORS.get(function):
            left, right = (
                _held(arguments[0], max(binding, Binding.SUM)),
                _held(arguments[1], binding + 1),
            )
            return Code(f"{left} {function} {right}", binding)
        if function in POWERS:
            return Code(f"{_held(arguments[0], Binding.ATOM)} ** {POWERS[function]}", Binding.POWER)
        if function in _FORMS:
            return Code(_FORMS[function].format(*(each.text for each in arguments)))
        if op not in self._own:
            self._own[op] = self._define(symbol)
        return Code(f"{self._own[op]}({', '.join(each.text for each in arguments)})")

    def _define(self, symbol: Symbol) -> str:
        name = self.new_name(symbol.label)
        if (source := _traced_source(name, symbol)) is not None:
            self._helpers.append(source)
            return name
        self.wanted.append(name)
        return f"np.vectorize({name}, otypes=[float])"


def python_source(program: "Program") -> str:
    """What `Program.python` gives."""
    vocabulary = program.vocabulary
    writer = SourceWriter(vocabulary)
    names, outputs = writer.inputs, writer.expressions(program)
    setup = [
        f"{name} = np.asarray({name}, float)" + (f"  # {label!r}" if label != name else "")
        for name, label in zip(names, vocabulary.inputs, strict=True)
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


def _source_dialect(function: Any) -> Any:
    """SymPy's Max and Min forget their arguments' order, which settles what becomes of a NaN."""
    import sympy

    if function in _EXTREMES:
        return sympy.Function(function.__name__)
    if function not in (max, min):
        return sympy_dialect(function)
    passing = sympy.Function(f"{function.__name__}imum")
    skipping = sympy.Function(f"f{function.__name__}")
    loser = -math.inf if function is max else math.inf

    def of_two(first: Any, second: Any) -> Any:
        """Python passes on a NaN in the first place, and skips one in the second."""
        is_fixed = sympy.sympify(second).is_comparable
        return passing(first, second if is_fixed else skipping(second, loser))

    return lambda *values: reduce(of_two, values if len(values) > 1 else values[0])


def _traced_source(name: str, symbol: Symbol) -> str | None:
    """A NumPy definition of a user's function, if SymPy can follow it and NumPy has its parts."""
    import sympy
    from sympy.printing.numpy import NumPyPrinter

    if not (
        symbol.takes and symbol.routine.pure and {symbol.gives, *symbol.takes} <= {float, object}
    ):
        return None
    if (traced := symbol.routine.trace(_source_dialect)) is None:
        return None
    arguments = [sympy.Symbol(f"a{index}") for index in range(len(symbol.takes))]
    expression = traced[1].xreplace(dict(zip(traced[0], arguments, strict=True)))
    exact = {each: sympy.Float(each, 17) for each in expression.atoms(sympy.Float)}
    extremes = {each.__name__: f"numpy.{each.__name__}" for each in _EXTREMES}
    printer = NumPyPrinter({"strict": True, "user_functions": extremes})
    try:
        text = printer.doprint(expression.xreplace(exact))
    except NotImplementedError:
        return None
    if not set(printer.module_imports) <= {"numpy"}:
        return None
    lines = [f"{each} = np.asarray({each}, float)" for each in arguments]
    body = indent("\n".join([*lines, f"return {text.replace('numpy.', 'np.')}"]), "    ")
    return f"def {name}({', '.join(map(str, arguments))}):\n{body}"
