"""Runs a tree in Python, one node at a time. It serves every type, and is the tests' oracle."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gp.trees.nodes import Nodes
from gp.trees.structure import parts, referenced_in
from gp.trees.symbols import Kind, Symbol
from gp.trees.vocabulary import Vocabulary

Folded = TypeVar("Folded")
Visitor = Callable[[int, Symbol, float, list[Folded]], Folded]


def fold(
    row: Nodes,
    vocabulary: Vocabulary,
    visit: Visitor[Folded],
    share: Callable[[Folded], Folded] = lambda result: result,
) -> Folded:
    """Call `visit(op, symbol, value, arguments)` for each node, arguments first, left to right.

    It does not recurse, so a tree may be of any depth. Where results may be shared, it goes from
    right to left instead. A shared node is visited once, and its users get `share(result)`.
    """
    if vocabulary.structure.shared:
        return _fold_backwards(row, vocabulary, visit, share)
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


def _fold_backwards(
    row: Nodes, vocabulary: Vocabulary, visit: Visitor[Folded], share: Callable[[Folded], Folded]
) -> Folded:
    nodes, symbols = row.tolist(), vocabulary.symbols
    referenced = referenced_in(nodes, symbols)
    kept: dict[int, Folded] = {}
    stack: list[Folded] = []
    for index, (op, _, value) in reversed(list(enumerate(nodes))):
        if (symbol := symbols[op]).kind is Kind.REFERENCE:
            result = kept[index + int(value)]
        else:
            result = visit(op, symbol, value, [stack.pop() for _ in symbol.takes])
        if index in referenced:
            result = kept[index] = share(result)
        stack.append(result)
    return stack[0]


def evaluate(row: Nodes, vocabulary: Vocabulary, visit: Visitor[Any]) -> Any:
    """Like `fold`, but subroutines are called rather than visited. Several outputs are a tuple."""
    main, definitions = parts(row, vocabulary.symbols)
    return fold(main, vocabulary, with_structure(definitions, vocabulary, visit))


def with_structure(
    definitions: list[tuple[Symbol, Nodes]],
    vocabulary: Vocabulary,
    visit: Visitor[Any],
    parameters: Sequence[Any] = (),
) -> Visitor[Any]:
    """Extends a visitor of plain nodes to subroutines' calls, parameters and several outputs."""

    def visit_any(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if symbol.kind <= Kind.FUNCTION:
            return visit(op, symbol, value, arguments)
        if symbol.kind is Kind.CALL:
            inside = with_structure(definitions, vocabulary, visit, arguments)
            return fold(definitions[symbol.index][1], vocabulary, inside)
        return parameters[symbol.index] if symbol.kind is Kind.PARAMETER else tuple(arguments)

    return visit_any


def interpret(row: Nodes, vocabulary: Vocabulary, inputs: Sequence[Any]) -> Any:
    return evaluate(row, vocabulary, value_visitor(vocabulary, inputs))


def value_visitor(vocabulary: Vocabulary, inputs: Sequence[Any]) -> Visitor[Any]:
    """The visitor that computes each node's value on these inputs."""
    calls = vocabulary.calls

    def visit(op: int, symbol: Symbol, value: float, arguments: list[Any]) -> Any:
        if symbol.kind is Kind.FUNCTION:
            return calls[op](*arguments)
        if symbol.kind is Kind.INPUT:
            return inputs[op]
        return symbol.value_of(value) if symbol.kind is Kind.CONSTANT else symbol.meaning

    return visit
