"""Common subexpression elimination over a population, with constant folding.

Relatives have most of their subtrees in common, and even random trees have the small ones. Hash
consing merges the trees into one directed acyclic graph, whose vertices are each computed once.
Call `build_graph`, `assign_tiles` and `link`, and then `run_tree` for each tree on each tile.
Every function must be pure, and the programs must have one output and no subroutines.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.trees.evaluation.tape import Instructions, row_address
from gp.trees.nodes import Integers, Nodes
from gp.trees.symbols import Kind
from primitives.compiler.addresses import call_loop, pointer
from primitives.compiler.jit import inner, int64, kernel

_NUMBER = -1
_REFERENCE = -int(Kind.REFERENCE)
_LOAD, _FILL = 0, -1


class Graph(NamedTuple):
    """The distinct subtrees, called vertices. Each comes after its arguments."""

    keys: Integers
    """Each vertex's op and its arguments, or `_NUMBER` and the number's bits."""
    numbers: NDArray[Any]
    uses: Integers
    """Each vertex's reference count."""
    tiles: Integers
    """Which tile holds each vertex's result."""
    steps: Integers
    """A row each: a loop's address, `_LOAD` or `_FILL`, and then the operands' addresses."""
    roots: Integers
    """Each tree's root vertex, and after `link` the address of its result."""
    ends: Integers
    """Where the vertices that each tree adds end, and after `link` where its steps do."""
    table: Integers
    """A hash table of the vertices by key, with linear probing."""
    scratch: Integers


@kernel
def new_graph(trees: Nodes, instructions: Instructions, like: NDArray[Any]) -> Graph:
    """An empty graph for these trees, on numbers of the same type as `like`."""
    nodes, widest, slots = len(instructions.arities), 1, 2
    for tree in range(len(trees)):
        nodes += trees[tree, 0]["span"]
    for arity in instructions.arities:
        widest = max(widest, arity)
    while slots < 2 * nodes:
        slots *= 2
    by_vertex, by_tree = np.empty((3, nodes), np.int64), np.empty((2, len(trees)), np.int64)
    return Graph(
        np.empty((nodes, 1 + widest), np.int64),
        np.empty(nodes, like.dtype),
        by_vertex[0],
        by_vertex[1],
        np.empty((nodes, 2 + widest), np.int64),
        by_tree[0],
        by_tree[1],
        np.empty(slots, np.int64),
        by_vertex[2],
    )


@inner
def _intern(keys: Integers, table: Integers, vertex: int, length: int) -> int:
    """The vertex in the table with the same key as this one, which is added if there is none."""
    mixed = 0
    for column in range(length):
        mixed = (mixed ^ mixed >> 32 ^ keys[vertex, column]) * 0x2545F4914F6CDD1D
    slot = mixed >> 44 ^ mixed >> 24
    while True:
        slot = slot + 1 & len(table) - 1
        found, difference = table[slot], 0
        if found < 0:
            table[slot] = vertex
            return vertex
        for column in range(length):
            difference |= keys[found, column] ^ keys[vertex, column]
        if not difference:
            return found


@inner
def _fold_constants(
    key: Integers, loop: int, arity: int, numbers: NDArray[Any], vertex: int
) -> None:
    """Compute a vertex whose arguments are all numbers. Its key serves as the operands."""
    key[0] = vertex
    for position in range(1 + arity):
        key[position] = row_address(numbers, key[position])
    call_loop(loop, row_address(key, 0), 1)


