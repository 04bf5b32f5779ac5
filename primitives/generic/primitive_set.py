"""A primitive set over strings and lists, with an instance of each function for each type."""

import inspect
import math
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from primitives.constants import constant_class
from primitives.generic.functions import FUNCTIONS
from primitives.generic.types import (
    BOOL,
    FLOAT,
    INT,
    INTS,
    NAMES,
    STR,
    TUPLE,
    TYPES,
    Body,
    Signature,
    Variable,
    codes_in,
    instances,
    type_of,
    zero,
)
from primitives.primitive_set import Function, PrimitiveSet, _name_of, _named

# DEAP needs a class for each type, and would take Python's bool for an int.
CLASSES = (type("bool", (), {}), int, float, str, *(type(n, (), {}) for n in NAMES[INTS:]))
MAX_ARGUMENTS = 6
LARGEST_INTEGER = 2**52
"""Compiled code holds integers as floats, whose division is exact below this."""

_STEMS = ("bool", "int", "float", "str", "ints", "floats", "strs")
_VARIABLES = (1, 3, 2, 3, 1, 1, 1)  # of each type, which a body can tell apart
_KNOWN = ", ".join(NAMES[:TUPLE])


class Instances(NamedTuple):
    """A function whose signatures are known without its annotations, as from a saved file."""

    function: Callable[..., Any]
    signatures: list[Signature]


class GenericSet(PrimitiveSet):
    """A primitive set for programs of numbers, strings and lists, with Python's own built-ins.

    Its types are `bool`, `int`, `float`, `str`, `list[int]`, `list[float]` and `list[str]`. It has
    those of its inputs, output, constants and functions, and always `bool` and `int`.

    Args:
        inputs: `{name: type}`.
        functions: Names among `GenericSet.BUILT_INS`, which are the default, and annotated Python
            functions, which may have type variables. A mapping gives those other names.
        constants: Plain values, and annotated functions of no arguments that draw one.
        output: The result's type, or a tuple of types for several results.
        types: Further types that a program may use on its way.
    """

    BUILT_INS = tuple(FUNCTIONS)

    def __init__(
        self,
        inputs: Mapping[str, Any],
        functions: Sequence[Function] | Mapping[str, Function] = BUILT_INS,
        constants: Sequence[Any] = (),
        output: Any = int,
        types: Sequence[Any] = (),
    ) -> None:
        if not isinstance(inputs, Mapping):
            raise TypeError(f"inputs must be a dict such as {{'text': str}}, not {inputs!r}")
        for name, items in (("functions", functions), ("constants", constants), ("types", types)):
            if isinstance(items, str) or not isinstance(items, Iterable):
                raise TypeError(f"{name} must be a list, not {items!r}")
        functions = functions if isinstance(functions, Mapping) else list(functions)
        constants, types = list(constants), list(types)
        self._arguments = inputs, functions, constants, output, types
        self.inputs = {name: _code(kind, f"the input {name!r}") for name, kind in inputs.items()}
        several = isinstance(output, tuple)
        self.outputs = [_code(kind, "output") for kind in (output if several else [output])]
        if several and not 2 <= len(output) <= MAX_ARGUMENTS:
            raise ValueError(f"a tuple of outputs has 2 to {MAX_ARGUMENTS}, not {len(output)}")
        classes = {name: CLASSES[code] for name, code in self.inputs.items()}
        super().__init__(classes, [], output=CLASSES[TUPLE if several else self.outputs[0]])
        self.signatures: dict[str, Signature] = {}
        """For each function's name in DEAP."""
        typed = [(each, _type_of_constant(each)) for each in constants]
        generic = [entry for label, each in _named(functions) for entry in _entries(label, each)]
        used = {*self.inputs.values(), *self.outputs, *(_code(each, "types") for each in types)}
        used.update(code for _, code in typed)
        for label, function, signatures in generic:
            if len(signatures) == 1 and function not in FUNCTIONS.get(label, ()):
                used |= codes_in(signatures[0])
        self.types = _with_related(used)
        for label, function, signatures in generic:
            self._add_instances(
                label, function, [s for s in signatures if codes_in(s) <= self.types]
            )
        if several:
            self._add_instances("outputs", outputs, [(*self.outputs, TUPLE)])
        self._add_leaves(typed)

    def __repr__(self) -> str:
        inputs = ", ".join(f"{name!r}: {NAMES[code]}" for name, code in self.inputs.items())
        used = [(self.labels[name], self.context[name]) for name in self.signatures]
        shown = (repr(n) if f in FUNCTIONS.get(n, ()) else _name_of(f) for n, f in used)
        functions = ", ".join(dict.fromkeys(shown))
        given = self._arguments[2]
        constants = ", ".join(_name_of(each) if callable(each) else repr(each) for each in given)
        output = ", ".join(NAMES[code] for code in self.outputs)
        types = ", ".join(NAMES[code] for code in sorted(self.types))
        return f"GenericSet({{{inputs}}}, [{functions}], [{constants}], {output}, [{types}])"

    def __reduce__(self) -> tuple[Any, ...]:
        return GenericSet, self._arguments

    def _add_instances(self, label: str, function: Any, signatures: Iterable[Signature]) -> None:
        known = {s[:-1] for name, s in self.signatures.items() if self.labels[name] == label}
        for signature in signatures:
            if signature[:-1] in known:
                raise ValueError(f"functions has two named {label!r}; name them with a dict")
            *takes, gives = (CLASSES[k.gives if isinstance(k, Body) else k] for k in signature)
            name = self._identifier(_name_of(function))
            self.addPrimitive(function, takes, gives, name)
            self.labels[name], self.signatures[name] = label, signature

    def _add_leaves(self, constants: list[tuple[Any, int]]) -> None:
        leaves: dict[str, tuple[Any, int]] = {}
        for value, code in constants:
            if callable(value):
                self._add(constant_class(value, CLASSES[code], self._identifier(_name_of(value))))
                self.terms_count += 1
            elif value != []:
                leaves[repr(value)] = value, code
        for code in sorted(self.types):  # so that a tree of any type can be finished
            leaves[f"no_{_STEMS[code]}" if code >= INTS else repr(zero(code))] = zero(code), code
        bodies = [each for s in self.signatures.values() for each in s if isinstance(each, Body)]
        for code in sorted({code for body in bodies for code in body.binds}):
            for index in range(_VARIABLES[code]):
                leaves[f"{_STEMS[code]}{index + 1}"] = Variable(code, index), code
        for label, (value, code) in leaves.items():
            self._label_leaf("inputs", name := self._identifier(label), label)
            self.addTerminal(value, CLASSES[code], name)


