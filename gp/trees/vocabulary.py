"""A DEAP primitive set, numbered so that trees can be packed."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import gp as deap_gp

from gp.trees.nodes import MOST_NODES, NODE, Nodes
from primitives.catalogue import built_in_name
from primitives.constants import CONSTANT_NAME, Interval, constant_class
from primitives.routine import Routine, routine_for

if TYPE_CHECKING:
    from gp.trees.machine import Machine

_set_value = deap_gp.Terminal.value.__set__


class Kind(IntEnum):
    INPUT = 0
    CONSTANT = 1
    """Each node has its own number."""
    VALUE = 2
    """A named terminal."""
    FUNCTION = 3


@dataclass(frozen=True, eq=False)
class Symbol:
    kind: Kind
    label: str
    gives: type
    node: Any
    """DEAP's node or, for a constant, the class of its nodes."""
    takes: tuple[type, ...] = ()
    meaning: Any = None
    """The function, the terminal's value, or what draws a new constant."""

    @cached_property
    def routine(self) -> Routine:
        return routine_for(self.meaning, self.takes)

    @cached_property
    def built_in(self) -> str | None:
        """The built-in's name, such as "+", if this is one, whatever it is labelled."""
        return built_in_name(self.meaning) if self.takes else None

    @property
    def number(self) -> float:
        """What goes in a node's `value` field, unless it is a constant."""
        return (
            float(self.meaning)
            if self.kind is Kind.VALUE and isinstance(self.meaning, Real)
            else 0.0
        )


class Vocabulary:
    """The symbols of a set by op code: the inputs in order, then `constant`, then the rest."""

    def __init__(self, pset: deap_gp.PrimitiveSetTyped) -> None:
        if not isinstance(pset, deap_gp.PrimitiveSetTyped):
            raise TypeError(f"pset must be a gp.PrimitiveSet or one of DEAP's, not {pset!r}")
        self.pset = pset
        self.output: type = pset.ret
        self.symbols = _symbols_of(pset)
        self.inputs = [symbol.label for symbol in self.symbols if symbol.kind is Kind.INPUT]
        self.constant = len(self.inputs)
        """The op of a plain number. It is there even if the set draws none, for parsed text."""
        self.arities = np.array([len(symbol.takes) for symbol in self.symbols], np.int64)
        self.kinds = np.array([symbol.kind for symbol in self.symbols], np.int64)
        self.ops = {
            symbol.built_in: op for op, symbol in enumerate(self.symbols) if symbol.built_in
        }
        """The ops of the built-ins that the set has, by name."""
        self._nodes = [symbol.node for symbol in self.symbols]
        self._by_name = {symbol.node.name: op for op, symbol in enumerate(self.symbols)}
        self._constants = {
            op for op, symbol in enumerate(self.symbols) if symbol.kind is Kind.CONSTANT
        }
        self._machines: dict[Any, Machine] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.pset,)

    @cached_property
    def numeric(self) -> bool:
        """Whether every value is a float or a truth value, so that programs can run in tiles."""
        kinds = {kind for symbol in self.symbols for kind in (*symbol.takes, symbol.gives)}
        return kinds | {self.output} <= {float, bool}

    def machine(self, dtype: Any = np.float64) -> "Machine":
        """What runs this set's programs on columns of numbers."""
        from gp.trees.machine import Machine

        if dtype not in self._machines:
            self._machines[dtype] = Machine(self, dtype)
        return self._machines[dtype]

    def to_nodes(self, ops: list[int], values: list[float]) -> list[Any]:
        """DEAP's nodes for a packed tree. No constant is shared with any other tree."""
        nodes = [self._nodes[op] for op in ops]
        for index in [index for index, op in enumerate(ops) if op in self._constants]:
            nodes[index] = constant = object.__new__(nodes[index])
            _set_value(constant, values[index])
        return nodes

    def to_row(self, nodes: Sequence[Any]) -> Nodes:
        """The packed form of DEAP's nodes, which are checked to make one well-typed tree."""
        if len(nodes) > MOST_NODES:
            raise ValueError(f"a program may have {MOST_NODES:,} nodes, not {len(nodes):,}")
        records: list[tuple[int, int, float]] = []
        finished: list[tuple[Symbol, int]] = []
        for node in reversed(nodes):
            op = self._op_of(node)
            symbol, span = self.symbols[op], 1
            for wanted in symbol.takes:
                if not finished:
                    raise ValueError(f"the program is no tree: {symbol.label} lacks an argument")
                argument, argument_span = finished.pop()
                if not fits(argument.gives, wanted):
                    raise TypeError(mismatch(symbol.label, wanted, argument))
                span += argument_span
            finished.append((symbol, span))
            records.append((op, span, node.value if op in self._constants else symbol.number))
        if len(finished) != 1:
            raise ValueError(f"the program must be one tree, not {len(finished)}")
        return np.array(records[::-1], NODE)

    def _op_of(self, node: Any) -> int:
        op = self._by_name.get(getattr(node, "name", None))
        if op is not None and len(self.symbols[op].takes) == node.arity:
            return op
        if isinstance(getattr(node, "value", None), Real):
            return self.constant
        raise ValueError(f"{getattr(node, 'name', node)!r} is not in the primitive set")


def fits(given: type, wanted: type) -> bool:
    return given is wanted or issubclass(given, wanted)


def mismatch(taker: str, wanted: type, given: Symbol) -> str:
    return f"{taker} needs {wanted.__name__}, but {given.label} gives {given.gives.__name__}"


def _symbols_of(pset: deap_gp.PrimitiveSetTyped) -> list[Symbol]:
    labels = getattr(pset, "labels", {})
    inputs = [
        Symbol(Kind.INPUT, labels.get(name, name), kind, pset.mapping[name])
        for name, kind in zip(pset.arguments, pset.ins, strict=True)
    ]
    number = Symbol(Kind.CONSTANT, "a number", float, constant_class(Interval(-1.0, 1.0)))
    others = []
    for name, node in pset.mapping.items():
        label = labels.get(name, name)
        if isinstance(node, deap_gp.MetaEphemeral):
            drawn = constant_class(node.func, node.ret, name)
            symbol = Symbol(Kind.CONSTANT, "a number", node.ret, drawn, meaning=node.func)
            if name == CONSTANT_NAME:
                number = symbol
            else:
                others.append(symbol)
        elif isinstance(node, deap_gp.Primitive):
            function = pset.context[name]
            others.append(Symbol(Kind.FUNCTION, label, node.ret, node, tuple(node.args), function))
        elif name not in pset.arguments:
            value = pset.context.get(name, node.value)
            kind = Kind.FUNCTION if callable(value) and name in labels else Kind.VALUE
            others.append(Symbol(kind, label, node.ret, node, meaning=value))
    return [*inputs, number, *others]
