"""Miller's Cartesian genetic programming: a row of nodes, each wired to any before it.

A node's genes are its function and a connection for each argument. The outputs' connections come
last. One that leads to a value of the wrong type goes on to the nearest earlier one that fits.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.encodings.age_layers import with_nursery
from gp.encodings.graph import Alphabet, Flags, Graph, load_constants, new_graph, packed
from gp.encodings.instructions import Instructions, Steps, require_room
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.operators.roulette import truncation
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.engine.streams import below, new_stream, restart, uniform
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import Structure
from primitives.compiler.jit import inner, kernel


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
        self.nodes, self._width = self._checked_count("nodes", nodes), 1 + self._arity
        sources = len(self._alphabet.given) + np.arange(self.nodes)
        choices = np.column_stack([sources] * self._width)
        choices[:, 0] = len(self._alphabet.functions)
        self._lay_out(np.append(choices, [sources[-1] + 1] * outputs))

    def __repr__(self) -> str:
        return self._text(f"nodes={self.nodes}")

    def defaults(self) -> Settings:
        return {
            "population": 302,
            "generations": 3000,
            "crossover": None,
            **with_nursery(truncation(0), self._with_constants(active_mutation()), 10),
        }

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self._alphabet, self.nodes)

    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return _differ(children, genes, parents, self._alphabet, self.nodes)

    def _write(self, steps: Steps, genes: Floats) -> None:
        require_room("nodes", len(steps.calls), "nodes", self.nodes)
        given, stride = len(self._alphabet.given), self.nodes // max(1, len(steps.calls))
        # They are spread out, so that mutation can wire a new node in between any two.
        places = [*range(given), *range(given + stride - 1, given + self.nodes, stride)]
        for vertex, (function, arguments) in enumerate(steps.calls, given):
            at = (places[vertex] - given) * self._width
            genes[at : at + 1 + len(arguments)] = [function, *(places[i] for i in arguments)]
        genes[-self.outputs :] = [places[vertex] for vertex in steps.outputs]


@dataclass(frozen=True)
class active_mutation(Mutation):
    """Goldman and Punch's: draws genes anew until one that the program uses has changed."""

    genomes = (Cartesian,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Cartesian, context.genome)
        _mutate(genes, rows, genome._alphabet, genome.nodes, genome.high, context.key())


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
        rows = packed(graph, alphabet, len(active), rows, row)
    return rows


@kernel
def _differ(
    children: Genes, genes: Genes, parents: Indices, alphabet: Alphabet, nodes: int
) -> Flags:
    graph, (given, width) = new_graph(alphabet, nodes), alphabet.given.shape
    active, differ = np.empty(given + nodes, np.bool_), np.zeros(len(children), np.bool_)
    live, count = np.empty(genes.shape[1], np.int64), 0
    for row in range(len(children)):
        child, parent = children[row], genes[parents[row]]
        if row == 0 or parents[row] != parents[row - 1]:  # most have the same
            _wire(parent, alphabet, graph, active)
            count = 0
            for node in range(nodes):
                used = 1 + alphabet.arities[graph.vertices[given + node, 0]]
                for field in range(used * active[given + node]):
                    live[count], count = alphabet.constants + node * width + field, count + 1
        for gene in live[:count]:
            differ[row] |= child[gene] != parent[gene]
    return differ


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
