"""How often each mutation is made, after SymbolicRegression.jl's `MutationWeights`."""

from collections.abc import Mapping
from typing import NamedTuple

from gp.engine import checks
from gp.engine.genome import Genes, Indices
from gp.formulas.expression.ops import ABSENT
from gp.formulas.mutation.graft import graft
from gp.formulas.mutation.rearrange import rearrange
from gp.formulas.mutation.reshape import reshape
from gp.formulas.mutation.terms import FormulaMutation, Material
from gp.trees.nodes import Integers, Nodes


class MutationWeights(NamedTuple):
    shares: Mapping[FormulaMutation, float]
    """Of the children. Those that are left over stay as crossover made them."""
    exponents: float
    """Of those that are not rearranged, the share whose exponents are fitted afterwards."""
    kinks: bool = False
    """Whether `min` and `max` are drawn too. Few laws have them, and they slow the search."""

    def with_more(self, others: Mapping[FormulaMutation, float]) -> "MutationWeights":
        """The others get their shares, and these give way in proportion."""
        if not 0 <= (rest := 1 - sum(others.values())) <= 1:
            raise ValueError(f"the shares of mutations must add up to at most 1, not {1 - rest}")
        own = {mutation: share * rest for mutation, share in self.shares.items()}
        return self._replace(shares=own | {_checked(each): share for each, share in others.items()})


def _checked(mutation: FormulaMutation) -> FormulaMutation:
    """The kernels check nothing, so a malformed child of a new mutation must not reach them."""

    def checked(genes: Genes, rows: Indices, material: Material) -> None:
        parents, arities = genes[rows], material.data.op_table["arity"]
        mutation(genes, rows, material)
        for row, parent in zip(rows, parents, strict=True):
            tree = genes[row, : max(genes[row, 0]["span"], 0)]
            if (tree["op"] == ABSENT).any():  # it needs a function that the set lacks
                genes[row] = parent
            elif not _is_tree(tree, arities[: material.formulas.ops.raised + 1]):
                raise ValueError(f"{checks.name_of(mutation)} made a malformed tree: {tree}")

    return checked


def _is_tree(tree: Nodes, arities: Integers) -> bool:
    if not (len(tree) and 0 <= tree["op"].min() <= tree["op"].max() < len(arities)):
        return False
    spans: list[int] = []
    for op, span, _ in tree[::-1].tolist():
        first = len(spans) - arities[op]
        if first < 0 or span != 1 + sum(spans[first:]):
            return False
        spans[first:] = [span]
    return spans == [len(tree)]


FOR_LAWS = MutationWeights({graft: 0.18, reshape: 0.66, rearrange: 0.1}, exponents=0.4)
"""A law's form is found by blind changes, and its powers by fitting them."""
FOR_TRANSFORMS = FOR_LAWS._replace(exponents=0.25)
"""Most of these episodes come to nothing, so they should be quick."""
FOR_LONG_LAWS = MutationWeights({graft: 0.3, reshape: 0.55, rearrange: 0.1}, exponents=0.08)
"""A long formula's exponents are slow to fit."""
FOR_SHORTENING = MutationWeights({graft: 0.0, reshape: 0.35, rearrange: 0.6}, exponents=0.5)
"""An exact formula leaves no residuals for a graft to explain."""
FOR_NOISE = MutationWeights(
    {graft: 0.35, reshape: 0.45, rearrange: 0.12}, exponents=0.05, kinks=True
)
"""In a noisy table most gains come from one more term."""
