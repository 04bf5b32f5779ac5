"""Inputs that enter only together, as the derivatives of a close approximation show.

After AI Feynman (Udrescu and Tegmark, 2020). Each pair that is found becomes one variable, and a
power that is a factor of the whole is divided out. What remains has fewer variables and nodes.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder, possible, with_subtree
from gp.formulas.expression.genome import Formulas
from gp.formulas.search import tuning
from gp.formulas.search.transforms import Transform
from gp.trees.nodes import Nodes


@dataclass(frozen=True)
class Substitution(Transform):
    """y = factor*f(variables). A variable takes the column of one of its inputs."""

    variables: dict[int, Nodes]
    factor: Nodes

    def _sides(self, data: Dataset) -> tuple[Floats, Floats]:
        columns = np.ones_like(data.columns)
        for index, tree in self.variables.items():
            columns[index] = self.formulas.values(tree, data)
        return columns, data.target / self.formulas.values(self.factor, data)

    def _solved(self, tree: Nodes, build: Builder) -> list[Nodes]:
        for at in np.flatnonzero(tree["op"] < build.ops.constant)[::-1]:
            tree = with_subtree(tree, at, self.variables.get(tree[at]["op"], build.constant(1.0)))
        return [build.call("mul", self.factor, tree)]


class _Variable(NamedTuple):
    tree: Nodes
    values: Floats
    slopes: Floats
    """Those of the formula's logarithm."""

    def squared(self, build: Builder) -> "_Variable":
        return _Variable(build.square(self.tree), self.values**2, self.slopes / (2 * self.values))


class _Merger(NamedTuple):
    """Of a and b, as a + k*b or else as a*b**k with a factor b**power outside."""

    misfit: float
    a: _Variable
    b: _Variable
    k: float
    power: float | None = None


def substitution_for(
    row: Genes, formulas: Formulas, data: Dataset, rng: np.random.Generator
) -> Substitution | None:
    """Merges the surest pair for as long as there is one. `None` if there is none at all."""
    build, limit = Builder(formulas.ops), np.exp(rng.uniform(*np.log(tuning.SYMMETRY_MISFIT)))
    factor, slopes_by_input = build.constant(1.0), _slopes(row, formulas, data)
    variables = {
        index: _Variable(build.input(index), column, slopes_by_input[index])
        for index, column in enumerate(data.columns)
    }
    while mergers := [
        (each, kept, gone)
        for kept, gone in permutations(variables, 2)
        for each in _mergers(variables[kept], variables[gone], build)
        if each.misfit < limit
    ]:
        (_, a, b, k, power), kept, gone = min(mergers, key=lambda each: each[0].misfit)
        if power is None:
            tree, slopes = build.call("add", a.tree, build.call("mul", k, b.tree)), a.slopes
        else:
            tree, slopes = build.times_power(a.tree, b.tree, k), a.slopes / b.values**k
            factor = build.times_power(factor, b.tree, power)
        if not (possible(tree) and possible(factor)):
            return None
        variables[kept] = _Variable(tree, formulas.values(tree, data), slopes)
        del variables[gone]
    if len(variables) == len(data.columns):
        return None
    trees = {index: each.tree for index, each in variables.items()}
    return Substitution(formulas, trees, factor, inputs=np.array(list(trees)))


def _slopes(row: Genes, formulas: Formulas, data: Dataset) -> list[Floats]:
    """Of the formula's logarithm, by each input."""
    here, slopes = formulas.values(row, data), []
    for index, column in enumerate(data.columns):
        columns = data.columns.copy()
        columns[index] *= 1 + tuning.SLOPE_STEP
        moved = formulas.values(row, replace(data, columns=columns))
        slopes.append((moved / here - 1) / (tuning.SLOPE_STEP * column))
    return slopes


def _mergers(a: _Variable, b: _Variable, build: Builder) -> Iterator[_Merger]:
    # In b**power*f(a*b**k), b's elasticity is `power` plus k times a's.
    ks, elasticity = np.array(tuning.MERGED_POWERS), b.values * b.slopes
    rests = elasticity - ks[:, None] * a.values * a.slopes
    powers = np.rint(2 * _median(rests)) / 2
    scales = np.where(ks, _median(abs(elasticity - _median(elasticity))), abs(powers).clip(0, 1))
    misfits = _median(abs(rests - powers[:, None])) / scales
    for misfit, k, power in zip(misfits, ks, powers, strict=True):
        if abs(power) <= tuning.LARGEST_POWER:
            yield _Merger(misfit, a, b, k, power)
    # In f(a + k*b), b's slope is k times a's.
    for first, second in product((a, a.squared(build)), (b, b.squared(build))):
        k = float(_median(ratios := second.slopes / first.slopes))
        misfit = float(_median(abs(ratios / k - 1)))
        is_one = abs(abs(k) - 1) < misfit + tuning.NEARLY_ONE
        yield _Merger(misfit, first, second, np.sign(k) if is_one else k)


def _median(values: Floats) -> Floats:
    """Along the last axis. NaN counts as large."""
    return np.sort(values)[..., values.shape[-1] // 2]
