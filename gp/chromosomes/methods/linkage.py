"""Linkage trees (Thierens 2010): which genes belong together, judging by good individuals."""

import numpy as np

from gp.engine.genome import Floats, Genes, Indices
from primitives.compiler.jit import kernel

_MOST_ROWS = 1000


def linkage_tree(rows: Genes, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """The loci in an order, and groups of them as slices of it, the smallest first.

    A group is a cluster by average linkage. The root is left empty, and so are the parts of a
    cluster whose genes always go together. `rows` holds an individual's alleles on each row.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    n = rows.shape[1]
    if n == 1:
        return np.zeros(1, np.int64), np.zeros((1, 2), np.int64)
    shuffled = rng.permutation(n)  # so that ties fall at random
    merges = linkage(distances(np.ascontiguousarray(rows[-_MOST_ROWS:, shuffled].T)), "average")
    children, order = merges[:, :2].astype(np.int64), leaves_list(merges)
    starts = order.argsort().tolist()
    for first, second in children.tolist():
        starts.append(min(starts[first], starts[second]))
    sizes = np.append(np.ones(n, np.int64), merges[:, 3].astype(np.int64))
    sizes[children[merges[:, 2] < 1e-9]] = sizes[-1] = 0
    groups = np.column_stack((starts, starts + sizes))
    return shuffled[order], groups[np.lexsort((rng.random(len(sizes)), sizes))]


def distances(columns: Genes) -> Floats:
    """For each pair of loci, 1 less their mutual information over their joint entropy."""
    counts, alleles = np.arange(columns.shape[1] + 1), int(columns.max()) + 1
    entropies = np.empty((len(columns), len(columns)))
    _fill_entropies(columns, alleles, counts * np.log(counts.clip(min=1)), entropies)
    first, second = np.triu_indices(len(columns), 1)
    joint, own = entropies[first, second], entropies.diagonal()
    return (2 * joint - own[first] - own[second]).clip(min=0) / np.where(joint > 0, joint, 1)


@kernel
def _fill_entropies(columns: Genes, alleles: int, k_log_k: Floats, entropies: Floats) -> None:
    """The upper triangle of the joint entropies, times the number of rows."""
    rows, counts = columns.shape[1], np.zeros(alleles * alleles, np.int64)
    for first in range(len(columns)):
        for second in range(first, len(columns)):
            for row in range(rows):
                counts[columns[first, row] * alleles + columns[second, row]] += 1
            entropy = k_log_k[rows]
            for place in range(min(rows, len(counts))):  # by cell, or by row if those are fewer
                cell = columns[first, place] * alleles + columns[second, place]
                cell = cell if rows < len(counts) else place
                entropy -= k_log_k[counts[cell]]
                counts[cell] = 0
            entropies[first, second] = entropy
