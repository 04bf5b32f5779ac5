"""Running a `numba.njit` fitness of one row over a packed population."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np

from gp.engine import checks
from gp.engine.evaluation.fitness import Compiled, CompileError
from gp.engine.genome import Floats, Genes
from primitives.compiler.inference import return_type, shape_of
from primitives.compiler.jit import inner

Load = Callable[[Genes, Genes], None]
"""A compiled function that writes the genes of a table's row to the start of an array."""

_CACHE_LINE = 8  # in 64-bit numbers
_PADDING = 64  # so that a `Load` of bits may write out the whole of the last word


@inner
def copy_row(source: Genes, buffer: Genes) -> None:
    for gene in range(len(source)):
        buffer[gene] = source[gene]


class RowFitness(Compiled):
    """The function sees a copy of each individual, so it cannot harm the population."""

    def __init__(
        self,
        function: Any,
        table_of: Callable[[Genes], Genes],
        expansion: tuple[Load, int] | None = None,
    ) -> None:
        """`table_of` gives the rows. An `expansion` unpacks each into that many int64 genes."""
        self.function, self._table_of, self._expansion = function, table_of, expansion

    def score(self, genes: Genes) -> Floats:
        table = np.ascontiguousarray(self._table_of(genes))
        load, length = self._expansion or (copy_row, table.shape[1])
        buffer = np.empty(
            length + _CACHE_LINE + _PADDING, np.int64 if self._expansion else table.dtype
        )
        return _loop(self.function, load, buffer.dtype)(table, buffer, length)


@lru_cache(maxsize=64)
def _loop(function: Any, load: Load, dtype: np.dtype[Any]) -> Any:
    """The loop is compiled around the function, so that its exceptions pass through."""
    returned = _return_type(function, dtype)
    value_type = np.bool_ if isinstance(returned, numba.types.Boolean) else np.float64

    def scalar_loop(table: Genes, buffer: Genes, length: int) -> Genes:
        # Vectors that straddle cache lines would cost a quick fitness a third of its speed.
        buffer = buffer[-(np.int64(buffer.ctypes.data) >> 3) % _CACHE_LINE :]
        row = buffer[:length]
        values: Genes = np.empty(len(table), value_type)
        for index in range(len(table)):
            load(table[index], buffer)
            values[index] = function(row)
        return values

    def general_loop(table: Genes, buffer: Genes, length: int) -> list[Any]:
        values = []
        for index in range(len(table)):
            own_buffer = np.empty_like(buffer)  # the value may be a view of it
            load(table[index], own_buffer)
            values.append(function(own_buffer[:length]))
        return values

    scalar = shape_of(returned) == ()
    return numba.njit(nogil=True, no_cfunc_wrapper=True)(scalar_loop if scalar else general_loop)


def _return_type(function: Any, dtype: np.dtype[Any]) -> Any:
    row = numba.from_dtype(dtype)[::1]
    problem = f"{checks.name_of(function)} must compile for one argument, a 1-D array of {dtype}"
    try:
        returned = return_type(function, row)
    except Exception as error:  # Numba's errors share no base class
        raise CompileError(
            f"{problem}. Leave out numba.njit to run it as plain Python, or keep to numbers, NumPy "
            f"arrays (no global list or dict) and other njit functions. Numba says: {error}"
        ) from None
    if returned is None:
        raise CompileError(f"{problem}, but takes only {function.signatures}")
    return returned
