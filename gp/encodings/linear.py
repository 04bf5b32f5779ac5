"""Linear genetic programming, after Brameier and Banzhaf: instructions on a few registers.

An instruction's genes are the register it writes, its function and its operands. An operand is a
register or a leaf of the set; one of the wrong type goes on to the next that fits. The registers
start as copies of the leaves, and the first ones end as the outputs.
"""

from itertools import count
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
from gp.engine import checks
from gp.engine.genome import Genes, LimitError
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.trees import printing
from gp.trees.nodes import NODE, Integers, Nodes
from gp.trees.program import Program
from gp.trees.structure import Structure
from primitives.jit import inner, kernel


class Listing(Program):
    """A program that prints as its live instructions, one to a line. The text parses back."""

    def __str__(self) -> str:
        return printing.listing(self.row, self.vocabulary)

    __repr__ = __str__


class Linear(Sequential):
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
        operands = [self.registers + len(self.alphabet.given)] * self.arity
        self.width = 2 + self.arity
        self._lay_out([self.registers, len(self.alphabet.functions), *operands] * instructions)

    def __repr__(self) -> str:
        return self._text(f"instructions={self.instructions}, registers={self.registers}")

    def defaults(self) -> Settings:
        return {
            "population": 500,
            "generations": 2000,
            "crossover": two_point(),
            "crossover_rate": 0.3,
            "mutate": self._mutations({instruction_mutation(): 1}),
        }

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self.alphabet, self.instructions, self.registers)

    def _write(self, steps: Steps, genes: Floats) -> None:
        """The program takes the last instructions, which leaves all before them dead."""
        require_room("instructions", len(steps.calls), "instructions", self.instructions)
        given = len(self.alphabet.given)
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
            at = len(genes) - (len(steps.calls) - index) * self.width
            genes[at : at + 2 + len(operands)] = [target, function, *operands]


@inner
def _read(graph: Graph, alphabet: Alphabet, holders: Integers, operand: int, kind: int) -> int:
    while not gives(graph, alphabet, holders[operand], kind):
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
        size = flatten(graph, alphabet, len(graph.vertices))
        if size > rows.shape[1]:
            rows = widened(rows, row, size)
        store(graph, size, rows[row])
    return rows
