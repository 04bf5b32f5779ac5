"""The primitive set: a DEAP typed set, built from names and annotated Python functions."""

import inspect
import keyword
import math
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from deap.gp import Primitive, PrimitiveSetTyped

from primitives.catalogue import BUILT_INS, built_in, built_in_name
from primitives.constants import CONSTANT_NAME, Interval, WholeInterval, constant_class

Function = str | Callable[..., Any]


class PrimitiveSet(PrimitiveSetTyped):
    """The inputs, functions, terminals and constants that programs may use.

    Args:
        inputs: The names of a program's arguments, or `{name: type}`. Any text is a name.
        functions: Names of built-ins such as "+" and "sin", and plain Python functions, whose
            types are read from their annotations (`float` if there are none). A mapping gives
            them other names. Arguments with a default value keep it.
        terminals: `{name: value}`, where a function of no arguments is called each time, or a
            list of such functions and of plain values.
        constants: `(low, high)`, the interval that random constants are drawn from. They are
            whole numbers if the set takes `int` and no `float`.
        output: The type of a program's result.

    DEAP sees plain identifiers such as `add` and `ARG0`; `labels` has the names as given.
    """

    def __init__(
        self,
        inputs: Sequence[str] | Mapping[str, type],
        functions: Sequence[Function] | Mapping[str, Function],
        terminals: Mapping[str, Any] | Sequence[Any] = (),
        constants: tuple[float, float] | None = None,
        output: type = float,
    ) -> None:
        for argument, value in (
            ("inputs", inputs),
            ("functions", functions),
            ("terminals", terminals),
        ):
            if isinstance(value, str) or not isinstance(value, Iterable):
                raise TypeError(f"{argument} must be a list or a dict, not {value!r}")
        kinds = list(inputs.values()) if isinstance(inputs, Mapping) else [float] * len(inputs)
        super().__init__(
            "main", [_as_class(k, "an input") for k in kinds], _as_class(output, "output")
        )
        self.labels: dict[str, str] = {}
        self.constants = constants
        self._leaf_labels: set[str] = set()
        self._function_labels: set[str] = set()
        for identifier, label in zip(self.arguments, inputs, strict=True):
            self._label_leaf("inputs", identifier, label)
        for name, function in _named(functions):
            self._add_function(name, function)
        for name, value in _named(terminals):
            self._add_terminal(name, value)
        if constants is not None:
            self._add_constants(_interval(constants))

    def __repr__(self) -> str:
        inputs = [self.labels.get(name, name) for name in self.arguments]
        nodes = {
            self.labels.get(name, name): node
            for name, node in self.mapping.items()
            if name in self.context
        }
        functions = [label for label, node in nodes.items() if node.arity]
        terminals = [label for label, node in nodes.items() if not node.arity]
        extras = f", terminals={terminals}" * bool(terminals)
        extras += f", constants={self.constants}" * (self.constants is not None)
        return f"PrimitiveSet({inputs}, {functions}{extras})"

    def _add_function(self, label: str | None, function: Function) -> None:
        if function in ("if", "if_then_else"):  # between numbers, unless the set has none
            label = label or str(function)
            function = "if_then_else" if float in (self.ret, *self.ins) else "if"
        if isinstance(function, str):
            function = built_in(function)
        if not callable(function):
            raise TypeError(f"functions must hold names and functions, not {function!r}")
        if known := built_in_name(function):
            function, label = BUILT_INS[known], label or known
        label = label or _name_of(function)
        takes, gives = signature_of(function, label)
        if not takes:
            self._add_terminal(label, function)
            return
        if label in self._function_labels:
            raise ValueError(f"functions has two named {label!r}; name them with a dict")
        self._function_labels.add(label)
        plain = label.isidentifier() and not keyword.iskeyword(label)
        identifier = self._identifier(label if plain else _name_of(function))
        self.addPrimitive(function, list(takes), gives, identifier)
        self.labels[identifier] = label

    def _add_terminal(self, label: str | None, value: Any) -> None:
        kind = type(value)
        if callable(value):
            takes, kind = signature_of(value)
            if takes:
                raise TypeError(
                    f"terminals has {_name_of(value)}, which needs arguments; put it in functions"
                )
        elif isinstance(value, bool | np.bool_):
            value, kind = bool(value), bool
        elif isinstance(value, Real):
            # A whole number is a float unless something in the set asks for integers.
            wanted = {self.ret, *self.primitives}
            value = int(value) if int in wanted and isinstance(value, Integral) else float(value)
            kind = type(value)
            label = label or (repr(value) if int in wanted else repr(value).removesuffix(".0"))
        label = label or (_name_of(value) if callable(value) else repr(value))
        identifier = self._identifier(label)
        self._label_leaf("terminals", identifier, label)
        self.addTerminal(value, kind, identifier)

    def _add_constants(self, interval: Interval) -> None:
        wanted = _reachable_types(self)
        if int in wanted and not any(issubclass(float, kind) for kind in wanted):
            whole = WholeInterval(math.ceil(interval.low), math.floor(interval.high))
            if whole.low > whole.high or max(-whole.low, whole.high) > 2**53:
                raise ValueError(
                    "in a set of int, constants must hold whole numbers within ±2**53, "
                    f"not {self.constants!r}"
                )
            self._add(constant_class(whole, int))
        else:
            self._add(constant_class(interval))
        self.terms_count += 1

    def _label_leaf(self, argument: str, identifier: str, label: Any) -> None:
        if not isinstance(label, str) or not label:
            raise TypeError(f"names in {argument} must be text that is not empty, not {label!r}")
        if label in self._leaf_labels:
            raise ValueError(f"{argument} has the name {label!r}, which is already taken")
        self._leaf_labels.add(label)
        self.labels[identifier] = str(label)

    def _identifier(self, name: str) -> str:
        plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        identifier = name if plain else "primitive"
        while identifier in self.mapping or identifier in (CONSTANT_NAME, "__builtins__"):
            identifier += f"_{len(self.mapping)}"
        return identifier


