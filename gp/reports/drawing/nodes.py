"""A program of any kind as the labelled nodes that a drawing shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from deap import gp as deap_gp

from gp.reports.formatting import number
from gp.trees import Program
from gp.trees.evaluation.interpreter import fold
from gp.trees.symbols import Kind, Symbol
from primitives.generic.types import Variable

_ROLES = {
    Kind.INPUT: "variable",
    Kind.PARAMETER: "variable",
    Kind.CONSTANT: "constant",
    Kind.VALUE: "constant",
    Kind.FUNCTION: "function",
    Kind.CALL: "call",
    Kind.BUNDLE: "outputs",
}
_SIGNS = {"*": "\N{MULTIPLICATION SIGN}", "-": "\N{MINUS SIGN}", "/": "\N{DIVISION SIGN}"}


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A node to draw. It is the argument of several others if its result is used twice."""

    role: str
    label: str
    arguments: Sequence["Node"] = ()
    tooltip: str = ""
    """A constant's value in full, or the name that a bound variable has in the program's text."""

    def walk(self) -> Iterator["Node"]:
        """This node and all below it in prefix order, each once."""
        seen, waiting = set(), [self]
        while waiting:
            if (node := waiting.pop()) not in seen:
                seen.add(node)
                yield node
                waiting.extend(reversed(node.arguments))


def is_drawable(individual: Any) -> bool:
    """Whether it is a program or a list of them."""
    trees = individual if isinstance(individual, list) else []
    return isinstance(individual, deap_gp.PrimitiveTree) or (
        bool(trees) and all(isinstance(tree, deap_gp.PrimitiveTree) for tree in trees)
    )


def size_of(program: Any) -> int:
    return len(program) if isinstance(program, deap_gp.PrimitiveTree) else sum(map(len, program))


def roots_of(program: Any, as_in_source: bool = False) -> dict[str, Node]:
    """The root of each of its trees under a heading: the main tree, then the subroutines.

    `as_in_source` gives a generic program's bound variables the names that its `python()` has.
    """
    if isinstance(program, Program):
        if as_in_source and program.vocabulary.generic:
            return {"main": _root_as_in_source(program)}
        branches = program.branches
        return {name: _root(branches[name]) for name in ["main", *list(branches)[:-1]]}
    if isinstance(program, deap_gp.PrimitiveTree):
        return {"main": _deap_root(program)}
    return {
        f"tree {index}" + ("" if name == "main" else f": {name}"): root
        for index, tree in enumerate(program)
        for name, root in roots_of(tree).items()
    }


def _root(program: Program) -> Node:
    def visit(_: int, symbol: Symbol, value: float, arguments: list[Node]) -> Node:
        if symbol.kind is Kind.CONSTANT:
            return _constant(symbol.value_of(value))
        label = _SIGNS.get(symbol.label, symbol.label) if symbol.built_in else symbol.label
        tooltip = repr(symbol.number) if symbol.number else ""
        is_sensor = symbol.kind is Kind.FUNCTION and not arguments
        varies = is_sensor or isinstance(symbol.meaning, Variable)
        return Node("variable" if varies else _ROLES[symbol.kind], label, arguments, tooltip)

    return fold(program.row, program.vocabulary, visit)


def _root_as_in_source(program: Program) -> Node:
    from gp.trees.generic.source import variable_names  # which other programs need not import

    names, stack = variable_names(program.row, program.vocabulary), list[Node]()
    for position, node in reversed(list(enumerate(_root(program).walk()))):
        if position in names:
            stack.append(replace(node, label=names[position], tooltip=node.label))
        else:
            stack.append(replace(node, arguments=[stack.pop() for _ in node.arguments]))
    return stack[0]


def _deap_root(tree: deap_gp.PrimitiveTree) -> Node:
    stack: list[Node] = []
    for node in reversed(tree):
        if isinstance(node, deap_gp.Primitive):
            stack.append(Node("function", node.name, [stack.pop() for _ in range(node.arity)]))
        else:
            is_name = node.conv_fct is str
            stack.append(Node("variable", str(node.value)) if is_name else _constant(node.value))
    return stack[0]


def _constant(value: Any) -> Node:
    label = number(value) if isinstance(value, float) else repr(value)
    return Node("constant", label, (), str(value))
