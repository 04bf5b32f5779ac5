"""Building formulas in Python, and taking them apart. A tree here has no padding."""

from collections.abc import Iterator, Sequence

import numpy as np

from gp.formulas.expression.ops import ABSENT, Ops
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import children

Operand = Nodes | float
"""A number stands for a constant."""


class Builder:
    def __init__(self, ops: Ops) -> None:
        self.ops = ops

    def input(self, index: int) -> Nodes:
        return np.array([(index, 1, 0.0)], NODE)

    def constant(self, value: float) -> Nodes:
        return np.array([(self.ops.constant, 1, value)], NODE)

    def call(self, name: str, *operands: Operand) -> Nodes:
        """A function by its name in `Ops`. If the set lacks it, the tree is not `possible`."""
        parts = [each if isinstance(each, np.ndarray) else self.constant(each) for each in operands]
        return _joined([(getattr(self.ops, name), 1 + sum(map(len, parts)), 0.0)], parts)

    def square(self, tree: Nodes) -> Nodes:
        has_square = self.ops.square != ABSENT
        return self.call("square", tree) if has_square else self.call("mul", tree, tree)

    def times_power(self, tree: Nodes, base: Nodes, exponent: float) -> Nodes:
        """tree*base**exponent, for a whole number of halves."""
        wholes, half = divmod(abs(exponent), 1)
        for each in [base] * int(wholes) + [self.call("sqrt", base)] * bool(half):
            tree = self.call("mul" if exponent > 0 else "div", tree, each)
        return tree

    def shifted(self, tree: Nodes, origin: float) -> Nodes:
        """The tree less a number."""
        subtracts = self.ops.sub != ABSENT and origin > 0
        return self.call("sub", tree, origin) if subtracts else self.call("add", tree, -origin)

    def scaled(self, coefficient: float, term: Nodes) -> Nodes:
        if len(term) == 1 and term[0]["op"] == self.ops.constant:
            return self.constant(coefficient * term[0]["value"])
        if term[0]["op"] != self.ops.mul:
            return self.call("mul", coefficient, term)
        first, second = children(term)  # so that it reads 2*a*b
        return self.call("mul", self.scaled(coefficient, first), second)

    def linear(self, coefficients: Sequence[float], terms: Sequence[Nodes]) -> Nodes:
        """The sum of the terms times their coefficients, in this order."""
        ops, parts, roots, size = self.ops, list[Nodes](), [], 0
        for coefficient, term in zip(coefficients, terms, strict=True):
            subtracted = bool(parts) and coefficient < 0 and ops.sub != ABSENT
            parts.append(self.scaled(-coefficient if subtracted else coefficient, term))
            size += len(parts[-1]) + (len(parts) > 1)
            roots.append((ops.sub if subtracted else ops.add, size, 0.0))
        return _joined(roots[:0:-1], parts)

    def terms(self, tree: Nodes) -> Iterator[Nodes]:
        """What the formula adds up or takes away."""
        starts = operand_starts(tree, (self.ops.add, self.ops.sub))
        return (tree[at : at + tree[at]["span"]] for at in starts)


def operand_starts(tree: Nodes, links: tuple[int, ...]) -> Iterator[int]:
    """Where the subtrees stand that a chain of these ops at the root joins."""
    at = 0
    while at < tree[0]["span"]:
        if tree[at]["op"] in links:
            at += 1
        else:
            yield at
            at += tree[at]["span"]


def possible(tree: Nodes) -> bool:
    return bool((tree["op"] != ABSENT).all())


def with_subtree(tree: Nodes, at: int, subtree: Nodes) -> Nodes:
    """A copy with `subtree` in place of the one at `at`."""
    old, joined = tree[at]["span"], _joined([], (tree[:at], subtree, tree[at + tree[at]["span"] :]))
    joined["span"][:at] += (np.arange(at) + tree["span"][:at] > at) * (len(subtree) - old)
    return joined


def _joined(roots: list[tuple[int, int, float]], parts: Sequence[Nodes]) -> Nodes:
    """As bytes, since NumPy joins records field by field."""
    pieces = [np.array(roots, NODE), *parts]
    return np.frombuffer(bytearray(b"".join(each.tobytes() for each in pieces)), NODE)
