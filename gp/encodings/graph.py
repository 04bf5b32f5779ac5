"""What every decoder builds: a graph of calls, which is then packed as a tree is.

The first vertices are the same for all individuals: the set's leaves and, for each type that has
no leaf, the first call that gives it. So an argument of any type can always be found.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from gp.engine.context import Context
from gp.engine.operators.deap_variation import seeded_globals
from gp.engine.pareto import Floats
from gp.trees.genome import Trees
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put
from gp.trees.symbols import Kind
from primitives.compiler.jit import inner, int64, kernel
from primitives.constants import Interval

Flags = NDArray[np.bool_]

_EPHEMERAL_LEAVES = 16  # a kernel cannot call DEAP's ephemerals, so some are drawn beforehand


class Alphabet(NamedTuple):
    """A primitive set as decoders see it. Type 0 is the output's."""

    arities: Integers
    takes: Integers
    """By op and argument, the type wanted."""
    fits: Flags
    """By type and op, whether the op's result will do."""
    recalled: Flags
    """By op, whether a second use of its result is packed as a recall."""
    functions: Integers
    """The ops that take arguments."""
    given: Integers
    """For each of the first vertices, its op and its arguments."""
    values: Floats
    leaves: int
    constants: int
    """How many leaves, the last ones, take their values from the chromosome's first genes."""
    outputs: int
    bundle: int
    uniform: bool
    """Whether any value will do for any argument."""


class Graph(NamedTuple):
    vertices: Integers
    """For each, its op and its arguments, which are earlier vertices."""
    values: Floats
    outputs: Integers
    nodes: Nodes
    """`_flatten` fills this from the end."""
    written: Integers
    pending: Integers


def alphabet_of(trees: Trees, constants: int) -> Alphabet:
    vocabulary, rules = trees.vocabulary, trees.rules
    evolving = isinstance(vocabulary.symbols[vocabulary.constant].meaning, Interval)
    constants, outputs = constants * evolving, vocabulary.structure.outputs
    leaves = _fixed_leaves(trees) + [(vocabulary.constant, 0.0)] * constants
    functions = np.flatnonzero((vocabulary.kinds == Kind.FUNCTION) & (rules.arities > 0))
    takes = rules.takes[:, : max(rules.arities[functions], default=1)].copy()
    given: list[list[Any]] = [[op] for op, _ in leaves]
    while not (have := rules.fits[:, [op for op, *_ in given]]).any(axis=1).all():
        missing = have.sum(axis=1) == 0
        for op in functions:
            wanted = takes[op, : rules.arities[op]]
            if rules.fits[missing, op].any() and not missing[wanted].any():
                given.append([op, *have[wanted].argmax(axis=1)])
                break
    return Alphabet(
        rules.arities,
        takes,
        rules.fits,
        (vocabulary.kinds == Kind.FUNCTION) & vocabulary.structure.shared,
        functions,
        np.array([each + [0] * (1 + takes.shape[1] - len(each)) for each in given], np.int64),
        np.array([value for _, value in leaves], np.float64),
        len(leaves),
        constants,
        outputs,
        vocabulary.op_for(Kind.BUNDLE, 0, outputs) if outputs > 1 else -1,
        bool(rules.fits[:, [*functions, *(op for op, _ in leaves)]].all()),
    )


def _fixed_leaves(trees: Trees) -> list[tuple[int, float]]:
    leaves: list[tuple[int, float]] = []
    for op, symbol in enumerate(trees.vocabulary.symbols):
        if symbol.kind is not Kind.CONSTANT:
            if symbol.kind <= Kind.FUNCTION and not symbol.takes:
                leaves.append((op, symbol.number))
        elif symbol.meaning and (
            op != trees.vocabulary.constant or not isinstance(symbol.meaning, Interval)
        ):
            with seeded_globals(Context(trees, seed=op)):
                drawn = {symbol.draw() for _ in range(_EPHEMERAL_LEAVES)}
            leaves += [(op, value) for value in sorted(drawn)]
    return leaves


@kernel
def new_graph(alphabet: Alphabet, room: int) -> Graph:
    """The given vertices, with room for more."""
    given, width = alphabet.given.shape
    count = given + room
    vertices, values = np.zeros((count, width), np.int64), np.zeros(count)
    for vertex in range(given):
        for column in range(width):
            vertices[vertex, column] = alphabet.given[vertex, column]
    for leaf in range(alphabet.leaves):
        values[leaf] = alphabet.values[leaf]
    # Without recalls a given call is written out each time, in at most `spread` nodes.
    spread = 1 if alphabet.recalled.any() else width ** (given - alphabet.leaves)
    return Graph(
        vertices,
        values,
        np.zeros(alphabet.outputs, np.int64),
        np.empty(count * width + alphabet.outputs * spread + 1, NODE),
        np.empty(count, np.int64),
        np.empty((count + 1, 3), np.int64),
    )


@inner
def load_constants(graph: Graph, alphabet: Alphabet, genes: Floats) -> None:
    for index in range(alphabet.constants):
        graph.values[alphabet.leaves - alphabet.constants + index] = genes[index]


@inner
def gives(graph: Graph, alphabet: Alphabet, vertex: int, kind: int) -> bool:
    return alphabet.fits[kind, graph.vertices[vertex, 0]]


@inner
def _flatten(graph: Graph, alphabet: Alphabet, count: int) -> int:
    """Pack what the outputs need of the first `count` vertices. Returns the number of nodes.

    It is the compiled twin of `gp.trees.structure.flatten`.
    """
    nodes, written, pending = graph.nodes, graph.written, graph.pending
    at, recall = len(nodes), len(alphabet.arities) - 1
    for vertex in range(count):
        written[vertex] = 0
    for output in range(alphabet.outputs - 1, -1, -1):
        vertex, depth = graph.outputs[output], 0
        left, end = alphabet.arities[graph.vertices[vertex, 0]], at
        while True:
            if left and not written[vertex]:
                pending[depth, 0], pending[depth, 1], pending[depth, 2] = vertex, left - 1, end
                vertex, depth = graph.vertices[vertex, left], depth + 1
                left, end = alphabet.arities[graph.vertices[vertex, 0]], at
                continue
            op, at = graph.vertices[vertex, 0], at - 1
            if written[vertex]:
                put(nodes, at, recall, 1, float(written[vertex] - at))
            else:
                put(nodes, at, op, end - at, graph.values[vertex])
                written[vertex] = at * alphabet.recalled[op]
            if depth == 0:
                break
            depth -= 1
            vertex, left, end = pending[depth, 0], pending[depth, 1], pending[depth, 2]
    if alphabet.outputs > 1:
        at -= 1
        put(nodes, at, alphabet.bundle, len(nodes) - at, 0.0)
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
def packed(graph: Graph, alphabet: Alphabet, count: int, rows: Nodes, row: int) -> Nodes:
    """Put the graph's program in a row. Returns the rows, which are new if they were too narrow."""
    size = _flatten(graph, alphabet, count)
    if size > rows.shape[1]:
        rows = widened(rows, row, size)
    copy_subtree(graph.nodes, len(graph.nodes) - size, rows[row], int64(0))
    return rows
