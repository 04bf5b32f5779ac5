"""What users see of a run: each `Generation`, and the `Result`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from deap.tools import Logbook

from gp.display import for_notebook
from gp.engine import checks, pareto
from gp.engine.context import Context
from gp.engine.genome import Floats, Indices
from gp.engine.loop.history import plain
from gp.engine.loop.state import State
from gp.engine.operators import Selection
from gp.engine.population import Population
from gp.engine.problem import Problem, target_costs
from gp.engine.warnings import warn


@dataclass(frozen=True, eq=False, repr=False)
class RunView:
    """A read-only view of a run's state. Individuals are unpacked on first access."""

    problem: Problem
    state: State
    """The run in packed form, as the engine keeps it."""

    @cached_property
    def front(self) -> list[Any]:
        """The Pareto front of all individuals so far; for one objective, just the best."""
        return self._individuals(self.state.front)

    @property
    def best(self) -> Any:
        """The best individual ever scored, which is no solution unless `feasible`.

        With several objectives it is the best on the first, among those that meet the target if
        any do.
        """
        return self.front[self._best_row]

    @property
    def fitness(self) -> Any:
        """The fitness of `best`: a float, or a tuple for several objectives."""
        return plain(self.state.front.values[self._best_row])

    @property
    def violation(self) -> float:
        """How far `best` is from meeting the constraints."""
        return float(self.state.front.violations[0])

    @property
    def feasible(self) -> bool:
        """False if nothing met the constraints; `best` is then the least violating."""
        return self.violation == 0

    @property
    def noise_found(self) -> bool:
        """Whether the fitness proved noisy without `noisy=True`. `fitness` is then a fresh mean."""
        return self.state.noise_found

    @cached_property
    def population(self) -> list[Any]:
        """The latest generation. Each individual has a DEAP `fitness`."""
        return self._individuals(self.state.population)

    @cached_property
    def hall_of_fame(self) -> list[Any]:
        """The best distinct feasible individuals so far, best first, as many as the setting."""
        hall = self.state.hall_of_fame
        return self._individuals(hall) if hall else []

    def hypervolume(self, reference: Sequence[float]) -> float:
        """The volume that `front` dominates, or 0 if it is infeasible. More is better.

        `reference` has a fitness for each objective. A member adds only if it beats all of them.
        """
        weights = self.problem.weights
        if np.shape(reference) != (len(weights),):
            raise ValueError(
                f"reference must have one number for each of {len(weights)} objectives, "
                f"not {reference!r}"
            )
        corner = [checks.real_number("reference", each, -1e300, 1e300) for each in reference]
        costs = self.state.front.costs
        return pareto.hypervolume(costs, np.negative(weights) * corner) if self.feasible else 0.0

    @property
    def evaluations(self) -> int:
        """How many individuals the fitness has scored."""
        return self.state.evaluations

    @property
    def seconds(self) -> float:
        """The time taken, without compilation."""
        return self.state.seconds

    @property
    def _best_row(self) -> int:
        return self.state.front.first_at(target_costs(self.problem)) or 0

    @property
    def _infeasibility(self) -> str:
        """The start of a `repr`, which is empty if `best` is feasible."""
        return "" if self.feasible else f"feasible=False, violation={self.violation:g}, "

    def _individuals(self, population: Population) -> list[Any]:
        """Plain individuals, each with its `fitness`."""
        genome = self.problem.genome
        return genome.with_scores(genome.unpack(population.genes), population)


@dataclass(frozen=True, eq=False, repr=False)
class Result(RunView):
    """The outcome of a run."""

    history: Logbook
    """A row for each generation: `gen`, `evaluations`, `best`, `mean`, the genome's own and the
    user's `statistics`. With constraints, `violation` is the best's."""
    stopped_by: str | None
    """One of "target", "generations", "evaluations", "time", "patience", "converged",
    "callback" and "interrupt"; `None` while a run stepped by hand is still going."""
    settings: Mapping[str, Any]
    """Every setting of `evolve` as it was used, defaults included."""

    @property
    def generations(self) -> int:
        """How many generations followed the initial population."""
        return self.state.generation

    @property
    def seed(self) -> int | None:
        """The seed that repeats this run, also when none was given."""
        return self.settings["seed"]

    def _repr_html_(self) -> str:
        return for_notebook(self)

    def __repr__(self) -> str:
        best = str(self.best)
        shown = best if len(best) <= 200 else best[:197] + "..."
        noise = ", noise_found=True" if self.noise_found else ""
        return (
            f"Result({self._infeasibility}best={shown}, fitness={self.fitness}{noise}, "
            f"evaluations={self.evaluations}, stopped_by={self.stopped_by!r})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Generation(RunView):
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
        """For a step without one set of parents: an epoch of islands, or a re-evaluation."""
        return cls(problem, state, None, np.arange(0), state.population[:0], selection, context)

    @property
    def number(self) -> int:
        """0 for the starting population."""
        return self.state.generation

    @cached_property
    def parents(self) -> list[Any]:
        """Those selected from the generation before. Neighbours were mated.

        Only the genetic algorithm has parents.
        """
        if self._previous is None:
            return []
        self._warn_unless_bred("parents")
        return self._individuals(self._previous[self._parents])

    @cached_property
    def children(self) -> list[Any]:
        """What crossover and mutation made of `parents`, in the same order."""
        return [] if self._previous is None else self._individuals(self._children)

    @cached_property
    def chances(self) -> Floats:
        """The probability that one draw of the next parents selects each member of `population`."""
        self._warn_unless_bred("chances")
        context = replace(self._context, generation=self.number + 1)
        return self._selection.chances(self.state.population, context)

    def _warn_unless_bred(self, attribute: str) -> None:
        if self._previous is not None and not len(self._parents):
            warn(
                f"`{attribute}` belongs to the genetic algorithm, but another method made this "
                "generation. Give method=gp.genetic_algorithm() to run that alone",
                UserWarning,
            )

    def __repr__(self) -> str:
        return (
            f"Generation({self.number}, {self._infeasibility}fitness={self.fitness}, "
            f"evaluations={self.evaluations})"
        )
