"""Program trees as a genome."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from deap import gp as deap_gp
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.deap_operators import seeded_globals
from gp.engine.genome import Genes, Indices, LimitError
from gp.engine.streams import scramble
from gp.trees.base import Branched, Programs, Work
from gp.trees.growth import ramped_half_and_half
from gp.trees.nodes import MOST_DEPTH, MOST_NODES, NODE, Nodes, copy_subtree, height
from gp.trees.parsing import parse
from gp.trees.program import Program
from gp.trees.rules import Rules, rules_for
from gp.trees.vocabulary import Kind, Vocabulary, fits, mismatch
from primitives.jit import inner, kernel

_STARTING_DEPTHS = (2, 6)  # Koza's ramp


class Trees(Branched, Programs):
    """Programs as trees over a primitive set, ours or plain DEAP's.

    No tree in a run has more than `max_size` nodes, or more than `max_depth` levels below its
    root.
    """

    def __init__(
        self, pset: deap_gp.PrimitiveSetTyped | Vocabulary, max_size: int = 64, max_depth: int = 17
    ) -> None:
        self.vocabulary = pset if isinstance(pset, Vocabulary) else Vocabulary(pset)
        self.pset = self.vocabulary.pset
        self.max_size = checks.whole_number("max_size", max_size, 1, MOST_NODES)
        self.max_depth = checks.whole_number("max_depth", max_depth, 0, MOST_DEPTH)
        self.rules = rules_for(self.vocabulary, self.max_size, self.max_depth)
        self._drawn_in_python = np.isnan(self.rules.lows) & (self.vocabulary.kinds == Kind.CONSTANT)

    def __repr__(self) -> str:
        return f"Trees({self.pset!r}, max_size={self.max_size}, max_depth={self.max_depth})"

    def create(self, count: int, context: Context) -> Genes:
        if self.vocabulary.structure.outputs > 1:
            raise ValueError("a tree has one output; gp.Forest evolves several trees together")
        return self.grown(count, self.rules, context)

    def grown(self, count: int, rules: Rules, context: Context) -> Genes:
        """Random trees by Koza's ramped half-and-half."""
        genes = np.zeros((count, self.max_size), NODE)
        # Deeper full trees would all be cut off at max_size, and so be of one size.
        deepest = min(_STARTING_DEPTHS[1], self.max_depth, max(1, self.max_size.bit_length() - 1))
        shallowest = max(0, min(_STARTING_DEPTHS[0], deepest - 1))
        ramped_half_and_half(genes, shallowest, deepest, rules, context.key())
        self.draw_constants(genes, np.arange(count), context)
        return genes

    def draw_constants(self, genes: Nodes, rows: Indices, context: Context) -> None:
        """Give a value to each constant that a kernel had to leave as NaN."""
        if self._drawn_in_python.any():
            waiting = np.isnan(genes["value"][rows]) & self._drawn_in_python[genes["op"][rows]]
            found, places = waiting.nonzero()
            ops = genes["op"][rows[found], places].tolist()
            with seeded_globals(context):
                values = [self.vocabulary.symbols[op].draw() for op in ops]
            genes["value"][rows[found], places] = values

    def pairs_to_cross(self, genes: Genes, families: Indices, context: Context) -> Iterator[Work]:
        yield genes, families, self.rules

    def trees_to_mutate(self, genes: Genes, rows: Indices, context: Context) -> Iterator[Work]:
        yield genes, rows, self.rules
        self.draw_constants(genes, rows, context)

    def rows(self, genes: Genes) -> Nodes:
        return np.ascontiguousarray(genes)

    def sizes(self, genes: Genes) -> Indices:
        return genes["span"][:, 0]

    def pack(self, individuals: Sequence[Any]) -> Genes:
        genes = self.pack_to_score(individuals)
        if genes.shape[1] > self.max_size:
            raise LimitError(
                f"a program has {genes.shape[1]} nodes, but max_size is {self.max_size}"
            )
        kinds = self.vocabulary.kinds
        if kinds[-1] > Kind.FUNCTION and (kinds[genes["op"]] > Kind.FUNCTION).any():
            raise LimitError("only a plain tree can be varied, not one with several parts")
        self.check_depth(genes)
        self.check_output(genes)
        return genes

    def check_depth(self, trees: Nodes) -> None:
        if (tallest := _tallest(trees)) > self.max_depth:
            raise LimitError(f"a program has depth {tallest}, but max_depth is {self.max_depth}")

    def check_output(self, trees: Nodes) -> None:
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
        _spread(np.frombuffer(b"".join(rows), NODE), genes)
        return genes

    def statistics(self, genes: Genes) -> dict[str, float]:
        """The mean number of nodes, and the share of programs that are unlike any before them."""
        sample = genes[:: max(1, len(genes) // 128)]
        distinct = len(set(_hashes(np.ascontiguousarray(sample)).tolist()))
        return {"size": float(genes["span"][:, 0].mean()), "diversity": distinct / len(sample)}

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


@kernel
def _spread(trees: Nodes, genes: Nodes) -> None:
    """Give each of the trees, which lie end to end, its own row."""
    start = 0
    for row in range(len(genes)):
        start += copy_subtree(trees, start, genes[row], 0)


@kernel
def _tallest(genes: Nodes) -> int:
    scratch, tallest = np.empty(genes.shape[1], np.int64), 0
    for row in range(len(genes)):
        tallest = max(tallest, height(genes[row], 0, scratch))
    return tallest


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
def _hashes(genes: Nodes) -> NDArray[np.uint64]:
    hashes = np.empty(len(genes), np.uint64)
    for row in range(len(genes)):
        hashes[row] = _hash(genes[row])
    return hashes


@kernel
def differ(children: Nodes, genes: Nodes, parents: Indices) -> NDArray[np.bool_]:
    differ = np.empty(len(children), np.bool_)
    for row in range(len(children)):
        child, parent, index = children[row], genes[parents[row]], 0
        size = child[0]["span"] if child[0]["span"] == parent[0]["span"] else -1
        while (
            index < size
            and child[index]["op"] == parent[index]["op"]
            and child[index]["value"] == parent[index]["value"]
        ):
            index += 1
        differ[row] = index != size
    return differ