def _reachable_types(pset: PrimitiveSetTyped) -> set[type]:
    """The output's type, and those that the functions below it take."""
    wanted: set[type] = set()
    found = {pset.ret}
    while found != wanted:
        wanted = set(found)
        for node in pset.mapping.values():
            if isinstance(node, Primitive) and issubclass(node.ret, tuple(wanted)):
                found.update(node.args)
    return wanted


def refuse_unusable(pset: PrimitiveSetTyped) -> None:
    """Raise if no program could have one of the set's functions or terminals, or its constants.

    A plain DEAP set is taken as it is.
    """
    if not isinstance(pset, PrimitiveSet):
        return
    wanted = tuple(_reachable_types(pset))
    for name, node in pset.mapping.items():
        if name not in pset.arguments and not issubclass(node.ret, wanted):
            label = repr(pset.labels[name]) if name in pset.labels else name
            what = f"constants={pset.constants}" if name == CONSTANT_NAME else label
            kinds = " and ".join(sorted(kind.__name__ for kind in wanted))
            raise ValueError(
                f"pset has {what}, which gives {node.ret.__name__}, but its programs have a place "
                f"only for {kinds}: leave it out, or use your own, annotated with such a type"
            )


def signature_of(
    function: Callable[..., Any], label: str | None = None
) -> tuple[tuple[type, ...], type]:
    """The types of the arguments that have no default, and of the result."""
    function = getattr(function, "py_func", function)
    name = label or _name_of(function)
    if isinstance(arity := getattr(function, "nin", None), int):  # a NumPy or SciPy ufunc
        return (float,) * arity, float
    if function is np.clip or function is np.where:  # their signatures ask for only one
        name = function.__name__
        raise TypeError(
            f"np.{name} has optional arguments, so its number of them is unclear; wrap it in a "
            f"def or a lambda, such as lambda a, b, c: np.{name}(a, b, c)"
        )
    try:
        signature = inspect.signature(function, eval_str=True)
    except (ValueError, NameError) as error:
        raise TypeError(
            f"cannot read the arguments of {name} ({error}); wrap it in a def"
        ) from None
    takes = []
    for parameter in signature.parameters.values():
        if parameter.kind == parameter.VAR_POSITIONAL:
            raise TypeError(
                f"{name} takes *{parameter.name}, but must take a fixed number of arguments; "
                "wrap it in a def with named arguments"
            )
        if parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD:
            if parameter.kind == parameter.KEYWORD_ONLY:
                raise TypeError(f"{name}'s keyword-only argument {parameter.name} needs a default")
            takes.append(_as_class(parameter.annotation, f"{name}'s argument {parameter.name}"))
    return tuple(takes), _as_class(signature.return_annotation, f"{name}'s result")


def _as_class(annotation: Any, what: str) -> type:
    if annotation is inspect.Parameter.empty:
        return float
    kind = {None: type(None), Any: object}.get(
        annotation, typing.get_origin(annotation) or annotation
    )
    if not isinstance(kind, type) or kind is type(int | str):
        raise TypeError(f"the type of {what} must be one class, not {annotation!r}")
    return kind


def _name_of(function: Any) -> str:
    name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)
    return name.replace("<lambda>", "lambda")


def _named(items: Mapping[str, Any] | Iterable[Any]) -> list[tuple[str | None, Any]]:
    return list(items.items()) if isinstance(items, Mapping) else [(None, item) for item in items]


def _interval(constants: Any) -> Interval:
    ends = tuple(constants) if isinstance(constants, Iterable) else ()
    if len(ends) != 2 or not all(isinstance(end, Real) and math.isfinite(end) for end in ends):
        raise TypeError(f"constants must be two finite numbers (low, high), not {constants!r}")
    if ends[0] > ends[1]:
        raise ValueError(f"constants must be (low, high) with low at most high, not {constants!r}")
    return Interval(float(ends[0]), float(ends[1]))
