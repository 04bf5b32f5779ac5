"""What is to be solved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gp.engine import checks
from gp.engine.context import Context
from gp.engine.fitness import Scores, evaluator_for
from gp.engine.genome import Genes, Genome
from gp.engine.individuals import Fitness, with_fitness
from gp.engine.noise import Instance, noise_parameters, validation_instances
from gp.engine.operators import EachIndividual, Mutation, weights_of
from gp.engine.pareto import Floats
from gp.engine.population import Population

if TYPE_CHECKING:
    from gp.engine.settings import Settings

Improver = Mutation | Callable[[Any], Any]


class Problem:
    """A genome, a fitness and the direction in which it is better.

    Args:
        genome: What individuals look like, such as `Bits(100)` or `Trees(pset)`.
        fitness: A function of one individual, a `gp.batch` or a `numba.njit` function.
            `None` if the scores will come through `Evolution.tell`.
        direction: "min" or "max", or a tuple of them for several objectives.
        target: A fitness that is good enough to stop at. For several objectives a tuple, with
            `None` for those that may be anything.
        constraints: A function, in any form a fitness takes, that returns one or several
            numbers that must be at most 0, or truth values that must be true.
        repair: A function from an individual to a valid one, applied to every new individual.
        local_search: A function from an individual to a better one, applied after `repair`.
        learning: "lamarckian" keeps the genes that `local_search` found, "baldwinian" only
            their fitness.
        cache: Never score the same individual twice.
        noisy: The fitness differs from one call to the next. Survivors are then scored again,
            and the best is chosen by `validation`. A fitness with a parameter named `rng` gets a
            NumPy generator that starts alike for a whole generation, and one with a parameter
            named `generation` gets its number.
        validation: For a noisy problem, on how many fixed instances each generation's leader is
            judged, or a fitness that judges it.
        on_error: "raise" stops the run when the fitness raises, "last" ranks that individual last.
        name: A title for reports.
        view: A function from the best individual to plain data that a report can draw.
        defaults: Settings of `evolve` that suit this problem better than the genome's own.
    """

    def __init__(
        self,
        genome: Genome,
        fitness: Any,
        direction: str | Sequence[str],
        target: float | Sequence[float | None] | None = None,
        *,
        constraints: Any = None,
        repair: Improver | None = None,
        local_search: Improver | None = None,
        learning: str = "lamarckian",
        cache: bool = False,
        noisy: bool = False,
        validation: Any = 10,
        on_error: str = "raise",
        name: str | None = None,
        view: Callable[[Any], dict[str, Any]] | None = None,
        defaults: "Settings | None" = None,
    ) -> None:
        if not isinstance(genome, Genome):
            raise TypeError(
                f"genome must be one such as gp.Bits(10) or gp.Trees(pset), not {genome!r}"
            )
        self.genome = genome
        self.fitness = fitness
        self.direction = direction
        self.weights = weights_of(direction)
        self._signs = np.negative(self.weights)
        self.target = target
        self.target_costs()
        self.constraints = constraints
        self.repair = self._as_mutation("repair", repair)
        self.local_search = self._as_mutation("local_search", local_search)
        self.learning = checks.choice("learning", learning, ("lamarckian", "baldwinian"))
        self.cache = checks.truth("cache", cache)
        self.noisy = checks.truth("noisy", noisy)
        self._validator = (
            evaluator_for("validation", validation, genome) if callable(validation) else None
        )
        self.validation_calls = (
            1 if callable(validation) else checks.whole_number("validation", validation, 1)
        )
        self.on_error = checks.choice("on_error", on_error, ("raise", "last"))
        self.name = name
        if view is not None:  # else a mistake would show only after the run
            checks.function("view", view, "individual")
        self.view = view
        self.defaults: Settings = defaults or {}
        self.evaluator = None if fitness is None else evaluator_for("fitness", fitness, genome)
        self._constraints = (
            None if constraints is None else evaluator_for("constraints", constraints, genome)
        )
        if self.per_case and len(self.weights) > 1:
            raise ValueError(f"a fitness of cases takes one direction, not {direction!r}")
        self._check_noise()

    def __repr__(self) -> str:
        parts = [repr(self.genome), checks.name_of(self.fitness), repr(self.direction)]
        options = {
            "target": self.target,
            "constraints": self.constraints and checks.name_of(self.constraints),
            "repair": self.repair,
            "local_search": self.local_search,
            "learning": "'baldwinian'" if self.learning == "baldwinian" else None,
            "cache": self.cache or None,
            "noisy": self.noisy or None,
            "on_error": "'last'" if self.on_error == "last" else None,
        }
        parts += [f"{name}={value}" for name, value in options.items() if value is not None]
        return f"Problem({', '.join(parts)})"

    @property
    def per_case(self) -> bool:
        return self.evaluator is not None and self.evaluator.per_case

    def evaluate(self, individuals: Sequence[Any], n_jobs: int | None = None) -> Floats:
        """The individuals' fitness: a value each, or a row each for several objectives.

        For a noisy problem, this is their validated fitness.
        """
        checks.individuals("individuals", individuals)
        values = self.new_scores().table()
        if len(individuals):
            genes = self.genome.pack_to_score(individuals)
            values = self._lasting_values(genes, Context(self.genome, n_jobs=n_jobs))
        if self.per_case:
            return values.sum(axis=1)
        return values[:, 0] if len(self.weights) == 1 else values

    def new_scores(self) -> Scores:
        width = None if self.per_case else len(self.weights)
        label = f"the fitness {checks.name_of(self.fitness)}"
        return Scores(label, width, forgiving=self.on_error == "last")

    def score(self, genes: Genes, scores: Scores, context: Context) -> None:
        if self.evaluator is None:
            raise TypeError("fitness is None: give one, or use Evolution's ask() and tell()")
        if self.noisy and context.instances is None:
            shared = Instance(context.seed, context.generation)
            context = replace(context, instances=[shared] * len(genes))
        self.evaluator.run(genes, scores, context)

    def judged(self, genes: Genes, context: Context) -> Population:
        """Individuals with the fitness that a result would state, however long that takes."""
        untimed = context.untimed()
        values = self._lasting_values(genes, untimed) if len(genes) else np.empty((0, 1))
        return self.population(genes, values, untimed).without_cases()

    def population(self, genes: Genes, values: Floats, context: Context) -> Population:
        """Individuals with the values that the fitness gave them, and their violations."""
        costs = values * self._signs
        cases = costs[:, :0]
        if self.per_case:
            costs, cases = costs.sum(axis=1, keepdims=True), costs
        return Population(genes, costs, self._violations(genes, context), cases, self.weights)

    def individuals(self, population: Population) -> list[Any]:
        """Plain individuals, each with its `fitness`."""
        return [
            with_fitness(individual, Fitness(self.weights, values))
            for individual, values in zip(
                self.genome.unpack(population.genes), population.values.tolist(), strict=True
            )
        ]

    def target_costs(self) -> Floats | None:
        """The costs at or below which the target is reached."""
        if self.target is None:
            return None
        goals = np.array(self.target, object).ravel()
        if len(goals) != len(self.weights):
            raise ValueError(f"target must have a value for each direction, not {self.target!r}")
        return np.array(
            [
                np.inf if goal is None else -weight * checks.real_number("target", goal)
                for goal, weight in zip(goals, self.weights, strict=True)
            ]
        )

    def _lasting_values(self, genes: Genes, context: Context) -> Floats:
        scores, count = self.new_scores(), self.validation_calls
        if not self.noisy:
            self.score(genes, scores, context)
            return scores.table()
        context = replace(context, instances=validation_instances(count, len(genes)))
        run = self._validator.run if self._validator else self.score
        run(np.concatenate([genes] * count), scores, context)
        # A mean over the last axis does not depend on who else is being judged.
        table = scores.table().reshape(count, len(genes), -1)
        return np.ascontiguousarray(table.transpose(1, 2, 0)).mean(axis=2)

    def _check_noise(self) -> None:
        if self.noisy and self.cache:
            raise ValueError("cache=True would keep one lucky score of a noisy fitness: drop it")
        if self._validator and not self.noisy:
            raise ValueError("validation is for a noisy problem: add noisy=True")
        for name, parameter in noise_parameters(self.fitness).items():
            if parameter.default is parameter.empty and not self.noisy:
                raise TypeError(
                    f"the fitness {checks.name_of(self.fitness)} takes {name}, which only a noisy "
                    "problem gives it: add noisy=True"
                )

    def _violations(self, genes: Genes, context: Context) -> Floats:
        if self._constraints is None or len(genes) == 0:
            return np.zeros(len(genes))
        scores = Scores(f"the constraint {checks.name_of(self.constraints)}", None, true=0.0)
        self._constraints.run(genes, scores, context.untimed())
        return np.fmin(np.maximum(scores.table(), 0).sum(axis=1), np.inf)  # NaN violates most

    def _as_mutation(self, name: str, improver: Improver | None) -> Mutation | None:
        if isinstance(improver, Mutation):
            improver.check_genome(self.genome)
            return improver
        if improver is None:
            return None
        checks.function(name, improver, "individual")
        return EachIndividual(improver)
