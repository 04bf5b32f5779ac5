"""Program trees as a genome."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from deap import gp as deap_gp
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Indices, LimitError, StaticLimitError
from gp.engine.settings import Settings
from gp.engine.utils.streams import scramble
from gp.trees.base import Programs, TreeBatch, TreeGenome
from gp.trees.growth import draw_constants, random_trees
from gp.trees.nodes import MAX_DEPTH, MAX_NODES, NODE, Nodes, copy_subtree, height
from gp.trees.program import Program
from gp.trees.symbols import Kind, fits, mismatch
from gp.trees.text.parsing import parse
from gp.trees.type_tables import build_tables
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

MEMORY = 256
"""The megabytes in which programs of arrays share the results of subtrees, by default."""


class Trees(TreeGenome, Programs):
    """Programs as trees, which start by Koza's ramped half-and-half.

    Args:
        pset: A primitive set, ours or plain DEAP's.
        max_size: The most nodes of any tree in a run.
        max_depth: The most levels below the root of any tree in a run.
    """

    def __init__(
        self, pset: deap_gp.PrimitiveSetTyped | Vocabulary, max_size: int = 64, max_depth: int = 17
    ) -> None:
        self.vocabulary = pset if isinstance(pset, Vocabulary) else Vocabulary(pset)
        self.pset = self.vocabulary.pset
        self.max_size = checks.whole_number("max_size", max_size, 1, MAX_NODES)
        self.max_depth = checks.whole_number("max_depth", max_depth, 0, MAX_DEPTH)
        self.full_width = self.max_size
        self.tables = build_tables(self.vocabulary, self.max_size, self.max_depth)

    def __repr__(self) -> str:
        return f"Trees({self.pset!r}, max_size={self.max_size}, max_depth={self.max_depth})"

    def create(self, count: int, context: Context) -> Genes:
        if self.vocabulary.structure.outputs > 1:
            raise ValueError("a tree has one output; gp.Forest evolves several trees together")
        return random_trees(count, self.vocabulary, self.tables, context)

    def _pairs_to_cross(
        self, genes: Genes, families: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        yield genes, families, self.tables

    def _trees_to_mutate(
        self, genes: Genes, rows: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        yield genes, rows, self.tables
        draw_constants(genes, rows, self.vocabulary, self.tables, context)

    def defaults(self) -> Settings:
        if not self.vocabulary.arrays:
            return super().defaults()
        from gp.trees.arrays.defaults import settings_for  # which imports this module

        return settings_for(self._mutations(), self.vocabulary.window is not None)

    def rows(self, genes: Genes) -> Nodes:
        return np.ascontiguousarray(genes)

    def sizes(self, genes: Genes) -> Indices:
        return genes["span"][:, 0]

    def used_width(self, genes: Genes) -> int:
        return int(self.sizes(genes).max(initial=1))

    def pack(self, individuals: Sequence[Any]) -> Genes:
        genes = self.pack_to_score(individuals)
        if genes.shape[1] > self.max_size:
            raise StaticLimitError(
                f"a program has {genes.shape[1]} nodes, but max_size is {self.max_size}"
            )
        kinds = self.vocabulary.kinds
        if kinds[-1] > Kind.FUNCTION and (kinds[genes["op"]] > Kind.FUNCTION).any():
            raise LimitError("only a plain tree can be varied, not one with several parts")
        check_depth(genes, self.max_depth)
        self.check_output(genes)
        return genes

    def compiled_on(self, inputs: Any, memory: float = MEMORY) -> Callable[[Program | str], Any]:
        """A function that runs any program on these inputs, for a fitness of your own.

        For a set of `np.ndarray`, `inputs` is a dict, a data frame or a list of them. The results
        of subtrees are kept for later programs, in `memory` megabytes, so they are read-only.

        For a `GenericSet`, it is a list of rows. Each gets a result: NaN where the program raises
        an error, and infinity where it reaches a limit on its steps, its lengths or its integers.
        """
        if np.ndarray in self.pset.ins:
            from gp.trees.arrays.sharing import SharedCalls  # which imports this module

            return SharedCalls(self, inputs, memory)
        from gp.trees.generic.cases import CompiledCalls  # which loads the runtime

        return CompiledCalls(self, inputs)

    def check_output(self, trees: Nodes) -> None:
        """Raise `TypeError` unless each root returns the set's output type."""
        for op in np.unique(trees["op"][:, 0]):
            if not fits((root := self.vocabulary.symbols[op]).gives, self.vocabulary.output):
                raise TypeError(mismatch("the output", self.vocabulary.output, root))

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        vocabulary = self.vocabulary
        rows = [
            each.packed
            if type(each) is Program and each.vocabulary is vocabulary
            else self._packed(each)
            for each in individuals
        ]
        longest = max(map(len, rows), default=0) // NODE.itemsize
        genes = np.zeros((len(rows), max(longest, self.max_size)), NODE)
        _unconcatenate(np.frombuffer(b"".join(rows), NODE), genes)
        return genes

    def statistics(self, genes: Genes) -> dict[str, float]:
        """The mean number of nodes, and the fraction of distinct programs in a sample."""
        nodes, hashes = _count_and_hash(self.rows(genes), max(1, len(genes) // 128))
        return {"size": nodes / len(genes), "diversity": len(set(hashes.tolist())) / len(hashes)}

    def keys(self, genes: Genes) -> list[Hashable]:
        return [row[: row[0]["span"]].tobytes() for row in genes]

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        return differ(children, genes, parents)

    def _packed(self, individual: Any) -> bytes:
        if isinstance(individual, Program):  # of another set, where ARG0 may mean another input
            individual = individual.prefix()
        if isinstance(individual, str):
            return parse(individual, self.vocabulary).tobytes()
        if not isinstance(individual, list):
            raise TypeError(f"a tree must be a program or its text, not {individual!r}")
        return self.vocabulary.to_row(individual).tobytes()


def check_depth(trees: Nodes, max_depth: int) -> None:
    if (depth := _max_height(trees)) > max_depth:
        raise StaticLimitError(f"a program has depth {depth}, but max_depth is {max_depth}")


@kernel
def _unconcatenate(trees: Nodes, genes: Nodes) -> None:
    """Give each of the trees, which lie end to end, its own row."""
    start = 0
    for row in range(len(genes)):
        start += copy_subtree(trees, start, genes[row], 0)


@kernel
def _max_height(genes: Nodes) -> int:
    scratch, depth = np.empty(genes.shape[1], np.int64), 0
    for row in range(len(genes)):
        depth = max(depth, height(genes[row], 0, scratch))
    return depth


@inner
def _hash(tree: Nodes) -> np.uint64:
    mixed = np.uint64(0)
    for index in range(tree[0]["span"]):
        bits = np.float64(tree[index]["value"]).view(np.uint64)
        mixed = (
            mixed * np.uint64(0x100000001B3)
            + (bits ^ bits >> np.uint64(29))
            + np.uint64(tree[index]["op"] + 1)
        )
    return scramble(mixed)


@kernel
def _count_and_hash(genes: Nodes, stride: int) -> tuple[int, NDArray[np.uint64]]:
    """The total number of nodes, and a hash of one tree in every `stride`."""
    nodes, hashes = 0, np.empty((len(genes) + stride - 1) // stride, np.uint64)
    for row in range(len(genes)):
        nodes += genes[row, 0]["span"]
    for index in range(len(hashes)):
        hashes[index] = _hash(genes[index * stride])
    return nodes, hashes


@kernel
def differ(children: Nodes, genes: Nodes, parents: Indices) -> NDArray[np.bool_]:
    """Whether each child differs from its parent, which is a row of `genes`."""
    differs = np.empty(len(children), np.bool_)
    for row in range(len(children)):
        child, parent, index = children[row], genes[parents[row]], 0
        size = child[0]["span"] if child[0]["span"] == parent[0]["span"] else -1
        while (
            index < size
            and child[index]["op"] == parent[index]["op"]
            and child[index]["value"] == parent[index]["value"]
        ):
            index += 1
        differs[row] = index != size
    return differs