@inner
def build_graph(
    graph: Graph, trees: Nodes, wanted: NDArray[np.bool_], instructions: Instructions, inputs: int
) -> None:
    """Make the graph that of the wanted trees. Its first vertices are the inputs."""
    keys, uses, vertices, count = graph.keys, graph.uses, graph.scratch, inputs
    for slot in range(len(graph.table)):
        graph.table[slot] = -1
    for op in range(inputs):
        keys[op, 0], uses[op] = op, 0
    for index in range(len(trees)):
        tree = trees[index]
        for node in range(tree[0]["span"] * wanted[index] - 1, -1, -1):
            op, value = tree[node]["op"], tree[node]["value"]
            loop, arity = instructions.loops[op], instructions.arities[op]
            if op < inputs or loop == _REFERENCE:
                vertices[node] = op if op < inputs else vertices[node + int64(value)]
                continue
            keys[count, 0], length, constant, child = op, 1 + arity, True, node + 1
            for position in range(1, length):
                keys[count, position] = vertices[child]
                constant &= keys[vertices[child], 0] == _NUMBER
                child += tree[child]["span"]
            if constant:
                graph.numbers[count] = value
                if loop:
                    _fold_constants(keys[count], loop, arity, graph.numbers, count)
                keys[count, 0], length, arity = _NUMBER, 2, 0
                keys[count, 1] = np.float64(graph.numbers[count]).view(np.int64)
            vertices[node] = _intern(keys, graph.table, count, length)
            if vertices[node] == count:
                for position in range(1, 1 + arity):
                    uses[keys[count, position]] += 1
                uses[count], count = 0, count + 1
        graph.roots[index], graph.ends[index] = vertices[0] if wanted[index] else -1, count
        if wanted[index]:
            uses[vertices[0]] += 1


@inner
def _release(graph: Graph, vertex: int, free: int) -> int:
    """Drop a reference. The last pushes the tile on `scratch`, a stack of `free` tiles."""
    graph.uses[vertex] -= 1
    graph.scratch[free] = graph.tiles[vertex]
    return free + (graph.uses[vertex] == 0)


@inner
def assign_tiles(graph: Graph, instructions: Instructions) -> int:
    """Give each vertex a tile, reusing the last one freed. Returns the number of tiles."""
    taken = free = first = int64(0)
    for index in range(len(graph.roots)):
        for vertex in range(first, graph.ends[index]):
            if not graph.uses[vertex]:  # an unused input, or a constant that was folded
                graph.tiles[vertex] = -1
            elif free:
                graph.tiles[vertex], free = graph.scratch[free - 1], free - 1
            else:
                graph.tiles[vertex], taken = taken, taken + 1
            op = graph.keys[vertex, 0]
            for position in range(0 if op == _NUMBER else instructions.arities[op]):
                free = _release(graph, graph.keys[vertex, 1 + position], free)
        first = graph.ends[index]
        if graph.roots[index] >= 0:
            free = _release(graph, graph.roots[index], free)
    return taken


@inner
def link(graph: Graph, instructions: Instructions, columns: Integers, tiles: NDArray[Any]) -> None:
    """Write the steps, for these tiles and the columns at these addresses."""
    count = first = 0
    for index in range(len(graph.roots)):
        for vertex in range(first, graph.ends[index]):
            key, step = graph.keys[vertex], graph.steps[count]
            step[1] = row_address(tiles, graph.tiles[vertex])
            if key[0] == _NUMBER:
                step[0], step[2] = _FILL, row_address(graph.numbers, vertex)
            elif key[0] < len(columns):
                step[0], step[2] = _LOAD, columns[key[0]]
            else:
                step[0] = instructions.loops[key[0]]
                for position in range(instructions.arities[key[0]]):
                    step[2 + position] = row_address(tiles, graph.tiles[key[1 + position]])
            count += graph.tiles[vertex] >= 0
        first, graph.ends[index] = graph.ends[index], count
        if graph.roots[index] >= 0:
            graph.roots[index] = row_address(tiles, graph.tiles[graph.roots[index]])


@inner
def run_tree(graph: Graph, index: int, first_row: int, rows: int) -> int:
    """Compute a tree on some rows, after all those before it. Returns its results' address."""
    steps, zero = graph.steps, graph.numbers.dtype.type(0)
    for step in range(graph.ends[index - 1] if index else 0, graph.ends[index]):
        word, out, source = steps[step, 0], pointer(steps[step, 1], zero), steps[step, 2]
        if word > 0:
            call_loop(word, row_address(steps, step) + 8, rows)
        elif word == _FILL:
            number = pointer(source, zero)[0]
            for row in range(rows):
                out[row] = number
        else:
            column = pointer(source + first_row * graph.numbers.itemsize, zero)
            for row in range(rows):
                out[row] = column[row]
    return graph.roots[index]
