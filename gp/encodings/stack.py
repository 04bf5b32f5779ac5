"""Stack-based genetic programming, after Perkis: postfix instructions, a gene each.

A terminal pushes its value. A function takes the topmost values of the types that it needs, or does
nothing if they are not there. The outputs are what ends on top.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.encodings.graph import (
    Flags,
    Graph,
    OpTable,
    has_type,
    load_constants,
    new_graph,
    pack_program,
)
from gp.encodings.instructions import CallSequence, InstructionList, check_fits
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.settings import Settings
from gp.engine.utils.streams import Stream, below, new_stream, restart
from gp.trees.nodes import NODE, Integers, Nodes
from gp.trees.structure import Structure
from primitives.compiler.jit import inner, kernel

_LONGEST_SEGMENT = 3
_TRIES = 6
_ONE_VALUE: Any = np.int64(1)  # Numba would compile a function anew for a plain number


class Stack(InstructionList):
    """Programs as postfix instructions. One that lacks its arguments does nothing.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        instructions: How many there are, and so the most nodes of a program.
        outputs: How many results a program gives; several come as a tuple.
        constants: How many numbers each individual carries, if the set has `constants`.
    """

    _width = 1

    def __init__(
        self, pset: Any, instructions: int = 40, *, outputs: int = 1, constants: int = 4
    ) -> None:
        self._set_primitives(pset, Structure(outputs), constants)
        self.instructions = self._checked_count("instructions", instructions)
        terminals, functions = np.arange(self._ops.terminals), self._ops.functions
        arities = self._ops.arities
        pops = max(1, (arities[functions] - 1).sum())
        # For each value of a gene: the terminal that it pushes, or ~op for the op that it calls.
        # Some are repeated, so that random genes push about as much as they pop.
        self._opcodes = np.append(
            np.tile(terminals, max(1, pops // len(terminals))),
            np.tile(~functions, -(-len(terminals) // pops)),
        )
        self._effects = np.array([1 - arities[~each] if each < 0 else 1 for each in self._opcodes])
        """For each value of a gene, its net effect on the stack's height."""
        self._set_bounds([len(self._opcodes)] * instructions)

    def __repr__(self) -> str:
        return self._repr(f"instructions={self.instructions}")

    def defaults(self) -> Settings:
        return self._sequential_defaults(postfix_mutation())

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self._ops, self._opcodes, self._effects)

    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return _differ(children, genes, parents, self._ops, self._opcodes, self._effects)

    def _write(self, program: CallSequence, genes: Floats) -> None:
        """The program takes the last instructions, which bury what the others pushed."""
        predefined, opcodes = len(self._ops.predefined), self._opcodes.tolist()
        waiting, backwards = list(program.outputs), []
        while waiting:
            if (opcode := waiting.pop()) >= predefined:
                function, arguments = program.calls[opcode - predefined]
                opcode = ~self._ops.functions[function]
                waiting += arguments
            backwards.append(opcodes.index(opcode))
        check_fits("instructions", len(backwards), "instructions", self.instructions)
        genes[-len(backwards) :] = backwards[::-1]


@dataclass(frozen=True)
class postfix_mutation(Mutation):
    """Replaces a few live instructions, or a subexpression, by up to three random ones.

    It prefers those with the same stack effect. The genes before them shift to keep the length.
    """

    genomes = (Stack,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Stack, context.genome)
        _mutate(genes, rows, genome._ops, genome._effects, context.key())


@inner
def _first_live(code: Floats, effects: Integers, outputs: int) -> int:
    """The start of the shortest suffix that pushes the outputs, if there is only one type."""
    for index in range(len(code) - 1, 0, -1):
        outputs -= effects[int(code[index])]
        if outputs == 0:
            return index
    return 0


@inner
def _find_live(code: Floats, effects: Integers, outputs: int, live: Floats) -> tuple[int, int]:
    """Copy the instructions that have their arguments. Returns the range of the live ones."""
    count = height = 0
    for gene in code:
        acts = height + effects[int(gene)] > 0
        live[count], count, height = gene, count + acts, height + acts * effects[int(gene)]
    return _first_live(live[:count], effects, outputs), count


@inner
def _topmost(graph: Graph, ops: OpTable, stack: Integers, height: int, kind: int) -> int:
    """The highest place below `height` whose value is of this type; -1 if there is none."""
    place = height - 1
    while place >= 0 and not has_type(graph, ops, stack[place], kind):
        place -= 1
    return place


