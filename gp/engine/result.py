"""What a run hands back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from deap.tools import Logbook

from gp.display import for_notebook
from gp.engine.history import plain
from gp.engine.population import Population
from gp.engine.problem import Problem, target_costs
from gp.engine.state import State


@dataclass(frozen=True, eq=False, repr=False)
class Standing:
    """Where a run stands. Individuals are unpacked only when they are looked at."""

    problem: Problem
    state: State
    """The run in packed form, as the engine keeps it."""

    @cached_property
    def front(self) -> list[Any]:
        """The individuals that none ever dominated; for one objective, just the best."""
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
        return self.state.meeting(target_costs(self.problem)) or 0

    @property
    def _infeasibility(self) -> str:
        """How a `repr` starts."""
        return "" if self.feasible else f"feasible=False, violation={self.violation:g}, "

    def _individuals(self, population: Population) -> list[Any]:
        """Plain individuals, each with its `fitness`."""
        genome = self.problem.genome
        return genome.with_scores(genome.unpack(population.genes), population)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Standing):
    """The outcome of a run."""

    history: Logbook
    """A row for each generation: `gen`, `evaluations`, `best`, `mean` and the genome's own.
    With constraints, `violation` is the best's."""
    stopped_by: str | None
    """One of "target", "generations", "evaluations", "time", "patience", "converged",
    "callback" and "interrupt"; `None` while a run stepped by hand is still going."""
    settings: Mapping[str, Any]
    """Every setting of `evolve` as it was used, defaults included."""

    @property
    def generations(self) -> int:
        """How many followed the starting one."""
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
