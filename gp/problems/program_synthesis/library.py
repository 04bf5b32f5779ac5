"""Small subprograms, enumerated from the leaves up, with one for each behaviour.

Two behave alike if they give the same on a few examples, with sample values for their variables.
"""

import math
import random
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gp.engine.population import concatenate_genes
from gp.engine.utils.streams import new_stream, restart, scramble
from gp.problems.program_synthesis.constants import leaves_of
from gp.problems.program_synthesis.priors import cost, likely_rank, surprisal
from gp.trees.generic.cases import Cases
from gp.trees.generic.interpreter import Workspace, link, run
from gp.trees.generic.scopes import NONE, scopes_of
from gp.trees.nodes import NODE, Integers, Nodes, copy_subtree, put
from gp.trees.symbols import Kind
from gp.trees.vocabulary import Vocabulary
from primitives.compiler.addresses import pointer
from primitives.compiler.jit import inner, int64, kernel
from primitives.generic.primitive_set import MAX_ARGUMENTS
from primitives.generic.runtime.memory import Machine, cells, failed, length
from primitives.generic.types import FLOAT, INT, STR, STRS, TUPLE, zero

LARGEST = 7

_CANDIDATES = 80_000  # of each size; where there are more, they are sampled
_PROBES, _STEPS, _LONGEST = 16, 10_000, 200


class _Class(NamedTuple):
    """Trees that can stand in the same places. Their free variables are all of one type."""

    gives: int
    size: int
    variable: int = 0
    """That type."""
    needs: int = 0
    """How many such variables must be in scope: 0, 1 or 2."""


class Library(NamedTuple):
    trees: Nodes
    ranges: Integers
    """By the fields of a class: where its trees start and end. The likeliest come first."""

    def programs(self, code: int) -> Nodes:
        """Those of this type that have no free variable, from the smallest."""
        return np.concatenate([self.trees[start:end] for start, end in self.ranges[code, :, 0, 0]])


