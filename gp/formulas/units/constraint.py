"""The constraint that formulas be dimensionally right."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gp.engine.genome import Floats, Genes
from gp.formulas.constraints import Constraint, Mask
from gp.formulas.expression.ops import is_number
from gp.formulas.units.buckingham import DimensionlessGroups
from gp.formulas.units.inference import System, equations_of, rules_of, solve
from gp.formulas.units.parsing import TOLERANCE, Unit, as_rows, unit_text
from gp.formulas.units.starts import right_starts

if TYPE_CHECKING:
    from gp.formulas.dataset import Dataset
    from gp.formulas.expression.genome import Formulas
    from gp.formulas.fitting.objective import Objective


@dataclass(frozen=True)
class Units(Constraint):
    """Bars each formula whose numbers cannot be given units that make it right.

    Even a dimensionless constant may convert between units of one dimension, as from km to m.
    """

    inputs: tuple[Unit, ...]
    target: Unit
    dimensionless_constants: bool = False

    def admits(self, genes: Genes, formulas: "Formulas") -> Mask:
        return solve(genes, self._system(formulas, self._table), formulas.ops)[0] < 0

    def penalised(self, genes: Genes, losses: Floats, objective: "Objective") -> Floats:
        """Fitting an exponent changes a unit."""
        wrong = losses < math.inf
        wrong[wrong] = ~self.admits(genes[wrong], objective.formulas)
        return np.where(wrong, math.inf, losses)

    def starts(self, formulas: "Formulas", data: "Dataset") -> Genes:
        return right_starts(formulas, self._system(formulas, self._table))

    def substitution(
        self, formulas: "Formulas", data: "Dataset", rng: np.random.Generator
    ) -> DimensionlessGroups | None:
        if not (self.dimensionless_constants and formulas.is_free):
            return None
        if len(formulas.options.constraints) > 1 and rng.random() < 0.5:
            return None  # the others are stated in the inputs, and cannot guide a search in groups
        return DimensionlessGroups.drawn(formulas, self._table, data, rng)

    def of_constants(self, row: Genes, formulas: "Formulas") -> list[str]:
        """The unit of each number in a formula, from the left. A pure number's is empty."""
        symbols, powers = as_rows([each.symbols for each in (self.target, *self.inputs)])
        system = self._system(formulas, np.hstack((self._table, np.roll(powers, -1, axis=0))))
        left, right, columns, _ = equations_of(row, system, formulas.ops)
        np.fill_diagonal(left, 1.0)  # a number that no equation speaks of is a pure one
        numbers = columns[is_number(row["op"][: len(columns)], formulas.ops)]
        physical, written = np.hsplit(np.linalg.solve(left, right)[numbers], [len(self._table.T)])
        is_pure = (abs(physical) < TOLERANCE).all(axis=1, keepdims=True)  # as J/N/m is
        return [unit_text(symbols, each) for each in written * ~is_pure]

    @cached_property
    def _table(self) -> Floats:
        """A row for each input and a last for the target: its dimensions, then its log scale."""
        units = *self.inputs, self.target
        dimensions = as_rows([each.dimensions for each in units])[1]
        return np.column_stack((dimensions, [each.log_scale for each in units]))

    def _system(self, formulas: "Formulas", units: Floats) -> System:
        rules, named = formulas.vocabulary.cached(rules_of), len(formulas.structure.names)
        return System(units, len(self._table.T) - 1, rules, named, self.dimensionless_constants)


def units_by_node(row: Genes, formulas: "Formulas") -> dict[int, str]:
    """The unit of each number, if the search was given units."""
    for constraint in formulas.options.constraints:
        if isinstance(constraint, Units):
            nodes = np.flatnonzero(is_number(row["op"][: row[0]["span"]], formulas.ops)).tolist()
            return dict(zip(nodes, constraint.of_constants(row, formulas), strict=True))
    return {}
