"""Miller's Cartesian genetic programming: a row of nodes, each wired to any before it.

A node's genes are its function and a connection for each argument. The outputs' connections come
last. A connection to a value of the wrong type moves to the nearest earlier value that fits.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.encodings.age_layers import age_layered
from gp.encodings.graph import Flags, Graph, OpTable, load_constants, new_graph, pack_program
from gp.encodings.instructions import CallSequence, InstructionList, check_fits
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.operators.roulette import truncation
from gp.engine.settings import Settings
from gp.engine.utils.streams import below, new_stream, restart, uniform
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import Structure
from primitives.compiler.jit import inner, kernel


class Cartesian(InstructionList):
    """Programs as graphs, found by a (1+λ) search in which unused nodes drift.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        nodes: How many there are. Only those that an output depends on are run.
        outputs: How many results a program gives; several come as a tuple.
        constants: How many numbers each individual carries, if the set has `constants`.
    """

    def __init__(self, pset: Any, nodes: int = 64, *, outputs: int = 1, constants: int = 4) -> None:
        self._set_primitives(pset, Structure(outputs, shared=True), constants)
        self.nodes, self._width = self._checked_count("nodes", nodes), 1 + self._arity
        sources = len(self._ops.predefined) + np.arange(self.nodes)
        choices = np.column_stack([sources] * self._width)
        choices[:, 0] = len(self._ops.functions)
        self._set_bounds(np.append(choices, [sources[-1] + 1] * outputs))

    def __repr__(self) -> str:
        return self._repr(f"nodes={self.nodes}")

    def defaults(self) -> Settings:
        return {
            "population": 302,
            "generations": 3000,
            "crossover": None,
            **age_layered(truncation(0), self._with_constants(active_mutation()), 10),
        }

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self._ops, self.nodes)

    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return _differ(children, genes, parents, self._ops, self.nodes)

    def _write(self, program: CallSequence, genes: Floats) -> None:
        check_fits("nodes", len(program.calls), "nodes", self.nodes)
        predefined, stride = len(self._ops.predefined), self.nodes // max(1, len(program.calls))
        # They are spread out, so that mutation can wire a new node in between any two.
        spaced = range(predefined + stride - 1, predefined + self.nodes, stride)
        places = [*range(predefined), *spaced]
        for vertex, (function, arguments) in enumerate(program.calls, predefined):
            at = (places[vertex] - predefined) * self._width
            genes[at : at + 1 + len(arguments)] = [function, *(places[i] for i in arguments)]
        genes[-self.outputs :] = [places[vertex] for vertex in program.outputs]


@dataclass(frozen=True)
class active_mutation(Mutation):
    """Goldman and Punch's single active mutation: resets genes until an active one changes."""

    genomes = (Cartesian,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Cartesian, context.genome)
        _mutate(genes, rows, genome._ops, genome.nodes, genome.high, context.key())


@inner
def _op(genes: Floats, ops: OpTable, vertex: int) -> int:
    predefined, width = ops.predefined.shape
    if vertex < predefined:
        return ops.predefined[vertex, 0]
    return ops.functions[int(genes[ops.constants + (vertex - predefined) * width])]


@inner
def _source(genes: Floats, ops: OpTable, gene: int, kind: int) -> int:
    vertex = int(genes[gene])
    while not (ops.untyped or ops.fits[kind, _op(genes, ops, vertex)]):
        vertex = vertex - 1 if vertex else len(ops.predefined) - 1
    return vertex


@inner
def _connect_active(genes: Floats, ops: OpTable, graph: Graph, active: Flags) -> None:
    """Fill in the vertices that the outputs depend on, and mark them."""
    predefined, width = ops.predefined.shape
    for vertex in range(len(active)):
        active[vertex] = False
    for output in range(ops.outputs):
        graph.outputs[output] = _source(genes, ops, len(genes) - ops.outputs + output, 0)
        active[graph.outputs[output]] = True
    for vertex in range(len(active) - 1, predefined - 1, -1):
        if active[vertex]:
            graph.vertices[vertex, 0] = op = _op(genes, ops, vertex)
            first = ops.constants + (vertex - predefined) * width + 1
            for place in range(ops.arities[op]):
                source = _source(genes, ops, first + place, ops.arg_types[op, place])
                graph.vertices[vertex, 1 + place], active[source] = source, True


@kernel
def _decode(genes: Genes, ops: OpTable, nodes: int) -> Nodes:
    graph, rows = new_graph(ops, nodes), np.zeros((len(genes), 1), NODE)
    active = np.empty(len(graph.vertices), np.bool_)
    for row in range(len(genes)):
        load_constants(graph, ops, genes[row])
        _connect_active(genes[row], ops, graph, active)
        rows = pack_program(graph, ops, len(active), rows, row)
    return rows


@kernel
def _differ(children: Genes, genes: Genes, parents: Indices, ops: OpTable, nodes: int) -> Flags:
    graph, (predefined, width) = new_graph(ops, nodes), ops.predefined.shape
    active, differ = np.empty(predefined + nodes, np.bool_), np.zeros(len(children), np.bool_)
    live, count = np.empty(genes.shape[1], np.int64), 0
    for row in range(len(children)):
        child, parent = children[row], genes[parents[row]]
        if row == 0 or parents[row] != parents[row - 1]:  # most children share a parent
            _connect_active(parent, ops, graph, active)
            count = 0
            for node in range(nodes):
                used = 1 + ops.arities[graph.vertices[predefined + node, 0]]
                for field in range(used * active[predefined + node]):
                    live[count], count = ops.constants + node * width + field, count + 1
        for gene in live[:count]:
            differ[row] |= child[gene] != parent[gene]
    return differ


@kernel
def _mutate(genes: Genes, rows: Indices, ops: OpTable, nodes: int, high: Floats, key: int) -> None:
    graph, stream = new_graph(ops, nodes), new_stream()
    active, (predefined, width) = np.empty(len(graph.vertices), np.bool_), ops.predefined.shape
    for row in rows:
        restart(stream, key, row)
        _connect_active(genes[row], ops, graph, active)
        hit = False
        while not hit:  # an output can always change, so this ends
            place = below(stream, genes.shape[1] - ops.constants)
            node = int((place + 0.5) / width)  # faster than dividing whole numbers
            gene, field = ops.constants + place, place - node * width
            if high[gene] == 0:
                continue
            other = np.floor(uniform(stream) * high[gene])
            genes[row, gene] = other + (other >= genes[row, gene])
            vertex = predefined + node
            hit = node >= nodes or (
                active[vertex] and field <= ops.arities[graph.vertices[vertex, 0]]
            )
