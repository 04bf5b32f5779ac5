"""Other equations in the same variables, which may be far easier to find than y = f(x).

What is found for one of them is solved for y.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from gp.formulas.dataset import Dataset, relative_weights
from gp.formulas.expression.building import Builder, operand_starts, possible, with_subtree
from gp.formulas.expression.editing import is_sum
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import ABSENT
from gp.formulas.expression.solving import solved_for
from gp.formulas.search import tuning
from gp.trees.nodes import Nodes
from gp.trees.structure import children

_HOLE = -2  # an op that no set has


@dataclass(frozen=True)
class Transform(ABC):
    formulas: Formulas
    inputs: Indices | None = field(default=None, kw_only=True)
    """Those that f is likely to need, if not all."""

    @abstractmethod
    def _sides(self, data: Dataset) -> tuple[Floats, Floats]:
        """The inputs and the target of the other equation."""

    @abstractmethod
    def _solved(self, tree: Nodes, build: Builder) -> list[Nodes]: ...

    def transformed(self, data: Dataset) -> Dataset | None:
        """`None` unless it is defined on every row."""
        columns, target = self._sides(data)
        if not 0 < target.var() < np.inf or len(np.unique(target)) < 3:
            return None
        is_plain = self.formulas.loss.is_quadratic
        return Dataset(
            columns, target, relative_weights(target) if is_plain else np.ones(len(target))
        )

    def written_out(self, genes: Genes) -> Genes:
        """Those of the formulas that can be solved for y, in the set's functions."""
        formulas, build = self.formulas, Builder(self.formulas.ops)
        trees = [each for row in genes for each in self._solved(row[: row[0]["span"]], build)]
        return formulas.simplified(formulas.padded([*filter(possible, trees)]), scaled=True)


@dataclass(frozen=True)
class Exchange(Transform):
    """x = f(y, the other inputs)."""

    input: int

    def _sides(self, data: Dataset) -> tuple[Floats, Floats]:
        columns = data.columns.copy()
        columns[self.input] = data.target
        return columns, data.columns[self.input]

    def _solved(self, tree: Nodes, build: Builder) -> list[Nodes]:
        return solved_for(self.input, tree, build.input(self.input), build)


@dataclass(frozen=True)
class Part(Transform):
    """A formula with a hole, which f(x) is to fill: sqrt(f), or found terms plus f."""

    context: Nodes

    def _sides(self, data: Dataset) -> tuple[Floats, Floats]:
        """The target is y with each function on the way to the hole undone."""
        tree, y, ops = self.context, data.target, self.formulas.ops
        while operands := children(tree):
            op, is_first = tree[0]["op"], _HOLE in operands[0]["op"]
            tree, *others = operands if is_first else operands[::-1]
            other = self.formulas.values(others[0], data) if others else y
            y = {
                ops.add: y - other,
                ops.sub: y + other if is_first else other - y,
                ops.mul: y / other,
                ops.div: y * other if is_first else other / y,
                ops.sqrt: np.where(y < 0, np.nan, y * y),
                ops.exp: np.log(y),
                ops.log: np.exp(y),
            }[op]
        return data.columns, y

    def under(self, chordal: Formulas, data: Dataset) -> "Part":
        """The same for the chordal distance, with a target whose typical size is 1."""
        build, scale = Builder(chordal.ops), float(np.median(np.abs(self._sides(data)[1])))
        [context] = self._solved(build.call("mul", scale, build.input(_HOLE)), build)
        return replace(self, formulas=chordal, context=context)

    def _solved(self, tree: Nodes, build: Builder) -> list[Nodes]:
        return [with_subtree(self.context, int((self.context["op"] == _HOLE).argmax()), tree)]


def random_part(tree: Nodes, formulas: Formulas, rng: np.random.Generator) -> Part:
    """A further term or factor, in place of those of its sum or product that have its inputs.

    The large are the likeliest to go, as an approximation takes more nodes than a law.
    """
    build, ops, op = Builder(formulas.ops), formulas.ops, tree[0]["op"]
    adds = is_sum(op, ops) or (op not in (ops.mul, ops.div) and rng.random() < 0.5)
    links = (ops.add, ops.sub) if adds else (ops.mul, ops.div)
    starts = list(operand_starts(tree, links))
    sizes = tree["span"][starts]
    at = rng.choice(starts, p=sizes / sizes.sum())
    inputs = formulas.inputs_in(tree[at:])
    inside = at + (tree[at]["op"] in (ops.sqrt, ops.exp, ops.log))
    if inside and tree[inside]["span"] > 1 and rng.random() < tuning.DESCEND:
        part = random_part(tree[inside : inside + tree[inside]["span"]], formulas, rng)
        return replace(part, context=with_subtree(tree, inside, part.context))
    replaces = len(inputs) > 0 and rng.random() < tuning.REPLACE
    for each in reversed(starts) if replaces else ():
        if set(formulas.inputs_in(tree[each:])) <= set(inputs):
            tree = with_subtree(tree, each, build.constant(0.0 if adds else 1.0))
    name = "add" if adds else "div" if ops.div != ABSENT and rng.random() < 0.5 else "mul"
    context = build.call(name, tree, build.input(_HOLE))
    return Part(formulas, context, inputs=inputs if replaces else None)
