"""Runs a tree in Python, one node at a time. It serves every type, and is the tests' oracle."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gp.trees.nodes import Nodes
from gp.trees.vocabulary import Kind, Symbol, Vocabulary

Folded = TypeVar("Folded")


def fold(
    row: Nodes, vocabulary: Vocabulary, visit: Callable[[int, Symbol, float, list[Folded]], Folded]
) -> Folded:
    """Call `visit(op, symbol, value, arguments)` for each node, arguments first, left to right.

    It does not recurse, so a tree may be of any depth.
    """
    open_calls: list[tuple[int, Symbol, list[Folded]]] = []
    for op, _, value in row.tolist():
        symbol = vocabulary.symbols[op]
        if symbol.takes:
            open_calls.append((op, symbol, []))
            continue
        result = visit(op, symbol, value, [])
        while open_calls:
            op, symbol, arguments = open_calls[-1]
            arguments.append(result)
            if len(arguments) < len(symbol.takes):
                break
            open_calls.pop()
            result = visit(op, symbol, 0.0, arguments)
    return result


def interpret(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    def visit(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if symbol.kind is Kind.FUNCTION:
            return symbol.routine(*arguments)
        if symbol.kind is Kind.INPUT:
            return inputs[op]
        return value if symbol.kind is Kind.CONSTANT else symbol.meaning

    return fold(row, vocabulary, visit)
