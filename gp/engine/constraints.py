"""How far individuals are from meeting a problem's constraints."""

import reprlib
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gp.engine.context import Context
from gp.engine.fitness import Evaluator
from gp.engine.genome import Floats, Genes
from gp.engine.scores import Scores


class Constraint(NamedTuple):
    name: str
    evaluator: Evaluator


def violations(constraints: Sequence[Constraint], genes: Genes, context: Context) -> Floats:
    """For each individual, the sum of all that is above 0. NaN violates most."""
    total = np.zeros(len(genes))
    for name, evaluator in constraints if len(genes) else ():
        excesses = _Excesses(f"the constraint {name}", None)
        evaluator.run(genes, excesses, context.untimed())
        total += np.fmin(np.maximum(excesses.table(), 0).sum(axis=1), np.inf)
    return total


class _Excesses(Scores):
    """Numbers as they are, or truth values as 0 for true and 1 for false.

    A mix is refused, since NumPy and Numba make 1 of a True among numbers: the same function, once
    it is made faster, would ask for the opposite.
    """

    _truths: frozenset[bool] = frozenset()
    """Whether the values so far were truth values."""

    def add(self, values: Any) -> None:
        kinds = _are_truths(values)
        super().add(values)
        self._note(kinds)
        if True in kinds:
            self._chunks[-1] = 1 - self._chunks[-1]

    def extend(self, later: Scores) -> None:
        assert isinstance(later, _Excesses)
        self._note(later._truths)
        for chunk in later._chunks:
            super().add(chunk)

    def _note(self, kinds: frozenset[bool]) -> None:
        self._truths |= kinds
        if len(self._truths) > 1:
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


def _are_truths(values: Any) -> frozenset[bool]:
    """True if there are truth values among these, False if there are others."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return frozenset([values.dtype == np.bool_] if values.size else [])
    kinds = set(map(type, values))
    if kinds and all(issubclass(kind, list | tuple) for kind in kinds):
        return _are_truths(list(chain.from_iterable(values)))
    if any(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
        rows = (each if isinstance(each, list | tuple | np.ndarray) else [each] for each in values)
        return frozenset().union(*map(_are_truths, rows))
    return frozenset(kind in (bool, np.bool_) for kind in kinds)