@inner
def _call(graph: Graph, ops: OpTable, stack: Integers, height: int, op: int, vertex: int) -> int:
    """Replace the arguments, the last of which is topmost, by the call. Returns the height."""
    arguments, arity, place = graph.vertices[vertex], ops.arities[op], height
    if ops.untyped and arity <= height:  # the usual case, which needs no search
        for argument in range(arity):
            arguments[1 + argument] = stack[height - arity + argument]
        arguments[0], stack[height - arity] = op, vertex
        return height - arity + 1
    for argument in range(arity, 0, -1):
        place = _topmost(graph, ops, stack, place, ops.arg_types[op, argument - 1])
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
def _run(code: Floats, ops: OpTable, opcodes: Integers, graph: Graph, stack: Integers) -> None:
    predefined, height = len(ops.predefined), 0
    for index in range(len(code)):
        opcode = opcodes[int(code[index])]
        if opcode >= 0:
            stack[height], height = opcode, height + 1
        else:
            height = _call(graph, ops, stack, height, ~opcode, predefined + index)
    fallback = 0  # for an output that the stack lacks
    while not has_type(graph, ops, fallback, 0):
        fallback += 1
    for output in range(ops.outputs - 1, -1, -1):
        height = _topmost(graph, ops, stack, height, 0)
        graph.outputs[output] = stack[height] if height >= 0 else fallback


@kernel
def _decode(genes: Genes, ops: OpTable, opcodes: Integers, effects: Integers) -> Nodes:
    graph, rows = new_graph(ops, genes.shape[1]), np.zeros((len(genes), 1), NODE)
    stack, live = np.empty(genes.shape[1], np.int64), np.empty(genes.shape[1])
    for row in range(len(genes)):
        load_constants(graph, ops, genes[row])
        code = genes[row][ops.constants :]
        if ops.untyped:
            start, end = _find_live(code, effects, ops.outputs, live)
            code = live[start:end]
        _run(code, ops, opcodes, graph, stack)
        rows = pack_program(graph, ops, len(graph.vertices), rows, row)
    return rows


@kernel
def _differ(
    children: Genes,
    genes: Genes,
    parents: Indices,
    ops: OpTable,
    opcodes: Integers,
    effects: Integers,
) -> Flags:
    differ, live = np.empty(len(children), np.bool_), np.empty((2, genes.shape[1]))
    for row in range(len(children)):
        child = children[row][ops.constants :]
        parent = genes[parents[row]][ops.constants :]
        start, end = _find_live(child, effects, ops.outputs, live[0])
        parent_start, parent_end = _find_live(parent, effects, ops.outputs, live[1])
        differ[row] = end - start != parent_end - parent_start
        for index in range(0 if differ[row] else end - start):
            gene, parent_gene = live[0, start + index], live[1, parent_start + index]
            differ[row] |= opcodes[int(gene)] != opcodes[int(parent_gene)]
    return differ


@inner
def _draw_segment(segment: Integers, wanted: int, effects: Integers, stream: Stream) -> int:
    """Draw instructions, if possible with the `wanted` stack effect. Returns their number."""
    for _ in range(_TRIES):
        count, pushed = 1 + below(stream, _LONGEST_SEGMENT), 0
        for index in range(count):
            segment[index] = below(stream, len(effects))
            pushed += effects[segment[index]]
        if pushed == wanted:
            break
    return count


@inner
def _splice(code: Floats, start: int, end: int, segment: Integers) -> None:
    shift = end - start - len(segment)
    if shift > 0:
        for index in range(start - 1, -1, -1):
            code[index + shift] = code[index]
    else:
        for index in range(-shift, start):
            code[index + shift] = code[index]
    for index in range(min(len(segment), end)):
        code[end - 1 - index] = segment[len(segment) - 1 - index]


@kernel
def _mutate(genes: Genes, rows: Indices, ops: OpTable, effects: Integers, key: int) -> None:
    stream, segment = new_stream(), np.empty(_LONGEST_SEGMENT, np.int64)
    for row in rows:
        restart(stream, key, row)
        code = genes[row][ops.constants :]
        first = _first_live(code, effects, ops.outputs) if ops.untyped else 0
        end = len(code) - below(stream, len(code) - first)
        start, pushed = max(0, end - below(stream, _LONGEST_SEGMENT + 1)), 0
        if below(stream, 3) == 0:
            start = _first_live(code[:end], effects, _ONE_VALUE)
        for index in range(start, end):
            pushed += effects[int(code[index])]
        _splice(code, start, end, segment[: _draw_segment(segment, pushed, effects, stream)])
