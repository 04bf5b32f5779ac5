"""Greedy pruning: from the root down, replaces each subtree by the smallest equivalent one."""

import reprlib
import warnings
from collections.abc import Mapping, Sequence, Sized
from itertools import product
from typing import Any

import numpy as np

from gp.engine.problem import Problem
from gp.trees.arrays.inputs import as_inputs, in_order
from gp.trees.base import Programs
from gp.trees.nodes import Nodes
from gp.trees.program import Program
from gp.trees.pruning.algebra import collect_terms
from gp.trees.pruning.candidates import IndexedTree
from gp.trees.pruning.equivalence import EquivalenceTest, SameFitness, SameResults
from gp.trees.structure import live_branches
from gp.trees.symbols import Kind
from gp.trees.text.parsing import parse
from gp.trees.vocabulary import Vocabulary

_MAX_BOOLEAN_INPUTS = 16


def prune(
    program: Program, on: Problem | Sequence[Sequence[Any]] | Mapping[str, Any] | None = None
) -> Program:
    """The program without the parts that make no difference, and with like terms collected.

    Args:
        program: It stays as it is.
        on: Rows of inputs, or a dict or data frame of them by name, on which the results stay the
            same; or a problem, whose fitness does. Without it, a program of truth values is tried
            on all its cases, and one of numbers is shortened by algebra alone.

    Each subtree is replaced by the smallest equivalent among its own subtrees and the leaves. In a
    large one, only the 64 nearest its root are tried, and on rows those with the same values.
    That changes no digit. Collecting terms rounds differently, so it is kept only if the results
    or the fitness agree to nine digits.
    """
    if not isinstance(program, Program) or program.vocabulary.structure.shared:
        raise TypeError(f"program must be a tree, such as result.best, not {program!r}")
    row, vocabulary = program.row, program.vocabulary
    if on is None and vocabulary.repeatable and not _has_few_cases(vocabulary):
        return Program.from_row(vocabulary, collect_terms(row, vocabulary))
    if not isinstance(on, Problem):
        if hasattr(program, "world"):
            raise TypeError("a world's program is pruned by fitness: gp.prune(program, problem)")
        if vocabulary.generic:
            raise TypeError("a GenericSet's program is pruned by gp.prune(program, problem)")
        tree = IndexedTree.of(row, vocabulary)
        return Program.from_row(vocabulary, _prune(tree, SameResults(tree, _cases(on, vocabulary))))
    if not isinstance(genome := on.genome, Programs):
        raise TypeError(f"on must be a problem of programs, not {on!r}")
    if genome.vocabulary is not vocabulary and not genome.vocabulary.structure.shared:
        # Once, rather than for each variant that the problem is given.
        row, vocabulary = parse(program.prefix(), genome.vocabulary), genome.vocabulary
    tree = IndexedTree.of(row, vocabulary)
    pruned = Program.from_row(vocabulary, _prune(tree, SameFitness(tree, on)))
    return genome.unpack(genome.pack_to_score([pruned]))[0]


def _has_few_cases(vocabulary: Vocabulary) -> bool:
    kinds = [symbol.gives for symbol in vocabulary.symbols if symbol.kind is Kind.INPUT]
    return set(kinds) == {bool} and len(kinds) <= _MAX_BOOLEAN_INPUTS


def _cases(cases: Any, vocabulary: Vocabulary) -> Sequence[Sequence[Any]]:
    count = len(vocabulary.inputs)
    if cases is None and _has_few_cases(vocabulary):
        cases = list(product((False, True), repeat=count))
    if cases is None:
        raise TypeError(
            "algebra alone cannot prune a program whose functions run in Python or on arrays: use "
            "gp.prune(program, rows) with rows of inputs, or gp.prune(program, problem)"
        )
    if not isinstance(cases, Sized):
        raise TypeError(
            f"on must be rows of inputs or a problem, not {reprlib.repr(cases)}: to keep a "
            "fitness, pass the gp.Problem that has it"
        )
    columns = getattr(cases, "columns", ())
    if isinstance(cases, Mapping) or (len(columns) and set(vocabulary.inputs) <= set(columns)):
        values = in_order("on", cases, vocabulary)
        cases = [values] if vocabulary.arrays else list(zip(*values, strict=True))
    cases = cases.to_numpy() if hasattr(cases, "to_numpy") else cases
    are_rows = len(cases) and all(hasattr(row, "__len__") and len(row) == count for row in cases)
    if vocabulary.arrays and (not are_rows or isinstance(cases, np.ndarray)):
        raise ValueError(
            f"on must be a problem, or a dict or data frame with the arrays {vocabulary.inputs}"
        )
    if not are_rows:
        raise ValueError(f"on must have rows of {count} inputs")
    return [as_inputs(row, vocabulary) if vocabulary.arrays else row for row in cases]


def _prune(tree: IndexedTree, test: EquivalenceTest) -> Nodes:
    with warnings.catch_warnings(action="ignore"):  # they would be about programs nobody sees
        row, vocabulary = _replace_subtrees(tree, test), tree.vocabulary
        shorter = collect_terms(row, vocabulary)
        if len(shorter) < len(row) and test.accept(shorter):
            row = _prune(IndexedTree.of(shorter, vocabulary), test)
    return _without_unused_subroutines(row, vocabulary)


def _replace_subtrees(tree: IndexedTree, test: EquivalenceTest) -> Nodes:
    size = len(tree.row) + 1
    while len(tree.row) < size:
        size, at = len(tree.row), 0
        while at < len(tree.row):
            if tree.spans[at] > 1:
                site = tree.site(at)
                tree = test.replace(site, tree.candidates(site, test.deep_candidates(site))) or tree
            at += 1
    return tree.row


def _without_unused_subroutines(row: Nodes, vocabulary: Vocabulary) -> Nodes:
    """It goes through text, since the parser renumbers the subroutines that are left."""
    if not vocabulary.structure.subroutines:
        return row
    *subroutines, (_, main) = Program.from_row(vocabulary, row).branches.items()
    _, definitions = live_branches(row.tolist(), vocabulary.symbols)
    live = [subroutines[definition.index] for definition, _ in definitions]
    statements = [*(f"{heading} = {body.prefix()}" for heading, body in live), main.prefix()]
    return parse("; ".join(statements), vocabulary) if subroutines else row
