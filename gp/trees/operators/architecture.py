"""Koza's architecture-altering operators, which add and remove subroutines and their arguments.

A duplication leaves what the program computes as it was. One that would break a limit is skipped.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, cast

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices, LimitError
from gp.engine.operators import Mutation
from gp.trees.evaluation.interpreter import fold
from gp.trees.nodes import MAX_DEPTH, MAX_NODES, NODE, Nodes
from gp.trees.program import Program
from gp.trees.structure import TREE, Record
from gp.trees.subroutines import Subroutines, arities_of, write_branches
from gp.trees.symbols import Kind, Symbol

Records = list[Record]


class _Editor:
    """Rewrites the main tree and the subroutines of one program."""

    def __init__(self, genome: Subroutines, trees: Nodes, rng: np.random.Generator) -> None:
        self.genome, self.rng = genome, rng
        self.arities = [int(arity) for arity in arities_of(trees) if arity]
        self.main, *self.bodies = (t[: t[0]["span"]] for t in trees[: len(self.arities) + 1])

    def call(self, index: int, arguments: list[Records]) -> Records:
        return self._node(
            self.genome.vocabulary.op_for(Kind.CALL, index, len(arguments)), 0.0, arguments
        )

    def rewrite_calls(self, change: Callable[[int, list[Records]], Records]) -> None:
        """Put `change(index, arguments)` in place of every call."""

        def visit(op: int, symbol: Symbol, value: float, arguments: list[Records]) -> Records:
            if symbol.kind is Kind.CALL:
                return change(symbol.index, arguments)
            return self._node(op, value, arguments)

        vocabulary = self.genome.vocabulary
        self.main, *self.bodies = (
            np.array(fold(tree, vocabulary, visit), NODE) for tree in (self.main, *self.bodies)
        )

    def rewrite_parameters(self, index: int, change: Callable[[int], int]) -> None:
        vocabulary, ops = self.genome.vocabulary, self.bodies[index]["op"]
        for place in np.flatnonzero(vocabulary.kinds[ops] == Kind.PARAMETER):
            position = change(vocabulary.symbols[ops[place]].index)
            ops[place] = vocabulary.op_for(Kind.PARAMETER, position, 0)

    def coin(self) -> bool:
        return self.rng.random() < 0.5

    def below(self, count: int) -> int:
        return int(self.rng.integers(count))

    def _node(self, op: int, value: float, arguments: list[Records]) -> Records:
        span = 1 + sum(map(len, arguments))
        if span > self.genome.max_size:
            raise LimitError
        return sum(arguments, [(op, span, value)])


class _Alteration(Mutation):
    genomes: ClassVar[tuple[type[Genome], ...]] = (Subroutines,)

    @abstractmethod
    def alter(self, editor: _Editor, chosen: int) -> None:
        """Change the program at the chosen subroutine."""

    def mutate(self, genes: Genes, rows: Indices, context: Context) -> None:
        for row in rows:
            editor = _Editor(cast(Subroutines, context.genome), genes[row].copy(), context.rng)
            with suppress(LimitError):
                if editor.arities:
                    self.alter(editor, editor.below(len(editor.arities)))
                    bodies = zip(editor.arities, editor.bodies, strict=True)
                    write_branches(genes[row], [(0, editor.main), *bodies])

    def genome_for(self, individuals: Sequence[Any]) -> Genome:
        [program] = individuals
        if not isinstance(program, Program) or program.vocabulary.structure == TREE:
            raise TypeError(f"{self!r} takes a program of gp.Subroutines, not {program!r}")
        structure = program.vocabulary.structure
        return Subroutines(
            program.vocabulary.pset,
            [1],
            max_subroutines=structure.subroutines,
            max_arguments=structure.arguments,
            max_size=min(MAX_NODES // (structure.subroutines + 2), 4 * len(program)),
            max_depth=MAX_DEPTH,
        )


@dataclass(frozen=True)
class duplicate_subroutine(_Alteration):
    """A subroutine is copied, and each call goes to the original or the copy at random."""

    def alter(self, editor: _Editor, chosen: int) -> None:
        if len(editor.arities) < editor.genome.max_subroutines:
            editor.rewrite_calls(
                lambda index, arguments: editor.call(
                    index + (editor.coin() if index == chosen else index > chosen), arguments
                )
            )
            editor.arities.insert(chosen, editor.arities[chosen])
            editor.bodies.insert(chosen, editor.bodies[chosen])


@dataclass(frozen=True)
class delete_subroutine(_Alteration):
    """A subroutine is deleted, unless it is the last. Each call becomes one of its arguments."""

    def alter(self, editor: _Editor, chosen: int) -> None:
        def change(index: int, arguments: list[Records]) -> Records:
            if index == chosen:
                return arguments[editor.below(len(arguments))]
            return editor.call(index - (index > chosen), arguments)

        if len(editor.arities) > 1:
            editor.rewrite_calls(change)
            del editor.arities[chosen], editor.bodies[chosen]


@dataclass(frozen=True)
class duplicate_argument(_Alteration):
    """A subroutine gets one of its arguments twice, and each use reads one copy or the other."""

    def alter(self, editor: _Editor, chosen: int) -> None:
        arity = editor.arities[chosen]
        if arity < editor.genome.max_arguments:
            copied = editor.below(arity)
            editor.rewrite_calls(
                lambda index, arguments: editor.call(
                    index, [*arguments, arguments[copied]] if index == chosen else arguments
                )
            )
            editor.rewrite_parameters(
                chosen, lambda at: arity if at == copied and editor.coin() else at
            )
            editor.arities[chosen] += 1


@dataclass(frozen=True)
class delete_argument(_Alteration):
    """A subroutine loses an argument, unless it is the last. Each use reads another instead."""

    def alter(self, editor: _Editor, chosen: int) -> None:
        arity = editor.arities[chosen]
        if arity > 1:
            lost = editor.below(arity)
            editor.rewrite_calls(
                lambda index, arguments: editor.call(
                    index,
                    arguments[:lost] + arguments[lost + 1 :] if index == chosen else arguments,
                )
            )
            editor.rewrite_parameters(
                chosen, lambda at: editor.below(arity - 1) if at == lost else at - (at > lost)
            )
            editor.arities[chosen] -= 1


ALTERATIONS = (duplicate_subroutine, delete_subroutine, duplicate_argument, delete_argument)
