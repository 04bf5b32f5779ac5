"""Another equation in the same variables, which may be far easier to find than y = f(x).

It is g(y) = f(x) for a simple g, or x = f(y, the other inputs). What is found is solved for y.
"""

from typing import NamedTuple

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset, relative_weights, spans_decades
from gp.formulas.expression.building import Builder, possible
from gp.formulas.expression.genome import Formulas
from gp.trees.nodes import Nodes
from gp.trees.structure import children

_OF_TARGET = {"square": np.square, "log": np.log, "exp": np.exp, "reciprocal": np.reciprocal}


class Transform(NamedTuple):
    formulas: Formulas
    name: str | int
    """A function of the target, or the input that changes places with it."""

    def transformed(self, data: Dataset) -> Dataset | None:
        """`None` unless it is defined on every row, and can be undone."""
        columns, y = data.columns.copy(), data.target
        if isinstance(self.name, int):
            columns[self.name], target = y, data.columns[self.name]
        else:
            target = _OF_TARGET[self.name](y)
        is_folded = self.name == "square" and y.min() < 0
        if is_folded or not 0 < target.var() < np.inf or len(np.unique(target)) < 3:
            return None
        is_relative = self.name != "log" and spans_decades(target)
        return Dataset(
            columns, target, relative_weights(target) if is_relative else np.ones(len(y))
        )

    def written_out(self, genes: Genes) -> Genes:
        """Those of the formulas that can be solved for y, in the set's functions."""
        formulas, build = self.formulas, Builder(self.formulas.ops)
        trees = [each for row in genes for each in self._solved(row[: row[0]["span"]], build)]
        return formulas.simplified(formulas.padded([*filter(possible, trees)]), scaled=True)

    def _solved(self, tree: Nodes, build: Builder) -> list[Nodes]:
        if isinstance(self.name, int):
            is_once = np.count_nonzero(tree["op"] == self.name) == 1
            return solved_for(self.name, tree, build.input(self.name), build) if is_once else []
        if self.name == "reciprocal":
            return [build.call("div", 1.0, tree)]
        return [build.call({"square": "sqrt", "log": "exp", "exp": "log"}[self.name], tree)]


def transforms_of(formulas: Formulas) -> list[Transform]:
    return [Transform(formulas, each) for each in (*_OF_TARGET, *range(formulas.ops.constant))]


def solved_for(unknown: int, left: Nodes, right: Nodes, build: Builder) -> list[Nodes]:
    """The solutions of left = right, where that input stands once on the left."""
    op, ops, operands = left[0]["op"], build.ops, children(left)
    if not operands:
        return [right]
    is_first = unknown in operands[0]["op"]
    inner, other = (operands[0], operands[-1]) if is_first else (operands[-1], operands[0])
    root = build.call("sqrt", right)
    inverses = {
        ops.add: [build.call("sub", right, other)],
        ops.sub: [build.call("add", right, other) if is_first else build.call("sub", other, right)],
        ops.mul: [build.call("div", right, other)],
        ops.div: [build.call("mul", right, other) if is_first else build.call("div", other, right)],
        ops.square: [root, build.call("mul", -1.0, root)],
        ops.sqrt: [build.square(right)],
        ops.exp: [build.call("log", right)],
        ops.log: [build.call("exp", right)],
    }
    return [x for each in inverses.get(op, ()) for x in solved_for(unknown, inner, each, build)]
