"""A program while it is pruned, and the pieces that could stand in place of a subtree."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from gp.trees.nodes import NODE, Nodes
from gp.trees.symbols import Kind, fits
from gp.trees.vocabulary import Vocabulary

# Tried at each node, so that a large program costs no more there than a small one.
_NEAREST_SUBTREES = 64
_MOST_OUTSIDE_LEAVES = 24


class Step(NamedTuple):
    """From a node up to its parent."""

    parent: int
    arguments: list[int]
    """Where the parent's arguments start."""
    position: int
    """Which of them the node is."""


class Draft:
    """A packed program, followed by the set's named terminals. So any piece is a place in it."""

    def __init__(self, nodes: Nodes, vocabulary: Vocabulary) -> None:
        self.nodes, self.vocabulary = nodes, vocabulary
        self.ops: list[int] = nodes["op"].tolist()
        self.spans: list[int] = nodes["span"].tolist()
        self.row = nodes[: self.spans[0]]
        has_definitions = vocabulary.structure.subroutines and (
            vocabulary.symbols[self.ops[0]].kind is Kind.BUNDLE
        )
        self.main = range(1, 1 + self.spans[1]) if has_definitions else range(len(self.row))
        """The places of the tree that gives the result."""
        self._bytes = nodes.tobytes()
        self._leaves: dict[int, list[int]] = {}

    @classmethod
    def of(cls, row: Nodes, vocabulary: Vocabulary) -> "Draft":
        symbols = enumerate(vocabulary.symbols)
        named = [(op, 1, symbol.number) for op, symbol in symbols if symbol.kind is Kind.VALUE]
        return cls(np.concatenate((row, np.array(named, NODE))), vocabulary)

    def arguments(self, at: int) -> list[int]:
        starts, child, end = [], at + 1, at + self.spans[at]
        while child < end:
            starts.append(child)
            child += self.spans[child]
        return starts

    def path(self, at: int) -> list[Step]:
        """The steps from a node up to the root."""
        steps, node = [], 0
        while node != at:
            arguments = self.arguments(node)
            position = sum(start <= at for start in arguments) - 1
            steps.append(Step(node, arguments, position))
            node = arguments[position]
        return steps[::-1]

    def pieces(self, at: int, path: list[Step], more: Iterable[int]) -> list[int]:
        """The different smaller trees to try at `at`, among them `more`, smallest first."""
        symbols, ops, spans, width = self.vocabulary.symbols, self.ops, self.spans, NODE.itemsize
        if symbols[ops[at]].kind in (Kind.BUNDLE, Kind.DEFINITION):
            return []
        wanted, branch = self.vocabulary.output, 0
        if path:
            wanted = symbols[ops[path[0].parent]].takes[path[0].position]
            if symbols[ops[0]].kind is Kind.BUNDLE:
                branch = path[-1].arguments[path[-1].position]
        named = range(len(self.row), len(self.nodes))
        different: dict[bytes, int] = {}
        for start in [*sorted([*self._nearest(at), *more]), *self._leaves_of(branch), *named]:
            if fits(symbols[ops[start]].gives, wanted):
                end = start + spans[start]
                different.setdefault(self._bytes[start * width : end * width], start)
        return sorted(different.values(), key=spans.__getitem__)

    def replaced(self, at: int, path: list[Step], piece: int) -> Nodes:
        """The nodes with a piece in place of the subtree at `at`."""
        spans, data, width = self.spans, self._bytes, NODE.itemsize
        middle = data[piece * width : (piece + spans[piece]) * width]
        joined = bytearray().join((data[: at * width], middle, data[(at + spans[at]) * width :]))
        nodes = np.frombuffer(joined, NODE)
        nodes["span"][[step.parent for step in path]] -= spans[at] - spans[piece]
        return nodes

    def _nearest(self, at: int) -> list[int]:
        if self.spans[at] <= _NEAREST_SUBTREES:
            return list(range(at + 1, at + self.spans[at]))
        found = self.arguments(at)
        for node in islice(found, _NEAREST_SUBTREES):  # it grows meanwhile, level by level
            found += self.arguments(node)
        return found[:_NEAREST_SUBTREES]

    def _leaves_of(self, branch: int) -> list[int]:
        if branch not in self._leaves:
            places = branch + np.flatnonzero(self.row["span"][branch:][: self.spans[branch]] == 1)
            different = dict(zip(self.row[places].tolist(), places.tolist(), strict=True))
            self._leaves[branch] = list(islice(different.values(), _MOST_OUTSIDE_LEAVES))
        return self._leaves[branch]
