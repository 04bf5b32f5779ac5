"""The fitness of Boolean programs on a table of cases."""

from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gp.engine.pareto import Floats
from gp.engine.utils.frames import masked_as_nan
from gp.engine.warnings import warn
from gp.trees.base import Programs
from gp.trees.evaluation.bitwise import NOT_BOOLEAN, Gates, as_cases, count_hits
from gp.trees.evaluation.evaluator import SlowPrimitiveWarning
from gp.trees.evaluation.fitness import ProgramFitness
from gp.trees.evaluation.inputs import input_table
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from gp.trees.structure import MAX_ARGUMENTS
from gp.trees.symbols import Kind, Symbol, is_number


class TruthTable(ProgramFitness):
    """Scores a program by how many of a table's outputs it gets right."""

    __name__ = "right_outputs"

    def __init__(self, genome: Programs, inputs: ArrayLike, outputs: ArrayLike) -> None:
        super().__init__(genome)
        vocabulary = genome.vocabulary
        cases = input_table("inputs", inputs, vocabulary.inputs)
        self.inputs = _as_truths("inputs", cases, len(vocabulary.inputs))
        self.outputs = _as_truths("outputs", outputs, vocabulary.structure.outputs)
        if len(self.inputs) != len(self.outputs):
            raise ValueError(f"outputs must have {len(self.inputs)} rows, not {len(self.outputs)}")
        self._cases = as_cases(self.inputs, self.outputs)
        tables = list(map(_table_of, vocabulary.symbols))
        self._gates = None
        if None in tables:
            label = vocabulary.symbols[tables.index(None)].label
            message = f"programs run at Python's speed, because {label} is no fixed truth table"
            warn(message, SlowPrimitiveWarning)
        else:
            indices = np.array([symbol.index for symbol in vocabulary.symbols], np.int64)
            words = np.array(tables, np.uint64).view(np.int64)
            self._gates = Gates(vocabulary.kinds, vocabulary.arities, indices, words)
        self.thread_safe = self._gates is not None

    def _made_for(self, genome: Programs) -> Self:
        return type(self)(genome, self.inputs, self.outputs)

    def score_rows(self, rows: Nodes) -> Floats:
        hits = np.full(len(rows), NOT_BOOLEAN)
        if self._gates is not None:
            hits = count_hits(rows, self._gates, self._cases)
        for index in np.flatnonzero(hits == NOT_BOOLEAN):
            [program] = Program.from_rows(self.genome.vocabulary, rows[index : index + 1])
            results = np.array([program(*case) for case in self.inputs.tolist()])
            hits[index] = (results.reshape(self.outputs.shape) == self.outputs).sum()
        return hits.astype(np.float64)


def _as_truths(name: str, values: Any, columns: int) -> NDArray[np.bool_]:
    table = masked_as_nan(values)
    table = table.reshape(-1, 1) if table.ndim == 1 else table
    if table.ndim != 2 or table.shape[1] != columns or len(table) == 0:
        raise ValueError(f"{name} must have rows of {columns}, not the shape {table.shape}")
    if table.dtype != bool and not ((table == 0) | (table == 1)).all():
        raise ValueError(f"{name} must hold only truth values, or 0 and 1")
    return table.astype(bool)


def _table_of(symbol: Symbol) -> int | None:
    """A symbol's truth table as bits; None unless it is a pure Boolean function."""
    if symbol.kind is not Kind.FUNCTION:
        return 0 if is_number(symbol) else None
    if len(symbol.takes) > MAX_ARGUMENTS or not symbol.scalar.pure:
        return None
    table = 0
    for bit, case in enumerate(product((False, True), repeat=len(symbol.takes))):
        try:
            result = symbol.meaning(*case[::-1])
        except Exception:
            return None  # the error is raised when a program meets this case
        if not isinstance(result, int | float | np.bool_) or result not in (0, 1):
            return None
        table |= int(result) << bit
    return table
