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

from primitives.arrays.rolling import ROLLING
from primitives.arrays.types import LIFTED, Window, lifted_arguments
from primitives.catalogue import BUILT_INS, built_in, built_in_name
from primitives.constants import CONSTANT_NAME, WINDOW_NAME, Interval, WholeInterval, constant_class

Function = str | Callable[..., Any]

_RESERVED = (CONSTANT_NAME, WINDOW_NAME, "__builtins__")
_WINDOWS = (1, 30)
_MIXED_WEIGHT = 0.25  # of an instance that takes arrays and scalars, so that most take only arrays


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
        output: The type of a program's result. With `np.ndarray` here and among the inputs,
            functions of numbers also work on each element of whole arrays.
        windows: `(low, high)`, the days that a window may span: `(1, 30)` if there is a rolling
            operator such as "rolling_mean". Your own functions get one for an `int`.

    DEAP sees plain identifiers such as `add` and `ARG0`; `labels` has the names as given.
    """

    arrays = False
    """Whether it has built-ins on whole arrays, which are then floats of one shape."""

    def __init__(
        self,
        inputs: Sequence[str] | Mapping[str, type],
        functions: Sequence[Function] | Mapping[str, Function],
        terminals: Mapping[str, Any] | Sequence[Any] = (),
        constants: tuple[float, float] | None = None,
        output: type = float,
        windows: tuple[int, int] | None = None,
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
        self.constants, self.windows = constants, windows
        self.lifted: set[str] = set()
        """DEAP's names for the instances of scalar functions that work on arrays' elements."""
        self.weights: dict[str, float] = {}
        """The relative chance of drawing each node for which it is not 1."""
        self._leaf_labels: set[str] = set()
        self._function_labels: set[str] = set()
        for identifier, label in zip(self.arguments, inputs, strict=True):
            self._label_leaf("inputs", identifier, label)
        for name, function in _named(functions):
            self._add_function(name, function)
        for name, value in _named(terminals):
            self._add_terminal(name, value)
        if Window in self.primitives or (self.ret is np.ndarray and np.ndarray in self.ins):
            self._lift_functions()
        if Window in self.primitives or windows is not None:
            self.windows = _WINDOWS if windows is None else windows
            self._add_windows(_whole_interval(self.windows))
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
        extras += f", windows={self.windows}" * (self.windows is not None)
        return f"PrimitiveSet({inputs}, {functions}{extras})"

    def _add_function(self, label: str | None, function: Function) -> None:
        if function in ("if", "if_then_else"):  # between numbers, unless the set has none
            label = label or str(function)
            has_numbers = float in (self.ret, *self.ins) or self.ret is np.ndarray
            function = "if_then_else" if has_numbers else "if"
        if isinstance(function, str):
            function = built_in(function)
        if not callable(function):
            raise TypeError(f"functions must hold names and functions, not {function!r}")
        if known := built_in_name(function):
            function, label = BUILT_INS[known], label or known
        label = label or _name_of(function)
        takes, gives = signature_of(function, label)
        if function in ROLLING.values():
            takes = (*takes[:-1], Window)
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

    def _lift_functions(self) -> None:
        """Give each function of floats and truth values an instance for each mix with arrays."""
        nodes = [node for node in self.mapping.values() if isinstance(node, Primitive)]
        scalar = [node for node in nodes if LIFTED.keys() >= {*node.args, node.ret}]
        others = [node for node in nodes if node not in scalar]
        has_use = self.ret is np.ndarray or any(node.ret is not np.ndarray for node in others)
        if np.ndarray not in self.ins or not has_use:
            raise TypeError(
                "a rolling operator works on whole arrays, so the set needs their type: "
                "PrimitiveSet({'x': np.ndarray}, functions, output=np.ndarray)"
            )
        self.arrays = bool(scalar) or Window in self.primitives
        used = {self.ret, *self.ins}.union(*({*node.args, node.ret} for node in others))
        for node in scalar:
            # Arithmetic on nothing but constants would only take up room, but text may have it.
            self.weights[node.name] = float(not used.isdisjoint(LIFTED))
            for takes in lifted_arguments(node.args):
                name = self._identifier(node.name)
                self.addPrimitive(self.context[node.name], list(takes), LIFTED[node.ret], name)
                self.labels[name] = self.labels[node.name]
                self.weights[name] = 1.0 if LIFTED.keys().isdisjoint(takes) else _MIXED_WEIGHT
                self.lifted.add(name)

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

    def _add_windows(self, interval: WholeInterval) -> None:
        nodes = self.mapping.values()
        if not any(node.ret is int for node in nodes):  # so that no bool is passed for a window
            for node in (each for each in nodes if isinstance(each, Primitive)):
                node.args = [Window if kind is int else kind for kind in node.args]
        self._add(constant_class(interval, Window, WINDOW_NAME))
        self.terms_count += 1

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
        while identifier in self.mapping or identifier in _RESERVED:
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
    usable = {pset.labels[n] for n in pset.lifted if issubclass(pset.mapping[n].ret, wanted)}
    drawn = {CONSTANT_NAME: f"constants={pset.constants}", WINDOW_NAME: f"windows={pset.windows}"}
    for name, node in pset.mapping.items():
        is_exempt = name in pset.arguments or name in pset.lifted or pset.labels.get(name) in usable
        if not is_exempt and not issubclass(node.ret, wanted):
            what = repr(pset.labels[name]) if name in pset.labels else drawn.get(name, name)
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


def _whole_interval(windows: Any) -> WholeInterval:
    ends = tuple(windows) if isinstance(windows, Iterable) else ()
    if len(ends) != 2 or not all(isinstance(end, Integral) for end in ends):
        raise TypeError(f"windows must be two whole numbers (low, high), not {windows!r}")
    if not 1 <= ends[0] <= ends[1] <= 2**53:
        raise ValueError(f"windows must be (low, high) with 1 <= low <= high, not {windows!r}")
    return WholeInterval(int(ends[0]), int(ends[1]))


def _interval(constants: Any) -> Interval:
    ends = tuple(constants) if isinstance(constants, Iterable) else ()
    if len(ends) != 2 or not all(isinstance(end, Real) and math.isfinite(end) for end in ends):
        raise TypeError(f"constants must be two finite numbers (low, high), not {constants!r}")
    if ends[0] > ends[1]:
        raise ValueError(f"constants must be (low, high) with low at most high, not {constants!r}")
    return Interval(float(ends[0]), float(ends[1]))
