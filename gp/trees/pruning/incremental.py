"""Incremental evaluation: with each node's value cached, only a change's ancestors are rerun."""

import operator
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from gp.trees.evaluation.interpreter import value_visitor, with_structure
from gp.trees.pruning.candidates import IndexedTree, Site
from gp.trees.structure import parts
from gp.trees.symbols import Kind
from primitives.scalar_function import coerce

_NUMBER = float | int
_NEVER_RAISE: dict[str | None, Any] = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def same(first: Any, second: Any) -> bool:
    """Equality, for arrays too, with NaN equal to itself."""
    if isinstance(first, _NUMBER) and isinstance(second, _NUMBER):
        return first == second or (first != first and second != second)
    if isinstance(first, list | tuple) and type(first) is type(second):
        return len(first) == len(second) and all(map(same, first, second))
    try:
        return bool(np.all((first == second) | ((first != first) & (second != second))))
    except ValueError:  # arrays of different shapes
        return False


class Counterexample:
    """A case that has refuted a replacement, with the value of each node of the main tree on it.

    Subroutines are left out, since their nodes have a value for each call.
    """

    def __init__(self, tree: IndexedTree, case: Sequence[Any]) -> None:
        vocabulary, symbols = tree.vocabulary, tree.vocabulary.symbols
        if vocabulary.numeric:
            case = [coerce(symbols[op].gives, value) for op, value in enumerate(case)]
        _, definitions = parts(tree.row, symbols)
        visit = with_structure(definitions, vocabulary, value_visitor(vocabulary, case))
        unguarded = _NEVER_RAISE if vocabulary.numeric else {}
        self._calls = [
            unguarded.get(symbol.built_in) or vocabulary.calls[op]
            if symbol.kind is Kind.FUNCTION
            else lambda *arguments, op=op: visit(op, symbols[op], 0.0, list(arguments))
            for op, symbol in enumerate(symbols)
        ]
        self._root = tree.main.start
        values: list[Any] = tree.nodes["value"].tolist()
        for at in [*reversed(tree.main), *range(len(tree.row), len(values))]:
            op, arguments = tree.ops[at], [values[start] for start in tree.arguments(at)]
            values[at] = visit(op, symbols[op], values[at], arguments)
        self._values = values

    def equal_to(self, at: int, nodes: Iterable[int]) -> list[int]:
        """Those of these nodes whose value is that of the node at `at`."""
        values = self._values
        return [node for node in nodes if same(values[node], values[at])]

    def passing(self, site: Site, candidates: list[int]) -> list[int]:
        """The candidates that leave the result unchanged, when put at the site."""
        wanted = self._values[self._root]
        try:
            results = zip(candidates, self._propagate(site, candidates)[-1], strict=True)
            return [candidate for candidate, result in results if same(result, wanted)]
        except Exception:  # a smaller program may make a function raise
            return [c for c in candidates if len(candidates) > 1 and self.passing(site, [c])]

    def update(self, site: Site, candidate: int) -> None:
        """Update the cached values for a replacement that is about to be made."""
        values, spans, at = self._values, site.tree.spans, site.at
        _, *levels = self._propagate(site, [candidate])
        for ancestor, [value] in zip(site.path, levels, strict=False):
            values[ancestor.node] = value
        values[at : at + spans[at]] = values[candidate : candidate + spans[candidate]]

    def _propagate(self, site: Site, candidates: list[int]) -> list[list[Any]]:
        """The candidates' values, and then those that each ancestor would have with them."""
        values, (tree, _, path) = self._values, site
        levels = [[values[candidate] for candidate in candidates]]
        for parent, starts, position in path[: len(path) - self._root]:
            arguments: list[Iterable[Any]] = [repeat(values[start]) for start in starts]
            arguments[position] = levels[-1]
            levels.append(list(map(self._calls[tree.ops[parent]], *arguments)))
        return levels
