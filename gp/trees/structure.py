"""Programs that are more than one tree: shared results, several outputs and subroutines.

They keep the packed form of a tree. The root is a `Kind.BUNDLE`, whose children are the outputs, or
the main tree and the subroutines' definitions. A `Kind.REFERENCE` leaf refers to a shared result.
Every node comes before all that it depends on, so one pass from last to first runs the program.
"""

import struct
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from deap import gp as deap_gp

from gp.engine import checks
from gp.trees.nodes import NODE, Nodes
from gp.trees.symbols import Kind, Symbol
from primitives.constants import constant_class

MAX_SUBROUTINES = 8
MAX_ARGUMENTS = 6  # a Boolean subroutine's truth table then fits in a machine word

Record = tuple[int, int, float]
"""A node's op, span and value."""

_RECORD = struct.Struct("iid")
_CALL, _BUNDLE = Kind.CALL, Kind.BUNDLE  # looking up an enum's member takes as long as a call


@dataclass(frozen=True)
class Structure:
    """What a vocabulary's programs may have beyond a tree."""

    outputs: int = 1
    """How many results a program has, each of the set's output type."""
    shared: bool = False
    """Whether a result may be used twice."""
    subroutines: int = 0
    """The most subroutines. Each may call those with lower numbers, which lie after it."""
    arguments: int = 0
    """The most arguments of a subroutine."""

    def __post_init__(self) -> None:
        checks.whole_number("outputs", self.outputs, 1, 1000)
        checks.whole_number("subroutines", self.subroutines, 0, MAX_SUBROUTINES)
        checks.whole_number("arguments", self.arguments, min(1, self.subroutines), MAX_ARGUMENTS)
        if self.subroutines and (self.shared or self.outputs > 1):
            raise ValueError("a program with subroutines has one output and no shared results")

    def symbols(self, output: type, taken: set[str]) -> list[Symbol]:
        """The symbols that it adds to a set with this output type. They avoid the names taken."""

        def new(kind: Kind, label: str, arity: int, index: int = 0, meaning: Any = None) -> Symbol:
            label, takes = unique_name(label, taken), (output,) * arity
            name = f"{kind.name.lower()}_{index}_{meaning or arity}"
            node = deap_gp.Primitive(name, takes, output)
            return Symbol(kind, label, output, node, takes, meaning, index)

        widths = range(max(2, self.outputs), self.outputs + self.subroutines + 1)
        symbols = [new(Kind.BUNDLE, "program", width) for width in widths]
        symbols += [new(Kind.PARAMETER, f"arg{i}", 0, i) for i in range(self.arguments)]
        for index in range(self.subroutines):
            for arity in range(1, self.arguments + 1):
                symbols.append(new(Kind.CALL, f"ADF{index}", arity, index))
                symbols.append(new(Kind.DEFINITION, f"ADF{index}", 1, index, arity))
        if self.shared:
            node = constant_class(int, object, "recall")
            symbols.append(Symbol(Kind.REFERENCE, "recall", object, node, holds=int))
        return symbols


TREE = Structure()


def unique_name(name: str, taken: set[str]) -> str:
    """The name, with underscores added until it is not taken."""
    while name in taken:
        name += "_"
    return name


class Vertex(NamedTuple):
    """A node of a program as a graph, in which one vertex may be the argument of many."""

    op: int
    value: float = 0.0
    arguments: tuple[Any, ...] = ()


def flatten(root: Any, symbols: list[Symbol]) -> Nodes:
    """The packed form of a graph of vertices. Nothing recurses.

    If results may be shared, a function that is met twice is written once. So a graph of n
    edges takes n + 1 nodes, where its tree may take 2**n.
    """
    reference = len(symbols) - 1 if symbols[-1].kind is Kind.REFERENCE else None
    records: list[Record] = []  # from the last node to the first
    written: dict[int, int] = {}
    waiting: list[tuple[Any, int | None]] = [(root, None)]
    while waiting:
        vertex, end = waiting.pop()
        if end is not None:
            if reference is not None and symbols[vertex.op].kind is Kind.FUNCTION:
                written[id(vertex)] = len(records)
            records.append((vertex.op, len(records) - end + 1, vertex.value))
        elif reference is not None and id(vertex) in written:
            records.append((reference, 1, len(records) - written[id(vertex)]))
        elif reference is None and not vertex.arguments:
            records.append((vertex.op, 1, vertex.value))
        else:
            waiting.append((vertex, len(records)))
            waiting += [(argument, None) for argument in vertex.arguments]
    return np.array(records[::-1], NODE)


