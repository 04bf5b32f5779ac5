"""How many digits a printed formula needs, to be the model that was fitted."""

import numpy as np

from gp.engine.genome import Genes
from gp.formulas.dataset import Dataset
from gp.formulas.expression.genome import Formulas
from gp.formulas.expression.ops import is_number
from gp.formulas.finishing import tuning

_ALL = 17


def digits_needed(row: Genes, formulas: Formulas, data: Dataset) -> int | None:
    """Rounding may change its values on these rows by a small part of its residuals."""
    weights, exact = data.normalised_weights, formulas.values(row, data)
    tolerance = tuning.VISIBLE_LOG_ODDS**2
    if not formulas.loss.is_likelihood:
        residuals = tuning.VISIBLE_CHANGE**2 * (weights @ (data.target - exact) ** 2)
        spread = weights @ (exact - weights @ exact) ** 2 or exact[0] ** 2
        tolerance = max(float(residuals), tuning.MIN_VISIBLE**2 * float(spread))
    nodes, rounded = np.flatnonzero(is_number(row["op"], formulas.ops)), row.copy()
    for digits in range(tuning.MIN_DIGITS, _ALL):
        rounded["value"][nodes] = [float(f"{each:.{digits}g}") for each in row["value"][nodes]]
        origins = formulas.options.origins.values()
        has_origins = all(float(f"{each:.{digits}g}") == each for each in origins)
        if has_origins and weights @ (formulas.values(rounded, data) - exact) ** 2 <= tolerance:
            return digits
    return None
