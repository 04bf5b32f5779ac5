"""Making one generation's children, and working out which of them need the fitness."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp.engine import checks
from gp.engine.context import Context, Parents
from gp.engine.evaluation.cache import Cache
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.padding import Bench, joined_genes, opaque
from gp.engine.population import Population
from gp.engine.problem import Problem
from gp.engine.settings import Resolved
from gp.engine.streams import new_stream, restart, uniform
from primitives.compiler.jit import kernel


@dataclass
class Offspring:
    """Children as variation left them."""

    genes: Genes
    parents: Indices
    """Whose place in the old population each child took; empty in the first generation."""
    changed: Indices
    veterans: int = 0
    """How many rows at the end are no children, but old members that must be scored again."""


def first_offspring(problem: Problem, settings: Resolved, context: Context) -> Offspring:
    genome, initial = problem.genome, settings["initial"]
    # Operators that were turned off leave a study of selection. Having none is an oversight.
    if not _varies(settings) and not _varies(genome.defaults()) and settings["generations"] != 0:
        raise ValueError(
            f"{genome!r} has neither a crossover nor a mutation, so nothing could evolve. "
            "Give crossover= or mutate=, which a toolbox registers as mate and mutate"
        )
    genes = genome.create(settings["population"], context)
    if initial is not None and len(initial):
        genes[: len(initial)] = pack_initial(genome, initial)
    return Offspring(genes, np.arange(0), np.arange(len(genes)))


def _varies(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("crossover") or settings.get("mutate"))


def pack_initial(genome: Genome, initial: Sequence[Any]) -> Genes:
    with checks.blaming("initial"):
        return genome.pack(initial)


def breed(
    population: Population, settings: Resolved, bench: Bench, context: Context, noisy: bool
) -> Offspring:
    """Select, cross neighbours, mutate. If the fitness is `noisy`, no old score is trusted."""
    crossover, mutation = settings["crossover"], settings["mutate"]
    count = settings["survive"].brood_size(settings["population"])
    family_size = crossover.parents if crossover else 1
    parents = settings["select"].select(population, count + -count % family_size, context)
    genes = bench.copies(population.genes, parents)
    context.parents = Parents(population, parents)
    if crossover:
        families = np.arange(len(genes)).reshape(-1, family_size)
        mated = families.take(_drawn(len(families), settings["crossover_rate"], context), axis=0)
        crossover.cross(genes, mated, context)
        context.parents = Parents(population, parents, mated)
    genes, parents = genes[:count], parents[:count]
    if mutation:
        mutation.mutate(genes, _drawn(count, settings["mutation_rate"], context), context)
    if noisy:
        veterans = population.genes
        if not context.chose_everyone:
            veterans = veterans[settings["survive"].contenders(population)]
        genes = joined_genes([genes, veterans])
        return Offspring(genes, parents, np.arange(len(genes)), len(veterans))
    changed = context.genome.changed(genes, population.genes, parents)
    return Offspring(genes, parents, changed.nonzero()[0])


def _drawn(count: int, rate: float, context: Context) -> Indices:
    """Those of the numbers below `count` that come up, each with chance `rate`."""
    numbers = np.arange(count)
    return numbers if rate == 1 else numbers[: _keep_by_chance(numbers, rate, context.key())]


@kernel
def _keep_by_chance(numbers: Indices, rate: float, key: int) -> int:
    stream, kept = new_stream(), 0
    restart(stream, key, 0)
    for number in numbers:
        numbers[kept] = number  # overwritten unless it is kept: a branch would be a coin toss
        kept += uniform(stream) < rate
    return kept


class Brood:
    """Children on their way from variation to survival: repaired, improved, then scored."""

    def __init__(
        self, offspring: Offspring, problem: Problem, cache: Cache, bench: Bench, context: Context
    ) -> None:
        self.context = context
        self._problem, self._cache = problem, cache
        genes, changed = offspring.genes, offspring.changed
        if problem.repair:
            # Time may cut a search short, but one left unrepaired could be returned as the best.
            deadline, context.deadline = context.deadline, math.inf
            problem.repair.mutate(genes, changed, context)
            context.deadline = deadline
        if problem.local_search:
            genes = genes.copy() if problem.learning == "baldwinian" else genes
            problem.local_search.mutate(genes, changed, context)
        self.offspring = Offspring(
            bench.kept(offspring.genes), offspring.parents, changed, offspring.veterans
        )
        self._inherits_edits = genes is offspring.genes
        genes = self.offspring.genes if self._inherits_edits else bench.kept(genes)
        self._new = genes if len(changed) == len(genes) else genes.take(changed, axis=0)
        self.unscored = self._new
        """The individuals that the fitness has to see."""
        if problem.cache:
            self._keys = problem.genome.keys(self._new)
            self._unknown = cache.unknown(self._keys, genes[:1].nbytes)
            self.unscored = self._new[self._unknown]

    def newcomers(self, values: Floats) -> Population:
        """The changed children as the fitness saw them, given the values of `unscored`.

        If values are missing, these are the children that come before the first without one.
        """
        if self._problem.cache:
            known, keeps_edits = self._cache.values, self._problem.genome.keeps_edits
            # Values are those of the individual as the fitness left it, so they stay together.
            entries: Any = zip(values, self.unscored, strict=False) if keeps_edits else values
            known.update(zip([self._keys[i] for i in self._unknown], entries, strict=False))
            reached = self._unknown[len(values)] if len(values) < len(self._unknown) else None
            rows = [known[key] for key in self._keys[:reached]]
            if keeps_edits:
                for place, entry in enumerate(rows):
                    rows[place], self._new[place] = entry
            values = np.array(rows) if rows else values
        return self._problem.evaluator.population(self._new[: len(values)], values, self.context)

    def children(self, newcomers: Population, old: Population | None) -> Population:
        """All children that have a score: their own or, if unchanged, their parent's."""
        genes, changed, weights = self.offspring.genes, self.offspring.changed, newcomers.weights
        costs, violations, cases = newcomers.costs, newcomers.violations, newcomers.cases
        edited = self._problem.evaluator.rewrites or self._problem.genome.keeps_edits
        if edited and self._inherits_edits and self._new is not genes:
            opaque(genes)[changed] = opaque(self._new)
        if old is None or len(costs) < len(changed):
            genes = genes[changed[: len(costs)]]
        elif len(changed) < len(genes):
            costs = self._inherited(old.costs, costs)
            constrained = self._problem.evaluator.constraints
            violations = (
                self._inherited(old.violations, violations) if constrained else np.zeros(len(genes))
            )
            cases = self._inherited(old.cases, cases) if old.cases.size else costs[:, :0]
        return Population(genes, costs, violations, cases, weights)

    def _inherited(self, old: Floats, new: Floats) -> Floats:
        scores = old.take(self.offspring.parents, 0)
        if len(new):
            scores[self.offspring.changed] = new
        return scores