def enumerate_library(vocabulary: Vocabulary, rows: list[Any], effort: float) -> Library:
    """`rows` are the examples, from the smallest. `effort` scales how many trees are tried."""
    scopes, outputs = vocabulary.cached(scopes_of), np.array(vocabulary.pset.outputs)
    probes = [rows[at] for at in np.linspace(0, 0.7 * (len(rows) - 1), _PROBES).round().astype(int)]
    cases = Cases(vocabulary, probes, _sample_variables(vocabulary, probes))
    values = np.array([symbol.number for symbol in vocabulary.symbols])
    surprisals = np.array(list(map(surprisal, vocabulary.symbols)))
    trees, found = np.zeros((0, LARGEST), NODE), dict[_Class, tuple[int, int]]()
    seen = np.zeros(1, np.uint64)  # 0 marks a tree of no use
    for size in range(1, LARGEST + 1):
        groups = sorted(_leaves(vocabulary) if size == 1 else _calls(found, size, vocabulary))
        if not groups:
            continue
        table = np.array([row + [0, 1] * (MAX_ARGUMENTS - len(row) // 2) for _, row in groups])
        quotas = _shared_out(table[:, 2::2].prod(axis=1), int(effort * _CANDIDATES))
        made = _compose(trees, table, quotas, scopes.arities, values)
        numbers: dict[_Class, int] = {}
        class_of = np.repeat([numbers.setdefault(key, len(numbers)) for key, _ in groups], quotas)
        order = np.lexsort((surprisals[made["op"]].sum(axis=1), class_of))
        hashes = cases.call(_fingerprints, made, outputs)
        hashes, first = np.unique(hashes[order], return_index=True)
        is_new = ~np.isin(hashes, seen, assume_unique=True)
        seen, kept = np.append(seen, hashes[is_new]), order[np.sort(first[is_new])]
        edges = len(trees) + class_of[kept].searchsorted(np.arange(len(numbers) + 1))
        for key, (start, end) in zip(numbers, pairwise(edges.tolist()), strict=True):
            if start < end:
                found[key] = start, end
        trees = concatenate_genes([trees, made.take(kept, 0)])
    ranges = np.zeros((TUPLE + 1, LARGEST + 1, STR + 1, 3, 2), np.int64)
    for key, places in found.items():
        ranges[key] = places
    return Library(trees, ranges)


def _sample_variables(vocabulary: Vocabulary, probes: list[tuple[Any, ...]]) -> list[list[Any]]:
    """For each probe, values like those that a loop over its inputs would bind."""
    rng, count = random.Random(0), len(vocabulary.inputs)
    constants = [s.meaning for s in vocabulary.symbols if s.kind is Kind.VALUE]
    letters = "".join(leaves_of(constants, str)) + "aZ7"
    table = []
    for at, probe in enumerate(probes):
        texts = list(leaves_of(probe[:count], str))
        words = [word for text in texts for word in text.split()]
        options: dict[int, Any] = {
            INT: (at % 2 and list(leaves_of(probe[:count], int))) or [at // 2, at % 5],
            FLOAT: list(leaves_of(probe[:count], float)) or [at - 2.5],
            STR: (letters, words, "".join(texts), "".join(texts))[at % 4] or letters,
        }
        table.append([rng.choice(options.get(code, [zero(code)])) for code in [*range(TUPLE)] * 2])
    return table


def _leaves(vocabulary: Vocabulary) -> Iterator[tuple[_Class, list[int]]]:
    scopes = vocabulary.cached(scopes_of)
    for op, (code, index) in enumerate(zip(scopes.gives, scopes.indices, strict=True)):
        if index in (0, 1) and INT <= code <= STR:
            yield _Class(code, 1, code, index + 1), [op]
        elif index == NONE and vocabulary.symbols[op].kind in (Kind.INPUT, Kind.VALUE):
            yield _Class(code, 1), [op]


def _calls(
    found: dict[_Class, tuple[int, int]], size: int, vocabulary: Vocabulary
) -> Iterator[tuple[_Class, list[int]]]:
    """Groups of trees of this size: an op, and the start and the count of each argument's class."""
    scopes = vocabulary.cached(scopes_of)
    by_type = [[key for key in found if key.gives == code] for code in range(TUPLE)]
    for op in np.flatnonzero(scopes.arities).tolist():
        partial, arity = [(cost(vocabulary.symbols[op]), 0, 0, [op])], int(scopes.arities[op])
        for argument in range(arity):
            bound = [code for code in scopes.binds[op, argument].tolist() if code != NONE]
            options = [  # a body must use the variables that it is given
                (key.size, key.variable if free else 0, free, found[key])
                for key in by_type[scopes.takes[op, argument]]
                if (free := key.needs - len(bound)) >= 0 and {*bound} <= {key.variable}
            ]
            most = size - (arity - 1 - argument)
            partial = [
                (nodes + more, variable | own, max(needs, own_needs), [*row, start, end - start])
                for nodes, variable, needs, row in partial
                for more, own, own_needs, (start, end) in options
                if (nodes + more == most or nodes + more < most < size)
                and (own == variable or not own * variable)
            ]
        for _, variable, needs, row in partial:
            yield _Class(int(scopes.gives[op]), size, variable, needs), row


def _shared_out(counts: Integers, budget: int) -> Integers:
    """Small groups are taken whole, and the others have equal parts of what is left."""
    low, high = 1, max(1, budget)
    while low < high:
        cap = (low + high + 1) // 2
        low, high = (cap, high) if np.minimum(counts, cap).sum() <= budget else (low, cap - 1)
    return np.minimum(counts, low)


@kernel
def _compose(
    trees: Nodes, groups: Integers, quotas: Integers, arities: Integers, values: NDArray[Any]
) -> Nodes:
    """Each group's trees in turn or, if its quota is less than all, random ones."""
    made, stream, row = np.zeros((quotas.sum(), LARGEST), NODE), new_stream(), 0
    restart(stream, 0, len(trees))
    for index in range(len(groups)):
        group, count = groups[index], 1
        for argument in range(MAX_ARGUMENTS):
            count *= group[2 + 2 * argument]
        for number in range(quotas[index]):
            rest, end = number, int64(1)
            for argument in range(arities[group[0]]):
                rest, chosen = divmod(rest, group[2 + 2 * argument])
                if quotas[index] < count:
                    chosen = likely_rank(stream, group[2 + 2 * argument])
                end = copy_subtree(
                    trees[group[1 + 2 * argument] + chosen], int64(0), made[row], end
                )
            put(made[row], int64(0), group[0], end, values[group[0]])
            row += 1
    return made


@inner
def _mixed(mixed: np.uint64, number: float) -> np.uint64:
    return scramble(mixed + np.float64(number).view(np.uint64) + np.uint64(1))


@inner
def _mixed_cells(mixed: np.uint64, m: Machine, sequence: float) -> np.uint64:
    total, given = 0.0, cells(m, sequence)
    for index in range(length(sequence)):
        total = 0.9371 * total + given[index] + 0.37
    return _mixed(mixed, total)


@kernel
def _fingerprints(trees: Nodes, outputs: Integers, work: Workspace) -> NDArray[np.uint64]:
    """A hash of each tree's type and results, or 0 if it fails on most probes or is a constant."""
    hashes, m = np.zeros(len(trees), np.uint64), work.machine[0]
    for row in range(len(trees)):
        link(trees[row], work)
        if not run(trees[row], work, 0, _PROBES, _STEPS, _LONGEST):
            continue
        root = work.scopes.gives[trees[row, 0]["op"]]
        total, failures, first, varies = np.uint64(root), 0, np.uint64(0), False
        for output in range(len(outputs) if root == TUPLE else 1):
            code = outputs[output] if root == TUPLE else root
            for probe in range(_PROBES):
                value = pointer(work.results[output], 0.0)[probe]
                failures, mixed = failures + failed(value), np.uint64(0)
                if failed(value) or code <= FLOAT:
                    mixed = _mixed(mixed, math.inf if failed(value) else value)
                elif code < STRS:
                    mixed = _mixed_cells(mixed, m, value)
                else:
                    mixed = _mixed(mixed, float(length(value)))
                    for index in range(length(value)):
                        mixed = _mixed_cells(mixed, m, cells(m, value)[index])
                total = scramble(total + mixed)
                if not failed(value):
                    first = first if first else mixed
                    varies |= mixed != first
        if failures < 0.7 * _PROBES and (varies or trees[row, 0]["span"] <= 2):
            hashes[row] = total
    return hashes
