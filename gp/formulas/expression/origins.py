"""Inputs that lie far from 0, as Unix times do. The search sees them from an origin nearby.

Else every function of one is nearly a straight line, and the fit is ill conditioned.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gp.formulas.dataset import Dataset
from gp.formulas.expression.building import Builder
from gp.formulas.expression.ops import is_number
from gp.formulas.result import Constant
from gp.trees.nodes import Nodes

if TYPE_CHECKING:
    from gp.formulas.expression.genome import Formulas

_FAR = 8  # times an input's range, as for two centuries of years


def origins_of(data: Dataset) -> dict[int, float]:
    """A round number just below the values of each input that needs an origin."""
    origins = {}
    for index, (low, high) in enumerate(np.hstack(data.extremes).tolist()):
        if 0 < _FAR * (high - low) < min(abs(low), abs(high)):
            place = math.floor(math.log10(high - low))
            origins[index] = float(f"{math.floor(low / 10.0**place)}e{place}")
    return origins


class Origins:
    def __init__(self, origins: Mapping[int, float], build: Builder) -> None:
        self._origins, self._build = origins, build

    def __bool__(self) -> bool:
        return bool(self._origins)

    def extra_nodes(self, genes: Nodes) -> np.ndarray:
        """How many more each formula has once it is `written_out`."""
        used = np.arange(genes.shape[1]) < genes["span"][:, :1]
        return 2 * (used & np.isin(genes["op"], list(self._origins))).sum(axis=1)

    def shifted(self, data: Dataset) -> Dataset:
        if not self:
            return data
        shifted = data[slice(None)]
        for index, origin in self._origins.items():
            shifted.columns[index] -= origin
        return replace(data, columns=shifted.columns)

    def read_in(self, tree: Nodes) -> Nodes:
        """A formula of the user's inputs, as one of the shifted inputs."""
        return self._substituted(tree, -1)

    def written_out(self, tree: Nodes) -> Nodes:
        """The reverse."""
        return self._substituted(tree, 1)

    def with_origins(self, tree: Nodes, constants: tuple[Constant, ...]) -> tuple[Constant, ...]:
        """The constants of a formula once it is `written_out`. An origin is exact."""
        ops, given, listed = self._build.ops, iter(constants), []
        for op in tree["op"][: tree[0]["span"]].tolist():
            if is_number(op, ops):
                listed.append(next(given))
            elif op in self._origins:
                [*_, (_, _, value)] = self.written_out(self._build.input(op)).tolist()
                listed.append(Constant(value, 0.0, snapped=True))
        return tuple(listed)

    def cancelled(self, tree: Nodes, formulas: "Formulas") -> Nodes | None:
        """An exact law in the inputs themselves, if it only adds their origins back."""
        drafts = formulas.simplified(formulas.freed(formulas.padded([self.written_out(tree)])))
        count = formulas.constants_in(formulas.freed(tree[None])[0])
        return next((each for each in drafts if formulas.constants_in(each) < count), None)

    def _substituted(self, tree: Nodes, sign: int) -> Nodes:
        tree = tree[: tree[0]["span"]]
        is_shifted = np.isin(tree["op"], list(self._origins))
        before = np.append(0, np.cumsum(is_shifted))
        grown, starts = tree.copy(), np.arange(len(tree))
        grown["span"] += 2 * (before[starts + tree["span"]] - before[starts])
        grown = grown.repeat(1 + 2 * is_shifted)
        for at in np.flatnonzero(is_shifted).tolist():
            op, start = int(tree[at]["op"]), at + 2 * before[at]
            origin = sign * self._origins[op]
            grown[start : start + 3] = self._build.shifted(self._build.input(op), origin)
        return grown
