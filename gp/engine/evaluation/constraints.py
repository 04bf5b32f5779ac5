"""How far individuals are from meeting a problem's constraints."""

import reprlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.evaluation.fitness import Scorer
from gp.engine.evaluation.mixed_arrays import bool_flags, cast_bool_columns
from gp.engine.evaluation.scores import Scores
from gp.engine.genome import Floats, Genes, Genome


class Constraint(NamedTuple):
    name: str
    scorer: Scorer


def violations(constraints: Sequence[Constraint], genes: Genes, context: Context) -> Floats:
    """For each individual, the sum of its positive constraint values. NaN counts as infinite."""
    total = np.zeros(len(genes))
    for name, scorer in constraints if len(genes) else ():
        values = ConstraintScores(f"the constraint {name}", None)
        scorer.run(genes, values, context.untimed())
        if context.generation == 0 and context.seed is not None:  # a run's most varied individuals
            values.refuse_cast_bools(scorer, genes, context.genome)
        total += np.fmin(np.maximum(values.table(), 0).sum(axis=1), np.inf)
    return total


class ConstraintScores(Scores):
    """Numbers as they are, or truth values as 0 for true and 1 for false.

    A mix is refused, since NumPy and Numba make 1 of a True among numbers: the same function, once
    it is made faster, would ask for the opposite.
    """

    truths: frozenset[bool] = frozenset()
    """Whether the values so far were truth values."""

    def add(self, values: Any) -> None:
        kinds = bool_flags(values)
        super().add(values)
        self._check_kinds(kinds)
        if True in kinds:
            self._chunks[-1] = 1 - self._chunks[-1]

    def extend(self, later: Scores) -> None:
        assert isinstance(later, ConstraintScores)
        self._check_kinds(later.truths)
        for chunk in later._chunks:
            super().add(chunk)

    def refuse_cast_bools(self, scorer: Scorer, genes: Genes, genome: Genome) -> None:
        if True in self.truths:
            return
        if places := cast_bool_columns(scorer, self.table(), genes, genome):
            raise TypeError(
                f"{self.label} puts both truth values and numbers in one array: it has "
                f"only 0 or 1 at {reprlib.repr(places)}. There True becomes 1, which breaks a "
                "constraint. Give such a rule a function of its own, constraints=[first, second], "
                "or write it as a number, as in np.array([weight - 30, 0 if x > 2 else 1])"
            )

    def _check_kinds(self, kinds: frozenset[bool]) -> None:
        self.truths |= kinds
        if len(self.truths) > 1:
            raise TypeError(
                f"{self.label} returned both truth values and numbers. True meets a constraint "
                "but 1 breaks it, so use numbers alone (0 if a rule holds, else 1), or give each "
                "kind a function of its own: constraints=[first, second]"
            )

    def _as_row(self, value: Any) -> Floats:
        listed = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
        if listed and (len(value) == 0 or self.width not in (None, len(value))):
            earlier = f", but {self.width} for an earlier one" if self.width else ""
            raise ValueError(
                f"{self.label} returned {len(value)} values for one individual{earlier}: "
                f"{reprlib.repr(value)}. It must return as many for each, and at least one. "
                "If it lists what is broken, return their count or their sum"
            )
        return super()._as_row(value)
