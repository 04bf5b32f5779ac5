"""The graph of calls that every decoder builds, and its conversion to a packed tree.

The first vertices are predefined, and the same for all individuals: the set's terminals and, for
each type that has none, one call that returns it. So an argument of any type can always be found.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gp.engine.context import Context
from gp.engine.genome import Floats
from gp.engine.operators.deap_variation import seeded_globals
from gp.trees.genome import Trees
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put
from gp.trees.symbols import Kind
from primitives.compiler.jit import inner, int64, kernel
from primitives.constants import Interval

Flags = NDArray[np.bool_]

_EPHEMERAL_TERMINALS = 16  # a kernel cannot call DEAP's ephemerals, so some are drawn beforehand


class OpTable(NamedTuple):
    """A primitive set as arrays, for the decoders' kernels. Type 0 is the output's."""

    arities: Integers
    arg_types: Integers
    """The type of each argument of each op."""
    fits: Flags
    """For each type and op, whether the op returns that type."""
    shared: Flags
    """For each op, whether a second use of its result refers back to the first."""
    functions: Integers
    """The ops that take arguments."""
    predefined: Integers
    """Each predefined vertex's op and arguments."""
    values: Floats
    """Each terminal's value."""
    terminals: int
    constants: int
    """How many terminals, the last ones, take their values from the chromosome's first genes."""
    outputs: int
    bundle: int
    """The op that makes a tuple of several outputs."""
    untyped: bool
    """Whether every op's result fits every argument."""


class Graph(NamedTuple):
    vertices: Integers
    """Each vertex's op and arguments, which are earlier vertices."""
    values: Floats
    outputs: Integers
    nodes: Nodes
    """The packed tree, which `_flatten` fills from the end."""
    written: Integers
    """For each shared vertex, where it is in `nodes`, or 0."""
    pending: Integers
    """The stack of `_flatten`'s depth-first traversal."""


def op_table(trees: Trees, constants: int) -> OpTable:
    vocabulary, tables = trees.vocabulary, trees.tables
    evolving = isinstance(vocabulary.symbols[vocabulary.constant].meaning, Interval)
    constants, outputs = constants * evolving, vocabulary.structure.outputs
    terminals = _fixed_terminals(trees) + [(vocabulary.constant, 0.0)] * constants
    functions = np.flatnonzero((vocabulary.kinds == Kind.FUNCTION) & (tables.arities > 0))
    arg_types = tables.takes[:, : max(tables.arities[functions], default=1)].copy()
    predefined: list[list[Any]] = [[op] for op, _ in terminals]
    while not (have := tables.fits[:, [op for op, *_ in predefined]]).any(axis=1).all():
        missing = have.sum(axis=1) == 0
        for op in functions:
            wanted = arg_types[op, : tables.arities[op]]
            if tables.fits[missing, op].any() and not missing[wanted].any():
                predefined.append([op, *have[wanted].argmax(axis=1)])
                break
    width = 1 + arg_types.shape[1]
    return OpTable(
        tables.arities,
        arg_types,
        tables.fits,
        (vocabulary.kinds == Kind.FUNCTION) & vocabulary.structure.shared,
        functions,
        np.array([each + [0] * (width - len(each)) for each in predefined], np.int64),
        np.array([value for _, value in terminals], np.float64),
        len(terminals),
        constants,
        outputs,
        vocabulary.op_for(Kind.BUNDLE, 0, outputs) if outputs > 1 else -1,
        bool(tables.fits[:, [*functions, *(op for op, _ in terminals)]].all()),
    )


def _fixed_terminals(trees: Trees) -> list[tuple[int, float]]:
    terminals: list[tuple[int, float]] = []
    for op, symbol in enumerate(trees.vocabulary.symbols):
        if symbol.kind is not Kind.CONSTANT:
            if symbol.kind <= Kind.FUNCTION and not symbol.takes:
                terminals.append((op, symbol.number))
        elif symbol.meaning and (
            op != trees.vocabulary.constant or not isinstance(symbol.meaning, Interval)
        ):
            with seeded_globals(Context(trees, seed=op)):
                drawn = {symbol.draw() for _ in range(_EPHEMERAL_TERMINALS)}
            terminals += [(op, value) for value in sorted(drawn)]
    return terminals


