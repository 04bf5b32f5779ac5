"""Linear genetic programming, after Brameier and Banzhaf: instructions on a few registers.

An instruction's genes are the register it writes, its function and its operands. An operand is a
register or a terminal; one of the wrong type moves to the next that fits. The registers start as
copies of the terminals, and the first ones end as the outputs. An instruction is live (effective)
if an output depends on it.
"""

from dataclasses import dataclass
from itertools import count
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
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices, LimitError
from gp.engine.operators import Mutation
from gp.engine.settings import Settings
from gp.engine.utils.streams import Stream, below, new_stream, restart
from gp.trees.nodes import NODE, Integers, Nodes
from gp.trees.program import Program
from gp.trees.structure import Structure
from gp.trees.text import printing
from primitives.compiler.jit import inner, kernel


class Listing(Program):
    """A program that prints as its live instructions, one to a line. The text parses back."""

    def __str__(self) -> str:
        return printing.listing(self.row, self.vocabulary)

    __repr__ = __str__


class Linear(InstructionList):
    """Programs as register instructions. Those whose results are never used are not run.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        instructions: How many there are, dead ones included.
        registers: How many can be written to; by default three more than the outputs.
        outputs: How many results a program gives; several come as a tuple.
        constants: How many numbers each individual carries, if the set has `constants`.
    """

    program_class = Listing

    def __init__(
        self,
        pset: Any,
        instructions: int = 32,
        registers: int | None = None,
        *,
        outputs: int = 1,
        constants: int = 4,
    ) -> None:
        self._set_primitives(pset, Structure(outputs, shared=True), constants)
        self.instructions = self._checked_count("instructions", instructions)
        registers = outputs + 3 if registers is None else registers
        self.registers = checks.whole_number("registers", registers, outputs, 2000)
        operands = [self.registers + len(self._ops.predefined)] * self._arity
        self._width = 2 + self._arity
        self._set_bounds([self.registers, len(self._ops.functions), *operands] * instructions)

    def __repr__(self) -> str:
        return self._repr(f"instructions={self.instructions}, registers={self.registers}")

    def defaults(self) -> Settings:
        return self._sequential_defaults(instruction_mutation())

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self._ops, self.instructions, self.registers)

    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return _differ(children, genes, parents, self._ops, self.registers)

    def _write(self, program: CallSequence, genes: Floats) -> None:
        """The program takes the last instructions, which leaves all before them dead."""
        check_fits("instructions", len(program.calls), "instructions", self.instructions)
        predefined = len(self._ops.predefined)
        if min(program.outputs) < predefined or len(set(program.outputs)) < self.outputs:
            raise LimitError("each output of a linear program must be a call of its own")
        # Going backwards, a result holds its register from its last use until it is made.
        assigned = {vertex: register for register, vertex in enumerate(program.outputs)}
        for index, (function, arguments) in reversed(list(enumerate(program.calls))):
            target = assigned.pop(predefined + index)
            for vertex in arguments:
                if vertex >= predefined and vertex not in assigned:
                    assigned[vertex] = next(r for r in count() if r not in assigned.values())
                    check_fits("registers", assigned[vertex] + 1, "registers", self.registers)
            operands = [assigned.get(vertex, self.registers + vertex) for vertex in arguments]
            at = len(genes) - (len(program.calls) - index) * self._width
            genes[at : at + 2 + len(operands)] = [target, function, *operands]


@dataclass(frozen=True)
class instruction_mutation(Mutation):
    """Changes a gene of a live instruction, deletes one, or inserts one whose result is read.

    Each edit is followed by another with chance one half. To keep the length, an instruction is
    added or dropped at the start, where few are live.
    """

    genomes = (Linear,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Linear, context.genome)
        choices = genome.high[-genome._width :].astype(np.int64) + 1
        _mutate(genes, rows, genome._ops, choices, context.key())


@inner
def _read(graph: Graph, ops: OpTable, vertex_of: Integers, operand: int, kind: int) -> int:
    while not (ops.untyped or has_type(graph, ops, vertex_of[operand], kind)):
        operand = operand + 1 if operand + 1 < len(vertex_of) else 0
    return vertex_of[operand]


