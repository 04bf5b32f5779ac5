"""The entries of a vocabulary: one symbol for each function and terminal of a DEAP set."""

import random
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property, partial
from numbers import Integral
from typing import Any

import numpy as np
from deap import gp as deap_gp

from gp.engine.context import Context
from gp.engine.operators.deap_variation import seeded_globals
from primitives import PrimitiveSet, arithmetic
from primitives.arrays.rolling import ROLLING
from primitives.arrays.types import ELEMENTS, Window
from primitives.catalogue import built_in_name
from primitives.compiler.purity import analyse
from primitives.constants import CONSTANT_NAME, Interval, constant_class
from primitives.scalar_function import ScalarFunction, scalar_function

_POOL_SIZE = 1000


class Kind(IntEnum):
    """Those after `FUNCTION` come from a `Structure`, and not from the primitive set."""

    INPUT = 0
    CONSTANT = 1
    """An ephemeral random constant: each node has its own value."""
    VALUE = 2
    """A named terminal."""
    FUNCTION = 3
    REFERENCE = 4
    """A reference to a shared result: that of the node `value` places further on."""
    PARAMETER = 5
    """An argument, inside a subroutine's body."""
    CALL = 6
    """A call of a subroutine."""
    DEFINITION = 7
    """Its one child is a subroutine's body."""
    BUNDLE = 8
    """The root of a program of several parts: its outputs, or its result and its definitions."""


@dataclass(frozen=True, eq=False)
class Symbol:
    kind: Kind
    label: str
    gives: type
    """The return type."""
    node: Any
    """DEAP's node or, for a constant, the class of its nodes."""
    takes: tuple[type, ...] = ()
    """The arguments' types."""
    meaning: Any = None
    """The function, the terminal's value, a constant's generator, or a definition's arity."""
    index: int = 0
    """Which subroutine, or which of its parameters."""
    holds: type = float
    """What a constant's values are: float, int, bool, or object for those kept in `pool`."""
    pool: list[Any] = field(default_factory=list)
    """The values of a constant that no float can hold. A node's `value` is an index into it."""
    lifted: bool = False
    """Whether it is a scalar function that is applied to each element of arrays."""
    weight: float = 1.0
    """A function's relative chance of being drawn."""

    @cached_property
    def scalar(self) -> ScalarFunction:
        gives = ELEMENTS[self.gives] if self.lifted else self.gives
        return scalar_function(self.meaning, self.scalar_takes, gives)

    @cached_property
    def scalar_takes(self) -> tuple[type, ...]:
        """The types that `meaning` itself takes."""
        return tuple(ELEMENTS.get(kind, kind) for kind in self.takes) if self.lifted else self.takes

    @cached_property
    def rolling(self) -> str | None:
        """The rolling operator's name, if this is one."""
        return next((name for name, each in ROLLING.items() if each is self.meaning), None)

    @cached_property
    def built_in(self) -> str | None:
        """The built-in's name, such as "+", if this is one, whatever it is labelled."""
        is_function = self.kind is Kind.FUNCTION and self.takes
        return built_in_name(self.meaning, self.scalar_takes) if is_function else None

    @cached_property
    def is_plain(self) -> bool:
        """Whether its function is only arithmetic and logic, so that it has no side effects."""
        return bool(self.built_in) or analyse(self.scalar.function).obstacle is None

    @cached_property
    def number(self) -> float:
        """What goes in a node's `value` field, unless it is a constant."""
        is_number = self.kind is Kind.VALUE and _storage_type([self.meaning]) is not object
        return float(self.meaning) if is_number else 0.0

    def value_of(self, number: float) -> Any:
        """The Python value of a constant whose node has this `value`."""
        return self.pool[int(number)] if self.holds is object else self.holds(number)

    def number_of(self, value: Any) -> float:
        """Undoes `value_of`."""
        if self.holds is not object:
            return float(value)
        for index, known in enumerate(self.pool):
            if known is value:
                return index
        texts = list(map(repr, self.pool))
        if repr(value) in texts and " at 0x" not in repr(value) and "..." not in repr(value):
            return texts.index(repr(value))  # a copy
        self.pool.append(value)
        return len(self.pool) - 1

    def draw(self) -> float:
        """The `value` of a new constant, from the global generators."""
        return random.randrange(_POOL_SIZE) if self.holds is object else float(self.meaning())


def result_types(symbol: Symbol) -> set[type]:
    """The types that a function without side effects returns for a few sample floats."""
    kinds = set()
    for first in (0.5, -1.0, 2.0) if symbol.is_plain else ():
        with suppress(Exception), np.errstate(all="ignore"):
            kinds.add(type(symbol.meaning(*[first + i for i in range(len(symbol.takes))])))
    return kinds


def fits(given: type, wanted: type) -> bool:
    """Whether a value of one type may be passed where the other is wanted."""
    return given is wanted or issubclass(given, wanted)


def mismatch(taker: str, wanted: type, given: Symbol) -> str:
    """The message of a type error."""
    return f"{taker} needs {wanted.__name__}, but {given.label} gives {given.gives.__name__}"


