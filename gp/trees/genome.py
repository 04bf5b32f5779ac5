"""Program trees as a genome."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from deap import gp as deap_gp
from numpy.typing import NDArray

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.genome import Genes, Genome, Indices, LimitError
from gp.engine.operators import one_of
from gp.engine.selection import tournament
from gp.engine.settings import Settings
from gp.engine.streams import scramble
from gp.trees.growth import ramped_half_and_half
from gp.trees.nodes import MOST_DEPTH, MOST_NODES, NODE, Nodes, copy_subtree, height
from gp.trees.parsing import parse
from gp.trees.program import Program
from gp.trees.rules import rules_for
from gp.trees.vocabulary import Vocabulary, fits, mismatch
from primitives.jit import inner, kernel

_STARTING_DEPTHS = (2, 6)  # Koza's ramp


class Trees(Genome):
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

    def __repr__(self) -> str:
        return f"Trees({self.pset!r}, max_size={self.max_size}, max_depth={self.max_depth})"

    def parse(self, text: str) -> Program:
        """The program written in prefix form, "(+ x (sin y))", or infix, "x + sin(y)".

        It may be past `max_size` and `max_depth`, which only a run enforces.
        """
        return Program.from_row(self.vocabulary, parse(text, self.vocabulary))

    def random(self, count: int, seed: int | None = None) -> list[Program]:
        """Programs like those that a run starts from."""
        return self.unpack(self.create(checks.whole_number("count", count), Context(self, seed)))

    def create(self, count: int, context: Context) -> Genes:
        genes = np.zeros((count, self.max_size), NODE)
        # Deeper full trees would all be cut off at max_size, and so be of one size.
        deepest = min(_STARTING_DEPTHS[1], self.max_depth, max(1, self.max_size.bit_length() - 1))
        shallowest = max(0, min(_STARTING_DEPTHS[0], deepest - 1))
        ramped_half_and_half(genes, shallowest, deepest, self.rules, context.key())
        return genes

    def pack(self, individuals: Sequence[Any]) -> Genes:
        genes = self.pack_to_score(individuals)
        if genes.shape[1] > self.max_size:
            raise LimitError(
                f"a program has {genes.shape[1]} nodes, but max_size is {self.max_size}"
            )
        if (tallest := _tallest(genes)) > self.max_depth:
            raise LimitError(f"a program has depth {tallest}, but max_depth is {self.max_depth}")
        for op in np.unique(genes["op"][:, 0]):
            if not fits((root := self.vocabulary.symbols[op]).gives, self.vocabulary.output):
                raise TypeError(mismatch("the output", self.vocabulary.output, root))
        return genes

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

    def unpack(self, genes: Genes) -> list[Program]:
        sizes = genes["span"][:, 0].tolist()
        return [
            Program.from_row(self.vocabulary, row[:size])
            for row, size in zip(genes, sizes, strict=True)
        ]

    def defaults(self) -> Settings:
        from gp.trees import variation  # the operators name this class

        mutations = {
            variation.subtree_mutation(): 2,
            variation.point_mutation(): 2,
            variation.hoist_mutation(): 1,
        }
        return {
            "population": 500,
            "generations": 50,
            "select": tournament(5),
            "crossover": variation.subtree_crossover(),
            "crossover_rate": 0.7,
            "mutate": one_of(mutations),
            "mutation_rate": 0.4,
        }

    def statistics(self, genes: Genes) -> dict[str, float]:
        """The mean number of nodes, and the share of programs that are unlike any before them."""
        sample = genes[:: max(1, len(genes) // 128)]
        distinct = len(set(_hashes(np.ascontiguousarray(sample)).tolist()))
        return {"size": float(genes["span"][:, 0].mean()), "diversity": distinct / len(sample)}

    def keys(self, genes: Genes) -> list[Hashable]:
        return [row[: row[0]["span"]].tobytes() for row in genes]

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> NDArray[np.bool_]:
        return _differ(children, genes, parents)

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
def _differ(children: Nodes, genes: Nodes, parents: Indices) -> NDArray[np.bool_]:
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
