"""How many digits a printed formula needs, to be the model that was fitted."""

import math
from collections.abc import Sequence

import numpy as np

from gp.engine.genome import Floats
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.finishing import tuning
from gp.trees.program import Program

_ALL = 17


def digits_needed(
    program: Program, columns: Sequence[Floats], data: Dataset, formulas: Formulas
) -> int | None:
    """Rounding may change its values on the data's `columns` by a small part of its residuals."""
    row, rows = program.row, slice(None, None, 1 + len(data) // tuning.CHECKED_ROWS)
    table, evaluator = np.array([each[rows] for each in columns]), program.vocabulary.evaluator()
    exact, weights = evaluator.on_table(row, table)[0], data.normalised_weights[rows]
    weights, tolerance = weights / weights.sum(), tuning.VISIBLE_LOG_ODDS**2
    if not formulas.loss.is_likelihood:
        residuals = tuning.VISIBLE_CHANGE**2 * (weights @ (data.target[rows] - exact) ** 2)
        spread = weights @ (exact - weights @ exact) ** 2 or exact[0] ** 2
        tolerance = max(float(residuals), tuning.MIN_VISIBLE**2 * float(spread))
    nodes, rounded = np.flatnonzero(row["op"] == program.vocabulary.constant), row.copy()
    values, structure = row["value"][nodes].tolist(), formulas.structure
    written = [each.value for each in structure.parameters[len(structure.names) :]]
    whole = [*formulas.options.origins.values(), *(each for each in written if each != math.pi)]
    for digits in range(tuning.MIN_DIGITS, _ALL):
        rounded["value"][nodes] = [float(f"{each:.{digits}g}") for each in values]
        keeps_whole = all(float(f"{each:.{digits}g}") == each for each in whole)
        changes = evaluator.on_table(rounded, table)[0] - exact
        if keeps_whole and weights @ changes**2 <= tolerance:
            return digits
    return None
