"""Running a `numba.njit` fitness of one row over a packed population."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numba.core.errors import TypingError

from gp.engine import checks
from gp.engine.fitness import Compiled
from gp.engine.genome import Genes
from gp.engine.pareto import Floats
from primitives.jit import inner


class RowFitness(Compiled):
    """The function sees a copy of each individual, so it cannot harm the population."""

    def __init__(self, function: Any, rows: Callable[[Genes], tuple[Genes, Genes, Any]]) -> None:
        self.function, self._rows = function, rows

    def score(self, genes: Genes) -> Floats:
        table, row, load = self._rows(genes)
        return _loop(self.function, load, row.dtype)(table, row)


@inner
def copy_row(source: Genes, row: Genes) -> None:
    for gene in range(len(row)):
        row[gene] = source[gene]


@lru_cache(maxsize=64)
def _loop(function: Any, load: Any, dtype: np.dtype[Any]) -> Any:
    """The loop is compiled around the function, so that its exceptions pass through."""
    returned = _return_type(function, dtype)
    value_type = np.bool_ if isinstance(returned, numba.types.Boolean) else np.float64

    def numbers(table: Genes, row: Genes) -> Genes:
        values: Genes = np.empty(len(table), value_type)
        for index in range(len(table)):
            load(table[index], row)
            values[index] = function(row)
        return values

    def anything(table: Genes, row: Genes) -> list[Any]:
        values = []
        for index in range(len(table)):
            own_row = np.empty_like(row)  # the value may be a view of it
            load(table[index], own_row)
            values.append(function(own_row))
        return values

    single = isinstance(returned, numba.types.Boolean | numba.types.Integer | numba.types.Float)
    return numba.njit(nogil=True, no_cfunc_wrapper=True)(numbers if single else anything)


def _return_type(function: Any, dtype: np.dtype[Any]) -> Any:
    row = numba.from_dtype(dtype)[::1]
    problem = f"{checks.name_of(function)} must compile for one argument, a 1-D array of {dtype}"
    try:
        signature = function.typingctx.resolve_function_type(numba.typeof(function), (row,), {})
    except (TypingError, TypeError) as error:
        raise TypeError(f"{problem}. Numba says: {error}") from error
    if signature is None:
        raise TypeError(f"{problem}, but takes only {function.signatures}")
    return signature.return_type
