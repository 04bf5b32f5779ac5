"""Stack-based genetic programming, after Perkis: postfix instructions, a gene each.

A leaf pushes its value. A function takes the topmost values of the types that it needs, or does
nothing if they are not there. The outputs are what ends on top.
"""

from typing import Any

import numpy as np

from gp.chromosomes.crossover import two_point
from gp.encodings.graph import (
    Alphabet,
    Graph,
    flatten,
    gives,
    load_constants,
    new_graph,
    store,
    widened,
)
from gp.encodings.instructions import Sequential, Steps, instruction_mutation, require_room
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.trees.nodes import NODE, Integers, Nodes
from gp.trees.structure import Structure
from primitives.jit import inner, kernel


class Stack(Sequential):
    """Programs as postfix instructions. One that lacks its arguments does nothing.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        instructions: How many there are, and so the most nodes of a program.
        outputs: How many results a program gives; several come as a tuple.
        constants: How many numbers each individual carries, if the set has `constants`.

    Attributes:
        meanings: By a gene's value, the leaf that it pushes, or the complement of the op that it
            calls. Some are repeated, so that random genes push about as much as they pop.
    """

    width = 1

    def __init__(
        self, pset: Any, instructions: int = 64, *, outputs: int = 1, constants: int = 4
    ) -> None:
        self._take_set(pset, Structure(outputs), constants)
        self.instructions = self._checked_count("instructions", instructions)
        leaves, functions = np.arange(self.alphabet.leaves), self.alphabet.functions
        pops = max(1, (self.alphabet.arities[functions] - 1).sum())
        self.meanings = np.append(
            np.tile(leaves, max(1, pops // len(leaves))),
            np.tile(~functions, -(-len(leaves) // pops)),
        )
        self._lay_out([len(self.meanings)] * instructions)

    def __repr__(self) -> str:
        return self._text(f"instructions={self.instructions}")

    def defaults(self) -> Settings:
        return {
            "population": 500,
            "generations": 2000,
            "crossover": two_point(),
            "crossover_rate": 0.3,
            "mutate": self._mutations({instruction_mutation(): 1}),
        }

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self.alphabet, self.instructions, self.meanings)

    def _write(self, steps: Steps, genes: Floats) -> None:
        """The program takes the last instructions, which bury what the others pushed."""
        given, meanings = len(self.alphabet.given), self.meanings.tolist()
        waiting, backwards = list(steps.outputs), []
        while waiting:
            if (meaning := waiting.pop()) >= given:
                function, arguments = steps.calls[meaning - given]
                meaning = ~self.alphabet.functions[function]
                waiting += arguments
            backwards.append(meanings.index(meaning))
        require_room("instructions", len(backwards), "instructions", self.instructions)
        genes[-len(backwards) :] = backwards[::-1]


@inner
def _topmost(graph: Graph, alphabet: Alphabet, stack: Integers, height: int, kind: int) -> int:
    """The highest place below `height` whose value is of this type; -1 if there is none."""
    place = height - 1
    while place >= 0 and not gives(graph, alphabet, stack[place], kind):
        place -= 1
    return place


@inner
def _call(
    graph: Graph, alphabet: Alphabet, stack: Integers, height: int, op: int, vertex: int
) -> int:
    """Put a call in place of its arguments, the last of which is highest. Returns the height."""
    arguments, arity, place = graph.vertices[vertex], alphabet.arities[op], height
    for argument in range(arity, 0, -1):
        place = _topmost(graph, alphabet, stack, place, alphabet.takes[op, argument - 1])
        if place < 0:
            return height
        arguments[argument] = place
    taken, kept = 0, place
    for above in range(place, height):
        if taken < arity and above == arguments[taken + 1]:
            taken += 1
            arguments[taken] = stack[above]
        else:
            stack[kept], kept = stack[above], kept + 1
    arguments[0], stack[kept] = op, vertex
    return kept + 1


@inner
def _run(
    genes: Floats, alphabet: Alphabet, meanings: Integers, graph: Graph, stack: Integers
) -> None:
    given, height = len(alphabet.given), 0
    for index in range(len(stack)):
        meaning = meanings[int(genes[alphabet.constants + index])]
        if meaning >= 0:
            stack[height], height = meaning, height + 1
        else:
            height = _call(graph, alphabet, stack, height, ~meaning, given + index)
    spare = 0  # for an output that the stack lacks
    while not gives(graph, alphabet, spare, 0):
        spare += 1
    for output in range(alphabet.outputs - 1, -1, -1):
        height = _topmost(graph, alphabet, stack, height, 0)
        graph.outputs[output] = stack[height] if height >= 0 else spare


@kernel
def _decode(genes: Genes, alphabet: Alphabet, instructions: int, meanings: Integers) -> Nodes:
    graph, rows = new_graph(alphabet, instructions), np.zeros((len(genes), 1), NODE)
    stack = np.empty(instructions, np.int64)
    for row in range(len(genes)):
        load_constants(graph, alphabet, genes[row])
        _run(genes[row], alphabet, meanings, graph, stack)
        size = flatten(graph, alphabet, len(graph.vertices))
        if size > rows.shape[1]:
            rows = widened(rows, row, size)
        store(graph, size, rows[row])
    return rows