@kernel
def new_graph(ops: OpTable, capacity: int) -> Graph:
    """The predefined vertices, and space for `capacity` more."""
    predefined, width = ops.predefined.shape
    count = predefined + capacity
    vertices, values = np.zeros((count, width), np.int64), np.zeros(count)
    for vertex in range(predefined):
        for column in range(width):
            vertices[vertex, column] = ops.predefined[vertex, column]
    for terminal in range(ops.terminals):
        values[terminal] = ops.values[terminal]
    # Without sharing, a predefined call is written out at each use, in at most `spread` nodes.
    spread = 1 if ops.shared.any() else width ** (predefined - ops.terminals)
    return Graph(
        vertices,
        values,
        np.zeros(ops.outputs, np.int64),
        np.empty(count * width + ops.outputs * spread + 1, NODE),
        np.empty(count, np.int64),
        np.empty((count + 1, 3), np.int64),
    )


@inner
def load_constants(graph: Graph, ops: OpTable, genes: Floats) -> None:
    for index in range(ops.constants):
        graph.values[ops.terminals - ops.constants + index] = genes[index]


@inner
def has_type(graph: Graph, ops: OpTable, vertex: int, kind: int) -> bool:
    return ops.fits[kind, graph.vertices[vertex, 0]]


@inner
def _flatten(graph: Graph, ops: OpTable, count: int) -> int:
    """Pack what the outputs need of the first `count` vertices. Returns the number of nodes.

    It is the compiled counterpart of `gp.trees.structure.flatten`.
    """
    nodes, written, pending = graph.nodes, graph.written, graph.pending
    at, reference = len(nodes), len(ops.arities) - 1
    for vertex in range(count):
        written[vertex] = 0
    for output in range(ops.outputs - 1, -1, -1):
        vertex, depth = graph.outputs[output], 0
        left, end = ops.arities[graph.vertices[vertex, 0]], at
        while True:
            if left and not written[vertex]:
                pending[depth, 0], pending[depth, 1], pending[depth, 2] = vertex, left - 1, end
                vertex, depth = graph.vertices[vertex, left], depth + 1
                left, end = ops.arities[graph.vertices[vertex, 0]], at
                continue
            op, at = graph.vertices[vertex, 0], at - 1
            if written[vertex]:
                put(nodes, at, reference, 1, float(written[vertex] - at))
            else:
                put(nodes, at, op, end - at, graph.values[vertex])
                written[vertex] = at * ops.shared[op]
            if depth == 0:
                break
            depth -= 1
            vertex, left, end = pending[depth, 0], pending[depth, 1], pending[depth, 2]
    if ops.outputs > 1:
        at -= 1
        put(nodes, at, ops.bundle, len(nodes) - at, 0.0)
    return len(nodes) - at


@kernel
def widened(rows: Nodes, filled: int, size: int) -> Nodes:
    """A copy of the first rows, with room for programs of this size and somewhat more."""
    wider = np.zeros((len(rows), size + size // 2), NODE)
    for row in range(filled):
        for index in range(rows[row, 0]["span"]):
            wider[row, index] = rows[row, index]
    return wider


@register_jitable(inline="always")  # a call would count references to every array, for each row
def pack_program(graph: Graph, ops: OpTable, count: int, rows: Nodes, row: int) -> Nodes:
    """Put the graph's program in a row. Returns the rows, which are new if they were too narrow."""
    size = _flatten(graph, ops, count)
    if size > rows.shape[1]:
        rows = widened(rows, row, size)
    copy_subtree(graph.nodes, len(graph.nodes) - size, rows[row], int64(0))
    return rows
