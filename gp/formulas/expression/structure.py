"""Which parts of a formula the search may change: all of a free tree, or a template's unknowns."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gp.engine.genome import Genes
from gp.formulas.expression.ops import Ops
from gp.formulas.fitting.parameters import Parameter
from gp.trees import PrimitiveSet, Trees
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, replace_subtree
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.jit import inner, kernel

if TYPE_CHECKING:
    from gp.formulas.expression.genome import Formulas


class Structure:
    """A free tree, any of whose nodes may change.

    Operators see only the parts that `edit` hands them, each as a tree of its own.
    """

    parameters: Sequence[Parameter] = ()
    """The named ones, to which nodes refer by op."""
    size = 0
    """How many nodes every formula has beside its parts."""

    def __repr__(self) -> str:
        return "a free tree"

    def around(self, parts: Genes) -> Genes:
        """Formulas that have these trees for their parts."""
        return parts

    def edit(
        self,
        genes: Genes,
        change: Callable[[Genes], object],
        rng: np.random.Generator | None = None,
    ) -> None:
        """Let `change` edit each part of the formulas in place, or with `rng` a random one."""
        change(genes)

    def admits(self, genes: Genes, formulas: "Formulas") -> NDArray[np.bool_] | bool:
        """Which of the formulas have this structure."""
        return True


class Template(Structure):
    """A formula that is known but for its parameters and some unknown functions.

    Args:
        vocabulary: That of the search.
        text: Such as "exp(-k*t)*f". Written numbers stay as they are.
        parameters: By name. One that recurs has one value.
        unknowns: The inputs that each unknown function may read, by its name in `text`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        text: str,
        parameters: Mapping[str, Parameter],
        unknowns: Mapping[str, Sequence[str]],
    ) -> None:
        self._text = f"{text} with {dict(parameters)} and {dict(unknowns)}"
        functions = {each.label: each.meaning for each in vocabulary.symbols if each.takes}
        parser = Trees(PrimitiveSet([*vocabulary.inputs, *parameters, *unknowns], functions))
        self._skeleton = np.array(parser.parse(text).row)
        self.parameters, holes, readable = list(parameters.values()), [], []
        labels = [each.label for each in vocabulary.symbols] + list(parameters)
        for at, node in enumerate(self._skeleton):
            label = parser.vocabulary.symbols[node["op"]].label
            if node["op"] == parser.vocabulary.constant:
                node["op"] = len(vocabulary.symbols) + len(self.parameters)
                self.parameters.append(Parameter(float(node["value"]), vary=False))
            elif label in unknowns:
                holes.append(at)
                readable.append(np.isin(vocabulary.inputs, unknowns[label]))
                if parser.parse(text).row["op"].tolist().count(node["op"]) > 1:
                    raise ValueError(f"the unknown {label!r} may stand only once in {text!r}")
            else:
                node["op"] = labels.index(label)
                node["value"] = parameters[label].value if label in parameters else 0.0
        self._holes = np.array(holes, np.int64)
        self._readable = np.array(readable, np.bool_).reshape(-1, len(vocabulary.inputs))
        self._skeleton[holes] = (vocabulary.constant, 1, 1.0)
        self.size = len(self._skeleton) - len(holes)

    def __repr__(self) -> str:
        return f"the template {self._text}"

    def around(self, parts: Genes) -> Genes:
        genes = np.zeros_like(parts)
        genes[:, : len(self._skeleton)] = self._skeleton
        for hole in range(len(self._holes)):
            _put_parts(genes, self._holes[: hole + 1], parts, np.ones(len(genes), np.bool_))
        return genes

    def edit(
        self,
        genes: Genes,
        change: Callable[[Genes], object],
        rng: np.random.Generator | None = None,
    ) -> None:
        holes = np.arange(len(self._holes))
        for hole in holes if rng is None else rng.permutation(holes)[:1]:
            parts = np.zeros(genes.shape, NODE)
            intact = _follow_skeleton(genes, self._skeleton, self._holes)
            _take_parts(genes, self._holes[: hole + 1], parts, intact)
            change(parts)
            _put_parts(genes, self._holes[: hole + 1], parts, intact)

    def admits(self, genes: Genes, formulas: "Formulas") -> NDArray[np.bool_]:
        intact = _follow_skeleton(genes, self._skeleton, self._holes)
        return _read_as_allowed(genes, self._holes, self._readable, intact, formulas.ops)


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
def _put_parts(genes: Nodes, holes: Integers, parts: Nodes, intact: NDArray[np.bool_]) -> None:
    for row in range(len(genes)):
        tree = genes[row]
        if intact[row] and tree[0]["span"] + parts[row, 0]["span"] <= len(tree):
            replace_subtree(tree, _start_of_last(tree, holes), parts[row])


@kernel
def _read_as_allowed(
    genes: Nodes, holes: Integers, readable: NDArray[np.bool_], intact: NDArray[np.bool_], ops: Ops
) -> NDArray[np.bool_]:
    for row in range(len(genes)):
        tree = genes[row]
        for hole in range(len(holes) if intact[row] else 0):
            start = _start_of_last(tree, holes[: hole + 1])
            for index in range(start, start + tree[start]["span"]):
                if tree[index]["op"] < ops.constant:
                    intact[row] &= readable[hole, tree[index]["op"]]
    return intact
