"""Stack-based genetic programming, after Perkis: postfix instructions, a gene each.

A leaf pushes its value. A function takes the topmost values of the types that it needs, or does
nothing if they are not there. The outputs are what ends on top.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gp.encodings.graph import Alphabet, Flags, Graph, gives, load_constants, new_graph, packed
from gp.encodings.instructions import Instructions, Steps, require_room
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.engine.operators import Mutation
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.engine.streams import Stream, below, new_stream, restart
from gp.trees.nodes import NODE, Integers, Nodes
from gp.trees.structure import Structure
from primitives.compiler.jit import inner, kernel

_LONGEST_RUN = 3
_TRIES = 6
_ONE_VALUE: Any = np.int64(1)  # Numba would compile a function anew for a plain number


class Stack(Instructions):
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
        self._take_set(pset, Structure(outputs), constants)
        self.instructions = self._checked_count("instructions", instructions)
        leaves, functions = np.arange(self._alphabet.leaves), self._alphabet.functions
        arities = self._alphabet.arities
        pops = max(1, (arities[functions] - 1).sum())
        # By a gene's value, the leaf that it pushes or the complement of the op that it calls. Some
        # are repeated, so that random genes push about as much as they pop.
        self._meanings = np.append(
            np.tile(leaves, max(1, pops // len(leaves))),
            np.tile(~functions, -(-len(leaves) // pops)),
        )
        self._pushes = np.array([1 - arities[~each] if each < 0 else 1 for each in self._meanings])
        """By a gene's value, how much higher it leaves the stack."""
        self._lay_out([len(self._meanings)] * instructions)

    def __repr__(self) -> str:
        return self._text(f"instructions={self.instructions}")

    def defaults(self) -> Settings:
        return self._listing_defaults(postfix_mutation())

    def _decoded(self, genes: Genes) -> Nodes:
        return _decode(genes, self._alphabet, self._meanings, self._pushes)

    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        return _differ(children, genes, parents, self._alphabet, self._meanings, self._pushes)

    def _write(self, steps: Steps, genes: Floats) -> None:
        """The program takes the last instructions, which bury what the others pushed."""
        given, meanings = len(self._alphabet.given), self._meanings.tolist()
        waiting, backwards = list(steps.outputs), []
        while waiting:
            if (meaning := waiting.pop()) >= given:
                function, arguments = steps.calls[meaning - given]
                meaning = ~self._alphabet.functions[function]
                waiting += arguments
            backwards.append(meanings.index(meaning))
        require_room("instructions", len(backwards), "instructions", self.instructions)
        genes[-len(backwards) :] = backwards[::-1]


@dataclass(frozen=True)
class postfix_mutation(Mutation):
    """Puts up to three random instructions in place of a few live ones, or of a subexpression.

    It prefers those that leave the stack as high as it was. The length is kept at the start.
    """

    genomes = (Stack,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome = cast(Stack, context.genome)
        _mutate(genes, rows, genome._alphabet, genome._pushes, context.key())


@inner
def _first_live(code: Floats, pushes: Integers, outputs: int) -> int:
    """Where the shortest ending that makes the outputs starts, if all values are of one type."""
    for index in range(len(code) - 1, 0, -1):
        outputs -= pushes[int(code[index])]
        if outputs == 0:
            return index
    return 0


@inner
def _find_live(code: Floats, pushes: Integers, outputs: int, live: Floats) -> tuple[int, int]:
    """Copy the instructions that have their arguments. Returns the range of the live ones."""
    count = height = 0
    for gene in code:
        acts = height + pushes[int(gene)] > 0
        live[count], count, height = gene, count + acts, height + acts * pushes[int(gene)]
    return _first_live(live[:count], pushes, outputs), count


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
    if alphabet.uniform and arity <= height:  # the usual case, which needs no search
        for argument in range(arity):
            arguments[1 + argument] = stack[height - arity + argument]
        arguments[0], stack[height - arity] = op, vertex
        return height - arity + 1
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
    code: Floats, alphabet: Alphabet, meanings: Integers, graph: Graph, stack: Integers
) -> None:
    given, height = len(alphabet.given), 0
    for index in range(len(code)):
        meaning = meanings[int(code[index])]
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
def _decode(genes: Genes, alphabet: Alphabet, meanings: Integers, pushes: Integers) -> Nodes:
    graph, rows = new_graph(alphabet, genes.shape[1]), np.zeros((len(genes), 1), NODE)
    stack, live = np.empty(genes.shape[1], np.int64), np.empty(genes.shape[1])
    for row in range(len(genes)):
        load_constants(graph, alphabet, genes[row])
        code = genes[row][alphabet.constants :]
        if alphabet.uniform:
            start, end = _find_live(code, pushes, alphabet.outputs, live)
            code = live[start:end]
        _run(code, alphabet, meanings, graph, stack)
        rows = packed(graph, alphabet, len(graph.vertices), rows, row)
    return rows


@kernel
def _differ(
    children: Genes,
    genes: Genes,
    parents: Indices,
    alphabet: Alphabet,
    meanings: Integers,
    pushes: Integers,
) -> Flags:
    differ, live = np.empty(len(children), np.bool_), np.empty((2, genes.shape[1]))
    for row in range(len(children)):
        child = children[row][alphabet.constants :]
        parent = genes[parents[row]][alphabet.constants :]
        mine, end = _find_live(child, pushes, alphabet.outputs, live[0])
        its, its_end = _find_live(parent, pushes, alphabet.outputs, live[1])
        differ[row] = end - mine != its_end - its
        for index in range(0 if differ[row] else end - mine):
            differ[row] |= (
                meanings[int(live[0, mine + index])] != meanings[int(live[1, its + index])]
            )
    return differ


@inner
def _draw_run(run: Integers, wanted: int, pushes: Integers, stream: Stream) -> int:
    """Random instructions, if possible ones that push so much in all. Returns their number."""
    for _ in range(_TRIES):
        count, pushed = 1 + below(stream, _LONGEST_RUN), 0
        for index in range(count):
            run[index] = below(stream, len(pushes))
            pushed += pushes[run[index]]
        if pushed == wanted:
            break
    return count


@inner
def _splice(code: Floats, start: int, end: int, run: Integers) -> None:
    shift = end - start - len(run)
    if shift > 0:
        for index in range(start - 1, -1, -1):
            code[index + shift] = code[index]
    else:
        for index in range(-shift, start):
            code[index + shift] = code[index]
    for index in range(min(len(run), end)):
        code[end - 1 - index] = run[len(run) - 1 - index]


@kernel
def _mutate(genes: Genes, rows: Indices, alphabet: Alphabet, pushes: Integers, key: int) -> None:
    stream, run = new_stream(), np.empty(_LONGEST_RUN, np.int64)
    for row in rows:
        restart(stream, key, row)
        code = genes[row][alphabet.constants :]
        first = _first_live(code, pushes, alphabet.outputs) if alphabet.uniform else 0
        end = len(code) - below(stream, len(code) - first)
        start, pushed = max(0, end - below(stream, _LONGEST_RUN + 1)), 0
        if below(stream, 3) == 0:
            start = _first_live(code[:end], pushes, _ONE_VALUE)
        for index in range(start, end):
            pushed += pushes[int(code[index])]
        _splice(code, start, end, run[: _draw_run(run, pushed, pushes, stream)])
