"""Rule sets run on a table, 64 rows to a word."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gp.chromosomes.rules import COUNT, HEADER, Rules
from gp.engine.evaluation.domain import GenomeBound
from gp.engine.evaluation.fitness import Compiled
from gp.engine.genome import Floats, Genes, Indices
from gp.engine.words import Words, count_ones, to_words
from gp.problems.compiled_search import CompiledSearch
from gp.problems.domains import rule_sets
from primitives.compiler.jit import inner, kernel


class Examples(NamedTuple):
    having: Words
    """For each value of each attribute, the rows that have it."""
    of_class: Words
    """For each class, its rows."""
    edges: Indices
    rule_bits: int
    otherwise: int
    parsimony: float
    padding: int
    """The unused bits of the last word. They are of no class, so they always count as wrong."""


class ShareCorrect(GenomeBound, Compiled):
    """The square of the share of rows that are classified correctly, less the cost of size."""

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
        _judge(np.ascontiguousarray(genes), self.examples, _spare(self.examples), costs)
        return np.maximum(1 - costs / self._rows, 0) ** 2


class prune_rules(CompiledSearch):
    """Deletes each rule, then drops each condition, that the fitness does as well without."""

    def __init__(self, fitness: ShareCorrect) -> None:
        self.genome, self.domain, self._examples = fitness.genome, fitness.domain, fitness.examples

    def improve(self, genes: Genes, rows: Indices) -> None:
        trial = np.empty(genes.shape[1], np.uint8)
        _prune(genes, rows, self._examples, _spare(self._examples), trial)


def _spare(examples: Examples) -> Words:
    return np.empty((3, examples.having.shape[1]), np.uint64)


@inner
def _refuse(row: Genes, start: int, examples: Examples, refused: Words) -> int:
    """Mark the rows that the rule at `start` does not match, and count its conditions."""
    conditions = 0
    refused[:] = 0
    for attribute in range(len(examples.edges) - 1):
        free = 1
        for value in range(examples.edges[attribute], examples.edges[attribute + 1]):
            if not row[start + value]:
                free = 0
                for word in range(len(refused)):
                    refused[word] |= examples.having[value, word]
        conditions += 1 - free
    return conditions


@inner
def _cost(row: Genes, examples: Examples, spare: Words) -> float:
    """The rows that a rule set gets wrong, plus the cost of its size."""
    refused, undecided, wrong = spare[0], spare[1], spare[2]
    undecided[:], wrong[:], size, errors = ~np.uint64(0), 0, 0, 0
    for start in range(HEADER, HEADER + row[COUNT] * examples.rule_bits, examples.rule_bits):
        size += 1 + _refuse(row, start, examples, refused)
        outcome = 0
        for bit in range(start + examples.edges[-1], start + examples.rule_bits):
            outcome = 2 * outcome + row[bit]
        outcome %= len(examples.of_class)
        for word in range(len(refused)):
            wrong[word] |= undecided[word] & ~refused[word] & ~examples.of_class[outcome, word]
            undecided[word] &= refused[word]
    for word in range(len(refused)):
        mistakes = wrong[word] | undecided[word] & ~examples.of_class[examples.otherwise, word]
        errors += count_ones(mistakes)
    return errors - examples.padding + examples.parsimony * size


@kernel
def _judge(genes: Genes, examples: Examples, spare: Words, costs: Floats) -> None:
    for index in range(len(genes)):
        costs[index] = _cost(genes[index], examples, spare)


@inner
def _copy(source: Genes, target: Genes) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@inner
def _delete_rules(row: Genes, examples: Examples, spare: Words, trial: Genes) -> float:
    cost, width = _cost(row, examples, spare), examples.rule_bits
    for start in range(HEADER + (row[COUNT] - 1) * width, HEADER - 1, -width):
        _copy(row[:start], trial)
        _copy(row[start + width :], trial[start:])
        trial[len(trial) - width :] = 0
        trial[COUNT] -= 1
        without = _cost(trial, examples, spare)
        if without <= cost and trial[COUNT] > 0:
            cost = without
            _copy(trial, row)
    return cost


@kernel
def _prune(genes: Genes, rows: Indices, examples: Examples, spare: Words, trial: Genes) -> None:
    for index in rows:
        row = genes[index]
        cost = _delete_rules(row, examples, spare, trial)
        for start in range(HEADER, HEADER + row[COUNT] * examples.rule_bits, examples.rule_bits):
            for attribute in range(len(examples.edges) - 1):
                bits = row[
                    start + examples.edges[attribute] : start + examples.edges[attribute + 1]
                ]
                if bits.min() == 0:
                    _copy(bits, trial)
                    bits[:] = 1
                    without = _cost(row, examples, spare)
                    if without <= cost:
                        cost = without
                    else:
                        _copy(trial[: len(bits)], bits)
