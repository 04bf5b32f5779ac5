"""Linear genetic programming, after Brameier and Banzhaf: instructions on a few registers.

An instruction's genes are the register it writes, its function and its operands. An operand is a
register or a leaf of the set; one of the wrong type goes on to the next that fits. The registers
start as copies of the leaves, and the first ones end as the outputs.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any, cast

import numpy as np

from gp.encodings.graph import Alphabet, Flags, Graph, gives, load_constants, new_graph, packed
from gp.encodings.instructions import Instructions, Steps, require_room
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices, LimitError
from gp.engine.operators import Mutation
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.engine.streams import Stream, below, new_stream, restart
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


class Linear(Instructions):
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
        self._take_set(pset, Structure(outputs, shared=True), constants)
        self.instructions = self._checked_count("instructions", instructions)
        registers = outputs + 3 if registers is None else registers
        self.registers = checks.whole_number("registers", registers, outputs, 2000)
        operands = [self.registers + len(self._alphabet.given)] * self._arity
        self._width = 2 + self._arity
        self._lay_out([self.registers, len(self._alphabet.functions), *operands] * instructions)

    def __repr__(self) -> str:
        return self._text(f"instructions={self.instructions}, registers={self.registers}")

    def defaults(self) -> Settings:
        return self._listing_defaults(instruction_mutation())

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self._alphabet, self.instructions, self.registers)

    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return _differ(children, genes, parents, self._alphabet, self.registers)

    def _write(self, steps: Steps, genes: Floats) -> None:
        """The program takes the last instructions, which leaves all before them dead."""
        require_room("instructions", len(steps.calls), "instructions", self.instructions)
        given = len(self._alphabet.given)
        if min(steps.outputs) < given or len(set(steps.outputs)) < self.outputs:
            raise LimitError("each output of a linear program must be a call of its own")
        # Going backwards, a result holds its register from its last use until it is made.
        held = {vertex: register for register, vertex in enumerate(steps.outputs)}
        for index, (function, arguments) in reversed(list(enumerate(steps.calls))):
            target = held.pop(given + index)
            for vertex in arguments:
                if vertex >= given and vertex not in held:
                    held[vertex] = next(free for free in count() if free not in held.values())
                    require_room("registers", held[vertex] + 1, "registers", self.registers)
            operands = [held.get(vertex, self.registers + vertex) for vertex in arguments]
            at = len(genes) - (len(steps.calls) - index) * self._width
            genes[at : at + 2 + len(operands)] = [target, function, *operands]


@dataclass(frozen=True)
class instruction_mutation(Mutation):
    """Changes a gene of a live instruction, deletes one, or inserts one whose result is read.

    Each edit is followed by another with chance one half. The length is kept at the start, where
    instructions are seldom alive.
    """

    genomes = (Linear,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Linear, context.genome)
        choices = genome.high[-genome._width :].astype(np.int64) + 1
        _mutate(genes, rows, genome._alphabet, choices, context.key())


@inner
def _read(graph: Graph, alphabet: Alphabet, holders: Integers, operand: int, kind: int) -> int:
    while not (alphabet.uniform or gives(graph, alphabet, holders[operand], kind)):
        operand = operand + 1 if operand + 1 < len(holders) else 0
    return holders[operand]


@inner
def _run(genes: Floats, alphabet: Alphabet, graph: Graph, holders: Integers) -> None:
    """Make a vertex of each instruction. `holders` says which vertex each operand stands for."""
    given, width = len(alphabet.given), 1 + alphabet.given.shape[1]
    for vertex in range(given, len(graph.vertices)):
        at = alphabet.constants + (vertex - given) * width
        op = alphabet.functions[int(genes[at + 1])]
        for place in range(alphabet.arities[op]):
            operand, kind = int(genes[at + 2 + place]), alphabet.takes[op, place]
            graph.vertices[vertex, 1 + place] = _read(graph, alphabet, holders, operand, kind)
        graph.vertices[vertex, 0], holders[int(genes[at])] = op, vertex
    for output in range(alphabet.outputs):
        graph.outputs[output] = _read(graph, alphabet, holders, output, 0)


@kernel
def _decode(genes: Genes, alphabet: Alphabet, instructions: int, registers: int) -> Nodes:
    graph, rows = new_graph(alphabet, instructions), np.zeros((len(genes), 1), NODE)
    holders = np.empty(registers + len(alphabet.given), np.int64)
    for vertex in range(len(alphabet.given)):
        holders[registers + vertex] = vertex
    for row in range(len(genes)):
        for register in range(registers):
            holders[register] = register % alphabet.leaves
        load_constants(graph, alphabet, genes[row])
        _run(genes[row], alphabet, graph, holders)
        rows = packed(graph, alphabet, len(graph.vertices), rows, row)
    return rows


@inner
def _find_live(code: Floats, width: int, alphabet: Alphabet, read: Integers, live: Integers) -> int:
    """List where the live instructions start, as if all values were of one type."""
    for operand in range(len(read)):
        read[operand] = operand < alphabet.outputs
    found = 0
    for at in range(len(code) - width, -1, -width):
        if read[int(code[at])]:
            read[int(code[at])], live[found], found = 0, at, found + 1
            for place in range(alphabet.arities[alphabet.functions[int(code[at + 1])]]):
                read[int(code[at + 2 + place])] = 1
    return found


@kernel
def _differ(
    children: Genes, genes: Genes, parents: Indices, alphabet: Alphabet, registers: int
) -> Flags:
    width, differ = 1 + alphabet.given.shape[1], np.empty(len(children), np.bool_)
    read = np.empty(registers + len(alphabet.given), np.int64)
    live = np.empty((2, genes.shape[1]), np.int64)
    for row in range(len(children)):
        child = children[row][alphabet.constants :]
        parent = genes[parents[row]][alphabet.constants :]
        found = _find_live(child, width, alphabet, read, live[0])
        differ[row] = found != _find_live(parent, width, alphabet, read, live[1])
        for index in range(0 if differ[row] else found):
            mine, its = live[0, index], live[1, index]
            for field in range(1, 2 + alphabet.arities[alphabet.functions[int(child[mine + 1])]]):
                differ[row] |= child[mine + field] != parent[its + field]
    return differ


@inner
def _draw(code: Floats, at: Any, choices: Integers, stream: Stream) -> None:
    for field in range(len(choices)):
        code[at + field] = below(stream, choices[field])


@inner
def _edit(code: Floats, at: int, arity: int, choices: Integers, stream: Stream) -> None:
    width, kind = len(choices), below(stream, 6)
    if kind == 0:
        for index in range(at - 1, -1, -1):
            code[index + width] = code[index]
        _draw(code, np.int64(0), choices, stream)
    elif kind <= 2:  # a new instruction goes on from this one's result
        target = code[at]
        for index in range(at):
            code[index] = code[index + width]
        _draw(code, at, choices, stream)
        code[at] = code[at + 2 + below(stream, arity)] = target
    else:
        field = below(stream, 2 + arity)
        shift = 1 + below(stream, choices[field] - 1)
        code[at + field] = (code[at + field] + shift) % choices[field]


@kernel
def _mutate(genes: Genes, rows: Indices, alphabet: Alphabet, choices: Integers, key: int) -> None:
    stream, width = new_stream(), len(choices)
    read, live = np.empty(choices[-1], np.int64), np.empty(genes.shape[1], np.int64)
    for row in rows:
        restart(stream, key, row)
        code = genes[row][alphabet.constants :]
        while True:
            found = _find_live(code, width, alphabet, read, live)
            at = live[below(stream, found)] if found else len(code) - width
            arity = alphabet.arities[alphabet.functions[int(code[at + 1])]]
            _edit(code, at, arity, choices, stream)
            if below(stream, 2):
                break
