"""Chromosomes that are lists of instructions, and the operators that they have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from gp.chromosomes.operators.discrete_crossover import two_point
from gp.encodings.age_layers import age_layered
from gp.encodings.base import Encoding
from gp.encodings.graph import Flags, op_table
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Floats, Genes, Indices, LimitError
from gp.engine.operators import Mutation, one_of
from gp.engine.operators.tournament import tournament
from gp.engine.settings import Settings
from gp.trees.evaluation.interpreter import fold
from gp.trees.nodes import MAX_DEPTH, MAX_NODES, Nodes
from gp.trees.structure import Structure
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary


class CallSequence(NamedTuple):
    """A program as its calls in order of execution. Vertices are numbered as in a `Graph`."""

    calls: list[tuple[int, list[int]]]
    """Each call's index in `OpTable.functions`, and its arguments."""
    outputs: list[int]


class InstructionList(Encoding):
    """The genes are the constants' values, and then instructions of `_width` whole numbers."""

    known_as = "Cartesian or Linear or Stack"
    dtype = np.float64
    _width: int

    def _set_primitives(self, pset: Any, structure: Structure, constants: int) -> None:
        self._set_vocabulary(Vocabulary(pset, structure))
        constants = checks.whole_number("constants", constants, 1, 1000)
        self._ops = op_table(self._trees, constants)
        if not len(self._ops.functions):
            raise ValueError(f"pset needs a function that takes arguments, but is {pset!r}")
        self.outputs, self._arity = structure.outputs, self._ops.arg_types.shape[1]

    def _checked_count(self, name: str, count: int) -> int:
        """Check that so many instructions cannot decode to too large or too deep a tree."""
        predefined_calls = len(self._ops.predefined) - self._ops.terminals
        most = min(MAX_DEPTH - 1, (MAX_NODES - self.outputs - 1) // self._arity)
        return checks.whole_number(name, count, 1, most - predefined_calls)

    def _set_bounds(self, choices: Sequence[int] | Indices) -> None:
        """Set the genes' bounds. `choices` counts the values of each gene after the constants."""
        constants, interval = self._ops.constants, self.vocabulary.constant
        low = np.append([self._trees.tables.lows[interval]] * constants, np.zeros(len(choices)))
        high = np.append([self._trees.tables.highs[interval]] * constants, np.subtract(choices, 1))
        super().__init__(low, high)
        self.integer[constants:] = self.categorical[constants:] = True

    def _repr(self, sizes: str) -> str:
        extras = f", outputs={self.outputs}" * (self.outputs > 1)
        extras += f", constants={self._ops.constants}" * bool(self._ops.constants)
        return f"{type(self).__name__}({self.pset!r}, {sizes}{extras})"

    def _with_constants(self, mutation: Mutation) -> Mutation:
        return one_of({mutation: 4, constant_mutation(): 1}) if self._ops.constants else mutation

    def _sequential_defaults(self, mutation: Mutation) -> Settings:
        """For instructions that run in sequence, where crossover can swap a useful segment."""
        return {
            "population": 1000,
            "generations": 1000,
            "crossover": two_point(),
            "crossover_rate": 0.7,
            **age_layered(tournament(7), self._with_constants(mutation), 25),
        }

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        """Compare live genes first, and decode only the children in which those are equal."""
        if not self._ops.untyped:  # with types, only decoding shows which genes are live
            return super().changed(children, genes, parents)
        changed = self._live_genes_differ(children, genes, parents)
        undecided = np.flatnonzero(~changed)
        changed[undecided] = super().changed(children[undecided], genes, parents[undecided])
        return changed

    @abstractmethod
    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        """True only where the live instructions differ from the parent's. It may miss some."""

    @abstractmethod
    def _write(self, program: CallSequence, genes: Floats) -> None:
        """Write a program over the random genes that follow the constants."""

    def _encode(self, individual: Any) -> Genes:
        rows = self.pack_to_score([individual])
        if self.outputs == 1:
            self._trees.check_output(rows)
        genes = self.create(1, Context(self, seed=0))[0]
        program = self._call_sequence(rows[0, : rows[0, 0]["span"]], genes)
        self._write(program, genes[self._ops.constants :])
        return genes

    def _call_sequence(self, row: Nodes, genes: Floats) -> CallSequence:
        """The calls of a packed tree. Its constants are written to the first genes."""
        ops, calls = self._ops, []
        fixed = ops.terminals - ops.constants
        terminals = {(ops.predefined[i, 0], ops.values[i]): i for i in range(fixed)}
        numbers: dict[float, int] = {}

        def visit(op: int, symbol: Symbol, value: float, arguments: list[int]) -> Any:
            if symbol.kind is Kind.BUNDLE:
                return arguments
            if arguments:
                calls.append((ops.functions.tolist().index(op), arguments))
                return len(ops.predefined) + len(calls) - 1
            if (op, value) in terminals:
                return terminals[op, value]
            evolved = ops.constants and op == self.vocabulary.constant
            if not (evolved and self.low[0] <= value <= self.high[0]):
                raise LimitError(
                    f"{value} is not among the terminals or constants of {self.pset!r}"
                )
            index = numbers.setdefault(value, len(numbers))
            check_fits("numbers", len(numbers), "constants", ops.constants)
            genes[index] = value
            return fixed + index

        outputs: Any = fold(row, self.vocabulary, visit)
        return CallSequence(calls, outputs if self.outputs > 1 else [outputs])


def check_fits(things: str, needed: int, argument: str, limit: int) -> None:
    if needed > limit:
        raise LimitError(f"a program needs {needed} {things} or more, but {argument} is {limit}")


@dataclass(frozen=True)
class constant_mutation(Mutation):
    """Adds normal noise to one constant, at a random scale from 1e-4 of its range to all of it."""

    genomes = (InstructionList,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome, rng = cast(InstructionList, context.genome), context.rng
        if genome._ops.constants:
            columns = rng.integers(genome._ops.constants, size=len(rows))
            steps = rng.standard_normal(len(rows)) * 10 ** rng.uniform(-4, 0, len(rows))
            steps *= genome.high[columns] - genome.low[columns]
            genes[rows, columns] = genome.clipped(genes[rows, columns] + steps, columns)
