"""Miller's Cartesian genetic programming: a row of nodes, each wired to any before it.

A node's genes are its function and a connection for each argument. The outputs' connections come
last. One that leads to a value of the wrong type goes on to the nearest earlier one that fits.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.encodings.graph import (
    Alphabet,
    Flags,
    Graph,
    flatten,
    load_constants,
    new_graph,
    store,
    widened,
)
from gp.encodings.instructions import Instructions, Steps, fittest, require_room
from gp.encodings.nursery import with_nursery
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.engine.streams import below, new_stream, restart, uniform
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import Structure
from primitives.jit import inner, kernel


class Cartesian(Instructions):
    """Programs as graphs, found by a (1+λ) search in which unused nodes drift.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        nodes: How many there are. Only those that an output depends on are run.
        outputs: How many results a program gives; several come as a tuple.
        constants: How many numbers each individual carries, if the set has `constants`.
    """

    def __init__(self, pset: Any, nodes: int = 64, *, outputs: int = 1, constants: int = 4) -> None:
        self._take_set(pset, Structure(outputs, shared=True), constants)
        self.nodes, self.width = self._checked_count("nodes", nodes), 1 + self.arity
        sources = len(self.alphabet.given) + np.arange(self.nodes)
        choices = np.column_stack([sources] * self.width)
        choices[:, 0] = len(self.alphabet.functions)
        self._lay_out(np.append(choices, [sources[-1] + 1] * outputs))

    def __repr__(self) -> str:
        return self._text(f"nodes={self.nodes}")

    def defaults(self) -> Settings:
        return {
            "population": 302,
            "generations": 3000,
            "crossover": None,
            **with_nursery(fittest(), self._with_constants(active_mutation()), 10),
        }

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self.alphabet, self.nodes)

    def _write(self, steps: Steps, genes: Floats) -> None:
        require_room("nodes", len(steps.calls), "nodes", self.nodes)
        given, stride = len(self.alphabet.given), self.nodes // max(1, len(steps.calls))
        # They are spread out, so that mutation can wire a new node in between any two.
        places = [*range(given), *range(given + stride - 1, given + self.nodes, stride)]
        for vertex, (function, arguments) in enumerate(steps.calls, given):
            at = (places[vertex] - given) * self.width
            genes[at : at + 1 + len(arguments)] = [function, *(places[i] for i in arguments)]
        genes[-self.outputs :] = [places[vertex] for vertex in steps.outputs]


@dataclass(frozen=True)
class active_mutation(Mutation):
    """Goldman and Punch's: draws genes anew until one that the program uses has changed."""

    genomes = (Cartesian,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Cartesian, context.genome)
        _mutate(genes, rows, genome.alphabet, genome.nodes, genome.high, context.key())


@inner
def _op(genes: Floats, alphabet: Alphabet, vertex: int) -> int:
    given, width = alphabet.given.shape
    if vertex < given:
        return alphabet.given[vertex, 0]
    return alphabet.functions[int(genes[alphabet.constants + (vertex - given) * width])]


@inner
def _source(genes: Floats, alphabet: Alphabet, gene: int, kind: int) -> int:
    vertex = int(genes[gene])
    while not (alphabet.uniform or alphabet.fits[kind, _op(genes, alphabet, vertex)]):
        vertex = vertex - 1 if vertex else len(alphabet.given) - 1
    return vertex


@inner
def _wire(genes: Floats, alphabet: Alphabet, graph: Graph, active: Flags) -> None:
    """Fill in the vertices that the outputs depend on, and mark them."""
    given, width = alphabet.given.shape
    for vertex in range(len(active)):
        active[vertex] = False
    for output in range(alphabet.outputs):
        graph.outputs[output] = _source(genes, alphabet, len(genes) - alphabet.outputs + output, 0)
        active[graph.outputs[output]] = True
    for vertex in range(len(active) - 1, given - 1, -1):
        if active[vertex]:
            graph.vertices[vertex, 0] = op = _op(genes, alphabet, vertex)
            first = alphabet.constants + (vertex - given) * width + 1
            for place in range(alphabet.arities[op]):
                source = _source(genes, alphabet, first + place, alphabet.takes[op, place])
                graph.vertices[vertex, 1 + place], active[source] = source, True


@kernel
def _decode(genes: Genes, alphabet: Alphabet, nodes: int) -> Nodes:
    graph, rows = new_graph(alphabet, nodes), np.zeros((len(genes), 1), NODE)
    active = np.empty(len(graph.vertices), np.bool_)
    for row in range(len(genes)):
        load_constants(graph, alphabet, genes[row])
        _wire(genes[row], alphabet, graph, active)
        size = flatten(graph, alphabet, len(active))
        if size > rows.shape[1]:
            rows = widened(rows, row, size)
        store(graph, size, rows[row])
    return rows


@kernel
def _mutate(
    genes: Genes, rows: Indices, alphabet: Alphabet, nodes: int, highest: Floats, key: int
) -> None:
    graph, stream = new_graph(alphabet, nodes), new_stream()
    active, (given, width) = np.empty(len(graph.vertices), np.bool_), alphabet.given.shape
    for row in rows:
        restart(stream, key, row)
        _wire(genes[row], alphabet, graph, active)
        hit = False
        while not hit:  # an output can always change, so this ends
            place = below(stream, genes.shape[1] - alphabet.constants)
            node = int((place + 0.5) / width)  # faster than dividing whole numbers
            gene, field = alphabet.constants + place, place - node * width
            if highest[gene] == 0:
                continue
            other = np.floor(uniform(stream) * highest[gene])
            genes[row, gene] = other + (other >= genes[row, gene])
            hit = node >= nodes or (
                active[given + node] and field <= alphabet.arities[graph.vertices[given + node, 0]]
            )
