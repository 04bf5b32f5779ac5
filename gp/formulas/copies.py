"""Rows that are mere copies, which are no further evidence for a formula.

Real replicates differ in their noise. If none does, the rows were copied or have no noise, and a
formula through each of them would seem to be confirmed many times over.
"""

from dataclasses import replace

import numpy as np

from gp.formulas.dataset import Dataset, relative
from gp.trees.nodes import Integers

_DISTINCT = 0.75  # of the rows; with fewer copies, the evidence is hardly overstated


def without_copies(data: Dataset) -> tuple[Dataset, Integers] | None:
    """Each row once with the weight of its copies, and for each row its place among those."""
    most = _DISTINCT * len(data)
    if data.groups is not None or data.sigma is not None:
        return None
    if np.count_nonzero(np.diff(np.sort(data.target))) >= most:  # which settles most tables
        return None
    places, has_gaps = np.zeros(len(data), np.int64), False
    for column in data.columns:
        levels, codes = np.unique(column, return_inverse=True)
        _, first, places = np.unique(places * len(data) + codes, True, True)
        if len(first) > most:
            return None
        has_gaps |= len(levels) > 2
    # Where all inputs are labels or switches, a formula through every row is the right answer.
    if not has_gaps or (data.target != data.target[first][places]).any():
        return None
    weights = np.bincount(places, data.weights).astype(float)
    return replace(data[first], weights=relative(weights)), places
