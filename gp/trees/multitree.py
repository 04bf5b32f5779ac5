"""Multi-tree genomes: individuals made of several trees."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Genes, Indices
from gp.trees.base import TreeBatch, TreeGenome
from gp.trees.genome import Trees, differ
from gp.trees.nodes import NODE, Nodes
from gp.trees.program import Program


class MultiTree(TreeGenome):
    """A genome whose genes have an axis for individuals, one for their trees and one for nodes."""

    def sizes(self, genes: Genes) -> Indices:
        return genes["span"][:, :, 0].sum(axis=1)

    def changed(self, children: Genes, genes: Genes, parents: Indices) -> Any:
        count = genes.shape[1]
        parent_trees = (parents[:, None] * count + np.arange(count)).ravel()
        changed = differ(tree_rows(children), tree_rows(genes), parent_trees)
        return changed.reshape(-1, count).any(axis=1)

    def statistics(self, genes: Genes) -> dict[str, float]:
        sample = genes[:: max(1, len(genes) // 64)]
        diversity = len(set(self.keys(sample))) / len(sample)
        return {"size": float(self.sizes(genes).mean()), "diversity": diversity}


def tree_rows(genes: Genes) -> Nodes:
    """A view with a row for each tree."""
    return genes.reshape(-1, genes.shape[2])


class Forest(MultiTree):
    """Individuals that are lists of programs, one from each of the given `Trees`.

    A crossover or a mutation works on one position in the list, chosen at random.
    """

    def __init__(self, trees: Sequence[Trees]) -> None:
        if (
            not isinstance(trees, Sequence)
            or not trees
            or not all(isinstance(each, Trees) for each in trees)
        ):
            raise TypeError(f"trees must be a list of gp.Trees, not {trees!r}")
        self.trees = list(trees)

    def __repr__(self) -> str:
        return f"Forest({self.trees!r})"

    def create(self, count: int, context: Context) -> Genes:
        # Shuffled, or all the trees of an individual would start with the same depth.
        return _stacked([context.rng.permutation(t.create(count, context)) for t in self.trees])

    def pack(self, individuals: Sequence[Any]) -> Genes:
        return _stacked([trees.pack(column) for trees, column in self._columns(individuals)])

    def pack_to_score(self, individuals: Sequence[Any]) -> Genes:
        return _stacked([t.pack_to_score(column) for t, column in self._columns(individuals)])

    def unpack(self, genes: Genes) -> list[list[Program]]:
        columns = [trees.unpack(genes[:, index]) for index, trees in enumerate(self.trees)]
        return list(map(list, zip(*columns, strict=True)))

    def _pairs_to_cross(
        self, genes: Genes, families: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        for trees, chosen in self._chosen(families, context):
            yield from trees._pairs_to_cross(tree_rows(genes), chosen, context)

    def _trees_to_mutate(
        self, genes: Genes, rows: Indices, context: Context
    ) -> Iterator[TreeBatch]:
        for trees, chosen in self._chosen(rows, context):
            yield from trees._trees_to_mutate(tree_rows(genes), chosen, context)

    def _chosen(self, rows: Indices, context: Context) -> Iterator[tuple[Trees, Indices]]:
        drawn = context.rng.integers(len(self.trees), size=len(rows))
        for index, trees in enumerate(self.trees):
            yield trees, rows[drawn == index] * len(self.trees) + index

    def _columns(self, individuals: Sequence[Any]) -> Iterator[tuple[Trees, list[Any]]]:
        for each in individuals:
            if (
                not isinstance(each, list | tuple)
                or isinstance(each, Program)
                or len(each) != len(self.trees)
            ):
                raise TypeError(
                    f"an individual must be a list of {len(self.trees)} programs, not {each!r}"
                )
        for index, trees in enumerate(self.trees):
            yield trees, [each[index] for each in individuals]


def _stacked(columns: list[Nodes]) -> Genes:
    genes = np.zeros((len(columns[0]), len(columns), max(c.shape[1] for c in columns)), NODE)
    for index, column in enumerate(columns):
        genes[:, index, : column.shape[1]] = column
    return genes
