"""A formula for each state's rate of change, and the vector of parameters that they share."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gp.dynamics.integrator import VectorField
from gp.engine.genome import Floats, Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import is_number, is_parameter
from gp.trees.nodes import NODE
from gp.trees.structure import children


class System:
    """Each fitted constant is a parameter. A named one is the same in all equations.

    Attributes:
        spaces: What each equation may be.
        rows: The equations, without padding.
        trees: The same in one array.
        slots: By equation and node, the index of the parameter that it holds, or -1.
        values: Of the parameters. Where nodes disagree, that of the equation `leading` counts.
        bounds: A row of their least values, and one of their greatest.
    """

    def __init__(
        self, spaces: Sequence[Formulas], rows: Sequence[Genes] | Genes, leading: int = 0
    ) -> None:
        self.spaces, self.rows = spaces, [row[: row[0]["span"]] for row in rows]
        self.trees = np.zeros((len(rows), max(map(len, self.rows))), NODE)
        self.slots = np.full(self.trees.shape, -1)
        found: dict[object, int] = {}
        parameters: list[tuple[float, float, float]] = []
        for index in np.roll(np.arange(len(rows)), -leading).tolist():
            row, space = self.rows[index], spaces[index]
            self.trees[index, : len(row)] = row
            for node in np.flatnonzero(is_number(row["op"], space.ops)).tolist():
                low, high = space.bounds(row, node)
                if low < high:
                    slot = found.setdefault(self.name(index, node) or (index, node), len(found))
                    self.slots[index, node] = slot
                    parameters[slot:] = parameters[slot:] or [(row["value"][node], low, high)]
        table = np.reshape(parameters, (-1, 3)).T
        self.values, self.bounds = table[0], table[1:]

    def name(self, index: int, node: int) -> str:
        """That of the template's parameter which a node holds, if it holds one."""
        space, op = self.spaces[index], self.rows[index]["op"][node]
        named, names = op - space.ops.first_parameter, space.structure.names
        return names[named] if is_parameter(op, space.ops) and named < len(names) else ""

    @cached_property
    def form(self) -> tuple[bytes, ...]:
        """It is the same for systems that differ only in their constants."""
        return tuple(row["op"].tobytes() for row in self.rows)

    @property
    def is_bounded(self) -> bool:
        return bool((np.abs(self.bounds) < math.inf).any())

    @property
    def has_template(self) -> bool:
        return any(space.structure.size for space in self.spaces)

    def divisors(self, values: Floats, points: Floats) -> Floats:
        """A row for each divisor or base of a negative power: its values at these points."""
        table, found = Dataset(points, points[0], points[0]), []
        for space, tree in zip(self.spaces, self._trees_at(values), strict=True):
            for node, op in enumerate(tree["op"][: tree[0]["span"]].tolist()):
                if op in (space.ops.div, space.ops.pow):
                    left, right = (space.values(each, table) for each in children(tree[node:]))
                    found.append(right if op == space.ops.div else np.where(right < 0, left, 1.0))
        return np.reshape(found, (-1, points.shape[1]))

    def with_row(self, index: int, row: Genes) -> "System":
        return System(self.spaces, [*self.rows[:index], row, *self.rows[index + 1 :]], index)

    def with_values(self, values: Floats) -> "System":
        return System(self.spaces, self._trees_at(values))

    def field(self, values: Floats) -> VectorField:
        """For the integrator, with the parameters at these values."""
        return VectorField(self._trees_at(values), self.slots, len(values))

    def _trees_at(self, values: Floats) -> Genes:
        trees, held = self.trees.copy(), self.slots >= 0
        trees["value"][held] = values[self.slots[held]]
        return trees
