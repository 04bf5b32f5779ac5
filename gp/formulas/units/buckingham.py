"""Dimensionless groups, in which every formula is dimensionally right.

By Buckingham's theorem, a law with dimensionless constants is y = P*F(groups), where the prefactor
P and the groups are products of powers of the inputs. An episode draws a set of groups and searches
for F. Its formulas are then written in the inputs again, and are compared in that form.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.genome import Formulas
from gp.formulas.losses import SquaredError
from gp.formulas.units.monomials import (
    exponents_for,
    independent,
    times_monomial,
    with_fixed_exponents,
)
from gp.trees import PrimitiveSet, Trees
from gp.trees.nodes import NODE, Nodes
from gp.trees.structure import children
from gp.trees.vocabulary import Vocabulary

_DRAWS = 3  # of sets of groups, of which the one with the smallest exponents is taken
_LEAST_SHARE = 0.5  # of the rows, on which the groups must be defined


class DimensionlessGroups:
    """Each group is one input, over the repeating inputs that cancel its dimensions.

    Args:
        outer: The formulas of the inputs.
        units: A row for each input and a last for the target: its dimensions, then its log scale.
        repeating: Inputs with independent dimensions, of which all the others' are made.
        unsigned: Whether only their sizes count, as in sqrt(a**2 + b**2).
    """

    def __init__(
        self, outer: Formulas, units: Floats, repeating: list[int], unsigned: bool = False
    ) -> None:
        self._outer, self._build, self._dimensions = outer, Builder(outer.ops), units[:-1, :-1]
        self._unsigned, count = repeating * unsigned, len(self._dimensions)
        self._own = [each for each in range(count) if each not in repeating]
        self._shift = len(repeating)  # by which a function's op is higher in `outer`
        cancelling = exponents_for(units[:, :-1], self._dimensions, repeating)
        assert cancelling is not None
        self._prefactor = cancelling[-1]
        self._exponents = (np.eye(count) - cancelling[:-1])[self._own]
        self._scales = np.exp((self._exponents @ units[:-1, -1]).round(12))

    @classmethod
    def drawn(
        cls, outer: Formulas, units: Floats, data: Dataset, rng: np.random.Generator
    ) -> "DimensionlessGroups | None":
        """Positive inputs repeat first, since a group may divide by them and take their roots."""
        lows, drawn = data.extremes[0].ravel(), list[DimensionlessGroups]()
        for _ in range(_DRAWS):
            order = np.argsort((lows <= 0) + rng.random(len(lows)))
            repeating = independent(units[:-1, :-1], order.tolist())
            unsigned = bool((lows[repeating] < 0).any()) and rng.random() < 0.5
            drawn.append(cls(outer, units, repeating, unsigned))
        best = min(drawn, key=lambda each: abs(each._exponents).sum() + abs(each._prefactor).sum())
        if not (best._own and best._shift):
            return None
        return best if len(best.transformed(data)) > _LEAST_SHARE * len(data) else None

    @cached_property
    def formulas(self) -> Formulas:
        """Those of the groups."""
        outer, loss = self._outer, SquaredError() if self._prefactor.any() else self._outer.loss
        vocabulary = outer.vocabulary.cached(_with_inputs, len(self._own))
        options = replace(outer.options, loss=loss, constraints=())
        return Formulas(Trees(vocabulary, outer.max_size, outer.max_depth), options)

    def transformed(self, data: Dataset) -> Dataset:
        """The groups and y/P where they are defined, weighted so that squared errors stay y's."""
        inputs = data.columns.copy()
        inputs[self._unsigned] = abs(inputs[self._unsigned])
        *groups, prefactor = (
            np.prod(inputs[row != 0] ** row[row != 0, None], axis=0)
            for row in (*self._exponents, self._prefactor)
        )
        columns, target = np.array(groups) * self._scales[:, None], data.target / prefactor
        weights = data.weights * prefactor**2
        defined = np.isfinite([*columns, target, weights]).all(axis=0) & (weights > 0)
        return replace(data, columns=columns, target=target, weights=weights)[defined]

    def read_in(self, genes: Genes) -> Genes:
        """Right formulas as formulas of the groups: they are F where the repeating inputs are 1."""
        build = Builder(self.formulas.ops)
        inputs = [build.constant(1.0)] * self._outer.ops.constant
        for group, (own, scale) in enumerate(zip(self._own, self._scales, strict=True)):
            inputs[own] = build.call("mul", 1 / scale, build.input(group))
        trees = [_substituted(row, inputs, -self._shift) for row in genes]
        return self.formulas.simplified(self.formulas.padded(trees))

    def written_out(self, genes: Genes) -> Genes:
        """Formulas of the groups as formulas of the inputs, each in the shortest of three forms.

        Simplifying would give each input in a group's fitted power an exponent of its own, so one
        of the forms keeps the groups whole.
        """
        outer, build, written = self._outer, self._build, []
        pairs = zip([*self._scales, 1.0], [*self._exponents, self._prefactor], strict=True)
        monomials = [times_monomial(build.constant(scale), each, build) for scale, each in pairs]
        if len(plain := outer.simplified(outer.padded(monomials))) < len(monomials):
            return outer.padded([])  # they are too long for any formula
        *groups, prefactor = (each[: each[0]["span"]] for each in plain)
        for row in genes:
            rest, common = self._factored(row)
            cleared = times_monomial(rest, common + self._prefactor, build)
            whole = _substituted(row, groups, self._shift)
            whole = build.call("mul", whole, prefactor) if self._prefactor.any() else whole
            wholes = [] if self._unsigned else [whole]  # only `cleared` may lose the signs
            simple = outer.simplified(outer.padded([*wholes, cleared]), scaled=True)
            written += sorted([*simple, *outer.padded(wholes)], key=self._cost)[:1]
        return with_fixed_exponents(outer.padded(written), self._dimensions, outer.ops)

    def _cost(self, row: Genes) -> tuple[int, int]:
        """How many powers and logarithms it has, and its size."""
        ops, size = self._outer.ops, row[0]["span"]
        return np.isin(row["op"][:size], (ops.pow, ops.log)).sum(), size

    def _factored(self, tree: Nodes) -> tuple[Nodes, Floats]:
        """As a tree of the inputs times a monomial, such that no sum has a denominator.

        So 1 + (b/a)**2 becomes a**2 + b**2, times a**-2.
        """
        build, op, ops = self._build, int(tree[0]["op"]), self.formulas.ops
        if op < ops.constant:
            return build.constant(self._scales[op]), self._exponents[op]
        parts = [self._factored(each) for each in children(tree)]
        common = np.zeros(len(self._prefactor))
        powers = {ops.mul: (1, 1), ops.div: (1, -1), ops.square: (2,), ops.sqrt: (0.5,)}
        if op in powers:
            common = np.array(powers[op]) @ [exponents for _, exponents in parts]
            operands = [each for each, _ in parts]
        else:
            if op in (ops.add, ops.sub):
                common = np.minimum(parts[0][1], parts[1][1])
            operands = [
                times_monomial(each, exponents - common, build) for each, exponents in parts
            ]
        return _joined(tree[0], self._shift, operands), common


def _with_inputs(vocabulary: Vocabulary, count: int) -> Vocabulary:
    functions = {each.label: each.meaning for each in vocabulary.symbols if each.takes}
    names = [f"group {index}" for index in range(count)]
    return Trees(PrimitiveSet(names, functions, constants=(-2, 2))).vocabulary


def _substituted(tree: Nodes, inputs: list[Nodes], shift: int) -> Nodes:
    if tree[0]["op"] < len(inputs):
        return inputs[tree[0]["op"]]
    return _joined(tree[0], shift, [_substituted(each, inputs, shift) for each in children(tree)])


def _joined(root: Nodes, shift: int, operands: list[Nodes]) -> Nodes:
    node = root["op"] + shift, 1 + sum(map(len, operands)), root["value"]
    pieces = [np.array([node], NODE), *operands]
    return np.frombuffer(b"".join(each.tobytes() for each in pieces), NODE)
