"""The candidates to replace a subtree: its own subtrees, the program's leaves, and terminals."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from gp.trees.nodes import NODE, Nodes
from gp.trees.symbols import Kind, fits
from gp.trees.vocabulary import Vocabulary

# Tried at each node, so that a large program costs no more there than a small one.
_NEAREST_SUBTREES = 64
_MAX_OTHER_LEAVES = 24


class Ancestor(NamedTuple):
    """A node on the path from another up to the root."""

    node: int
    arguments: list[int]
    """The index of each of its arguments."""
    position: int
    """Which of them the path comes from."""


class Site(NamedTuple):
    """The root of a subtree that may be replaced."""

    tree: "IndexedTree"
    at: int
    path: list[Ancestor]
    """From its parent up to the program's root."""


class IndexedTree:
    """A packed program, followed by the set's named terminals, so that a candidate is an index."""

    def __init__(self, nodes: Nodes, vocabulary: Vocabulary) -> None:
        self.nodes, self.vocabulary = nodes, vocabulary
        self.ops: list[int] = nodes["op"].tolist()
        self.spans: list[int] = nodes["span"].tolist()
        self.row = nodes[: self.spans[0]]
        has_definitions = vocabulary.structure.subroutines and (
            vocabulary.symbols[self.ops[0]].kind is Kind.BUNDLE
        )
        self.main = range(1, 1 + self.spans[1]) if has_definitions else range(len(self.row))
        """The indices of the main tree, without the subroutines."""
        self._bytes = nodes.tobytes()
        self._leaves: dict[int, list[int]] = {}

    @classmethod
    def of(cls, row: Nodes, vocabulary: Vocabulary) -> "IndexedTree":
        symbols = enumerate(vocabulary.symbols)
        named = [(op, 1, symbol.number) for op, symbol in symbols if symbol.kind is Kind.VALUE]
        return cls(np.concatenate((row, np.array(named, NODE))), vocabulary)

    def arguments(self, at: int) -> list[int]:
        starts, child, end = [], at + 1, at + self.spans[at]
        while child < end:
            starts.append(child)
            child += self.spans[child]
        return starts

    def site(self, at: int) -> Site:
        ancestors, node = [], 0
        while node != at:
            arguments = self.arguments(node)
            position = sum(start <= at for start in arguments) - 1
            ancestors.append(Ancestor(node, arguments, position))
            node = arguments[position]
        return Site(self, at, ancestors[::-1])

    def candidates(self, site: Site, more: Iterable[int]) -> list[int]:
        """The distinct smaller trees to try at a site, including `more`, smallest first."""
        _, at, path = site
        symbols, ops, spans, width = self.vocabulary.symbols, self.ops, self.spans, NODE.itemsize
        if symbols[ops[at]].kind in (Kind.BUNDLE, Kind.DEFINITION):
            return []
        wanted, branch = self.vocabulary.output, 0
        if path:
            wanted = symbols[ops[path[0].node]].takes[path[0].position]
            if symbols[ops[0]].kind is Kind.BUNDLE:
                branch = path[-1].arguments[path[-1].position]
        named = range(len(self.row), len(self.nodes))
        different: dict[bytes, int] = {}
        for start in [*sorted([*self._nearest(at), *more]), *self._leaves_of(branch), *named]:
            if fits(symbols[ops[start]].gives, wanted):
                end = start + spans[start]
                different.setdefault(self._bytes[start * width : end * width], start)
        return sorted(different.values(), key=spans.__getitem__)

    def replaced(self, site: Site, candidate: int) -> Nodes:
        """The nodes with a candidate in place of the subtree at a site."""
        _, at, path = site
        spans, data, width = self.spans, self._bytes, NODE.itemsize
        middle = data[candidate * width : (candidate + spans[candidate]) * width]
        joined = bytearray().join((data[: at * width], middle, data[(at + spans[at]) * width :]))
        nodes = np.frombuffer(joined, NODE)
        nodes["span"][[ancestor.node for ancestor in path]] -= spans[at] - spans[candidate]
        return nodes

    def _nearest(self, at: int) -> list[int]:
        if self.spans[at] <= _NEAREST_SUBTREES:
            return list(range(at + 1, at + self.spans[at]))
        found = self.arguments(at)
        for node in islice(found, _NEAREST_SUBTREES):  # breadth first: the list grows
            found += self.arguments(node)
        return found[:_NEAREST_SUBTREES]

    def _leaves_of(self, branch: int) -> list[int]:
        if branch not in self._leaves:
            places = branch + np.flatnonzero(self.row["span"][branch:][: self.spans[branch]] == 1)
            different = dict(zip(self.row[places].tolist(), places.tolist(), strict=True))
            self._leaves[branch] = list(islice(different.values(), _MAX_OTHER_LEAVES))
        return self._leaves[branch]
