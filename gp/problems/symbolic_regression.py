"""Plain symbolic regression: the mean squared error of trees as they stand."""

from typing import Any, Self

import numpy as np
from deap.gp import PrimitiveSetTyped
from numpy.typing import ArrayLike

from gp.engine.genome import Floats
from gp.engine.problem import Problem
from gp.engine.utils.frames import masked_as_nan
from gp.formulas.table import as_columns, require_finite, require_resolved
from gp.trees.base import Programs, Representation
from gp.trees.evaluation.calling.general import case_by_case
from gp.trees.evaluation.evaluator import addresses_of
from gp.trees.evaluation.fitness import ProgramFitness
from gp.trees.evaluation.inputs import genome_for_table, input_table
from gp.trees.evaluation.squared_errors import mean_squared_errors
from gp.trees.genome import Trees
from gp.trees.nodes import Nodes
from primitives.compiler.loops import InexactInteger
from primitives.scalar_function import coerce


class MeanSquaredError(ProgramFitness):
    """Scores trees on a table. A tree with any result that is not finite scores infinity."""

    __name__ = "mean_squared_error"

    def __init__(self, genome: Programs, X: ArrayLike, y: ArrayLike) -> None:
        super().__init__(genome)
        vocabulary, names = genome.vocabulary, genome.vocabulary.inputs
        if vocabulary.structure.outputs > 1:
            raise ValueError("regression needs programs with one output")
        if vocabulary.arrays:
            raise TypeError(
                "regression takes one row at a time: for np.ndarray, use problems.signal"
            )
        table, target = input_table("X", X, names), masked_as_nan(y)
        target = target[:, 0] if target.shape[1:] == (1,) else target
        if target.shape != (len(table),):
            raise ValueError(
                f"y must have a value for each of {len(table)} rows, not the shape {target.shape}"
            )
        for name, values in zip([*names, "y"], [*table.T, target], strict=True):
            if values.dtype.kind in "cmM":  # NumPy would convert them, and lose their meaning
                raise TypeError(f"column {name!r} must hold real numbers, not {values.dtype}")
            require_resolved(values, f"column {name!r}")
        single = table.dtype == np.float32 and int not in vocabulary.types
        self._dtype = np.float32 if single else np.float64
        self._columns = as_columns(table, names, self._dtype)
        require_finite(target.astype(np.float64), "y")
        [self._target] = as_columns(target.reshape(-1, 1), ["y"], self._dtype)
        self._addresses = addresses_of(self._columns)
        self._evaluator = vocabulary.evaluator(self._dtype) if vocabulary.tiled else None
        for column, symbol in zip(self._columns, vocabulary.symbols, strict=False):
            if symbol.gives in (int, bool) and (column != column.astype(symbol.gives)).any():
                raise ValueError(
                    f"column {symbol.label!r} must hold {symbol.gives.__name__} values"
                )

    def __reduce__(self) -> tuple[Any, ...]:
        return MeanSquaredError, (self.genome, self._columns.T, self._target)

    def _made_for(self, genome: Programs) -> Self:
        return type(self)(genome, self._columns.T, self._target)

    @property
    def thread_safe(self) -> bool:  # type: ignore[override]
        if self._evaluator is not None:
            self._evaluator.refresh()
        return self._evaluator is not None and self._evaluator.compiled

    def score_rows(self, rows: Nodes) -> Floats:
        if self._evaluator is None:
            return np.array(list(map(self._score_in_python, rows)))
        try:
            return mean_squared_errors(self._evaluator, rows, self._addresses, self._target)
        except InexactInteger:
            if len(rows) == 1:
                return np.array([self._score_in_python(rows[0])])
        return np.concatenate(list(map(self.score_rows, np.array_split(rows, 2))))

    def _score_in_python(self, row: Nodes) -> float:
        results = case_by_case(
            row[: row[0]["span"]], self.genome.vocabulary, self._columns.T.tolist()
        )
        with np.errstate(all="ignore"):
            error = np.mean(
                (np.array([coerce(float, each) for each in results]) - self._target) ** 2
            )
        return float(error) if error < np.inf else np.inf


def regression(
    pset: PrimitiveSetTyped | Programs,
    X: ArrayLike,
    y: ArrayLike,
    *,
    genome: Representation = Trees,
    target: float | None = None,
    max_size: int = 64,
    max_depth: int = 17,
) -> Problem:
    """Find the program with the least mean squared error on a table.

    Constants are not fitted: `gp.SymbolicRegressor` does that and much more.

    Args:
        pset: A primitive set, ours or plain DEAP's, or a genome of programs with its own limits.
        X: A column for each input; a data frame's are found by name. Float32 is computed in
            float32, and any other type in float64.
        y: The wanted result on each row.
        genome: Another genome of programs, or a class that makes one from `pset`, such as
            `gp.Cartesian`.
        target: An error to stop at.
        max_size: The most nodes, if the genome is the default one.
        max_depth: The most levels below the root, likewise.
    """
    if genome is Trees:
        genome = pset if isinstance(pset, Programs) else Trees(pset, max_size, max_depth)
    made = genome_for_table(pset, genome)
    return Problem(made, MeanSquaredError(made, X, y), "min", target, name="Symbolic regression")
