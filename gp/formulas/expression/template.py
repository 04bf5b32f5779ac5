"""A formula that is known but for its parameters and some unknown functions."""

import copy
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Genes, Indices
from gp.formulas.expression.structure import Structure
from gp.formulas.fitting.parameters import Parameter
from gp.trees import PrimitiveSet, Trees
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, replace_subtree
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

if TYPE_CHECKING:
    from gp.formulas.expression.genome import Formulas


class Template(Structure):
    """Written numbers and `pi` become parameters too, which have no name and do not vary.

    Args:
        vocabulary: That of the search.
        text: Such as "exp(-k*t)*f".
        parameters: By name. One that recurs has one value.
        unknowns: The inputs that each unknown function may read, by its name in `text`.
        reserved: The names of functions that only the text may use.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        text: str,
        parameters: Mapping[str, Parameter],
        unknowns: Mapping[str, Sequence[str]],
        reserved: Collection[str] = (),
    ) -> None:
        self._text, self._unknowns = text, dict(unknowns)
        self._labels = labels = [each.label for each in vocabulary.symbols]
        functions = {each.label: each.meaning for each in vocabulary.symbols if each.takes}
        leaves = [*vocabulary.inputs, *parameters, *unknowns]
        parser = Trees(PrimitiveSet([*leaves, *{"pi"} - {*leaves}], functions))
        self.names, self.parameters = list(parameters), list(parameters.values())
        self.reserved = [vocabulary.functions[name] for name in reserved]
        skeleton, holes, readable = parser.parse(text).row.tolist(), [], []
        for at, (op, span, value) in enumerate(skeleton):
            label = parser.vocabulary.symbols[op].label
            if span > 1:
                op = vocabulary.functions[label]
            elif op == parser.vocabulary.constant or op == len(leaves):
                written = Parameter(
                    math.pi if op < parser.vocabulary.constant else value, vary=False
                )
                op, value = len(labels) + len(self.parameters), written.value
                self.parameters.append(written)
            elif label in parameters:
                op, value = len(labels) + self.names.index(label), parameters[label].value
            elif label in unknowns:
                op, value = vocabulary.constant, 1.0
                holes.append(at)
                readable.append([vocabulary.inputs.index(name) for name in unknowns[label]])
            skeleton[at] = op, span, value
        self.skeleton, self._holes = np.array(skeleton, NODE), np.array(holes, np.int64)
        self.size, self.unknowns = len(skeleton) - len(holes), len(holes)
        self._reads = np.empty((len(holes), len(vocabulary.inputs)), np.int64)
        self._allowed = np.ones((len(holes), len(labels)), np.bool_)
        for reads, allowed, inputs in zip(self._reads, self._allowed, readable, strict=True):
            reads[:] = np.resize(inputs, len(reads))
            reads[inputs] = inputs
            allowed[: len(reads)], allowed[self.reserved] = reads == np.arange(len(reads)), False

    def __str__(self) -> str:
        return f"the template {' '.join(self._text.split())!r}"

    def __repr__(self) -> str:
        parameters = dict(zip(self.names, self.parameters, strict=False))
        return f"{self} with {parameters} and {self._unknowns}"

    def starting_at(self, parameters: Mapping[str, Parameter]) -> "Template":
        """A copy whose named parameters have other values."""
        other, first = copy.copy(self), len(self._labels)
        other.parameters = [*parameters.values(), *self.parameters[len(parameters) :]]
        other.skeleton = self.skeleton.copy()
        numbers = self.skeleton["op"] >= first
        values = np.array([each.value for each in other.parameters])
        other.skeleton["value"][numbers] = values[self.skeleton["op"][numbers] - first]
        return other

    def inputs_of(self, part: int) -> Indices:
        return np.unique(self._reads[part])

    def start_of(self, part: int, row: Genes) -> int:
        return _start_of_last(row, self._holes[: part + 1])

    def around(self, parts: Genes) -> Genes:
        genes = np.zeros_like(parts)
        genes[:, : len(self.skeleton)] = self.skeleton
        for hole, reads in enumerate(self._reads):
            _put_parts(genes, self._holes[: hole + 1], parts, np.ones(len(genes), np.bool_), reads)
        return genes

    def edit(
        self, genes: Genes, change: Callable[[Genes], object], part: int | None = None
    ) -> None:
        for hole in range(self.unknowns) if part is None else [part]:
            parts = np.zeros(genes.shape, NODE)
            intact = _follow_skeleton(genes, self.skeleton, self._holes)
            _take_parts(genes, self._holes[: hole + 1], parts, intact)
            change(parts)
            _put_parts(genes, self._holes[: hole + 1], parts, intact, self._reads[hole])

    def admits(self, genes: Genes, formulas: "Formulas") -> NDArray[np.bool_] | bool:
        if not self.unknowns:  # then nothing is ever edited
            return True
        intact = _follow_skeleton(genes, self.skeleton, self._holes)
        return _are_allowed(genes, self._holes, self._allowed, intact)


@kernel
def _follow_skeleton(genes: Nodes, skeleton: Nodes, holes: Integers) -> NDArray[np.bool_]:
    """Which formulas have the skeleton's ops everywhere but in its holes."""
    intact = np.ones(len(genes), np.bool_)
    for row in range(len(genes)):
        at, hole = 0, 0
        for index in range(len(skeleton)):
            if hole < len(holes) and holes[hole] == index:
                at, hole = at + genes[row, at]["span"], hole + 1
            elif genes[row, at]["op"] == skeleton[index]["op"]:
                at += 1
            else:
                intact[row] = False
                break
    return intact


@inner
def _start_of_last(tree: Nodes, holes: Integers) -> int:
    """Where the last of these holes begins, now that the earlier ones are filled."""
    growth = 0
    for hole in range(len(holes) - 1):
        growth += tree[holes[hole] + growth]["span"] - 1
    return holes[len(holes) - 1] + growth


@kernel
def _take_parts(genes: Nodes, holes: Integers, parts: Nodes, intact: NDArray[np.bool_]) -> None:
    for row in range(len(genes)):
        parts[row, 0]["span"] = 1
        if intact[row]:
            copy_subtree(genes[row], _start_of_last(genes[row], holes), parts[row], 0)


@kernel
def _put_parts(
    genes: Nodes, holes: Integers, parts: Nodes, intact: NDArray[np.bool_], reads: Integers
) -> None:
    """`reads` has for each input the one that the part reads in its place."""
    for row in range(len(genes)):
        tree, part = genes[row], parts[row]
        if intact[row] and tree[0]["span"] + part[0]["span"] <= len(tree):
            start = _start_of_last(tree, holes)
            replace_subtree(tree, start, part)
            for index in range(start, start + part[0]["span"]):
                if 0 <= tree[index]["op"] < len(reads):
                    tree[index]["op"] = reads[tree[index]["op"]]


@kernel
def _are_allowed(
    genes: Nodes, holes: Integers, allowed: NDArray[np.bool_], intact: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    for row in range(len(genes)):
        tree = genes[row]
        for hole in range(len(holes) if intact[row] else 0):
            start = _start_of_last(tree, holes[: hole + 1])
            for index in range(start, start + tree[start]["span"]):
                if tree[index]["op"] < allowed.shape[1]:
                    intact[row] &= allowed[hole, tree[index]["op"]]
    return intact
