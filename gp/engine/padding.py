"""Rows that end in zeros. Only children need that room to grow, so populations do without it."""

from collections.abc import Sequence

import numpy as np

from gp.engine.genome import Genes, Genome, Indices


class Bench:
    """Where children are varied: parents' rows are copied onto it, and the children off it."""

    def __init__(self, genome: Genome, trimming: bool) -> None:
        self._genome, self._width = genome, genome.full_width if trimming else None
        self._rows: Genes = np.empty(0)

    def copies(self, genes: Genes, parents: Indices) -> Genes:
        """`genes[parents]` at their full width. They last until the next call."""
        chosen = genes.take(parents, axis=0)
        if self._width is None:
            return chosen
        if len(self._rows) != len(chosen):
            self._rows = np.zeros((*chosen.shape[:-1], self._width), chosen.dtype)
        rows, width = opaque(self._rows), chosen.shape[-1]
        rows[..., width : self._genome.used_width(self._rows)].view(np.uint8)[:] = 0
        rows[..., :width] = opaque(chosen)
        return self._rows

    def kept(self, genes: Genes) -> Genes:
        """These rows as a population keeps them."""
        if self._width is None:
            return genes
        return opaque(genes)[..., : self._genome.used_width(genes)].copy().view(genes.dtype)


def joined_genes(parts: Sequence[Genes]) -> Genes:
    """One array of all these rows, as wide as the widest."""
    first = parts[0]
    if all(part.shape[1:] == first.shape[1:] for part in parts):
        if first.dtype.names is None or any(part.dtype != first.dtype for part in parts):
            return np.concatenate(parts)
        return np.concatenate(list(map(opaque, parts))).view(first.dtype)
    width, start = max(part.shape[-1] for part in parts), 0
    genes = np.zeros((sum(map(len, parts)), *first.shape[1:-1], width), first.dtype)
    for part in parts:
        opaque(genes)[start : start + len(part), ..., : part.shape[-1]] = opaque(part)
        start += len(part)
    return genes


def opaque(genes: Genes) -> Genes:
    """A view of records as plain bytes, which NumPy would otherwise copy field by field."""
    kind = genes.dtype
    return genes if kind.names is None or kind.hasobject else genes.view(f"V{kind.itemsize}")