def outputs(*values: Any) -> tuple[Any, ...]:
    """The root of a program with several results."""
    return values


def _code(annotation: Any, what: str) -> int:
    if annotation not in TYPES:
        raise TypeError(f"the type of {what} must be one of {_KNOWN}, not {annotation!r}")
    return TYPES.index(annotation)


def _with_related(codes: set[int]) -> set[int]:
    """Each list comes with the type of its items, and each such type with its list."""
    pairs = ({item, item + INTS - INT} for item in (INT, FLOAT, STR))
    return {BOOL, INT, INTS}.union(*(pair for pair in pairs if pair & codes))


def is_storable(value: Any) -> bool:
    """Whether compiled code can hold the value: its numbers are finite, and its integers small."""
    if isinstance(value, list):
        return all(map(is_storable, value))
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, str) or abs(value) < LARGEST_INTEGER


def _type_of_constant(value: Any) -> int:
    if callable(value):
        annotation = inspect.signature(value, eval_str=True).return_annotation
        return _code(annotation, f"{_name_of(value)}'s result")
    if (code := type_of(value)) is None:
        raise TypeError(f"constants must be of the types {_KNOWN}, not {reprlib.repr(value)}")
    if not is_storable(value):
        raise ValueError(f"constants must be finite, and integers within ±2**52, not {value!r}")
    return code


def _entries(label: str | None, function: Any) -> list[tuple[str, Any, list[Signature]]]:
    if isinstance(function, Instances):
        return [(str(label), *function)]
    if not isinstance(function, str):
        return [(label or _name_of(function), function, _signatures(function))]
    if function not in FUNCTIONS or label not in (None, function):
        raise ValueError(
            f"functions has {function!r}, which is not a built-in under its own name. "
            f"Use one of {' '.join(FUNCTIONS)}, or pass a Python function"
        )
    return [(function, each, _signatures(each)) for each in FUNCTIONS[function]]


def _signatures(function: Callable[..., Any]) -> list[Signature]:
    if not callable(function):
        raise TypeError(f"functions must hold names and functions, not {function!r}")
    signature = inspect.signature(function, eval_str=True)
    takes = [p.annotation for p in signature.parameters.values() if p.default is p.empty]
    found = instances([*takes, signature.return_annotation])
    if not found or not 1 <= len(takes) <= MAX_ARGUMENTS:
        raise TypeError(
            f"{_name_of(function)}{signature} must take 1 to {MAX_ARGUMENTS} arguments, which "
            f"like its result are annotated with {_KNOWN} or a type variable"
        )
    return found
