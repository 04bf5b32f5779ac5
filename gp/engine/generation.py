"""One generation, as a callback or a loop over an `Evolution` sees it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.operators import Selection
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.result import Standing
from gp.engine.state import State


@dataclass(frozen=True, eq=False, repr=False)
class Generation(Standing):
    """One generation, as a callback or a loop over an `Evolution` gets it."""

    _previous: Population | None
    _parents: Indices
    _children: Population
    _selection: Selection
    _context: Context

    @classmethod
    def without_parents(
        cls, problem: Problem, state: State, selection: Selection, context: Context
    ) -> "Generation":
        """For a step in which no one population bred."""
        return cls(problem, state, None, np.arange(0), state.population[:0], selection, context)

    @property
    def number(self) -> int:
        """0 for the starting population."""
        return self.state.generation

    @cached_property
    def parents(self) -> list[Any]:
        """Those selected from the generation before. Neighbours were mated."""
        if self._previous is None:
            return []
        return self._individuals(self._previous[self._parents])

    @cached_property
    def children(self) -> list[Any]:
        """What crossover and mutation made of `parents`, in the same order."""
        return [] if self._previous is None else self._individuals(self._children)

    @cached_property
    def chances(self) -> Floats:
        """The chance of each member of `population` in one draw of the next parents."""
        context = replace(self._context, generation=self.number + 1)
        return self._selection.chances(self.state.population, context)

    def __repr__(self) -> str:
        return (
            f"Generation({self.number}, {self._infeasibility}fitness={self.fitness}, "
            f"evaluations={self.evaluations})"
        )
