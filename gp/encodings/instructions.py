"""Chromosomes that are lists of instructions, and the operators that they have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from gp.chromosomes.crossover import two_point
from gp.encodings.age_layers import with_nursery
from gp.encodings.encoding import Encoding
from gp.encodings.graph import Flags, alphabet_of
from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices, LimitError
from gp.engine.operators import Mutation, one_of
from gp.engine.operators.selection import tournament
from gp.engine.pareto import Floats
from gp.engine.settings import Settings
from gp.trees.evaluation.interpreter import fold
from gp.trees.nodes import MOST_DEPTH, MOST_NODES, Nodes
from gp.trees.structure import Structure
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary


class Steps(NamedTuple):
    """A program as calls in the order they run. Vertices are numbered as in a `Graph`."""

    calls: list[tuple[int, list[int]]]
    """For each, its place among the alphabet's functions, and its arguments."""
    outputs: list[int]


class Instructions(Encoding):
    """The genes are the constants' values, and then instructions of `_width` whole numbers."""

    known_as = "Cartesian or Linear or Stack"
    dtype = np.float64
    _width: int

    def _take_set(self, pset: Any, structure: Structure, constants: int) -> None:
        self._take_vocabulary(Vocabulary(pset, structure))
        constants = checks.whole_number("constants", constants, 1, 1000)
        self._alphabet = alphabet_of(self._trees, constants)
        if not len(self._alphabet.functions):
            raise ValueError(f"pset needs a function that takes arguments, but is {pset!r}")
        self.outputs, self._arity = structure.outputs, self._alphabet.takes.shape[1]

    def _checked_count(self, name: str, count: int) -> int:
        """A number of instructions whose programs stay within the limits of any program."""
        spare = len(self._alphabet.given) - self._alphabet.leaves
        most = min(MOST_DEPTH - 1, (MOST_NODES - self.outputs - 1) // self._arity) - spare
        return checks.whole_number(name, count, 1, most)

    def _lay_out(self, choices: Sequence[int] | Indices) -> None:
        """`choices` says how many values each gene after the constants may have."""
        constants, interval = self._alphabet.constants, self.vocabulary.constant
        low = np.append([self._trees.rules.lows[interval]] * constants, np.zeros(len(choices)))
        high = np.append([self._trees.rules.highs[interval]] * constants, np.subtract(choices, 1))
        super().__init__(low, high)
        self.whole[constants:] = self.unordered[constants:] = True

    def _text(self, sizes: str) -> str:
        extras = f", outputs={self.outputs}" * (self.outputs > 1)
        extras += f", constants={self._alphabet.constants}" * bool(self._alphabet.constants)
        return f"{type(self).__name__}({self.pset!r}, {sizes}{extras})"

    def _with_constants(self, mutation: Mutation) -> Mutation:
        return (
            one_of({mutation: 4, constant_mutation(): 1}) if self._alphabet.constants else mutation
        )

    def _listing_defaults(self, mutation: Mutation) -> Settings:
        """For instructions that run one after another, so that a run of them is worth swapping."""
        return {
            "population": 1000,
            "generations": 1000,
            "crossover": two_point(),
            "crossover_rate": 0.7,
            **with_nursery(tournament(7), self._with_constants(mutation), 25),
        }

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        """Most children are settled by a look at their live genes. The rest are decoded."""
        if not self._alphabet.uniform:  # liveness then takes decoding to tell
            return super().changed(children, genes, parents)
        changed = self._live_genes_differ(children, genes, parents)
        doubtful = np.flatnonzero(~changed)
        changed[doubtful] = super().changed(children[doubtful], genes, parents[doubtful])
        return changed

    @abstractmethod
    def _live_genes_differ(self, children: Genes, genes: Genes, parents: Indices) -> Flags:
        """True only where the instructions in use are not the parent's. It may miss some."""

    @abstractmethod
    def _write(self, steps: Steps, genes: Floats) -> None:
        """Make the genes after the constants, which are random, hold a program."""

    def _encode(self, individual: Any) -> Genes:
        rows = self.pack_to_score([individual])
        if self.outputs == 1:
            self._trees.check_output(rows)
        genes = self.create(1, Context(self, seed=0))[0]
        steps = self._steps(rows[0, : rows[0, 0]["span"]], genes)
        self._write(steps, genes[self._alphabet.constants :])
        return genes

    def _steps(self, row: Nodes, genes: Floats) -> Steps:
        """The program's numbers go into the first genes."""
        alphabet, calls = self._alphabet, []
        fixed = alphabet.leaves - alphabet.constants
        leaves = {(alphabet.given[i, 0], alphabet.values[i]): i for i in range(fixed)}
        numbers: dict[float, int] = {}

        def visit(op: int, symbol: Symbol, value: float, arguments: list[int]) -> Any:
            if symbol.kind is Kind.BUNDLE:
                return arguments
            if arguments:
                calls.append((alphabet.functions.tolist().index(op), arguments))
                return len(alphabet.given) + len(calls) - 1
            if (op, value) in leaves:
                return leaves[op, value]
            drawn = alphabet.constants and op == self.vocabulary.constant
            if not (drawn and self.low[0] <= value <= self.high[0]):
                raise LimitError(
                    f"{value} is not among the terminals or constants of {self.pset!r}"
                )
            index = numbers.setdefault(value, len(numbers))
            require_room("numbers", len(numbers), "constants", alphabet.constants)
            genes[index] = value
            return fixed + index

        outputs: Any = fold(row, self.vocabulary, visit)
        return Steps(calls, outputs if self.outputs > 1 else [outputs])


def require_room(things: str, needed: int, argument: str, room: int) -> None:
    if needed > room:
        raise LimitError(f"a program needs {needed} {things} or more, but {argument} is {room}")


@dataclass(frozen=True)
class constant_mutation(Mutation):
    """Moves one constant by a step of anything from its whole range to a ten-thousandth of it."""

    genomes = (Instructions,)

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        genome, rng = cast(Instructions, context.genome), context.rng
        if genome._alphabet.constants:
            columns = rng.integers(genome._alphabet.constants, size=len(rows))
            steps = rng.standard_normal(len(rows)) * 10 ** rng.uniform(-4, 0, len(rows))
            moved = genome.moved(genes[rows, columns], columns, steps)
            genes[rows, columns] = genome.confined(moved, columns)
