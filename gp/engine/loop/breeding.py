"""Making one generation's offspring, and working out which of them must be evaluated."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gp.engine import checks
from gp.engine.context import Context, Parents
from gp.engine.evaluation.cache import Cache
from gp.engine.genome import Floats, Genes, Genome, Indices
from gp.engine.population import Population, as_bytes, concatenate_genes
from gp.engine.problem import Problem
from gp.engine.utils.streams import new_stream, restart, uniform
from primitives.compiler.jit import kernel


@dataclass
class Offspring:
    """Children after crossover and mutation."""

    genes: Genes
    parents: Indices
    """The index of each child's parent in the old population; empty in the first generation."""
    changed: Indices
    """The rows that cannot inherit their parent's fitness."""
    reevaluated: int = 0
    """How many rows at the end are old members, which a noisy problem evaluates again."""


class VariationBuffer:
    """A reusable array in which children are varied, for genomes whose rows end in padding.

    Only variation needs room to grow, so populations are stored without it.
    """

    def __init__(self, genome: Genome, trims: bool) -> None:
        self._genome, self._width = genome, genome.full_width if trims else None
        self._rows: Genes = np.empty(0)

    def padded(self, genes: Genes, parents: Indices) -> Genes:
        """`genes[parents]` at their full width. The next call overwrites them."""
        chosen = genes.take(parents, axis=0)
        if self._width is None:
            return chosen
        if len(self._rows) != len(chosen):
            self._rows = np.zeros((*chosen.shape[:-1], self._width), chosen.dtype)
        rows, width = as_bytes(self._rows), chosen.shape[-1]
        rows[..., width : self._genome.used_width(self._rows)].view(np.uint8)[:] = 0
        rows[..., :width] = as_bytes(chosen)
        return self._rows

    def trimmed(self, genes: Genes) -> Genes:
        """These rows without the padding that none of them uses."""
        if self._width is None:
            return genes
        return as_bytes(genes)[..., : self._genome.used_width(genes)].copy().view(genes.dtype)


def initial_offspring(problem: Problem, settings: Mapping[str, Any], context: Context) -> Offspring:
    genome, initial = problem.genome, settings["initial"]
    # A user may turn variation off to study selection, but a genome without any is a mistake.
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
    with checks.prefix_errors("initial"):
        return genome.pack(initial)


def breed(
    population: Population,
    settings: Mapping[str, Any],
    buffer: VariationBuffer,
    context: Context,
    noisy: bool,
) -> Offspring:
    """Select, cross neighbours, mutate. If the fitness is `noisy`, nobody keeps an old score."""
    crossover, mutation = settings["crossover"], settings["mutate"]
    count = settings["survive"].brood_size(settings["population"])
    family_size = crossover.parents if crossover else 1
    parents = settings["select"].select(population, count + -count % family_size, context)
    genes = buffer.padded(population.genes, parents)
    context.parents = Parents(population, parents)
    if crossover:
        families = np.arange(len(genes)).reshape(-1, family_size)
        mated = families.take(_subset(len(families), settings["crossover_rate"], context), axis=0)
        crossover.cross(genes, mated, context)
        context.parents = Parents(population, parents, mated)
    genes, parents = genes[:count], parents[:count]
    if mutation:
        mutation.mutate(genes, _subset(count, settings["mutation_rate"], context), context)
    if noisy:
        reevaluated = population.genes
        if not context.chose_everyone:
            reevaluated = reevaluated[settings["survive"].contenders(population)]
        genes = concatenate_genes([genes, reevaluated])
        return Offspring(genes, parents, np.arange(len(genes)), len(reevaluated))
    changed = context.genome.changed(genes, population.genes, parents)
    return Offspring(genes, parents, changed.nonzero()[0])


def _subset(count: int, rate: float, context: Context) -> Indices:
    """A random subset of `range(count)`, which has each number with probability `rate`."""
    numbers = np.arange(count)
    return numbers if rate == 1 else numbers[: _keep_at_random(numbers, rate, context.key())]


@kernel
def _keep_at_random(numbers: Indices, rate: float, key: int) -> int:
    stream, kept = new_stream(), 0
    restart(stream, key, 0)
    for number in numbers:
        numbers[kept] = number  # overwritten unless it is kept: a branch would be mispredicted
        kept += uniform(stream) < rate
    return kept


class PendingOffspring:
    """Offspring that have been through repair and local search, and wait for their scores."""

    def __init__(
        self,
        offspring: Offspring,
        problem: Problem,
        cache: Cache,
        buffer: VariationBuffer,
        context: Context,
    ) -> None:
        self.context = context
        self._problem, self._cache = problem, cache
        genes, changed = offspring.genes, offspring.changed
        if problem.repair:
            # Repair ignores the deadline, or an invalid individual could be returned as the best.
            deadline, context.deadline = context.deadline, math.inf
            problem.repair.mutate(genes, changed, context)
            context.deadline = deadline
        if problem.local_search:
            genes = genes.copy() if problem.learning == "baldwinian" else genes
            problem.local_search.mutate(genes, changed, context)
        self.offspring = Offspring(
            buffer.trimmed(offspring.genes), offspring.parents, changed, offspring.reevaluated
        )
        self._lamarckian = genes is offspring.genes
        genes = self.offspring.genes if self._lamarckian else buffer.trimmed(genes)
        self._new = genes if len(changed) == len(genes) else genes.take(changed, axis=0)
        self.unscored = self._new
        """The individuals to evaluate: those that changed and are not in the cache."""
        if problem.cache:
            self._keys = problem.genome.keys(self._new)
            self._misses = cache.misses(self._keys, genes[:1].nbytes)
            self.unscored = self._new[self._misses]

    def evaluated(self, values: Floats) -> Population:
        """The changed children with their scores, given the fitness values of `unscored`.

        If values are missing, these are the children that come before the first without one.
        """
        if self._problem.cache:
            cached, keeps_edits = self._cache.values, self._problem.genome.keeps_edits
            # A value belongs to the individual as the fitness edited it, so both are cached.
            entries: Any = zip(values, self.unscored, strict=False) if keeps_edits else values
            cached.update(zip([self._keys[i] for i in self._misses], entries, strict=False))
            first_missing = self._misses[len(values)] if len(values) < len(self._misses) else None
            rows = [cached[key] for key in self._keys[:first_missing]]
            if keeps_edits:
                for index, entry in enumerate(rows):
                    rows[index], self._new[index] = entry
            values = np.array(rows) if rows else values
        return self._problem.evaluator.population(self._new[: len(values)], values, self.context)

    def children(self, evaluated: Population, old: Population | None) -> Population:
        """All children that have a score: their own or, if unchanged, their parent's."""
        genes, changed, weights = self.offspring.genes, self.offspring.changed, evaluated.weights
        costs, violations, cases = evaluated.costs, evaluated.violations, evaluated.cases
        edited = self._problem.evaluator.rewrites or self._problem.genome.keeps_edits
        if edited and self._lamarckian and self._new is not genes:
            as_bytes(genes)[changed] = as_bytes(self._new)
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
