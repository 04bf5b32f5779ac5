"""The value of each node on one case, so that a change is tried along its path to the root."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from gp.trees.evaluation.interpreter import stepper, visitor
from gp.trees.pruning.draft import Draft, Step
from gp.trees.structure import parts
from gp.trees.symbols import Kind
from primitives.routine import as_kind

_NUMBER = float | int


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


class Witness:
    """It knows the main tree only, as a node of a subroutine has a value for each call."""

    def __init__(self, draft: Draft, case: Sequence[Any]) -> None:
        vocabulary, symbols = draft.vocabulary, draft.vocabulary.symbols
        if vocabulary.numeric:
            case = [as_kind(symbols[op].gives, value) for op, value in enumerate(case)]
        step = stepper(parts(draft.row, symbols)[1], vocabulary, visitor(vocabulary, case))
        self._calls = [
            vocabulary.calls[op]
            if symbol.kind is Kind.FUNCTION
            else lambda *arguments, op=op: step(op, symbols[op], 0.0, list(arguments))
            for op, symbol in enumerate(symbols)
        ]
        self._root = draft.main.start
        values: list[Any] = draft.nodes["value"].tolist()
        for at in [*reversed(draft.main), *range(len(draft.row), len(values))]:
            op, arguments = draft.ops[at], [values[start] for start in draft.arguments(at)]
            values[at] = step(op, symbols[op], values[at], arguments)
        self._values = values

    def equals(self, at: int, places: Iterable[int]) -> list[int]:
        """Those of these places whose value is that of the node at `at`."""
        values = self._values
        return [place for place in places if same(values[place], values[at])]

    def passed(self, draft: Draft, path: list[Step], pieces: list[int]) -> list[int]:
        """Those of the pieces that leave the result as it is, at the start of this path."""
        wanted = self._values[self._root]
        try:
            results = zip(pieces, self._climb(draft, path, pieces)[-1], strict=True)
            return [piece for piece, result in results if same(result, wanted)]
        except Exception:  # a smaller program may give a function what it refuses
            return [p for p in pieces if len(pieces) > 1 and self.passed(draft, path, [p])]

    def follow(self, draft: Draft, at: int, path: list[Step], piece: int) -> None:
        """Take up a change that is being made."""
        values, spans = self._values, draft.spans
        for step, [value] in zip(path, self._climb(draft, path, [piece])[1:], strict=False):
            values[step.parent] = value
        values[at : at + spans[at]] = values[piece : piece + spans[piece]]

    def _climb(self, draft: Draft, path: list[Step], pieces: list[int]) -> list[list[Any]]:
        """The pieces' values, and then those that each node above would have with them."""
        values = self._values
        levels = [[values[piece] for piece in pieces]]
        for parent, starts, position in path[: len(path) - self._root]:
            arguments: list[Iterable[Any]] = [repeat(values[start]) for start in starts]
            arguments[position] = levels[-1]
            levels.append(list(map(self._calls[draft.ops[parent]], *arguments)))
        return levels