@inner
def _run(genes: Floats, ops: OpTable, graph: Graph, vertex_of: Integers) -> None:
    """Make a vertex of each instruction. `vertex_of` maps each operand to its current vertex."""
    predefined, width = len(ops.predefined), 1 + ops.predefined.shape[1]
    for vertex in range(predefined, len(graph.vertices)):
        at = ops.constants + (vertex - predefined) * width
        op = ops.functions[int(genes[at + 1])]
        for place in range(ops.arities[op]):
            operand, kind = int(genes[at + 2 + place]), ops.arg_types[op, place]
            graph.vertices[vertex, 1 + place] = _read(graph, ops, vertex_of, operand, kind)
        graph.vertices[vertex, 0], vertex_of[int(genes[at])] = op, vertex
    for output in range(ops.outputs):
        graph.outputs[output] = _read(graph, ops, vertex_of, output, 0)


@kernel
def _decode(genes: Genes, ops: OpTable, instructions: int, registers: int) -> Nodes:
    graph, rows = new_graph(ops, instructions), np.zeros((len(genes), 1), NODE)
    vertex_of = np.empty(registers + len(ops.predefined), np.int64)
    for vertex in range(len(ops.predefined)):
        vertex_of[registers + vertex] = vertex
    for row in range(len(genes)):
        for register in range(registers):
            vertex_of[register] = register % ops.terminals
        load_constants(graph, ops, genes[row])
        _run(genes[row], ops, graph, vertex_of)
        rows = pack_program(graph, ops, len(graph.vertices), rows, row)
    return rows


@inner
def _find_live(code: Floats, width: int, ops: OpTable, read: Integers, live: Integers) -> int:
    """List where the live instructions start, as if all values were of one type."""
    for operand in range(len(read)):
        read[operand] = operand < ops.outputs
    found = 0
    for at in range(len(code) - width, -1, -width):
        if read[int(code[at])]:
            read[int(code[at])], live[found], found = 0, at, found + 1
            for place in range(ops.arities[ops.functions[int(code[at + 1])]]):
                read[int(code[at + 2 + place])] = 1
    return found


@kernel
def _differ(children: Genes, genes: Genes, parents: Indices, ops: OpTable, registers: int) -> Flags:
    width, differ = 1 + ops.predefined.shape[1], np.empty(len(children), np.bool_)
    read = np.empty(registers + len(ops.predefined), np.int64)
    live = np.empty((2, genes.shape[1]), np.int64)
    for row in range(len(children)):
        child = children[row][ops.constants :]
        parent = genes[parents[row]][ops.constants :]
        found = _find_live(child, width, ops, read, live[0])
        differ[row] = found != _find_live(parent, width, ops, read, live[1])
        for index in range(0 if differ[row] else found):
            in_child, in_parent = live[0, index], live[1, index]
            for field in range(1, 2 + ops.arities[ops.functions[int(child[in_child + 1])]]):
                differ[row] |= child[in_child + field] != parent[in_parent + field]
    return differ


@inner
def _randomise(code: Floats, at: Any, choices: Integers, stream: Stream) -> None:
    for field in range(len(choices)):
        code[at + field] = below(stream, choices[field])


@inner
def _edit(code: Floats, at: int, arity: int, choices: Integers, stream: Stream) -> None:
    width, kind = len(choices), below(stream, 6)
    if kind == 0:  # delete it
        for index in range(at - 1, -1, -1):
            code[index + width] = code[index]
        _randomise(code, np.int64(0), choices, stream)
    elif kind <= 2:  # insert an instruction that reads this one's result
        target = code[at]
        for index in range(at):
            code[index] = code[index + width]
        _randomise(code, at, choices, stream)
        code[at] = code[at + 2 + below(stream, arity)] = target
    else:
        field = below(stream, 2 + arity)
        shift = 1 + below(stream, choices[field] - 1)
        code[at + field] = (code[at + field] + shift) % choices[field]


@kernel
def _mutate(genes: Genes, rows: Indices, ops: OpTable, choices: Integers, key: int) -> None:
    stream, width = new_stream(), len(choices)
    read, live = np.empty(choices[-1], np.int64), np.empty(genes.shape[1], np.int64)
    for row in rows:
        restart(stream, key, row)
        code = genes[row][ops.constants :]
        while True:
            found = _find_live(code, width, ops, read, live)
            at = live[below(stream, found)] if found else len(code) - width
            arity = ops.arities[ops.functions[int(code[at + 1])]]
            _edit(code, at, arity, choices, stream)
            if below(stream, 2):
                break
