"""The symbol table of a DEAP primitive set, which gives each node an op code."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from deap import gp as deap_gp

from gp.trees.nodes import MAX_NODES, NODE, Nodes
from gp.trees.structure import TREE, Record, Structure, Vertex, check_structure
from gp.trees.symbols import Kind, Symbol, fits, is_number, mismatch, result_types, symbols_of
from primitives.arrays.types import Window
from primitives.generic.primitive_set import GenericSet
from primitives.generic.types import Signature
from primitives.scalar_function import ScalarFunction

if TYPE_CHECKING:
    from gp.trees.evaluation.evaluator import TapeEvaluator

Made = TypeVar("Made")

_NUMBERS = {float, int, bool}
_set_value = deap_gp.Terminal.value.__set__


class Vocabulary:
    """The symbols of a set by op code: the inputs in order, then `constant`, then the rest."""

    def __init__(self, pset: deap_gp.PrimitiveSetTyped, structure: Structure = TREE) -> None:
        if not isinstance(pset, deap_gp.PrimitiveSetTyped):
            raise TypeError(f"pset must be a gp.PrimitiveSet or one of DEAP's, not {pset!r}")
        self.pset, self.structure = pset, structure
        self.generic = isinstance(pset, GenericSet)
        """Whether names are overloaded, and some arguments are bodies with bound variables."""
        if self.generic and structure != TREE:
            raise TypeError("a GenericSet makes plain trees: use gp.Trees")
        self.arrays: bool = getattr(pset, "arrays", False)
        """Whether it has built-ins on whole arrays, whose names are overloaded too."""
        self.output: type = pset.ret
        self.symbols = symbols = symbols_of(pset)
        symbols += structure.symbols(self.output, {symbol.label for symbol in symbols})
        self.inputs = [symbol.label for symbol in symbols if symbol.kind is Kind.INPUT]
        self.constant = len(self.inputs)
        """The op of a plain number. It is there even if the set draws none, for parsed text."""
        self.arities = np.array([len(symbol.takes) for symbol in symbols], np.int64)
        self.kinds = np.array([symbol.kind for symbol in symbols], np.int64)
        self.ops = {symbol.built_in: op for op, symbol in enumerate(symbols) if symbol.built_in}
        """The ops of the built-ins that the set has, by name."""
        self.types = {self.output}.union(
            *(
                {*symbol.takes, symbol.gives}
                for symbol in symbols
                if symbol.kind is not Kind.REFERENCE
            )
        )
        self._nodes = np.fromiter((symbol.node for symbol in symbols), object)
        self._by_name = {(s.node.name, s.node.ret): op for op, s in enumerate(symbols)}
        self._constants = [(op, s) for op, s in enumerate(symbols) if s.kind is Kind.CONSTANT]
        self.window = next(
            (op for op, s in self._constants if s.gives is Window and s.meaning), None
        )
        """The op of the random windows, if the set draws any."""
        self._functions = [symbol for symbol in symbols if symbol.kind is Kind.FUNCTION]
        self._has_value = np.isin(self.kinds, (Kind.CONSTANT, Kind.REFERENCE))
        self._cached: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.pset, self.structure), [symbol.pool for symbol in self.symbols]

    def __setstate__(self, pools: list[list[Any]]) -> None:
        for symbol, pool in zip(self.symbols, pools, strict=True):
            symbol.pool[:] = pool

    @cached_property
    def numeric(self) -> bool:
        """Whether every value is declared to be a float, an int or a truth value."""
        return self.types <= _NUMBERS and self.of_numbers

    @cached_property
    def of_numbers(self) -> bool:
        """Whether it is `numeric`, or is untyped and all its terminals are numbers."""
        are_numbers = self.types <= {*_NUMBERS, object} and all(map(is_number, self.symbols))
        return are_numbers and not self.generic

    @cached_property
    def tiled(self) -> bool:
        """Whether programs can run on the tape, which holds every value as a float.

        An untyped set that mixes truth values with NumPy's cannot: there True + True is True.
        """
        untyped = [s for s in self._functions if s.gives is object and self.of_numbers]
        kinds = {kind for symbol in untyped for kind in result_types(symbol)}
        truths = kinds & {bool, np.bool_}
        has_numpy = any(issubclass(kind, np.generic | np.ndarray) for kind in kinds)
        return self.of_numbers and not (truths and has_numpy and kinds - truths)

    @cached_property
    def plain(self) -> bool:
        """Whether all its functions are only arithmetic or logic, even if Numba refuses some."""
        return self.of_numbers and all(symbol.is_plain for symbol in self._functions)

    @cached_property
    def repeatable(self) -> bool:
        """Whether no function is known to need Python, so a program may safely be run twice."""
        return self.of_numbers and not any(symbol.scalar.obstacle for symbol in self._functions)

    @cached_property
    def elementwise(self) -> bool:
        """For an untyped set: whether a call on arrays runs on each element, not on the whole."""
        if not self.tiled:  # NumPy's own functions are quicker on whole arrays
            return self.plain and not all(type(s.meaning) is np.ufunc for s in self._functions)
        scalars = [symbol.scalar for symbol in self._functions]
        return self.repeatable and all(r.loop(np.float64) and not r.obstacle for r in scalars)

    @cached_property
    def calls(self) -> list[Callable[..., Any]]:
        """Each op's Python function. A numeric one gives infinity or NaN in place of an error."""
        return [self._call(s) if s.kind is Kind.FUNCTION else s.meaning for s in self.symbols]

    @cached_property
    def functions(self) -> dict[str, int]:
        """The op for each name that text may call: DEAP's, a built-in's, or a label."""
        named = [
            (op, s) for op, s in enumerate(self.symbols) if s.kind is Kind.FUNCTION and s.takes
        ]
        return {s.node.name: op for op, s in named} | self.ops | {s.label: op for op, s in named}

    @property
    def pooled(self) -> int:
        """The total size of its constants' pools, which grow as new values are met."""
        return sum(len(symbol.pool) for _, symbol in self._constants)

    def signature(self, symbol: Symbol) -> Signature:
        """That of a generic set's function. A leaf's is empty."""
        return self.pset.signatures[symbol.node.name] if symbol.takes else ()

    def require_tiled(self) -> None:
        if not self.of_numbers:
            raise TypeError("pset must have only float, int and bool types to run on a table")
        if not self.tiled:
            tests = [s.label for s in self._functions if result_types(s) & {bool, np.bool_}]
            raise TypeError(
                f"pset has no types, and mixes the truth values of {', '.join(tests)} with NumPy's "
                "numbers, for which True + True is True: give it types, or have them return floats"
            )

    def evaluator(self, dtype: Any = np.float64) -> "TapeEvaluator":
        """The evaluator of this set's programs on columns of numbers."""
        from gp.trees.evaluation.evaluator import TapeEvaluator

        return self.cached(TapeEvaluator, dtype)

    def cached(self, make: Callable[..., Made], *arguments: Hashable) -> Made:
        """`make(vocabulary, *arguments)`, cached for the life of the vocabulary."""
        if (made := self._cached.get((make, arguments))) is None:
            made = self._cached.setdefault((make, arguments), make(self, *arguments))
        return made

    def op_for(self, kind: Kind, index: int, arity: int) -> int:
        """The op of a bundle or parameter, or of a subroutine's call or definition."""
        return self._structural[kind, index, arity]

    def bundle(self, parts: Sequence[Any]) -> Any:
        """The root for `flatten` of a program with these outputs and definitions."""
        if len(parts) == 1:
            return parts[0]
        return Vertex(self.op_for(Kind.BUNDLE, 0, len(parts)), 0.0, tuple(parts))

    def number_op(self, whole: bool, wanted: type) -> int | None:
        """The op for a written number where this type is wanted, if the type allows one."""
        holders = (int, float) if whole and wanted is not float else (float,)
        found = [  # one that the set draws comes before one that is there only for text
            (holders.index(symbol.holds), symbol.meaning is None, op)
            for op, symbol in self._constants
            if symbol.holds in holders and fits(symbol.gives, wanted)
        ]
        return min(found)[-1] if found else None

    def to_nodes(self, nodes: Nodes) -> list[Any]:
        """DEAP's nodes for packed ones. No constant is shared with any other tree."""
        ops = nodes["op"]
        made = self._nodes.take(ops).tolist()
        places = self._has_value.take(ops).nonzero()[0]
        for place, (op, _, number) in zip(places.tolist(), nodes[places].tolist(), strict=True):
            made[place] = constant = object.__new__(made[place])
            _set_value(constant, self.symbols[op].value_of(number))
        return made

    def to_row(self, nodes: Sequence[Any]) -> Nodes:
        """The packed form of DEAP's nodes, which are checked to make one well-typed tree."""
        if len(nodes) > MAX_NODES:
            raise ValueError(f"a program may have {MAX_NODES:,} nodes, not {len(nodes):,}")
        records: list[Record] = []
        sources: list[Symbol] = []  # of each node's result, which for a reference is another node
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
            if symbol.kind is Kind.REFERENCE and not 1 <= node.value <= len(records):
                raise ValueError("the program refers to a result that it does not have")
            sources.append(sources[-int(node.value)] if symbol.kind is Kind.REFERENCE else symbol)
            finished.append((sources[-1], span))
            has_value = symbol.kind in (Kind.CONSTANT, Kind.REFERENCE)
            records.append((op, span, symbol.number_of(node.value) if has_value else symbol.number))
        if len(finished) != 1:
            raise ValueError(f"the program must be one tree, not {len(finished)}")
        row = np.array(records[::-1], NODE)
        if self.structure != TREE:
            check_structure(row, self.symbols, self.structure)
        return row

    @cached_property
    def _structural(self) -> dict[tuple[Kind, int, int], int]:
        return {
            (symbol.kind, symbol.index, symbol.meaning or len(symbol.takes)): op
            for op, symbol in enumerate(self.symbols)
            if symbol.kind > Kind.FUNCTION
        }

    def _call(self, symbol: Symbol) -> Callable[..., Any]:
        if symbol.lifted or (self.arrays and np.ndarray in symbol.takes):
            from gp.trees.arrays.functions import array_function  # which imports this module

            return array_function(symbol)
        if self.numeric or set(symbol.takes) == {float}:
            return symbol.scalar.returning(symbol.gives)
        # Not `symbol.routine`, which may be an equivalent built-in that takes numbers only.
        return ScalarFunction(symbol.meaning, symbol.takes) if self.repeatable else symbol.meaning

    def _op_of(self, node: Any) -> int:
        kind, value = getattr(node, "ret", object), getattr(node, "value", 0)
        op = self._by_name.get((getattr(node, "name", None), kind))
        known = op is not None and len(self.symbols[op].takes) == node.arity
        if op is not None and known and (self.symbols[op].holds is not int or value == int(value)):
            return op
        # The value of another vocabulary's reference is a distance, not a number.
        if isinstance(node, deap_gp.Terminal) and isinstance(value, Real) and node.name != "recall":
            op = self.number_op(isinstance(value, Integral), kind)
            if op is not None:
                return op
        raise ValueError(f"{getattr(node, 'name', node)!r} is not in the primitive set")
