"""The accuracy and pruning of rule sets. A set of rows is a bitset, 64 rows to a word."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gp.chromosomes.compiled_fitness import copy_row
from gp.chromosomes.rules.genome import COUNT, HEADER, Rules
from gp.engine.evaluation.domain import GenomeBound
from gp.engine.evaluation.fitness import Compiled
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.utils.bitsets import Words, count_ones, to_words
from gp.problems.domains import ThreadedLocalSearch, rule_sets
from primitives.compiler.jit import inner, kernel


class Examples(NamedTuple):
    with_value: Words
    """For each value of each attribute, the rows that have it."""
    of_class: Words
    """For each class, its rows."""
    edges: Indices
    rule_bits: int
    otherwise: int
    parsimony: float
    padding: int
    """The unused bits of the last word. They are of no class, so they always count as wrong."""


class SquaredAccuracy(GenomeBound, Compiled):
    """GABIL's fitness, with `parsimony` errors added for each rule and each condition."""

    def __init__(
        self, genome: Rules, codes: Sequence[Indices], outcomes: Indices, parsimony: float
    ) -> None:
        def rows_by_code(column: Indices, count: int) -> Words:
            return to_words(column == np.arange(count)[:, None])

        self.genome, self.domain = genome, rule_sets(genome)
        self._rows = len(outcomes)
        self.examples = Examples(
            np.concatenate(list(map(rows_by_code, codes, genome.sizes))),
            rows_by_code(outcomes, len(genome.classes)),
            genome.edges,
            genome.rule_bits,
            genome.classes.index(genome.otherwise),
            parsimony,
            -len(outcomes) % 64,
        )

    def __call__(self, rules: Any) -> float:
        return self.score(self.genome.pack([rules])).item()

    def score(self, genes: Genes) -> Floats:
        costs = np.empty(len(genes))
        _costs(np.ascontiguousarray(genes), self.examples, _scratch(self.examples), costs)
        return np.maximum(1 - costs / self._rows, 0) ** 2


class prune_rules(ThreadedLocalSearch):
    """Deletes each rule, and then each condition, whose removal does not lower the fitness."""

    def __init__(self, fitness: SquaredAccuracy) -> None:
        self.genome, self.domain, self._examples = fitness.genome, fitness.domain, fitness.examples

    def improve(self, genes: Genes, rows: Indices) -> None:
        trial = np.empty(genes.shape[1], np.uint8)
        _prune(genes, rows, self._examples, _scratch(self._examples), trial)


def _scratch(examples: Examples) -> Words:
    return np.empty((3, examples.with_value.shape[1]), np.uint64)


@inner
def _mark_unmatched(row: Genes, start: int, examples: Examples, unmatched: Words) -> int:
    """Mark the rows that the rule at `start` does not match, and count its conditions."""
    conditions = 0
    unmatched[:] = 0
    for attribute in range(len(examples.edges) - 1):
        free = 1
        for value in range(examples.edges[attribute], examples.edges[attribute + 1]):
            if not row[start + value]:
                free = 0
                for word in range(len(unmatched)):
                    unmatched[word] |= examples.with_value[value, word]
        conditions += 1 - free
    return conditions


@inner
def _cost(row: Genes, examples: Examples, scratch: Words) -> float:
    """The number of misclassified rows, plus the penalty for size."""
    unmatched, undecided, wrong = scratch[0], scratch[1], scratch[2]
    undecided[:], wrong[:], size, errors = ~np.uint64(0), 0, 0, 0
    for start in range(HEADER, HEADER + row[COUNT] * examples.rule_bits, examples.rule_bits):
        size += 1 + _mark_unmatched(row, start, examples, unmatched)
        outcome = 0
        for bit in range(start + examples.edges[-1], start + examples.rule_bits):
            outcome = 2 * outcome + row[bit]
        outcome %= len(examples.of_class)
        for word in range(len(unmatched)):
            wrong[word] |= undecided[word] & ~unmatched[word] & ~examples.of_class[outcome, word]
            undecided[word] &= unmatched[word]
    for word in range(len(unmatched)):
        mistakes = wrong[word] | undecided[word] & ~examples.of_class[examples.otherwise, word]
        errors += count_ones(mistakes)
    return errors - examples.padding + examples.parsimony * size


@kernel
def _costs(genes: Genes, examples: Examples, scratch: Words, costs: Floats) -> None:
    for index in range(len(genes)):
        costs[index] = _cost(genes[index], examples, scratch)


@inner
def _delete_rules(row: Genes, examples: Examples, scratch: Words, trial: Genes) -> float:
    cost, width = _cost(row, examples, scratch), examples.rule_bits
    for start in range(HEADER + (row[COUNT] - 1) * width, HEADER - 1, -width):
        copy_row(row[:start], trial)
        copy_row(row[start + width :], trial[start:])
        trial[len(trial) - width :] = 0
        trial[COUNT] -= 1
        without = _cost(trial, examples, scratch)
        if without <= cost and trial[COUNT] > 0:
            cost = without
            copy_row(trial, row)
    return cost


@kernel
def _prune(genes: Genes, rows: Indices, examples: Examples, scratch: Words, trial: Genes) -> None:
    edges = examples.edges
    for index in rows:
        row = genes[index]
        cost = _delete_rules(row, examples, scratch, trial)
        for start in range(HEADER, HEADER + row[COUNT] * examples.rule_bits, examples.rule_bits):
            for attribute in range(len(edges) - 1):
                bits = row[start + edges[attribute] : start + edges[attribute + 1]]
                if bits.min() == 0:
                    copy_row(bits, trial)
                    bits[:] = 1
                    without = _cost(row, examples, scratch)
                    if without <= cost:
                        cost = without
                    else:
                        copy_row(trial[: len(bits)], bits)