def symbols_of(pset: deap_gp.PrimitiveSetTyped) -> list[Symbol]:
    """The inputs in order, then the symbol of a plain number, then the rest."""
    labels = getattr(pset, "labels", {})
    arguments = [pset.mapping[name] for name in pset.arguments]
    inputs = [
        Symbol(Kind.INPUT, labels.get(name, name), node.ret, node)
        for name, node in zip(pset.arguments, arguments, strict=True)
    ]
    # Terminals that print alike, such as 1 of two types, hide each other in the mapping.
    listed = [*pset.mapping.values(), *(t for group in pset.terminals.values() for t in group)]
    known = set(map(id, arguments))
    nodes = {id(node): node for node in listed if id(node) not in known}
    others = [_symbol(node, labels.get(node.name, node.name), pset) for node in nodes.values()]
    drawn = [s for s in others if s.kind is Kind.CONSTANT and isinstance(s.meaning, Interval)]
    number = drawn[0] if drawn else _written_number(CONSTANT_NAME, float)
    symbols = [*inputs, number, *(symbol for symbol in others if symbol is not number)]
    wanted = {pset.ret, *(kind for symbol in symbols for kind in symbol.takes)}
    if {int, object} & wanted:
        symbols.append(_written_number("whole_number", int))
    if Window in wanted and not any(symbol.gives is Window for symbol in symbols):
        symbols.append(_written_number("written_window", Window))
    return symbols


def _written_number(name: str, kind: type) -> Symbol:
    """The symbol of numbers that come from text or from DEAP, and are never drawn."""
    node = constant_class(Interval(-1.0, 1.0) if kind is float else int, kind, name)
    return Symbol(Kind.CONSTANT, "a number", kind, node, holds=float if kind is float else int)


def _symbol(node: Any, label: str, pset: deap_gp.PrimitiveSetTyped) -> Symbol:
    if isinstance(node, deap_gp.MetaEphemeral):
        return _constant(node)
    if isinstance(node, deap_gp.Primitive):
        if node.name not in pset.context:
            raise TypeError(f"pset calls the subroutine {label}; use gp.Subroutines in its place")
        symbol = Symbol(
            Kind.FUNCTION, label, node.ret, node, tuple(node.args), pset.context[node.name]
        )
        if not isinstance(pset, PrimitiveSet):
            return symbol
        return replace(
            symbol, lifted=node.name in pset.lifted, weight=pset.weights.get(node.name, 1)
        )
    value = pset.context[node.name] if node.conv_fct is str else node.value
    if isinstance(value, str) and node.conv_fct is repr:
        label = repr(value)
    kind = Kind.FUNCTION if callable(value) and _is_called(node, pset) else Kind.VALUE
    return Symbol(kind, label, node.ret, node, meaning=value)


def _is_called(terminal: Any, pset: deap_gp.PrimitiveSetTyped) -> bool:
    """DEAP hands a function on as a value. So do we, unless that could only be a mistake."""
    if isinstance(pset, PrimitiveSet) or terminal.ret in (float, int, bool, str):
        return True
    names = map(built_in_name, pset.context.values())
    return terminal.ret is object and any(name in arithmetic.FUNCTIONS for name in names)


def _constant(ephemeral: Any) -> Symbol:
    draw, kind = _from_global_generator(ephemeral.func), ephemeral.ret
    node = constant_class(draw, kind, ephemeral.name)
    if isinstance(draw, Interval):
        return Symbol(Kind.CONSTANT, "a number", kind, node, meaning=draw)
    no_genome: Any = None
    with seeded_globals(Context(no_genome, seed=0)):
        sample = [draw() for _ in range(_POOL_SIZE)]
    holds = _storage_type(sample)
    pool = sample if holds is object else []
    return Symbol(Kind.CONSTANT, ephemeral.name, kind, node, meaning=draw, holds=holds, pool=pool)


def _from_global_generator(draw: Any) -> Any:
    """Pickling gives `partial(random.randint, 0, 9)` its own generator, which no seed reaches."""
    if isinstance(draw, partial):
        function = _from_global_generator(draw.func)
        return draw if function == draw.func else partial(function, *draw.args, **draw.keywords)
    return (
        getattr(random, draw.__name__)
        if type(getattr(draw, "__self__", None)) is random.Random
        else draw
    )


def _storage_type(values: list[Any]) -> type:
    """bool, int or float if a float can store these values exactly, and else `object`."""
    kinds = set(map(type, values))
    if kinds <= {bool, np.bool_}:
        return bool
    if not all(k in (bool, int, float) or issubclass(k, np.floating | np.integer) for k in kinds):
        return object
    if any(isinstance(value, Integral) and abs(int(value)) > 2**53 for value in values):
        return object
    return int if all(issubclass(kind, Integral) for kind in kinds) else float


def is_number(symbol: Symbol) -> bool:
    """Whether a leaf's value is all in its node's `value` field."""
    if symbol.kind is Kind.VALUE:
        return _storage_type([symbol.meaning]) is not object
    return symbol.holds is not object
