"""A problem's fitness, constraints and validation, applied to packed individuals."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gp.engine.context import Context
from gp.engine.evaluation.constraints import Constraint, violations
from gp.engine.evaluation.fitness import Scorer
from gp.engine.evaluation.noise import Instance, validation_instances
from gp.engine.evaluation.scores import Scores
from gp.engine.genome import Floats, Genes
from gp.engine.population import Population


@dataclass(frozen=True)
class Evaluator:
    fitness: Scorer | None
    """`None` if the scores come through `Evolution.tell`."""
    fitness_name: str
    weights: tuple[float, ...]
    constraints: tuple[Constraint, ...]
    errors_as_nan: bool
    """Whether an individual for which the fitness raises gets NaN."""
    noisy: bool
    validator: Scorer | None
    validation_calls: int

    @cached_property
    def per_case(self) -> bool:
        return self.fitness is not None and self.fitness.per_case

    @cached_property
    def rewrites(self) -> bool:
        return self.fitness is not None and self.fitness.rewrites

    @property
    def validates(self) -> bool:
        """False if all scores come through `Evolution.tell`."""
        return self.fitness is not None or self.validator is not None

    @cached_property
    def _signs(self) -> Floats:
        return np.negative(self.weights)

    def new_scores(self, earlier: Population | None = None) -> Scores:
        """An empty collector, which expects as many cases as an `earlier` population has."""
        width = None if self.per_case else len(self.weights)
        if earlier is not None:
            width = earlier.cases.shape[1] or width
        return Scores(f"the fitness {self.fitness_name}", width, errors_as_nan=self.errors_as_nan)

    def score(self, genes: Genes, scores: Scores, context: Context) -> None:
        """Add the individuals' values to `scores`. If noisy, all are on one instance."""
        if self.fitness is None:
            raise TypeError("fitness is None: give one, or use Evolution's ask() and tell()")
        if self.noisy and context.instances is None:
            shared = Instance(context.seed, context.generation)
            context = replace(context, instances=[shared] * len(genes))
        self.fitness.run(genes, scores, context)

    def validate(self, genes: Genes, scores: Scores, context: Context) -> None:
        """Like `score`, but by the problem's `validation` if that is a function."""
        run = self.validator.run if self.validator else self.score
        run(genes, scores, context)

    def population(self, genes: Genes, values: Floats, context: Context) -> Population:
        """Individuals with the values that the fitness gave them, and their violations."""
        costs = values * self._signs
        cases = costs[:, :0]
        if self.per_case:
            costs, cases = costs.sum(axis=1, keepdims=True), costs
        broken = violations(self.constraints, genes, context)
        return Population(genes, costs, broken, cases, self.weights)

    def final_population(self, genes: Genes, context: Context) -> Population:
        """Individuals with the fitness that a result reports, ignoring any deadline."""
        untimed = context.untimed()
        values = self.final_values(genes, untimed) if len(genes) else np.empty((0, 1))
        return self.population(genes, values, untimed).without_cases()

    def final_values(self, genes: Genes, context: Context) -> Floats:
        """What the fitness gives or, if it is noisy, the mean over the validation instances."""
        scores, count = self.new_scores(), self.validation_calls
        if not self.noisy:
            self.score(genes, scores, context)
            return scores.table()
        context = replace(context, instances=validation_instances(count, len(genes)))
        self.validate(np.concatenate([genes] * count), scores, context)
        # A mean over the last axis does not depend on who else is being evaluated.
        table = scores.table().reshape(count, len(genes), -1)
        return np.ascontiguousarray(table.transpose(1, 2, 0)).mean(axis=2)