def records(packed: bytes) -> list[Record]:
    """What `tolist` gives for the row, in a third of the time."""
    return list(_RECORD.iter_unpack(packed))


def referenced_in(nodes: list[Record], symbols: list[Symbol]) -> set[int]:
    """The indices of the nodes that are referred to. The structure must be `shared`."""
    reference = len(symbols) - 1
    return {at + int(value) for at, (op, _, value) in enumerate(nodes) if op == reference}


def children(row: Nodes) -> list[Nodes]:
    """The subtrees under the root."""
    spans, start, found = row["span"], 1, []
    while start < spans[0]:
        found.append(row[start : start + spans[start]])
        start += spans[start]
    return found


def parts(row: Nodes, symbols: list[Symbol]) -> tuple[Nodes, list[tuple[Symbol, Nodes]]]:
    """The program without its subroutines, and each one's definition and body, lowest first."""
    if symbols[row.item(0)[0]].kind is not Kind.BUNDLE:
        return row, []
    main, *others = children(row)
    if symbols[others[0][0]["op"]].kind is not Kind.DEFINITION:
        return row, []
    return main, [(symbols[each[0]["op"]], each[1:]) for each in reversed(others)]


def live_branches(
    nodes: list[Record], symbols: list[Symbol]
) -> tuple[list[Record], list[tuple[Symbol, list[Record]]]]:
    """Like `parts`, but for a list of records, and without the subroutines that nothing calls."""
    if symbols[nodes[0][0]].kind is not _BUNDLE:
        return nodes, []
    at = 1 + nodes[1][1]
    if symbols[nodes[at][0]].kind is not Kind.DEFINITION:
        return nodes, []
    main = branch = nodes[1:at]
    called: set[int] = set()
    definitions: list[tuple[Symbol, list[Record]]] = []
    while at < len(nodes):  # callers come before the subroutines that they call
        called.update([symbols[op].index for op, _, _ in branch if symbols[op].kind is _CALL])
        definition, end, branch = symbols[nodes[at][0]], at + nodes[at][1], []
        if definition.index in called:
            definitions.insert(0, (definition, branch := nodes[at + 1 : end]))
        at = end
    return main, definitions


def check_structure(row: Nodes, symbols: list[Symbol], structure: Structure) -> None:
    """Raise `ValueError` unless the outputs and definitions are in order, and all is in scope."""
    main, definitions = parts(row, symbols)
    root = symbols[main[0]["op"]]
    outputs = len(root.takes) if root.kind is Kind.BUNDLE else 1
    if outputs != structure.outputs:
        raise ValueError(f"the program must have {structure.outputs} outputs, not {outputs}")
    calls: set[tuple[int, int]] = set()
    for index, (definition, body) in enumerate(definitions):
        if definition.kind is not Kind.DEFINITION or definition.index != index:
            raise ValueError("the program's subroutines must be defined in order")
        _check_branch(definition.label, body, symbols, calls, definition.meaning)
        calls.add((index, definition.meaning))
    _check_branch("the program", main[int(outputs > 1) :], symbols, calls, 0)


def in_scope(symbol: Symbol, calls: set[tuple[int, int]], parameters: int) -> bool:
    """Whether a branch may use a symbol. `calls` has the (index, arity) of what it may call."""
    if symbol.kind is Kind.CALL:
        return (symbol.index, len(symbol.takes)) in calls
    if symbol.kind is Kind.PARAMETER:
        return symbol.index < parameters
    if symbol.kind is Kind.INPUT:
        return parameters == 0
    return symbol.kind not in (Kind.BUNDLE, Kind.DEFINITION)


def _check_branch(
    name: str, body: Nodes, symbols: list[Symbol], calls: set[tuple[int, int]], parameters: int
) -> None:
    for op in set(body["op"].tolist()):
        if not in_scope(symbols[op], calls, parameters):
            raise ValueError(f"{name} cannot use {symbols[op].label} as it does")
