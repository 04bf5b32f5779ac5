"""Koza's automatically defined functions: programs that evolve their own subroutines.

An individual's first tree is its main one, and the rest are its subroutines, ADF0 first. Each row
has one node more than `max_size`, whose value is the subroutine's arity, or 0 if there is none.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from deap import gp as deap_gp

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices, StaticLimitError
from gp.engine.operators import Mutation
from gp.trees.base import Programs, TreeBatch
from gp.trees.genome import Trees, check_depth
from gp.trees.growth import draw_constants, random_trees
from gp.trees.multitree import MultiTree, tree_rows
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put
from gp.trees.structure import MAX_ARGUMENTS, MAX_SUBROUTINES, Structure, in_scope, parts
from gp.trees.symbols import Kind
from gp.trees.type_tables import TypeTables, build_tables
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import kernel

_BASE = MAX_ARGUMENTS + 1  # a scope's arities are encoded as the digits of one number


class Subroutines(MultiTree, Programs):
    """Programs with subroutines, ADF0, ADF1 and so on, which evolve along with the main tree.

    A subroutine takes and gives values of the set's output type. It sees its arguments but not
    the program's inputs, and may call those with lower numbers.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        arities: How many arguments each subroutine of a starting program takes.
        max_subroutines: How many there may come to be, as mutation changes the architecture.
        max_arguments: How many arguments one may come to take.
        max_size: The most nodes in the main tree, and in each subroutine.
        max_depth: The most levels below the root of each.
    """

    def __init__(
        self,
        pset: deap_gp.PrimitiveSetTyped,
        arities: Sequence[int] = (2, 3),
        *,
        max_subroutines: int | None = None,
        max_arguments: int | None = None,
        max_size: int = 64,
        max_depth: int = 17,
    ) -> None:
        if not isinstance(arities, Sequence) or not 1 <= len(arities) <= MAX_SUBROUTINES:
            raise ValueError(f"arities must list 1 to {MAX_SUBROUTINES} numbers, not {arities!r}")
        self.arities = tuple(checks.whole_number("an arity", k, 1, MAX_ARGUMENTS) for k in arities)
        count, widest = len(self.arities), max(self.arities)
        most = max(count, 3) if max_subroutines is None else max_subroutines
        self.max_subroutines = checks.whole_number("max_subroutines", most, count, MAX_SUBROUTINES)
        most = max(widest, 4) if max_arguments is None else max_arguments
        self.max_arguments = checks.whole_number("max_arguments", most, widest, MAX_ARGUMENTS)
        structure = Structure(subroutines=self.max_subroutines, arguments=self.max_arguments)
        self.pset, self.vocabulary = pset, Vocabulary(pset, structure)
        self._trees = Trees(self.vocabulary, max_size, max_depth)
        self.max_size, self.max_depth = self._trees.max_size, self._trees.max_depth
        self._tables: dict[tuple[tuple[int, ...], int], TypeTables] = {}
        self._indices = np.array([symbol.index for symbol in self.vocabulary.symbols])
        self._ops = np.zeros((self.max_subroutines + 1, _BASE), np.int64)
        for index in range(self.max_subroutines):
            self._ops[index + 1, 0] = self.vocabulary.op_for(Kind.BUNDLE, 0, index + 2)
            for arity in range(1, self.max_arguments + 1):
                self._ops[index, arity] = self.vocabulary.op_for(Kind.DEFINITION, index, arity)

    def __repr__(self) -> str:
        return (
            f"Subroutines({self.pset!r}, arities={self.arities}, "
            f"max_subroutines={self.max_subroutines}, max_arguments={self.max_arguments}, "
            f"max_size={self.max_size}, max_depth={self.max_depth})"
        )

    def create(self, count: int, context: Context) -> Genes:
        genes = np.zeros((count, self.max_subroutines + 1, self.max_size + 1), NODE)
        for branch, arity in enumerate((0, *self.arities)):
            tables = self._tables_for(self.arities[: branch - 1] if branch else self.arities, arity)
            genes[:, branch, :-1] = context.rng.permutation(
                random_trees(count, self.vocabulary, tables, context)
            )
            arities_of(genes)[:, branch] = arity
        return genes

    def pack(self, individuals: Sequence[Any]) -> Genes:
        genes = self.pack_to_score(individuals)
        if (longest := genes.shape[2] - 1) > self.max_size:
            raise StaticLimitError(f"a branch has {longest} nodes, but max_size is {self.max_size}")
        check_depth(tree_rows(genes), self.max_depth)
        self._trees.check_output(genes[:, 0])
        return genes

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        rows = self._trees.pack_to_score(individuals)
        split = [parts(row[: row[0]["span"]], self.vocabulary.symbols) for row in rows]
        branches = [[(0, main), *((s.meaning, body) for s, body in rest)] for main, rest in split]
        longest = max((len(body) for each in branches for _, body in each), default=0)
        genes = np.zeros(
            (len(rows), self.max_subroutines + 1, max(longest, self.max_size) + 1), NODE
        )
        for trees, each in zip(genes, branches, strict=True):
            write_branches(trees, each)
        return genes

    def from_deap(self, individuals: Sequence[Any]) -> Genes:
        """DEAP's operators know nothing of branches, so a child that cannot run is dropped."""
        try:
            return self.pack(individuals)
        except ValueError as error:
            raise StaticLimitError(str(error)) from error

    def rows(self, genes: Genes) -> Nodes:
        return _join_branches(np.ascontiguousarray(genes), self._ops)

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> Any:
        altered = (arities_of(children) != arities_of(genes)[parents]).any(axis=1)
        return altered | super().changed(children, genes, parents)

    def _mutations(self) -> dict[Mutation, float]:
        from gp.trees.operators.architecture import ALTERATIONS  # which imports this module

        usual = super()._mutations()
        return usual | {alteration(): sum(usual.values()) / 500 for alteration in ALTERATIONS}

    def _pairs_to_cross(
        self, genes: Genes, families: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        """Corresponding branches are crossed. A child that could not run keeps its parent's."""
        trees, arities = tree_rows(genes), arities_of(genes)[families].astype(np.int64)
        branches = context.rng.integers(np.count_nonzero(arities, axis=2).min(axis=1) + 1)
        pairs = families * genes.shape[1] + branches[:, None]
        mismatched = pairs[(arities[:, 0] != arities[:, 1]).any(axis=1)].ravel()
        before = trees.take(mismatched, axis=0)
        yield trees, pairs, self._trees.tables
        invalid = _out_of_scope(
            genes, mismatched, self.vocabulary.kinds, self._indices, self.vocabulary.arities
        )
        trees[mismatched[invalid]] = before[invalid]

    def _trees_to_mutate(
        self, genes: Genes, rows: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        """A batch for each scope: the subroutines that a branch may call, and its parameters."""
        trees, arities = tree_rows(genes), arities_of(genes)[rows, 1:].astype(np.int64)
        branches = context.rng.integers(np.count_nonzero(arities, axis=1) + 1)
        chosen, places = rows * genes.shape[1] + branches, np.arange(arities.shape[1])
        visible = (branches[:, None] == 0) | (places < branches[:, None])
        scopes = (arities * visible) @ _BASE**places * 2 + (branches > 0)  # odd in a subroutine
        for scope in np.unique(scopes).tolist():
            digits = tuple(map(int, np.base_repr(scope // 2, _BASE).lstrip("0")[::-1]))
            tables = (
                self._tables_for(digits[:-1], digits[-1])
                if scope % 2
                else self._tables_for(digits, 0)
            )
            yield trees, chosen[scopes == scope], tables
        draw_constants(trees, chosen, self.vocabulary, self._trees.tables, context)

    def _tables_for(self, callable_arities: tuple[int, ...], parameters: int) -> TypeTables:
        if (callable_arities, parameters) not in self._tables:
            calls = set(enumerate(callable_arities))
            usable = np.array([in_scope(s, calls, parameters) for s in self.vocabulary.symbols])
            tables = build_tables(self.vocabulary, self.max_size, self.max_depth, usable)
            self._tables[callable_arities, parameters] = tables
        return self._tables[callable_arities, parameters]


def arities_of(genes: Genes) -> Any:
    """A view of each tree's number of parameters."""
    return genes["value"][..., -1]


def write_branches(trees: Nodes, branches: Sequence[tuple[int, Any]]) -> None:
    """Make one individual's genes from the arity and the nodes of each of its trees."""
    trees[:] = np.zeros((), NODE)
    for tree, (arity, nodes) in zip(trees, branches, strict=False):
        tree[: len(nodes)], tree[-1]["value"] = nodes, arity


@kernel
def _join_branches(genes: Nodes, ops: Integers) -> Nodes:
    """Each individual as one packed program.

    `ops[n, 0]` is the root of a program with n subroutines, and `ops[i, k]`
    the definition of subroutine i with k arguments.
    """
    sizes = np.zeros(len(genes), np.int64)
    for row in range(len(genes)):
        for branch in range(genes.shape[1]):
            sizes[row] += genes[row, branch, 0]["span"] + 1
    rows = np.zeros((len(genes), sizes.max() if len(genes) else 1), NODE)
    for row in range(len(genes)):
        trees, count = genes[row], 0
        while count + 1 < len(trees) and trees[count + 1, 0]["span"]:
            count += 1
        end = copy_subtree(trees[0], 0, rows[row], min(count, 1))
        for index in range(count - 1, -1, -1):
            body = trees[index + 1]
            put(rows[row], end, ops[index, int(body[-1]["value"])], body[0]["span"] + 1, 0.0)
            end = copy_subtree(body, 0, rows[row], end + 1)
        if count:
            put(rows[row], 0, ops[count, 0], end, 0.0)
    return rows


@kernel
def _out_of_scope(
    genes: Nodes, trees: Indices, kinds: Integers, indices: Integers, arities: Integers
) -> Any:
    """Which of these trees use a parameter or a subroutine that their program does not have."""
    invalid = np.zeros(len(trees), np.bool_)
    for place in range(len(trees)):
        program = genes[trees[place] // genes.shape[1]]
        tree = program[trees[place] % genes.shape[1]]
        for node in range(tree[0]["span"]):
            op = tree[node]["op"]
            if kinds[op] == Kind.CALL.value:
                invalid[place] |= program[indices[op] + 1, -1]["value"] != arities[op]
            elif kinds[op] == Kind.PARAMETER.value:
                invalid[place] |= indices[op] >= tree[-1]["value"]
    return invalid
